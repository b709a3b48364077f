/* Targets for the syntaxes that configs are written in. */
#include "tests/fuzz/targets.h"

#include "base/buffer.h"
#include "formats/encoding.h"
#include "formats/env_file.h"
#include "formats/jsonc.h"
#include "formats/shell_words.h"
#include "formats/sudoers.h"
#include "formats/toml.h"
#include "hardening/edit/yaml_edit.h"

static void check_places(const struct jsonc *value, size_t size)
{
    REQUIRE(value->start <= value->end && value->end <= size && value->key_start <= size);
    FOR_EACH (child, value->children)
        check_places(child, size);
}

static void check_tree(const struct jsonc *root, struct span text, const struct error *error)
{
    REQUIRE(root || text_starts_with(error->message, "line "));
    if (!root)
        return;
    check_places(root, text.size);
    json_decref(json_from_jsonc(root));
}

/* The longer of the two texts that offsets may count in. */
static struct span as_read(struct arena *arena, struct span input)
{
    struct span converted = encoding_to_utf8(arena, input);
    return converted.size > input.size ? converted : input;
}

void fuzz_jsonc(struct arena *arena, struct span input)
{
    struct error error;
    check_tree(jsonc_parse(arena, input, &error), as_read(arena, input), &error);
}

void fuzz_toml(struct arena *arena, struct span input)
{
    struct error error;
    check_tree(toml_parse(arena, input, &error), as_read(arena, input), &error);
}

static void check_yaml_places(const struct yaml *node, size_t size)
{
    REQUIRE(node->start <= node->end && node->end <= size);
    REQUIRE(node->key_end <= size && node->alias_end <= size);
    FOR_EACH (child, node->children)
        check_yaml_places(child, size);
}

void fuzz_yaml(struct arena *arena, struct span input)
{
    struct error error;
    const struct yaml *documents = yaml_parse_all(arena, input, &error);
    REQUIRE(documents || text_starts_with(error.message, "line "));
    if (documents)
        check_yaml_places(documents, as_read(arena, input).size);
}

/* "= a.b VALUE" sets, "+ a VALUE" appends and "- a.1" removes. */
static struct yaml_change take_change(struct arena *arena, struct span *input)
{
    const char *line = take_line(arena, input);
    struct strings words = text_split(arena, span_of(line), " ");
    struct yaml_change change = {.verb = YAML_SET, .path = yaml_path_item(arena, NULL, 0)};
    if (*line == '+' || *line == '-')
        change.verb = *line == '+' ? YAML_APPEND : YAML_REMOVE;
    change.value = words.count > 2 ? words.items[2] : "{k: [v]}";
    struct strings steps = text_split(arena, span_of(words.count > 1 ? words.items[1] : ""), ".");
    uint64_t index = 0;
    FOR_EACH (step, steps)
        change.path = text_to_number(*step, 10, &index) ? yaml_path_item(arena, change.path, index)
                                                        : yaml_path_key(arena, change.path, *step);
    return change;
}

/* Two changes to the first document, then the file. What the check accepts is YAML. */
void fuzz_yaml_edit(struct arena *arena, struct span input)
{
    struct yaml_changes changes = {0};
    APPEND(arena, changes, take_change(arena, &input));
    APPEND(arena, changes, take_change(arena, &input));
    struct yaml_file file;
    struct splices splices = {0};
    struct span result;
    struct error error;
    if (yaml_file_parse(arena, input, &file, &error) == 0 &&
        yaml_edit(arena, &file, changes, &splices, &error) == 0 &&
        splices_apply(arena, file.text, splices, &result, &error) == 0 &&
        yaml_edit_check(arena, &file, changes, result, &error) == 0)
        REQUIRE(yaml_parse_all(arena, result, &error));
}

void fuzz_env(struct arena *arena, struct span input)
{
    for (enum env_syntax syntax = ENV_DOTENV; syntax <= ENV_RAW; syntax++) {
        struct env_entries entries = {0};
        struct error error;
        REQUIRE(env_file_parse(arena, input, syntax, &entries, &error) == 0 ||
                text_starts_with(error.message, "line "));
        FOR_EACH (entry, entries)
            REQUIRE(entry->line <= text_count_lines(input) + 1);
    }
}

void fuzz_shell(struct arena *arena, struct span input)
{
    shell_parse(arena, input.data);
    CLEANUP(buffer_free) struct buffer quoted = {0};
    buffer_append_text(&quoted, "echo ");
    shell_quote(&quoted, span_of(input.data));
    struct shell_script script = shell_parse(arena, quoted.data);
    REQUIRE(script.count == 1 && script.items[0]->words.count == 2);
    REQUIRE(text_equal(script.items[0]->words.items[1], input.data));
}

void fuzz_sudoers(struct arena *arena, struct span input)
{
    struct error error;
    json_auto_t *statements = sudoers_parse(arena, input, &error);
    REQUIRE(statements || text_starts_with(error.message, "line "));
    json_decref(sudoers_parse_sources(arena, input, &error));
}
