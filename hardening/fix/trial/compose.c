/* A compose project, resolved and started by the user's own compose program. */
#include "base/file.h"
#include "formats/compose/load.h"
#include "formats/json_values.h"
#include "formats/yaml_json.h"
#include "hardening/fix/trial/compose_model.h"
#include "hardening/fix/trial/stand.h"
#include "hardening/fix/trial/tool.h"
#include "hardening/verify/secrets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int find_program(struct stand *stand, struct error *error)
{
    static const char *const programs[] = {"docker compose", "docker-compose"};
    FOR_EACH_IN_TABLE (program, programs) {
        struct tool_call call = {.program = *program, .arguments = WORDS("version")};
        if (!stand->program && tool_run(stand->stage, call, error) == 0)
            stand->program = *program;
    }
    return stand->program ? 0
                          : error_set(error, "neither 'docker compose' nor docker-compose runs");
}

/* Whether a COMPOSE_FILE would have Compose start other files in place of that one. */
static bool is_passed_over(struct arena *arena, const char *folder, const char *name)
{
    struct span text;
    struct error absent;
    bool passed_over = getenv("COMPOSE_FILE");
    if (passed_over ||
        file_read(arena, AT_FDCWD, path_join(arena, folder, ".env"), MIB, &text, &absent) < 0)
        return passed_over;
    struct strings lines = text_split(arena, text, "\r\n");
    FOR_EACH (line, lines) {
        struct strings words = text_split(arena, span_of(*line), "=:\"' \t");
        passed_over |= strings_contain(words, "COMPOSE_FILE") && *words.items[0] != '#' &&
                       !strings_contain(words, name) &&
                       !strings_contain(words, arena_printf(arena, "./%s", name));
    }
    return passed_over;
}

/* Compose finds a file of a usual name by itself, and its override with it. */
static struct strings choose_files(const struct stand *stand)
{
    struct arena *arena = stand->stage->arena;
    struct strings words = {0};
    const char *folder = path_dirname(arena, stand->path);
    const char *name = path_basename(stand->path);
    struct strings usual = text_split(arena, span_of(COMPOSE_DEFAULT_NAMES), " ");
    FOR_EACH (candidate, usual) {
        if (text_equal(*candidate, name) && !is_passed_over(arena, folder, name))
            return words;
        if (access(path_join(arena, folder, *candidate), F_OK) == 0)
            break;
    }
    APPEND(arena, words, arena_printf(arena, "--file=%s", name));
    FOR_EACH (edit, stand->edits) {
        const char *path = replica_origin(&stand->stage->replica, edit->path);
        if (text_matches(path, "*.override.y*ml") && !text_equal(path, stand->path))
            APPEND(arena, words,
                   arena_printf(arena, "--file=%s", replica_path(&stand->stage->replica, path)));
    }
    return words;
}

/* So that a path from the home folder leads to a moved secret, which only the replica has. */
static int redirect_folders(struct stage *stage, struct strings *variables, struct error *error)
{
    static const char *const names[] = {"HOME", "XDG_STATE_HOME"};
    FOR_EACH_IN_TABLE (name, names) {
        if (!text_starts_with(getenv(*name), "/"))
            continue;
        const char *folder = replica_origin(&stage->replica, getenv(*name));
        if (replica_open(&stage->replica, folder, error) < 0)
            return -1;
        APPEND(stage->arena, *variables,
               arena_printf(stage->arena, "%s=%s", *name, replica_path(&stage->replica, folder)));
    }
    return 0;
}

/* As YAML, which is all that the first Compose prints. */
static json_t *read_model(const struct stand *stand, struct error *error)
{
    struct stage *stage = stand->stage;
    const char *folder = path_dirname(stage->arena, stand->path);
    struct span text;
    struct tool_call call = {.program = stand->program,
                             .arguments = choose_files(stand),
                             .directory = replica_path(&stage->replica, folder),
                             .output = &text};
    APPEND(stage->arena, call.arguments, "config");
    if (replica_open(&stage->replica, folder, error) < 0 ||
        redirect_folders(stage, &call.variables, error) < 0)
        return NULL;
    APPEND(stage->arena, call.variables, arena_printf(stage->arena, "PWD=%s", call.directory));
    if (tool_run(stage, call, error) < 0)
        return NULL;
    const struct yaml *model = yaml_parse(stage->arena, text, error);
    if (!model)
        error_wrap(error, "cannot read what '%s config' prints", stand->program);
    return model ? yaml_to_json(model) : NULL;
}

static void list_services(struct stage *stage, const json_t *model, struct units *units)
{
    const char *name = NULL;
    const json_t *service = NULL;
    json_object_foreach (json_at(model, "services"), name, service) {
        APPEND(stage->arena, *units,
               {.name = arena_strdup(stage->arena, name),
                .dockerfile = model_dockerfile(stage, service),
                .untried = "compose did not start it"});
        AUTO_FREE char *variables = json_dumps(json_at(service, "environment"), 0);
        if (variables)
            learn_from_document(&stage->mask, arena_strdup(stage->arena, variables));
    }
}

/* In the project's folder, since a few paths, such as a seccomp profile's, are still relative. */
static int run_on_model(const struct stand *stand, const char *model, struct strings arguments,
                        struct error *error)
{
    const struct stage *stage = stand->stage;
    const char *folder = replica_path(&stage->replica, path_dirname(stage->arena, stand->path));
    struct strings options =
        WORDS("--project-name", stage->name, "--project-directory", folder, "--file", model);
    struct tool_call call = {.program = stand->program, .directory = folder};
    FOR_EACH (word, options)
        APPEND(stage->arena, call.arguments, *word);
    FOR_EACH (word, arguments)
        APPEND(stage->arena, call.arguments, *word);
    return tool_run(stage, call, error);
}

static int bring_up(const struct stand *stand, const json_t *model, struct error *error)
{
    const char *path = path_join(stand->stage->arena, stand->stage->folder, "project.json");
    AUTO_FREE char *text = must_have(json_dumps(model, JSON_INDENT(1)));
    if (file_replace(path, span_of(text), error) < 0 ||
        run_on_model(stand, path, WORDS("build", "--force-rm"), error) < 0)
        return -1;
    return run_on_model(stand, path, WORDS("up", "-d", "--no-build"), error);
}

static int find_containers(const struct stage *stage, struct units units, struct error *error)
{
    json_auto_t *containers = stage_list(stage, "containers", error);
    size_t index = 0;
    const json_t *container = NULL;
    json_array_foreach (containers, index, container) {
        json_t *service =
            json_object_get(json_at(container, "Labels"), "com.docker.compose.service");
        FOR_EACH (unit, units) {
            if (text_equal(unit->name, json_string_value(service))) {
                unit->id = json_copy_text(stage->arena, container, "Id");
                unit->untried = NULL;
            }
        }
    }
    return containers ? 0 : -1;
}

static int start(struct stand *stand, struct units *units, struct error *error)
{
    struct stage *stage = stand->stage;
    if (stage->no_engine)
        return error_set(error, "%s", stage->no_engine);
    if (find_program(stand, error) < 0)
        return -1;
    json_auto_t *model = read_model(stand, error);
    if (!model)
        return -1;
    list_services(stage, model, units);
    if (model_check_contained(stage->arena, model, error) < 0 ||
        model_isolate(stage, model, error) < 0 || bring_up(stand, model, error) < 0)
        return -1;
    return find_containers(stage, *units, error);
}

const struct stand_kind compose_stand = {
    .kind = "compose",
    .unseen = "loopback-ports close-egress",
    .caveat = "it had empty volumes and no published port",
    .start = start,
};
