/* An engine takes a whole profile, never an addition to its default. These are made of the
 * kernel's table of calls, less those that Docker refuses a container with no capabilities. */
#include "hardening/plan/seccomp.h"

#include "formats/call_record.h"
#include "formats/json_values.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <sys/socket.h>

/* The same numbers under every libseccomp. Later calls are refused unless they are named here. */
enum { LAST_COMMON_CALL = 334, FIRST_UNIFIED_CALL = 424, LAST_JUDGED_CALL = 449 };
static const char LATER_CALLS[] =
    "cachestat fchmodat2 futex_requeue futex_wait futex_wake map_shadow_stack mseal";

static const char REFUSED[] =
    /* The kernel's code that escapes go through */
    "add_key bpf io_uring_* keyctl perf_event_open request_key userfaultfd "
    /* Mounts and namespaces, but for bubblewrap's */
    "fsconfig fsmount fsopen fspick mount_setattr move_mount open_tree setns unshare "
    /* The whole machine */
    "*_module acct clock_settime fanotify_init ioperm iopl kexec_* lookup_dcookie "
    "*_handle_at quotactl* reboot setdomainname sethostname settimeofday swapoff swapon "
    "syslog vhangup "
    /* Other processes, and where memory lies */
    "[gs]et_mempolicy kcmp mbind migrate_pages move_pages pidfd_getfd process_madvise "
    "pkey_* process_vm_* "
    /* Gone from the kernel, or never in it */
    "_sysctl afs_syscall get_kernel_syms getpmsg nfsservctl putpmsg security sysfs tuxcall uselib "
    "ustat vserver";

static const char WITH_RULES_OF_THEIR_OWN[] = "chroot clone3 personality socket";

/* `harden learn` and `harden doctor` follow a sandbox with ptrace. */
static const char ONLY_FOR_BUBBLEWRAP[] = "clone mount pivot_root ptrace umount2";

static const json_int_t personalities[] = {PER_LINUX, PER_LINUX32, UNAME26, PER_LINUX32 | UNAME26,
                                           0xffffffff /* which only asks */};

/* arm64 has no call that x86-64 lacks, and runtimes skip a name that theirs does not have. */
static struct strings allowed_calls(struct arena *arena, const char *left_out)
{
    struct strings names = text_split(arena, span_of(LATER_CALLS), " ");
    for (int number = 0; number <= LAST_JUDGED_CALL; number++) {
        if (number > LAST_COMMON_CALL && number < FIRST_UNIFIED_CALL)
            continue;
        AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, number);
        if (name && !text_matches(name, REFUSED) && !text_matches(name, WITH_RULES_OF_THEIR_OWN) &&
            !text_matches(name, left_out))
            APPEND(arena, names, arena_strdup(arena, name));
    }
    strings_sort(names);
    return names;
}

static json_t *allow_if(const char *name, const char *comparison, json_int_t first_argument)
{
    return json_pack("{s:[s], s:s, s:[{s:i, s:s, s:I}]}", "names", name, "action", "SCMP_ACT_ALLOW",
                     "args", "index", 0, "op", comparison, "value", first_argument);
}

static json_t *profile_without(struct arena *arena, const char *left_out)
{
    json_t *rules = must_have(json_pack("[{s:o, s:s}]", "names",
                                        json_text_array(allowed_calls(arena, left_out)), "action",
                                        "SCMP_ACT_ALLOW"));
    /* Among the later families is vsock, which leads to the hypervisor. */
    json_array_append_new(rules, allow_if("socket", "SCMP_CMP_LE", AF_PACKET));
    FOR_EACH_IN_TABLE (personality, personalities)
        json_array_append_new(rules, allow_if("personality", "SCMP_CMP_EQ", *personality));
    json_array_append_new(rules, json_pack("{s:[s], s:s, s:{s:[s]}}", "names", "chroot", "action",
                                           "SCMP_ACT_ALLOW", "includes", "caps", "CAP_SYS_CHROOT"));
    /* On this answer, and no other, C libraries use clone. */
    json_array_append_new(rules, json_pack("{s:[s], s:s, s:i}", "names", "clone3", "action",
                                           "SCMP_ACT_ERRNO", "errnoRet", ENOSYS));
    return must_have(json_pack("{s:s, s:o}", "defaultAction", "SCMP_ACT_ERRNO", "syscalls", rules));
}

json_t *general_seccomp_profile(struct arena *arena)
{
    json_t *profile = profile_without(arena, ONLY_FOR_BUBBLEWRAP);
    /* The flags under the mask equal valueTwo, which is 0 unless it is given. */
    json_array_append_new(json_at(profile, "syscalls"),
                          allow_if("clone", "SCMP_CMP_MASKED_EQ", NEW_NAMESPACES));
    return profile;
}

const char *general_seccomp_text(struct arena *arena)
{
    json_auto_t *profile = general_seccomp_profile(arena);
    return seccomp_text(arena, profile);
}

json_t *bubblewrap_seccomp_profile(struct arena *arena)
{
    return profile_without(arena, "");
}

const char *seccomp_text(struct arena *arena, const json_t *profile)
{
    AUTO_FREE char *text = must_have(json_dumps(profile, JSON_INDENT(2)));
    return arena_printf(arena, "%s\n", text);
}
