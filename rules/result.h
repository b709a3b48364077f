/* What the rules say about one target, and what follows from it: the score and the gate. */
#pragma once

#include "rules/rule.h"

/* What a rule can say, the worst first; and what a waiver makes of the first two. */
enum status { STATUS_FAIL, STATUS_UNKNOWN, STATUS_PASS, STATUS_NOT_APPLICABLE, STATUS_WAIVED };
enum { STATUS_COUNT = STATUS_WAIVED + 1 };

/* Beside an earlier report. What has become more severe, or lost its waiver, is new. */
enum novelty { CHANGE_NOT_COMPARED, CHANGE_NEW, CHANGE_UNCHANGED };

/* All text is escaped (text_escape). */
struct result {
    const struct rule *rule;
    enum status status;
    enum severity severity;
    const char *subject; /* "" for the target as a whole */
    struct strings identity;
    const char *message, *basis, *fix, *fingerprint;
    const char *cause; /* failures with the same cause have the same fix */
    bool follows;      /* from another rule's failure, whose cause it has */
    const char *path;  /* inside the target, or NULL */
    int64_t line;      /* 0 if unknown */

    const struct waiver *waiver; /* NULL unless it is waived */
    enum status status_before;   /* it was waived */
    bool known;                  /* the baseline has it */

    enum novelty change;      /* of one that fails, is unknown or is waived */
    const char *first_seen;   /* as 2027-06-30T02:00:00Z, or NULL */
    ARRAY_OF(size_t) only_in; /* places among the target's replicas; empty if all have it */
};

struct results {
    struct result *items;
    size_t count;
};

const char *status_name(enum status status);
MUST_CHECK bool status_parse(const char *name, enum status *status);

/* Whether it fails or is unknown. */
bool result_is_open(const struct result *result);

/* What its rule said, whether or not that is waived. */
enum status result_judgement(const struct result *result);

/* Open, or waived. */
bool result_is_finding(const struct result *result);

size_t results_count(struct results results, enum status status);

/* From 0 to 100; higher is safer. A whole number, unless it is below 1. */
double results_score(struct results results);

bool gate_stops(struct gate gate, const struct result *result);
bool gate_holds(struct gate gate, struct results results);
