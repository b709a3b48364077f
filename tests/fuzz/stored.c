/* Targets for what is stored and read again: reports, snapshots and images. */
#include "tests/fuzz/targets.h"

#include "engine/go_json.h"
#include "formats/history.h"
#include "formats/image_json.h"
#include "formats/json_stream.h"
#include "reports/merge.h"
#include "reports/stored.h"
#include "scanner/image/tar.h"
#include "snapshot/json.h"

#include <string.h>
#include <unistd.h>

/* A new one would take most of each run's time. */
static struct snapshot *empty_snapshot(void)
{
    static struct snapshot *snapshot;
    if (!snapshot)
        snapshot = snapshot_new();
    snapshot_clear(snapshot);
    return snapshot;
}

static void check_formats(const struct report *report)
{
    static report_writer *const writers[] = {write_text,     write_json,  write_sarif,
                                             write_markdown, write_junit, write_prometheus,
                                             write_html};
    FOR_EACH_IN_TABLE (write, writers) {
        CLEANUP(buffer_free) struct buffer output = {0};
        struct error error;
        REQUIRE((*write)(report, &output, &error) == 0);
        REQUIRE(!strpbrk(buffer_text(&output), "\033\r\b"));
        json_auto_t *document = json_loads(buffer_text(&output), 0, NULL);
        REQUIRE(document || (*write != write_json && *write != write_sarif));
    }
}

static int collect_item(json_t *item, void *items, struct error *error)
{
    (void)error;
    return json_array_append(items, item);
}

/* The stream gives the items that jansson finds in the whole. */
static void check_stream(struct arena *arena, struct span input, const json_t *targets)
{
    const char *text = arena_printf(arena, "{\"targets\": %s}", input.data);
    CLEANUP(json_stream_close) struct json_stream stream = {.fd = -1, .unread = span_of(text)};
    json_auto_t *items = must_have(json_array());
    json_auto_t *rest = must_have(json_object());
    struct error error;
    if (json_stream_next(&stream, "targets", collect_item, items, rest, &error) > 0)
        REQUIRE(!json_is_array(targets) || json_equal(items, targets));
}

/* A report's list of targets, on the way that --merge takes it. */
void fuzz_report(struct arena *arena, struct span input)
{
    json_auto_t *targets = json_loadb(input.data, input.size, 0, NULL);
    check_stream(arena, input, targets);
    if (json_array_size(targets) == 0)
        return;
    struct rule own = {.id = "t.own", .title = "Own", .why = "", .fix = ""};
    struct report report = {.rules = {.items = &own, .count = 1}, .profile = "default"};
    struct stored_reader reader = {.arena = arena, .today = "2027-01-01"};
    CLEANUP(merger_free) struct merger merger = {0};
    struct error error;
    stored_reader_open(&reader, &report.rules);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *target = json_array_get(targets, i);
        struct audit audit;
        if (stored_audit(arena, &reader, target, empty_snapshot(), &audit, &error) < 0 ||
            merger_add(&merger, &audit, "report", &error) < 0)
            return;
    }
    merger_finish(&merger, &report);
    check_formats(&report);
}

/* One target's tables. What was read can be written, and read again. */
void fuzz_snapshot(struct arena *arena, struct span input)
{
    (void)arena;
    json_auto_t *tables = json_loadb(input.data, input.size, 0, NULL);
    if (!tables)
        return;
    struct snapshot *snapshot = empty_snapshot();
    struct error error;
    if (snapshot_from_json(snapshot, tables, &error) < 0)
        return;
    json_auto_t *saved = snapshots_to_json((struct snapshots){&snapshot, 1}, &error);
    json_t *target = json_array_get(json_object_get(saved, "targets"), 0);
    REQUIRE(target && snapshot_from_json(empty_snapshot(), target, &error) == 0);
}

void fuzz_image_json(struct arena *arena, struct span input)
{
    struct error error;
    json_decref(image_listing_parse(arena, input, &error));
    json_decref(image_config_parse(arena, input, &error));
    json_decref(go_json_parse(input));
    struct setting step = history_step(arena, input.data);
    REQUIRE(step.name && step.value);
}

void fuzz_layer(struct arena *arena, struct span input)
{
    static struct libarchive library;
    struct error error;
    REQUIRE(library.read_next_header || libarchive_load(&library, &error) == 0);

    int ends[2];
    REQUIRE(pipe(ends) == 0 && close(ends[1]) == 0);
    struct tar *tar = arena_alloc(arena, sizeof *tar);
    tar->library = &library;
    tar->fd = ends[0];
    tar->taken = input;
    struct record entry;
    while (tar_next(tar, arena, &entry, &error) > 0)
        REQUIRE(entry.path[0] == '/' && !strstr(entry.path, "/../") &&
                !text_ends_with(entry.path, "/.."));
    tar_close(tar);
    close(ends[0]);
}
