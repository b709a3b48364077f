#include "launcher/filter.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

/* From here on, numbers belong to x32 or are private to an architecture. */
enum { CALL_NUMBER_LIMIT = 512 };

static const size_t MAX_PROFILE_SIZE = MIB;

/* What a program needs before its main() runs. Any one of `calls` will do. */
static const struct start_need {
    const char *loaders; /* patterns, in which "static" stands for none */
    const char *calls;
} start_needs[] = {
    {"*", "execve"},
    {"*", "exit_group exit"},
    {"*", "brk mmap mmap2"},
#ifdef __x86_64__
    {"*", "arch_prctl"},
#endif
    {"*/ld-linux*", "openat open"},
    {"*/ld-linux*", "read"},
    {"*/ld-linux*", "newfstatat fstat fstat64 fstatat64 statx"},
    {"*/ld-linux*", "mmap mmap2"},
    {"*/ld-linux*", "mprotect"},
    {"*/ld-linux*", "close"},
};

static int check_enforceable(const struct seccomp_profile *profile, struct error *error)
{
    bool notifies = profile->default_action == SCMP_ACT_NOTIFY;
    FOR_EACH (rule, profile->rules) {
        notifies = notifies || rule->action == SCMP_ACT_NOTIFY;
        if (seccomp_action_allows(rule->action) || !seccomp_action_allows(profile->default_action))
            continue;
        FOR_EACH (name, rule->names)
            if (seccomp_syscall_resolve_name(*name) == __NR_SCMP_ERROR)
                return error_set(error, "cannot forbid '%.64s': libseccomp knows no such call",
                                 *name);
    }
    return notifies ? error_set(error, "SCMP_ACT_NOTIFY needs a listener, and there is none") : 0;
}

int filter_read_profile(struct arena *arena, const char *path, capability_set capabilities,
                        struct seccomp_profile *profile, struct error *error)
{
    struct span text;
    if (file_read(arena, AT_FDCWD, path, MAX_PROFILE_SIZE, &text, error) < 0)
        return -1;
    /* jansson's own message would quote the file, which may be the wrong one. */
    json_error_t syntax;
    json_auto_t *document = json_loadb(text.data, text.size, 0, &syntax);
    if (!document)
        return error_set(error, "%s: line %d: not valid JSON", path, syntax.line);

    struct utsname system;
    if (uname(&system) < 0)
        return error_errno(error, "cannot tell the kernel's version");
    const struct seccomp_host host = {capabilities, seccomp_native_architecture(), system.release};
    if (seccomp_profile_read(arena, document, &host, profile, error) < 0 ||
        check_enforceable(profile, error) < 0)
        return error_wrap(error, "%s", path);
    FOR_EACH (rule, profile->rules)
        FOR_EACH (name, rule->names)
            *name = arena_strdup(arena, *name);
    return 0;
}

/* As in libseccomp, the first rule without conditions settles a call. */
static bool may_let_through(const struct seccomp_profile *profile, const char *call)
{
    bool possible = seccomp_action_allows(profile->default_action);
    FOR_EACH (rule, profile->rules) {
        if (rule->action == profile->default_action || !strings_contain(rule->names, call))
            continue;
        if (rule->conditions.count == 0)
            return seccomp_action_allows(rule->action);
        possible = possible || seccomp_action_allows(rule->action);
    }
    return possible;
}

int filter_check_start(struct arena *arena, const struct seccomp_profile *profile,
                       const char *loader, struct error *error)
{
    struct strings missing = {0};
    FOR_EACH_IN_TABLE (need, start_needs) {
        struct strings calls = text_split(arena, span_of(need->calls), " ");
        bool met = !text_matches(loader ? loader : "static", need->loaders);
        FOR_EACH (call, calls)
            met = met ||
                  (seccomp_syscall_resolve_name(*call) >= 0 && may_let_through(profile, *call));
        if (!met)
            APPEND(arena, missing, calls.items[0]);
    }
    if (missing.count == 0)
        return 0;
    return error_set(error, "the command cannot start under this profile, which must allow %s",
                     text_join(arena, missing, ", "));
}

/* A C library falls back from a new call to an old one only on ENOSYS. So, as under runc, that is
 * the error for calls newer than any that the profile names. */
static int hide_newer_calls(scmp_filter_ctx filter, uint32_t default_action, int newest,
                            struct error *error)
{
    bool fails_by_default = (default_action & ~(uint32_t)UINT16_MAX) == SCMP_ACT_ERRNO(0);
    if (!fails_by_default || default_action == SCMP_ACT_ERRNO(ENOSYS))
        return 0;
    for (int number = newest + 1; number < CALL_NUMBER_LIMIT; number++) {
        errno = -seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), number, 0);
        if (errno != 0)
            return error_errno(error, "libseccomp refuses a rule on call %d", number);
    }
    return 0;
}

static int add_rules(scmp_filter_ctx filter, const struct seccomp_profile *profile,
                     struct error *error)
{
    int newest = 0;
    FOR_EACH (rule, profile->rules) {
        FOR_EACH (name, rule->names) {
            int number = seccomp_syscall_resolve_name(*name);
            if (number > newest && number < CALL_NUMBER_LIMIT)
                newest = number;
            if (number == __NR_SCMP_ERROR || rule->action == profile->default_action)
                continue;
            errno = -seccomp_profile_add_rule(filter, rule, number);
            if (errno != 0)
                return error_errno(error, "libseccomp refuses a rule on %s", *name);
        }
    }
    return hide_newer_calls(filter, profile->default_action, newest, error);
}

/* The filter is never released: to free memory may take a call that is by then forbidden. */
int filter_load(const struct seccomp_profile *profile, struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(profile->default_action);
    if (!filter)
        return error_set(error, "this kernel does not offer the profile's default action");
    /* Kernels before 4.14 refuse this, and kill only the thread. */
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    if (add_rules(filter, profile, error) < 0)
        return -1;
    errno = -seccomp_load(filter);
    return errno != 0 ? error_errno(error, "cannot load the seccomp filter") : 0;
}
