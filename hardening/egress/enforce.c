#include "hardening/egress/enforce.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/verify/census.h"
#include "scanner/members.h"
#include "scanner/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/nsfs.h>

enum { CANNOT_RUN = 127 };

/* Not by PATH, which has no sbin for most users, and may have folders that the agent writes. */
static const char *find_tool(struct arena *arena, const char *name)
{
    static const char *const folders[] = {"/usr/local/sbin", "/usr/sbin", "/sbin", "/usr/bin",
                                          "/run/current-system/sw/bin"};
    FOR_EACH_IN_TABLE (folder, folders)
        if (access(path_join(arena, *folder, name), X_OK) == 0)
            return path_join(arena, *folder, name);
    return NULL;
}

const char *egress_default_backend(void)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return !find_tool(&arena, "nft") && find_tool(&arena, "iptables") ? "iptables" : "nftables";
}

static bool is_same_file(int fd, const char *path)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file_is_at(&file, path);
}

/* The process is held by descriptor, so that a pid which is used again leads nowhere. */
static int open_network(struct arena *arena, const struct container *container, struct error *error)
{
    const char *mode = json_text_at(container->inspect, "HostConfig.NetworkMode");
    if (text_equal(mode, "host"))
        return error_set(error, "it is on the host's network, so the rules would hit the host; "
                                "give it a network of its own");
    if (text_matches(mode, "container:* ns:*"))
        return error_set(error, "its network namespace is another's, which the rules would hit");
    if (!json_is_true(json_at(container->inspect, "State.Running")))
        return error_set(error, "it is not running, and has no network namespace");

    pid_t pid = (pid_t)json_integer_at(container->inspect, "State.Pid");
    AUTO_CLOSE int folder = census_open(arena, pid);
    if (folder < 0 || !process_is_of_container(folder, container->id))
        return error_set(error, "its process is not to be seen; run this on the engine's machine");
    AUTO_CLOSE int network = openat(folder, "ns/net", O_RDONLY | O_CLOEXEC);
    if (network < 0)
        return error_errno(error, "its network namespace takes root to open");
    CLEANUP(process_close) struct process process = {.fd = -1};
    if (process_open(arena, pid, &process, error) < 0 || process_read(arena, &process, error) < 0)
        return -1;
    if (runtime_of_process(&process) != RUNTIME_NATIVE)
        return error_set(error, "gVisor and Kata send their packets past such rules; use an "
                                "internal network, or rules on the host");
    if (is_same_file(network, "/proc/self/ns/net") || is_same_file(network, "/proc/1/ns/net"))
        return error_set(error, "it shares this machine's network, which the rules would hit");
    return take_fd(&network);
}

int egress_check_possible(const struct container *container, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int network = open_network(&arena, container, error);
    json_auto_t *list =
        network < 0 ? NULL : engine_get(&container->engine, "/containers/json?all=1", error);
    if (!list)
        return -1;
    const char *joined =
        arena_printf(&arena, "container:%s container:%s", container->id, container->name);
    size_t index = 0;
    json_t *other = NULL;
    json_array_foreach (list, index, other)
        if (text_matches(json_text_at(other, "HostConfig.NetworkMode"), joined))
            return error_set(error, "the container %.12s shares its network, and would be hit too",
                             json_copy_text(&arena, other, "Id"));
    return 0;
}

/* The user of a rootless engine has the right only in the user namespace that owns the network. */
static bool enter(int network)
{
    if (setns(network, CLONE_NEWNET) == 0)
        return true;
    AUTO_CLOSE int owner = ioctl(network, NS_GET_USERNS);
    return owner >= 0 && setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0;
}

static _Noreturn void become_tool(int network, const char *path, struct strings words, int input,
                                  int output)
{
    static char *const no_variables[] = {NULL};
    if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0)
        _exit(CANNOT_RUN);
    if (enter(network))
        execve(path, (char *const *)words.items, no_variables);
    dprintf(STDERR_FILENO, "cannot run in the container's network: %s; run as root",
            strerror(errno));
    _exit(CANNOT_RUN);
}

static int run_tool(struct arena *arena, int network, const char *command, const char *script,
                    struct error *error)
{
    struct strings words = text_split(arena, span_of(command), " ");
    const char *path = find_tool(arena, words.items[0]);
    if (!path)
        return error_set(error, "this machine has no %s; install it, or choose another --backend",
                         words.items[0]);
    APPEND(arena, words, NULL);
    AUTO_CLOSE int input = memfd_create("rules", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    if (input < 0 || output < 0 || file_write_fd(input, span_of(script), error) < 0 ||
        lseek(input, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot hand over the rules");
    pid_t pid = fork();
    if (pid == 0)
        become_tool(network, path, words, input, output);
    int status = 0;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_errno(error, "cannot run %s", path);
    if (status == 0)
        return 0;
    struct span said = span_of("");
    if (lseek(output, 0, SEEK_SET) == 0 && file_read_fd(arena, output, MIB, &said, error) < 0)
        return error_wrap(error, "%s failed", path);
    return error_set(error, "%s failed: %.*s", path, (int)strcspn(said.data, "\n"), said.data);
}

static int load_iptables(struct arena *arena, int network, const struct egress_rules *rules,
                         int family, struct error *error)
{
    if (family == AF_INET6 && access("/proc/net/if_inet6", F_OK) < 0)
        return 0;
    const char *tool = family == AF_INET ? "iptables" : "ip6tables";
    const char *check = arena_printf(arena, "%s -w 10 -C OUTPUT -j " EGRESS_CHAIN, tool);
    bool hooked = run_tool(arena, network, check, "", error) == 0;
    return run_tool(arena, network, arena_printf(arena, "%s-restore -w 10 --noflush", tool),
                    egress_as_iptables(arena, rules, family, hooked), error);
}

static int load(struct arena *arena, const struct container *container, const char *backend,
                const struct egress_rules *rules, struct error *error)
{
    AUTO_CLOSE int network = open_network(arena, container, error);
    if (network < 0)
        return -1;
    if (text_equal(backend, "nftables"))
        return run_tool(arena, network, "nft -f -", egress_as_nftables(arena, rules), error);
    if (load_iptables(arena, network, rules, AF_INET6, error) < 0)
        return -1;
    return load_iptables(arena, network, rules, AF_INET, error);
}

int egress_enforce(const struct container *container, const struct egress_order *order,
                   struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct egress_rules rules;
    if (egress_rules_make(&arena, order, container->inspect, &rules, error) < 0)
        return -1;
    return load(&arena, container, order->backend, &rules, error);
}

int egress_lift(const struct container *container, const char *backend, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return load(&arena, container, backend, NULL, error);
}
