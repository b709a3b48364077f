#include "launcher/plan/declared.h"

#include "base/file.h"
#include "launcher/egress/allowlist.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PROXY_VARIABLES[] =
    "HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy";

struct source {
    struct policy_grants grants;
    const char *folder; /* that its relative paths start from */
    bool built_in;
};

struct sources {
    struct source *items;
    size_t count;
};

static struct policy_items items_of(struct arena *arena, struct strings texts, const char *option)
{
    struct policy_items items = {0};
    FOR_EACH (text, texts)
        APPEND(arena, items, (struct policy_item){*text, option});
    return items;
}

/* The most general first. */
static struct sources sources_of(const struct draft *draft, const struct choice *choice,
                                 const struct policy_grants *own)
{
    struct arena *arena = draft->arena;
    const struct launcher_options *options = draft->options;
    const char *directory = draft->sandbox->directory;
    const char *policy = draft->plan->policy_path;
    const char *beside = policy ? path_dirname(arena, policy) : directory;
    struct sources sources = {0};
    FOR_EACH (layer, choice->profile.layers)
        APPEND(
            arena, sources,
            (struct source){layer->grants, layer->built_in ? directory : beside, layer->built_in});
    struct policy_grants given = {
        .egress = items_of(arena, options->egress, "--egress"),
        .read = items_of(arena, options->read, "--read"),
        .write = items_of(arena, options->write, "--write"),
        .variables = options->variables,
    };
    APPEND(arena, sources, (struct source){given, directory, false});
    APPEND(arena, sources, (struct source){*own, beside, false});
    return sources;
}

static void override(uint64_t *limit, uint64_t value)
{
    *limit = value ? value : *limit;
}

int declared_rules(struct draft *draft, const struct choice *choice,
                   const struct policy_grants *own)
{
    struct sandbox *sandbox = draft->sandbox;
    struct sources sources = sources_of(draft, choice, own);
    FOR_EACH (source, sources) {
        FOR_EACH (entry, source->grants.egress) {
            if (allowlist_add(draft->arena, &(struct allowlist){0}, entry->text, draft->error) < 0)
                return error_wrap(draft->error, "%s", entry->origin);
            strings_add_once(draft->arena, &sandbox->egress, entry->text);
        }
        strings_add_each_once(draft->arena, &sandbox->extra_calls, source->grants.calls);
        const struct policy_limits *limits = &source->grants.limits;
        override(&sandbox->limits.memory, limits->memory);
        override(&sandbox->limits.processes, limits->processes);
        override(&sandbox->limits.open_files, limits->open_files);
        override(&sandbox->limits.cpu_seconds, limits->cpu_seconds);
    }
    if (sandbox->egress.count == 0 && choice->profile.merged.without_egress)
        draft_note(draft, "%s until hosts are listed under `egress` in the server's policy",
                   choice->profile.merged.without_egress);
    return 0;
}

/* For built-in profiles alone: in a policy, each match would count as a secret that was asked for.
 */
static void want_matches(struct draft *draft, struct wanted wanted)
{
    const char *folder = path_dirname(draft->arena, wanted.path);
    const char *pattern = path_basename(wanted.path);
    struct strings names;
    struct error absent;
    if (file_list(draft->arena, AT_FDCWD, folder, POLICY_MAX_ITEMS, &names, &absent) < 0)
        return;
    FOR_EACH (name, names) {
        wanted.path = path_join(draft->arena, folder, *name);
        if (text_matches(*name, pattern))
            draft_want(draft, wanted);
    }
}

/* To grant less than was asked opens nothing, and one policy may serve several machines. */
static void want_items(struct draft *draft, const struct source *source, struct policy_items items,
                       bool writable)
{
    enum grant_kind kind = source->built_in ? GRANT_BUILT_IN : GRANT_DECLARED;
    FOR_EACH (item, items) {
        const char *path = *item->text ? draft_expand(draft, source->folder, item->text) : NULL;
        struct wanted wanted = {path, item->origin, kind, .writable = writable};
        if (path && source->built_in && text_ends_with(item->text, "*"))
            want_matches(draft, wanted);
        else if ((!path || !draft_want(draft, wanted)) && !source->built_in)
            draft_note(draft, "%s: there is no %s, so it is not granted", item->origin,
                       path ? path : item->text);
    }
}

/* The server would take ~ for its own home, so it gets the path that was granted. */
static void want_arguments(struct draft *draft, char **arguments)
{
    for (; *arguments; arguments++) {
        const char *path = draft_expand(draft, draft->sandbox->directory, *arguments);
        if (!path || !text_matches(*arguments, "[!-$]*") ||
            !file_exists_in(draft->arena, path, "."))
            continue;
        draft_want(draft, (struct wanted){path, "its arguments", GRANT_DECLARED, .writable = true});
        if (**arguments == '~')
            *arguments = (char *)path;
    }
}

static void note_whole_home(struct draft *draft)
{
    FOR_EACH (wanted, draft->wanted)
        if (wanted->kind == GRANT_DECLARED && path_beneath(draft->user_home, wanted->trail.real))
            draft_note(draft, "%s: it may %s your whole home, but for dot files and known secrets",
                       wanted->origin, wanted->writable ? "read and change" : "read");
}

int declared_grants(struct draft *draft, const struct choice *choice,
                    const struct policy_grants *own)
{
    struct sources sources = sources_of(draft, choice, own);
    FOR_EACH (source, sources) {
        want_items(draft, source, source->grants.write, true);
        want_items(draft, source, source->grants.read, false);
        FOR_EACH (item, source->grants.hide) {
            const char *path = draft_expand(draft, source->folder, item->text);
            if (!path || strpbrk(item->text, "*?"))
                return error_set(draft->error, "%s: cannot tell which path '%.200s' is",
                                 item->origin, item->text);
            if (!source->built_in && !trail_follow(draft->arena, "/", path).exists)
                draft_note(draft, "%s: there is no %s to hide", item->origin, path);
            APPEND(draft->arena, draft->hidden, path);
        }
    }
    if (choice->profile.merged.writes_arguments)
        want_arguments(draft, choice->invocation.arguments);
    note_whole_home(draft);
    return declared_rules(draft, choice, own);
}

static void apply_setting(struct draft *draft, const char *setting)
{
    struct arena *arena = draft->arena;
    const struct sandbox *sandbox = draft->sandbox;
    const char *name = arena_copy(arena, setting, strcspn(setting, "="));
    const char *value = setting + strlen(name) + 1;
    if (text_starts_with(value, "~/"))
        value = draft_expand(draft, "/", value);
    else if (sandbox->home)
        value = text_replace(arena, text_replace(arena, value, "<home>", sandbox->home), "<temp>",
                             sandbox->temporary);
    draft_set(draft, name, value);
}

static void replace_shims(struct draft *draft)
{
    struct strings folders = draft->ahead_in_path;
    struct strings path = text_split(draft->arena, span_of(getenv("PATH")), ":");
    FOR_EACH (folder, path)
        if (!strings_contain(draft->shims, path_normalise(draft->arena, *folder)))
            APPEND(draft->arena, folders, *folder);
    draft_set(draft, "PATH", text_join(draft->arena, folders, ":"));
}

void declared_variables(struct draft *draft, const struct choice *choice,
                        const struct policy_grants *own)
{
    struct arena *arena = draft->arena;
    struct sandbox *sandbox = draft->sandbox;
    struct sources sources = sources_of(draft, choice, own);
    FOR_EACH (source, sources) {
        FOR_EACH (setting, source->grants.settings)
            apply_setting(draft, *setting);
        FOR_EACH (name, source->grants.variables)
            draft_set(draft, *name, getenv(*name));
    }
    if (!sandbox->home)
        return;
    draft_set(draft, "HOME", sandbox->home);
    draft_set(draft, "TMPDIR", sandbox->temporary);
    if (draft->shims.count > 0)
        replace_shims(draft);
    FOR_EACH (setting, own->settings)
        apply_setting(draft, *setting);

    struct strings names = text_split(arena, span_of(PROXY_VARIABLES), " ");
    FOR_EACH (name, names)
        if (getenv(*name))
            APPEND(arena, sandbox->proxy_setting,
                   arena_printf(arena, "%s=%s", *name, getenv(*name)));
}
