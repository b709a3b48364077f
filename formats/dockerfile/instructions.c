#include "formats/dockerfile/instructions.h"

#include "base/buffer.h"
#include "formats/history.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

static const char BLANKS[] = " \t\v\f\r";

struct parser {
    struct arena *arena;
    const char *at;
    size_t line; /* of the latest one taken */
    char escape;
};

/* Without its line ending. NULL at the end. */
static char *take_line(struct parser *parser)
{
    if (!*parser->at)
        return NULL;
    size_t size = strcspn(parser->at, "\n");
    char *line = arena_copy(parser->arena, parser->at, size);
    parser->at += size + (parser->at[size] != '\0');
    parser->line++;
    while (size > 0 && line[size - 1] == '\r')
        line[--size] = '\0';
    return line;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static size_t trimmed_size(const char *text)
{
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS, text[size - 1]))
        size--;
    return size;
}

static const char *in_capitals(struct arena *arena, const char *text, size_t size)
{
    char *copy = arena_copy(arena, text, size);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

/* They count only before every other line, even an empty one. */
static int read_directives(struct parser *parser, struct error *error)
{
    struct parser ahead = *parser;
    for (const char *line; (line = take_line(&ahead)) && *skip_blanks(line) == '#';) {
        const char *name = skip_blanks(skip_blanks(line) + 1);
        size_t size = strcspn(name, " \t=");
        const char *sign = skip_blanks(name + size);
        name = in_capitals(parser->arena, name, size);
        if (*sign != '=' || !text_matches(name, "SYNTAX ESCAPE CHECK"))
            break;
        const char *value = skip_blanks(sign + 1);
        if (!text_equal(name, "ESCAPE"))
            continue;
        if (trimmed_size(value) != 1 || !strchr("\\`", *value))
            return error_set(error, "line %zu: the escape character must be \\ or `", ahead.line);
        parser->escape = *value;
    }
    return 0;
}

static bool is_empty_or_comment(const char *line)
{
    return !*skip_blanks(line) || *skip_blanks(line) == '#';
}

/* Appends `line`, and returns whether the instruction goes on after it. */
static bool append_line(const struct parser *parser, const char *line, struct buffer *text)
{
    size_t size = trimmed_size(line);
    bool continues = size > 0 && line[size - 1] == parser->escape &&
                     (size == 1 || line[size - 2] != parser->escape);
    buffer_append(text, line, size - continues);
    return continues;
}

static void join_lines(struct parser *parser, const char *first, struct instruction *instruction)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    bool continues = append_line(parser, first, &text);
    for (const char *line; continues && (line = take_line(parser));) {
        APPEND(parser->arena, instruction->breaks, text.size);
        continues = is_empty_or_comment(line) || append_line(parser, line, &text);
    }
    instruction->text = arena_strdup(parser->arena, buffer_text(&text));
}

static void take_name(struct arena *arena, struct instruction *instruction)
{
    const char *name = skip_blanks(instruction->text);
    size_t size = strcspn(name, BLANKS);
    size_t taken = (size_t)(skip_blanks(name + size) - instruction->text);
    instruction->name = in_capitals(arena, name, size);
    instruction->text += taken;
    FOR_EACH (offset, instruction->breaks)
        *offset -= *offset < taken ? *offset : taken;
}

static size_t word_size(const char *text, char escape)
{
    char quote = '\0';
    size_t size = 0;
    for (; text[size] && (quote || !strchr(BLANKS, text[size])); size++) {
        if (text[size] == escape && quote != '\'' && text[size + 1])
            size++;
        else if (text[size] == quote)
            quote = '\0';
        else if (!quote && strchr("\"'", text[size]))
            quote = text[size];
    }
    return size;
}

static void split_words(const struct parser *parser, struct instruction *instruction)
{
    size_t breaks = 0;
    for (const char *at = instruction->text; *at;) {
        size_t size = word_size(at, parser->escape);
        size_t offset = (size_t)(at - instruction->text);
        while (breaks < instruction->breaks.count && instruction->breaks.items[breaks] <= offset)
            breaks++;
        struct word word = {arena_copy(parser->arena, at, size), offset,
                            instruction->line + breaks};
        if (instruction->words.count == 0 && text_starts_with(at, "--"))
            APPEND(parser->arena, instruction->flags, word);
        else
            APPEND(parser->arena, instruction->words, word);
        at = skip_blanks(at + size);
    }
    instruction->rest =
        instruction->words.count > 0 ? instruction->text + instruction->words.items[0].offset : "";
}

/* What is not JSON is the shell form, even if it starts with a bracket. */
static int read_list(struct arena *arena, struct instruction *instruction, struct error *error)
{
    if (*instruction->rest != '[' ||
        !text_matches(instruction->name, "ADD CMD COPY ENTRYPOINT RUN SHELL VOLUME"))
        return 0;
    json_auto_t *list = json_loads(instruction->rest, 0, NULL);
    instruction->is_list = list != NULL;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach (list, index, item) {
        if (!json_is_string(item))
            return error_set(error, "the list after %s may hold only strings", instruction->name);
        APPEND(arena, instruction->list, arena_strdup(arena, json_string_value(item)));
    }
    return 0;
}

/* The word that ends the here-document which `word` opens, or NULL. */
static const char *document_end(struct arena *arena, const struct instruction *instruction,
                                const struct word *word, bool *indented)
{
    const char *name = word->text + strspn(word->text, "0123456789");
    if (!text_starts_with(name, "<<"))
        return NULL;
    *indented = name[2] == '-';
    if (!name[2] && word + 1 < instruction->words.items + instruction->words.count)
        name = word[1].text;
    else
        name += 2 + *indented;
    if (!*name || strchr(name, '<'))
        return NULL;
    return text_join(arena, text_split(arena, span_of(name), "\"'\\"), "");
}

static int read_documents(struct parser *parser, struct instruction *instruction,
                          struct error *error)
{
    if (instruction->is_list || !text_matches(instruction->name, "ADD COPY RUN"))
        return 0;
    CLEANUP(buffer_free) struct buffer documents = {0};
    FOR_EACH (word, instruction->words) {
        bool indented = false;
        const char *end = document_end(parser->arena, instruction, word, &indented);
        while (end) {
            const char *line = take_line(parser);
            if (!line)
                return error_set(error, "the here-document has no end");
            buffer_printf(&documents, "\n%s", line);
            end = text_equal(line + (indented ? strspn(line, "\t") : 0), end) ? NULL : end;
        }
    }
    instruction->documents = arena_strdup(parser->arena, buffer_text(&documents));
    return 0;
}

static int read_instruction(struct parser *parser, const char *first_line,
                            struct instruction *instruction, struct error *error)
{
    join_lines(parser, first_line, instruction);
    take_name(parser->arena, instruction);
    instruction->deferred = text_equal(instruction->name, "ONBUILD");
    if (instruction->deferred)
        take_name(parser->arena, instruction);
    if (!text_matches(instruction->name, BUILD_INSTRUCTIONS))
        return error_set(error,
                         "unknown instruction; does the line before it lack a %c at its end?",
                         parser->escape);
    if (instruction->deferred && text_matches(instruction->name, "FROM MAINTAINER ONBUILD"))
        return error_set(error, "%s cannot follow ONBUILD", instruction->name);
    split_words(parser, instruction);
    if (!*instruction->rest && !text_matches(instruction->name, "CMD ENTRYPOINT RUN"))
        return error_set(error, "%s needs an argument", instruction->name);
    if (read_list(parser->arena, instruction, error) < 0)
        return -1;
    return read_documents(parser, instruction, error);
}

int instructions_parse(struct arena *arena, struct span text, struct instructions *instructions,
                       struct error *error)
{
    struct parser parser = {.arena = arena, .at = text.data, .escape = '\\'};
    if (text.size > DOCKERFILE_MAX_SIZE)
        return error_set(error, "line 1: a Dockerfile may have up to %d KiB",
                         DOCKERFILE_MAX_SIZE / 1024);
    if (!strchr(text.data, '\n') && strcspn(text.data, "\r") + 1 < strlen(text.data))
        return error_set(error, "line 1: lines must end in LF or CRLF, not in CR alone");
    if (read_directives(&parser, error) < 0)
        return -1;
    *instructions = (struct instructions){.escape = parser.escape};
    for (const char *line, *start = parser.at; (line = take_line(&parser)); start = parser.at) {
        if (is_empty_or_comment(line))
            continue;
        struct instruction instruction = {
            .line = parser.line, .start = (size_t)(start - text.data), .documents = ""};
        if (instructions->count == DOCKERFILE_MAX_ITEMS)
            return error_set(error, "line %zu: there are more than %d instructions", parser.line,
                             DOCKERFILE_MAX_ITEMS);
        if (read_instruction(&parser, line, &instruction, error) < 0)
            return error_wrap(error, "line %zu", instruction.line);
        instruction.end = (size_t)(parser.at - text.data);
        APPEND(arena, *instructions, instruction);
    }
    if (parser.at < text.data + text.size)
        return error_set(error, "line %zu: a NUL byte", parser.line ? parser.line : 1);
    return 0;
}

const char *instruction_as_written(struct arena *arena, const struct instruction *instruction)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t copied = 0;
    FOR_EACH (offset, instruction->breaks) {
        buffer_append(&text, instruction->text + copied, *offset - copied);
        buffer_append_text(&text, "\\\n");
        copied = *offset;
    }
    return arena_printf(arena, "%s%s%s", buffer_text(&text), instruction->text + copied,
                        instruction->documents);
}
