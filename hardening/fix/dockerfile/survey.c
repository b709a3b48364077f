#include "hardening/fix/dockerfile/survey.h"

#include "formats/encoding.h"
#include "hardening/fix/dockerfile/reach.h"

#include <string.h>

/* Official images that start as root and have a shell, find and sed. */
static const struct {
    const char *names;
    const char *entrypoint; /* NULL if they have none */
} known_bases[] = {
    {"alpine buildpack-deps busybox debian golang python ruby rust ubuntu", NULL},
    {"node", "docker-entrypoint.sh"},
};

const struct setting *survey_find(const struct dockerfile_survey *survey, const char *names,
                                  const char *part)
{
    const struct setting *found = NULL;
    FOR_EACH (step, survey->steps)
        if (text_matches(step->name, names) && strstr(step->written, part))
            found = step;
    return found;
}

static void add_stage(struct arena *arena, struct dockerfile_survey *survey,
                      const struct stage *stage)
{
    FOR_EACH (setting, stage->settings) {
        if (setting->kind == SETTING_IMAGE && !setting->options)
            survey->base = setting->value ? setting->value : "that a build argument names";
        if (setting->kind == SETTING_USER && setting->value &&
            !text_matches(setting->value, "root root:* 0 0:*") && is_plain_word(setting->value))
            survey->other_user = setting->value;
        if (setting->kind == SETTING_STEP)
            APPEND(arena, survey->steps, *setting);
    }
}

static void add_stages(struct arena *arena, struct dockerfile_survey *survey,
                       const struct stage *last)
{
    ARRAY_OF(const struct stage *) chain = {0};
    for (const struct stage *stage = last; stage; stage = stage->base)
        APPEND(arena, chain, stage);
    for (size_t i = chain.count; i > 0; i--)
        add_stage(arena, survey, chain.items[i - 1]);
}

static struct strings values_of(struct arena *arena, struct settings settings)
{
    struct strings values = {0};
    FOR_EACH (setting, settings)
        APPEND(arena, values, setting->value);
    return values;
}

static enum tristate has_shell(const struct dockerfile_survey *survey)
{
    FOR_EACH (step, survey->steps)
        if (text_equal(step->name, "RUN") && !text_matches(step->written, "[[]* --*[[]\"*"))
            return YES;
    if (text_matches(survey->base, "scratch *distroless* *chiseled* *chainguard/static*"))
        return NO;
    return UNKNOWN;
}

static void judge_base(struct arena *arena, struct dockerfile_survey *survey)
{
    const char *name = text_replace(arena, survey->base, "docker.io/", "");
    name += text_starts_with(name, "library/") ? strlen("library/") : 0;
    name = arena_copy(arena, name, strcspn(name, ":@"));
    survey->is_windows =
        text_matches(survey->base, "*windowsservercore* */windows[/:]* *nanoserver*");
    survey->has_shell = has_shell(survey);
    survey->has_tools =
        survey_find(survey, "RUN", "apt-get ") || survey_find(survey, "RUN", "apk ");
    if (text_equal(name, "scratch"))
        survey->knows_entrypoint = survey->knows_command = true;
    FOR_EACH_IN_TABLE (known_base, known_bases) {
        if (!text_matches(name, known_base->names))
            continue;
        if (!survey->knows_entrypoint && known_base->entrypoint)
            APPEND(arena, survey->entrypoint, known_base->entrypoint);
        survey->knows_entrypoint = survey->has_tools = true;
        survey->has_shell = YES;
    }
}

static void read_start(struct arena *arena, struct dockerfile_survey *survey,
                       const struct stage *last)
{
    survey->entrypoint = values_of(arena, last->state.entrypoint);
    survey->command = values_of(arena, last->state.command);
    survey->knows_entrypoint = survey_find(survey, "ENTRYPOINT", "") != NULL;
    survey->knows_command = survey->knows_entrypoint || survey_find(survey, "CMD", "");
    survey->inherits_command =
        survey->command.count > 0 && last->state.command.items[0].line < last->line;
    FOR_EACH (instruction, survey->instructions)
        if (instruction->line > last->line && !instruction->deferred &&
            text_equal(instruction->name, "ENTRYPOINT"))
            survey->own_entrypoint = instruction;
}

/* Not every builder hands an ARG on to the next stage. */
static bool may_expand_otherwise(struct arena *arena, const struct dockerfile_survey *survey,
                                 const struct setting *user)
{
    FOR_EACH (later, survey->instructions) {
        if (later->line <= user->line || !text_matches(later->name, "ARG ENV"))
            continue;
        FOR_EACH (word, later->words)
            if (names_variable(user->written,
                               arena_copy(arena, word->text, strcspn(word->text, "="))))
                return true;
    }
    return user->line < survey->stage_line && strchr(user->written, '$');
}

int survey_read(struct arena *arena, struct span text, struct dockerfile_survey *survey,
                struct error *error)
{
    size_t mark_size = encoding_mark_size(text);
    *survey = (struct dockerfile_survey){{text.data + mark_size, text.size - mark_size},
                                         .mark_size = mark_size};
    if (memchr(text.data, '\0', text.size))
        return error_set(error, "line 1: no builder reads UTF-16; save the file as UTF-8");
    struct stages stages;
    if (instructions_parse(arena, survey->text, &survey->instructions, error) < 0 ||
        stages_read(arena, survey->instructions, (struct build_options){0}, &stages, error) < 0)
        return -1;
    if (stages.count == 0)
        return error_set(error, "line 1: there is no FROM");

    const struct stage *last = stages.items[stages.count - 1];
    const char *line_end = strchr(survey->text.data, '\n');
    bool crlf = line_end && line_end > survey->text.data && line_end[-1] == '\r';
    survey->dialect =
        (struct dialect){survey->instructions.escape, crlf ? "\r\n" : "\n",
                         .foreign_shell = !text_matches(path_basename(last->state.shell.items[0]),
                                                        "sh ash bash dash ksh")};
    survey->stage_line = last->line;
    survey->stage_name = last->name;
    survey->directory = last->state.directory.doubt ? NULL : last->state.directory.text;
    add_stages(arena, survey, last);
    const struct setting *user = survey_find(survey, "USER", "");
    survey->user = user ? text_replace(arena, user->written, "\\\n", "") : NULL;
    survey->user_may_differ = user && may_expand_otherwise(arena, survey, user);
    read_start(arena, survey, last);
    judge_base(arena, survey);
    return 0;
}
