#include "reports/fixes.h"

#include "formats/json_values.h"
#include "reports/layout.h"
#include "rules/index.h"

enum { TARGETS_NAMED = 5 };

/* For each state: unverified, then verified. */
static const char *const standings[REPAIR_STATE_COUNT][2] = {
    [REPAIR_MADE] = {"Fixed, unverified", "Fixed and verified"},
    [REPAIR_PLANNED] = {"Would be fixed, unverified", "Would be fixed, and was verified"},
    [REPAIR_RISKY] = {"Left for --fix=all, or for --verify where a check can show it"},
    [REPAIR_REFUSED] = {"Refused by a check"},
    [REPAIR_BLOCKED] = {"Left alone"},
};

const struct repair_record *audit_repair(const struct audit *audit, const struct result *result)
{
    FOR_EACH (repair, audit->repairs)
        if (result->status == STATUS_FAIL && text_equal(repair->remedy, result->rule->remedy))
            return repair;
    return NULL;
}

const char *repair_place(struct arena *arena, const struct repair_record *repair)
{
    if (!repair->path || text_equal(repair->path, repair->target))
        return repair->target;
    return arena_printf(arena, "%s: %s", repair->path, repair->target);
}

const char *repair_standing(const struct repair_record *repair)
{
    return standings[repair->state][repair->verified && repair->state <= REPAIR_PLANNED];
}

static void add_sentence(struct buffer *text, const char *label, const char *sentence)
{
    if (sentence)
        buffer_printf(text, "%s%s%s%s", text->size > 0 ? " " : "", label, sentence,
                      text_ends_with(sentence, ".") ? "" : ".");
}

const char *repair_text(struct arena *arena, const struct repair_record *repair)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    bool is_made = repair->state <= REPAIR_PLANNED;
    const char *about =
        repair->rules.count > 0 ? text_join(arena, repair->rules, ", ") : repair->remedy;
    add_sentence(&text, "", repair->summary ? repair->summary : about);
    add_sentence(&text, repair->state == REPAIR_REFUSED ? "Check: " : "Obstacle: ", repair->reason);
    add_sentence(&text, "Risk: ", repair->reason || repair->verified ? NULL : repair->risk);
    add_sentence(&text, "Next: ", is_made ? repair->advice : NULL);
    return arena_strdup(arena, buffer_text(&text));
}

static void append_replacement(struct arena *arena, struct buffer *output, int indent,
                               const struct replacement *item)
{
    buffer_printf(output, "%*s%s:%lld:%lld", indent, "", item->path, (long long)item->start_line,
                  (long long)item->start_column);
    if (item->end_line != item->start_line || item->end_column != item->start_column)
        buffer_printf(output, " up to %lld:%lld %s", (long long)item->end_line,
                      (long long)item->end_column, *item->text ? "becomes" : "goes");
    buffer_append_text(output, "\n");
    struct strings lines = text_split(arena, span_of(item->text), "\r\n");
    FOR_EACH (line, lines)
        buffer_printf(output, "%*s+ %s\n", indent, "",
                      text_escape(arena, span_of(text_replace(arena, *line, "\t", "    "))));
}

void append_edit(struct buffer *output, struct text_style style, size_t indent,
                 const struct repair_record *repair)
{
    static const char *const labels[REPAIR_STATE_COUNT] = {
        "--fix:", "--fix:", "--fix=all:", "Not by --fix:", "Not by --fix:"};
    CLEANUP(arena_free) struct arena arena = {0};
    append_paragraph(output, style, "", indent,
                     arena_printf(&arena, "%s %s",
                                  styled(&arena, style, "32", labels[repair->state]),
                                  repair_text(&arena, repair)));
    FOR_EACH (item, repair->replacements)
        append_replacement(&arena, output, (int)indent + 2, item);
    FOR_EACH (path, repair->new_files)
        buffer_printf(output, "%*s%s is created\n", (int)indent + 2, "", *path);
}

static const char *some_names(struct arena *arena, struct strings names, bool all)
{
    if (all || names.count <= TARGETS_NAMED)
        return text_join(arena, names, ", ");
    return arena_printf(arena, "%s and %zu more",
                        text_join(arena, (struct strings){names.items, TARGETS_NAMED}, ", "),
                        names.count - TARGETS_NAMED);
}

/* The targets of one file that get the same change share a line. */
static void append_standing(struct buffer *output, struct text_style style,
                            struct repair_records repairs, const char *standing)
{
    struct item {
        const char *path, *text;
        struct strings targets;
    };
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *index_by_key = must_have(json_object());
    ARRAY_OF(struct item) items = {0};
    FOR_EACH (repair, repairs) {
        if (repair_standing(repair) != standing)
            continue;
        const char *path = text_equal(repair->path, repair->target) ? NULL : repair->path;
        const char *text = repair_text(&arena, repair);
        const char *key = arena_printf(&arena, "%s\n%s", path ? path : "", text);
        size_t at = index_position(index_by_key, key, items.count);
        if (at >= items.count)
            APPEND(&arena, items, {path, .text = text});
        APPEND(&arena, items.items[at].targets, repair->target);
    }
    if (items.count > 0)
        buffer_printf(output, "%s:\n", styled(&arena, style, BOLD, standing));
    FOR_EACH (item, items)
        append_paragraph(
            output, style, "  -", 4,
            arena_printf(&arena, "%s%s%s: %s", item->path ? item->path : "", item->path ? ": " : "",
                         some_names(&arena, item->targets, style.verbose), item->text));
}

void append_fix_account(struct buffer *output, struct text_style style,
                        const struct fix_account *account)
{
    CLEANUP(arena_free) struct arena arena = {0};
    bool changes = false;
    FOR_EACH (repair, account->repairs)
        changes |= repair->state <= REPAIR_PLANNED;
    if (account->broke_off)
        buffer_append_text(output, "The fix did not finish.\n");
    else if (!changes)
        buffer_printf(output, "Nothing %s changed.\n", account->dry_run ? "would be" : "was");
    for (size_t state = 0; state < REPAIR_STATE_COUNT; state++) {
        append_standing(output, style, account->repairs, standings[state][1]);
        append_standing(output, style, account->repairs, standings[state][0]);
    }
    FOR_EACH (note, account->notes)
        append_paragraph(output, style, "Note:", 6, *note);
    if (account->files.count > 0 && !account->dry_run)
        append_paragraph(output, style, "Written:", 9,
                         some_names(&arena, account->files, style.verbose));
    FOR_EACH (command, account->undo)
        buffer_printf(output, "%s %s\n", command == account->undo.items ? "To undo:" : "and then",
                      *command);
}

static json_t *repair_to_json(const struct repair_record *repair)
{
    static const char *const states[] = {"made", "planned", "risky", "refused", "blocked"};
    return must_have(json_pack("{ss ss ss* ss* ss* ss*}", "remedy", repair->remedy, "state",
                               states[repair->state], "summary", repair->summary, "risk",
                               repair->risk, "reason", repair->reason, "advice", repair->advice));
}

json_t *edit_to_json(const struct repair_record *repair)
{
    json_t *replacements = must_have(json_array());
    FOR_EACH (item, repair->replacements)
        json_array_append_new(replacements,
                              json_pack("{ss sI sI sI sI ss}", "path", item->path, "start_line",
                                        (json_int_t)item->start_line, "start_column",
                                        (json_int_t)item->start_column, "end_line",
                                        (json_int_t)item->end_line, "end_column",
                                        (json_int_t)item->end_column, "text", item->text));
    json_t *edit = repair_to_json(repair);
    json_object_set_new(edit, "replacements", replacements);
    json_object_set_new(edit, "new_files", json_text_array(repair->new_files));
    return edit;
}

json_t *fix_account_to_json(const struct fix_account *account)
{
    json_t *repairs = must_have(json_array());
    FOR_EACH (repair, account->repairs) {
        json_t *entry = must_have(json_pack("{ss ss* so sb}", "target", repair->target, "path",
                                            repair->path, "rules", json_text_array(repair->rules),
                                            "verified", repair->verified));
        json_object_update_new(entry, repair_to_json(repair));
        json_array_append_new(repairs, entry);
    }
    return must_have(json_pack(
        "{sb sb so so so so}", "dry_run", account->dry_run, "finished", !account->broke_off,
        "repairs", repairs, "files", json_text_array(account->files), "notes",
        json_text_array(account->notes), "undo", json_text_array(account->undo)));
}
