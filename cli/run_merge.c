/* --merge: snapshots and JSON reports, read one target at a time, into one report. */
#include "cli/run.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "formats/json_stream.h"
#include "formats/json_values.h"
#include "reports/stored.h"
#include "rules/evaluate.h"
#include "rules/path_search.h"
#include "scanner/mcp/settings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEITHER "neither a snapshot nor a JSON report of mcpaudit"
enum { MAX_FILES = 200000, MAX_DEPTH = 8, MAX_MESSAGES = 100000 };

struct merging {
    struct run *run;
    struct stored_reader stored;
    struct snapshot *snapshot; /* serves each target in turn */
    json_t *messages;          /* the failures and notes so far */

    /* Of the document that is being read. */
    const char *source;
    json_t *rest;
    size_t number; /* of the target, within the file */
};

static int judge_snapshot(struct arena *arena, struct merging *merging, json_t *tables,
                          struct audit *audit, struct error *error)
{
    struct run *run = merging->run;
    if (snapshot_from_json(merging->snapshot, tables, error) < 0)
        return -1;
    allow_runtimes(merging->snapshot, run->settings.mcp_runtimes);
    *audit = audit_of(arena, merging->snapshot);
    return rules_evaluate_compiled(arena, &run->compiled, merging->snapshot, &audit->results,
                                   error);
}

static int add_target(struct merging *merging, json_t *target, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct run *run = merging->run;
    struct audit audit;
    snapshot_clear(merging->snapshot);
    bool is_snapshot = json_at(target, "target") != NULL;
    int result = is_snapshot ? judge_snapshot(&scratch, merging, target, &audit, error)
                             : stored_audit(&scratch, &merging->stored, target, merging->snapshot,
                                            &audit, error);
    if (result < 0 ||
        ledger_waive(&run->arena, &run->ledger, merging->snapshot, audit.results, error) < 0)
        return -1;
    if (is_snapshot) {
        audit.paths = paths_find(&scratch, &run->compiled, audit.results);
        audit.graph = graph_find(&scratch, &run->compiled);
    }
    const char *source = merging->number > 1
                             ? arena_printf(&scratch, "%s #%zu", merging->source, merging->number)
                             : merging->source;
    return merger_add(&run->merger, &audit, source, error);
}

static bool is_news(struct merging *merging, const char *name, const char *message)
{
    CLEANUP(buffer_free) struct buffer key = {0};
    buffer_printf(&key, "%s\n%s", name, message);
    return json_object_size(merging->messages) < MAX_MESSAGES &&
           json_set_add(merging->messages, key.data);
}

static void record_failure(struct merging *merging, const char *name, const char *message)
{
    if (is_news(merging, name, message) || merging->run->report.failures.count == 0)
        run_record_failure(merging->run, name, message);
}

static int check_version(const json_t *rest, struct error *error)
{
    if (!json_at(rest, "schema_version") || !json_at(rest, "targets") ||
        (json_at(rest, "format") && !text_equal(json_text_at(rest, "format"), "mcpaudit-snapshot")))
        return error_set(error, NEITHER);
    if (json_integer_at(rest, "schema_version") != 1)
        return error_set(error, "this mcpaudit reads schema_version 1 only");
    return 0;
}

/* One that is broken costs only its own results. */
static int read_target(json_t *target, void *context, struct error *error)
{
    struct merging *merging = context;
    merging->number++;
    if (json_at(merging->rest, "schema_version") && check_version(merging->rest, error) < 0)
        return -1;
    if (add_target(merging, target, error) < 0) {
        error_wrap(error, "cannot merge '%.200s': target %zu", merging->source, merging->number);
        record_failure(merging, merging->source, error->message);
        snapshot_free(&merging->snapshot);
        merging->snapshot = snapshot_new();
    }
    return 0;
}

static void carry_over(struct merging *merging)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct run *run = merging->run;
    const json_t *errors = json_at(merging->rest, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const char *name = json_text_at(json_array_get(errors, i), "target");
        const char *message = json_text_at(json_array_get(errors, i), "message");
        record_failure(
            merging, name ? name : merging->source,
            arena_printf(&scratch, "%s: %s", merging->source, message ? message : "error"));
    }
    struct strings notes = json_strings_at(&scratch, merging->rest, "passed_over");
    FOR_EACH (note, notes)
        if (is_news(merging, "", *note))
            APPEND(&run->arena, run->report.notes, text_escape(&run->arena, span_of(*note)));
    const char *time = stored_time(&run->arena, merging->rest, "oldest_input");
    time = time ? time : stored_time(&run->arena, merging->rest, "scanned_at");
    run->report.oldest_input = timestamp_earlier(run->report.oldest_input, time);
}

static int finish_document(struct merging *merging, size_t targets, struct error *error)
{
    const char *profile = json_text_at(merging->rest, "profile");
    if (check_version(merging->rest, error) < 0)
        return -1;
    if (json_at(merging->rest, "format") && targets == 0)
        return error_set(error, "the snapshot holds no target");
    carry_over(merging);
    if (profile && !text_equal(profile, merging->run->options.profile))
        return error_set(error, "it was made under another profile; merge it with --profile %.32s",
                         profile);
    return 0;
}

/* An empty file is a node that did not report. */
static int read_documents(struct merging *merging, int fd, struct error *error)
{
    CLEANUP(json_stream_close) struct json_stream stream = {.fd = fd};
    merging->number = 0;
    if (json_stream_has_ended(&stream))
        return error_set(error, "it is empty");
    while (!json_stream_has_ended(&stream)) {
        json_auto_t *rest = must_have(json_object());
        size_t before = merging->number;
        merging->rest = rest;
        if (json_stream_next(&stream, "targets", read_target, merging, rest, error) < 0 ||
            finish_document(merging, merging->number - before, error) < 0)
            return -1;
    }
    return 0;
}

static void merge_path(struct merging *merging, const char *path, int depth);

/* Links to folders are not followed, and a hidden name is someone's temporary file. */
// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static int read_folder(struct merging *merging, const char *path, int depth, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings names = {0};
    if (depth > MAX_DEPTH)
        return error_set(error, "more than the limit of %d folders deep", MAX_DEPTH);
    if (file_list(&scratch, AT_FDCWD, path, MAX_FILES, &names, error) < 0)
        return -1;
    size_t found = 0;
    FOR_EACH (name, names) {
        const char *inner = path_join(&scratch, path, *name);
        struct stat file;
        bool is_folder = lstat(inner, &file) == 0 && S_ISDIR(file.st_mode);
        if (text_matches(*name, ".* *.sarif.json") ||
            (!is_folder && !text_matches(*name, "*.json *.snapshot")))
            continue;
        merge_path(merging, inner, depth + 1);
        found++;
    }
    return found > 0 ? 0 : error_set(error, "it has no file that ends in .json or .snapshot");
}

// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static int read_path(struct merging *merging, const char *path, int depth, struct error *error)
{
    if (text_equal(path, "-"))
        return read_documents(merging, STDIN_FILENO, error);
    /* A FIFO that the user names is waited for; one that lies in a folder is not. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (depth > 0 ? O_NONBLOCK : 0));
    struct stat file;
    if (fd < 0 || fstat(fd, &file) < 0)
        return error_errno(error, "cannot be read");
    if (S_ISDIR(file.st_mode))
        return read_folder(merging, path, depth, error);
    if (depth > 0 && !S_ISREG(file.st_mode))
        return error_set(error, "it is not a regular file");
    return read_documents(merging, fd, error);
}

// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static void merge_path(struct merging *merging, const char *path, int depth)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct error error;
    merging->source = text_escape(&scratch, span_of(path));
    if (read_path(merging, path, depth, &error) == 0)
        return;
    error_wrap(&error, "cannot merge '%.200s'", path);
    record_failure(merging, path, error.message);
}

void run_merge(struct run *run)
{
    json_auto_t *messages = must_have(json_object());
    struct merging merging = {.run = run,
                              .stored = {.arena = &run->arena, .today = run->ledger.today},
                              .snapshot = snapshot_new(),
                              .messages = messages};
    stored_reader_open(&merging.stored, &run->report.rules);
    run->compiled.rules = run->report.rules;
    FOR_EACH (path, run->options.targets)
        merge_path(&merging, *path, 0);
    snapshot_free(&merging.snapshot);
    merger_finish(&run->merger, &run->report);
    FOR_EACH (audit, run->report.audits) {
        baseline_mark(&run->baseline, audit->results);
        if (audit_verdict(&run->report, audit) == VERDICT_ERROR)
            run_complain(run, arena_printf(&run->arena,
                                           "not all of '%s' was read; accept that with "
                                           "--allow-incomplete",
                                           audit->origin.name));
    }
}
