/* mcpaudit: targets to snapshots, snapshots to results, results to reports. */
#include "base/file.h"
#include "base/timestamp.h"
#include "cli/run.h"
#include "reports/catalogue.h"
#include "reports/layout.h"
#include "rules/sql.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct text_style terminal_style(bool verbose)
{
    struct text_style style = {.verbose = verbose};
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) {
        style.width = window.ws_col >= 40 ? window.ws_col : 0;
        style.colour = span_of(getenv("NO_COLOR")).size == 0 && !text_equal(getenv("TERM"), "dumb");
    }
    return style;
}

static int load_rules(struct run *run, struct rules *rules, struct error *error)
{
    if (rules_load_builtin(&run->arena, rules, error) < 0)
        return -1;
    size_t builtin = rules->count;
    FOR_EACH (path, run->options.rule_paths)
        if (rules_load_path(&run->arena, *path, rules, error) < 0)
            return -1;
    if (rules_check(*rules, builtin, error) < 0 ||
        rules_select(&run->arena, *rules, run->options.profile, &run->report.rules, error) < 0)
        return -1;

    size_t left_out = 0;
    for (size_t i = builtin; i < rules->count; i++)
        left_out += !rules_find(run->report.rules, rules->items[i].id);
    if (left_out > 0 && !run->options.explain)
        run_complain(run, arena_printf(&run->arena,
                                       "the profile '%s' leaves out %zu of the rules from --rules",
                                       run->options.profile, left_out));
    return 0;
}

static int answer_query(struct run *run, struct error *error)
{
    if (!text_matches(run->options.format, "text json"))
        return error_set(error, "--query prints text or json");
    run_scan(run);
    json_auto_t *all = must_have(json_array());
    FOR_EACH (snapshot, run->snapshots) {
        json_auto_t *rows = query_rows(*snapshot, run->options.query, error);
        if (!rows)
            return error_wrap(error, "--query");
        json_array_extend(all, rows);
    }
    if (text_equal(run->options.format, "json"))
        append_json(&run->output, all);
    else
        append_table(&run->output, all);
    return 0;
}

static int open_targets(struct run *run, struct error *error)
{
    if (settings_load(&run->arena, &run->options, &run->settings, error) < 0)
        return -1;
    struct target_options options = {
        .no_local_config = run->options.no_local_config,
        .strict = run->options.strict,
        .start = run->options.start,
        .platform = run->options.platform,
        .ignored = run->settings.ignored,
        .loaded_seccomp = run->options.loaded_seccomp,
        .helper = run->options.helper,
        .helper_image = run->options.helper_image,
        .all = run->options.all,
        .filter = {run->options.names, run->options.labels, .agents = run->options.agents}};
    FOR_EACH (name, run->options.targets)
        APPEND(&run->arena, run->targets, {*name, &run->settings.egress, .options = options});
    /* The rules load meanwhile. What has effects waits until the whole command is known to be
     * valid. */
    if (!run->settings.egress.probe && !options.start && !options.loaded_seccomp &&
        !options.helper && !run->options.merge)
        target_start_early(run->targets.items);
    return 0;
}

/* By the clock, so that SOURCE_DATE_EPOCH cannot keep a waiver from expiring. */
static const char *today_in_utc(struct arena *arena)
{
    return arena_copy(arena, timestamp_of_clock(arena), sizeof "2027-06-30" - 1);
}

static int set_up_gate(struct run *run, struct rules rules, struct error *error)
{
    const struct options *options = &run->options;
    struct report *report = &run->report;
    report->gate = run->settings.gate;
    report->profile = options->profile;
    report->standard = standard_of(options->profile);
    report->allow_incomplete = options->allow_incomplete;
    report->has_baseline = options->baseline != NULL;
    run->ledger = (struct ledger){.known = rules,
                                  .selected = report->rules,
                                  .today = today_in_utc(&run->arena),
                                  .ignore_comments = options->no_local_config,
                                  .settings = run->settings.waivers};
    if (options->baseline &&
        baseline_load(&run->arena, options->baseline, &run->baseline, error) < 0)
        return error_wrap(error, "--baseline");
    return ledger_open(&run->ledger, error);
}

static int dispatch(struct run *run, struct error *error)
{
    const struct options *options = &run->options;
    if (options->help || options->version) {
        buffer_append_text(&run->output, options->help ? usage : "mcpaudit " MCPAUDIT_VERSION "\n");
        return 0;
    }
    struct rules rules = {0};
    run->report.style = terminal_style(options->verbose);
    if ((options->targets.count > 0 && open_targets(run, error) < 0) ||
        load_rules(run, &rules, error) < 0)
        return -1;
    if (options->list_rules)
        return write_rule_list(run->report.rules, options->format, &run->output, error);
    if (options->explain)
        return write_explanation(rules, options->explain, run->report.style, &run->output, error);
    if (options->targets.count == 0) {
        fprintf(stderr, "%s\n", usage);
        return error_set(error, "name a target");
    }

    if (set_up_gate(run, rules, error) < 0)
        return -1;
    return options->query ? answer_query(run, error) : run_report(run, error);
}

static int flush_output(const struct run *run, struct error *error)
{
    struct span output = {buffer_text(&run->output), run->output.size};
    /* A reader that has seen enough, such as head(1), leaves the verdict as it is. */
    if (file_write_fd(STDOUT_FILENO, output, error) < 0 && error->code != EPIPE)
        return error_wrap(error, "standard output");
    return 0;
}

int main(int argc, char **argv)
{
    CLEANUP(run_free) struct run run = {0};
    struct error error;
    signal(SIGPIPE, SIG_IGN);
    if (options_parse(&run.arena, argc, argv, &run.options, &error) < 0 ||
        dispatch(&run, &error) < 0 || flush_output(&run, &error) < 0) {
        run_complain(&run, error.message);
        return VERDICT_ERROR;
    }
    return run.failed_to_write ? VERDICT_ERROR : (int)report_verdict(&run.report);
}
