#include "hardening/verify/program.h"

#include <string.h>

enum { TERM_PATIENCE_MS = 1000, KILL_PATIENCE_MS = 3000 };
#define ERRORS_KEPT (64 * KIB)

int program_start(struct program *program, const struct verify_job *job,
                  const struct exec_spec *spec, struct error *error)
{
    const struct program_kind *kind = job->container ? &container_program : &local_program;
    struct exec_spec whole = *spec;
    whole.command = (struct strings){0};
    FOR_EACH (word, job->prefix)
        APPEND(job->arena, whole.command, *word);
    FOR_EACH (word, spec->command)
        APPEND(job->arena, whole.command, *word);
    if (kind->start(program, job, &whole, error) < 0)
        return -1;
    program->kind = kind;
    return 0;
}

static void keep_end(struct buffer *buffer, size_t size)
{
    if (buffer->size <= 2 * size)
        return;
    memmove(buffer->data, buffer->data + buffer->size - size, size + 1);
    buffer->size = size;
}

int program_exchange(struct program *program, const struct verify_job *job, struct span *input,
                     struct error *error)
{
    size_t before = program->output.text.size;
    if (program->output_size > MAX_OUTPUT_SIZE)
        return error_set(error, "it flooded its output with more than %zu MiB",
                         MAX_OUTPUT_SIZE / MIB);
    if (job_time_left(job, error) < 0 || program->kind->exchange(program, job, input, error) < 0)
        return -1;
    program->output_size += program->output.text.size - before;
    keep_end(&program->errors, ERRORS_KEPT);
    return 0;
}

int program_finish(struct program *program, const struct verify_job *job, struct error *error)
{
    while (!program->ended)
        if (program_exchange(program, job, &(struct span){0}, error) < 0)
            return -1;
    return 0;
}

static bool ends_within(struct program *program, const struct verify_job *job, int milliseconds)
{
    struct verify_job grace = job_grace(job, milliseconds);
    struct error ignored;
    return program_finish(program, &grace, &ignored) == 0;
}

bool program_stop(struct program *program, const struct verify_job *job, int patience_ms)
{
    const struct program_kind *kind = program->kind;
    if (!kind)
        return true;
    if (!program->ended)
        kind->close_input(program, job);
    if (!ends_within(program, job, patience_ms)) {
        kind->terminate(program, job);
        ends_within(program, job, TERM_PATIENCE_MS);
    }
    struct verify_job grace = job_grace(job, KILL_PATIENCE_MS);
    program->kind = NULL;
    return kind->kill_all(program, &grace);
}

void program_free(struct program *program)
{
    buffer_free(&program->output.text);
    buffer_free(&program->errors);
}
