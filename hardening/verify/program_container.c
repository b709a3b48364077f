/* A program in a container, run by the engine. The engine cannot end it, so its processes are
 * marked by a variable and signalled from the host or, failing that, by the container's own sh. */
#include "hardening/verify/program.h"

#include "base/file.h"
#include "hardening/verify/host.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>

/* A shell reads /proc a byte at a time, which takes long under gVisor on a busy machine. Only KILL
 * is worth that wait: while a server's output lies unread, Docker reports the end of no other exec.
 */
enum { ASK_AGAIN_MS = 2, ENGINE_PATIENCE_MS = 5000, KILL_PATIENCE_MS = 40000 };

struct inside {
    struct exec exec;
    struct family family;
    bool seen_from_host;
};

/* sh -c SCRIPT sh MARKER SIGNAL. It uses only what every sh has built in; `read` drops the NULs
 * of an environment. A second pass finds those that came before their parents. KILL is repeated
 * until nothing is left, and fails if something is. */
static const char signal_script[] =
    "mark=$1 signal=$2 family=' '\n"
    "marked() {\n"
    "    while read -r text || [ -n \"$text\" ]; do\n"
    "        case $text in *\"$mark\"*) return 0 ;; esac\n"
    "    done <\"$1/environ\"\n"
    "    return 1\n"
    "}\n"
    "for round in 1 2 3 4 5 6 7 8 9 10 11 12; do\n"
    "    found= test=marked\n"
    "    for process in /proc/[0-9]* again /proc/[0-9]*; do\n"
    "        [ \"$process\" != again ] || test=false\n"
    "        read -r stat <\"$process/stat\" || continue\n"
    "        set -- ${stat##*) }\n"
    "        [ \"$1\" != Z ] || continue\n"
    "        case $family in *\" $2 \"* | *\" $4 \"*) ;; *) $test \"$process\" || continue ;; "
    "esac\n"
    "        [ \"$4\" -le 1 ] || family=\"$family$4 \"\n"
    "        family=\"$family${process#/proc/} \" found=\"$found ${process#/proc/}\"\n"
    "    done 2>/dev/null\n"
    "    [ -n \"$found\" ] || exit 0\n"
    "    kill -s \"$signal\" $found\n"
    "    [ \"$signal\" = KILL ] || exit 0\n"
    "done\n"
    "exit 1\n";

/* One step of waiting for `exec`. It has ended only once all its output is here. */
static int follow(struct exec *exec, const struct verify_job *job, struct span *input,
                  struct program *program, struct error *error)
{
    if (input->size > 0) {
        exec_send(exec, input);
        if (input->size == 0)
            return 0;
    }
    int news = exec_receive(exec, &program->output.text, &program->errors, error);
    program->output_closed = exec->closed;
    if (news != 0)
        return news;
    if (!exec->closed) {
        struct pollfd socket = {exec->socket, input->size > 0 ? POLLIN | POLLOUT : POLLIN, 0};
        return job_wait(job, &socket, 1, error);
    }
    struct exec_state state;
    if (exec_inspect(exec, &state, error) < 0)
        return -1;
    program->ended = state.ended;
    program->status = state.status;
    if (!state.ended)
        job_pause(job, ASK_AGAIN_MS);
    return 0;
}

static bool signal_by_shell(const struct inside *inside, const struct verify_job *job, int signal)
{
    const char *command[] = {
        "sh", "-c", signal_script, "sh", inside->family.marker, sigabbrev_np(signal)};
    struct exec_spec spec = {
        .command = {command, COUNT_OF(command)}, .user = job->user, .directory = "/"};
    struct verify_job grace =
        job_grace(job, signal == SIGKILL ? KILL_PATIENCE_MS : ENGINE_PATIENCE_MS);
    CLEANUP(exec_close) struct exec exec = {0};
    CLEANUP(program_free) struct program shell = {0};
    struct error ignored;
    if (exec_start(&exec, job->container, &spec, &ignored) < 0)
        return false;
    while (!shell.ended) {
        program_free(&shell); /* what it says is of no interest, and may have no end */
        if (job_time_left(&grace, &ignored) < 0 ||
            follow(&exec, &grace, &(struct span){0}, &shell, &ignored) < 0)
            return false;
    }
    return shell.status == 0;
}

/* The engine answers before the process exists, and a signal sent that early would miss it. */
static void find_leader(struct inside *inside, const struct verify_job *job)
{
    struct verify_job grace = job_grace(job, ENGINE_PATIENCE_MS);
    struct exec_state state = {0};
    struct error ignored;
    while (inside->family.leader == 0 && !state.ended && job_time_left(&grace, &ignored) > 0 &&
           exec_inspect(&inside->exec, &state, &ignored) == 0) {
        inside->family.leader = state.pid;
        if (state.pid == 0 && !state.ended)
            job_pause(&grace, ASK_AGAIN_MS);
    }
}

static int start(struct program *program, const struct verify_job *job,
                 const struct exec_spec *spec, struct error *error)
{
    struct inside *inside = program->state = arena_alloc(job->arena, sizeof *inside);
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0)
        return error_errno(error, "cannot get random bytes");
    inside->family.marker = arena_printf(job->arena, "HARDEN_VERIFY=%016" PRIx64, random);
    struct error ignored;
    AUTO_CLOSE int first_process = host_open_container(job->container, &ignored);
    inside->seen_from_host = first_process >= 0;

    struct exec_spec marked = *spec;
    marked.user = job->user;
    marked.variables = (struct strings){0};
    FOR_EACH (variable, spec->variables)
        APPEND(job->arena, marked.variables, *variable);
    APPEND(job->arena, marked.variables, inside->family.marker);
    if (exec_start(&inside->exec, job->container, &marked, error) == 0)
        return 0;
    exec_close(&inside->exec);
    return -1;
}

static int exchange(struct program *program, const struct verify_job *job, struct span *input,
                    struct error *error)
{
    struct inside *inside = program->state;
    return follow(&inside->exec, job, input, program, error);
}

static void close_input(struct program *program, const struct verify_job *job)
{
    struct inside *inside = program->state;
    find_leader(inside, job);
    if (inside->seen_from_host)
        host_signal_family(job, &inside->family, 0); /* while parents still vouch for children */
    exec_close_input(&inside->exec);
}

static void terminate(struct program *program, const struct verify_job *job)
{
    struct inside *inside = program->state;
    if (inside->seen_from_host)
        host_signal_family(job, &inside->family, SIGTERM);
    else
        signal_by_shell(inside, job, SIGTERM);
}

static bool kill_from_host(struct inside *inside, const struct verify_job *job)
{
    struct error ignored;
    while (host_signal_family(job, &inside->family, SIGKILL) > 0) {
        if (job_time_left(job, &ignored) < 0)
            return false;
        job_pause(job, ASK_AGAIN_MS);
    }
    return true;
}

static bool kill_all(struct program *program, const struct verify_job *job)
{
    struct inside *inside = program->state;
    find_leader(inside, job);
    exec_close(&inside->exec);
    if (inside->seen_from_host)
        return kill_from_host(inside, job);
    return signal_by_shell(inside, job, SIGKILL) || program->ended;
}

const struct program_kind container_program = {start, exchange, close_input, terminate, kill_all};
