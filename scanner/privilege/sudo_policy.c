#include "scanner/privilege/sudo_policy.h"

#include "formats/json_values.h"
#include "formats/sudoers.h"

#include <string.h>

enum { MAX_FILES = 256 };

static const char KEPT_SETTINGS[] =
    "authenticate exempt_group noexec rootpw runaspw targetpw runas_default";

struct loader {
    struct arena *arena;
    struct parser_jail *jail;
    struct root root;
    struct stat top;
    struct sudo_policy *policy;
    size_t files, bytes;
    json_t *alias_places; /* "KIND NAME" to an index in `aliases` */
    ARRAY_OF(struct sudo_list *) aliases;
    struct error error;
};

/* The jail's answer is not trusted: whatever is missing or of another type reads as empty. */
static const char *copy_or_empty(struct loader *loader, const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? arena_strdup(loader->arena, text) : "";
}

/* An alias may be used before it is defined, so its list is made on first mention. */
static struct sudo_list *alias_named(struct loader *loader, const char *kind, const char *name)
{
    const char *key = arena_printf(loader->arena, "%s %s", kind, name);
    const json_t *place = json_object_get(loader->alias_places, key);
    if (place)
        return loader->aliases.items[json_integer_value(place)];
    if (json_object_set_new_nocheck(loader->alias_places, key,
                                    json_integer((json_int_t)loader->aliases.count)) < 0)
        out_of_memory();
    struct sudo_list *list = arena_alloc(loader->arena, sizeof *list);
    APPEND(loader->arena, loader->aliases, list);
    return list;
}

static void add_member(struct loader *loader, struct sudo_list *list, const json_t *json,
                       const char *kind)
{
    struct sudo_member member = {
        .name = copy_or_empty(loader, json, "name"),
        .arguments = json_copy_text(loader->arena, json, "arguments"),
        .negated = json_at(json, "negated"),
        .digest = json_at(json, "digest"),
    };
    bool bare = json_at(json, "bare");
    member.all = bare && text_equal(member.name, "ALL");
    if (bare && !member.all && *member.name >= 'A' && *member.name <= 'Z')
        member.alias = alias_named(loader, kind, member.name);
    APPEND(loader->arena, *list, member);
}

static struct sudo_list list_at(struct loader *loader, const json_t *object, const char *key,
                                const char *kind)
{
    struct sudo_list list = {0};
    size_t index = 0;
    const json_t *member = NULL;
    json_array_foreach (json_at(object, key), index, member)
        add_member(loader, &list, member, kind);
    return list;
}

static size_t line_of(const json_t *statement)
{
    return (size_t)json_integer_at(statement, "line");
}

static int add_alias(struct loader *loader, const char *path, const json_t *statement)
{
    const char *kind = copy_or_empty(loader, statement, "kind");
    struct sudo_list *list = alias_named(loader, kind, copy_or_empty(loader, statement, "name"));
    if (list->count > 0)
        return error_set(&loader->error, "%s: line %zu: an alias is defined twice", path,
                         line_of(statement));
    *list = list_at(loader, statement, "members", kind);
    return 0;
}

static int add_defaults(struct loader *loader, const char *path, const json_t *statement)
{
    (void)path;
    char scope = *copy_or_empty(loader, statement, "scope");
    const char *kind = scope == ':'   ? "User"
                       : scope == '>' ? "Runas"
                       : scope == '@' ? "Host"
                                      : "Cmnd";
    struct sudo_list members = list_at(loader, statement, "members", kind);
    size_t index = 0;
    const json_t *setting = NULL;
    json_array_foreach (json_at(statement, "settings"), index, setting)
        if (text_matches(json_text_at(setting, "name"), KEPT_SETTINGS))
            APPEND(loader->arena, loader->policy->defaults,
                   {.scope = scope,
                    .members = members,
                    .name = copy_or_empty(loader, setting, "name"),
                    .value = json_copy_text(loader->arena, setting, "value"),
                    .on = !json_is_false(json_at(setting, "value"))});
    return 0;
}

static enum tristate tag_at(const json_t *command, const char *tag, enum tristate before)
{
    return json_at(command, tag) ? known(json_is_true(json_at(command, tag))) : before;
}

static void add_grant(struct loader *loader, struct sudo_rule rule, const json_t *grant)
{
    rule.hosts = list_at(loader, grant, "hosts", "Host");
    size_t index = 0;
    const json_t *command = NULL;
    json_array_foreach (json_at(grant, "commands"), index, command) {
        if (json_at(command, "runas")) {
            rule.has_runas = true;
            rule.runas_users = list_at(loader, command, "runas.users", "Runas");
            rule.runas_groups = list_at(loader, command, "runas.groups", "Runas");
        }
        rule.password = tag_at(command, "PASSWD", rule.password);
        rule.exec = tag_at(command, "EXEC", rule.exec);
        rule.dated = rule.dated || json_at(command, "dated");
        rule.command = (struct sudo_list){0};
        add_member(loader, &rule.command, command, "Cmnd");
        APPEND(loader->arena, loader->policy->rules, rule);
    }
}

static int add_rule(struct loader *loader, const char *path, const json_t *statement)
{
    struct sudo_rule rule = {.users = list_at(loader, statement, "users", "User"),
                             .path = path,
                             .line = line_of(statement)};
    size_t index = 0;
    const json_t *grant = NULL;
    json_array_foreach (json_at(statement, "grants"), index, grant)
        add_grant(loader, rule, grant);
    return 0;
}

static int load_path(struct loader *loader, const char *path, bool optional);

static int spend(struct loader *loader, const char *path, size_t files, size_t bytes)
{
    loader->files += files;
    loader->bytes += bytes;
    if (loader->files <= MAX_FILES && loader->bytes <= SUDOERS_MAX_SIZE)
        return 0;
    return error_set(&loader->error,
                     "%s: the policy is over %d files or %d KiB, or includes itself", path,
                     MAX_FILES, SUDOERS_MAX_SIZE / 1024);
}

static const char *included_path(struct loader *loader, const char *path, const json_t *statement)
{
    const char *target = copy_or_empty(loader, statement, "path");
    if (strchr(target, '%')) {
        error_set(&loader->error, "%s: line %zu: an include depends on the host's name", path,
                  line_of(statement));
        return NULL;
    }
    return *target == '/' ? target
                          : path_join(loader->arena, path_dirname(loader->arena, path), target);
}

static int add_include(struct loader *loader, const char *path, const json_t *statement)
{
    const char *file = included_path(loader, path, statement);
    return file ? load_path(loader, file, false) : -1;
}

/* sudo passes over a folder that others can write, and over a file that is not root's alone.
 * The owner of / stands for root, whose uid a user namespace shifts. */
static int check_owner(struct loader *loader, const struct root_path *file)
{
    const struct stat *stat = &file->stat;
    bool root_group = stat->st_gid == 0 || stat->st_gid == loader->top.st_gid;
    if ((stat->st_uid == 0 || stat->st_uid == loader->top.st_uid) && !(stat->st_mode & S_IWOTH) &&
        (root_group || !(stat->st_mode & S_IWGRP)))
        return 0;
    return error_set(&loader->error, "%s can be written by others than root", file->path);
}

static int add_directory(struct loader *loader, const char *path, const json_t *statement)
{
    const char *directory = included_path(loader, path, statement);
    if (!directory || spend(loader, directory, 1, 0) < 0)
        return -1;
    CLEANUP(root_path_close) struct root_path resolved = ROOT_PATH_INIT;
    struct strings names;
    if (root_resolve(loader->arena, loader->root, directory, &resolved, &loader->error) < 0)
        return root_is_absent(&loader->error) ? 0 : -1;
    if (resolved.abridged)
        return error_set(&loader->error, "the files in %s were not kept when the image was read",
                         directory);
    if (check_owner(loader, &resolved) < 0 ||
        root_list(loader->arena, loader->root, directory, &names, &loader->error) < 0)
        return -1;
    root_path_close(&resolved);
    FOR_EACH (name, names) {
        const char *file = path_join(loader->arena, directory, *name);
        bool ignored = strchr(*name, '.') || text_ends_with(*name, "~");
        if ((ignored ? spend(loader, file, 1, 0) : load_path(loader, file, true)) < 0)
            return -1;
    }
    return 0;
}

static const struct {
    const char *type;
    int (*add)(struct loader *loader, const char *path, const json_t *statement);
} statement_types[] = {
    {"alias", add_alias},     {"defaults", add_defaults},    {"rule", add_rule},
    {"include", add_include}, {"includedir", add_directory},
};

/* An `optional` path is passed over unless it leads to a regular file. */
static int load_path(struct loader *loader, const char *path, bool optional)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    if (spend(loader, path, 1, 0) < 0)
        return -1;
    if (root_resolve(loader->arena, loader->root, path, &file, &loader->error) < 0)
        return optional && root_is_absent(&loader->error) ? 0 : -1;
    if (optional && !S_ISREG(file.stat.st_mode))
        return 0;
    if (check_owner(loader, &file) < 0 || spend(loader, path, 0, (size_t)file.stat.st_size) < 0)
        return -1;
    json_auto_t *statements = parser_jail_parse(loader->jail, &file, sudoers_parse, &loader->error);
    if (!statements)
        return -1;
    root_path_close(&file);
    size_t index = 0;
    const json_t *statement = NULL;
    json_array_foreach (statements, index, statement)
        FOR_EACH_IN_TABLE (entry, statement_types)
            if (text_equal(json_text_at(statement, "type"), entry->type) &&
                entry->add(loader, path, statement) < 0)
                return -1;
    return 0;
}

/* openSUSE keeps the packaged one under /usr. */
static int load_main_file(struct loader *loader)
{
    static const char *const paths[] = {"/etc/sudoers", "/usr/etc/sudoers"};
    FOR_EACH_IN_TABLE (path, paths) {
        CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
        if (root_resolve(loader->arena, loader->root, *path, &file, &loader->error) == 0 ||
            !root_is_absent(&loader->error))
            return load_path(loader, *path, false);
    }
    return 0;
}

/* sudo-rs reads /etc/sudoers-rs, where that exists, in place of /etc/sudoers. */
static const char *find_other_source(struct loader *loader)
{
    static const char *const paths[] = {"/etc/nsswitch.conf", "/etc/sudo.conf", "/etc/sudoers-rs"};
    FOR_EACH_IN_TABLE (path, paths) {
        json_auto_t *answer = parser_jail_parse_path(loader->jail, loader->root, *path,
                                                     sudoers_parse_sources, &loader->error);
        if (answer ? json_is_true(json_array_get(answer, 0)) || text_ends_with(*path, "-rs")
                   : !root_is_absent(&loader->error))
            return *path;
    }
    return NULL;
}

struct sudo_policy *sudo_policy_read(struct arena *arena, struct parser_jail *jail,
                                     struct root root)
{
    struct sudo_policy *policy = arena_alloc(arena, sizeof *policy);
    json_auto_t *alias_places = must_have(json_object());
    struct loader loader = {
        .arena = arena, .jail = jail, .root = root, .policy = policy, .alias_places = alias_places};
    CLEANUP(root_path_close) struct root_path top = ROOT_PATH_INIT;
    int result = root_resolve(arena, root, "/", &top, &loader.error);
    loader.top = top.stat;
    if (result < 0 || load_main_file(&loader) < 0)
        policy->problem = arena_strdup(arena, loader.error.message);
    else
        policy->other_source = find_other_source(&loader);
    return policy;
}
