/* Follows an entry's command through wrappers, shells and containers to the programs it starts. */
#include "scanner/mcp/review.h"

#include "base/buffer.h"

#include <string.h>

enum { MAX_DEPTH = 16 };

static const char runtimes[] =
    "node nodejs npx npm pnpm pnpx yarn bun bunx deno tsx ts-node "
    "python python[23] python3.[0-9] python3.[0-9][0-9] py uv uvx pipx poetry "
    "docker podman nerdctl java dotnet go cargo ruby bundle php";

/* Anyone can leave a program here, under any name. */
static const char public_folders[] = "/tmp/* /var/tmp/* /dev/shm/*";

static const char posix_shells[] = "sh bash dash ash zsh ksh fish csh tcsh";

/* Programs that run the rest of their command line. Each list is of patterns for options. */
static const struct wrapper {
    const char *names;
    const char *with_value;
    const char *with_two_values;
    const char *grants; /* whose first value is a path that the server gets */
    const char *script; /* whose value is a shell string */
    size_t operands;    /* before the command */
} wrappers[] = {
    {"env cross-env export", .with_value = "-u --unset -C --chdir -S --split-string"},
    {"exec command nohup setsid tini dumb-init busybox if then else do {", .with_value = "-a"},
    {"nice stdbuf", .with_value = "-[nioe] --adjustment"},
    {"timeout", .with_value = "-[ks] --kill-after --signal", .operands = 1},
    {"wsl", .with_value = "-[du] --distribution --user --cd --shell-type"},
    {"harden-run",
     .with_value = "--policy --server --config --backend --profile --env --read --write --egress "
                   "--env-from --keep-caps --user --seccomp --secret",
     .grants = "--read --write"},
    {"bwrap",
     .with_value = "--args --argv0 --userns* --pidns --[ug]id --hostname --chdir --unsetenv "
                   "--lock-file --*-fd --remount-ro --*-label --proc --dev --tmpfs --mqueue --dir "
                   "--seccomp --cap-* --perms --size --overlay-src --*-overlay",
     .with_two_values = "--*bind --*bind-try --*bind-data --*bind-fd --file --symlink --setenv "
                        "--chmod",
     .grants = "--*bind --*bind-try --overlay-src"},
    {"landrun", .with_value = "--r[ow] --r[ow]x --env --*-tcp --log-level",
     .grants = "--r[ow] --r[ow]x"},
    {"srt", .with_value = "-[sc] --settings", .script = "-c"},
    {"firejail", .grants = "--whitelist --read-write"},
    {"nsjail",
     .with_value = "-[BCDEGHMRTUcglmstu] --config --mode --chroot --cwd --env --user "
                   "--group --bindmount* --tmpfsmount --time_limit --log --rlimit_*",
     .grants = "-[BRc] --bindmount* --chroot"},
    {"minijail0", .with_value = "-[CPSbcgku]"},
    {"unshare", .with_value = "-[RSGw] --root --wd --set[ug]id --map-user --map-group"},
    {"setpriv", .with_value = "--[re][ug]id --re[ug]id --groups --*-caps --bounding-set "
                              "--securebits --pdeathsig --*-label --*-profile --landlock-*"},
    {"sudo doas", .with_value = "-[ugCDhpRT] --user --group --chdir"},
    {"runuser", .with_value = "-[ugGc] --user --group --command", .script = "-c --command"},
    {"gosu su-exec chroot", .operands = 1},
};

/* Where a command stands. */
struct level {
    size_t depth;
    bool in_script;    /* the shell is the finding, and not each tool that it calls */
    bool in_container; /* its programs and paths are the container's own */
};

static void follow(struct review *review, struct mcp_settings command, struct level level);

// NOLINTBEGIN(misc-no-recursion): at most MAX_DEPTH deep

static void follow_script(struct review *review, const char *shell, struct mcp_setting script,
                          struct level level)
{
    review->opaque = true;
    if (!level.in_container && !level.in_script)
        review_note(review, (struct trait){TRAIT_SHELL, YES, shell, .line = script.line});
    level.in_script = true;
    struct commands commands =
        split_script(review->arena, script, text_matches(shell, "cmd powershell pwsh"));
    FOR_EACH (command, commands)
        if (!text_matches(command->items[0].value, "cd pushd set fi done }"))
            follow(review, *command, level);
}

static struct mcp_setting joined(struct arena *arena, struct mcp_settings words)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    FOR_EACH (word, words)
        buffer_join(&text, " ", word->value);
    return (struct mcp_setting){NULL, arena_strdup(arena, buffer_text(&text)), words.items[0].line};
}

/* On Windows npx is a batch file, which only cmd can start. That alone is no shell string. */
static void follow_cmd(struct review *review, struct mcp_settings rest, struct level level)
{
    struct mcp_setting script = joined(review->arena, rest);
    if (strpbrk(script.value, "&|<>\n"))
        follow_script(review, "cmd", script, level);
    else
        follow(review, rest, level);
}

/* False if the shell is given a file to run, and no string. */
static bool follow_shell(struct review *review, const char *shell, struct mcp_settings arguments,
                         struct level level)
{
    struct arena *arena = review->arena;
    bool powershell = text_matches(shell, "powershell pwsh");
    for (size_t i = 0; i + 1 < arguments.count; i++) {
        const char *word = arguments.items[i].value;
        const char *lowered = text_lower(arena, word);
        struct mcp_settings rest = words_from(arguments, i + 1);
        if (powershell
                ? text_matches(lowered, "[-/]f [-/]fi*")
                : text_matches(shell, posix_shells) && text_matches(word, "[!-+]*[./]* [./]*"))
            return false;
        if (text_equal(shell, "cmd") && text_matches(lowered, "/[ck]"))
            follow_cmd(review, rest, level);
        else if (powershell && text_matches(lowered, "[-/]c [-/]com* [-/]e [-/]ec [-/]en*"))
            follow_script(review, shell, joined(arena, rest), level);
        else if (!powershell && text_matches(word, "-c* -[!-]*c* --command"))
            follow_script(review, shell, rest.items[0], level);
        else
            continue;
        return true;
    }
    /* Windows PowerShell takes its operands as a command. */
    if (text_equal(shell, "powershell") && arguments.count > 0)
        follow_script(review, shell, joined(arena, arguments), level);
    return text_equal(shell, "powershell") && arguments.count > 0;
}

static void follow_wrapper(struct review *review, const struct wrapper *wrapper, const char *name,
                           struct mcp_settings words, struct level level)
{
    struct arena *arena = review->arena;
    const char *with_two = wrapper->with_two_values ? wrapper->with_two_values : "";
    const char *with_value =
        arena_printf(arena, "%s %s", wrapper->with_value ? wrapper->with_value : "", with_two);
    struct mcp_setting option;
    while (take_option(arena, &words, with_value, &option) && !text_equal(option.name, "--")) {
        if (!option.value)
            continue;
        if (text_matches(option.name, with_two))
            words = words_from(words, 1);
        if (wrapper->grants && text_matches(option.name, wrapper->grants) && !level.in_container)
            review_path(review, option, "is handed");
        if ((wrapper->script && text_matches(option.name, wrapper->script)) ||
            (text_equal(name, "env") && text_matches(option.name, "-S --split-string"))) {
            follow_script(review, name, option, level);
            return;
        }
    }
    follow(review, words_from(words, wrapper->operands), level);
}

static void note_runtime(struct review *review, const char *name, struct mcp_setting program,
                         struct level level)
{
    bool in_public = text_matches(program.value, public_folders);
    if (level.in_container || (text_matches(name, runtimes) && !in_public))
        return;
    review->opaque = true;
    if (level.in_script)
        return;
    /* Whatever is no plain name may be a misplaced URL or credential. */
    name = in_public || has_reference(name) ? program.value : name;
    enum tristate holds = has_reference(name) ? UNKNOWN : YES;
    bool plain = !strpbrk(name, "@?=") && !strstr(program.value, "://");
    review_note(review,
                (struct trait){TRAIT_RUNTIME, holds, plain ? name : "an oddly named program",
                               .line = program.line});
}

static void follow_program(struct review *review, const char *name, struct mcp_settings command,
                           struct level level)
{
    struct mcp_settings arguments = words_from(command, 1);
    note_runtime(review, name, command.items[0], level);
    review->programs += !level.in_container;
    if (text_matches(name, "docker podman nerdctl") && !level.in_container) {
        level.in_container = true;
        follow(review, review_docker(review, arguments), level);
        return;
    }
    struct mcp_settings rest = arguments;
    struct mcp_setting option;
    while (text_equal(name, "npx") &&
           take_option(review->arena, &rest, "-[pc] --package --call", &option))
        if (option.value && text_matches(option.name, "-c --call"))
            follow_script(review, name, option, level);
    struct mcp_settings own = review_packages(review, name, arguments);
    review_bridge(review, command);
    if (level.in_container)
        return;
    review_paths_in_arguments(review, own);

    /* For this server every argument is a folder, so one that cannot be seen may be any. */
    bool serves_files = false;
    FOR_EACH (word, command) {
        if (serves_files && is_unseen_path(word->value))
            review_note(review,
                        (struct trait){TRAIT_BROAD_PATH, UNKNOWN, word->value, .line = word->line});
        serves_files |= strstr(word->value, "server-filesystem") != NULL;
    }
}

/* Some clients take a whole command line as the program. A path may have spaces too. */
static bool is_command_line(struct arena *arena, const char *program)
{
    const char *first = text_before(arena, program, " ");
    const char *name = program_name(arena, first);
    return !text_equal(first, program) &&
           (!strpbrk(first, "/\\") || text_matches(name, runtimes) ||
            text_matches(name, posix_shells) || text_equal(name, "env"));
}

static void follow_command_line(struct review *review, struct mcp_settings command,
                                struct level level)
{
    struct commands parts = split_script(review->arena, command.items[0], true);
    if (parts.count != 1) {
        follow_script(review, "a shell", joined(review->arena, command), level);
        return;
    }
    struct mcp_settings arguments = words_from(command, 1);
    FOR_EACH (word, arguments)
        APPEND(review->arena, parts.items[0], *word);
    follow(review, parts.items[0], level);
}

static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=/ ")] == '=' && *word != '-';
}

static void note_too_deep(struct review *review, size_t line)
{
    review->programs++;
    for (enum trait_kind kind = 0; kind < TRAIT_APPROVAL; kind++)
        review_note(review, (struct trait){kind, UNKNOWN, "a command behind too many wrappers",
                                           .line = line});
}

static void follow(struct review *review, struct mcp_settings command, struct level level)
{
    struct arena *arena = review->arena;
    for (; command.count > 0 && is_assignment(command.items[0].value);
         command = words_from(command, 1)) {
        const struct mcp_setting *word = &command.items[0];
        const struct mcp_setting variable = {text_before(arena, word->value, "="),
                                             strchr(word->value, '=') + 1, word->line};
        if (!level.in_container)
            review_path(review, variable, "is handed");
    }
    if (command.count == 0)
        return;
    if (level.depth++ == MAX_DEPTH) {
        note_too_deep(review, command.items[0].line);
        return;
    }
    if (is_command_line(arena, command.items[0].value)) {
        follow_command_line(review, command, level);
        return;
    }
    const char *name = program_name(arena, command.items[0].value);
    FOR_EACH_IN_TABLE (wrapper, wrappers) {
        if (text_matches(name, wrapper->names) &&
            !text_matches(command.items[0].value, public_folders)) {
            follow_wrapper(review, wrapper, name, words_from(command, 1), level);
            return;
        }
    }
    bool is_shell =
        text_matches(name, posix_shells) || text_matches(name, "su cmd powershell pwsh");
    if (!is_shell || !follow_shell(review, name, words_from(command, 1), level))
        follow_program(review, name, command, level);
}

// NOLINTEND(misc-no-recursion)

void review_command(struct review *review, struct mcp_settings command)
{
    follow(review, command, (struct level){0});
}
