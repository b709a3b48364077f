#include "scanner/secrets/access.h"

#include "base/file.h"
#include "scanner/namespaces.h"
#include "scanner/permission.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

const char *via_name(enum via via)
{
    return via == VIA_MEMORY ? "memory" : via_file(via);
}

const char *via_file(enum via via)
{
    static const char *const files[] = {"environ", "mem", "cmdline", "root"};
    return files[via];
}

bool labels_may_separate(const struct process *reader, const struct process *holder, enum via via)
{
    return via != VIA_CMDLINE && reader->security_label && holder->security_label &&
           !text_equal(reader->security_label, holder->security_label) &&
           !text_equal(reader->security_label, "unconfined");
}

struct access_kernel access_kernel_read(enum tristate tracing_allowed)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct access_kernel kernel = {.perfmon_reads = true, .tracing_allowed = tracing_allowed};
    struct utsname system;
    if (uname(&system) == 0)
        kernel.perfmon_reads = strverscmp(system.release, "6.15") >= 0;
    const char *scope = file_read_line(&arena, AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope");
    kernel.yama_scope = scope ? (int)strtol(scope, NULL, 10) : 0;
    return kernel;
}

static bool holds(const struct identity *identity, int capability)
{
    return capability_in(identity->capabilities.permitted, capability);
}

/* How far the reader's user namespace is above the holder's, or -1. Where the namespaces cannot
 * be seen, the id maps stand in for them. */
static int levels_above(const struct identity *reader, const struct identity *holder)
{
    if (reader->user_namespace.count > 0 && holder->user_namespace.count > 0)
        return namespace_distance(holder->user_namespace, namespace_id(reader->user_namespace));
    return reader->uid_map.count <= holder->uid_map.count ? 0 : -1;
}

/* Whoever made a user namespace has every capability in it, from just above it. */
static bool owns_namespace(const struct identity *reader, const struct identity *holder)
{
    int levels = levels_above(reader, holder);
    return levels > 0 &&
           identity_can_take_uid(reader, holder->user_namespace.items[levels - 1].owner);
}

static struct access trace_by_capability(const struct access_request *request)
{
    const struct identity *holder = &request->holder->identity;
    if (holds(request->reader, CAP_SYS_PTRACE) && levels_above(request->reader, holder) >= 0)
        return (struct access){YES, "it holds SYS_PTRACE"};
    if (owns_namespace(request->reader, holder))
        return (struct access){YES, "it owns the holder's user namespace"};
    return (struct access){NO, "Yama allows that only with SYS_PTRACE"};
}

static bool is_uniform(struct ids ids)
{
    return ids.real == ids.effective && ids.real == ids.saved;
}

static struct access trace_as_equal(struct arena *arena, const struct access_request *request)
{
    const struct identity *reader = request->reader;
    const struct identity *holder = &request->holder->identity;
    if (!is_uniform(holder->uid) || !identity_can_take_uid(reader, holder->uid.real))
        return (struct access){NO, "it runs as another user"};
    if (!is_uniform(holder->gid) || !identity_can_take_gid(reader, holder->gid.real))
        return (struct access){NO, "it runs as another group"};
    if (request->holder->dumpable == NO)
        return (struct access){NO, "the holder is not dumpable"};
    if (levels_above(reader, holder) != 0)
        return (struct access){NO, "it is in another user namespace"};
    if (holder->capabilities.permitted & ~reader->capabilities.permitted)
        return (struct access){NO, "the holder has more capabilities"};

    if (holder->uid.real == UINT32_MAX)
        return (struct access){YES, "both run as the same user"};
    long long uid = id_to_inside(holder->uid_map, holder->uid.real);
    if (reader->uid.effective == holder->uid.real)
        return (struct access){YES, arena_printf(arena, "both run as uid %lld", uid)};
    return (struct access){YES, arena_printf(arena, "it can switch to uid %lld", uid)};
}

static struct access unless(struct access access, enum tristate obstacle, const char *if_so,
                            const char *if_unknown)
{
    if (access.readable == NO || obstacle == NO)
        return access;
    return (struct access){both(access.readable, negate(obstacle)),
                           obstacle == YES ? if_so : if_unknown};
}

static struct access may_trace(struct arena *arena, const struct access_request *request)
{
    struct access access = trace_as_equal(arena, request);
    if (access.readable == NO && trace_by_capability(request).readable == YES)
        access = trace_by_capability(request);
    return unless(access, request->landlocked, "Landlock confines it",
                  "it may be confined by Landlock, which /proc does not show");
}

/* mm_access() asks no security module about this one. */
static struct access may_monitor(const struct access_kernel *kernel, const struct identity *reader)
{
    uint64_t own = namespace_id(reader->user_namespace);
    bool initial = own ? namespace_is_initial(NS_USER, own) : !reader->uid_map.count;
    if (!kernel->perfmon_reads || !initial)
        return (struct access){NO, NULL};
    if (holds(reader, CAP_PERFMON))
        return (struct access){YES, "it holds PERFMON"};
    return (struct access){known(holds(reader, CAP_SYS_ADMIN)), "it holds SYS_ADMIN"};
}

static struct access may_attach(struct arena *arena, const struct access_kernel *kernel,
                                const struct access_request *request)
{
    struct access access = may_trace(arena, request);
    if (access.readable == NO || kernel->yama_scope == 0 ||
        (kernel->yama_scope == 1 && request->descendant))
        return access;
    if (kernel->yama_scope >= 3)
        return (struct access){NO, "Yama allows no tracing"};
    struct access capable = trace_by_capability(request);
    return capable.readable == NO || access.readable == YES ? capable : access;
}

/* environ and mem are open to their owner alone: the holder, or root if it is not dumpable. */
static bool may_open(const struct access_request *request)
{
    const struct identity *reader = request->reader;
    const struct identity *holder = &request->holder->identity;
    int64_t root = id_to_outside(holder->uid_map, 0);
    uint32_t owner = holder->uid.effective;
    if (request->holder->dumpable == NO)
        owner = root < 0 ? 0 : (uint32_t)root;
    return identity_can_take_uid(reader, owner) ||
           identity_overrides(reader, CAP_DAC_OVERRIDE, owner) ||
           identity_overrides(reader, CAP_DAC_READ_SEARCH, owner) ||
           (owns_namespace(reader, holder) && id_to_inside(holder->uid_map, owner) >= 0);
}

static struct access through_proc(struct arena *arena, const struct access_request *request,
                                  struct access access)
{
    if (request->hidepid)
        access = unless(access, negate(may_trace(arena, request).readable),
                        "hidepid hides the holder from it", "hidepid may hide the holder from it");
    return unless(access, negate(request->in_proc), "its /proc does not show the holder",
                  "its /proc could not be examined");
}

static struct access through_private_file(struct arena *arena, const struct access_request *request,
                                          struct access access)
{
    access = unless(access, known(!may_open(request)), "the file belongs to another user", NULL);
    return through_proc(arena, request, access);
}

static struct access read_environ(struct arena *arena, const struct access_kernel *kernel,
                                  const struct access_request *request)
{
    struct access access = may_trace(arena, request);
    struct access monitoring = may_monitor(kernel, request->reader);
    if (access.readable != YES && monitoring.readable == YES)
        access = monitoring;
    return through_private_file(arena, request, access);
}

static struct access read_memory(struct arena *arena, const struct access_kernel *kernel,
                                 const struct access_request *request)
{
    struct access attach = may_attach(arena, kernel, request);
    struct access by_file = through_private_file(arena, request, attach);
    struct access by_call = unless(attach, negate(both(kernel->tracing_allowed, request->by_pid)),
                                   NULL, "it is not known whether it can call process_vm_readv");
    return by_file.readable == YES || by_call.readable == NO ? by_file : by_call;
}

struct access access_judge(struct arena *arena, const struct access_kernel *kernel,
                           const struct access_request *request, enum via via)
{
    if (via == VIA_CMDLINE)
        return through_proc(arena, request, (struct access){YES, "any process may"});
    if (via == VIA_ROOT)
        return through_proc(arena, request, may_trace(arena, request));
    return (via == VIA_ENVIRON ? read_environ : read_memory)(arena, kernel, request);
}
