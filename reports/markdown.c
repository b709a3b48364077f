/* GitHub's Markdown, for a job summary: the verdict, one table of the findings that fail the gate,
 * and the rest folded away. */
#include "reports/findings.h"
#include "reports/fixes.h"
#include "reports/history.h"
#include "reports/paths.h"

#include <ctype.h>
#include <string.h>

/* GitHub drops a summary of over 1 MiB. */
#define MAX_TABLE_SIZE (960 * KIB / TABLE_COUNT)
enum { MAX_CELL = 500 };

struct table {
    const char *title, *columns;
    bool folded;
    struct buffer rows;
    size_t count, left_out;
};

enum {
    ERRORS,
    NEW,
    GONE,
    PATHS,
    STOPPING,
    FIXED,
    LEFT,
    AFTER_FIX,
    IDLE_WAIVERS,
    OTHERS,
    UNCHECKED,
    WAIVED,
    TARGETS,
    MANUAL,
    TABLE_COUNT
};

struct summary {
    struct arena *arena;
    const struct report *report;
    struct table tables[TABLE_COUNT];
};

static bool is_plain_word(const char *word, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)word[i]) && !strchr(",.;'\"()-/=+%?", word[i]) &&
            !(word[i] == ':' && i == size - 1))
            return false;
    return !memmem(word, size, "www.", strlen("www."));
}

/* A backslash does not keep GitHub from making a link, a mention or an emoji of a word. Only a
 * code span does, so every word that is not plain goes into one. */
static void append_cell(struct buffer *row, const char *text)
{
    size_t size = strnlen(text, MAX_CELL);
    while ((text[size] & 0xc0) == 0x80)
        size--;
    buffer_append_text(row, "| ");
    for (const char *c = text, *end = text + size; c < end;) {
        size_t word = strcspn(c, " |`");
        word = word < (size_t)(end - c) ? word : (size_t)(end - c);
        if (word > 0)
            buffer_printf(row, is_plain_word(c, word) ? "%.*s" : "`%.*s`", (int)word, c);
        else
            buffer_append_text(row, *c == ' ' ? " " : *c == '|' ? "&#124;" : "&#96;");
        c += word > 0 ? word : 1;
    }
    buffer_append_text(row, text[size] ? " ... " : " ");
}

/* `cells` ends in NULL. */
static void add_row(struct table *table, const char *const *cells)
{
    table->count++;
    if (table->rows.size > MAX_TABLE_SIZE) {
        table->left_out++;
        return;
    }
    for (; *cells; cells++)
        append_cell(&table->rows, *cells);
    buffer_append_text(&table->rows, "|\n");
}
#define ADD_CELLS(table, ...) add_row(table, (const char *const[]){__VA_ARGS__, NULL})

static void append_rows(struct buffer *output, const struct table *table)
{
    if (table->count == 0)
        return;
    buffer_printf(output,
                  table->folded ? "\n<details><summary>%s (%zu)</summary>\n" : "\n### %s (%zu)\n",
                  table->title, table->count);
    buffer_printf(output, "\n| %s |\n|---|", table->columns);
    for (const char *c = table->columns; *c; c++)
        buffer_append_text(output, *c == '|' ? "---|" : "");
    buffer_printf(output, "\n%s", buffer_text(&table->rows));
    if (table->left_out > 0)
        buffer_printf(output, "\nAnd %zu more, which the JSON report has.\n", table->left_out);
    if (table->folded)
        buffer_append_text(output, "\n</details>\n");
}

static void add_group(struct summary *summary, const struct audit *audit, const struct group *group)
{
    const struct origin *origin = &audit->origin;
    struct arena *arena = summary->arena;
    const struct result *worst = group->results.items[0];
    const struct result *leader = group_leader(group);
    const char *severity =
        arena_printf(arena, "%s%s", severity_name(worst->severity), worst->known ? " (known)" : "");
    const char *where = result_place_text(arena, origin, leader);
    if (where && !text_equal(origin->name, origin->path))
        where = arena_printf(arena, "%s %s", origin->name, where);
    const char *text = group_evidence(arena, origin, group);
    const char *last = group->fix;
    size_t table = gate_stops(summary->report->gate, worst) ? STOPPING : OTHERS;
    if (worst->status == STATUS_WAIVED) {
        table = WAIVED;
        last = waiver_terms(arena, leader->waiver);
    } else if (worst->status == STATUS_UNKNOWN) {
        table = table == STOPPING ? STOPPING : UNCHECKED;
        text = arena_printf(arena, "Not checked: %s", leader->message);
        last = "";
    }
    const char *remark = group_remark(arena, audit, group);
    if (remark && !(summary->report->has_baseline && !summary->report->scanned_at &&
                    audit->replicas.count == 0))
        severity = arena_printf(arena, "%s (%s)", severity, remark);
    if (summary->report->only_changes && worst->status == STATUS_FAIL &&
        text_starts_with(remark, "new"))
        ADD_CELLS(&summary->tables[NEW], severity_name(worst->severity),
                  where ? where : origin->name, group_rules(arena, summary->report, group), text);
    ADD_CELLS(&summary->tables[table], severity, where ? where : origin->name,
              group_rules(arena, summary->report, group), text, table == UNCHECKED ? NULL : last);
}

/* The worst first over all targets, so that it is the least that a full table leaves out. */
static void add_results(struct summary *summary, enum status status)
{
    struct entry {
        const struct audit *audit;
        const struct group *group;
    };
    struct arena *arena = summary->arena;
    ARRAY_OF(struct entry) by_severity[SEVERITY_NEVER] = {0};
    FOR_EACH (audit, summary->report->audits) {
        struct groups groups =
            group_results(arena, audit->results, status, summary->report->style.verbose);
        FOR_EACH (group, groups)
            APPEND(arena, by_severity[group->results.items[0]->severity], {audit, group});
    }
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--)
        FOR_EACH (entry, by_severity[severity])
            add_group(summary, entry->audit, entry->group);
}

/* A row for the path, and one for each step. Only the first is counted. */
static void add_path(struct summary *summary, const struct audit *audit,
                     const struct exposure_path *path)
{
    struct arena *arena = summary->arena;
    struct table *table = &summary->tables[PATHS];
    ADD_CELLS(table, severity_name(path->severity), audit_fact(arena, audit, "name"),
              path_heading(arena, path), path->fix);
    struct table steps = {0};
    FOR_EACH (step, path->steps)
        ADD_CELLS(&steps, "", "",
                  arena_printf(arena, "%td. %s", step - path->steps.items + 1,
                               path_step_text(arena, (struct text_style){0}, step)),
                  "");
    if (table->left_out == 0)
        buffer_append_text(&table->rows, buffer_text(&steps.rows));
    buffer_free(&steps.rows);
}

static void add_paths(struct summary *summary)
{
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--)
        FOR_EACH (audit, summary->report->audits)
            FOR_EACH (path, audit->paths)
                if ((int)path->severity == severity &&
                    (!path->waived || summary->report->style.verbose))
                    add_path(summary, audit, path);
}

static void add_target(struct summary *summary, const struct audit *audit)
{
    struct arena *arena = summary->arena;
    struct origin origin = audit->origin;
    struct tally tally = {0};
    tally_add(&tally, audit->results);
    enum verdict verdict = audit_verdict(summary->report, audit);
    const char *label = target_label(arena, &origin);
    const char *replicas = replicas_text(arena, audit);
    ADD_CELLS(&summary->tables[TARGETS],
              replicas ? arena_printf(arena, "%s (%s)", label, replicas) : label,
              verdict_word(summary->report, verdict),
              arena_printf(arena, "%.3g", results_score(audit->results)),
              tally_failures(arena, &tally));
    if (verdict == VERDICT_ERROR)
        ADD_CELLS(&summary->tables[ERRORS], label, audit_fact(arena, audit, "incomplete"));
}

static void add_fix(struct summary *summary, const struct fix_account *account)
{
    struct arena *arena = summary->arena;
    FOR_EACH (repair, account->repairs)
        ADD_CELLS(&summary->tables[repair->state <= REPAIR_PLANNED ? FIXED : LEFT],
                  repair_place(arena, repair), repair_standing(repair), repair_text(arena, repair));
    FOR_EACH (note, account->notes)
        ADD_CELLS(&summary->tables[AFTER_FIX], "Note", *note);
    FOR_EACH (command, account->undo)
        ADD_CELLS(&summary->tables[AFTER_FIX], "To undo", *command);
}

static void add_past(struct summary *summary, struct past_findings findings)
{
    FOR_EACH (past, findings)
        if (past->is_news || summary->report->style.verbose)
            ADD_CELLS(
                &summary->tables[GONE], severity_name(past->severity), past->target, past->rule,
                past->message, fate_text(past->fate),
                arena_printf(summary->arena, "%.10s", past->first_seen ? past->first_seen : ""));
}

static void fill_tables(struct summary *summary)
{
    const struct report *report = summary->report;
    FOR_EACH (failure, report->failures)
        ADD_CELLS(&summary->tables[ERRORS], failure->name, failure->message);
    FOR_EACH (note, report->notes)
        ADD_CELLS(&summary->tables[ERRORS], "", *note);
    FOR_EACH (audit, report->audits)
        add_target(summary, audit);
    if (report->fix)
        add_fix(summary, report->fix);
    if (report->changes) {
        add_past(summary, report->changes->fixed);
        add_past(summary, report->changes->unconfirmed);
    }
    add_paths(summary);
    add_results(summary, STATUS_FAIL);
    add_results(summary, STATUS_UNKNOWN);
    add_results(summary, STATUS_WAIVED);
    FOR_EACH (waiver, report->idle_waivers)
        ADD_CELLS(&summary->tables[IDLE_WAIVERS],
                  place_text(summary->arena, (struct place){waiver->file, waiver->line}),
                  idle_waiver_message(summary->arena, waiver));
    if (report->standard)
        FOR_EACH (control, report->standard->manual)
            ADD_CELLS(&summary->tables[MANUAL], control->id, control->check);
}

#define FINDING_COLUMNS "Severity | Where | Rule | Finding"

int write_markdown(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    CLEANUP(arena_free) struct arena arena = {0};
    struct summary summary = {
        &arena,
        report,
        {
            [ERRORS] = {.title = "Not audited", .columns = "Target | Why"},
            [NEW] = {.title = "New", .columns = FINDING_COLUMNS},
            [GONE] = {.title = "No longer seen", .columns = FINDING_COLUMNS " | Why | First seen"},
            [PATHS] = {.title = "Exposure paths",
                       .columns = "Severity | Where | Path | Cheapest fix"},
            [STOPPING] = {.title = "Failing the gate", .columns = FINDING_COLUMNS " | Fix"},
            [FIXED] = {.title = "Changes", .columns = "Target | State | Change"},
            [LEFT] = {.title = "Left as it is", .columns = "Target | State | Change"},
            [AFTER_FIX] = {.title = "After the fix", .columns = "What | Detail"},
            [IDLE_WAIVERS] = {.title = "Waivers that did nothing", .columns = "Where | Why"},
            [OTHERS] = {"Other findings", FINDING_COLUMNS " | Fix", .folded = true},
            [UNCHECKED] = {"Could not be checked", FINDING_COLUMNS, .folded = true},
            [WAIVED] = {"Waived", FINDING_COLUMNS " | Reason", .folded = true},
            [TARGETS] = {"Targets", "Target | Verdict | Score | Findings", .folded = true},
            [MANUAL] = {"Controls that no scanner can decide", "Control | Check that",
                        .folded = true},
        }};
    fill_tables(&summary);

    buffer_printf(output, "## mcpaudit: %s\n\n%s.\n", verdict_word(report, report_verdict(report)),
                  report_summary(&arena, report));
    if (report->changes)
        buffer_printf(output, "\n%s.\n", changes_summary(&arena, report));
    if (report->standard && report->standard->not_covered)
        buffer_printf(output, "\n%s. %s.\n", report->standard->title,
                      report->standard->not_covered);
    FOR_EACH_IN_TABLE (table, summary.tables) {
        append_rows(output, table);
        buffer_free(&table->rows);
    }
    return 0;
}
