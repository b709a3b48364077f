/* One run of mcpaudit: its targets, and the report that is made of them. */
#pragma once

#include "cli/settings.h"
#include "reports/merge.h"
#include "rules/baseline.h"
#include "rules/compiled.h"
#include "scanner/target.h"

struct run {
    struct arena arena;
    struct options options;
    struct settings settings;
    struct ledger ledger;
    struct baseline baseline, history;
    struct merger merger;
    struct compiled_rules compiled;
    ARRAY_OF(struct target) targets;
    struct snapshots snapshots;
    struct report report;
    struct buffer output;
    struct fix_account fix;
    struct strings said, said_before; /* on standard error: a later audit does not repeat itself */
    bool drops_snapshots;             /* each, as soon as it is judged */
    bool failed_to_write;
};

void run_free(struct run *run);

/* Prints it to standard error, and returns it escaped. */
const char *run_complain(struct run *run, const char *message);
void run_record_failure(struct run *run, const char *target, const char *message);

/* Only takes the snapshots, unless there are compiled rules. */
void run_scan(struct run *run);

/* The second replaces the results of the first. */
void run_audit(struct run *run);
MUST_CHECK int run_audit_again(struct run *run, struct error *error);

/* In place of run_scan(), for --merge. */
void run_merge(struct run *run);

/* Audits, fixes and audits again. A dry run leaves its patch in the output. */
MUST_CHECK int run_fix(struct run *run, struct error *error);

/* Gives each audited file's findings their edits. */
void run_preview_fixes(struct run *run);

/* Audits, fixes or merges, and writes the files. What is for standard output is left in `output`.
 */
MUST_CHECK int run_report(struct run *run, struct error *error);
