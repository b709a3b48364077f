#include "hardening/fix/dockerfile/baked.h"

#include "base/buffer.h"
#include "base/file.h"
#include "formats/shell_words.h"
#include "hardening/fix/dockerfile/reach.h"
#include "scanner/secrets/steps.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

enum { LONGEST_ID = 48 };

struct search {
    struct arena *arena;
    struct detector *detector;
    const struct dockerfile_survey *survey;
    const char *secrets_folder;
    struct baked baked;
    struct strings *mounts; /* for each instruction, the ids that it needs */
    struct strings *exports;
};

static void replace(struct search *search, size_t start, size_t end, const char *text)
{
    APPEND(search->arena, search->baked.splices, {start, end, text});
}

static void leave(struct search *search, const struct instruction *instruction, const char *why)
{
    strings_add_once(search->arena, &search->baked.left,
                     arena_printf(search->arena, "line %zu %s", instruction->line, why));
}

/* Where a word is in the file; SIZE_MAX if a continuation divides it. */
static size_t place_of(const struct search *search, const struct instruction *instruction,
                       const struct word *word)
{
    const char *text = search->survey->text.data;
    const char *line = text + instruction->start;
    for (size_t i = instruction->line; i < word->line; i++)
        line = strchr(line, '\n') + 1;
    size_t size = strlen(word->text);
    const char *end = strchrnul(line, '\n');
    for (const char *at = line; (at = memmem(at, (size_t)(end - at), word->text, size)); at++)
        if ((at == line || isspace((unsigned char)at[-1])) &&
            strchr(" \t\r\n\\`", at[size]) != NULL)
            return (size_t)(at - text);
    return SIZE_MAX;
}

static struct baked_secret *find_secret(const struct search *search, const char *id)
{
    FOR_EACH (secret, search->baked.secrets)
        if (text_equal(secret->id, id))
            return secret;
    return NULL;
}

/* By another value, in this file or from an earlier fix. */
static bool is_taken(const struct search *search, const char *id, const char *value)
{
    const struct baked_secret *secret = find_secret(search, id);
    if (secret)
        return !text_equal(secret->value, value);
    struct span stored;
    struct error ignored;
    return file_read(search->arena, AT_FDCWD, path_join(search->arena, search->secrets_folder, id),
                     DOCKERFILE_MAX_SIZE, &stored, &ignored) == 0 &&
           !text_equal(stored.data, value);
}

static struct baked_secret *keep(struct search *search, const char *name, const char *value)
{
    struct arena *arena = search->arena;
    name += strspn(name, "-");
    char *stem = arena_copy(arena, name, strnlen(name, LONGEST_ID));
    for (char *letter = stem; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    const char *id = stem;
    for (size_t number = 2; is_taken(search, id, value); number++)
        id = arena_printf(arena, "%s_%zu", stem, number);
    if (!find_secret(search, id))
        APPEND(arena, search->baked.secrets, {id, .value = value});
    return find_secret(search, id);
}

static bool is_run(const struct instruction *instruction)
{
    return text_equal(instruction->name, "RUN");
}

/* To feed such a command from a mount would quiet the audit, and leave the value in a layer. */
static bool stores(const struct shell_command *command)
{
    FOR_EACH (argument, command->arguments)
        if (text_matches(*argument, "config configure login clone remote"))
            return true;
    if (text_matches(command->program, "echo printf cat"))
        return command->outputs.count > 0 || command->piped_to;
    return text_matches(command->program, "tee sed chpasswd useradd usermod htpasswd");
}

/* Why a RUN cannot be given the variable or the value through a mount, or NULL. */
static const char *hindrance(struct search *search, const struct instruction *run,
                             const char *variable, const char *value)
{
    if (run->is_list || run->deferred || *run->documents || search->survey->dialect.foreign_shell ||
        run->words.count == 0 || place_of(search, run, &run->words.items[0]) == SIZE_MAX)
        return "needs it in a RUN that is no plain shell line";
    struct shell_script script = shell_parse_step(search->arena, "RUN", run->text);
    FOR_EACH (command, script) {
        const char *words = text_join(search->arena, (*command)->words, " ");
        if (stores(*command) &&
            (variable ? names_variable(words, variable) : !!strstr(words, value)))
            return "stores it in the image";
    }
    return NULL;
}

static bool can_lend(struct search *search, const struct reach *reach)
{
    if (reach->dependent) {
        leave(search, reach->dependent, "makes it a part of something else");
        return false;
    }
    FOR_EACH (loan, reach->loans) {
        const char *why = loan->is_needed ? hindrance(search, loan->run, loan->name, NULL) : NULL;
        if (why) {
            leave(search, loan->run, why);
            return false;
        }
    }
    return true;
}

/* Gives the RUNs a variable from a mount. False if it has to stay. */
static bool lend(struct search *search, const struct instruction *from, const char *name,
                 const char *value)
{
    struct arena *arena = search->arena;
    struct reach reach = reach_of(arena, search->survey->instructions, from, name);
    if (!can_lend(search, &reach))
        return false;

    struct baked_secret *secret = keep(search, name, value);
    strings_add_each_once(arena, &secret->variables, reach.variables);
    FOR_EACH (loan, reach.loans) {
        if (hindrance(search, loan->run, loan->name, NULL))
            continue;
        size_t index = (size_t)(loan->run - search->survey->instructions.items);
        secret->for_build = true;
        strings_add_once(arena, &search->mounts[index], secret->id);
        strings_add_once(
            arena, &search->exports[index],
            arena_printf(arena, "export %s=\"$(cat /run/secrets/%s)\"; ", loan->name, secret->id));
    }
    return true;
}

/* Whether the pair is to go. */
static bool take_pair(struct search *search, const struct instruction *instruction,
                      const char *name, const char *written, bool is_placed)
{
    struct arena *arena = search->arena;
    struct expander expander = {arena, .escape = search->survey->dialect.escape};
    struct expansion value;
    struct error ignored;
    struct credentials found = {0};
    if (expand_word(&expander, (struct scope){.open = true}, written, &value, &ignored) < 0)
        return false;
    detect_in_variable(search->detector, arena, name, value.text, &found);
    if (found.count == 0)
        return false;
    APPEND(arena, search->baked.hidden, found.items[0].value);
    APPEND(arena, search->baked.hidden, written);
    bool is_label = text_equal(instruction->name, "LABEL");
    if (value.doubt || !is_placed || instruction->deferred ||
        (!is_label && shell_name_size(name) != strlen(name))) {
        leave(search, instruction, "has it in a form that cannot be moved as it is");
        return false;
    }
    return is_label ? keep(search, name, value.text) != NULL
                    : lend(search, instruction, name, value.text);
}

/* A pair takes the space after it along, or if no pair stays after it, the space before. */
static void remove_pairs(struct search *search, const struct instruction *instruction,
                         const size_t *places, const bool *goes)
{
    const struct word *words = instruction->words.items;
    size_t staying = instruction->words.count;
    while (staying > 0 && goes[staying - 1])
        staying--;
    if (staying == 0)
        replace(search, instruction->start, instruction->end, "");
    for (size_t i = 0; staying > 0 && i < instruction->words.count; i++) {
        if (!goes[i])
            continue;
        size_t end = places[i] + strlen(words[i].text);
        if (i >= staying)
            replace(search, places[i - 1] + strlen(words[i - 1].text), end, "");
        else if (memchr(search->survey->text.data + end, '#', places[i + 1] - end))
            replace(search, places[i], end, "");
        else
            replace(search, places[i], places[i + 1], "");
    }
}

static void search_pairs(struct search *search, const struct instruction *instruction)
{
    struct arena *arena = search->arena;
    const struct word *words = instruction->words.items;
    size_t count = instruction->words.count;
    bool is_argument = text_equal(instruction->name, "ARG");
    if (!is_argument && count > 1 && !strchr(words[0].text, '=')) {
        if (take_pair(search, instruction, words[0].text, instruction->text + words[1].offset,
                      true))
            replace(search, instruction->start, instruction->end, "");
        return;
    }
    size_t *places = arena_alloc(arena, count * sizeof *places);
    bool *goes = arena_alloc(arena, count * sizeof *goes);
    bool is_placed = true;
    for (size_t i = 0; i < count; i++) {
        places[i] = place_of(search, instruction, &words[i]);
        is_placed &= places[i] != SIZE_MAX && (i == 0 || places[i] > places[i - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t size = strcspn(words[i].text, "=");
        goes[i] = words[i].text[size] &&
                  take_pair(search, instruction, arena_copy(arena, words[i].text, size),
                            words[i].text + size + 1, is_placed || (count == 1 && !is_argument));
        if (goes[i] && is_argument)
            replace(search, places[i] + size, places[i] + strlen(words[i].text), "");
    }
    if (!is_argument)
        remove_pairs(search, instruction, places, goes);
}

/* The shell's quote that is open at the end of `text`, or NUL. */
static char open_quote(const char *text, const char *end)
{
    char quote = '\0';
    for (const char *at = text; at < end; at++) {
        if (*at == '\\' && quote != '\'')
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("\"'", *at))
            quote = *at;
    }
    return quote;
}

static void take_literal(struct search *search, const struct instruction *run,
                         const struct credential *credential)
{
    const char *text = search->survey->text.data;
    const char *start = text + run->start;
    const char *end = text + run->end;
    size_t size = strlen(credential->value);
    const char *at = memmem(start, (size_t)(end - start), credential->value, size);
    const char *why = hindrance(search, run, NULL, credential->value);
    if (why || !at || strpbrk(credential->value, "$`\\\"' ") ||
        memmem(at + 1, (size_t)(end - at - 1), credential->value, size)) {
        leave(search, run, why ? why : "has it in a form that cannot be moved as it is");
        return;
    }
    struct baked_secret *secret = keep(search, credential->name, credential->value);
    secret->for_build = true;
    strings_add_once(search->arena, &search->mounts[run - search->survey->instructions.items],
                     secret->id);
    char quote = open_quote(start, at);
    const char *before = quote == '"' ? "" : quote ? "'\"" : "\"";
    const char *after = quote == '"' ? "" : quote ? "\"'" : "\"";
    replace(search, (size_t)(at - text), (size_t)(at - text) + size,
            arena_printf(search->arena, "%s$(cat /run/secrets/%s)%s", before, secret->id, after));
}

static void search_step(struct search *search, const struct instruction *instruction)
{
    struct arena *arena = search->arena;
    const char *script = instruction->is_list ? text_join(arena, instruction->list, " ")
                                              : instruction_as_written(arena, instruction);
    struct scan scan = {.arena = arena, .detector = search->detector};
    if (shell_parse_step(arena, instruction->name, script).incomplete)
        return;
    struct credentials found = detect_in_step(&scan, instruction->name, script);
    FOR_EACH (credential, found) {
        APPEND(arena, search->baked.hidden, credential->value);
        if (is_run(instruction))
            take_literal(search, instruction, credential);
        else
            leave(search, instruction, arena_printf(arena, "has it in a %s", instruction->name));
    }
}

/* A COPY of nothing but an ignored file would stop the build. */
static void search_copy(struct search *search, const struct instruction *copy,
                        const struct context *context)
{
    struct strings sources = context_sources(search->arena, copy);
    FOR_EACH (source, sources) {
        struct strings files = context_env_files(search->arena, context, *source);
        bool by_name = strings_contain(files, *source);
        if (by_name && (copy->is_list ? copy->list.count : copy->words.count) > 2) {
            leave(search, copy, arena_printf(search->arena, "copies %s by name", *source));
            continue;
        }
        if (by_name)
            replace(search, copy->start, copy->end, "");
        strings_add_each_once(search->arena, &search->baked.env_files, files);
    }
}

static void add_mounts(struct search *search, size_t index)
{
    const struct instruction *run = &search->survey->instructions.items[index];
    CLEANUP(buffer_free) struct buffer text = {0};
    FOR_EACH (id, search->mounts[index])
        buffer_printf(&text, "--mount=type=secret,id=%s,required=true,mode=0444 ", *id);
    if (text.size == 0)
        return;
    buffer_append_text(&text, text_join(search->arena, search->exports[index], ""));
    size_t place = place_of(search, run, &run->words.items[0]);
    replace(search, place, place, arena_strdup(search->arena, text.data));
}

struct baked baked_find(struct arena *arena, const struct dockerfile_survey *survey,
                        const struct context *context, const char *secrets_folder)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    size_t count = survey->instructions.count;
    struct search search = {arena,
                            detector,
                            survey,
                            secrets_folder,
                            .mounts = arena_alloc(arena, count * sizeof *search.mounts),
                            .exports = arena_alloc(arena, count * sizeof *search.exports)};
    FOR_EACH (instruction, survey->instructions) {
        if (text_matches(instruction->name, "ARG ENV LABEL"))
            search_pairs(&search, instruction);
        else if (text_matches(instruction->name, "RUN ADD COPY CMD ENTRYPOINT HEALTHCHECK"))
            search_step(&search, instruction);
        search_copy(&search, instruction, context);
    }
    for (size_t i = 0; i < count; i++)
        add_mounts(&search, i);
    return search.baked;
}
