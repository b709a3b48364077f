/* From a record of system calls to a seccomp profile that allows those and little else. */
#pragma once

#include "formats/call_record.h"
#include "formats/seccomp_profile.h"

struct allowlist {
    json_t *profile;      /* in the engines' form */
    size_t recorded;      /* how many of its calls the workload made */
    size_t added;         /* and how many it did not */
    struct strings risky; /* what the workload did that the general profile forbids, but io_uring */
};

/* The profile allows nothing that `ceiling` does not, and what is risky only if `with_risky`. */
MUST_CHECK int allowlist_make(struct arena *arena, const struct call_record *record,
                              const struct seccomp_profile *ceiling, bool with_risky,
                              struct allowlist *allowlist, struct error *error);

void allowlist_close(struct allowlist *allowlist);
