#include "launcher/plan/container.h"

#include "launcher/plan/declared.h"
#include "launcher/plan/grants.h"
#include "launcher/plan/protect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char WAY_OUT[] = "or put `sandbox: off` and a `reason` in the server's policy";

struct run {
    struct draft *draft;
    const char *network; /* an option that needs one, or NULL */
    bool names_network;
};

static int refuse(const struct run *run, const struct given_option *option)
{
    return error_set(run->draft->error,
                     "this use of %.64s could open the container to the machine; remove it, %s",
                     option->name, WAY_OUT);
}

/* The engine would create what is missing, as root and unjudged. */
static int add_mount(struct run *run, const struct given_option *option, const char *source,
                     bool writable)
{
    struct draft *draft = run->draft;
    const char *path = draft_absolute(draft, draft->sandbox->directory, source);
    path = path_normalise(draft->arena, path);
    if (!draft_want(draft,
                    (struct wanted){path, option->name, GRANT_DECLARED, .writable = writable}))
        return error_set(draft->error, "%s: there is no %.300s; create it", option->name, path);
    return 0;
}

/* SOURCE:TARGET[:OPTIONS], where a source that is no path names a volume. Among Podman's other
 * options are further paths on the machine. */
static int read_volume(struct run *run, const struct given_option *option)
{
    struct strings parts = text_split(run->draft->arena, span_of(option->value), ":");
    struct strings options =
        text_split(run->draft->arena, span_of(parts.count > 2 ? parts.items[2] : ""), ",");
    FOR_EACH (name, options)
        if (!text_matches(*name,
                          "ro rw z Z noexec nosuid nodev nocopy cached delegated consistent"))
            return refuse(run, option);
    if (parts.count < 2 || !text_matches(parts.items[0], "/* .*"))
        return 0;
    return add_mount(run, option, parts.items[0], !strings_contain(options, "ro"));
}

/* A volume's driver and options can make a bind mount of it, so only these fields are taken. */
static int read_mount(struct run *run, const struct given_option *option)
{
    static const char PLAIN[] = "type=bind type=volume type=tmpfs target=* dst=* destination=* "
                                "tmpfs-size=* tmpfs-mode=* consistency=*";
    struct strings fields = text_split(run->draft->arena, span_of(option->value), ",");
    const char *source = NULL;
    bool writable = true;
    FOR_EACH (field, fields) {
        if (text_matches(*field, "source=* src=*"))
            source = strchr(*field, '=') + 1;
        else if (text_matches(*field, "ro readonly ro=true readonly=true ro=1 readonly=1"))
            writable = false;
        else if (!text_matches(*field, PLAIN))
            return refuse(run, option);
    }
    /* The engine reads it as one line of CSV. */
    if (strpbrk(option->value, "\"\r\n"))
        return refuse(run, option);
    if (!strings_contain(fields, "type=bind"))
        return 0;
    /* Podman takes the target for a source that is left out. */
    return source && *source ? add_mount(run, option, source, writable) : refuse(run, option);
}

static int read_network(struct run *run, const struct given_option *option)
{
    /* The host's, another container's, and the long forms that can name either. */
    if (text_equal(option->value, "host") || strpbrk(option->value, ":=,"))
        return refuse(run, option);
    run->names_network = true;
    run->network = text_equal(option->value, "none") ? run->network : option->name;
    return 0;
}

static int read_networked(struct run *run, const struct given_option *option)
{
    run->network = option->name;
    return 0;
}

static int read_security(struct run *run, const struct given_option *option)
{
    return text_matches(option->value, "no-new-privileges no-new-privileges[:=]true")
               ? 0
               : refuse(run, option);
}

/* `-e NAME` declares a variable as well as --env does. */
static int read_variable(struct run *run, const struct given_option *option)
{
    draft_set(run->draft, option->value, strchr(option->value, '=') ? NULL : getenv(option->value));
    return 0;
}

static const struct {
    const char *names;
    int (*read)(struct run *run, const struct given_option *option);
} readers[] = {
    {"-v --volume", read_volume},      {"--mount", read_mount},
    {"--network --net", read_network}, {"-p --publish --add-host --dns", read_networked},
    {"--security-opt", read_security}, {"-e --env", read_variable},
};

static int read_options(struct run *run, const struct choice *choice)
{
    const struct invocation *invocation = &choice->invocation;
    struct error *error = run->draft->error;
    size_t words = choice->command_words;
    if (words == 0 || !text_equal(run->draft->sandbox->command[words - 1], "run"))
        return error_set(error,
                         "of an engine's commands only a plain `run` can be confined; use "
                         "that, %s",
                         WAY_OUT);
    if (invocation->unknown_option)
        return error_set(error, "%.64s is not among the options known to be safe; remove it, %s",
                         invocation->unknown_option, WAY_OUT);
    FOR_EACH (option, invocation->options) {
        if (text_equal(option->name, "--rm") && option->value)
            return refuse(run, option);
        FOR_EACH_IN_TABLE (reader, readers)
            if (option->value && text_matches(option->name, reader->names) &&
                reader->read(run, option) < 0)
                return -1;
    }
    return 0;
}

static int check_mounts(struct draft *draft, const struct policy_grants *own)
{
    struct sandbox *sandbox = draft->sandbox;
    if (own->read.count + own->write.count + own->hide.count + draft->options->read.count +
            draft->options->write.count >
        0)
        return error_set(draft->error, "`read`, `write` and `hide` do nothing for a container; "
                                       "mount what it needs with -v");
    APPEND(draft->arena, draft->consulted, sandbox->program);
    if (grants_settle(draft) < 0 || protect(draft) < 0)
        return -1;
    struct strings exposed = sandbox->hidden.count > 0 ? sandbox->hidden : sandbox->frozen;
    sandbox->hidden = sandbox->frozen = (struct strings){0};
    if (exposed.count == 0)
        return 0;
    return draft_gap(draft, "mounted-secrets",
                     arena_printf(draft->arena,
                                  "nothing in a mount can be protected, such as %.300s",
                                  exposed.items[0]));
}

static void add_limits(struct arena *arena, struct strings *words,
                       const struct resource_limits *limits)
{
    const struct {
        const char *flag;
        uint64_t value;
    } flags[] = {
        {"--memory=", limits->memory},
        {"--pids-limit=", limits->processes},
        {"--ulimit=nofile=", limits->open_files},
        {"--ulimit=cpu=", limits->cpu_seconds},
    };
    FOR_EACH_IN_TABLE (limit, flags)
        if (limit->value)
            APPEND(arena, *words, arena_printf(arena, "%s%" PRIu64, limit->flag, limit->value));
}

static void add_flags(struct draft *draft, const struct choice *choice, bool closes_network)
{
    struct arena *arena = draft->arena;
    char **word = draft->sandbox->command;
    struct strings words = {0};
    while (words.count < choice->command_words)
        APPEND(arena, words, *word++);
    FOR_EACH (flag, choice->profile.merged.container_flags)
        APPEND(arena, words, *flag);
    add_limits(arena, &words, &draft->sandbox->limits);
    if (closes_network)
        APPEND(arena, words, "--network=none");
    draft->plan->id_file = path_join(arena, draft->sandbox->temporary, "container");
    APPEND(arena, words, arena_printf(arena, "--cidfile=%s", draft->plan->id_file));
    while (*word)
        APPEND(arena, words, *word++);
    draft->sandbox->command = strings_to_vector(arena, words);
}

int container_plan(struct draft *draft, const struct choice *choice,
                   const struct policy_grants *own)
{
    struct run run = {.draft = draft};
    if (read_options(&run, choice) < 0 || declared_rules(draft, choice, own) < 0 ||
        check_mounts(draft, own) < 0)
        return -1;
    const char *need = draft->sandbox->egress.count > 0 ? "`egress`" : run.network;
    bool is_open = need || strings_contain(draft->sandbox->accepted, "open-network");
    if (is_open &&
        draft_gap(draft, "open-network",
                  arena_printf(draft->arena,
                               "a container has no allowlist, so with %s it reaches every host",
                               need ? need : "a network")) < 0)
        return -1;
    add_flags(draft, choice, !is_open && !run.names_network);
    declared_variables(draft, choice, own);
    return 0;
}
