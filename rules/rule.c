#include "rules/rule.h"

#include "base/embedded.h"
#include "base/file.h"
#include "formats/yaml.h"
#include "rules/standard.h"

#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

extern const struct embedded_file builtin_rules[];

#define MAX_FILE_SIZE MIB
enum { MAX_FILES = 1000, MAX_RULES = 5000 };

static const char rule_keys[] = "id severity title for where fail_if not_applicable_if needs "
                                "subject message unknown lower cause caused_by why fix "
                                "fix_in remedy settings identity references profiles";

const char *rule_prose(struct arena *arena, const char *text)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings lines = text_split(&scratch, span_of(text), "\n");
    return text_escape(arena, span_of(text_join(&scratch, lines, " ")));
}

static int require(const struct yaml *node, const char *keys, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names = text_split(&arena, span_of(keys), " ");
    FOR_EACH (name, names)
        if (!yaml_member(node, *name))
            return error_set(error, "line %zu: the key '%s' is missing", node->line, *name);
    return 0;
}

static int read_severity(const struct yaml *node, const char *key, enum severity *severity,
                         struct error *error)
{
    const char *name = "";
    if (yaml_get_text(node, key, &name, error) < 0)
        return -1;
    if (severity_parse(name, SEVERITY_CRITICAL, severity, error) < 0)
        return error_wrap(error, "line %zu", yaml_member(node, key)->line);
    return 0;
}

static int read_texts(const struct yaml *node, struct rule *rule, struct error *error)
{
    const struct {
        const char *key;
        const char **text;
    } texts[] = {
        {"id", &rule->id},           {"title", &rule->title},
        {"why", &rule->why},         {"for", &rule->rows},
        {"where", &rule->where},     {"fail_if", &rule->fail_if},
        {"fix", &rule->fix},         {"not_applicable_if", &rule->not_applicable_if},
        {"subject", &rule->subject}, {"message", &rule->message},
        {"unknown", &rule->unknown}, {"cause", &rule->cause},
        {"remedy", &rule->remedy},
    };
    FOR_EACH_IN_TABLE (entry, texts)
        if (yaml_get_text(node, entry->key, entry->text, error) < 0)
            return -1;
    return 0;
}

static int read_lowerings(struct arena *arena, const struct yaml *list, struct rule *rule,
                          struct error *error)
{
    if (!list)
        return 0;
    if (list->kind != YAML_KIND_LIST)
        return error_set(error, "line %zu: 'lower' takes a list of {if, to, because}", list->line);
    FOR_EACH (node, list->children) {
        struct lowering lowering = {0};
        if (yaml_expect_keys(node, "if to because", error) < 0 ||
            require(node, "if to because", error) < 0 ||
            yaml_get_text(node, "if", &lowering.condition, error) < 0 ||
            yaml_get_text(node, "because", &lowering.reason, error) < 0 ||
            read_severity(node, "to", &lowering.severity, error) < 0)
            return -1;
        lowering.reason = rule_prose(arena, lowering.reason);
        APPEND(arena, rule->lowerings, lowering);
    }
    return 0;
}

static int read_references(struct arena *arena, const struct yaml *map, struct rule *rule,
                           struct error *error)
{
    if (!map)
        return 0;
    if (map->kind != YAML_KIND_MAP)
        return error_set(error, "line %zu: 'references' takes keys and values, as in {cwe: 250}",
                         map->line);
    FOR_EACH (member, map->children) {
        struct reference reference = {.standard = rule_prose(arena, member->key)};
        if (yaml_get_list(arena, map, member->key, &reference.ids, error) < 0)
            return -1;
        FOR_EACH (id, reference.ids)
            *id = rule_prose(arena, *id);
        APPEND(arena, rule->references, reference);
    }
    return 0;
}

static int read_fixes(struct arena *arena, const struct yaml *map, struct rule *rule,
                      struct error *error)
{
    if (!map)
        return 0;
    if (yaml_expect_keys(map, "compose kubernetes dockerfile image", error) < 0)
        return -1;
    FOR_EACH (member, map->children) {
        struct fix fix = {.kind = member->key};
        if (yaml_get_text(map, member->key, &fix.text, error) < 0)
            return -1;
        APPEND(arena, rule->fixes, fix);
    }
    return 0;
}

static const char remedies[] = "capabilities close-egress limits loopback-ports no-new-privileges "
                               "no-setuid no-sudo noexec-scratch non-root-user pin-packages "
                               "read-only-root restricted runtime sandbox seccomp secrets "
                               "service-account";

static int check_remedy(struct arena *arena, const struct yaml *node, const char *remedy,
                        struct error *error)
{
    if (!remedy || text_matches(remedy, remedies))
        return 0;
    return error_set(error, "line %zu: no remedy '%.64s'; the nearest is '%s'",
                     yaml_member(node, "remedy")->line, remedy,
                     text_nearest(remedy, text_split(arena, span_of(remedies), " ")));
}

static int read_rule(struct arena *arena, const struct yaml *node, struct rule *rule,
                     struct error *error)
{
    if (yaml_expect_keys(node, rule_keys, error) < 0 ||
        require(node, "id severity title for fail_if needs message", error) < 0 ||
        read_texts(node, rule, error) < 0 || check_remedy(arena, node, rule->remedy, error) < 0 ||
        read_severity(node, "severity", &rule->severity, error) < 0 ||
        yaml_get_list(arena, node, "needs", &rule->needs, error) < 0 ||
        yaml_get_list(arena, node, "profiles", &rule->profiles, error) < 0 ||
        yaml_get_list(arena, node, "caused_by", &rule->caused_by, error) < 0 ||
        yaml_get_list(arena, node, "settings", &rule->settings, error) < 0 ||
        yaml_get_list(arena, node, "identity", &rule->identity, error) < 0 ||
        read_fixes(arena, yaml_member(node, "fix_in"), rule, error) < 0 ||
        read_lowerings(arena, yaml_member(node, "lower"), rule, error) < 0 ||
        read_references(arena, yaml_member(node, "references"), rule, error) < 0)
        return -1;
    rule->title = rule_prose(arena, rule->title);
    rule->why = rule_prose(arena, rule->why);
    FOR_EACH (name, rule->profiles)
        *name = rule_prose(arena, *name);
    if (rule->profiles.count == 0)
        APPEND(arena, rule->profiles, "agent");
    if (standard_controls(standard_of("cis-docker"), rule).count > 0)
        strings_add_once(arena, &rule->profiles, "cis-docker");
    if (!*rule->title || !*rule->message)
        return error_set(error, "line %zu: 'title' and 'message' must not be empty", node->line);
    size_t length = strspn(rule->id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789._-");
    if (length == 0 || length > 64 || rule->id[length] != '\0')
        return error_set(error, "line %zu: an id is 1 to 64 letters, digits, '.', '_' or '-'",
                         node->line);
    return 0;
}

static int read_rules(struct arena *arena, const char *file, struct span text, struct rules *rules,
                      struct error *error)
{
    const struct yaml *list = yaml_parse(arena, text, error);
    if (!list)
        return -1;
    if (list->kind != YAML_KIND_LIST || list->children.count == 0)
        return error_set(error, "line %zu: expected a list of rules, each starting with '- id:'",
                         list->line);
    FOR_EACH (node, list->children) {
        struct rule rule = {.file = file, .line = node->line, .id = "", .why = "", .fix = ""};
        if (read_rule(arena, node, &rule, error) < 0)
            return -1;
        const struct rule *earlier = rules_find(*rules, rule.id);
        if (earlier)
            return error_set(error, "line %zu: %s is already defined in %s, line %zu", node->line,
                             rule.id, earlier->file, earlier->line);
        if (rules->count == MAX_RULES)
            return error_set(error, "line %zu: over the limit of %d rules", node->line, MAX_RULES);
        APPEND(arena, *rules, rule);
    }
    return 0;
}

int rules_load_text(struct arena *arena, const char *file, struct span text, struct rules *rules,
                    struct error *error)
{
    return read_rules(arena, file, text, rules, error) < 0 ? error_wrap(error, "%s", file) : 0;
}

int rules_load_builtin(struct arena *arena, struct rules *rules, struct error *error)
{
    for (const struct embedded_file *file = builtin_rules; file->name; file++)
        if (rules_load_text(arena, arena_printf(arena, "the built-in %s", file->name),
                            span_of(file->text), rules, error) < 0)
            return -1;
    return 0;
}

static int load_file(struct arena *arena, const char *path, struct rules *rules,
                     struct error *error)
{
    struct span text;
    if (file_read(arena, AT_FDCWD, path, MAX_FILE_SIZE, &text, error) < 0)
        return -1;
    return rules_load_text(arena, path, text, rules, error);
}

/* Nobody asked for a folder's FIFO by name, and opening it would wait for ever. */
static int load_folder_entry(struct arena *arena, const char *path, struct rules *rules,
                             struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s: not a regular file", path);
    return load_file(arena, path, rules, error);
}

int rules_load_path(struct arena *arena, const char *path, struct rules *rules, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return load_file(arena, path, rules, error);

    struct strings names;
    if (file_list(arena, AT_FDCWD, path, MAX_FILES, &names, error) < 0)
        return error_wrap(error, "%s", path);
    size_t before = rules->count;
    FOR_EACH (name, names)
        if (text_matches(*name, "[!.]*.[yY][aA][mM][lL] [!.]*.[yY][mM][lL]") &&
            load_folder_entry(arena, path_join(arena, path, *name), rules, error) < 0)
            return -1;
    return rules->count > before ? 0 : error_set(error, "%s: no rules in any *.yaml here", path);
}

const struct rule *rules_find(struct rules rules, const char *id)
{
    FOR_EACH (rule, rules)
        if (text_equal(rule->id, id))
            return rule;
    return NULL;
}

const struct rule *rules_require(struct rules rules, const char *id, struct error *error)
{
    const struct rule *found = rules_find(rules, id);
    if (found)
        return found;
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings ids = {0};
    FOR_EACH (rule, rules)
        APPEND(&arena, ids, rule->id);
    error_set(error, "no rule '%.64s'; the nearest is '%s'", id, text_nearest(id, ids));
    return NULL;
}

struct rule rule_for_kind(const struct rule *rule, const char *kind)
{
    struct rule variant = *rule;
    FOR_EACH (fix, rule->fixes)
        variant.fix = text_equal(fix->kind, kind) ? fix->text : variant.fix;
    return variant;
}

int rule_blame(const struct rule *rule, struct error *error)
{
    return error_wrap(error, "%s: line %zu: rule %s", rule->file, rule->line, rule->id);
}

int rules_select(struct arena *arena, struct rules rules, const char *profile,
                 struct rules *selected, struct error *error)
{
    struct strings profiles = {0};
    *selected = (struct rules){0};
    FOR_EACH (rule, rules) {
        if (text_equal(profile, "all") || strings_contain(rule->profiles, profile))
            APPEND(arena, *selected, *rule);
        strings_add_each_once(arena, &profiles, rule->profiles);
    }
    strings_add_once(arena, &profiles, "all");
    if (selected->count == 0)
        return error_set(error, "unknown profile '%.64s'; the profiles are %s", profile,
                         text_join(arena, profiles, ", "));
    return 0;
}
