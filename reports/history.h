/* Today's results beside those of an earlier report, and the words for the difference. */
#pragma once

#include "reports/report.h"
#include "rules/baseline.h"

/* Gives each result its `change` and `first_seen`, and the report its `changes`. */
void report_compare(struct arena *arena, struct report *report, const struct baseline *earlier);

/* What the target is called from run to run, which its replicas share. */
const char *audit_key(struct arena *arena, const struct audit *audit);

/* "Since 2027-06-30T02:00:00Z: 1 new, 2 fixed, 30 unchanged, 1 unconfirmed" */
const char *changes_summary(struct arena *arena, const struct report *report);

/* "new", "since 2027-06-30", or NULL. */
const char *change_text(struct arena *arena, const struct result *result);

/* "its target is gone, or was not selected" */
const char *fate_text(enum fate fate);

json_t *changes_to_json(const struct report *report);
