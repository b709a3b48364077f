#include "scanner/identity.h"

#include "base/text.h"

#include <inttypes.h>

int64_t id_to_inside(struct id_map map, uint32_t outside)
{
    FOR_EACH (range, map)
        if (outside >= range->outside && outside - range->outside < range->count)
            return range->inside + (outside - range->outside);
    return map.count == 0 ? (int64_t)outside : -1;
}

int64_t id_to_outside(struct id_map map, uint32_t inside)
{
    FOR_EACH (range, map)
        if (inside >= range->inside && inside - range->inside < range->count)
            return range->outside + (inside - range->inside);
    return map.count == 0 ? (int64_t)inside : -1;
}

int namespace_distance(struct namespace_chain chain, uint64_t id)
{
    FOR_EACH (level, chain)
        if (level->id == id)
            return (int)(level - chain.items);
    return -1;
}

uint64_t namespace_id(struct namespace_chain chain)
{
    return chain.count > 0 ? chain.items[0].id : 0;
}

bool identity_in_group(const struct identity *identity, uint32_t gid)
{
    FOR_EACH (group, identity->groups)
        if (*group == gid)
            return true;
    return identity->gid.filesystem == gid;
}

bool identity_is_root(const struct identity *identity)
{
    int64_t root = id_to_outside(identity->uid_map, 0);
    return identity->uid.real == root || identity->uid.effective == root ||
           identity->uid.saved == root;
}

const char *identity_key(struct arena *arena, const struct identity *identity)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings groups = {0};
    FOR_EACH (group, identity->groups)
        APPEND(&scratch, groups, arena_printf(&scratch, "%u", *group));
    const struct ids *uid = &identity->uid;
    const struct ids *gid = &identity->gid;
    return arena_printf(
        arena,
        "%u %u %u %u %u %u %u %u %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %d %" PRIx64 " %s",
        uid->real, uid->effective, uid->saved, uid->filesystem, gid->real, gid->effective,
        gid->saved, gid->filesystem, identity->capabilities.permitted,
        identity->capabilities.bounding, identity->capabilities.inheritable,
        identity->capabilities.ambient, (int)identity->no_new_privs,
        namespace_id(identity->user_namespace), text_join(&scratch, groups, ","));
}
