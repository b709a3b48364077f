#include "formats/shell_words.h"

#include "formats/shell_options.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum { MAX_DEPTH = 16, MAX_GROWTH = 16, MAX_PARTS = 20000 };

/* Shared by a script and those inside it. */
struct shell {
    struct arena *arena;
    struct shell_script script;
    json_t *variables;
    size_t budget; /* the bytes that variables and inner scripts may still add */
    size_t parts;  /* words, redirections and commands so far */
    int depth;
};

struct here_document {
    struct shell_command *command;
    const char *end;
};

struct reader {
    struct shell *shell;
    const char *at;
    size_t line;
    ARRAY_OF(struct here_document) awaited;
};

/* A command while its words come in. */
struct draft {
    struct shell_command *command;
    struct shell_prefix prefix;
    size_t first_argument; /* 0 until the program is known */
};

static void read_commands(struct reader *reader, char closer, const struct shell_command *outer);

size_t shell_name_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '_')
        size++;
    return isdigit((unsigned char)*text) ? 0 : size;
}

void shell_quote(struct buffer *script, struct span word)
{
    bool plain = word.size > 0;
    for (size_t i = 0; i < word.size; i++)
        plain &= !strchr(" \t\r\n\"'`\\;&|<>()$#", word.data[i]);
    buffer_append_text(script, plain ? "" : "'");
    for (const char *at = word.data; at < word.data + word.size; at++) {
        /* As in a Dockerfile, a backslash would join two lines even within quotes. */
        if (*at == '\n' && at > word.data && at[-1] == '\\')
            buffer_append_text(script, "''");
        buffer_append(script, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    }
    buffer_append_text(script, plain ? "" : "'");
}

static char peek(struct reader *reader)
{
    for (; reader->at[0] == '\\' && reader->at[1] == '\n'; reader->at += 2)
        reader->line++;
    return *reader->at;
}

static bool is_at(struct reader *reader, const char *set)
{
    return peek(reader) && strchr(set, *reader->at);
}

static char take(struct reader *reader)
{
    char byte = peek(reader);
    reader->at += byte != '\0';
    reader->line += byte == '\n';
    return byte;
}

static bool accept_byte(struct reader *reader, char byte)
{
    return peek(reader) == byte && take(reader);
}

static void copy_byte(struct reader *reader, struct buffer *word)
{
    char byte = take(reader);
    buffer_append(word, &byte, byte != '\0');
}

static bool afford(struct shell *shell, size_t size)
{
    bool affordable = size <= shell->budget && shell->depth < MAX_DEPTH;
    shell->budget -= affordable ? size : 0;
    shell->script.incomplete |= !affordable;
    return affordable;
}

static bool has_room(struct shell *shell)
{
    shell->script.incomplete |= shell->parts >= MAX_PARTS;
    return shell->parts < MAX_PARTS;
}

static void read_inner_script(struct shell *shell, const char *text, size_t line)
{
    struct reader reader = {.shell = shell, .at = text, .line = line};
    if (afford(shell, strlen(text)))
        read_commands(&reader, '\0', NULL);
}

static void read_substitution(struct reader *reader, char closer, struct draft *draft,
                              struct buffer *word)
{
    buffer_append_text(word, SHELL_SUBSTITUTION);
    if (afford(reader->shell, 0))
        read_commands(reader, closer, draft->command);
}

static void copy_bracketed(struct reader *reader, const char *brackets, struct buffer *word)
{
    size_t open = 0;
    do {
        open += peek(reader) == brackets[0];
        open -= peek(reader) == brackets[1];
        copy_byte(reader, word);
    } while (open > 0 && peek(reader));
}

/* For NAME, {NAME} and {NAME:-other}. NULL if the script has not set it. */
static const char *value_of(struct shell *shell, const char *reference)
{
    const char *name = reference + (*reference == '{');
    size_t size = shell_name_size(name);
    const json_t *value = json_object_getn(shell->variables, name, size);
    bool whole = !name[size] || name[size] == '}' ||
                 (text_starts_with(name + size, ":-") && json_string_length(value) > 0);
    return whole && afford(shell, json_string_length(value)) ? json_string_value(value) : NULL;
}

/* Starts after the dollar sign. */
static void read_expansion(struct reader *reader, struct draft *draft, struct buffer *word)
{
    CLEANUP(buffer_free) struct buffer reference = {0};
    if (is_at(reader, "(") && reader->at[1] != '(') {
        take(reader);
        read_substitution(reader, ')', draft, word);
        return;
    }
    if (is_at(reader, "{("))
        copy_bracketed(reader, is_at(reader, "{") ? "{}" : "()", &reference);
    else
        while (isalnum((unsigned char)peek(reader)) || is_at(reader, "_"))
            copy_byte(reader, &reference);
    const char *value = value_of(reader->shell, buffer_text(&reference));
    buffer_printf(word, "%s%s", value ? "" : "$", value ? value : buffer_text(&reference));
}

static void read_double_quoted(struct reader *reader, struct draft *draft, struct buffer *word)
{
    while (peek(reader) && !accept_byte(reader, '"')) {
        if (accept_byte(reader, '$')) {
            read_expansion(reader, draft, word);
        } else if (accept_byte(reader, '`')) {
            read_substitution(reader, '`', draft, word);
        } else {
            if (accept_byte(reader, '\\') && !is_at(reader, "\"$`\\"))
                buffer_append_text(word, "\\");
            copy_byte(reader, word);
        }
    }
}

/* `*splits` tells whether its blanks came from variables outside quotes. */
static const char *read_word(struct reader *reader, char closer, struct draft *draft, bool *splits)
{
    CLEANUP(buffer_free) struct buffer word = {0};
    *splits = true;
    while (peek(reader) && peek(reader) != closer && !is_at(reader, " \t\r\n;&|<>()")) {
        *splits &= !is_at(reader, "\"'\\");
        if (accept_byte(reader, '\'')) {
            while (peek(reader) && !accept_byte(reader, '\''))
                copy_byte(reader, &word);
        } else if (accept_byte(reader, '"')) {
            read_double_quoted(reader, draft, &word);
        } else if (accept_byte(reader, '`')) {
            read_substitution(reader, '`', draft, &word);
        } else if (accept_byte(reader, '$')) {
            if (!is_at(reader, "'"))
                read_expansion(reader, draft, &word);
        } else {
            accept_byte(reader, '\\');
            copy_byte(reader, &word);
        }
    }
    return arena_strdup(reader->shell->arena, buffer_text(&word));
}

static bool is_assignment(const char *word)
{
    return shell_name_size(word) > 0 && word[shell_name_size(word)] == '=';
}

static void add_word(struct shell *shell, struct draft *draft, const char *word, size_t line)
{
    struct shell_command *command = draft->command;
    APPEND(shell->arena, command->words, word);
    APPEND(shell->arena, command->lines, line);
    shell->parts++;
    if (draft->first_argument > 0)
        return;
    command->line = line;
    if (is_assignment(word)) {
        /* It is taken to last for the rest of the script. */
        size_t size = shell_name_size(word);
        json_object_setn_new_nocheck(shell->variables, word, size,
                                     must_have(json_string_nocheck(word + size + 1)));
    } else if (!shell_prefix_takes(&draft->prefix, word)) {
        command->program = path_basename(word);
        draft->first_argument = command->words.count;
    }
}

static void read_argument(struct reader *reader, char closer, struct draft *draft)
{
    size_t line = reader->line;
    bool splits = false;
    const char *word = read_word(reader, closer, draft, &splits);
    if (is_at(reader, "<>") && text_matches(word, "[0-9]"))
        return; /* the descriptor of a redirection */
    struct strings fields = {&word, 1};
    if (splits && !is_assignment(word) && (!*word || strchr(word, ' ')))
        fields = text_split(reader->shell->arena, span_of(word), " ");
    FOR_EACH (field, fields)
        if (has_room(reader->shell))
            add_word(reader->shell, draft, *field, line);
}

static void read_redirection(struct reader *reader, char closer, struct draft *draft)
{
    struct shell_command *command = draft->command;
    CLEANUP(buffer_free) struct buffer sign = {0};
    reader->shell->parts++;
    while (is_at(reader, "<>&") || (text_equal(sign.data, "<<") && is_at(reader, "-")))
        copy_byte(reader, &sign);
    if (accept_byte(reader, '(')) {
        CLEANUP(buffer_free) struct buffer word = {0};
        read_substitution(reader, ')', draft, &word);
        add_word(reader->shell, draft, SHELL_SUBSTITUTION, reader->line);
        return;
    }
    while (is_at(reader, " \t"))
        take(reader);
    bool splits = false;
    const char *word = read_word(reader, closer, draft, &splits);
    if (text_equal(sign.data, "<<<")) {
        command->input = word;
        command->input_line = reader->line;
    } else if (text_matches(sign.data, "<< <<-") && *word) {
        APPEND(reader->shell->arena, reader->awaited, {command, word});
    } else if (text_matches(sign.data, "> >>")) {
        APPEND(reader->shell->arena, command->outputs, word);
    }
}

/* With no program, a here-document is a RUN's script, unless it names another interpreter. */
static bool input_is_script(struct arena *arena, const struct shell_command *command)
{
    if (*command->program)
        return text_matches(command->program, SHELLS) && !shell_code_of(command);
    const char *first_line = arena_copy(arena, command->input, strcspn(command->input, "\n"));
    return !text_starts_with(first_line, "#!") || strstr(first_line, "sh");
}

static void read_here_document(struct reader *reader, struct here_document document)
{
    struct shell_command *command = document.command;
    const char *start = reader->at;
    const char *end = start;
    size_t name_size = strlen(document.end);
    command->input_line = reader->line;
    for (bool ended = false; *reader->at && !ended; reader->line++) {
        const char *line = reader->at + strspn(reader->at, "\t");
        size_t size = strcspn(line, "\n");
        ended = size == name_size && memcmp(line, document.end, size) == 0;
        reader->at = line + size + (line[size] != '\0');
        end = ended ? end : reader->at;
    }
    command->input = arena_copy(reader->shell->arena, start, (size_t)(end - start));
    command->runs_input = input_is_script(reader->shell->arena, command);
    if (command->runs_input)
        read_inner_script(reader->shell, command->input, command->input_line);
}

static struct draft start_command(struct reader *reader, const struct shell_command *outer)
{
    struct shell_command *command = arena_alloc(reader->shell->arena, sizeof *command);
    *command = (struct shell_command){.program = "", .line = reader->line, .substituted_in = outer};
    return (struct draft){.command = command};
}

/* `*latest` is the last command with a program: in `(a; b) | c`, b feeds c. */
static void finish_command(struct shell *shell, struct draft *draft, struct shell_command **latest,
                           bool *piped)
{
    struct shell_command *command = draft->command;
    APPEND(shell->arena, shell->script, command);
    shell->parts++;
    if (draft->first_argument == 0)
        return;
    command->arguments = (struct strings){command->words.items + draft->first_argument,
                                          command->words.count - draft->first_argument};
    if (*piped && *latest) {
        command->piped_from = *latest;
        (*latest)->piped_to = command;
    }
    *latest = command;
    *piped = false;
    if (!text_matches(command->program, SHELLS " su runuser"))
        return;
    for (size_t i = draft->first_argument; i + 1 < command->words.count; i++)
        if (text_matches(command->words.items[i], "-c -[a-z]*c -c[a-z]* --command"))
            read_inner_script(shell, command->words.items[i + 1], command->lines.items[i + 1]);
}

static void read_command(struct reader *reader, char closer, struct draft *draft)
{
    while (has_room(reader->shell) && peek(reader) && peek(reader) != closer &&
           !is_at(reader, "\n;&|()")) {
        if (is_at(reader, " \t\r"))
            take(reader);
        else if (is_at(reader, "#"))
            reader->at += strcspn(reader->at, "\n");
        else if (is_at(reader, "<>"))
            read_redirection(reader, closer, draft);
        else
            read_argument(reader, closer, draft);
    }
}

static void read_commands(struct reader *reader, char closer, const struct shell_command *outer)
{
    struct shell_command *latest = NULL;
    bool piped = false;
    size_t subshells = 0;
    reader->shell->depth++;
    while (has_room(reader->shell) && peek(reader) &&
           !(subshells == 0 && accept_byte(reader, closer))) {
        if (!is_at(reader, " \t\n;&|()") && peek(reader) != closer) {
            struct draft draft = start_command(reader, outer);
            read_command(reader, closer, &draft);
            finish_command(reader->shell, &draft, &latest, &piped);
            continue;
        }
        char sign = take(reader);
        piped |= sign == '|' && !accept_byte(reader, '|');
        subshells += sign == '(';
        subshells -= sign == ')' && subshells > 0;
        if (sign != '\n')
            continue;
        FOR_EACH (document, reader->awaited)
            read_here_document(reader, *document);
        reader->awaited.count = 0;
    }
    reader->shell->depth--;
}

struct shell_script shell_parse(struct arena *arena, const char *text)
{
    json_auto_t *variables = must_have(json_object());
    struct shell shell = {
        .arena = arena, .variables = variables, .budget = MAX_GROWTH * strlen(text)};
    read_inner_script(&shell, text, 0);
    return shell.script;
}

struct shell_script shell_parse_step(struct arena *arena, const char *name, const char *value)
{
    return shell_parse(arena,
                       text_equal(name, "RUN") ? value : arena_printf(arena, "%s %s", name, value));
}
