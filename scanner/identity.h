/* Who a process is to the kernel: the part of its credentials that permission checks look at.
 * Ids are numbered as the auditor's own user namespace sees them. */
#pragma once

#include "base/capability.h"
#include "base/tristate.h"

struct ids {
    uint32_t real, effective, saved, filesystem;
};

/* A namespace and its ancestors, itself first, as far up as the auditor may look.
 * Empty when the auditor may not look at all. */
struct namespace_chain {
    struct namespace_level {
        uint64_t id;
        uint32_t owner; /* of a user namespace: the uid that created it */
    } * items;
    size_t count;
};

/* The ranges of /proc/PID/uid_map or gid_map. Empty means that every id maps to itself. */
struct id_map {
    struct id_range {
        uint32_t inside, outside, count;
    } * items;
    size_t count;
};

struct identity {
    struct ids uid, gid;
    ARRAY_OF(uint32_t) groups;
    struct capability_sets capabilities;
    enum tristate no_new_privs;
    struct namespace_chain user_namespace;
    struct id_map uid_map, gid_map;
};

/* Both give -1 for an id with no mapping. */
int64_t id_to_inside(struct id_map map, uint32_t outside);
int64_t id_to_outside(struct id_map map, uint32_t inside);

/* How many levels above the chain's own namespace `id` is: 0 for itself, -1 for no ancestor. */
int namespace_distance(struct namespace_chain chain, uint64_t id);

/* 0 for an empty chain. */
uint64_t namespace_id(struct namespace_chain chain);

bool identity_in_group(const struct identity *identity, uint32_t gid);

/* Whether any of its uids is 0 in its own user namespace. */
bool identity_is_root(const struct identity *identity);

/* Equal for processes with the same ids, groups, capabilities and user namespace. */
const char *identity_key(struct arena *arena, const struct identity *identity);
