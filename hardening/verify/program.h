/* A server or command that a job runs, on this machine or in the job's container. */
#pragma once

#include "engine/exec.h"
#include "hardening/verify/job.h"
#include "hardening/verify/lines.h"

/* How much a server may say in all, on any transport. */
#define MAX_OUTPUT_SIZE (32 * MIB)

enum { KILLED = 128 }; /* plus N is the status after signal N */

struct program {
    const struct program_kind *kind; /* NULL unless it was started */
    void *state;                     /* the kind's own */
    struct lines output;
    struct buffer errors; /* only the end of it is kept */
    size_t output_size;   /* of all that it ever wrote there */
    bool output_closed;
    bool ended;
    int status; /* once it has ended */
};

/* Start with {0}. On this machine, `spec->variables` are the whole environment. */
MUST_CHECK int program_start(struct program *program, const struct verify_job *job,
                             const struct exec_spec *spec, struct error *error);

/* Waits for one step of progress: output, the end, or some of `input` sent and taken off it. */
MUST_CHECK int program_exchange(struct program *program, const struct verify_job *job,
                                struct span *input, struct error *error);

/* Waits for its end. */
MUST_CHECK int program_finish(struct program *program, const struct verify_job *job,
                              struct error *error);

/* Closes its input, sends TERM if it is still there after `patience_ms`, and at last kills it and
 * all that it started. Its output stays readable. Returns false if something still runs. */
bool program_stop(struct program *program, const struct verify_job *job, int patience_ms);

void program_free(struct program *program);

/* What differs between the two places. */
struct program_kind {
    int (*start)(struct program *, const struct verify_job *, const struct exec_spec *,
                 struct error *);
    int (*exchange)(struct program *, const struct verify_job *, struct span *input,
                    struct error *);
    void (*close_input)(struct program *, const struct verify_job *);
    void (*terminate)(struct program *, const struct verify_job *);
    bool (*kill_all)(struct program *, const struct verify_job *);
};

extern const struct program_kind local_program, container_program;
