#include "hardening/doctor/survey.h"

#include "formats/json_values.h"
#include "hardening/verify/program.h"
#include "hardening/wrap/places.h"

#include <string.h>
#include <unistd.h>

enum { TIMEOUT_MS = 30000 };

static const char *const backend_names[] = {"bwrap", "landlock"};

static const char *last_line(struct arena *arena, const char *text)
{
    struct strings lines = text_split(arena, span_of(text), "\n");
    return lines.count > 0 ? lines.items[lines.count - 1] : "harden-run failed without a word";
}

/* What it printed. The server is harden-run itself, which needs no other file. */
static const char *launch(struct arena *arena, const char *launcher, const char *backend,
                          bool explains, struct error *error)
{
    struct exec_spec spec = {.directory = "/"};
    const char *words[] = {launcher,    "--server", "doctor",
                           "--backend", backend,    explains ? "--explain" : NULL,
                           "--",        launcher,   "--version"};
    FOR_EACH_IN_TABLE (word, words)
        if (*word)
            APPEND(arena, spec.command, *word);
    for (char **variable = environ; *variable; variable++)
        APPEND(arena, spec.variables, *variable);

    struct verify_job job = job_grace(&(struct verify_job){.arena = arena}, TIMEOUT_MS);
    CLEANUP(program_free) struct program program = {0};
    if (program_start(&program, &job, &spec, error) < 0 ||
        program_finish(&program, &job, error) < 0) {
        program_stop(&program, &job, 0);
        return NULL;
    }
    if (program.status == 0)
        return arena_strdup(arena, buffer_text(&program.output.text));
    error_set(error, "%s", last_line(arena, buffer_text(&program.errors)));
    return NULL;
}

/* Without harden-run's own preamble, which ends in the back end's name. */
static const char *obstacle_of(struct arena *arena, const char *backend, const char *message)
{
    const char *label = arena_printf(arena, " %s: ", backend);
    const char *found = strstr(message, label);
    return text_escape(arena, span_of(found ? found + strlen(label) : message));
}

static struct strings gaps_of(struct arena *arena, const json_t *plan)
{
    struct strings gaps = {0};
    const json_t *list = json_at(plan, "gaps");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_text_at(json_array_get(list, i), "name");
        const char *what = json_text_at(json_array_get(list, i), "what");
        if (name && what)
            APPEND(arena, gaps,
                   text_escape(arena, span_of(arena_printf(arena, "%s: %s", name, what))));
    }
    return gaps;
}

static int examine(struct arena *arena, const char *launcher, struct backend_health *health,
                   struct error *error)
{
    struct error refusal;
    const char *explained = launch(arena, launcher, health->name, false, &refusal)
                                ? launch(arena, launcher, health->name, true, &refusal)
                                : NULL;
    if (!explained) {
        health->obstacle = obstacle_of(arena, health->name, refusal.message);
        return 0;
    }
    json_auto_t *plan = json_loads(explained, 0, NULL);
    if (!text_equal(json_text_at(plan, "backend"), health->name))
        return error_set(error, "%s does not explain its plan; install it anew", launcher);
    health->gaps = gaps_of(arena, plan);
    return 0;
}

int survey_backends(struct arena *arena, struct backend_survey *survey, struct error *error)
{
    struct wrap_request places;
    if (wrap_places_resolve(arena, (struct wrap_places){0}, &places, error) < 0)
        return error_set(error, "harden-run is not beside harden; install the two together");
    *survey = (struct backend_survey){0};
    FOR_EACH_IN_TABLE (name, backend_names) {
        struct backend_health health = {.name = *name};
        if (examine(arena, places.launcher, &health, error) < 0)
            return -1;
        APPEND(arena, *survey, health);
    }
    return 0;
}

const struct backend_health *survey_best(struct backend_survey survey)
{
    FOR_EACH (health, survey)
        if (!health->obstacle)
            return health;
    return NULL;
}

const char *survey_describe(struct arena *arena, struct backend_survey survey)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    FOR_EACH (health, survey) {
        buffer_printf(&text, "%s: %s\n", health->name,
                      health->obstacle ? "does not work" : "works");
        if (health->obstacle)
            buffer_printf(&text, "  %s\n", health->obstacle);
        FOR_EACH (gap, health->gaps)
            buffer_printf(&text, "  gap %s\n", *gap);
    }
    const struct backend_health *best = survey_best(survey);
    if (best)
        buffer_printf(&text, "\nA wrapped server runs on %s.\n", best->name);
    else
        buffer_append_text(&text, "\nAs it is, no wrapped server starts here.\n");
    return arena_strdup(arena, buffer_text(&text));
}
