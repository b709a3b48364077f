/* What the flags of a `docker run` entry leave open. Podman and nerdctl spell them alike. */
#include "scanner/mcp/review.h"

#include "base/capability.h"
#include "scanner/mounts/mounts.h"

#include <string.h>

static const char engine_options[] = "-[Hcl] --host --context --config --log-level --tlsc* "
                                     "--tlskey --url --connection --root --runtime --namespace";

/* Of the options of `run` these have no value, and all the others have one. */
static const char SWITCH_LETTERS[] = "ditPq";
static const char switches[] =
    "-- --rm --rmi --detach --interactive --tty --init --privileged --read-only --read-only-tmpfs "
    "--publish-all --quiet --no-healthcheck --no-hosts --oom-kill-disable --sig-proxy --replace "
    "--disable-content-trust --use-api-socket --env-host --http-proxy --tls-verify --unsetenv-all "
    "--no-hostname --rootfs --passwd";

static const struct flag {
    const char *options, *values;
    const char *effect;
    bool breaches; /* it gives the server the host, or the agent's own secrets */
} flags[] = {
    {"--privileged", "[tT]* 1", "gives it every capability and device of the host", true},
    {"--use-api-socket", "[tT]* 1", "lets it command the engine", true},
    {"--env-host", "[tT]* 1", "hands it the agent's whole environment", true},
    {"--pid", "host", "shows it the host's processes", true},
    {"--pid", "container:*", "shows it another container's processes", true},
    {"--network --net", "host name=host name=host,* *,name=host *,name=host,*",
     "puts it on the host's network", false},
    {"--ipc --uts --userns --cgroupns", "host", "shares that namespace with the host", false},
    {"--security-opt",
     "seccomp[=:]unconfined apparmor[=:]unconfined systempaths[=:]unconfined label[=:]disable "
     "label[=:]type:spc_t unmask=ALL",
     "turns that confinement off", false},
    {"--device",
     "/dev/mem* /dev/kmem* /dev/[shv]d[a-z]* /dev/xvd* /dev/nvme* /dev/mapper/* "
     "/dev/dm-* /dev/md[0-9]* /dev/mmcblk* /dev/disk/*",
     "gives it the host's memory or a disk", true},
};

static void note_flag(struct review *review, struct trait trait, bool breaches)
{
    trait.kind = TRAIT_DOCKER_FLAG;
    review_note(review, trait);
    if (breaches && (!review->breach.name || review->breach.holds == UNKNOWN))
        review->breach = trait;
}

/* NULL for a path that gives nothing away. */
static const char *effect_of_mount(const char *path, bool read_only)
{
    if (text_matches(path,
                     "*/docker.sock */docker.*.sock */podman.sock */containerd.sock "
                     "*/crio.sock */pipe/docker_engine /run/podman /run/user /run/user/*[0-9]"))
        return "lets it command the engine";
    if (is_host_system_path(path, read_only))
        return "shows it a system folder of the host";
    return is_host_credential_path(path) ? "shows it a home folder or credentials" : NULL;
}

static void review_mount(struct review *review, struct mcp_setting source, bool read_only)
{
    struct arena *arena = review->arena;
    const char *name = arena_printf(arena, "%s %s", source.name, source.value);
    const char *path = plain_path(arena, source.value);
    if (text_matches(path, "/var/run /var/run/*"))
        path += strlen("/var");
    if (!path && text_matches(source.value, "$*.sock"))
        path = source.value;
    const char *effect = path ? effect_of_mount(path, read_only) : NULL;
    if (effect || is_unseen_path(source.value))
        note_flag(review,
                  (struct trait){.holds = effect ? YES : UNKNOWN, name, effect, source.line}, true);
    if (is_unseen_path(source.value))
        review_note(review,
                    (struct trait){TRAIT_BROAD_PATH, UNKNOWN, source.value, .line = source.line});
    review_path(review, (struct mcp_setting){NULL, source.value, source.line}, "mounts");
}

/* SOURCE:TARGET[:OPTIONS], where a drive letter and ${env:NAME} have colons of their own. */
static void review_volume(struct review *review, struct mcp_setting option)
{
    const char *text = option.value;
    const char *end = text + (text_matches(text, "[A-Za-z]:[/\\\\]*:*") ? 2 : 0);
    for (bool braced = false; *end && (braced || *end != ':'); end++)
        braced = *end == '{' || (braced && *end != '}');
    if (!*end)
        return; /* an anonymous volume */
    option.value = arena_copy(review->arena, text, (size_t)(end - text));
    review_mount(review, option, text_matches(end, "*[:,]ro *[:,]ro,*"));
}

static void review_mount_fields(struct review *review, struct mcp_setting option)
{
    static const char DEVICE[] = "volume-opt=device=";
    struct strings fields = text_split(review->arena, span_of(option.value), ",\"");
    bool read_only = false, binds = false;
    const char *target = NULL;
    option.value = NULL;
    FOR_EACH (field, fields) {
        const char *lowered = text_lower(review->arena, *field);
        read_only |= text_matches(lowered, "ro readonly ro=[t1]* readonly=[t1]*");
        binds |= text_equal(lowered, "type=bind");
        if (text_matches(lowered, "src=* source=*"))
            option.value = strchr(*field, '=') + 1;
        if (text_starts_with(lowered, DEVICE))
            option.value = *field + strlen(DEVICE);
        if (text_matches(lowered, "dst=* dest=* destination=* target=*"))
            target = strchr(*field, '=') + 1;
    }
    /* Podman takes the target for a source that is left out. */
    if (binds && !option.value)
        option.value = target;
    if (option.value)
        review_mount(review, option, read_only);
}

static void review_capabilities(struct review *review, struct mcp_setting option)
{
    struct strings names = text_split(review->arena, span_of(option.value), ",");
    FOR_EACH (name, names) {
        bool beyond = (capability_parse(*name) & ~DOCKER_DEFAULT_CAPABILITIES) != 0;
        if (beyond || has_reference(*name))
            note_flag(review,
                      (struct trait){.holds = beyond ? YES : UNKNOWN,
                                     arena_printf(review->arena, "--cap-add %s", *name),
                                     "goes beyond the engine's default capabilities",
                                     option.line},
                      true);
    }
}

static void review_option(struct review *review, struct mcp_setting option)
{
    const char *value = option.value ? option.value : "true";
    if (option.value && text_matches(option.name, "-v --volume"))
        review_volume(review, option);
    if (option.value && text_equal(option.name, "--mount"))
        review_mount_fields(review, option);
    if (option.value && text_equal(option.name, "--cap-add"))
        review_capabilities(review, option);
    FOR_EACH_IN_TABLE (flag, flags) {
        bool matches = text_matches(value, flag->values);
        if (!text_matches(option.name, flag->options) || !(matches || is_unseen_path(value)))
            continue;
        const char *name =
            option.value ? arena_printf(review->arena, "%s=%s", option.name, value) : option.name;
        note_flag(review,
                  (struct trait){.holds = matches ? YES : UNKNOWN, name, flag->effect, option.line},
                  flag->breaches);
    }
}

/* Letters run together, and the last may have its value attached: -it, -itv/a:/b. */
static bool take_run_option(struct arena *arena, struct mcp_settings *words,
                            struct mcp_setting *option)
{
    const char *word = words->count > 0 ? words->items[0].value : NULL;
    if (!word || !text_matches(word, "-[!-]*")) {
        bool has_value = !text_matches(word, switches) && words->count > 1 &&
                         !text_starts_with(words->items[1].value, "--");
        return take_option(arena, words, has_value ? "*" : "", option);
    }
    const char *letter = word + 1 + strspn(word + 1, SWITCH_LETTERS);
    bool complete = !*letter || letter[1];
    if (!take_option(arena, words, complete ? "" : "*", option))
        return false;
    option->name = arena_printf(arena, "-%.1s", letter);
    if (*letter && letter[1])
        option->value = letter + 1 + (letter[1] == '=');
    return true;
}

static bool take_word(struct mcp_settings *words, const char *word)
{
    bool found = words->count > 0 && text_equal(words->items[0].value, word);
    *words = words_from(*words, found);
    return found;
}

struct mcp_settings review_docker(struct review *review, struct mcp_settings arguments)
{
    struct mcp_setting option;
    while (take_option(review->arena, &arguments, engine_options, &option))
        continue;
    take_word(&arguments, "container");
    if (!take_word(&arguments, "run"))
        return (struct mcp_settings){0};

    bool pulls = true;
    while (take_run_option(review->arena, &arguments, &option)) {
        review_option(review, option);
        pulls &= !(text_equal(option.name, "--pull") && text_equal(option.value, "never"));
    }
    review->containers++;
    if (arguments.count > 0 && pulls)
        review_image(review, arguments.items[0]);
    review_bridge(review, arguments);
    return words_from(arguments, 1);
}
