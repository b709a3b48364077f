/* Who can read which secret and reach which network, as SVG: the readers in the middle, with the
 * secrets on their left and the networks on their right. */
#include "reports/html/page.h"

#include <string.h>

enum { MAX_DIAGRAMS = 20 };

/* In pixels. LABEL_COLUMNS characters of the style sheet's monospaced font fill a box. */
enum { BOX_WIDTH = 230, BOX_HEIGHT = 24, GAP = 130, ROW = 32, TOP = 24, PADDING = 8 };
enum { BASELINE = 16, LABEL_COLUMNS = 29, WIDTH = 3 * BOX_WIDTH + 2 * GAP + 2 };

enum side { SECRETS, READERS, NETWORKS, SIDE_COUNT };

struct diagram {
    struct arena *arena;
    struct buffer *markup;
    const struct access_graph *graph;
    struct strings names[SIDE_COUNT];
    size_t rows;
};

static enum side side_of(const struct access_edge *edge)
{
    return text_equal(edge->via, "network") ? NETWORKS : SECRETS;
}

static size_t left_of(enum side side)
{
    return 1 + (size_t)side * (BOX_WIDTH + GAP);
}

/* A short column is centred beside the longest. */
static size_t top_of(const struct diagram *diagram, enum side side, size_t row)
{
    return TOP + row * ROW + (diagram->rows - diagram->names[side].count) * ROW / 2;
}

static size_t middle_of(const struct diagram *diagram, enum side side, const char *name)
{
    struct strings names = diagram->names[side];
    size_t row = 0;
    while (row < names.count && !text_equal(names.items[row], name))
        row++;
    return top_of(diagram, side, row) + BOX_HEIGHT / 2;
}

/* A character of three bytes or more may be twice as wide. */
static size_t columns_of(char byte)
{
    unsigned char value = (unsigned char)byte;
    return (value & 0xc0) == 0x80 ? 0 : value >= 0xe0 ? 2 : 1;
}

/* Names that are alike mostly differ at their ends, so it is the middle that gives way. */
static const char *fitted(struct arena *arena, const char *name)
{
    size_t total = 0;
    for (const char *c = name; *c; c++)
        total += columns_of(*c);
    if (total <= LABEL_COLUMNS)
        return name;
    size_t used = 0;
    const char *cut = name;
    while (used + columns_of(*cut) <= LABEL_COLUMNS / 2)
        used += columns_of(*cut++);
    const char *rest = cut;
    while (total - used > LABEL_COLUMNS / 2 || columns_of(*rest) == 0)
        used += columns_of(*rest++);
    return arena_printf(arena, "%.*s…%s", (int)(cut - name), name, rest);
}

static bool joins(const struct access_edge *edge, enum side side, const char *name)
{
    return side == READERS ? text_equal(edge->from, name)
                           : side_of(edge) == side && text_equal(edge->to, name);
}

static void append_box(const struct diagram *diagram, enum side side, size_t row)
{
    const char *name = diagram->names[side].items[row];
    bool joined = false;
    FOR_EACH (edge, diagram->graph->edges)
        joined = joined || joins(edge, side, name);
    buffer_printf(diagram->markup, "<g class='%s' transform='translate(%zu %zu)'>",
                  joined ? "joined" : "apart", left_of(side), top_of(diagram, side, row));
    MARKUP(diagram->markup, "<title>$</title>", name);
    buffer_printf(diagram->markup, "<rect width='%d' height='%d' rx='3'/><text x='%d' y='%d'>",
                  BOX_WIDTH, BOX_HEIGHT, PADDING, BASELINE);
    MARKUP(diagram->markup, "$</text></g>", fitted(diagram->arena, name));
}

static const char *edge_text(struct arena *arena, const struct access_edge *edge)
{
    const char *verb = edge->certain ? "can" : "may";
    if (side_of(edge) == NETWORKS)
        return arena_printf(arena, "%s %s reach %s.", edge->from, verb, edge->to);
    return arena_printf(arena, "%s %s read %s (%s).", edge->from, verb, edge->to, edge->via);
}

static void append_edge(const struct diagram *diagram, const struct access_edge *edge)
{
    enum side side = side_of(edge);
    size_t start = left_of(READERS) + (side == NETWORKS ? BOX_WIDTH : 0);
    size_t end = left_of(side) + (side == SECRETS ? BOX_WIDTH : 0);
    size_t bend = (start + end) / 2;
    size_t from = middle_of(diagram, READERS, edge->from);
    size_t to = middle_of(diagram, side, edge->to);
    buffer_printf(diagram->markup, "<path class='%s %s' d='M%zu %zuC%zu %zu %zu %zu %zu %zu'>",
                  side == SECRETS ? "reads" : "reaches", edge->certain ? "certain" : "possible",
                  start, from, bend, from, bend, to, end, to);
    MARKUP(diagram->markup, "<title>$</title></path>", edge_text(diagram->arena, edge));
}

static void append_column(const struct diagram *diagram, enum side side)
{
    static const char *const headings[] = {"Secrets", "Servers and other readers", "Networks"};
    buffer_printf(diagram->markup, "<text class='heading' x='%zu' y='%d'>%s%s</text>",
                  left_of(side) + BOX_WIDTH / 2, BASELINE - 2, headings[side],
                  diagram->names[side].count == 0 ? ": none seen" : "");
    for (size_t row = 0; row < diagram->names[side].count; row++)
        append_box(diagram, side, row);
}

static void append_diagram(struct buffer *markup, const struct access_graph *graph)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct diagram diagram = {
        &arena, markup, graph, {graph->secrets, graph->readers, graph->networks}, 0};
    FOR_EACH_IN_TABLE (names, diagram.names)
        diagram.rows = names->count > diagram.rows ? names->count : diagram.rows;

    MARKUP(markup, "<figure><figcaption>" TARGET_NAMES "</figcaption><div tabindex='0'>");
    buffer_printf(markup, "<svg role='img' viewBox='0 0 %d %zu'>", WIDTH, TOP + diagram.rows * ROW);
    MARKUP(markup, "<title>Who can read and reach what</title><desc>");
    FOR_EACH (edge, graph->edges)
        MARKUP(markup, "$ ", edge_text(&arena, edge));
    MARKUP(markup, "</desc>");
    FOR_EACH (edge, graph->edges)
        append_edge(&diagram, edge);
    for (enum side side = SECRETS; side < SIDE_COUNT; side++)
        append_column(&diagram, side);
    MARKUP(markup, "</svg></div>");
    if (graph->left_out > 0)
        buffer_printf(markup, "<p>%zu more lines are not drawn.</p>", graph->left_out);
    MARKUP(markup, "</figure>");
}

/* Those in which a secret is read come first. */
static int rank_of(const struct access_graph *graph)
{
    FOR_EACH (edge, graph->edges)
        if (side_of(edge) == SECRETS)
            return 2;
    return graph->edges.count > 0;
}

void append_access_section(struct page *page)
{
    CLEANUP(pieces_free) struct pieces diagrams = {0};
    CLEANUP(buffer_free) struct buffer markup = {0};
    FOR_EACH (target, page->targets) {
        const struct access_graph *graph = &target->audit->graph;
        if (graph->edges.count == 0 && graph->secrets.count == 0)
            continue;
        append_diagram(&markup, graph);
        pieces_add(page, &diagrams, target->label, rank_of(graph), &markup);
    }
    open_section(page, "access", "Who can read and reach what", 0);
    MARKUP(page->output, "<p class='quiet'>$</p>",
           diagrams.count == 0
               ? "There is nothing to draw: no secret or way to a network was seen. Only "
                 "running containers have a diagram."
               : "A solid line is confirmed, and a dashed one could not be ruled out. Targets "
                 "in which no secret and no way to a network was seen are not drawn.");
    if (diagrams.count > MAX_DIAGRAMS)
        MARKUP(page->output, "<p>The worst $ of $ diagrams are drawn. The findings cover all.</p>",
               count_text(page, MAX_DIAGRAMS), count_text(page, diagrams.count));
    open_box(page, "Diagrams", diagrams.count > MAX_DIAGRAMS / 4);
    append_pieces(page, &diagrams, MAX_DIAGRAMS);
    MARKUP(page->output, "</div></section>\n");
}
