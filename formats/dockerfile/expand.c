#include "formats/dockerfile/expand.h"

#include "base/buffer.h"
#include "formats/shell_words.h"

#include <string.h>

enum { MAX_DEPTH = 32, MAX_WORK = 8 * 1024 * 1024 };

struct lexer {
    struct expander *expander;
    struct scope scope;
    const char *at;
    int depth;
    struct error *error;
};

/* An expansion while it is put together. */
struct output {
    struct buffer text;
    const char *doubt;
    bool given_later;
};

static int read_until(struct lexer *lexer, char end, bool is_pattern, struct expansion *expansion);

void declare_variable(struct arena *arena, struct scope *scope, const char *name,
                      struct expansion value, const char *exported)
{
    struct variable *variable = arena_alloc(arena, sizeof *variable);
    *variable = (struct variable){name, value, exported, scope->variables};
    scope->variables = variable;
}

const struct variable *find_variable(struct expander *expander, struct scope scope,
                                     struct span name)
{
    const struct variable *variable = scope.variables;
    for (; variable; variable = variable->older, expander->work++)
        if (strncmp(variable->name, name.data, name.size) == 0 && !variable->name[name.size])
            break;
    return variable;
}

int expander_spend(struct expander *expander, size_t work, struct error *error)
{
    expander->work += work;
    if (expander->work > MAX_WORK)
        return error_set(error, "it has too many words or variables, or they grow too large");
    return 0;
}

static bool accept_byte(struct lexer *lexer, char byte)
{
    bool found = *lexer->at == byte;
    lexer->at += found;
    return found;
}

static struct span take_name(struct lexer *lexer)
{
    struct span name = {lexer->at, shell_name_size(lexer->at)};
    if (name.size == 0 && *lexer->at && strchr("@*#?-$!", *lexer->at))
        name.size = 1;
    else if (name.size == 0)
        name.size = strspn(lexer->at, "0123456789");
    lexer->at += name.size;
    return name;
}

/* A variable that nothing sets is empty, but the base image or the command line may set it. */
static struct expansion value_of(struct lexer *lexer, struct span name, bool *is_set)
{
    struct arena *arena = lexer->expander->arena;
    const struct variable *variable = find_variable(lexer->expander, lexer->scope, name);
    *is_set = variable && variable->value.text;
    if (*is_set)
        return variable->value;
    if (!variable && !(lexer->scope.open && shell_name_size(name.data) > 0))
        return (struct expansion){.text = ""};
    const char *label = arena_copy(arena, name.data, name.size);
    return (struct expansion){
        .text = arena_printf(arena, "${%s}", label),
        .doubt = variable ? arena_printf(arena, "The build argument %s has no value", label)
                          : arena_printf(arena, "The variable %s is left to the base image", label),
        .given_later = variable != NULL};
}

/* BuildKit's patterns have *, ? and the backslash, but no classes. */
static bool glob_matches(struct expander *expander, const char *pattern, struct span text)
{
    const char *after_star = NULL;
    size_t retry = 0;
    for (size_t at = 0; at < text.size && expander->work++ < MAX_WORK;) {
        bool escaped = *pattern == '\\' && pattern[1];
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = at;
        } else if (*pattern == '?' || pattern[escaped] == text.data[at]) {
            pattern += 1 + escaped;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++retry;
        } else {
            return false;
        }
    }
    expander->work += strspn(pattern, "*");
    return !pattern[strspn(pattern, "*")];
}

/* The size of the shortest or longest match at the start or end of `text`, or 0. */
static size_t match_size(struct expander *expander, const char *pattern, struct span text,
                         bool at_end, bool longest)
{
    for (size_t i = 0; i <= text.size && expander->work++ < MAX_WORK; i++) {
        size_t size = longest ? text.size - i : i;
        struct span part = {at_end ? text.data + text.size - size : text.data, size};
        if (glob_matches(expander, pattern, part))
            return size;
    }
    return 0;
}

static void inherit_doubt(struct expansion *value, struct expansion part)
{
    value->doubt = value->doubt ? value->doubt : part.doubt;
    value->given_later |= part.given_later;
}

/* After the # or % of ${NAME#pattern}. */
static int trim(struct lexer *lexer, char sign, struct expansion *value)
{
    bool longest = accept_byte(lexer, sign);
    struct expansion pattern;
    if (read_until(lexer, '}', true, &pattern) < 0)
        return -1;
    inherit_doubt(value, pattern);
    struct span text = span_of(value->text);
    size_t size =
        value->doubt ? 0 : match_size(lexer->expander, pattern.text, text, sign == '%', longest);
    value->text =
        arena_copy(lexer->expander->arena, text.data + (sign == '#' ? size : 0), text.size - size);
    return expander_spend(lexer->expander, text.size, lexer->error);
}

/* After the first slash of ${NAME/pattern/replacement}. */
static int replace(struct lexer *lexer, struct expansion *value)
{
    bool all = accept_byte(lexer, '/');
    struct expansion pattern;
    struct expansion replacement;
    if (read_until(lexer, '/', true, &pattern) < 0 ||
        read_until(lexer, '}', true, &replacement) < 0)
        return -1;
    inherit_doubt(value, pattern);
    inherit_doubt(value, replacement);
    CLEANUP(buffer_free) struct buffer text = {0};
    struct span rest = span_of(value->text);
    for (bool done = value->doubt != NULL; rest.size > 0 && !done;) {
        size_t size = match_size(lexer->expander, pattern.text, rest, false, true);
        struct span piece = size > 0 ? span_of(replacement.text) : (struct span){rest.data, 1};
        if (expander_spend(lexer->expander, piece.size, lexer->error) < 0)
            return -1;
        buffer_append(&text, piece.data, piece.size);
        done = size > 0 && !all;
        size += size == 0;
        rest = (struct span){rest.data + size, rest.size - size};
    }
    value->text = arena_printf(lexer->expander->arena, "%s%s", buffer_text(&text), rest.data);
    return expander_spend(lexer->expander, rest.size, lexer->error);
}

/* After the name in ${NAME...}. A default stands for what a build with no options does. */
static int modify(struct lexer *lexer, bool is_set, struct expansion *value)
{
    if (accept_byte(lexer, '}'))
        return 0;
    if (accept_byte(lexer, '/'))
        return replace(lexer, value);
    if (accept_byte(lexer, '#') || accept_byte(lexer, '%'))
        return trim(lexer, lexer->at[-1], value);
    if (accept_byte(lexer, ':'))
        is_set = is_set && *value->text;
    char sign = *lexer->at;
    if (!sign || !strchr("-+?", sign))
        return error_set(lexer->error, "a ${...} is not closed, or has an unknown form");
    lexer->at++;
    struct expansion word;
    if (read_until(lexer, '}', false, &word) < 0)
        return -1;
    if (sign == '+')
        *value = is_set ? word : (struct expansion){.text = ""};
    else if (sign == '-' && !is_set)
        *value = word;
    return 0;
}

/* After the dollar sign. */
static int read_variable(struct lexer *lexer, struct output *output)
{
    bool braced = accept_byte(lexer, '{');
    struct span name = take_name(lexer);
    if (braced && name.size == 0)
        return error_set(lexer->error, "a ${...} names no variable");
    bool is_set = false;
    struct expansion value = {.text = "$"};
    if (name.size > 0)
        value = value_of(lexer, name, &is_set);
    if ((braced && modify(lexer, is_set, &value) < 0) ||
        expander_spend(lexer->expander, strlen(value.text), lexer->error) < 0)
        return -1;
    buffer_append_text(&output->text, value.text);
    if (!output->doubt || (value.given_later && !output->given_later))
        output->doubt = value.doubt;
    output->given_later |= value.given_later;
    return 0;
}

/* After the opening quote. */
static int read_quoted(struct lexer *lexer, char quote, struct output *output)
{
    const char escaped[] = {'"', '$', lexer->expander->escape, '\0'};
    while (!accept_byte(lexer, quote)) {
        if (!*lexer->at)
            return error_set(lexer->error, "a quote is not closed");
        if (quote == '"' && accept_byte(lexer, '$')) {
            if (read_variable(lexer, output) < 0)
                return -1;
            continue;
        }
        lexer->at += quote == '"' && *lexer->at == lexer->expander->escape && lexer->at[1] &&
                     strchr(escaped, lexer->at[1]);
        buffer_append(&output->text, lexer->at++, 1);
    }
    return 0;
}

static int read_piece(struct lexer *lexer, bool is_pattern, struct output *output)
{
    if (accept_byte(lexer, '$'))
        return read_variable(lexer, output);
    if (accept_byte(lexer, '"') || accept_byte(lexer, '\''))
        return read_quoted(lexer, lexer->at[-1], output);
    if (accept_byte(lexer, lexer->expander->escape) && is_pattern)
        buffer_append_text(&output->text, "\\");
    if (*lexer->at)
        buffer_append(&output->text, lexer->at++, 1);
    return 0;
}

static int read_until(struct lexer *lexer, char end, bool is_pattern, struct expansion *expansion)
{
    *expansion = (struct expansion){.text = ""};
    if (lexer->depth++ == MAX_DEPTH)
        return error_set(lexer->error, "${...} is nested more than %d deep", MAX_DEPTH);
    struct output output = {0};
    int result = 0;
    while (result == 0 && *lexer->at && *lexer->at != end)
        result = read_piece(lexer, is_pattern, &output);
    *expansion = (struct expansion){arena_strdup(lexer->expander->arena, buffer_text(&output.text)),
                                    output.doubt, output.given_later};
    buffer_free(&output.text);
    lexer->depth--;
    if (result == 0 && end && !accept_byte(lexer, end))
        return error_set(lexer->error, "a ${...} lacks its %c", end);
    return result;
}

int expand_word(struct expander *expander, struct scope scope, const char *word,
                struct expansion *expansion, struct error *error)
{
    struct lexer lexer = {.expander = expander, .scope = scope, .at = word, .error = error};
    return read_until(&lexer, '\0', false, expansion);
}
