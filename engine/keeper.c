#include "engine/keeper.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ENGINE_TIMEOUT_MS = 25000, SLOW_TIMEOUT_MS = 3600000 };

const char *keeper_new_name(struct arena *arena, struct error *error)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) == sizeof number)
        return arena_printf(arena, "mcpaudit-%016" PRIx64, number);
    error_errno(error, "cannot get random numbers");
    return NULL;
}

static void keep(int socket, void *context)
{
    const struct keeper_job *job = context;
    child_step_aside("engine-keeper");
    struct error error;
    bool made = job->make(job->context, socket, &error) == 0;
    if (made && child_try_answer(socket, span_of(NULL), NULL))
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1));

    struct error removal;
    if (job->discard(job->context, &removal) < 0 && made)
        child_answer(socket, span_of(NULL), &removal);
    else
        child_answer(socket, span_of(NULL), made ? NULL : &error);
}

/* The keeper must not be killed for being late, as child_receive() would have it. */
static int hear(const struct keeper *keeper, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct child listener = {.socket = keeper->child.socket};
    struct span nothing;
    return child_receive(&listener, &arena, keeper->timeout_ms, KIB, &nothing, error);
}

static void let_go(struct keeper *keeper)
{
    close(keeper->child.socket);
    *keeper = (struct keeper){0};
}

int keeper_start(struct keeper *keeper, struct keeper_job job, struct error *error)
{
    keeper->timeout_ms = job.is_slow ? SLOW_TIMEOUT_MS : ENGINE_TIMEOUT_MS;
    if (child_start(&keeper->child, keep, &job, error) < 0)
        return -1;
    if (hear(keeper, error) == 0)
        return 0;
    let_go(keeper);
    return -1;
}

int keeper_finish(struct keeper *keeper, struct error *error)
{
    shutdown(keeper->child.socket, SHUT_WR);
    struct error problem;
    int result = hear(keeper, &problem);
    let_go(keeper);
    if (result < 0)
        *error = problem;
    return result;
}
