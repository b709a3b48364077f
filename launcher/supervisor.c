/* Three processes, each the parent of the next:
 *
 *   launcher  what the client started, and may kill along with its process group
 *   keeper    in a session of its own, so that it is left to clean up after that
 *   server    in another, or the back end's program that leads to it
 *
 * The first two are subreapers, and either cleans up if the other is killed. For a server with
 * secrets, harden-proxy is one more child of the launcher. */
#include "launcher/supervisor.h"

#include "base/file.h"
#include "launcher/broker/broker.h"
#include "launcher/calls.h"
#include "launcher/orphans.h"
#include "launcher/privileges.h"
#include "launcher/secrets/proxy.h"
#include "launcher/status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_OTHER_FD = STDERR_FILENO + 1 };

/* The strongest first. */
static const struct backend *const backends[] = {&bwrap_backend, &landlock_backend, NULL};

struct supervision {
    const struct sandbox *sandbox;
    const struct backend *backend;
    int signals;  /* a signalfd, which gives each process that reads it its own */
    int lifeline; /* between launcher and keeper: it closes when the other dies */
};

/* The client must see the server close its input or output. Standard error stays, for refusals. */
static void let_go_of_streams(void)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        if (dup2(nothing, fd) < 0)
            close(fd);
}

/* One that the client left closed would be the number of the next file opened. */
static int fill_closed_streams(struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return error_errno(error, "/dev/null");
    return 0;
}

/* All but those by which a terminal stops a job, which act on the launcher itself. */
static int catch_signals(struct error *error)
{
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t caught;
    sigfillset(&caught);
    FOR_EACH_IN_TABLE (number, left_alone)
        sigdelset(&caught, *number);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    int fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? error_errno(error, "cannot catch signals") : fd;
}

/* The next one to pass on, or 0. A SIGPIPE of the reader's own making is not the server's. */
static int next_signal(int signals)
{
    struct signalfd_siginfo caught;
    while (read(signals, &caught, sizeof caught) == sizeof caught)
        if (caught.ssi_signo != SIGCHLD && (pid_t)caught.ssi_pid != getpid())
            return (int)caught.ssi_signo;
    return 0;
}

/* Reaps orphans on the way. */
static bool has_ended(pid_t child, int *status)
{
    pid_t ended = 0;
    while ((ended = waitpid(-1, status, WNOHANG | __WALL)) > 0)
        if (ended == child)
            return true;
    return false;
}

static void remove_temporary(struct arena *arena, const struct sandbox *sandbox)
{
    struct error error;
    if (sandbox->temporary && orphans_remove_folder(sandbox->temporary, &error) < 0)
        status_note(arena, error.message);
}

static _Noreturn void become_server(struct arena *arena, const struct supervision *run,
                                    pid_t keeper, int egress_socket)
{
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != keeper) {
        status_note(arena, "cannot tie the server to its supervisor");
        _exit(STATUS_REFUSED);
    }
    prctl(PR_SET_DUMPABLE, 1);
    close_between(FIRST_OTHER_FD, (unsigned)egress_socket - 1);
    close_between((unsigned)egress_socket + 1, ~0U);

    struct error error;
    run->backend->enter(arena, run->sandbox, egress_socket, &error);
    _exit(status_report(arena, STATUS_REFUSED, &error));
}

/* The server's wait status, or -1. */
static int stay_with_server(const struct supervision *run, pid_t server, struct egress *egress,
                            struct error *error)
{
    enum { SIGNALS, LIFELINE, EGRESS, PROXY };
    const struct secrets *secrets = run->sandbox->secrets;
    struct pollfd watched[] = {
        [SIGNALS] = {.fd = run->signals, .events = POLLIN},
        [LIFELINE] = {.fd = run->lifeline, .events = POLLIN},
        [EGRESS] = {.fd = egress_descriptor(egress), .events = POLLIN},
        [PROXY] = {.fd = secrets ? secrets->proxy : -1, .events = POLLIN},
    };
    while (TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1)) > 0 &&
           !watched[LIFELINE].revents && !watched[PROXY].revents) {
        if (watched[EGRESS].revents)
            egress_work(egress);
        if (!watched[SIGNALS].revents)
            continue;
        for (int number; (number = next_signal(run->signals));)
            kill(server, number);
        int status = 0;
        if (has_ended(server, &status))
            return status;
    }
    kill(server, SIGKILL);
    if (watched[PROXY].revents)
        return error_set(error,
                         "%s: " PROXY_PROGRAM
                         " has ended, so the server was ended too; it can be started again",
                         run->sandbox->name);
    if (!watched[LIFELINE].revents)
        return error_errno(error, "cannot supervise %s, so it was ended", run->sandbox->name);
    return W_EXITCODE(0, SIGKILL);
}

/* It may not have its own session yet, by which orphans_end() would know it. */
static int abandon(pid_t server)
{
    kill(server, SIGKILL);
    waitid(P_PID, (id_t)server, &(siginfo_t){0}, WEXITED | WNOWAIT);
    return -1;
}

/* The server's wait status, or -1. */
static int run_server(struct arena *arena, const struct supervision *run, struct error *error)
{
    AUTO_CLOSE int egress_socket = -1;
    CLEANUP(egress_close)
    struct egress *egress =
        egress_open(arena, run->sandbox, run->backend->egress_mode, &egress_socket, error);
    if (!egress)
        return -1;
    pid_t keeper = getpid();
    pid_t server = fork();
    if (server < 0)
        return error_errno(error, "cannot start a process for the server");
    if (server == 0)
        become_server(arena, run, keeper, egress_socket);
    close_fd(&egress_socket);
    let_go_of_streams();
    if (run->backend->attend && run->backend->attend(arena, server, error) < 0)
        return abandon(server);
    /* The broker acts for the server, so it must have no more rights over files. */
    if (run->sandbox->duties && privileges_drop_all(arena, error) < 0)
        return abandon(server);
    return stay_with_server(run, server, egress, error);
}

static _Noreturn void become_keeper(struct arena *arena, const struct supervision *run)
{
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "sandbox-keeper");

    struct error error;
    int status = run_server(arena, run, &error);
    if (status < 0)
        status = W_EXITCODE(status_report(arena, STATUS_REFUSED, &error), 0);
    orphans_end();
    remove_temporary(arena, run->sandbox);
    send(run->lifeline, &status, sizeof status, MSG_NOSIGNAL);
    _exit(0);
}

/* The server's wait status, or the keeper's own if it was killed before it could tell. */
static int stay_with_keeper(struct arena *arena, const struct supervision *run, pid_t keeper)
{
    struct pollfd watched = {.fd = run->signals, .events = POLLIN};
    int status = 0;
    while (!has_ended(keeper, &status)) {
        poll(&watched, 1, -1);
        for (int number; (number = next_signal(run->signals));)
            kill(keeper, number);
    }
    if (recv(run->lifeline, &status, sizeof status, MSG_DONTWAIT) == sizeof status)
        return status;
    orphans_end();
    remove_temporary(arena, run->sandbox);
    return status;
}

const struct backend *supervisor_backend(struct arena *arena, const struct sandbox *sandbox,
                                         struct gaps *gaps, struct error *error)
{
    /* Where SIGCHLD is ignored, the kernel throws exit statuses away, and the probes need theirs.
     */
    signal(SIGCHLD, SIG_DFL);
    return backend_choose(arena, backends, sandbox, gaps, error);
}

static const struct backend *choose_backend(struct arena *arena, struct sandbox *sandbox,
                                            struct error *error)
{
    struct gaps gaps;
    const struct backend *backend = supervisor_backend(arena, sandbox, &gaps, error);
    if (!backend)
        return NULL;
    FOR_EACH (gap, gaps)
        if (gap->warns && !strings_contain(sandbox->accepted, gap->name))
            status_note(arena, arena_printf(arena, "%s: on %s, %s (gap `%s`)", sandbox->name,
                                            backend->name, gap->what, gap->name));
    sandbox->duties = broker_duties(arena, sandbox, backend, gaps);
    return backend;
}

/* The server's wait status, or -1. */
static int launch(struct arena *arena, struct sandbox *sandbox, struct error *error)
{
    close_between(FIRST_OTHER_FD, ~0U);
    if (fill_closed_streams(error) < 0 || calls_check_extra(sandbox->extra_calls, error) < 0 ||
        (sandbox->secrets && proxy_start(arena, sandbox, error) < 0))
        return -1;
    AUTO_CLOSE int signals = catch_signals(error);
    const struct backend *backend = signals < 0 ? NULL : choose_backend(arena, sandbox, error);
    if (!backend)
        return -1;

    /* The client's environment is in this memory: that keeps it from the same uid, and from core
     * dumps. */
    int ends[2];
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot prepare to supervise the server");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t keeper = fork();
    if (keeper < 0)
        return error_errno(error, "cannot start a process to supervise the server");
    if (keeper == 0) {
        close_fd(&ours);
        become_keeper(arena, &(struct supervision){sandbox, backend, signals, theirs});
    }
    close_fd(&theirs);
    let_go_of_streams();
    return stay_with_keeper(arena, &(struct supervision){sandbox, backend, signals, ours}, keeper);
}

int supervise(struct arena *arena, const struct sandbox *sandbox, struct error *error)
{
    struct sandbox with_duties = *sandbox;
    int status = launch(arena, &with_duties, error);
    if (sandbox->secrets)
        orphans_end();
    if (status >= 0)
        return status_end_likewise(status);
    remove_temporary(arena, sandbox);
    return -1;
}
