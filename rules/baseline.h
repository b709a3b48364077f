/* An earlier JSON report. Under --baseline its findings are known and no longer fail the gate;
 * under --history it only tells what has changed. */
#pragma once

#include "rules/changes.h"

#include <jansson.h>

struct known_finding {
    struct past_finding past;
    enum status status; /* fail, unknown or waived */
    bool is_failure;    /* waived or not */
    bool is_carried;    /* it was unconfirmed even then, with `past.fate` */
};

struct known_findings {
    struct known_finding *items;
    size_t count;
};

/* What the findings of one fingerprint come to. */
struct known_group {
    struct known_findings findings; /* one for each replica that had it */
    const char *first_seen;         /* or NULL */
    /* Each is the most severe of its kind, or NULL. */
    const struct known_finding *worst, *worst_unwaived, *worst_confirmed;
};

struct baseline {
    bool exists;
    const char *scanned_at;              /* or NULL */
    ARRAY_OF(struct known_group) groups; /* sorted by fingerprint */
};

/* An error names the file. */
MUST_CHECK int baseline_load(struct arena *arena, const char *path, struct baseline *baseline,
                             struct error *error);

/* The same, but a file that is missing or empty is no error. */
MUST_CHECK int baseline_load_if_any(struct arena *arena, const char *path,
                                    struct baseline *baseline, struct error *error);

/* An empty group if there is none. */
struct known_group baseline_find(const struct baseline *baseline, const char *fingerprint);

/* Whether there is such a finding, and it was at least as severe. */
bool known_covers(const struct known_finding *finding, const struct result *result);

/* Marks the results that it has, unless they have become more severe. */
void baseline_mark(const struct baseline *baseline, struct results results);

/* Text from a stored report, escaped; and a time. NULL if there is none. */
const char *stored_text(struct arena *arena, const json_t *object, const char *path);
const char *stored_text_or(struct arena *arena, const json_t *object, const char *path,
                           const char *otherwise);
struct strings stored_texts(struct arena *arena, const json_t *object, const char *path);
const char *stored_time(struct arena *arena, const json_t *object, const char *path);
