/* The instructions that name values: ARG, ENV and LABEL. */
#include "formats/dockerfile/builder.h"

#include <string.h>

/* The reference and the classic builder let an ENV win over a later ARG. BuildKit does not. */
static void declare_argument(struct builder *builder, const char *name, struct expansion value)
{
    struct scope *scope = &builder->stage->state.scope;
    const struct variable *earlier = find_variable(&builder->expander, *scope, span_of(name));
    const char *exported = earlier ? earlier->exported : NULL;
    if (exported && !value.doubt && !text_equal(exported, value.text))
        value.doubt =
            arena_printf(builder->arena, "Builders differ on whether ENV or ARG sets %s", name);
    declare_variable(builder->arena, scope, name, value, exported);
}

/* What is left to the base image, as in PATH=/x:$PATH, is not this file's to answer for. */
static void add_pair(struct builder *builder, const char *name, struct expansion value,
                     struct word written)
{
    const char *instruction = builder->instruction->name;
    if (value.text)
        builder_add_to_step(builder, arena_printf(builder->arena, "%s=%s", name, value.text));
    struct setting pair = {.kind = SETTING_VARIABLE,
                           .name = name,
                           .value = value.text ? value.text : "",
                           .written = written.text,
                           .line = written.line};
    if (!text_equal(instruction, "ENV")) {
        pair.kind = SETTING_TEXT;
        pair.options = text_equal(instruction, "ARG") ? "build argument" : "label";
    } else if (value.given_later) {
        pair.value = NULL;
        pair.doubt = value.doubt;
    }
    builder_add(builder, pair);
    if (text_equal(instruction, "ENV"))
        declare_variable(builder->arena, &builder->stage->state.scope, name, value, value.text);
    else if (text_equal(instruction, "ARG"))
        declare_argument(builder, name, value);
}

static int read_pair(struct builder *builder, struct scope scope, struct span key, struct word word)
{
    struct expansion name;
    struct expansion value;
    if (key.size == 0)
        return error_set(builder->error, "a name is missing before =");
    if (expand_word(&builder->expander, scope, arena_copy(builder->arena, key.data, key.size),
                    &name, builder->error) < 0 ||
        expand_word(&builder->expander, scope, word.text, &value, builder->error) < 0)
        return -1;
    add_pair(builder, name.text, value, word);
    return 0;
}

/* Every pair sees the variables as they were before the instruction. */
int builder_read_pairs(struct builder *builder)
{
    const struct instruction *instruction = builder->instruction;
    struct scope before = builder->stage->state.scope;
    struct word first = instruction->words.items[0];
    if (!strchr(first.text, '=') && instruction->words.count > 1) {
        struct word rest = instruction->words.items[1];
        rest.text = instruction->text + rest.offset;
        return read_pair(builder, before, span_of(first.text), rest);
    }
    FOR_EACH (word, instruction->words) {
        struct span key = {word->text, strcspn(word->text, "=")};
        if (!word->text[key.size])
            return error_set(builder->error, "%s takes NAME=value", instruction->name);
        struct word value = {.text = word->text + key.size + 1, .line = word->line};
        if (read_pair(builder, before, key, value) < 0)
            return -1;
    }
    return 0;
}

/* Returns whether the command line gives the argument. */
static bool take_given(struct builder *builder, struct span name, struct expansion *value)
{
    FOR_EACH (given, builder->options.arguments) {
        builder->expander.work++;
        if (strncmp(*given, name.data, name.size) != 0 || strcspn(*given, "=") != name.size)
            continue;
        *value = (struct expansion){.text = *given + name.size + 1};
        if (!(*given)[name.size])
            *value = (struct expansion){
                arena_printf(builder->arena, "${%s}", *given),
                arena_printf(builder->arena, "The build argument %s cannot be seen", *given), true};
        return true;
    }
    return false;
}

/* An ARG with no default takes the value from before the first FROM, or keeps the one it has. */
static struct expansion inherited_value(struct builder *builder, struct span name)
{
    const struct variable *variable =
        find_variable(&builder->expander, builder->stages->preamble.state.scope, name);
    if (!variable || !variable->value.text)
        variable = find_variable(&builder->expander, builder->stage->state.scope, name);
    return variable ? variable->value : (struct expansion){0};
}

int builder_read_arguments(struct builder *builder)
{
    FOR_EACH (word, builder->instruction->words) {
        struct span name = {word->text, strcspn(word->text, "=")};
        bool has_default = word->text[name.size] != '\0';
        struct word written = {.text = word->text + name.size + has_default, .line = word->line};
        struct expansion value = inherited_value(builder, name);
        if (!take_given(builder, name, &value) && has_default &&
            expand_word(&builder->expander, builder->stage->state.scope, written.text, &value,
                        builder->error) < 0)
            return -1;
        if (expander_spend(&builder->expander, span_of(value.text).size, builder->error) < 0)
            return -1;
        add_pair(builder, arena_copy(builder->arena, name.data, name.size), value, written);
    }
    return 0;
}

/* The platform is taken to be the commonest. */
struct scope builder_automatic_arguments(struct builder *builder)
{
    static const char *const sides[] = {"BUILD", "TARGET"};
    static const char *const parts[][2] = {{"PLATFORM", "linux/amd64"},
                                           {"OS", "linux"},
                                           {"OSVERSION", ""},
                                           {"ARCH", "amd64"},
                                           {"VARIANT", ""}};
    struct scope scope = {0};
    FOR_EACH_IN_TABLE (side, sides)
        FOR_EACH_IN_TABLE (part, parts) {
            const char *name = arena_printf(builder->arena, "%s%s", *side, (*part)[0]);
            struct expansion value = {.text = (*part)[1]};
            take_given(builder, span_of(name), &value);
            declare_variable(builder->arena, &scope, name, value, NULL);
        }
    const char *stage = builder->options.stage;
    declare_variable(builder->arena, &scope, "TARGETSTAGE",
                     (struct expansion){.text = stage ? stage : "default"}, NULL);
    return scope;
}
