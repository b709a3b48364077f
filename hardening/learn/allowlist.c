#include "hardening/learn/allowlist.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/learn/ceiling.h"
#include "hardening/plan/seccomp.h"

#include <errno.h>
#include <sys/socket.h>

/* docs/seccomp.md states these two lists. */
static const char BASE[] =
    /* Signals, exits, threads, memory and time, which any run may need and a short one may not */
    "brk clock_getres clock_gettime clock_nanosleep clone exit exit_group futex getpid getrandom "
    "gettid gettimeofday kill madvise mmap mprotect mremap munmap nanosleep restart_syscall rseq "
    "rt_sigaction rt_sigprocmask rt_sigreturn sched_yield set_robust_list sigaltstack tgkill tkill "
    "wait4 writev "
    /* The runtime, between loading the filter and exec */
    "capget capset chdir close close_range epoll_create1 epoll_ctl epoll_pwait eventfd2 execve "
    "faccessat faccessat2 fchown fcntl fstat fstatfs getcwd getdents64 getegid geteuid getgid "
    "getppid getuid newfstatat openat openat2 pipe2 prctl read readlinkat setgid setgroups "
    "setresgid setresuid setuid statx write "
    /* The init that an engine puts in front of the command */
    "arch_prctl getpgid getpgrp ioctl prlimit64 rt_sigtimedwait set_tid_address setpgid";

/* A C library chooses within each by its version and the kernel's, so one brings the others. */
static const char *const alternatives[] = {
    "accept accept4",
    "access faccessat",
    "chmod fchmodat",
    "dup2 dup3",
    "epoll_wait epoll_pwait epoll_pwait2",
    "fork vfork",
    "fsync fdatasync",
    "mkdir mkdirat",
    "open openat",
    "pipe pipe2",
    "poll ppoll",
    "readlink readlinkat",
    "rename renameat renameat2",
    "select pselect6",
    "stat lstat",
    "unlink unlinkat rmdir",
};

/* Callers fall back from these to older calls, but only on ENOSYS. */
static const char WITH_A_FALLBACK[] =
    "clone3 close_range copy_file_range epoll_pwait2 execveat faccessat2 fchmodat2 futex_waitv "
    "io_uring_enter io_uring_register io_uring_setup membarrier memfd_create openat2 pidfd_open "
    "pidfd_send_signal preadv2 pwritev2 renameat2 rseq statx";

/* A filter sees neither the flags of clone3 nor what goes through a ring. */
static const char NEVER[] = "clone3 io_uring_*";

struct draft {
    struct arena *arena;
    const struct call_record *record;
    const struct seccomp_profile *ceiling;
    struct seccomp_profile general;
    bool with_risky;
    struct allowlist *result;
};

static const char *name_of(struct arena *arena, int number)
{
    AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    return name ? arena_strdup(arena, name) : NULL;
}

static bool is_marked(const struct call_marks *marks, const char *name)
{
    int number = seccomp_syscall_resolve_name(name);
    return number >= 0 && number < RECORDED_CALLS && marks->calls[number];
}

static bool stands_in_for_a_recorded_call(const struct draft *draft, const char *name)
{
    FOR_EACH_IN_TABLE (group, alternatives) {
        if (!text_matches(name, *group))
            continue;
        struct strings members = text_split(draft->arena, span_of(*group), " ");
        FOR_EACH (member, members)
            if (is_marked(&draft->record->made, *member))
                return true;
    }
    return false;
}

/* Notes it, and says whether it is to be allowed. */
static bool takes_risk(const struct draft *draft, const char *what)
{
    APPEND(draft->arena, draft->result->risky, what);
    return draft->with_risky;
}

/* Whether a name has an IPv4 or an IPv6 address is not up to the workload. */
static struct uses socket_uses(const struct draft *draft)
{
    const uint8_t *made = draft->record->made.families;
    struct uses uses = {0};
    for (unsigned family = 0; family < RECORDED_FAMILIES; family++) {
        bool is_ip = family == AF_INET || family == AF_INET6;
        bool wanted = is_ip ? made[AF_INET] || made[AF_INET6] : made[family];
        if (family > AF_PACKET)
            wanted = draft->record->succeeded.families[family] &&
                     takes_risk(draft, arena_printf(draft->arena, "socket of family %u", family));
        if (wanted)
            APPEND(draft->arena, uses, {.conditions = {{0, SCMP_CMP_EQ, family, 0}}});
    }
    return uses;
}

/* Before the ceiling has its say. */
static int wanted_uses(const struct draft *draft, const char *name, struct uses *uses,
                       struct error *error)
{
    const struct call_record *record = draft->record;
    if (text_equal(name, "socket")) {
        *uses = socket_uses(draft);
        return 0;
    }
    *uses = uses_all(draft->arena);
    if (text_equal(name, "clone") && record->succeeded.new_namespaces &&
        takes_risk(draft, "clone with new namespaces"))
        return 0;
    if (ceiling_cut(draft->arena, &draft->general, name, uses, error) < 0)
        return -1;
    if (uses->count == 0 && is_marked(&record->succeeded, name) && takes_risk(draft, name))
        *uses = uses_all(draft->arena);
    return 0;
}

static json_t *rule_for(const char *name, const struct use *use)
{
    json_t *conditions = must_have(json_array());
    FOR_EACH_IN_TABLE (condition, use->conditions)
        if (condition->op)
            json_array_append_new(conditions, seccomp_condition_json(condition));
    return json_pack("{s:[s], s:s, s:o}", "names", name, "action", "SCMP_ACT_ALLOW", "args",
                     conditions);
}

static struct strings candidates(const struct draft *draft)
{
    struct strings names = {0};
    for (int number = 0; number < RECORDED_CALLS; number++) {
        const char *name = name_of(draft->arena, number);
        if (name && !text_matches(name, NEVER) &&
            (draft->record->made.calls[number] || text_matches(name, BASE) ||
             stands_in_for_a_recorded_call(draft, name)))
            APPEND(draft->arena, names, name);
    }
    strings_sort(names);
    return names;
}

static int add_rules(const struct draft *draft, json_t *rules, struct error *error)
{
    struct arena *arena = draft->arena;
    struct strings names = candidates(draft);
    struct strings unconditional = {0};
    FOR_EACH (name, names) {
        struct uses uses;
        if (wanted_uses(draft, *name, &uses, error) < 0 ||
            ceiling_cut(arena, draft->ceiling, *name, &uses, error) < 0)
            return -1;
        if (uses_are_all(uses))
            APPEND(arena, unconditional, *name);
        else
            FOR_EACH (use, uses)
                json_array_append_new(rules, rule_for(*name, use));
        bool recorded = is_marked(&draft->record->made, *name);
        draft->result->recorded += uses.count > 0 && recorded;
        draft->result->added += uses.count > 0 && !recorded;
    }
    json_array_insert_new(rules, 0,
                          json_pack("{s:o, s:s}", "names", json_text_array(unconditional), "action",
                                    "SCMP_ACT_ALLOW"));

    struct strings with_a_fallback = text_split(arena, span_of(WITH_A_FALLBACK), " ");
    struct strings absent = {0};
    FOR_EACH (name, with_a_fallback)
        if (!strings_contain(unconditional, *name))
            APPEND(arena, absent, *name);
    json_array_append_new(rules, json_pack("{s:o, s:s, s:i}", "names", json_text_array(absent),
                                           "action", "SCMP_ACT_ERRNO", "errnoRet", ENOSYS));
    return 0;
}

int allowlist_make(struct arena *arena, const struct call_record *record,
                   const struct seccomp_profile *ceiling, bool with_risky,
                   struct allowlist *allowlist, struct error *error)
{
    *allowlist = (struct allowlist){.profile = must_have(json_pack("{s:s, s:[]}", "defaultAction",
                                                                   "SCMP_ACT_ERRNO", "syscalls"))};
    if (record->made.foreign)
        return error_set(error, "the workload runs a program of another architecture, such as a "
                                "32-bit one, and a recorded profile is for the native one alone");
    struct draft draft = {.arena = arena,
                          .record = record,
                          .ceiling = ceiling,
                          .with_risky = with_risky,
                          .result = allowlist};
    json_auto_t *general = general_seccomp_profile(arena);
    const struct seccomp_host any_capability = {.bounding_set = ~(capability_set)0};
    if (seccomp_profile_read(arena, general, &any_capability, &draft.general, error) < 0)
        return -1;
    return add_rules(&draft, json_at(allowlist->profile, "syscalls"), error);
}

void allowlist_close(struct allowlist *allowlist)
{
    json_decref(allowlist->profile);
}
