/* Runs a classic BPF seccomp filter on a call of which only some bits are given, and finds values
 * for the others that make it return a wanted action. The search is exhaustive: NO is a proof. */
#pragma once

#include "base/tristate.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

struct bpf_filter {
    const struct sock_filter *instructions;
    size_t count;
};

/* The filters of one thread. The kernel runs them all, and takes the harshest action. */
struct bpf_stack {
    struct bpf_filter *items;
    size_t count;
};

/* More instructions than a stack has: the kernel allows 32768, and counts 4 more for each filter.
 */
enum { BPF_MAX_STACKED = 32768 + 2 * BPF_MAXINSNS };

struct partial_call {
    struct seccomp_data value; /* 0 in each bit that is not fixed */
    struct seccomp_data fixed; /* a mask */
};

/* Takes a SECCOMP_RET_* without its data. */
typedef bool (*action_test)(uint32_t action);

/* On YES, `call->value` is a call that gets such an action. UNKNOWN for a malformed filter, an
 * instruction that libseccomp never writes, or a search of more than a million steps. */
enum tristate bpf_search(struct bpf_filter filter, action_test wanted, struct partial_call *call);

/* The same for one call that gets such an action from every filter. */
enum tristate bpf_search_stack(struct bpf_stack stack, action_test wanted,
                               struct partial_call *call);
