#include "hardening/verify/host.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/cgroup.h"

#include <fcntl.h>
#include <grp.h>
#include <nss.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool shares_our_kernel(const json_t *inspect)
{
    const char *runtime = json_text_at(inspect, "HostConfig.Runtime");
    return !runtime || !*runtime || text_matches(runtime, "runc crun oci nvidia *.runc.*");
}

int host_open_container(const struct container *container, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (geteuid() != 0)
        return error_set(error, "that needs root");
    pid_t pid = (pid_t)json_integer_at(container->inspect, "State.Pid");
    AUTO_CLOSE int fd = census_open(&arena, pid);
    if (fd < 0 || !cgroup_of_container(&arena, fd, container->id))
        return error_set(error, "its processes are not visible on this machine");
    /* Podman calls every runtime "oci", so gVisor is also known by its process's title. */
    if (!shares_our_kernel(container->inspect) ||
        text_equal(file_read_line(&arena, fd, "cmdline"), "runsc-sandbox"))
        return error_set(error, "its runtime may have a kernel of its own");
    return take_fd(&fd);
}

/* The engine keeps the container's hosts and resolv.conf on this machine. */
static int use_its_names(const json_t *inspect, struct error *error)
{
    static const struct {
        const char *key, *path;
    } files[] = {{"HostsPath", "/etc/hosts"}, {"ResolvConfPath", "/etc/resolv.conf"}};
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return error_errno(error, "cannot make a mount namespace");
    FOR_EACH_IN_TABLE (file, files) {
        const char *source = json_text_at(inspect, file->key);
        if (access(file->path, F_OK) == 0 &&
            mount(source && *source ? source : "/dev/null", file->path, NULL, MS_BIND, NULL) < 0)
            return error_errno(error, "cannot use its %s", file->path);
    }
    /* Otherwise nscd or systemd-resolved would look names up from this machine's network. */
    return __nss_configure_lookup("hosts", "files dns") < 0
               ? error_errno(error, "cannot choose how names are looked up")
               : 0;
}

/* Not a SOCKS proxy, since libcurl would let that name one of this machine's Unix sockets. */
static void use_its_proxy(struct arena *arena, const json_t *inspect)
{
    struct strings variables = json_strings_at(arena, inspect, "Config.Env");
    clearenv();
    FOR_EACH (variable, variables)
        if (text_matches(*variable, "no_proxy=* NO_PROXY=* http_proxy=http* https_proxy=http* "
                                    "HTTPS_PROXY=http*"))
            putenv(arena_strdup(arena, *variable));
}

static int give_up_root(struct error *error)
{
    int death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &death_signal);
    if (setgroups(0, NULL) < 0 || setresgid(NOBODY, NOBODY, NOBODY) < 0 ||
        setresuid(NOBODY, NOBODY, NOBODY) < 0)
        return error_errno(error, "cannot leave uid 0");
    prctl(PR_SET_PDEATHSIG, death_signal); /* a change of uid clears it */
    return 0;
}

int host_enter_network(const struct verify_job *job, struct error *error)
{
    AUTO_CLOSE int process = host_open_container(job->container, error);
    if (process < 0)
        return -1;
    AUTO_CLOSE int network = openat(process, "ns/net", O_RDONLY | O_CLOEXEC);
    if (network < 0 || setns(network, CLONE_NEWNET) < 0)
        return error_errno(error, "cannot enter its network namespace");
    if (use_its_names(job->container->inspect, error) < 0)
        return -1;
    use_its_proxy(job->arena, job->container->inspect);
    return give_up_root(error);
}

static bool is_known(const struct family *family, const struct census_entry *process)
{
    FOR_EACH (known, family->known)
        if (known->pid == process->pid && known->started == process->started)
            return true;
    return false;
}

static bool has_marker(const struct family *family, int process_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span variables;
    struct error ignored;
    return file_read(&arena, process_fd, "environ", 8 * MIB, &variables, &ignored) == 0 &&
           span_contains(variables, family->marker);
}

/* Its descriptor if it is still the process that was counted, and the container's; or -1. */
static int pin(struct arena *arena, const struct verify_job *job,
               const struct census_entry *process)
{
    struct census_entry now;
    AUTO_CLOSE int fd = census_open(arena, process->pid);
    if (fd < 0 || !cgroup_of_container(arena, fd, job->container->id) ||
        !census_read(arena, fd, &now) || now.started != process->started)
        return -1;
    return take_fd(&fd);
}

static bool descends_from(struct census members, const struct census_entry *process)
{
    FOR_EACH (member, members)
        if (member->pid == process->parent || member->pid == process->session)
            return true;
    return false;
}

static struct census find_members(struct arena *arena, const struct verify_job *job,
                                  const struct family *family)
{
    struct census census = census_take(arena);
    struct census members = {0};
    struct census others = {0};
    FOR_EACH (process, census) {
        AUTO_CLOSE int fd = pin(arena, job, process);
        if (fd < 0)
            continue;
        if ((family->leader > 0 && process->session == family->leader) ||
            is_known(family, process) || has_marker(family, fd))
            APPEND(arena, members, *process);
        else
            APPEND(arena, others, *process);
    }
    for (size_t before = 0; before < members.count;) {
        before = members.count;
        FOR_EACH (process, others) {
            if (process->pid == 0 || !descends_from(members, process))
                continue;
            APPEND(arena, members, *process);
            process->pid = 0;
        }
    }
    return members;
}

size_t host_signal_family(const struct verify_job *job, struct family *family, int signal)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct census members = find_members(&arena, job, family);
    family->known = (struct census){0};
    FOR_EACH (member, members) {
        APPEND(job->arena, family->known, *member);
        AUTO_CLOSE int fd = signal ? pin(&arena, job, member) : -1;
        if (fd >= 0)
            syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0);
    }
    return members.count;
}
