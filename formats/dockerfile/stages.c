#include "formats/dockerfile/stages.h"

#include "formats/dockerfile/builder.h"
#include "formats/json_values.h"
#include "formats/shell_words.h"

#include <string.h>

enum { MAX_STAGES = 1000, WORK_PER_SETTING = 256 };

struct stage *stages_find(const struct stages *stages, const char *name)
{
    uint64_t number = 0;
    if (text_to_number(name, 10, &number) && number < stages->count)
        return stages->items[number];
    for (size_t i = stages->count; i > 0; i--)
        if (stages->items[i - 1]->name && strcasecmp(stages->items[i - 1]->name, name) == 0)
            return stages->items[i - 1];
    return NULL;
}

void builder_add(struct builder *builder, struct setting setting)
{
    setting.line = setting.line ? setting.line : builder->instruction->line;
    builder->expander.work += WORK_PER_SETTING;
    APPEND(builder->arena, builder->stage->settings, setting);
}

static struct setting setting_of(enum setting_kind kind, struct expansion value)
{
    return (struct setting){
        .kind = kind, .value = value.doubt ? NULL : value.text, .doubt = value.doubt};
}

void builder_add_to_step(struct builder *builder, const char *word)
{
    buffer_append_text(&builder->step, builder->step.size > 0 ? " " : "");
    shell_quote(&builder->step, span_of(word));
}

/* Expands a word of the instruction, and adds it to the step. */
static int take_word(struct builder *builder, const char *word, struct expansion *value)
{
    if (expand_word(&builder->expander, builder->stage->state.scope, word, value, builder->error) <
        0)
        return -1;
    builder_add_to_step(builder, value->text);
    return 0;
}

/* What --from names is a stage, or else a build context, or else an image. */
static int take_flags(struct builder *builder)
{
    FOR_EACH (word, builder->instruction->flags) {
        struct expansion flag;
        if (take_word(builder, word->text, &flag) < 0)
            return -1;
        if (!text_starts_with(flag.text, "--from="))
            continue;
        flag.text += strlen("--from=");
        if (stages_find(builder->stages, flag.text))
            continue;
        if (!flag.doubt && !strpbrk(flag.text, ":/"))
            flag.doubt = "It copies from an image with no tag, unless the build has a context of "
                         "that name";
        struct setting image = setting_of(SETTING_IMAGE, flag);
        image.options = "earlier-stage";
        builder_add(builder, image);
    }
    return 0;
}

static int read_paths(struct builder *builder)
{
    const struct instruction *instruction = builder->instruction;
    if (take_flags(builder) < 0)
        return -1;
    size_t count = instruction->is_list ? instruction->list.count : instruction->words.count;
    for (size_t i = 0; i < count; i++) {
        const char *word =
            instruction->is_list ? instruction->list.items[i] : instruction->words.items[i].text;
        struct expansion path;
        if (text_starts_with(word, "<<"))
            buffer_join(&builder->step, " ", word);
        else if (take_word(builder, word, &path) < 0)
            return -1;
        else if (text_equal(instruction->name, "VOLUME"))
            builder_add(builder, (struct setting){.kind = SETTING_MOUNT,
                                                  .name = path.doubt ? NULL : path.text,
                                                  .options = "volume",
                                                  .doubt = path.doubt});
    }
    buffer_append_text(&builder->step, instruction->documents);
    return 0;
}

/* The shell expands a RUN, so it is told of each variable that the script names. */
static int read_run(struct builder *builder)
{
    const struct instruction *instruction = builder->instruction;
    const char *script = instruction_as_written(builder->arena, instruction);
    json_auto_t *told = must_have(json_object());
    for (const char *at = script; (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        struct span name = {at, shell_name_size(at)};
        const struct variable *variable =
            find_variable(&builder->expander, builder->stage->state.scope, name);
        if (variable && variable->value.text && json_set_add(told, variable->name)) {
            buffer_printf(&builder->step, "%s=", variable->name);
            shell_quote(&builder->step, span_of(variable->value.text));
            buffer_append_text(&builder->step, " ");
        }
        if (expander_spend(&builder->expander, 1, builder->error) < 0)
            return -1;
    }
    if (!instruction->is_list) {
        buffer_append_text(&builder->step, script);
        return 0;
    }
    FOR_EACH (flag, instruction->flags)
        builder_add_to_step(builder, flag->text);
    FOR_EACH (word, instruction->list)
        builder_add_to_step(builder, *word);
    return 0;
}

static int read_user(struct builder *builder)
{
    struct expansion user;
    if (take_word(builder, builder->instruction->rest, &user) < 0)
        return -1;
    /* The group may be in doubt while the user is not. */
    size_t size = strcspn(user.text, ":$");
    if (user.doubt && user.text[size] == ':')
        user = (struct expansion){.text = arena_copy(builder->arena, user.text, size)};
    builder_add(builder, setting_of(SETTING_USER, user));
    return 0;
}

static int read_directory(struct builder *builder)
{
    struct expansion *current = &builder->stage->state.directory;
    struct expansion next;
    if (take_word(builder, builder->instruction->rest, &next) < 0)
        return -1;
    if (*next.text != '/') {
        next.text = path_join(builder->arena, current->text, next.text);
        next.doubt = next.doubt ? next.doubt : current->doubt;
    }
    *current = next;
    builder_add(builder, setting_of(SETTING_DIRECTORY, next));
    return expander_spend(&builder->expander, strlen(next.text), builder->error);
}

/* CMD and ENTRYPOINT. An entrypoint drops the command that the stage inherited. */
static int read_command(struct builder *builder)
{
    const struct instruction *instruction = builder->instruction;
    struct stage *stage = builder->stage;
    struct settings words = {0};
    struct setting argument = {.kind = SETTING_ARGUMENT, .line = instruction->line};
    struct strings list = instruction->is_list ? instruction->list : stage->state.shell;
    for (size_t i = 0; i < list.count + !instruction->is_list; i++) {
        argument.value = argument.written = i < list.count ? list.items[i] : instruction->rest;
        APPEND(builder->arena, words, argument);
    }
    bool is_command = text_equal(instruction->name, "CMD");
    stage->sets_command |= is_command;
    if (!stage->sets_command)
        stage->state.command = (struct settings){0};
    *(is_command ? &stage->state.command : &stage->state.entrypoint) = words;
    return expander_spend(&builder->expander, words.count * WORK_PER_SETTING, builder->error);
}

static int read_shell(struct builder *builder)
{
    builder->stage->state.shell = builder->instruction->list;
    if (builder->instruction->list.count == 0)
        return error_set(builder->error, "SHELL takes a JSON list");
    return 0;
}

static int read_healthcheck(struct builder *builder)
{
    bool none = strcasecmp(builder->instruction->rest, "NONE") == 0;
    builder_add(builder,
                (struct setting){.kind = SETTING_HEALTHCHECK, .value = none ? "false" : "true"});
    return 0;
}

static int read_from(struct builder *builder)
{
    static const char *default_shell[] = {"/bin/sh", "-c"};
    const struct word *words = builder->instruction->words.items;
    size_t count = builder->instruction->words.count;
    if (count != 1 && (count != 3 || strcasecmp(words[1].text, "AS") != 0))
        return error_set(builder->error, "FROM takes an image, and then only AS and a name");
    if (builder->stages->count == MAX_STAGES)
        return error_set(builder->error, "there are more than %d stages", MAX_STAGES);
    struct expansion image;
    builder->stage = &builder->stages->preamble;
    if (take_word(builder, words[0].text, &image) < 0)
        return -1;
    if (!*image.text)
        image.doubt = "The image's name is left to a build argument";

    struct stage *stage = builder->stage = arena_alloc(builder->arena, sizeof *stage);
    *stage = (struct stage){.name = count == 3 ? words[2].text : NULL,
                            .base = stages_find(builder->stages, image.text),
                            .line = builder->instruction->line,
                            .state = {.scope.open = !text_equal(image.text, "scratch"),
                                      .directory.text = "/",
                                      .shell = {default_shell, COUNT_OF(default_shell)}}};
    APPEND(builder->arena, *builder->stages, stage);
    if (stage->base)
        stage->state = stage->base->state;
    else
        builder_add(builder, setting_of(SETTING_IMAGE, image));
    return 0;
}

static const struct {
    const char *names;
    int (*read)(struct builder *builder);
} readers[] = {
    {"FROM", read_from},
    {"ARG", builder_read_arguments},
    {"ENV LABEL", builder_read_pairs},
    {"ADD COPY VOLUME", read_paths},
    {"RUN", read_run},
    {"USER", read_user},
    {"WORKDIR", read_directory},
    {"CMD ENTRYPOINT", read_command},
    {"SHELL", read_shell},
    {"HEALTHCHECK", read_healthcheck},
};

static int carry_out(struct builder *builder, const struct instruction *instruction, bool defer)
{
    builder->instruction = instruction;
    builder->step.size = 0;
    const char *written = instruction_as_written(builder->arena, instruction);
    if (defer) {
        APPEND(builder->arena, builder->stage->triggers, instruction);
        written = arena_printf(builder->arena, "%s %s", instruction->name, written);
    }
    FOR_EACH_IN_TABLE (reader, readers)
        if (!defer && text_matches(instruction->name, reader->names) && reader->read(builder) < 0)
            return error_wrap(builder->error, "line %zu", instruction->line);
    builder_add(builder,
                (struct setting){.kind = SETTING_STEP,
                                 .name = defer ? "ONBUILD" : instruction->name,
                                 .value = builder->step.size > 0
                                              ? arena_strdup(builder->arena, builder->step.data)
                                              : written,
                                 .written = written});
    if (expander_spend(&builder->expander, builder->step.size + strlen(written), builder->error) <
        0)
        return error_wrap(builder->error, "line %zu", instruction->line);
    return 0;
}

static int read_instruction(struct builder *builder, const struct instruction *instruction)
{
    if (builder->stages->count == 0 &&
        (instruction->deferred || !text_matches(instruction->name, "ARG FROM")))
        return error_set(builder->error, "line %zu: only ARG may come before the first FROM",
                         instruction->line);
    if (carry_out(builder, instruction, instruction->deferred) < 0)
        return -1;
    if (text_equal(instruction->name, "FROM") && builder->stage->base)
        FOR_EACH (trigger, builder->stage->base->triggers)
            if (carry_out(builder, *trigger, false) < 0)
                return -1;
    return 0;
}

int stages_read(struct arena *arena, struct instructions instructions, struct build_options options,
                struct stages *stages, struct error *error)
{
    struct builder builder = {.arena = arena,
                              .expander = {.arena = arena, .escape = instructions.escape},
                              .options = options,
                              .stages = stages,
                              .stage = &stages->preamble,
                              .error = error};
    *stages = (struct stages){.preamble.state.scope = builder_automatic_arguments(&builder)};
    int result = 0;
    for (size_t i = 0; i < instructions.count && result == 0; i++)
        result = read_instruction(&builder, &instructions.items[i]);
    buffer_free(&builder.step);
    return result;
}
