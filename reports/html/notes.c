/* The small tables: what was not audited, what --fix did, idle waivers, manual controls. */
#include "reports/html/page.h"

#include "reports/fixes.h"

struct notes {
    struct page *page;
    const char *id, *title, *columns;
    bool is_open;
};

/* A table with no note is left out. */
static void add_note(struct notes *notes, const char *subject, const char *text)
{
    if (!notes->is_open) {
        open_section(notes->page, notes->id, notes->title, 0);
        open_table(notes->page, "notes", notes->columns);
        notes->is_open = true;
    }
    MARKUP(notes->page->output, "<tr><th scope='row'>$</th><td>$</td></tr>\n", subject, text);
}

static void close_notes(struct notes *notes)
{
    if (notes->is_open)
        MARKUP(notes->page->output, "</tbody></table></section>\n");
}

void append_gaps_section(struct page *page)
{
    struct notes notes = {page, "gaps", "Not audited", "Target|Why", false};
    FOR_EACH (failure, page->report->failures)
        add_note(&notes, failure->name, failure->message);
    FOR_EACH (target, page->targets) {
        const char *reason = audit_fact(page->arena, target->audit, "incomplete");
        if (reason)
            add_note(&notes, target->label, arena_printf(page->arena, "Only in part: %s", reason));
    }
    FOR_EACH (note, page->report->notes)
        add_note(&notes, "Passed over", *note);
    close_notes(&notes);
}

void append_fix_section(struct page *page)
{
    const struct fix_account *account = page->report->fix;
    if (!account)
        return;
    struct arena *arena = page->arena;
    struct notes notes = {page, "fix", "What --fix did", "Target|Change", false};
    FOR_EACH (repair, account->repairs)
        add_note(
            &notes, repair_place(arena, repair),
            arena_printf(arena, "%s: %s", repair_standing(repair), repair_text(arena, repair)));
    FOR_EACH (note, account->notes)
        add_note(&notes, "Note", *note);
    FOR_EACH (command, account->undo)
        add_note(&notes, "To undo", *command);
    close_notes(&notes);
}

void append_idle_waivers_section(struct page *page)
{
    struct notes notes = {page, "idle-waivers", "Waivers that did nothing", "Where|Why", false};
    FOR_EACH (waiver, page->report->idle_waivers)
        add_note(&notes, place_text(page->arena, (struct place){waiver->file, waiver->line}),
                 idle_waiver_message(page->arena, waiver));
    close_notes(&notes);
}

void append_manual_controls_section(struct page *page)
{
    if (!page->report->standard)
        return;
    struct notes notes = {page, "manual", "Controls that no scanner can decide",
                          "Control|Check that", false};
    FOR_EACH (control, page->report->standard->manual)
        add_note(&notes, control->id, control->check);
    close_notes(&notes);
}
