#include "rules/places.h"

#include "snapshot/query.h"

#include <string.h>

struct places places_read(struct arena *arena, const struct snapshot *snapshot)
{
    struct places places = {.path = snapshot_value(snapshot, arena, "SELECT path FROM target")};
    CLEANUP(query_close) struct query row = {0};
    struct error ignored; /* a result with no better line keeps the target's */
    uint64_t line = 0;
    if (!places.path)
        return places;
    if (text_to_number(snapshot_value(snapshot, arena, "SELECT line FROM target"), 10, &line))
        places.line = (int64_t)line;
    if (query_open_own(
            &row, snapshot,
            "SELECT kind, name, value, doubt, path, line FROM settings WHERE path > '' AND "
            "basis = 'declared' AND kind <> 'step' ORDER BY rowid DESC",
            &ignored) < 0)
        return places;
    while (query_next(&row, &ignored) > 0)
        APPEND(arena, places.settings,
               {query_text(&row, arena, 0), query_text(&row, arena, 1), query_text(&row, arena, 2),
                query_text(&row, arena, 3), query_text(&row, arena, 4),
                sqlite3_column_int64(row.statement, 5)});
    return places;
}

/* For an unknown result, a setting of which nothing is known may be any. */
static bool is_wanted(const struct written_setting *setting, const char *wanted, enum status status)
{
    if (!text_starts_with(wanted, setting->kind))
        return false;
    const char *rest = wanted + strlen(setting->kind);
    if (*rest != ' ')
        return !*rest;
    return text_equal(rest + 1, setting->name) || text_equal(rest + 1, setting->value) ||
           (status == STATUS_UNKNOWN && !setting->name && !setting->value);
}

void place_result(const struct places *places, struct strings wanted, struct result *result)
{
    FOR_EACH (key, wanted) {
        FOR_EACH (setting, places->settings) {
            if (is_wanted(setting, *key, result->status)) {
                result->path = setting->path;
                result->line = setting->line;
                result->basis = "declared";
                if (result->status == STATUS_UNKNOWN && setting->doubt)
                    result->message = setting->doubt;
                return;
            }
        }
    }
    result->path = places->path;
    result->line = places->line;
    if (wanted.count > 0)
        result->basis = "inferred";
}
