/* Whether a compose file beside a config, or a little above it, mounts it into a container; and if
 * so, the paths that it and its policy have there. */
#include "hardening/fix/mcp/config.h"

#include "base/file.h"
#include "formats/compose/load.h"
#include "formats/launcher_note.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/compose/project.h"
#include "hardening/fix/dockerfile/context.h"
#include "hardening/paths.h"

#include <unistd.h>

static struct span recipe_of(struct arena *arena, const struct workload *service)
{
    const char *path = workload_value(service, SETTING_DOCKERFILE, NULL);
    struct user_file file;
    struct error unreadable;
    return path && user_file_read(arena, path, DOCKERFILE_MAX_SIZE, &file, &unreadable) == 0
               ? file.text
               : span_of("");
}

static bool runs_an_agent(struct arena *arena, const struct workload *service, struct span recipe)
{
    FOR_EACH (setting, service->settings)
        if ((setting->kind == SETTING_IMAGE || setting->kind == SETTING_ARGUMENT) &&
            setting->value && mentions_an_agent(arena, setting->value))
            return true;
    return mentions_an_agent(arena, service->name) || mentions_an_agent(arena, recipe.data);
}

/* By the mount that is nearest to the file. NULL if there is none. */
static const char *path_in_service(struct arena *arena, const struct workload *service,
                                   const char *path, bool through_folders)
{
    const char *found = NULL;
    const char *nearest = "/";
    path = path_join(arena, path_resolved(arena, path_dirname(arena, path)), path_basename(path));
    FOR_EACH (mount, service->settings) {
        if (mount->kind != SETTING_MOUNT || !mount->name || !mount->value || *mount->value != '/')
            continue;
        const char *source = path_resolved(arena, mount->value);
        if (text_equal(source, path_resolved(arena, path)))
            return mount->name;
        if (through_folders && !text_equal(source, nearest) && path_beneath(source, nearest) &&
            path_beneath(path, source)) {
            found = path_join(arena, mount->name, path_beneath(path, source));
            nearest = source;
        }
    }
    return found;
}

/* Of the files that Compose would take by itself, the first. */
static const char *compose_file_in(struct arena *arena, const char *folder)
{
    struct strings names = text_split(arena, span_of(COMPOSE_DEFAULT_NAMES), " ");
    FOR_EACH (name, names)
        if (file_exists_in(arena, folder, *name))
            return path_join(arena, folder, *name);
    return NULL;
}

bool destiny_find_mount(struct config_file *file, const char *folder, const char *policy)
{
    struct arena *arena = file->arena;
    struct patient compose = {.path = compose_file_in(arena, folder)};
    struct reading reading;
    struct composition composition;
    struct error unreadable;
    if (!compose.path || project_resolve(arena, &compose, (struct edits){0}, &reading, &composition,
                                         &unreadable) < 0)
        return false;
    FOR_EACH (service, reading.workloads) {
        if (!service->name || !path_in_service(arena, service, file->path, true))
            continue;
        struct span recipe = recipe_of(arena, service);
        const char *config =
            path_in_service(arena, service, file->path, runs_an_agent(arena, service, recipe));
        if (!config)
            continue;
        file->destiny = (struct destiny){.carrier = compose.path,
                                         .service = service->name,
                                         .recipe = recipe,
                                         .launcher = LAUNCHER_PATH,
                                         .config = config,
                                         .policy = path_in_service(arena, service, policy, true)};
        return true;
    }
    return false;
}
