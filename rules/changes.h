/* What has changed since an earlier report. docs/history.md has the terms. All text is escaped. */
#pragma once

#include "rules/result.h"

/* What became of a failure that no result of today's shows. Only the first is good news. */
enum fate {
    FATE_FIXED,
    FATE_WAIVED,
    FATE_UNKNOWN,       /* its rule could not be judged */
    FATE_RULE_NOT_RUN,  /* as under another profile */
    FATE_TARGET_FAILED, /* it was there, and could not be audited */
    FATE_TARGET_ABSENT, /* gone, or not selected */
};

struct past_finding {
    const char *target; /* for people */
    const char *rule, *subject, *message, *fingerprint;
    enum severity severity;
    const char *first_seen, *last_seen; /* NULL if no report had a time */
    enum fate fate;
    bool is_news; /* the earlier report did not give it that fate already */

    const char *target_key;
    struct strings names, nodes; /* of the replicas that had it */
};

struct past_findings {
    struct past_finding *items;
    size_t count;
};

struct changes {
    bool is_first;     /* there was no earlier report */
    const char *since; /* its time, or NULL */
    struct past_findings fixed;
    struct past_findings unconfirmed; /* every other fate */
};

/* "target-absent" */
const char *fate_name(enum fate fate);
