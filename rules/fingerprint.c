#include "rules/fingerprint.h"

#include <sha2.h>
#include <string.h>

enum { FINGERPRINT_LENGTH = 32 };

/* A colon before the last slash belongs to a registry's port. A platform, or "started",
 * may follow in brackets. */
static const char *without_tag_or_digest(struct arena *arena, const char *reference)
{
    const char *remark = strstr(reference, " (");
    char *name =
        arena_copy(arena, reference, remark ? (size_t)(remark - reference) : strlen(reference));
    name[strcspn(name, "@")] = '\0';
    const char *last = path_basename(name);
    name[(size_t)(last - name) + strcspn(last, ":")] = '\0';
    return arena_printf(arena, "%s%s", name, remark ? remark : "");
}

static const char *lasting_name(struct arena *arena, const struct origin *origin)
{
    /* The name of a pid: target changes with every restart. */
    if (text_equal(origin->kind, "pid"))
        return origin->command ? arena_printf(arena, "pid\t%s", origin->command) : origin->kind;
    if (text_equal(origin->kind, "image") ||
        (origin->running && text_ends_with(origin->name, " (started)")))
        return arena_printf(arena, "image\t%s", without_tag_or_digest(arena, origin->name));
    if (origin->in_user_files)
        return arena_printf(arena, "%s\t%s", origin->path, origin->name);
    return origin->name;
}

const char *target_key(struct arena *arena, const struct origin *origin, const char *pod_namespace,
                       const char *workload, const char *container_name)
{
    if (pod_namespace && workload && container_name)
        return arena_printf(arena, "%s/%s/%s", pod_namespace, workload, container_name);
    return text_replace(arena, lasting_name(arena, origin), "\t", ": ");
}

/* Whoever accepted a doubt has not accepted the failure that it may turn into. */
static const char *identify(struct arena *arena, const char *target, const struct result *result)
{
    return arena_printf(arena, "%s\n%s\n%s%s", target, result->rule->id, result->subject,
                        result_judgement(result) == STATUS_UNKNOWN ? "\nunknown" : "");
}

static const char *digest_of(struct arena *arena, const char *identity)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)identity, strlen(identity), digest);
    return arena_copy(arena, digest, FINGERPRINT_LENGTH);
}

const char *result_fingerprint(struct arena *arena, const char *target, const struct result *result)
{
    return digest_of(arena, identify(arena, target, result));
}

void results_add_fingerprints(struct arena *arena, const struct snapshot *snapshot,
                              struct results results)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct origin origin = origin_of(&scratch, snapshot);
    /* A workload's next pod has another name. */
    const char *target = snapshot_value(
        snapshot, &scratch,
        "SELECT pod_namespace || '/' || workload || '/' || container_name FROM target");
    target = target ? target : lasting_name(&scratch, &origin);
    FOR_EACH (result, results) {
        const char *identity = identify(&scratch, target, result);
        FOR_EACH (part, result->identity)
            identity = arena_printf(&scratch, "%s\n%s", identity,
                                    origin.in_user_files && **part == '/'
                                        ? origin_path(&scratch, &origin, *part)
                                        : *part);
        result->fingerprint = digest_of(arena, identity);
    }
}
