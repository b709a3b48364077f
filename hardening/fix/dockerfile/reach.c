#include "hardening/fix/dockerfile/reach.h"

#include "formats/shell_words.h"

#include <string.h>

/* Package managers read these unasked. Without its index, pip takes a package from the public one.
 */
static const char read_by_tools[] =
    "npm_* node_auth_token yarn_* pnpm_* pip_* uv_* poetry_* cargo_* goproxy bundle_* "
    "composer_auth http_proxy https_proxy all_proxy";

struct walk {
    struct arena *arena;
    struct strings names;  /* that have the value */
    struct strings stages; /* that have ended with it */
    const char *stage;     /* the name of the one at hand, or NULL */
    bool in_stage;         /* that one has it */
    struct reach reach;
};

bool names_variable(const char *script, const char *name)
{
    for (const char *at = script; (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        if (shell_name_size(at) == strlen(name) && text_starts_with(at, name))
            return true;
    }
    return false;
}

static bool is_just(struct arena *arena, const char *value, const char *name)
{
    const char *bare = text_replace(arena, value, "\"", "");
    return text_equal(bare, arena_printf(arena, "$%s", name)) ||
           text_equal(bare, arena_printf(arena, "${%s}", name));
}

static void add_name(struct walk *walk, const struct instruction *setter, const char *name)
{
    strings_add_once(walk->arena, &walk->names, name);
    if (text_equal(setter->name, "ENV"))
        strings_add_once(walk->arena, &walk->reach.variables, name);
}

/* `key` is NULL for text that is no variable's value. */
static void follow_text(struct walk *walk, const struct instruction *instruction, const char *key,
                        const char *text)
{
    struct strings names = walk->names;
    FOR_EACH (name, names) {
        if (key && *key && !key[shell_name_size(key)] && is_just(walk->arena, text, *name))
            add_name(walk, instruction, key);
        else if (names_variable(text, *name) && !walk->reach.dependent)
            walk->reach.dependent = instruction;
    }
}

static void follow_pairs(struct walk *walk, const struct instruction *instruction)
{
    const struct word *words = instruction->words.items;
    if (text_equal(instruction->name, "ENV") && instruction->words.count > 1 &&
        !strchr(words[0].text, '=')) {
        follow_text(walk, instruction, words[0].text, instruction->text + words[1].offset);
        return;
    }
    FOR_EACH (word, instruction->words) {
        size_t size = strcspn(word->text, "=");
        /* That is how a stage takes up an ARG from before the first FROM. */
        walk->in_stage |= strings_contain(walk->names, word->text);
        follow_text(walk, instruction, arena_copy(walk->arena, word->text, size),
                    word->text + size + (word->text[size] == '='));
    }
}

static const char *stage_name(struct arena *arena, const struct instruction *from)
{
    return from->words.count == 3 ? text_lower(arena, from->words.items[2].text) : NULL;
}

static void follow_from(struct walk *walk, const struct instruction *from)
{
    if (walk->in_stage)
        strings_add_once(walk->arena, &walk->stages, walk->stage);
    walk->stage = stage_name(walk->arena, from);
    walk->in_stage =
        from->words.count > 0 &&
        strings_contain(walk->stages, text_lower(walk->arena, from->words.items[0].text));
}

static bool is_named_by(const struct instruction *run, const char *name)
{
    return names_variable(run->text, name) || names_variable(run->documents, name);
}

static void follow_run(struct walk *walk, const struct instruction *run)
{
    FOR_EACH (name, walk->names) {
        bool is_needed = is_named_by(run, *name) ||
                         (walk->in_stage && !run->deferred &&
                          text_matches(text_lower(walk->arena, *name), read_by_tools));
        if (is_needed || walk->in_stage)
            APPEND(walk->arena, walk->reach.loans, {run, *name, is_needed});
    }
}

/* An ARG that no RUN is known to need is for the programs of its stage. An ENV is for the
 * container. */
static void drop_guesses(struct reach *reach, bool is_argument)
{
    size_t kept = 0;
    FOR_EACH (loan, reach->loans)
        if (loan->is_needed)
            reach->loans.items[kept++] = *loan;
    if (kept > 0 || !is_argument)
        reach->loans.count = kept;
}

struct reach reach_of(struct arena *arena, struct instructions instructions,
                      const struct instruction *from, const char *name)
{
    struct walk walk = {.arena = arena, .in_stage = true};
    for (const struct instruction *earlier = instructions.items; earlier < from; earlier++)
        if (text_equal(earlier->name, "FROM"))
            walk.stage = stage_name(arena, earlier);
    add_name(&walk, from, name);
    for (const struct instruction *later = from + 1;
         later < instructions.items + instructions.count; later++) {
        if (text_equal(later->name, "FROM"))
            follow_from(&walk, later);
        else if (text_equal(later->name, "RUN"))
            follow_run(&walk, later);
        else if (text_matches(later->name, "ARG ENV"))
            follow_pairs(&walk, later);
        else if (text_matches(later->name, "ADD COPY"))
            follow_text(&walk, later, NULL,
                        arena_printf(arena, "%s%s", later->text, later->documents));
    }
    drop_guesses(&walk.reach, text_equal(from->name, "ARG"));
    return walk.reach;
}
