#include "scanner/sandbox/confinement.h"

#include "formats/json_values.h"
#include "scanner/mcp/review.h"
#include "scanner/sandbox/grants.h"

static const struct {
    const char *name, *opens;
} opening_gaps[] = {
    {"command-lines", "other processes' command lines"},
    {"deep-secrets", "the credential files deep in its folders"},
    {"mounted-secrets", "the credential files in its mounts"},
    {"hard-links", "hidden files by their other names"},
};

/* With these the agent's secrets stay closed, but another of the sandbox's promises is gone. */
static const struct {
    const char *name, *allows;
    bool of_container;
} weakening_gaps[] = {
    {"new-configs", "create a config that starts anything outside the sandbox", false},
    {"truncate", "empty any file that its user can write, on Landlock before Linux 6.2", false},
    {"signals", "end the agent and its own supervisor, on Landlock before Linux 6.12", false},
    {"open-network", "reach every host, private and metadata addresses included", true},
};

static const char other_gaps[] = "device-modes file-names folder-lists new-files orphans "
                                 "outer-proc process-limit rename replaced-files";

struct verdict verdict_both(struct verdict a, struct verdict b)
{
    return both(a.holds, b.holds) == a.holds ? a : b;
}

struct confinement *confinement_read(struct scan *scan, struct policies *policies,
                                     struct strings words)
{
    struct arena *arena = scan->arena;
    struct wrapped_command wrapped;
    struct error ignored;
    if (!names_launcher(words) || wrapped_command_read(arena, words, &wrapped, &ignored) < 0)
        return NULL;
    struct confinement *confinement = arena_alloc(arena, sizeof *confinement);
    confinement->wrapped = wrapped;
    if (!wrapped.policy)
        return confinement;

    confinement->policy = policies_find(scan, policies, &wrapped);
    confinement->doubt = confinement->policy.problem;
    if (!wrapped.server || has_reference(wrapped.server)) {
        confinement->doubt = "it has no plain --server, to say which entry of its policy applies";
        return confinement;
    }
    const json_t *entry =
        json_object_get(json_at(confinement->policy.content, "servers"), wrapped.server);
    if (json_text_at(entry, "broken"))
        confinement->doubt = arena_printf(arena, "its policy %s has an error at %.20s",
                                          confinement->policy.path, json_text_at(entry, "broken"));
    confinement->entry = entry;
    confinement->off_reason = json_copy_text(arena, entry, "off");
    confinement->accepted = json_strings_at(arena, entry, "accept");
    size_t index = 0;
    json_t *secret = NULL;
    json_array_foreach (json_at(entry, "secrets"), index, secret) {
        strings_add_once(arena, &confinement->placeholders, json_text_at(secret, "name"));
        strings_add_once(arena, &confinement->source_files, json_text_at(secret, "file"));
    }
    return confinement;
}

struct verdict confinement_is_engaged(struct arena *arena, const struct confinement *confinement)
{
    struct verdict policy = {confinement->doubt ? UNKNOWN : YES, confinement->doubt};
    if (confinement->off_reason)
        policy = (struct verdict){
            NO, arena_printf(arena, "%s turns its sandbox off", confinement->policy.path)};
    return verdict_both(confinement->genuine, policy);
}

static struct verdict judge_gap(struct arena *arena, const char *name)
{
    FOR_EACH_IN_TABLE (gap, opening_gaps)
        if (text_equal(gap->name, name))
            return (struct verdict){
                NO, arena_printf(arena, "its policy accepts the gap %s, which opens %s", name,
                                 gap->opens)};
    FOR_EACH_IN_TABLE (gap, weakening_gaps)
        if (text_equal(gap->name, name))
            return (struct verdict){YES, NULL};
    return (struct verdict){text_matches(name, other_gaps) ? YES : UNKNOWN,
                            "its policy accepts a gap that this mcpaudit does not know"};
}

static struct verdict judge_grant(struct arena *arena, const struct confinement *confinement,
                                  const struct path_grant *grant)
{
    if (!grant->path)
        return (struct verdict){UNKNOWN, "a variable or its working directory decides what it is "
                                         "granted; audit again while it runs"};
    if (grant->of_system || !grant_is_broad(arena, confinement, grant))
        return (struct verdict){YES, NULL};
    return (struct verdict){grant->certain ? NO : UNKNOWN,
                            arena_printf(arena, "its sandbox %s %s, and with that a whole home",
                                         grant->certain ? "is granted" : "may be granted",
                                         grant_shown(arena, grant))};
}

struct verdict confinement_is_closed(struct arena *arena, const struct confinement *confinement)
{
    struct verdict verdict = confinement_is_engaged(arena, confinement);
    FOR_EACH (name, confinement->accepted)
        verdict = verdict_both(verdict, judge_gap(arena, *name));
    FOR_EACH (grant, confinement->grants)
        verdict = verdict_both(verdict, judge_grant(arena, confinement, grant));
    return verdict;
}

struct weaknesses confinement_weaknesses(struct arena *arena, const struct confinement *confinement)
{
    struct weaknesses all = {0};
    if (confinement->off_reason)
        return all;
    FOR_EACH_IN_TABLE (gap, weakening_gaps)
        if (gap->of_container == confinement->is_container &&
            strings_contain(confinement->accepted, gap->name))
            APPEND(arena, all, {gap->name, gap->allows});
    FOR_EACH (call, confinement->calls)
        if (!confinement->is_container)
            APPEND(arena, all,
                   {*call, "make a system call that the sandbox's filter would refuse"});
    return all;
}
