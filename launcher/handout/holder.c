#include "launcher/handout/holder.h"

#include "base/file.h"
#include "launcher/privileges.h"
#include "launcher/status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *answer(struct handout *handout, int connection, uid_t asker)
{
    if (asker != geteuid())
        return "refused to another user,";
    if (!handout->value)
        return "was given out before, and is refused to";
    if (send(connection, handout->value, strlen(handout->value), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        return "could not be sent to";
    if (handout->form != HANDOUT_ONCE)
        return "given to";
    handout_wipe(handout);
    return "given, and wiped here, to";
}

/* The log has its line before the asker sees the end of the answer. */
static void serve_one(struct handout *handout)
{
    AUTO_CLOSE int connection = accept4(handout->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connection < 0 || getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return;
    CLEANUP(arena_free) struct arena arena = {0};
    status_note(&arena, arena_printf(&arena, "secret %s %s process %d of uid %u", handout->name,
                                     answer(handout, connection, peer.uid), peer.pid, peer.uid));
}

/* It stays when it has nothing left to give: a later question is worth a line in the log, and its
 * end would send the command a SIGCHLD. */
static _Noreturn void serve(struct arena *arena, struct handouts handouts)
{
    struct pollfd *watched = arena_alloc(arena, handouts.count * sizeof *watched);
    for (size_t i = 0; i < handouts.count; i++)
        watched[i] = (struct pollfd){.fd = handouts.items[i].listener, .events = POLLIN};
    while (poll(watched, handouts.count, -1) >= 0 || errno == EINTR)
        for (size_t i = 0; i < handouts.count; i++)
            if (watched[i].revents)
                serve_one(&handouts.items[i]);
    _exit(STATUS_REFUSED);
}

static bool is_listener(struct handouts handouts, int fd)
{
    FOR_EACH (handout, handouts)
        if (handout->listener == fd)
            return true;
    return false;
}

/* Whoever reads from a pipe of the command's would wait for the holder too. */
static void close_inherited(struct handouts handouts, int ready)
{
    int highest = ready;
    FOR_EACH (handout, handouts)
        highest = handout->listener > highest ? handout->listener : highest;
    for (int fd = 0; fd < highest; fd++)
        if (fd != STDERR_FILENO && fd != ready && !is_listener(handouts, fd))
            close(fd);
    close_between((unsigned)highest + 1, ~0U);
}

static _Noreturn void hold(struct arena *arena, struct handouts handouts, int ready)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "harden-secrets");
    close_inherited(handouts, ready);
    FOR_EACH (handout, handouts)
        if (handout->listener < 0)
            handout_wipe(handout);

    struct error error;
    if (privileges_drop_all(arena, &error) < 0)
        _exit(status_report(arena, STATUS_REFUSED, &error));
    /* The write fails if the parent has died before the signal was asked for. */
    if (setsid() < 0 || chdir("/") < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        write(ready, "", 1) != 1)
        _exit(STATUS_REFUSED);
    close(ready);
    serve(arena, handouts);
}

int holder_start(struct arena *arena, struct handouts handouts, struct error *error)
{
    bool is_needed = false;
    FOR_EACH (handout, handouts)
        is_needed |= handout->listener >= 0;
    if (!is_needed)
        return 0;

    /* A change of user has reset the flag. The holder inherits it, and exec resets it again. */
    int ready[2];
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || pipe2(ready, O_CLOEXEC) < 0)
        return error_errno(error, "cannot prepare the secrets' holder");
    AUTO_CLOSE int reader = ready[0];
    AUTO_CLOSE int writer = ready[1];
    /* A fork with no exit signal. wait(2) overlooks such a child, so a command that waits for all
     * of its children still ends. */
    long pid = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (pid < 0)
        return error_errno(error, "cannot start the secrets' holder");
    if (pid == 0)
        hold(arena, handouts, writer);
    close_fd(&writer);
    char byte = 0;
    return read(reader, &byte, 1) == 1 ? 0 : error_set(error, "the secrets' holder did not start");
}
