/* Joins audits into one for each workload, which has every finding of any of its replicas. */
#pragma once

#include "reports/report.h"

enum { MAX_RESULTS = 100000 }; /* of one workload */

/* Start with {0}. The merged audits last until merger_free(). */
struct merger {
    struct arena arena;
    json_t *texts; /* its keys are the one copy of each */
    json_t *index_by_key;
    ARRAY_OF(struct merged) targets;
    size_t entries;
};

void merger_free(struct merger *merger);

/* Copies what it keeps. `source` names a target that has no name of its own, such as `self`. */
MUST_CHECK int merger_add(struct merger *merger, const struct audit *audit, const char *source,
                          struct error *error);

/* Gives the report its audits, sorted by name. */
void merger_finish(struct merger *merger, struct report *report);

/* Between merge.c, merge_paths.c and stored.c. Equal texts are kept at one address. */
const char *merger_keep(struct merger *merger, const char *text);
void paths_join(struct merger *merger, struct audit *kept, const struct audit *audit);
void paths_settle(struct audit *kept);
const struct result *find_evidence(struct results results, const char *rule,
                                   const char *fingerprint);
