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
        if (!stand->program && tool_run(stand->testbed, call, error) == 0)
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
    struct arena *arena = stand->testbed->arena;
    struct strings words = {0};
    const char *folder = path_dirname(arena, stand->path);
    const char *name = path_basename(stand->path);
    struct strings usual = text_split(arena, span_of(COMPOSE_DEFAULT_NAMES), " ");
    FOR_EACH (candidate, usual) {
        if (text_equal(*candidate, name) && !is_passed_over(arena, folder, name))
            return words;
        if (file_exists_in(arena, folder, *candidate))
            break;
    }
    APPEND(arena, words, arena_printf(arena, "--file=%s", name));
    FOR_EACH (edit, stand->edits) {
        const char *path = replica_origin(&stand->testbed->replica, edit->path);
        if (text_matches(path, "*.override.y*ml") && !text_equal(path, stand->path))
            APPEND(arena, words,
                   arena_printf(arena, "--file=%s", replica_path(&stand->testbed->replica, path)));
    }
    return words;
}

/* So that a path from the home folder leads to a moved secret, which only the replica has. */
static int redirect_folders(struct testbed *testbed, struct strings *variables, struct error *error)
{
    static const char *const names[] = {"HOME", "XDG_STATE_HOME"};
    FOR_EACH_IN_TABLE (name, names) {
        if (!text_starts_with(getenv(*name), "/"))
            continue;
        const char *folder = replica_origin(&testbed->replica, getenv(*name));
        if (replica_open(&testbed->replica, folder, error) < 0)
            return -1;
        APPEND(
            testbed->arena, *variables,
            arena_printf(testbed->arena, "%s=%s", *name, replica_path(&testbed->replica, folder)));
    }
    return 0;
}

/* As YAML, which is all that the first Compose prints. */
static json_t *read_model(const struct stand *stand, struct error *error)
{
    struct testbed *testbed = stand->testbed;
    const char *folder = path_dirname(testbed->arena, stand->path);
    struct span text;
    struct tool_call call = {.program = stand->program,
                             .arguments = choose_files(stand),
                             .directory = replica_path(&testbed->replica, folder),
                             .output = &text};
    APPEND(testbed->arena, call.arguments, "config");
    if (replica_open(&testbed->replica, folder, error) < 0 ||
        redirect_folders(testbed, &call.variables, error) < 0)
        return NULL;
    APPEND(testbed->arena, call.variables, arena_printf(testbed->arena, "PWD=%s", call.directory));
    if (tool_run(testbed, call, error) < 0)
        return NULL;
    const struct yaml *model = yaml_parse(testbed->arena, text, error);
    if (!model)
        error_wrap(error, "cannot read what '%s config' prints", stand->program);
    return model ? yaml_to_json(model) : NULL;
}

static void list_services(struct testbed *testbed, const json_t *model, struct units *units)
{
    const char *name = NULL;
    const json_t *service = NULL;
    json_object_foreach (json_at(model, "services"), name, service) {
        APPEND(testbed->arena, *units,
               {.name = arena_strdup(testbed->arena, name),
                .dockerfile = model_dockerfile(testbed, service),
                .build_target = json_copy_text(testbed->arena, service, "build.target"),
                .untried = "compose did not start it"});
        AUTO_FREE char *variables = json_dumps(json_at(service, "environment"), 0);
        if (variables)
            learn_from_document(&testbed->mask, arena_strdup(testbed->arena, variables));
    }
}

/* In the project's folder, since a few paths, such as a seccomp profile's, are still relative. */
static int run_on_model(const struct stand *stand, const char *model, struct strings arguments,
                        struct error *error)
{
    const struct testbed *testbed = stand->testbed;
    const char *folder = replica_path(&testbed->replica, path_dirname(testbed->arena, stand->path));
    struct strings options =
        WORDS("--project-name", testbed->name, "--project-directory", folder, "--file", model);
    struct tool_call call = {.program = stand->program, .directory = folder};
    FOR_EACH (word, options)
        APPEND(testbed->arena, call.arguments, *word);
    FOR_EACH (word, arguments)
        APPEND(testbed->arena, call.arguments, *word);
    return tool_run(testbed, call, error);
}

/* One at a time: when a build fails, Compose cuts the others off, and the classic builder then
 * finishes a layer that the log does not name. */
static int build_each(const struct stand *stand, const char *path, const json_t *model,
                      struct error *error)
{
    const char *name = NULL;
    const json_t *service = NULL;
    json_object_foreach (json_at(model, "services"), name, service)
        if (json_at(service, "build") &&
            run_on_model(stand, path, WORDS("build", "--force-rm", "--", name), error) < 0)
            return -1;
    return 0;
}

static int bring_up(const struct stand *stand, const json_t *model, struct error *error)
{
    const char *path = path_join(stand->testbed->arena, stand->testbed->folder, "project.json");
    AUTO_FREE char *text = must_have(json_dumps(model, JSON_INDENT(1)));
    if (file_replace(path, span_of(text), error) < 0 || build_each(stand, path, model, error) < 0)
        return -1;
    return run_on_model(stand, path, WORDS("up", "-d", "--no-build"), error);
}

static int find_containers(const struct testbed *testbed, struct units units, struct error *error)
{
    json_auto_t *containers = testbed_list(testbed, "containers", error);
    size_t index = 0;
    const json_t *container = NULL;
    json_array_foreach (containers, index, container) {
        json_t *service =
            json_object_get(json_at(container, "Labels"), "com.docker.compose.service");
        FOR_EACH (unit, units) {
            if (text_equal(unit->name, json_string_value(service))) {
                unit->id = json_copy_text(testbed->arena, container, "Id");
                unit->untried = NULL;
            }
        }
    }
    return containers ? 0 : -1;
}

static int start(struct stand *stand, struct units *units, struct error *error)
{
    struct testbed *testbed = stand->testbed;
    if (testbed->no_engine)
        return error_set(error, "%s", testbed->no_engine);
    if (find_program(stand, error) < 0)
        return -1;
    json_auto_t *model = read_model(stand, error);
    if (!model)
        return -1;
    list_services(testbed, model, units);
    if (model_check_contained(testbed->arena, model, error) < 0 ||
        model_isolate(testbed, model, error) < 0 || bring_up(stand, model, error) < 0)
        return -1;
    return find_containers(testbed, *units, error);
}

const struct stand_kind compose_stand = {
    .kind = "compose",
    .unseen = "loopback-ports close-egress",
    .caveat = "it had empty volumes and no published port",
    .start = start,
};
