/* An audit, and its reports in each format that was asked for. */
#include "base/file.h"
#include "base/staged_file.h"
#include "base/timestamp.h"
#include "cli/run.h"
#include "reports/fixes.h"
#include "reports/history.h"
#include "reports/json.h"
#include "reports/layout.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is left in `output` has yet to be written to `fd`. */
static int write_report(const struct report_format *format, const struct report *report, int fd,
                        struct buffer *output, struct error *error)
{
    return format->write == write_json ? write_json_through(report, fd, output, error)
                                       : format->write(report, output, error);
}

static int write_file(struct run *run, const char *path, struct error *error)
{
    CLEANUP(buffer_free) struct buffer content = {0};
    CLEANUP(staged_file_close) struct staged_file file = STAGED_FILE_INIT;
    struct report plain = run->report;
    plain.style = (struct text_style){.verbose = run->options.verbose, .in_file = true};
    const struct report_format *format = report_format_for_file(path, error);
    if (staged_file_open(&run->arena, path, &file, error) < 0)
        return -1;
    /* The node exporter runs as another user. */
    if (format->write == write_prometheus && fchmod(file.fd, 0644) < 0)
        return error_errno(error, "%s", path);
    if (write_report(format, &plain, file.fd, &content, error) < 0 ||
        file_write_fd(file.fd, (struct span){buffer_text(&content), content.size}, error) < 0)
        return error_wrap(error, "%s", path);
    return staged_file_commit(&file, error);
}

static bool shows_edits(const struct run *run, const struct report_format *format)
{
    return text_matches(format->name, "json sarif") ||
           (text_equal(format->name, "text") && run->options.verbose);
}

/* Standard output is for the patch alone. */
static void tell_of_dry_run(const struct run *run)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    append_fix_account(&text, (struct text_style){0}, &run->fix);
    fputs(buffer_text(&text), stderr);
}

/* The formats' names have been checked. */
static bool writes_with(const struct run *run, report_writer *writer)
{
    struct error unused;
    bool found = report_format_named(run->options.format, &unused)->write == writer;
    FOR_EACH (path, run->options.outputs)
        found |= report_format_for_file(*path, &unused)->write == writer;
    return found;
}

/* A plain report has no time, so that the same facts give the same bytes. */
static int set_up_times(struct run *run, struct error *error)
{
    const struct options *options = &run->options;
    struct report *report = &run->report;
    report->has_all_replicas =
        options->merge || (options->all && options->names.count + options->labels.count == 0);
    if (!options->history && !options->all && !writes_with(run, write_prometheus) &&
        !writes_with(run, write_html))
        return 0;
    report->scanned_at = timestamp_now(&run->arena, error);
    if (!report->scanned_at)
        return -1;
    if (options->history &&
        baseline_load_if_any(&run->arena, options->history, &run->history, error) < 0)
        return error_wrap(error, "--history");
    report->only_changes = run->history.exists;
    return 0;
}

int run_report(struct run *run, struct error *error)
{
    const struct report_format *format = report_format_named(run->options.format, error);
    if (!format)
        return -1;
    bool with_edits = shows_edits(run, format);
    bool saves_snapshots = format->reads_snapshots;
    FOR_EACH (path, run->options.outputs) {
        const struct report_format *file_format = report_format_for_file(*path, error);
        if (!file_format)
            return -1;
        with_edits |= shows_edits(run, file_format);
        saves_snapshots |= file_format->reads_snapshots;
    }
    bool asks_fixers = !run->options.all && (run->options.fix || with_edits);
    run->drops_snapshots = !saves_snapshots && !asks_fixers;

    if (run->options.merge && writes_with(run, write_snapshot))
        return error_set(error, "--merge makes a report; it cannot save a snapshot");
    if (set_up_times(run, error) < 0)
        return -1;
    if (!run->options.fix)
        run_audit(run);
    else if (run_fix(run, error) < 0)
        return -1;
    if (run->options.history || run->options.baseline)
        report_compare(&run->arena, &run->report,
                       run->options.history ? &run->history : &run->baseline);
    if (with_edits && !run->options.merge)
        run_preview_fixes(run);

    /* One report that cannot be written must not cost the others. */
    FOR_EACH (path, run->options.outputs) {
        if (write_file(run, *path, error) < 0) {
            run_complain(run, error->message);
            run->failed_to_write = true;
        }
    }
    if (!run->options.dry_run)
        return write_report(format, &run->report, run->options.merge ? STDOUT_FILENO : -1,
                            &run->output, error);
    tell_of_dry_run(run);
    return 0;
}
