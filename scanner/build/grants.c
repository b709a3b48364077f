/* The ways to root that a Dockerfile's steps leave in its image: sudo with no password, setuid
 * bits, file capabilities and empty passwords. */
#include "scanner/build/steps.h"
#include "scanner/privilege/privilege.h"
#include "scanner/privilege/sudo_policy.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_GRANTS = 100 };

static void grant(const struct step *step, size_t line, struct grant grant)
{
    struct scan *scan = step->build->scan;
    if (step->build->grants.count == MAX_GRANTS)
        return;
    grant.name = arena_strdup(scan->arena, grant.name);
    grant.detail = arena_strdup(scan->arena, grant.detail);
    grant.file = arena_strdup(scan->arena, grant.file);
    grant.line = step->setting->line + line;
    APPEND(scan->arena, step->build->grants, grant);
}

/* `file` may be a pattern, as it may for rm. */
static void revoke_grants(const struct step *step, const char *kinds, const char *file)
{
    FOR_EACH (given, step->build->grants)
        given->revoked |= text_matches(given->kind, kinds) && text_matches(given->file, file);
}

/* YES if one of the commands after NOPASSWD: runs whatever its caller wants. */
static enum tristate allows_anything(struct arena *arena, const char *list)
{
    struct strings commands = text_split(arena, span_of(list), ",");
    FOR_EACH (command, commands) {
        struct strings words = text_split(arena, span_of(*command), " \t:");
        FOR_EACH (word, words) {
            bool is_last = word + 1 == words.items + words.count;
            if ((is_last && text_equal(*word, "ALL")) ||
                (**word == '/' && (is_last || text_equal(word[1], "*")) &&
                 sudo_path_runs_anything(*word)))
                return YES;
            if (**word == '/')
                break;
        }
    }
    return UNKNOWN;
}

static void read_sudo_rule(const struct step *step, size_t line, const char *rule, const char *file)
{
    const char *tag = strstr(rule, "NOPASSWD");
    const char *name = arena_copy(step->arena, rule, strcspn(rule, " \t"));
    bool never_asks = text_matches(rule, "Defaults*!authenticate*");
    bool as_other =
        text_matches(rule, "*=*(*)*") && !text_matches(rule, "*(*ALL*)* *(*root*)* *(*[#$\\\\]*)*");
    if ((!tag && !never_asks) || as_other || text_matches(name, "#[!0-9]* # root"))
        return;
    enum tristate open = tag ? allows_anything(step->arena, tag + strlen("NOPASSWD")) : YES;
    if (text_matches(name, "Defaults:?*"))
        name += strlen("Defaults:");
    grant(step, line,
          (struct grant){.kind = "sudo",
                         .name = text_matches(name, "*[:=\\\\]* Defaults ALL") ? "a user" : name,
                         .detail = open == YES ? "the build lets it use sudo with no password"
                                               : "the build lets it run some commands with no "
                                                 "password; audit the image",
                         .file = file,
                         .open = open});
}

/* The rule that a sed script writes, or that it takes out of a comment. */
static const char *rule_from_sed(struct arena *arena, const char *script)
{
    if (!strstr(script, "NOPASSWD"))
        return "";
    const char *command = *script == '/' ? strchrnul(script + 1, '/') : script;
    command += strspn(command, "/$0123456789 ");
    if (*command == 'a' || *command == 'i')
        return command + 1 + strspn(command + 1, " \\");
    struct strings parts =
        text_split(arena, span_of(command), (char[]){command[*command == 's'], '\0'});
    if (*command == 's' && parts.count >= 3 && strstr(parts.items[2], "NOPASSWD"))
        return parts.items[2];
    return text_matches(script, "*s?^#* *s?#*") ? "ALL ALL=NOPASSWD: ALL" : "";
}

static const char *sudoers_file_of(const struct shell_command *command)
{
    FOR_EACH (output, command->outputs)
        if (strstr(*output, "sudoers"))
            return *output;
    if (text_equal(command->program, "visudo"))
        return "/etc/sudoers";
    return command_word(command, "/*sudoers*");
}

/* `file` is the next sudoers file that the step names: `{ echo a; echo b; } >file` is common. */
static void find_sudo_rules(const struct step *step, const struct shell_command *command,
                            const char *file)
{
    struct strings lines = shell_text_of(step->arena, command);
    FOR_EACH (line, lines)
        read_sudo_rule(step, command->line, *line, file);
    if (text_equal(command->program, "sed"))
        FOR_EACH (script, command->arguments)
            read_sudo_rule(step, command->line, rule_from_sed(step->arena, *script), file);
}

/* UNKNOWN if the mode leaves the setuid bit as it is. */
static enum tristate sets_setuid(struct arena *arena, const char *mode)
{
    uint64_t bits = 0;
    if (text_to_number(mode, 8, &bits))
        return known(bits & S_ISUID);
    enum tristate result = UNKNOWN;
    struct strings clauses = text_split(arena, span_of(mode), ",");
    FOR_EACH (clause, clauses) {
        size_t who = strspn(*clause, "ugoa");
        if ((who == 0 || strcspn(*clause, "ua") < who) && strchr(*clause, 's'))
            result = known((*clause)[who] != '-');
    }
    return result;
}

static void set_mode(const struct step *step, size_t line, const char *mode, const char *file)
{
    enum tristate setuid = sets_setuid(step->arena, mode);
    if (setuid == NO)
        revoke_grants(step, "setuid", file);
    if (setuid == YES)
        grant(step, line,
              (struct grant){.kind = "setuid",
                             .name = file,
                             .detail = "is made setuid",
                             .file = file,
                             .open = program_is_open(path_basename(file))});
}

static void follow_chmod(const struct step *step, const struct shell_command *command)
{
    const char *mode = NULL;
    FOR_EACH (word, command->arguments)
        if (mode)
            set_mode(step, command->line, mode, *word);
        else if (!text_matches(*word, "-[Rvcf]* --*"))
            mode = *word;
}

/* install, and COPY or ADD with --chmod. */
static void follow_copy(const struct step *step, const struct shell_command *command)
{
    struct shell_options options = shell_options_of(step->arena, command, "-[mogt] --mode");
    const char *mode = shell_option(options, "-m --mode --chmod");
    const char *owner = shell_option(options, "-o --owner --chown");
    if (!mode || options.operands.count == 0 || shell_option(options, "-d") ||
        (owner && !text_matches(owner, "root root:* 0 0:*")))
        return;
    const char *file = options.operands.items[options.operands.count - 1];
    if (text_ends_with(file, "/"))
        file = path_join(step->arena, file, path_basename(options.operands.items[0]));
    set_mode(step, command->line, mode, file);
}

/* The usual way to take every setuid bit off, or those of one name. Without its bit, sudo follows
 * no rule. */
static void follow_find(const struct step *step, const struct shell_command *command)
{
    struct strings words = command->arguments;
    if (words.count == 0 || !text_equal(words.items[0], "/") ||
        !command_word(command->piped_to ? command->piped_to : command, "[ua]-s ug-s -s"))
        return;
    struct strings named = {0}, spared = {0};
    for (size_t i = 1; i + 1 < words.count; i++) {
        if (!text_equal(words.items[i], "-name"))
            continue;
        if (text_matches(words.items[i - 1], "! -not") || strings_contain(words, "-prune"))
            APPEND(step->arena, spared, words.items[i + 1]);
        else
            APPEND(step->arena, named, words.items[i + 1]);
    }
    const char *chosen = named.count > 0 ? text_join(step->arena, named, " ") : "*";
    const char *left = text_join(step->arena, spared, " ");
    FOR_EACH (given, step->build->grants) {
        bool is_sudo = text_equal(given->kind, "sudo") && named.count > 0;
        if (!is_sudo && !text_equal(given->kind, "setuid"))
            continue;
        const char *name = is_sudo ? "sudo" : path_basename(given->file);
        given->revoked |= text_matches(name, chosen) && !text_matches(name, left);
    }
}

static void follow_setcap(const struct step *step, const struct shell_command *command)
{
    const char *set = command_word(command, "[cC][aA][pP]_*[=+]*p* all=*p* =*p*");
    const char *file = command->words.items[command->words.count - 1];
    revoke_grants(step, "file-capabilities", file);
    if (set)
        grant(step, command->line,
              (struct grant){.kind = "file-capabilities",
                             .name = file,
                             .detail = arena_printf(step->arena, "is given %s", set),
                             .file = file,
                             .open = text_matches(set, "*setuid* *SETUID* all=* =*")
                                         ? program_is_open(path_basename(file))
                                         : NO});
}

static void follow_rm(const struct step *step, const struct shell_command *command)
{
    FOR_EACH (file, command->arguments)
        revoke_grants(step, "sudo setuid file-capabilities", *file);
}

static void set_password(const struct step *step, size_t line, const char *account, bool empty)
{
    revoke_grants(step, "empty-password", account);
    if (empty)
        grant(step, line,
              (struct grant){.kind = "empty-password", .name = account, .file = account});
}

static void follow_passwd(const struct step *step, const struct shell_command *command)
{
    bool is_passwd = text_equal(command->program, "passwd");
    struct shell_options options =
        shell_options_of(step->arena, command, is_passwd ? "" : "-[cdegGpsu] --password");
    const char *hash = is_passwd ? NULL : shell_option(options, "-p --password");
    bool empty = is_passwd ? shell_option(options, "-d --delete") != NULL : text_equal(hash, "");
    bool locks = shell_option(options, is_passwd ? "-l --lock" : "-L --lock") != NULL;
    struct strings names = options.operands;
    if (empty || hash || locks)
        set_password(step, command->line, names.count > 0 ? names.items[names.count - 1] : "root",
                     empty && !locks);
}

static void follow_chpasswd(const struct step *step, const struct shell_command *command)
{
    struct strings lines =
        shell_text_of(step->arena, command->piped_from ? command->piped_from : command);
    FOR_EACH (line, lines) {
        const char *colon = strchr(*line, ':');
        if (colon)
            set_password(step, command->line,
                         arena_copy(step->arena, *line, (size_t)(colon - *line)), !colon[1]);
    }
}

static const struct {
    const char *programs;
    void (*follow)(const struct step *step, const struct shell_command *command);
} followers[] = {
    {"chmod", follow_chmod},
    {"install COPY ADD", follow_copy},
    {"find", follow_find},
    {"setcap", follow_setcap},
    {"rm", follow_rm},
    {"passwd useradd usermod", follow_passwd},
    {"chpasswd", follow_chpasswd},
};

void follow_grants(const struct step *step)
{
    size_t count = step->script.count;
    const char **next_sudoers = arena_alloc(step->arena, (count + 1) * sizeof *next_sudoers);
    for (size_t i = count; i > 0; i--) {
        const char *file = sudoers_file_of(step->script.items[i - 1]);
        next_sudoers[i - 1] = file ? file : next_sudoers[i];
    }
    for (size_t i = 0; i < count; i++) {
        const struct shell_command *command = step->script.items[i];
        if (next_sudoers[i])
            find_sudo_rules(step, command, next_sudoers[i]);
        FOR_EACH_IN_TABLE (follower, followers)
            if (text_matches(command->program, follower->programs))
                follower->follow(step, command);
    }
}

/* Returns the source that it belongs to. */
static const char *record_grant(struct scan *scan, const struct grant *given)
{
    struct column name = text_column("name", given->name);
    struct column path = text_column("path", scan->workload.path);
    struct column line = number_column("line", (int64_t)given->line);
    struct column basis = text_column("basis", "inferred");
    if (text_equal(given->kind, "empty-password")) {
        ADD_ROW(scan->snapshot, "accounts", text_column("kind", "user"), name,
                bool_column("empty_password", true), text_column("origin", ""), path, line, basis);
        return "passwords";
    }
    ADD_ROW(scan->snapshot, "escalations", text_column("kind", given->kind), name,
            tristate_column("effective", text_equal(given->kind, "sudo") ? given->open : YES),
            tristate_column("open", given->open), text_column("detail", given->detail), path, line,
            basis);
    return "escalations";
}

/* Neither source is ever read in full, so their rules cannot pass. */
void record_grants(struct build *build)
{
    static const char unseen[] =
        "What the base image and packages bring is not seen; audit the image";
    struct scan *scan = build->scan;
    enum source_status status =
        build->grants.count == MAX_GRANTS ? SOURCE_PARTIAL : SOURCE_NOT_APPLICABLE;
    snapshot_set_source(scan->snapshot, "escalations", status, unseen);
    snapshot_set_source(scan->snapshot, "passwords", status, unseen);
    FOR_EACH (given, build->grants)
        if (!given->revoked)
            scan_doubt(scan, record_grant(scan, given), "%s", unseen);
}
