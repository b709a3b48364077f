/* What the reports for people share: results gathered by cause, and the words for them. */
#pragma once

#include "reports/report.h"

/* Results that are shown as one. The first is the worst. */
struct group {
    ARRAY_OF(const struct result *) results;
    const char *fix;
};

struct groups {
    struct group *items;
    size_t count;
};

/* The results with one status: what the baseline does not know first, then by severity. Failures
 * go by cause, unknown results by reason and waived ones by waiver, unless each is to be `alone`.
 */
struct groups group_results(struct arena *arena, struct results results, enum status status,
                            bool alone);

/* The worst of the failures that follow from no other: its fix clears those that do. */
const struct result *group_leader(const struct group *group);

/* "caps.net-raw, caps.not-dropped", and under a standard "; CIS 5.4". */
const char *group_rules(struct arena *arena, const struct report *report,
                        const struct group *group);

/* The leader's message, and the other subjects of its rule. */
const char *group_evidence(struct arena *arena, const struct origin *origin,
                           const struct group *group);

/* "compose.yaml:12", or NULL for a place with no path. */
const char *place_text(struct arena *arena, struct place place);

/* The same for a result in one of the user's files; otherwise NULL. */
const char *result_place_text(struct arena *arena, const struct origin *origin,
                              const struct result *result);

/* The name with its file, which tells it from every other target: "compose.yaml: web". */
const char *target_label(struct arena *arena, const struct origin *origin);

/* "sends pings (until 2027-06-30)" */
const char *waiver_terms(struct arena *arena, const struct waiver *waiver);

/* Why a waiver did nothing; and the same after its file and line. */
const char *idle_waiver_message(struct arena *arena, const struct waiver *waiver);
const char *idle_waiver_text(struct arena *arena, const struct waiver *waiver);

struct tally {
    size_t failures[SEVERITY_NEVER];
    size_t statuses[STATUS_COUNT];
    size_t known; /* of the failures */
};

void tally_add(struct tally *tally, struct results results);

/* "1 high, 2 low", or "no findings". */
const char *tally_failures(struct arena *arena, const struct tally *tally);

/* The same, and then "; 1 unknown, 31 passed". */
const char *tally_text(struct arena *arena, const struct tally *tally);

/* For people. A fix with no gate, as that of `self` is by default, has passed nothing. */
const char *verdict_word(const struct report *report, enum verdict verdict);

/* "high", "high, strict" */
const char *gate_text(struct arena *arena, const struct report *report);

/* "2 of 30 targets fail the gate (high); 1 high, 2 low; ..." */
const char *report_summary(struct arena *arena, const struct report *report);

/* "3 replicas on node-a, node-b", or NULL for a target that was not merged. */
const char *replicas_text(struct arena *arena, const struct audit *audit);

/* "new; only in web-1 on node-a", or NULL if there is nothing of the kind to say. */
const char *group_remark(struct arena *arena, const struct audit *audit, const struct group *group);
