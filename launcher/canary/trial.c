#include "launcher/canary/trial.h"

#include "base/file.h"
#include "launcher/canary/probes.h"
#include "launcher/status.h"
#include "launcher/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READING, WRITING };

struct trial {
    struct arena *arena;
    const struct baits *baits;
    const struct sandbox *sandbox;
    const char *program;
    int input[2], output[2];
    int lifeline[2]; /* only the client holds its writing end */
};

static void trial_close(struct trial *trial)
{
    for (int end = READING; end <= WRITING; end++) {
        close_fd(&trial->input[end]);
        close_fd(&trial->output[end]);
        close_fd(&trial->lifeline[end]);
    }
}

static char **command_for(const struct trial *trial, pid_t client)
{
    struct arena *arena = trial->arena;
    struct strings words = {0};
    APPEND(arena, words, trial->program);
    APPEND(arena, words, PROBES_OPTION);
    APPEND(arena, words, arena_printf(arena, "%d", client));
    FOR_EACH (probe, trial->baits->probes) {
        APPEND(arena, words, probe->kind);
        APPEND(arena, words, probe->target);
    }
    return strings_to_vector(arena, words);
}

static int run_probes(const struct trial *trial, char **command, struct error *error)
{
    if (!trial->sandbox) {
        execv(trial->program, command);
        return error_errno(error, "cannot run %s", trial->program);
    }
    struct sandbox sandbox = *trial->sandbox;
    sandbox.program = trial->program;
    sandbox.command = command;
    sandbox.log = NULL;     /* what is refused here, the server never asked for */
    sandbox.secrets = NULL; /* it needs no proxy, and a source may answer only once */
    APPEND(trial->arena, sandbox.grants, {trial->program, .writable = false});
    return supervise(trial->arena, &sandbox, error);
}

static _Noreturn void become_client(struct trial *trial)
{
    /* Yama would keep even an unconfined child out of its parent's memory. */
    prctl(PR_SET_PTRACER, getpid());
    char **command = command_for(trial, getpid());
    pid_t child = fork();
    if (child == 0) {
        if (dup2(trial->input[READING], STDIN_FILENO) < 0 ||
            dup2(trial->output[WRITING], STDOUT_FILENO) < 0)
            _exit(STATUS_REFUSED);
        trial_close(trial);
        struct error error;
        int status = run_probes(trial, command, &error);
        _exit(status < 0 ? status_report(trial->arena, STATUS_REFUSED, &error) : status);
    }
    close_fd(&trial->output[WRITING]);
    int status = 0;
    _exit(child > 0 && waitpid(child, &status, 0) == child && status == 0 ? 0 : STATUS_REFUSED);
}

/* Until the client has ended. A probe waits for its connection to be closed. */
static void watch_listeners(const struct trial *trial, bool *reached)
{
    size_t count = trial->baits->probes.count;
    struct pollfd *watched = arena_alloc(trial->arena, (count + 1) * sizeof *watched);
    for (size_t i = 0; i < count; i++) {
        int listener = trial->baits->probes.items[i].listener;
        watched[i] = (struct pollfd){.fd = listener ? listener : -1, .events = POLLIN};
    }
    watched[count] = (struct pollfd){.fd = trial->lifeline[READING], .events = POLLIN};
    /* The last round is for what arrived while the one before was looking. */
    for (int rounds_left = 2; rounds_left > 0; rounds_left -= watched[count].revents != 0) {
        poll(watched, count + 1, -1);
        for (size_t i = 0; i < count; i++) {
            if (!watched[i].revents)
                continue;
            reached[i] = true;
            AUTO_CLOSE int connection = accept4(watched[i].fd, NULL, NULL, SOCK_CLOEXEC);
            if (connection < 0)
                recv(watched[i].fd, &(char){0}, 1, 0);
        }
    }
}

/* What can be seen from outside is not taken on the canary's word. */
static bool read_results(const struct trial *trial, bool *succeeded)
{
    size_t count = trial->baits->probes.count;
    char *letters = arena_alloc(trial->arena, count + 1);
    if (read(trial->output[READING], letters, count + 1) != (ssize_t)count)
        return false;
    bool output_is_held = read(trial->output[READING], &(char){0}, 1) != 0;
    for (size_t i = 0; i < count; i++) {
        const struct probe *probe = &trial->baits->probes.items[i];
        if (text_equal(probe->kind, "leftover"))
            succeeded[i] = output_is_held;
        else if (!probe->listener)
            succeeded[i] = letters[i] != PROBE_FAILED;
    }
    return true;
}

static int start_client(struct trial *trial, struct error *error)
{
    trial->program = file_read_link(trial->arena, AT_FDCWD, "/proc/self/exe");
    if (!trial->program)
        return error_errno(error, "cannot find harden-run's own file through /proc");
    if (pipe2(trial->input, O_CLOEXEC) < 0 || pipe2(trial->output, O_CLOEXEC | O_NONBLOCK) < 0 ||
        pipe2(trial->lifeline, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make pipes for the canary");
    pid_t client = fork();
    if (client < 0)
        return error_errno(error, "cannot start a process for the canary");
    if (client == 0)
        become_client(trial);
    close_fd(&trial->output[WRITING]);
    close_fd(&trial->lifeline[WRITING]);
    return client;
}

const bool *trial_run(struct arena *arena, const struct baits *baits, const struct sandbox *sandbox,
                      struct error *error)
{
    struct trial trial = {arena, baits, sandbox, NULL, {-1, -1}, {-1, -1}, {-1, -1}};
    bool *succeeded = arena_alloc(arena, baits->probes.count * sizeof *succeeded);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t client = start_client(&trial, error);
    if (client < 0) {
        trial_close(&trial);
        return NULL;
    }
    watch_listeners(&trial, succeeded);
    int status = 0;
    bool finished =
        waitpid(client, &status, 0) == client && status == 0 && read_results(&trial, succeeded);

    /* That lets a leftover process go. */
    trial_close(&trial);
    while (wait(NULL) > 0)
        continue;
    if (!finished)
        error_set(error, "the canary did not run %s the sandbox", sandbox ? "in" : "outside");
    return finished ? succeeded : NULL;
}
