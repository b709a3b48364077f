#include "scanner/files/waivers.h"

#include "formats/json_values.h"

enum { MAX_ROWS = 200000 };

int gather_waivers(struct reading *reading, const char *path, struct span text, struct error *error)
{
    FOR_EACH (waiver, reading->waivers)
        if (text_equal(waiver->path, path))
            return 0;
    return waiver_comments_read(reading->arena, arena_strdup(reading->arena, path), text,
                                &reading->waivers, error);
}

json_t *waivers_to_json(const struct reading *reading)
{
    json_t *array = must_have(json_array());
    FOR_EACH (waiver, reading->waivers)
        json_array_append_new(
            array, json_pack("{so so so so so so sI sI}", "rule", json_text(waiver->rule), "reason",
                             json_text(waiver->reason), "subject", json_text(waiver->subject),
                             "expires", json_text(waiver->expires), "problem",
                             json_text(waiver->problem), "path", json_text(waiver->path), "line",
                             (json_int_t)waiver->line, "covers", (json_int_t)waiver->covers));
    return array;
}

int waivers_from_json(struct reading *reading, const json_t *json, struct error *error)
{
    if (json_array_size(json) * reading->workloads.count > MAX_ROWS)
        return error_set(error, "its waivers times its containers are over the limit of %d",
                         MAX_ROWS);
    struct arena *arena = reading->arena;
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json, index, entry) {
        if (!json_text_at(entry, "path"))
            return error_set(error, "the parser's answer has a waiver with no file");
        APPEND(arena, reading->waivers,
               {.rule = json_copy_text(arena, entry, "rule"),
                .reason = json_copy_text(arena, entry, "reason"),
                .subject = json_copy_text(arena, entry, "subject"),
                .expires = json_copy_text(arena, entry, "expires"),
                .problem = json_copy_text(arena, entry, "problem"),
                .path = json_copy_text(arena, entry, "path"),
                .line = (size_t)json_integer_at(entry, "line"),
                .covers = (size_t)json_integer_at(entry, "covers")});
    }
    return 0;
}

int record_waivers(struct scan *scan, struct waiver_comments waivers, struct error *error)
{
    FOR_EACH (waiver, waivers)
        ADD_ROW(scan->snapshot, "waivers", text_column("rule", waiver->rule),
                text_column("subject", waiver->subject), text_column("reason", waiver->reason),
                text_column("expires", waiver->expires), text_column("problem", waiver->problem),
                text_column("path", waiver->path), number_column("line", (int64_t)waiver->line),
                number_column("covers", (int64_t)waiver->covers));
    return snapshot_check(scan->snapshot, error);
}
