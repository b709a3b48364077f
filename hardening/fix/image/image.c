/* --fix for an image in an engine: a derivative under a new tag. The original stays as it is. */
#include "base/buffer.h"
#include "base/file.h"
#include "engine/files.h"
#include "formats/json_values.h"
#include "formats/policy.h"
#include "formats/wrapped_command.h"
#include "hardening/fix/dockerfile/recipe.h"
#include "hardening/fix/image/answers.h"
#include "hardening/fix/image/proof.h"
#include "hardening/wrap/wrap.h"
#include "scanner/files/config_jail.h"
#include "scanner/privilege/privilege.h"
#include "snapshot/query.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

struct wrapped_config {
    const char *path;
    struct span text;
    struct stat status;
};

struct study {
    struct arena *arena;
    const struct fix_request *request;
    const struct original *original;
    const struct container *files;
    struct repair *user, *sudo, *setuid, *sandbox, *secrets;

    struct strings environment, entrypoint, command;
    bool has_tools, has_bubblewrap;
    struct strings capability_files;
    struct span launcher;
    ARRAY_OF(struct wrapped_config) configs;
    struct strings variables; /* that hold a credential */
};

static const char NO_TOOLS[] = "the image lacks sh, find or sed; fix its Dockerfile";

static void note(const struct study *study, const char *text)
{
    APPEND(study->arena, study->request->remarks->notes, text);
}

static const char *setting(const struct study *study, const char *name)
{
    const char *value = json_text_at(json_at(study->original->inspect, "Config"), name);
    return value && *value ? value : NULL;
}

static bool has_file(const struct study *study, const char *path)
{
    struct stat status;
    struct error ignored;
    return throwaway_stat(study->files, path, &status, &ignored) == 0;
}

static bool has_program(const struct study *study, const char *name)
{
    static const char *const folders[] = {"/bin", "/usr/bin", "/usr/local/bin"};
    FOR_EACH_IN_TABLE (folder, folders)
        if (has_file(study, path_join(study->arena, *folder, name)))
            return true;
    return false;
}

static void answer_user(struct study *study)
{
    if (!study->user->failing)
        return;
    study->user->summary = "Run as the user " UNPRIVILEGED_USER;
    study->user->risk = "root's files and volumes can no longer be written, nor /root be read";
}

static int answer_privileges(struct study *study, struct snapshot *snapshot, struct error *error)
{
    struct arena *arena = study->arena;
    json_auto_t *rows =
        query_rows(snapshot, "SELECT kind, name FROM escalations WHERE kind <> 'sudo'", error);
    if (!rows)
        return -1;
    struct strings unusual = {0};
    size_t count = 0;
    size_t index = 0;
    json_t *row = NULL;
    json_array_foreach (rows, index, row) {
        const char *path = json_copy_text(arena, row, "name");
        bool is_setuid = text_equal(json_text_at(row, "kind"), "setuid");
        if (is_setuid && is_sudo(path)) {
            answer_sudo(study->sudo);
            continue;
        }
        count++;
        if (!is_setuid && is_plain_word(path))
            APPEND(arena, study->capability_files, path);
        if (!is_setuid || program_is_open(path_basename(path)) != NO)
            APPEND(arena, unusual, path);
    }
    if (study->sudo->failing)
        answer_sudo(study->sudo);
    answer_setuid(arena, study->setuid, count, unusual);
    if (!study->has_tools) {
        study->sudo->obstacle = study->sudo->summary ? NO_TOOLS : NULL;
        study->setuid->obstacle = study->setuid->summary ? NO_TOOLS : NULL;
    }
    return 0;
}

static int wrap_config(struct study *study, const char *path, struct error *error)
{
    struct arena *arena = study->arena;
    struct wrapped_config config = {.path = path};
    if (throwaway_stat(study->files, path, &config.status, error) < 0)
        return -1;
    if (!S_ISREG(config.status.st_mode) || !is_plain_word(path))
        return error_set(error, "it is a link, or has unusual characters in its path");
    const char *policy = path_join(arena, path_dirname(arena, path), POLICY_FILE_NAME);
    struct wrap_request request = {
        LAUNCHER_PATH,
        path,
        has_file(study, policy) ? policy : NULL,
        .keeps_policy = true,
        .is_elsewhere = true,
        .surroundings = {.environment = study->environment, .config_path = path}};
    struct wrap_result result;
    if (container_read_file(arena, study->files, path, MAX_CONFIG_SIZE, &config.text, error) < 0 ||
        wrap_text(arena, &request, config.text, &result, error) < 0)
        return -1;
    FOR_EACH (remark, result.notes)
        note(study, arena_printf(arena, "%s: %s", path, *remark));
    config.text = result.text;
    if (result.changed > 0)
        APPEND(arena, study->configs, config);
    return 0;
}

static bool is_for_this_processor(const struct study *study)
{
    struct utsname machine;
    const char *theirs = json_text_at(study->original->inspect, "Architecture");
    if (uname(&machine) < 0 || !theirs)
        return false;
    const char *ours = text_replace(study->arena, machine.machine, "x86_64", "amd64");
    return text_equal(theirs, text_replace(study->arena, ours, "aarch64", "arm64"));
}

static bool sets_entrypoint(const struct study *study)
{
    return !names_launcher(study->entrypoint) && study->entrypoint.count + study->command.count > 0;
}

static void answer_sandbox(struct study *study)
{
    struct arena *arena = study->arena;
    struct repair *repair = study->sandbox;
    struct error error;
    struct strings paths = repair_failing_paths(arena, repair);
    FOR_EACH (path, paths)
        if (wrap_config(study, *path, &error) < 0)
            note(study, arena_printf(arena, "%s is not wrapped: %s", *path, error.message));
    if (!sets_entrypoint(study) && study->configs.count == 0)
        return;
    study->has_bubblewrap = has_program(study, "bwrap");
    repair->summary = arena_printf(arena, "Install harden-run%s%s",
                                   sets_entrypoint(study) ? " as the entrypoint" : "",
                                   study->configs.count > 0 ? ", and wrap the MCP servers" : "");
    repair->risk =
        "the command loses every capability, so gosu, su and sudo fail. " RISK_OF_WRAPPING;
    if (!study->has_bubblewrap && !study->has_tools)
        repair->advice = "With no shell to install bubblewrap, sandboxes will need Landlock";
    const char *launcher = study->request->options.launcher;
    if (!is_for_this_processor(study))
        repair->obstacle = "the image is for another processor than this machine's harden-run";
    else if (!launcher ||
             file_read(arena, AT_FDCWD, launcher, LARGEST_LAUNCHER, &study->launcher, &error) < 0)
        repair->obstacle = "harden-run is not installed on this machine";
}

static void answer_secrets(struct study *study, struct snapshot *snapshot)
{
    struct arena *arena = study->arena;
    CLEANUP(detector_free) struct detector *detector = detector_new();
    FOR_EACH (variable, study->environment) {
        const char *sign = strchrnul(*variable, '=');
        const char *name = arena_copy(arena, *variable, (size_t)(sign - *variable));
        struct credentials found = {0};
        detect_in_variable(detector, arena, name, sign + (*sign != '\0'), &found);
        if (found.count > 0 && is_plain_word(name))
            APPEND(arena, study->variables, name);
    }
    if (study->variables.count > 0) {
        study->secrets->summary =
            arena_printf(arena, "Empty %s", text_join(arena, study->variables, ", "));
        study->secrets->risk = "the container must then be given each value";
        study->secrets->advice = "The original image still has each value. Give a new one with -e";
    } else if (study->secrets->failing) {
        study->secrets->summary = "Keep credentials out of the image";
        study->secrets->obstacle = "A new layer cannot take a credential out of an old one";
    }
    const char *names = snapshot_value(snapshot, arena,
                                       "SELECT substr(group_concat(DISTINCT name), 1, 300) "
                                       "FROM secrets WHERE doubt IS NULL");
    if (names)
        note(study, arena_printf(arena,
                                 "A secret in an old layer or in the history cannot be removed by "
                                 "a new layer, so whoever has either image can read it. Rotate %s, "
                                 "and build again from a fixed Dockerfile.",
                                 text_replace(arena, names, ",", ", ")));
}

static int answer(struct study *study, struct repairs *repairs, struct error *error)
{
    struct arena *arena = study->arena;
    const json_t *config = json_at(study->original->inspect, "Config");
    CLEANUP(throwaway_close) struct throwaway files = {.container.engine = study->original->engine};
    if (setting(study, "User") && !is_plain_word(setting(study, "User")))
        return error_set(error, "its USER is neither a name nor a number");
    if (throwaway_create(arena, study->original->id, true, &files, error) < 0)
        return -1;
    study->files = &files.container;
    study->user = repair_for(arena, repairs, "non-root-user");
    study->sudo = repair_for(arena, repairs, "no-sudo");
    study->setuid = repair_for(arena, repairs, "no-setuid");
    study->sandbox = repair_for(arena, repairs, "sandbox");
    study->secrets = repair_for(arena, repairs, "secrets");
    study->environment = json_strings_at(arena, config, "Env");
    study->entrypoint = json_strings_at(arena, config, "Entrypoint");
    study->command = json_strings_at(arena, config, "Cmd");
    study->has_tools =
        has_file(study, "/bin/sh") && has_program(study, "find") && has_program(study, "sed");
    answer_user(study);
    answer_sandbox(study);
    answer_secrets(study, repairs->items[0].snapshot);
    study->files = NULL;
    return answer_privileges(study, repairs->items[0].snapshot, error);
}

static struct recipe recipe_of(struct arena *arena, const struct study *study)
{
    struct recipe recipe = {.user = setting(study, "User"),
                            .closes_sudo = study->sudo->chosen,
                            .strips_setuid = study->setuid->chosen};
    if (study->setuid->chosen)
        FOR_EACH (file, study->capability_files)
            APPEND(arena, recipe.capability_files, *file);
    if (study->sudo->chosen)
        recipe_add_programs(arena, &recipe, study->sudo);
    if (study->user->chosen) {
        const char *directory = setting(study, "WorkingDir");
        recipe.user = UNPRIVILEGED_USER;
        recipe.changes_user = true;
        recipe.adds_account = study->has_tools;
        recipe.workspace = is_workspace(directory) ? directory : NULL;
    }
    recipe.copies_launcher = study->sandbox->chosen;
    recipe.installs_bubblewrap =
        recipe.copies_launcher && study->has_tools && !study->has_bubblewrap;
    if (study->sandbox->chosen && sets_entrypoint(study)) {
        recipe.entrypoint = launched(arena, study->entrypoint);
        recipe.command = study->command;
    }
    return recipe;
}

static struct blueprint make_blueprint(struct arena *arena, const void *context)
{
    const struct study *study = context;
    struct recipe recipe = recipe_of(arena, study);
    struct blueprint blueprint = {.needs_network = recipe.installs_bubblewrap};
    struct dialect dialect = {
        '\\', "\n", json_array_size(json_at(study->original->inspect, "Config.Shell")) > 0};
    CLEANUP(buffer_free) struct buffer steps = {0};
    /* First, so that no step is run with them. */
    if (study->secrets->chosen)
        FOR_EACH (name, study->variables)
            buffer_printf(&steps, "ENV %s=\"\"\n", *name);
    buffer_append_text(&steps, recipe_text(arena, &recipe, dialect));
    if (study->sandbox->chosen) {
        APPEND(arena, blueprint.files, {LAUNCHER_NAME, study->launcher, 0755});
        FOR_EACH (config, study->configs) {
            const char *name = arena_printf(arena, "wrapped-%zu", blueprint.files.count);
            APPEND(arena, blueprint.files, {name, config->text, config->status.st_mode});
            buffer_printf(&steps, "COPY --chown=%u:%u %s %s\n", config->status.st_uid,
                          config->status.st_gid, name, config->path);
        }
    }
    blueprint.steps = arena_strdup(arena, buffer_text(&steps));
    return blueprint;
}

/* The command is said again in the steps, and may hold a credential. */
static const char *describe(const struct study *study, const char *name)
{
    struct arena *arena = study->arena;
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct study shown = *study;
    const char *unseen[] = {"(as before)"};
    shown.entrypoint = (struct strings){unseen, study->entrypoint.count > 0};
    shown.command = (struct strings){unseen, study->command.count > 0};
    if (names_launcher(study->entrypoint))
        shown.entrypoint = study->entrypoint;
    return detector_mask(detector, arena,
                         arena_printf(arena, "# %s would be built from this.\nFROM %s\n%s", name,
                                      study->original->name, make_blueprint(arena, &shown).steps));
}

static int build(const struct study *study, const char *name, struct error *error)
{
    struct arena *arena = study->arena;
    struct fix_remarks *remarks = study->request->remarks;
    struct blueprint blueprint = make_blueprint(arena, study);
    remarks->successor = arena_printf(arena, "image:%s", name);
    if (derivative_is_current(study->original, &blueprint, name)) {
        note(study, arena_printf(arena, "%s has these fixes already, and stays as it is.", name));
        return 0;
    }
    CLEANUP(derivative_drop) struct derivative built = {0};
    if (derivative_build(arena, study->original, &blueprint, &built, error) < 0)
        return error_wrap(error, "cannot build %s%s", name,
                          blueprint.needs_network ? ", which fetches bubblewrap" : "");
    if (derivative_publish(study->original, built.name, name, error) < 0)
        return -1;
    note(study, arena_printf(arena, "The hardened image is %s; %s is unchanged.", name,
                             study->original->name));
    APPEND(arena, remarks->undo, arena_printf(arena, "docker rmi %s", name));
    return 0;
}

int fix_image(struct arena *arena, const struct fix_request *request, struct repairs *repairs,
              struct error *error)
{
    CLEANUP(original_close) struct original original = {0};
    struct study study = {arena, request, .original = &original};
    if (repairs->count == 0)
        return 0;
    if (original_find(arena, request->target + strlen("image:"), &original, error) < 0)
        return -1;
    const char *name = derivative_name(arena, &original, request->tag, error);
    if (!name || answer(&study, repairs, error) < 0)
        return -1;
    FOR_EACH (repair, *repairs)
        repair->chosen = repair_is_wanted(request, repair);
    if (request->verify && repairs_any_chosen(*repairs, "*") &&
        proof_choose(arena, request, &original, *repairs,
                     study.configs.count > 0 ? study.sandbox : NULL, make_blueprint, &study,
                     error) < 0)
        return -1;
    if (!repairs_any_chosen(*repairs, "*"))
        return 0;
    if (!request->dry_run)
        return build(&study, name, error);
    request->remarks->preview = describe(&study, name);
    return 0;
}
