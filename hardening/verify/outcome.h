/* What came of one server or command, as an entry of the report. */
#pragma once

#include "hardening/verify/checklist.h"
#include "hardening/verify/program.h"

/* Entries with all their keys, for what has not been tried yet. */
json_t *outcome_of_server(const struct listed_server *server);
json_t *outcome_of_command(struct arena *arena, const struct policy_command *command);

/* `message` must be masked and escaped. */
void outcome_set(json_t *outcome, const char *status, const char *message);

/* Puts one more line under the message. */
void outcome_add_line(json_t *outcome, const char *line);

struct failure {
    const char *step;
    struct error error;
    bool ended; /* by itself, before it was stopped */
    int status;
    struct span errors, output; /* as the program wrote them */
    struct strings unset;       /* variables that it went without */
    bool wrapped;               /* it started through harden-run */
};

/* The step, the exit status, the likely cause and the end of what the program wrote. */
void outcome_fail(json_t *outcome, const struct verify_job *job, const struct failure *failure);

/* For when program_stop() did not succeed. */
void outcome_note_survivor(json_t *outcome);
