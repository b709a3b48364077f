/* Finds out what one server lacks in its sandbox. One refusal hides the next, so it goes in rounds,
 * each with what the last one asked for granted on trial. */
#pragma once

#include "hardening/learn/subject.h"

struct study_options {
    const char *policy; /* that the user named, or NULL */
    bool once;          /* one round, and so no grant */
    bool mends;         /* to find only what it fails without, and not all that it asks for */
};

/* Its messages are masked and escaped. What is for the policy is neither, and has no secret. */
struct lesson {
    struct learn_subject subject;
    const char *backend;
    const char *skipped; /* why it was not started, or NULL */
    const char *problem; /* why it cannot be: a fault of its entry, or harden-run's refusal */
    size_t rounds;
    struct server_trial first, last;

    struct allowance needs;
    bool needs_were_tried; /* in the last round */

    /* None of these is ever tried. */
    struct strings variables; /* that it seems to lack, and that are no credentials */
    struct strings calls;     /* that the filter refused, and that a policy can allow */
    struct strings accepted;  /* the gaps for which harden-run refuses to start */

    struct strings warnings; /* what it tried, and will not be given */
};

/* An error is the study's own; a server that fails is a lesson. */
MUST_CHECK int study_server(struct arena *arena, const struct checklist *checklist,
                            const struct listed_server *server, struct study_options options,
                            struct lesson *lesson, struct error *error);

size_t allowance_count(struct allowance allowance);
