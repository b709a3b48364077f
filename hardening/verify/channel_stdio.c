/* The stdio transport: one message on each line. */
#include "hardening/verify/channel.h"

#include <errno.h>

enum { EXIT_PATIENCE_MS = 1000 };
#define STRAY_KEPT (8 * KIB)

struct stdio_channel {
    struct channel channel;
    struct program *program;
    struct buffer *stray;
};

static int send_line(struct channel *channel, const json_t *message, struct error *error)
{
    struct program *program = ((struct stdio_channel *)channel)->program;
    AUTO_FREE char *text = must_have(json_dumps(message, JSON_COMPACT));
    CLEANUP(buffer_free) struct buffer line = {0};
    buffer_printf(&line, "%s\n", text);
    struct span rest = {line.data, line.size};
    while (rest.size > 0 && !program->ended)
        if (program_exchange(program, channel->job, &rest, error) < 0)
            return -1;
    return 0;
}

/* Lines are kept whole or not at all: half a secret could not be masked. */
static void keep_stray(struct buffer *stray, struct span line)
{
    if (stray->size + line.size >= STRAY_KEPT)
        return;
    buffer_append(stray, line.data, line.size);
    buffer_append_text(stray, "\n");
}

static int explain_silence(const struct stdio_channel *stdio, struct error *error)
{
    struct program *program = stdio->program;
    struct verify_job grace = job_grace(stdio->channel.job, EXIT_PATIENCE_MS);
    keep_stray(stdio->stray, (struct span){program->output.text.data, program->output.text.size});
    if (program_finish(program, &grace, error) < 0)
        return error->code == ETIMEDOUT ? error_set(error, "it closed its output") : -1;
    return error_set(error, "it ended without an answer");
}

static int wait_for_line(struct channel *channel, struct error *error)
{
    const struct stdio_channel *stdio = (struct stdio_channel *)channel;
    struct program *program = stdio->program;
    for (struct span line; lines_next(&program->output, &line);) {
        if (channel_deliver(channel, line))
            return 0;
        keep_stray(stdio->stray, line);
    }
    if (program->ended || program->output_closed)
        return explain_silence(stdio, error);
    return program_exchange(program, channel->job, &(struct span){0}, error);
}

struct channel *channel_over_stdio(const struct verify_job *job, struct program *program,
                                   struct buffer *stray)
{
    struct stdio_channel *stdio = arena_alloc(job->arena, sizeof *stdio);
    *stdio = (struct stdio_channel){{.send = send_line, .wait = wait_for_line}, program, stray};
    channel_init(&stdio->channel, job);
    return &stdio->channel;
}
