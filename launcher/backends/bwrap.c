/* The bubblewrap back end. The supervisor's child stays outside as the relay, and stands for the
 * server: it takes its signals, and ends as it ended. See bwrap_stage.h. */
#include "base/file.h"
#include "launcher/backends/backend.h"
#include "launcher/backends/bwrap_probe.h"
#include "launcher/backends/bwrap_stamp.h"
#include "launcher/backends/bwrap_watch.h"
#include "launcher/backends/landlock.h"
#include "launcher/status.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct gap replaced_files = {
    "replaced-files",
    .what = "a protected file beneath a grant that is created or replaced from outside lies open "
            "for the moment that it takes to end the server"};

static const struct gap device_modes = {
    "device-modes", .what = "a server of uid 0 can change the mode of /dev/null and the like"};

static const struct gap command_lines = {
    GAP_COMMAND_LINES,
    "the kernel mounts no new /proc here, so a server can read other processes' command lines",
    .refuses = true};

static const struct gap outer_proc = {
    "outer-proc", .what = "the kernel mounts no new /proc here, so a server sees that other "
                          "processes exist, and only its first process can read all of /proc/self"};

static bool needs_veil(const struct sandbox *sandbox, enum proc_view view)
{
    return view == PROC_OUTER && !strings_contain(sandbox->accepted, GAP_COMMAND_LINES) &&
           !strings_contain(sandbox->needed, GAP_COMMAND_LINES);
}

static bool can_cover_all(struct strings paths)
{
    struct stat file;
    FOR_EACH (path, paths)
        if (lstat(*path, &file) < 0 || S_ISLNK(file.st_mode))
            return false;
    return true;
}

static int find_fixed_folders(struct arena *arena, const struct sandbox *sandbox, struct gaps *gaps,
                              struct error *error)
{
    struct layout layout;
    if (can_cover_all(sandbox->hidden) && can_cover_all(sandbox->frozen))
        return 0;
    if (layout_make(arena, sandbox, &layout, error) < 0)
        return -1;
    FOR_EACH (fixed, layout.fixed_folders) {
        const char *what = arena_printf(arena,
                                        "to keep %s from being created, %s is read-only, and the "
                                        "supervisor makes the changes in it",
                                        fixed->absent, fixed->path);
        APPEND(arena, *gaps, (struct gap){"new-files", .what = what});
    }
    return 0;
}

static int probe(struct arena *arena, const struct sandbox *sandbox, struct gaps *gaps,
                 struct error *error)
{
    enum proc_view view;
    if (bwrap_probe(arena, &view, error) < 0)
        return -1;
    APPEND(arena, *gaps, replaced_files);
    if (geteuid() == 0)
        APPEND(arena, *gaps, device_modes);
    if (view == PROC_OUTER)
        APPEND(arena, *gaps,
               needs_veil(sandbox, view) && proc_can_be_veiled() ? outer_proc : command_lines);
    return find_fixed_folders(arena, sandbox, gaps, error);
}

static void pass_on_signal(int signals_fd, int socket)
{
    struct signalfd_siginfo signal;
    if (read(signals_fd, &signal, sizeof signal) == sizeof signal && signal.ssi_signo != SIGCHLD)
        send(socket, &(int){(int)signal.ssi_signo}, sizeof(int), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Until the stage has something to say, or is gone. */
static int relay(int socket, const struct watch *watch, struct error *error)
{
    sigset_t all;
    sigfillset(&all);
    AUTO_CLOSE int signals_fd = signalfd(-1, &all, SFD_CLOEXEC);
    if (signals_fd < 0)
        return error_errno(error, "cannot pass on signals");
    struct pollfd sources[] = {
        {socket, POLLIN, 0}, {watch->fd, POLLIN, 0}, {signals_fd, POLLIN, 0}};
    while (!sources[0].revents) {
        if (TEMP_FAILURE_RETRY(poll(sources, COUNT_OF(sources), -1)) < 0)
            return error_errno(error, "cannot wait for the server");
        if (sources[1].revents && watch_check(watch, error) < 0)
            return error_wrap(error, "ended the server, which can be started again");
        if (sources[2].revents)
            pass_on_signal(signals_fd, socket);
    }
    return 0;
}

/* A stage that exits with signals unread resets the socket, and that error comes first. */
static bool receive_report(int socket, struct stage_report *report)
{
    ssize_t size = recv(socket, report, sizeof *report, 0);
    if (size < 0 && errno == ECONNRESET)
        size = recv(socket, report, sizeof *report, 0);
    return size == sizeof *report;
}

static int run(struct arena *arena, struct bwrap_job job, const struct watch *watch,
               struct error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return error_errno(error, "cannot make a socket");
    AUTO_CLOSE int socket = sockets[0];
    job.relay_socket = sockets[1];
    struct bwrap bwrap;
    int started = bwrap_start(arena, &job, &bwrap, error);
    close_fd(&job.relay_socket);
    if (started < 0)
        return -1;
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); /* the client's environment is in this memory */
    close_fd(&job.egress_socket);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);

    struct stage_report report = {0};
    int relayed = relay(socket, watch, error);
    bool reported = relayed == 0 && receive_report(socket, &report);
    close_fd(&socket); /* which ends the stage */
    struct error complaint = {.message = "the sandbox ended without a word"};
    int ended = bwrap_wait(&bwrap, &complaint);
    if (report.started)
        _exit(status_end_likewise(report.wait_status));
    if (relayed == 0)
        *error = reported ? report.error : complaint;
    return ended < 0 ? ended : -1;
}

static int enter(struct arena *arena, const struct sandbox *sandbox, int egress_socket,
                 struct error *error)
{
    enum proc_view view = PROC_OWN;
    if (proc_has_masks(arena) && bwrap_probe(arena, &view, error) < 0)
        return -1;
    struct layout layout;
    struct strings stamps;
    struct watch watch;
    if (layout_make(arena, sandbox, &layout, error) < 0 ||
        stamps_take(arena, &layout, &stamps, error) < 0 ||
        watch_open(arena, layout.watched, &watch, error) < 0)
        return -1;
    const struct bwrap_job job = {
        .layout = &layout,
        .directory = sandbox->directory,
        .view = view,
        .orders = stage_orders(arena, sandbox, stamps),
        .stage_option = needs_veil(sandbox, view) ? VEILING_STAGE_OPTION : STAGE_OPTION,
        .egress_socket = egress_socket,
    };
    return run(arena, job, &watch, error);
}

const struct backend bwrap_backend = {
    .name = "bwrap",
    .egress_mode = EGRESS_OWN_NETWORK,
    .probe = probe,
    .enter = enter,
};
