#include "hardening/verify/place.h"

#include "base/file.h"
#include "base/root.h"
#include "engine/files.h"
#include "formats/json_values.h"
#include "formats/mcp_expand.h"
#include "hardening/verify/host.h"
#include "hardening/verify/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAT_TIMEOUT_MS = 10000 };
#define MAX_FILE_SIZE (16 * MIB)

static int read_from_root(struct arena *arena, int root, const char *path, struct span *content,
                          struct error *error)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    if (root_resolve(arena, root_at(root), path, &file, error) < 0) {
        if (root_is_absent(error))
            error->code = ENOENT;
        return -1;
    }
    AUTO_CLOSE int fd = root_open_regular(&file, error);
    return fd < 0 ? -1 : file_read_fd(arena, fd, MAX_FILE_SIZE, content, error);
}

/* Through /proc where that can be done: it is much faster, and Docker's API misses any tmpfs. */
static int read_from_container(struct arena *arena, const struct container *container,
                               const char *path, struct span *content, struct error *error)
{
    AUTO_CLOSE int process = host_open_container(container, error);
    AUTO_CLOSE int root =
        process < 0 ? -1 : openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root >= 0 ? read_from_root(arena, root, path, content, error)
                     : container_read_file(arena, container, path, MAX_FILE_SIZE, content, error);
}

enum passwd_field { NAME, UID = 2, HOME = 5, FIELDS };

/* The name or number of the place's user, without a group. */
static const char *user_of(struct arena *arena, const struct place *place)
{
    const char *user =
        place->user ? place->user : json_text_at(place->container->inspect, "Config.User");
    return user && *user && *user != ':' ? arena_copy(arena, user, strcspn(user, ":")) : "0";
}

/* NULL if the container's /etc/passwd does not have the user. */
static const char *from_passwd(struct arena *arena, const struct place *place,
                               enum passwd_field field)
{
    const char *wanted = user_of(arena, place);
    struct span text;
    struct error ignored;
    if (read_from_container(arena, place->container, "/etc/passwd", &text, &ignored) < 0)
        return NULL;
    struct strings lines = text_split(arena, text, "\n");
    FOR_EACH (line, lines) {
        char *rest = arena_strdup(arena, *line);
        const char *fields[FIELDS];
        for (int i = 0; i < FIELDS; i++)
            fields[i] = strsep(&rest, ":");
        if (fields[HOME] && (text_equal(fields[NAME], wanted) || text_equal(fields[UID], wanted)))
            return fields[field];
    }
    return NULL;
}

int place_uid(struct arena *arena, const struct place *place, uint32_t *uid, struct error *error)
{
    const char *user = user_of(arena, place);
    uint64_t number = 0;
    bool known = text_to_number(user, 10, &number);
    const char *listed = known ? NULL : from_passwd(arena, place, UID);
    if (!(known || (listed && text_to_number(listed, 10, &number))) || number >= UINT32_MAX)
        return error_set(error, "its /etc/passwd has no user '%.64s'; give --user a number", user);
    *uid = (uint32_t)number;
    return 0;
}

static struct place place_in(struct arena *arena, const struct container *container,
                             const char *user)
{
    const json_t *config = json_at(container->inspect, "Config");
    const char *directory = json_text_at(config, "WorkingDir");
    struct place place = {.container = container,
                          .user = user,
                          .directory = directory && *directory ? directory : "/"};
    struct strings variables = json_strings_at(arena, config, "Env");
    FOR_EACH (variable, variables)
        APPEND(arena, place.environment, arena_strdup(arena, *variable));

    place.home = mcp_variable(place.environment, "HOME");
    if (!place.home) {
        /* As the runtime does when the engine has no HOME for it. */
        const char *home = from_passwd(arena, &place, HOME);
        place.home = home ? home : "/";
        APPEND(arena, place.environment, arena_printf(arena, "HOME=%s", place.home));
    }
    return place;
}

struct place place_of(struct arena *arena, const struct container *container, const char *user)
{
    if (container)
        return place_in(arena, container, user);
    AUTO_FREE char *directory = getcwd(NULL, 0);
    struct place place = {.directory = arena_strdup(arena, directory ? directory : "/"),
                          .home = getenv("HOME")};
    for (char **variable = environ; *variable; variable++)
        APPEND(arena, place.environment, *variable);
    return place;
}

const char *place_absolute_path(struct arena *arena, const struct place *place, const char *path)
{
    if (place->home && text_starts_with(path, "~/"))
        return path_join(arena, place->home, path + 1);
    while (text_starts_with(path, "./"))
        path += strlen("./");
    return path[0] == '/' ? path : path_join(arena, place->directory, path);
}

int place_read(struct arena *arena, const struct place *place, const char *path,
               struct span *content, struct error *error)
{
    if (!place->container) {
        int result = file_read(arena, AT_FDCWD, path, MAX_FILE_SIZE, content, error);
        if (result < 0 && error->code == ENOTDIR)
            error->code = ENOENT;
        return result;
    }
    if (read_from_container(arena, place->container, path, content, error) == 0)
        return 0;
    int code = error->code;
    if (code == ENOENT)
        error_set(error, "no such file in the container");
    if (!text_starts_with(error->message, path))
        error_wrap(error, "%s", path);
    error->code = code;
    return -1;
}

int place_read_as_user(struct arena *arena, const struct place *place, const char *path,
                       struct span *content, struct error *error)
{
    if (!place->container)
        return place_read(arena, place, path, content, error);
    const char *command[] = {"cat", "--", path};
    struct exec_spec spec = {.command = {command, COUNT_OF(command)}};
    struct verify_job job = job_grace(
        &(struct verify_job){.arena = arena, .container = place->container, .user = place->user},
        CAT_TIMEOUT_MS);
    CLEANUP(program_free) struct program cat = {0};
    int result =
        program_start(&cat, &job, &spec, error) < 0 ? -1 : program_finish(&cat, &job, error);
    program_stop(&cat, &job, 0);
    if (result < 0)
        return error_wrap(error, "%s", path);
    if (cat.status != 0)
        return error_set(error, "%s: the container's user cannot read it with cat", path);
    const struct buffer *text = &cat.output.text;
    *content = (struct span){arena_copy(arena, buffer_text(text), text->size), text->size};
    return 0;
}
