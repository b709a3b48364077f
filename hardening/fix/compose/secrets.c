/* A credential leaves the environment for a file outside the repository, which Compose mounts as a
 * secret. Compose's other source, a variable, cannot be used with a read-only root. */
#include "base/file.h"
#include "hardening/fix/compose/remedies.h"
#include "hardening/paths.h"
#include "hardening/plan/plan.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static const char *pointer_to(struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s_FILE", name);
}

static const char *why_it_stays(const struct compose_cure *cure, const char *name)
{
    struct arena *arena = cure->arena;
    const struct compose_subject *subject = cure->subject;
    if (text_matches(name, "*[!A-Za-z0-9_]*"))
        return "its name cannot be a file's";
    if (subject->stock &&
        (!subject->stock->by_file || !text_matches(name, subject->stock->by_file)))
        return "the image is not known to read it from a file";
    if (commands_mention(subject, arena_printf(arena, "$%s", name)) ||
        commands_mention(subject, arena_printf(arena, "${%s", name)))
        return "a command or the health check uses it";
    if (workload_find(subject->workload, SETTING_VARIABLE, pointer_to(arena, name)) ||
        node_child(node_at(subject->node, "secrets"), moved_secret_path(arena, name)) ||
        workload_find(subject->workload, SETTING_MOUNT, moved_secret_path(arena, name)))
        return "it has a file as well";
    FOR_EACH_SETTING (mount, subject->workload, SETTING_MOUNT)
        if (mount->name && path_beneath(moved_secret_path(arena, name), mount->name) &&
            strstr(mount->options, ",ro"))
            return "a read-only mount is in the place of its file";
    return NULL;
}

static bool is_taken(const struct compose_cure *cure, const char *name)
{
    struct arena *arena = cure->arena;
    const struct compose_project *project = cure->project;
    return node_child(node_at(project->composition.tree, "secrets"), name) ||
           strings_contain(project->secret_names, name) ||
           file_exists_in(arena, project->patient->options->secrets_folder, name);
}

/* The files of one folder share a folder of secrets, and may give one service different values. */
static const char *new_secret_name(struct compose_cure *cure, const char *variable)
{
    struct arena *arena = cure->arena;
    struct compose_project *project = cure->project;
    const char *file =
        project->composition.finds_override ? "" : path_basename(project->patient->path);
    char *stem = arena_printf(arena, "%.60s%s%.60s_%.100s", file, *file ? "_" : "",
                              cure->subject->name, variable);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    const char *name = stem;
    for (size_t number = 2; is_taken(cure, name); number++)
        name = arena_printf(arena, "%s_%zu", stem, number);
    APPEND(arena, project->secret_names, name);
    return name;
}

static const char *as_compose_names_it(struct arena *arena, const char *path)
{
    return text_replace(arena, path_with_tilde(arena, path), "$", "$$");
}

static void move(struct compose_cure *cure, const struct setting *variable)
{
    struct arena *arena = cure->arena;
    const char *name = new_secret_name(cure, variable->name);
    const char *path = path_join(arena, cure->project->patient->options->secrets_folder, name);
    const char *grant = arena_printf(arena, "{source: %s, target: %s}", yaml_quote(arena, name),
                                     yaml_quote(arena, variable->name));
    APPEND(arena, cure->wishes, {WISH_VARIABLE, .key = variable->name});
    APPEND(arena, cure->wishes,
           {WISH_VARIABLE, pointer_to(arena, variable->name),
            .value = moved_secret_path(arena, variable->name)});
    APPEND(arena, cure->wishes, {WISH_ENTRY, "secrets", .value = grant});
    APPEND(arena, cure->wishes, {WISH_SECRET, name, .value = as_compose_names_it(arena, path)});
    APPEND(arena, cure->files, edit_of_new_file(arena, EDIT_SECRET, path, variable->value));
}

/* Compose binds the file as it is. Unless the service is sure of its uid, now and after a later
 * fix, the file has no one reader and is open to all in the container. */
static void complete_readers(struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    const struct node *user = node_at(subject->node, "user");
    const char *text = user ? user->written : "";
    if (becomes_user(subject))
        text = subject->stock || subject->build.other_user ? "" : UNPRIVILEGED_USER;
    uint64_t uid = 0;
    bool is_sure = text_to_number(arena_copy(cure->arena, text, strcspn(text, ":")), 10, &uid) &&
                   uid > 0 && uid < UINT32_MAX;
    FOR_EACH (file, cure->files) {
        file->has_reader = true;
        file->reader = is_sure ? (uid_t)uid : (uid_t)-1;
    }
}

static bool is_credential(struct compose_cure *cure, const struct setting *variable)
{
    struct credentials found = {0};
    if (variable->name && variable->value)
        detect_in_variable(cure->detector, cure->arena, variable->name, variable->value, &found);
    FOR_EACH (credential, found)
        strings_add_once(cure->arena, &cure->project->hidden, credential->value);
    return found.count > 0;
}

static bool shares_variables(const struct compose_subject *subject)
{
    FOR_EACH (layer, subject->layers) {
        const struct yaml *variables = yaml_member(layer->written, "environment");
        if (!variables)
            continue;
        FOR_EACH (variable, variables->children)
            if (variable->shared)
                return true;
        if (variables->shared)
            return true;
    }
    return false;
}

static const char *advice_for(const struct compose_cure *cure, const char *left)
{
    struct arena *arena = cure->arena;
    struct strings sentences = {0};
    const char *folder = cure->project->patient->options->secrets_folder;
    APPEND(arena, sentences,
           arena_printf(arena, "The values are now in %s", as_compose_names_it(arena, folder)));
    if (cure->subject->inherits || shares_variables(cure->subject))
        APPEND(arena, sentences,
               "One that is written in a file beneath or under an anchor stays there: delete it");
    APPEND(arena, sentences, "Delete any in an env file, and rotate those in git's history");
    strings_add_once(arena, &sentences, left);
    return text_join(arena, sentences, ". ");
}

/* What an earlier fix could only cover with an empty text. */
static const char *find_leftover(struct compose_cure *cure)
{
    FOR_EACH_SETTING (text, cure->subject->workload, SETTING_TEXT)
        if (text_equal(text->options, "unused value") &&
            is_credential(cure, &(struct setting){.name = text->name, .value = text->written}))
            return arena_printf(cure->arena, "%s is still written in %s; delete it, and rotate it",
                                text->name, text->path);
    return NULL;
}

void compose_move_secrets(struct compose_cure *cure)
{
    struct arena *arena = cure->arena;
    struct repair *repair = cure->repair;
    struct strings moved = {0};
    const char *left = NULL;
    FOR_EACH_SETTING (variable, cure->subject->workload, SETTING_VARIABLE) {
        if (!is_credential(cure, variable))
            continue;
        const char *why = why_it_stays(cure, variable->name);
        if (why) {
            left = arena_printf(arena, "%s stays, since %s", variable->name, why);
            continue;
        }
        move(cure, variable);
        APPEND(arena, moved, variable->name);
    }
    if (moved.count == 0) {
        left = left ? left : find_leftover(cure);
        if (repair->failing)
            repair->obstacle = left ? left
                                    : "only a variable's value can move to a file; move this one "
                                      "by hand, and rotate it";
        return;
    }
    repair->summary =
        arena_printf(arena, "Give %s as a file in /run/secrets", text_join(arena, moved, ", "));
    repair->risk =
        cure->subject->stock
            ? "the file is on this machine only"
            : "the program must read NAME_FILE, or ask 'harden-run --print-secret NAME'; "
              "and the file is on this machine only";
    repair->advice = advice_for(cure, left);
    cure->complete = complete_readers;
}
