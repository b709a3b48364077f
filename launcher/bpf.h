/* Seccomp filters, assembled from tables of rules. libseccomp's compiler would be a large part of
 * each start. */
#pragma once

#include "base/memory.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdint.h>

/* On the low 32 bits of an argument, which are all that the kernel reads of those that are refused.
 * One with no mask is not there. */
struct call_condition {
    unsigned argument;
    uint32_t mask;
    uint16_t comparison;
    uint32_t value;
};

struct call_rule {
    const char *name;
    int number; /* negative where the architecture has no such call */
    uint32_t action;
    struct call_condition conditions[2]; /* both must hold */
};

struct call_rules {
    const struct call_rule *items;
    size_t count;
};

// clang-format off
#define RULE(call, ...) {#call, SCMP_SYS(call), .action = __VA_ARGS__}
#define IS(argument, value) {argument, UINT32_MAX, BPF_JEQ, value}
#define IS_ABOVE(argument, value) {argument, UINT32_MAX, BPF_JGT, value}
#define HAS_ANY(argument, bits) {argument, bits, BPF_JGT, 0}
// clang-format on

#define ALLOW SECCOMP_RET_ALLOW
#define ASK SECCOMP_RET_USER_NOTIF
#define FAIL(code) (SECCOMP_RET_ERRNO | (code))

struct bpf_filter {
    struct arena *arena;
    struct sock_filter *items;
    size_t count;
};

/* A call through another architecture ends the process. Of the rules, the first match counts. */
struct bpf_filter bpf_start(struct arena *arena);
void bpf_add(struct bpf_filter *filter, const struct call_rule *rule);
void bpf_add_calls_after(struct bpf_filter *filter, int number, uint32_t action);

/* Allows what no rule has matched. */
struct sock_fprog bpf_finish(struct bpf_filter *filter);
