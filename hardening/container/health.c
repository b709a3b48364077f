#include "hardening/container/health.h"

#include "base/child.h"
#include "engine/exec.h"
#include "formats/json_values.h"

#include <errno.h>
#include <poll.h>

enum { DEFAULT_MS = 30000, DEFAULT_RETRIES = 3, LONGEST_WAIT_MS = 60000 };
enum { POLL_MS = 20, RETRY_MS = 250 };

static struct strings test_of(struct arena *arena, const struct container *container)
{
    return json_strings_at(arena, container->inspect, "Config.Healthcheck.Test");
}

bool health_is_checked(const struct container *container)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings test = test_of(&arena, container);
    return test.count > 1 && text_matches(test.items[0], "CMD CMD-SHELL");
}

static int64_t setting(const struct container *container, const char *key, int64_t unit,
                       int64_t otherwise)
{
    json_t *check = json_at(container->inspect, "Config.Healthcheck");
    int64_t value = json_integer_at(check, key) / unit;
    return value > 0 && value < INT32_MAX ? value : otherwise;
}

static int64_t duration_ms(const struct container *container, const char *key, int64_t otherwise)
{
    return setting(container, key, 1000000, otherwise);
}

int64_t health_patience_ms(const struct container *container)
{
    int64_t tries = duration_ms(container, "Interval", DEFAULT_MS) *
                    setting(container, "Retries", 1, DEFAULT_RETRIES);
    return duration_ms(container, "StartPeriod", 0) +
           (tries < LONGEST_WAIT_MS ? tries : LONGEST_WAIT_MS);
}

struct strings health_command(struct arena *arena, const struct container *container)
{
    struct strings test = test_of(arena, container);
    struct strings command = {0};
    if (text_equal(test.items[0], "CMD-SHELL"))
        command = json_strings_at(arena, container->inspect, "Config.Shell");
    if (text_equal(test.items[0], "CMD-SHELL") && command.count == 0)
        command = text_split(arena, span_of("/bin/sh -c"), " ");
    for (size_t i = 1; i < test.count; i++)
        APPEND(arena, command, test.items[i]);
    return command;
}

static int await_exit(struct exec *exec, int64_t deadline, struct exec_state *state,
                      struct error *error)
{
    while (!state->ended && monotonic_ms() < deadline) {
        CLEANUP(buffer_free) struct buffer unused = {0};
        int news = exec_receive(exec, &unused, &unused, error);
        if (news < 0 || (exec->closed && exec_inspect(exec, state, error) < 0))
            return -1;
        if (news == 0 && !state->ended)
            poll(NULL, 0, POLL_MS);
    }
    return 0;
}

/* Attached, because Podman can go on reporting a detached process as running after its end. */
static int run_once(struct arena *arena, const struct container *container, const char **failure,
                    struct error *error)
{
    CLEANUP(exec_close) struct exec exec = {0};
    struct exec_spec spec = {.command = health_command(arena, container)};
    *failure = "it could not be started";
    if (exec_start(&exec, container, &spec, error) < 0)
        return *exec.id ? 0 : -1;
    struct exec_state state = {0};
    int64_t deadline = monotonic_ms() + duration_ms(container, "Timeout", DEFAULT_MS);
    if (await_exit(&exec, deadline, &state, error) < 0)
        return -1;
    if (!state.ended)
        *failure = "it timed out";
    else if (state.status != 0)
        *failure = arena_printf(arena, "it exited with status %d", state.status);
    else
        *failure = NULL;
    return 0;
}

int health_check(struct arena *arena, const struct container *container, int64_t patience_ms,
                 const char **failure, struct error *error)
{
    for (int64_t deadline = monotonic_ms() + patience_ms;; poll(NULL, 0, RETRY_MS)) {
        if (run_once(arena, container, failure, error) < 0) {
            *failure = "the container has stopped";
            return error->code == EEXIST || error->code == ENOENT ? 0 : -1;
        }
        if (!*failure || monotonic_ms() >= deadline)
            return 0;
    }
}
