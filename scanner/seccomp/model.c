#include "scanner/seccomp/model.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* libseccomp's time grows faster than the number of rules. */
enum { SIZE_LIMIT = 256 };

static void release_context(scmp_filter_ctx *context)
{
    if (*context)
        seccomp_release(*context);
}

/* The rules on one call never bear on another, so those on calls not judged are left out. */
static int add_rules(scmp_filter_ctx context, const struct seccomp_profile *profile,
                     struct call_verdicts verdicts, struct error *error)
{
    size_t size = 0;
    FOR_EACH (rule, profile->rules) {
        if (rule->action == profile->default_action)
            continue;
        FOR_EACH (name, rule->names) {
            const struct call_verdict *verdict = call_verdicts_find(verdicts, *name);
            if (!verdict || text_equal(verdict->call->category, "default"))
                continue;
            size += 1 + rule->conditions.count;
            if (size > SIZE_LIMIT)
                return error_set(error,
                                 "it has more than %d rules and conditions on dangerous calls",
                                 SIZE_LIMIT);
            errno = -seccomp_profile_add_rule(context, rule, verdict->number);
            if (errno != 0)
                return error_errno(error, "libseccomp refuses a rule on %s", *name);
        }
    }
    return 0;
}

static int export_filter(struct arena *arena, scmp_filter_ctx context, struct bpf_filter *filter,
                         struct error *error)
{
    AUTO_CLOSE int fd = memfd_create("seccomp", MFD_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot create a memory file");
    errno = -seccomp_export_bpf(context, fd);
    if (errno != 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(error, "libseccomp cannot compile it");
    struct span bytes;
    if (file_read_fd(arena, fd, BPF_MAXINSNS * sizeof(struct sock_filter), &bytes, error) < 0)
        return -1;
    filter->instructions = memcpy(arena_alloc(arena, bytes.size), bytes.data, bytes.size);
    filter->count = bytes.size / sizeof(struct sock_filter);
    return 0;
}

/* Under SECCOMP_RET_TRACE the call goes ahead if a tracer agrees, and a parent can be one. */
static bool lets_through(uint32_t action)
{
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_TRACE;
}

static bool may_let_through(uint32_t action)
{
    return lets_through(action) || action == SECCOMP_RET_USER_NOTIF;
}

static void judge_call(struct bpf_stack stack, struct call_verdict *verdict)
{
    const struct dangerous_call *danger = verdict->call;
    struct partial_call call = {
        .value = {verdict->number, seccomp_arch_native(), .args = {danger->flags_set}},
        .fixed = {~0, ~0U, .args = {danger->flags_set | danger->flags_clear}},
    };
    verdict->allowed = bpf_search_stack(stack, lets_through, &call);
    if (verdict->allowed == YES) {
        memcpy(verdict->arguments, call.value.args, sizeof verdict->arguments);
    } else if (verdict->allowed == UNKNOWN) {
        verdict->reason = "the profile's conditions are too intricate to search";
    } else if (bpf_search_stack(stack, may_let_through, &call) != NO) {
        verdict->allowed = UNKNOWN;
        verdict->reason = "the profile leaves the decision to a seccomp agent";
    }
}

void judge_stack(struct bpf_stack stack, struct call_verdicts verdicts)
{
    FOR_EACH (verdict, verdicts)
        judge_call(stack, verdict);
}

/* The runtimes skip a name that their libseccomp does not know, and the default action applies.
 * Theirs may be newer than ours, so for such a name only a verdict that holds both ways stands. */
static void doubt_if_too_new(const struct seccomp_profile *profile, struct call_verdict *verdict)
{
    if (seccomp_syscall_resolve_name(verdict->call->name) == __NR_SCMP_ERROR &&
        verdict->allowed ==
            known(!lets_through(profile->default_action & SECCOMP_RET_ACTION_FULL))) {
        verdict->allowed = UNKNOWN;
        verdict->reason = "the runtime's libseccomp may be too old to know the name";
    }
}

int judge_profile(struct arena *arena, const struct seccomp_profile *profile,
                  struct call_verdicts verdicts, struct error *error)
{
    CLEANUP(release_context) scmp_filter_ctx context = seccomp_init(profile->default_action);
    if (!context)
        return error_set(error, "libseccomp refuses its default action");
    struct bpf_filter filter = {0};
    if (add_rules(context, profile, verdicts, error) < 0 ||
        export_filter(arena, context, &filter, error) < 0)
        return -1;
    judge_stack((struct bpf_stack){&filter, 1}, verdicts);
    FOR_EACH (verdict, verdicts)
        doubt_if_too_new(profile, verdict);
    return 0;
}
