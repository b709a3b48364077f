#include "engine/sample.h"

#include "engine/container.h"

#include <poll.h>
#include <string.h>

/* An entrypoint gets SETTLE_MS to give up its rights and start what it starts. */
enum { SETTLE_MS = 1000 };

struct job {
    const struct engine_image *image;
    const char *name;
};

/* With its input held open, a shell or an agent that waits for a prompt stays alive. */
static json_t *definition(const struct engine_image *image)
{
    json_t *body = must_have(json_pack("{ss sb sb s{ss}}", "Image", image->id, "OpenStdin", true,
                                       "Tty", true, "HostConfig", "NetworkMode", "none"));
    if (!image->has_command)
        json_object_set_new(body, "Cmd", json_pack("[s]", "sh"));
    return body;
}

/* An engine's own words quote the command, the user or a variable, and any may hold a secret. */
static int explain_refusal(struct error *error)
{
    static const char *const causes[] = {
        "executable file not found", "no such file or directory", "permission denied",
        "exec format error",         "unable to find user",       "unable to find group",
        "no space left on device",   "did not answer in time",
    };
    FOR_EACH_IN_TABLE (cause, causes)
        if (strcasestr(error->message, *cause))
            return error_set(error, "it cannot be started: %s", *cause);
    return error_set(error, "it cannot be started; `docker run --network none` shows why");
}

static int run(const void *context, int socket, struct error *error)
{
    const struct job *job = context;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(container_close) struct container container = {job->image->engine, .id = job->name};
    json_auto_t *body = definition(job->image);
    json_auto_t *created =
        engine_call(&container.engine, "POST",
                    arena_printf(&arena, "/containers/create?name=%s", job->name), body, error);
    if (!created || container_act(&container, "start", NULL, error) < 0)
        return explain_refusal(error);
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, SETTLE_MS);
    if (container_inspect(&arena, job->name, &container, error) < 0)
        return -1;
    const json_t *state = json_object_get(container.inspect, "State");
    if (json_is_true(json_object_get(state, "Running")))
        return 0;
    return error_set(error, "its command ended at once, with status %lld; it had no network",
                     json_integer_value(json_object_get(state, "ExitCode")));
}

static int discard(const void *context, struct error *error)
{
    const struct job *job = context;
    if (container_discard(&job->image->engine, job->name, error) < 0)
        return error_wrap(error, "the container %s could not be removed", job->name);
    return 0;
}

int sample_start(struct arena *arena, struct sample *sample, const struct engine_image *image,
                 struct error *error)
{
    sample->name = keeper_new_name(arena, error);
    if (!sample->name)
        return -1;
    struct job job = {image, sample->name};
    return keeper_start(&sample->keeper, (struct keeper_job){run, discard, .context = &job}, error);
}

int sample_remove(struct sample *sample, struct error *error)
{
    return keeper_finish(&sample->keeper, error);
}
