#include "hardening/learn/own_profile.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/verify/host.h"
#include "scanner/runtime.h"

/* The container's own profile may lack them. They reach the new one only if it does not. */
static const char RECORDER_NEEDS[] = "access close_range faccessat faccessat2 getpid mmap "
                                     "newfstatat openat pipe2 prctl ptrace rt_sigprocmask wait4";

/* The engine's description lacks a default profile, and has only the path of one of Podman's. */
static json_t *read_bundle(struct arena *arena, const struct container *container,
                           struct error *error)
{
    AUTO_CLOSE int first = host_open_container(container, error);
    struct census_entry entry;
    if (first < 0)
        return NULL;
    AUTO_CLOSE int supervisor =
        census_read(arena, first, &entry) ? census_open(arena, entry.parent) : -1;
    json_t *bundle = supervisor < 0 ? NULL : bundle_read(arena, supervisor, container->id);
    if (!bundle)
        error_set(error, "its OCI bundle cannot be read; run as root on the engine's machine");
    return bundle;
}

int own_profile_read(struct arena *arena, const struct container *container, json_t **document,
                     struct seccomp_profile *profile, struct error *error)
{
    json_auto_t *bundle = read_bundle(arena, container, error);
    if (!bundle)
        return -1;
    *document = json_incref(json_at(bundle, "linux.seccomp"));
    *profile = (struct seccomp_profile){.default_action = SCMP_ACT_ALLOW};
    return *document
               ? seccomp_profile_read(arena, *document, &(struct seccomp_host){0}, profile, error)
               : 0;
}

json_t *own_profile_for_recorder(struct arena *arena, const json_t *profile)
{
    json_t *wider = must_have(json_deep_copy(profile));
    json_t *rules = must_have(json_array());
    size_t index = 0;
    json_t *rule = NULL;
    json_array_foreach (json_at(wider, "syscalls"), index, rule) {
        struct strings names = json_copy_strings(arena, rule, "names");
        struct strings others = {0};
        FOR_EACH (name, names)
            if (!text_matches(*name, RECORDER_NEEDS))
                APPEND(arena, others, *name);
        json_object_set_new(rule, "names", json_text_array(others));
        if (others.count > 0)
            json_array_append(rules, rule);
    }
    if (!text_equal(json_text_at(wider, "defaultAction"), "SCMP_ACT_ALLOW"))
        json_array_append_new(
            rules, json_pack("{so ss}", "names",
                             json_text_array(text_split(arena, span_of(RECORDER_NEEDS), " ")),
                             "action", "SCMP_ACT_ALLOW"));
    json_object_set_new(wider, "syscalls", rules);
    return wider;
}
