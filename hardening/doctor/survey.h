/* Which of harden-run's back ends work here, found by starting a sandbox on each. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Its texts are escaped. */
struct backend_health {
    const char *name;
    const char *obstacle; /* why it does not work, and what would mend that; or NULL */
    struct strings gaps;  /* each as "NAME: what it leaves open" */
};

/* The strongest first. */
struct backend_survey {
    struct backend_health *items;
    size_t count;
};

MUST_CHECK int survey_backends(struct arena *arena, struct backend_survey *survey,
                               struct error *error);

const char *survey_describe(struct arena *arena, struct backend_survey survey);

/* The one that `auto` takes, or NULL. */
const struct backend_health *survey_best(struct backend_survey survey);
