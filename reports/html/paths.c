/* The exposure paths: each step with its evidence, and the fix that breaks the chain. */
#include "reports/html/page.h"

enum { MANY_PATHS = 8 };

static void append_step(struct buffer *markup, const struct path_step *step)
{
    MARKUP(markup, "<li>$", step->text);
    if (!step->certain)
        MARKUP(markup, " <span class='tag'>not confirmed</span>");
    const struct result *evidence = step->evidence;
    if (evidence && evidence->status == STATUS_WAIVED)
        MARKUP(markup, " <span class='tag'>waived</span>");
    if (evidence)
        MARKUP(markup, " <span class='quiet'><code>$</code> $</span>", evidence->rule->id,
               evidence->basis);
    MARKUP(markup, "</li>");
}

static void append_path(struct buffer *markup, const struct exposure_path *path)
{
    MARKUP(markup, "<article class='path'><div>");
    append_severity(markup, path->severity);
    if (!path->certain)
        MARKUP(markup, " <span class='tag'>possible</span>");
    if (path->waived)
        MARKUP(markup, " <span class='tag'>waived</span>");
    MARKUP(markup, "</div><div>" TARGET_NAMES "</div><div><h3>$</h3><ol>", path->title);
    FOR_EACH (step, path->steps)
        append_step(markup, step);
    MARKUP(markup, "</ol></div><p class='fix'><b>Cheapest fix</b> ");
    append_fix_text(markup, path->fix);
    MARKUP(markup, "</p></article>");
}

static void append_doubts(struct page *page)
{
    CLEANUP(pieces_free) struct pieces doubts = {0};
    CLEANUP(buffer_free) struct buffer markup = {0};
    FOR_EACH (target, page->targets) {
        const struct exposure_paths *paths = &target->audit->paths;
        if (!paths->doubt && paths->left_out == 0)
            continue;
        MARKUP(&markup, "<div class='path'><div><span class='tag'>unknown</span></div>"
                        "<div>" TARGET_NAMES "</div><p>");
        if (paths->left_out > 0)
            MARKUP(&markup, "$ more paths are left out. ", count_text(page, paths->left_out));
        if (paths->doubt)
            MARKUP(&markup, "There may be other paths. $", paths->doubt);
        MARKUP(&markup, "</p></div>");
        pieces_add(page, &doubts, target->label, 0, &markup);
    }
    open_box(page, "Paths that may be missing", doubts.count > MANY_PATHS);
    append_pieces(page, &doubts, SIZE_MAX);
    MARKUP(page->output, "</div>");
}

void append_paths_section(struct page *page)
{
    CLEANUP(pieces_free) struct pieces paths = {0};
    CLEANUP(buffer_free) struct buffer markup = {0};
    FOR_EACH (target, page->targets) {
        FOR_EACH (path, target->audit->paths) {
            append_path(&markup, path);
            int rank = path->waived ? -1 : 2 * (int)path->severity + path->certain;
            pieces_add(page, &paths, target->label, rank, &markup);
        }
    }
    open_section(page, "paths", "Exposure paths", paths.count);
    if (paths.count == 0)
        MARKUP(page->output, "<p>None was found in what could be checked.</p>");
    open_box(page, "Exposure paths", paths.count > MANY_PATHS);
    append_pieces(page, &paths, SIZE_MAX);
    MARKUP(page->output, "</div>");
    append_doubts(page);
    MARKUP(page->output, "</section>\n");
}
