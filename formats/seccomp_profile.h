/* Reads a seccomp profile, in the OCI runtime's form or in the engines' form, whose rules may
 * depend on capabilities, the architecture and the kernel. Actions and conditions come out in
 * libseccomp's terms. */
#pragma once

#include "base/capability.h"
#include "base/error.h"

#include <jansson.h>
#include <seccomp.h>

enum { SYSCALL_ARGUMENT_COUNT = 6 };

struct seccomp_rule {
    struct strings names;
    uint32_t action; /* SCMP_ACT_*, with its errno */
    ARRAY_OF(struct scmp_arg_cmp) conditions;
};

struct seccomp_profile {
    uint32_t default_action;
    ARRAY_OF(struct seccomp_rule) rules;
};

/* What a rule's `includes` and `excludes` are held against. */
struct seccomp_host {
    capability_set bounding_set;
    const char *architecture; /* as the engines spell it: "amd64" */
    const char *kernel;       /* "6.1.0-18"; NULL stands for the newest */
};

/* The architecture that this program was built for, as the engines spell it. */
const char *seccomp_native_architecture(void);

/* Whether it has neither a default action nor rules. Takes NULL, which is not empty. */
bool seccomp_profile_is_empty(json_t *document);

/* Whether a call goes ahead with nobody asked. */
bool seccomp_action_allows(uint32_t action);

/* Keeps the rules that apply on `host`, in order. Names are borrowed from `document`. */
MUST_CHECK int seccomp_profile_read(struct arena *arena, json_t *document,
                                    const struct seccomp_host *host,
                                    struct seccomp_profile *profile, struct error *error);

/* Adds `rule` for the call `number`, as the runtimes do. Returns a negative errno, like libseccomp.
 */
MUST_CHECK int seccomp_profile_add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule,
                                        int number);

/* The runtimes then take any one of its conditions for enough, and not all of them. */
bool seccomp_rule_repeats_an_argument(const struct seccomp_rule *rule);

/* One of a rule's "args". */
json_t *seccomp_condition_json(const struct scmp_arg_cmp *condition);
