#include "rules/places.h"

#include "snapshot/query.h"

#include <stdlib.h>
#include <string.h>

/* Stored text has no line feed. */
#define ANY_OF_ITS_KIND "\n"

static int compare_keys(const void *left, const void *right)
{
    const struct setting_key *a = left;
    const struct setting_key *b = right;
    int order = strcmp(a->text, b->text);
    return order != 0 ? order : (a->setting > b->setting) - (a->setting < b->setting);
}

static void add_key(struct arena *arena, struct places *places,
                    const struct written_setting *setting, const char *detail)
{
    if (detail)
        APPEND(arena, places->keys, {arena_printf(arena, "%s %s", setting->kind, detail), setting});
}

static void index_settings(struct arena *arena, struct places *places)
{
    FOR_EACH (setting, places->settings) {
        APPEND(arena, places->keys, {setting->kind, setting});
        add_key(arena, places, setting, setting->name);
        add_key(arena, places, setting, setting->value);
        add_key(arena, places, setting, setting->name || setting->value ? NULL : ANY_OF_ITS_KIND);
    }
    if (places->keys.count > 0)
        qsort(places->keys.items, places->keys.count, sizeof *places->keys.items, compare_keys);
}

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
    index_settings(arena, &places);
    return places;
}

static const struct written_setting *first_with(const struct places *places, const char *key)
{
    size_t low = 0;
    for (size_t high = places->keys.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(places->keys.items[middle].text, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < places->keys.count && text_equal(places->keys.items[low].text, key);
    return found ? places->keys.items[low].setting : NULL;
}

/* For an unknown result, a setting of which nothing is known may be any. */
static const struct written_setting *find_setting(const struct places *places, const char *key,
                                                  enum status status)
{
    const struct written_setting *named = first_with(places, key);
    if (status != STATUS_UNKNOWN)
        return named;
    CLEANUP(arena_free) struct arena arena = {0};
    const struct written_setting *blank = first_with(
        places, arena_printf(&arena, "%.*s " ANY_OF_ITS_KIND, (int)strcspn(key, " "), key));
    return blank && (!named || blank < named) ? blank : named;
}

void place_result(const struct places *places, struct strings wanted, struct result *result)
{
    FOR_EACH (key, wanted) {
        const struct written_setting *setting = find_setting(places, *key, result->status);
        if (!setting)
            continue;
        result->path = setting->path;
        result->line = setting->line;
        result->basis = "declared";
        if (result->status == STATUS_UNKNOWN && setting->doubt)
            result->message = setting->doubt;
        return;
    }
    result->path = places->path;
    result->line = places->line;
    if (wanted.count > 0)
        result->basis = "inferred";
}
