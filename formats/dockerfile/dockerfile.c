#include "formats/dockerfile/dockerfile.h"

#include "formats/dockerfile/stages.h"
#include "formats/dockerfile/users.h"
#include "formats/json_values.h"
#include "formats/templates.h"

#include <errno.h>
#include <string.h>

/* Those of Jinja, Go, ERB, dev containers and the likes of %%NAME%%. */
static const char *find_template_mark(const char *text)
{
    static const char *const marks[] = {"{{", "{%", "<%", "%%", "@@", "${templateOption:"};
    for (; *text && *text != '\n'; text++)
        FOR_EACH_IN_TABLE (mark, marks)
            if (text_starts_with(text, *mark))
                return text;
    return NULL;
}

/* A sound RUN may hold such marks too, so only a file that does not parse is searched. */
static int blame_unrendered_text(const struct reading *reading, struct error *error)
{
    const char *text = reading->text.data;
    for (size_t line = 1; *text; line++) {
        text += strspn(text, " \t");
        const char *mark = find_template_mark(text);
        if (mark &&
            (mark == text || text_matches(arena_copy(reading->arena, text, strcspn(text, " \n")),
                                          "FROM ARG ENV LABEL")))
            return refuse_template(line, error);
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
    if (text_matches(reading->path, "*.template *.tmpl *.tpl *.j2 *.jinja* *.erb *.in"))
        return refuse_template(1, error);
    return -1;
}

static int check_rendered(const struct stages *stages, struct error *error)
{
    FOR_EACH (stage, *stages)
        FOR_EACH (step, (*stage)->settings)
            if (step->kind == SETTING_STEP && text_matches(step->name, "FROM USER") &&
                find_template_mark(step->value))
                return refuse_template(step->line, error);
    return 0;
}

/* Of a stage that the image does not come of, only what may hold a finding is kept. */
static void add_stage(struct arena *arena, const struct stage *stage, struct workload *workload)
{
    FOR_EACH (own, stage->settings) {
        struct setting setting = *own;
        if (stage->in_image || setting.kind == SETTING_TEXT) {
            APPEND(arena, workload->settings, setting);
        } else if (setting.kind == SETTING_STEP || setting.kind == SETTING_IMAGE) {
            setting.options = "earlier-stage";
            APPEND(arena, workload->settings, setting);
        } else if (setting.kind == SETTING_VARIABLE && setting.value) {
            setting.kind = SETTING_TEXT;
            setting.options = "variable of another stage";
            APPEND(arena, workload->settings, setting);
        }
    }
}

/* Since the last setting of a kind counts. */
static void put_base_image_last(struct workload *workload)
{
    struct setting *base = NULL;
    FOR_EACH_SETTING (image, workload, SETTING_IMAGE) {
        if (base) {
            struct setting later = *image;
            *image = *base;
            *base = later;
        }
        base = image->options ? NULL : image;
    }
}

/* A value that a later ENV replaces is still in the file, and in the image's history. */
static void demote_replaced_variables(struct workload *workload)
{
    json_auto_t *seen = must_have(json_object());
    for (size_t i = workload->settings.count; i > 0; i--) {
        struct setting *variable = &workload->settings.items[i - 1];
        if (variable->kind != SETTING_VARIABLE)
            continue;
        if (!json_set_add(seen, variable->name)) {
            variable->kind = SETTING_TEXT;
            variable->options = "replaced variable";
        }
    }
}

static struct workload workload_of(const struct reading *reading, const struct stages *stages,
                                   struct stage *target)
{
    struct arena *arena = reading->arena;
    struct workload workload = {.kind = "dockerfile", .path = reading->path, .line = target->line};
    for (struct stage *stage = target; stage; stage = stage->base)
        stage->in_image = true;
    add_stage(arena, &stages->preamble, &workload);
    FOR_EACH (stage, *stages)
        add_stage(arena, *stage, &workload);
    FOR_EACH (argument, target->state.entrypoint)
        APPEND(arena, workload.settings, *argument);
    FOR_EACH (argument, target->state.command)
        APPEND(arena, workload.settings, *argument);
    put_base_image_last(&workload);
    demote_replaced_variables(&workload);

    struct setting *user = NULL;
    FOR_EACH (setting, workload.settings) {
        setting->path = reading->path;
        user = setting->kind == SETTING_USER ? setting : user;
    }
    if (user && user->value)
        resolve_user(arena, &workload, user);
    return workload;
}

int dockerfile_read_stage(struct reading *reading, struct build_options options,
                          struct error *error)
{
    struct instructions instructions;
    struct stages stages;
    if (instructions_parse(reading->arena, reading->text, &instructions, error) < 0 ||
        stages_read(reading->arena, instructions, options, &stages, error) < 0)
        return blame_unrendered_text(reading, error);
    if (stages.count == 0)
        return error_set(error, "line %zu: there is no FROM",
                         instructions.count > 0 ? instructions.items[0].line : 1);
    if (check_rendered(&stages, error) < 0)
        return -1;
    struct stage *target =
        options.stage ? stages_find(&stages, options.stage) : stages.items[stages.count - 1];
    if (!target)
        return error_set(error, "line %zu: no stage has the target's name",
                         instructions.items[0].line);
    APPEND(reading->arena, reading->workloads, workload_of(reading, &stages, target));
    return 0;
}

int dockerfile_read(struct reading *reading, struct error *error)
{
    return dockerfile_read_stage(reading, (struct build_options){0}, error);
}
