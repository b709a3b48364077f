/* What every report is made from, and the formats that there are. */
#pragma once

#include "base/buffer.h"
#include "rules/changes.h"
#include "rules/origin.h"
#include "rules/paths.h"
#include "rules/remedy.h"
#include "rules/standard.h"
#include "rules/waiver.h"

#include <jansson.h>

/* A column of the table `target`. */
struct fact {
    const char *name, *value;
};

struct replica {
    const char *name;
    const char *node, *id; /* or NULL */
};

struct audit {
    /* Thousands of databases would fill the memory. So among many targets this is NULL, unless a
     * format `reads_snapshots`, and reports go by the few facts that follow. */
    struct snapshot *snapshot;
    struct origin origin;
    ARRAY_OF(struct fact) facts;
    const char *servers;   /* the JSON report's `mcp_servers`, as text */
    bool assumes_a_server; /* none was found in a client config */

    struct results results;
    bool fixable;                  /* it is in a file that --fix can edit */
    struct repair_records repairs; /* with their edits, for a report that shows those */
    struct exposure_paths paths;
    struct access_graph graph;
    ARRAY_OF(struct replica) replicas; /* what --merge has made it of; otherwise empty */
};

struct failed_target {
    const char *name;
    const char *message;
};

struct text_style {
    bool colour;
    size_t width; /* 0 leaves lines unbroken */
    bool verbose; /* every result, not one for each cause */
    bool in_file; /* its reader has not seen standard error */
};

struct report {
    struct rules rules;
    const char *profile;
    const struct standard *standard; /* or NULL */
    struct gate gate;
    bool allow_incomplete, has_baseline;
    ARRAY_OF(struct audit) audits;
    struct strings notes;                    /* on what was passed over */
    ARRAY_OF(struct failed_target) failures; /* escaped, like all text in a snapshot */
    struct waivers idle_waivers;
    const struct fix_account *fix; /* NULL without --fix */
    const struct changes *changes; /* NULL without --history or --baseline */
    bool only_changes;             /* are for the text report to show */
    bool has_all_replicas;         /* no pod was left out by its name */
    const char *scanned_at;        /* as 2027-06-30T02:00:00Z; NULL in a plain report */
    const char *oldest_input;      /* the earliest such time that --merge has read, or NULL */
    struct text_style style;
};

enum verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_ERROR }; /* the exit statuses */

/* With the snapshot's facts, and no results yet. */
struct audit audit_of(struct arena *arena, struct snapshot *snapshot);

enum verdict audit_verdict(const struct report *report, const struct audit *audit);
enum verdict report_verdict(const struct report *report);

/* A column of the table `target`, or NULL. */
const char *audit_fact(struct arena *arena, const struct audit *audit, const char *column);

typedef int report_writer(const struct report *report, struct buffer *output, struct error *error);
report_writer write_prometheus;
report_writer write_text, write_json, write_sarif, write_markdown, write_junit, write_snapshot;
report_writer write_html;

struct report_format {
    const char *name;
    const char *file_patterns;
    report_writer *write;
    bool reads_snapshots;
};

const struct report_format *report_format_named(const char *name, struct error *error);
const struct report_format *report_format_for_file(const char *path, struct error *error);

/* Indented, with a final line break. */
void append_json(struct buffer *output, const json_t *document);
