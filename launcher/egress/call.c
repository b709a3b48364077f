#include "launcher/egress/call.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROC_PATH_SIZE = 64 };

struct destination socket_address_destination(const union socket_address *address)
{
    struct destination found = {.port = ntohs(address->ipv4.sin_port)};
    if (address->any.sa_family == AF_INET)
        found.address = address_from_bytes(AF_INET, &address->ipv4.sin_addr);
    if (address->any.sa_family == AF_INET6)
        found.address = address_unmap(address_from_bytes(AF_INET6, &address->ipv6.sin6_addr));
    return found;
}

socklen_t socket_address_make(int family, struct address address, uint16_t port,
                              union socket_address *made)
{
    memset(made, 0, sizeof *made);
    made->ipv4.sin_port = htons(port);
    if (family == AF_INET && address.family == AF_INET) {
        made->any.sa_family = AF_INET;
        number_to_bytes(address.value, &made->ipv4.sin_addr, sizeof made->ipv4.sin_addr);
        return sizeof made->ipv4;
    }
    uint128 mapping = address.family == AF_INET ? (uint128)0xffff << 32 : 0;
    made->any.sa_family = AF_INET6;
    number_to_bytes(mapping | address.value, &made->ipv6.sin6_addr, sizeof made->ipv6.sin6_addr);
    return sizeof made->ipv6;
}

bool call_receive(int listener, struct call *call)
{
    struct seccomp_notif notice = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return false;
    *call = (struct call){.listener = listener,
                          .id = notice.id,
                          .thread = (pid_t)notice.pid,
                          .number = notice.data.nr};
    memcpy(call->arguments, notice.data.args, sizeof call->arguments);
    return true;
}

void call_answer(const struct call *call, long answer)
{
    struct seccomp_notif_resp response = {.id = call->id};
    if (answer == CALL_HELD)
        return;
    if (answer == CALL_CONTINUE)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (answer < 0)
        response.error = (int)answer;
    else
        response.val = answer;
    ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

bool call_is_waiting(const struct call *call)
{
    return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

/* A thread that still waits after the open cannot have left its id to another before it. */
static int open_memory(const struct call *call, int access)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/mem", call->thread);
    AUTO_CLOSE int memory = open(path, access | O_CLOEXEC);
    if (memory < 0)
        return -errno;
    return call_is_waiting(call) ? take_fd(&memory) : -ESRCH;
}

int call_read(const struct call *call, uint64_t pointer, void *bytes, size_t size)
{
    AUTO_CLOSE int memory = open_memory(call, O_RDONLY);
    if (memory < 0)
        return memory;
    return pread(memory, bytes, size, (off_t)pointer) == (ssize_t)size ? 0 : -EFAULT;
}

int call_write(const struct call *call, uint64_t pointer, const void *bytes, size_t size)
{
    AUTO_CLOSE int memory = open_memory(call, O_WRONLY);
    if (memory < 0)
        return memory;
    return pwrite(memory, bytes, size, (off_t)pointer) == (ssize_t)size ? 0 : -EFAULT;
}

int call_read_address(const struct call *call, size_t argument, union socket_address *address)
{
    socklen_t size = (socklen_t)call->arguments[argument + 1];
    memset(address, 0, sizeof *address);
    if (size < sizeof address->any.sa_family || size > sizeof *address)
        return -EINVAL;
    int result = call_read(call, call->arguments[argument], address, size);
    ((char *)address)[sizeof *address - 1] = '\0';
    bool cut_short =
        (address->any.sa_family == AF_INET && size < sizeof address->ipv4) ||
        (address->any.sa_family == AF_INET6 && size < offsetof(struct sockaddr_in6, sin6_scope_id));
    return cut_short ? -EINVAL : result;
}

int call_socket(const struct call *call, ino_t *inode)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", call->thread, (int)call->arguments[0]);
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? -EBADF : -errno;
    *inode = status.st_ino;
    return S_ISSOCK(status.st_mode) ? 0 : -ENOTSOCK;
}

/* The O_NONBLOCK and O_CLOEXEC of the socket in the first argument. */
static int socket_flags(const struct call *call)
{
    static const char label[] = "flags:";
    char path[PROC_PATH_SIZE];
    char text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", call->thread, (int)call->arguments[0]);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *line =
        file >= 0 && read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    return line ? (int)strtol(line + strlen(label), NULL, 8) & (O_NONBLOCK | O_CLOEXEC) : -EBADF;
}

static int add_socket(const struct call *call, int socket, int flags,
                      struct seccomp_notif_addfd request)
{
    request.id = call->id;
    request.srcfd = (uint32_t)socket;
    request.newfd_flags = (uint32_t)flags & O_CLOEXEC;
    if (fcntl(socket, F_SETFL, flags & O_NONBLOCK) < 0)
        return -errno;
    int number = ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
    return number < 0 ? -errno : number;
}

int call_give_socket(const struct call *call, int socket)
{
    /* SOCK_NONBLOCK and SOCK_CLOEXEC have the values of the O_ flags. */
    return add_socket(call, socket, (int)call->arguments[1], (struct seccomp_notif_addfd){0});
}

int call_replace_socket(const struct call *call, int socket)
{
    struct seccomp_notif_addfd in_place = {.flags = SECCOMP_ADDFD_FLAG_SETFD,
                                           .newfd = (uint32_t)call->arguments[0]};
    int flags = socket_flags(call);
    int number = flags < 0 ? flags : add_socket(call, socket, flags, in_place);
    return number < 0 ? number : 0;
}
