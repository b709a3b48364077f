#include "rules/waiver.h"

#include "base/buffer.h"
#include "formats/waiver_comments.h"
#include "rules/index.h"
#include "rules/origin.h"
#include "snapshot/query.h"

#include <fnmatch.h>
#include <string.h>

const char *waiver_state_name(enum waiver_state state)
{
    static const char *const names[] = {"used",    "ignored", "malformed",
                                        "expired", "unused",  "other-profile"};
    return names[state];
}

static int read_waiver(struct arena *arena, const struct yaml *node, struct waiver *waiver,
                       struct error *error)
{
    const struct {
        const char *key;
        const char **text;
    } texts[] = {
        {"rule", &waiver->rule}, {"target", &waiver->target}, {"subject", &waiver->subject},
        {"path", &waiver->path}, {"reason", &waiver->reason}, {"expires", &waiver->expires},
    };
    if (yaml_expect_keys(node, "rule target subject path reason expires", error) < 0)
        return -1;
    FOR_EACH_IN_TABLE (entry, texts)
        if (yaml_get_text(node, entry->key, entry->text, error) < 0)
            return -1;
    const char *problem = waiver->rule ? waiver_terms_problem(waiver->reason, waiver->expires)
                                       : "a waiver needs a rule";
    if (problem)
        return error_set(error, "line %zu: %s", node->line, problem);
    FOR_EACH_IN_TABLE (entry, texts)
        if (*entry->text)
            *entry->text = rule_prose(arena, *entry->text);
    return 0;
}

int waivers_read(struct arena *arena, const char *file, const struct yaml *list,
                 struct waivers *waivers, struct error *error)
{
    if (!list || list->kind == YAML_KIND_NULL)
        return 0;
    if (list->kind != YAML_KIND_LIST)
        return error_set(error, "line %zu: 'waivers' takes a list of {rule, reason, ...}",
                         list->line);
    file = text_escape(arena, span_of(file));
    FOR_EACH (node, list->children) {
        struct waiver waiver = {.file = file, .line = (int64_t)node->line};
        if (read_waiver(arena, node, &waiver, error) < 0)
            return -1;
        APPEND(arena, *waivers, waiver);
    }
    return 0;
}

/* A name that is copied from a report fits, even if it has brackets or backslashes. */
static bool fits(const char *glob, const char *text)
{
    return !glob || text_equal(glob, text) || (text && fnmatch(glob, text, 0) == 0);
}

static bool names_any(const struct waiver *waiver, struct rules rules)
{
    FOR_EACH (rule, rules)
        if (fits(waiver->rule, rule->id))
            return true;
    return false;
}

/* Gives it the state that it has until it covers something. */
static int admit(const struct ledger *ledger, struct waiver *waiver, struct error *error)
{
    if (!names_any(waiver, ledger->known) && !rules_require(ledger->known, waiver->rule, error))
        return -1;
    if (waiver->expires && strcmp(waiver->expires, ledger->today) < 0)
        waiver->state = WAIVER_EXPIRED;
    else
        waiver->state = names_any(waiver, ledger->selected) ? WAIVER_UNUSED : WAIVER_OTHER_PROFILE;
    return 0;
}

int ledger_open(struct ledger *ledger, struct error *error)
{
    FOR_EACH (waiver, ledger->settings)
        if (admit(ledger, waiver, error) < 0)
            return error_wrap(error, "%s: line %lld", waiver->file, (long long)waiver->line);
    return 0;
}

static struct waiver comment_in(struct arena *arena, const struct ledger *ledger,
                                const struct origin *origin, const struct query *row)
{
    struct waiver waiver = {.rule = query_text(row, arena, 0),
                            .subject = query_text(row, arena, 1),
                            .reason = query_text(row, arena, 2),
                            .expires = query_text(row, arena, 3),
                            .problem = query_text(row, arena, 4),
                            .file = origin_path(arena, origin, query_text(row, arena, 5)),
                            .line = sqlite3_column_int64(row->statement, 6),
                            .covers = sqlite3_column_int64(row->statement, 7),
                            .state = WAIVER_MALFORMED};
    struct error error;
    /* A saved snapshot may have been edited. */
    if (!waiver.problem)
        waiver.problem = waiver_terms_problem(waiver.reason, waiver.expires);
    if (!waiver.problem && admit(ledger, &waiver, &error) < 0)
        waiver.problem = arena_strdup(arena, error.message);
    return waiver;
}

static int read_comments(struct arena *arena, const struct ledger *ledger,
                         const struct snapshot *snapshot, const struct origin *origin,
                         struct waivers *comments, struct error *error)
{
    CLEANUP(query_close) struct query row = {0};
    if (query_open_own(&row, snapshot,
                       "SELECT coalesce(rule, ''), subject, reason, expires, problem, path, line, "
                       "covers FROM waivers",
                       error) < 0)
        return -1;
    int found = 0;
    while ((found = query_next(&row, error)) > 0)
        APPEND(arena, *comments, comment_in(arena, ledger, origin, &row));
    return found;
}

/* A result, and what a waiver may pick it by. */
struct candidate {
    struct arena *arena;
    const struct origin *origin;
    struct result *result;
    struct place place;
};

static bool covers(const struct waiver *waiver, const struct candidate *candidate, bool is_comment)
{
    if (!fits(waiver->rule, candidate->result->rule->id) ||
        !fits(waiver->subject, candidate->result->subject))
        return false;
    if (is_comment)
        return waiver->covers > 0 && waiver->covers == candidate->place.line &&
               text_equal(waiver->file, candidate->place.path);
    const char *path = candidate->origin->in_user_files
                           ? origin_path(candidate->arena, candidate->origin, waiver->path)
                           : waiver->path;
    return fits(waiver->target, candidate->origin->name) && fits(path, candidate->place.path);
}

/* Every waiver that covers the result gets `state`; the first that is used gives the reason. */
static void offer(struct waivers waivers, const struct candidate *candidate, bool are_comments,
                  enum waiver_state state)
{
    struct result *result = candidate->result;
    FOR_EACH (waiver, waivers) {
        if (waiver->state == WAIVER_MALFORMED || waiver->state == WAIVER_EXPIRED ||
            !covers(waiver, candidate, are_comments))
            continue;
        waiver->state = state;
        if (state == WAIVER_USED && !result->waiver) {
            result->waiver = waiver;
            result->status_before = result->status;
            result->status = STATUS_WAIVED;
        }
    }
}

int ledger_waive(struct arena *arena, struct ledger *ledger, const struct snapshot *snapshot,
                 struct results results, struct error *error)
{
    struct origin origin = origin_of(arena, snapshot);
    struct waivers comments = {0};
    if (origin.in_user_files &&
        read_comments(arena, ledger, snapshot, &origin, &comments, error) < 0)
        return -1;
    FOR_EACH (result, results) {
        if (!result_is_open(result))
            continue;
        CLEANUP(arena_free) struct arena scratch = {0};
        struct candidate candidate = {&scratch, &origin, result,
                                      origin_place(&scratch, &origin, result)};
        offer(comments, &candidate, true, ledger->ignore_comments ? WAIVER_IGNORED : WAIVER_USED);
        offer(ledger->settings, &candidate, false, WAIVER_USED);
    }
    FOR_EACH (comment, comments)
        APPEND(arena, ledger->comments, *comment);
    return 0;
}

/* Each target of a file brings all of that file's comments. */
static struct waivers distinct_comments(struct arena *arena, struct waivers comments)
{
    struct waivers distinct = {0};
    json_auto_t *index_by_key = must_have(json_object());
    FOR_EACH (comment, comments) {
        CLEANUP(buffer_free) struct buffer key = {0};
        buffer_printf(&key, "%s\n%lld\n%s", comment->file, (long long)comment->line, comment->rule);
        size_t at = index_position(index_by_key, key.data, distinct.count);
        if (at >= distinct.count) {
            APPEND(arena, distinct, *comment);
        } else if (comment->state < distinct.items[at].state) {
            distinct.items[at].state = comment->state;
        }
    }
    return distinct;
}

struct waivers ledger_idle_waivers(struct arena *arena, const struct ledger *ledger)
{
    struct waivers idle = {0};
    const struct waivers lists[] = {ledger->settings, distinct_comments(arena, ledger->comments)};
    FOR_EACH_IN_TABLE (list, lists)
        FOR_EACH (waiver, *list)
            if (waiver->state != WAIVER_USED && waiver->state != WAIVER_OTHER_PROFILE)
                APPEND(arena, idle, *waiver);
    return idle;
}
