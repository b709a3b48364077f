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

struct baseline {
    bool exists;
    const char *scanned_at;         /* or NULL */
    struct known_findings findings; /* sorted by fingerprint */
};

MUST_CHECK int baseline_parse(struct arena *arena, struct span text, struct baseline *baseline,
                              struct error *error);

/* The same for a file, which the error names. */
MUST_CHECK int baseline_load(struct arena *arena, const char *path, struct baseline *baseline,
                             struct error *error);

/* The same, but a file that is missing or empty is no error. */
MUST_CHECK int baseline_load_if_any(struct arena *arena, const char *path,
                                    struct baseline *baseline, struct error *error);

/* One for each replica that had it. */
struct known_findings baseline_find(const struct baseline *baseline, const char *fingerprint);

/* Marks the results that it has, unless they have become more severe. */
void baseline_mark(const struct baseline *baseline, struct results results);

/* Text from a stored report, escaped; and a time. NULL if there is none. */
const char *stored_text(struct arena *arena, const json_t *object, const char *path);
const char *stored_text_or(struct arena *arena, const json_t *object, const char *path,
                           const char *otherwise);
struct strings stored_texts(struct arena *arena, const json_t *object, const char *path);
const char *stored_time(struct arena *arena, const json_t *object, const char *path);
