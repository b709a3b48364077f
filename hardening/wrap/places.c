#include "hardening/wrap/places.h"

#include "base/file.h"
#include "formats/policy.h"
#include "formats/wrapped_command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char wrap_minimal_policy[] =
    "# What each MCP server gets beyond its runtime, its package and a home of its own.\n"
    "version: 1\n"
    "servers:\n"
    "  # example:\n"
    "  #   egress: [api.example.com]\n"
    "  #   read: [~/project]\n"
    "  #   write: [~/project/out]\n";

/* Links stay in it, as the client will find them, unless a ".." depends on where they lead. */
static const char *absolute(struct arena *arena, const char *directory, const char *path)
{
    if (!path)
        return NULL;
    const char *whole = *path == '/' ? path : path_join(arena, directory, path);
    AUTO_FREE char *folder =
        text_matches(whole, "*/../*") ? realpath(path_dirname(arena, whole), NULL) : NULL;
    return path_normalise(arena, folder ? path_join(arena, folder, path_basename(whole)) : whole);
}

/* Not from PATH, where any program may have that name. */
static const char *own_launcher(struct arena *arena, struct error *error)
{
    const char *path = file_beside_self(arena, LAUNCHER_NAME);
    if (path && access(path, X_OK) == 0)
        return path;
    error_set(error, LAUNCHER_NAME " is not beside harden; name it with --launcher");
    return NULL;
}

int wrap_places_resolve(struct arena *arena, struct wrap_places places,
                        struct wrap_request *request, struct error *error)
{
    AUTO_FREE char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_errno(error, "cannot tell the working directory");
    *request = (struct wrap_request){
        .launcher = places.launcher ? absolute(arena, directory, places.launcher)
                                    : own_launcher(arena, error),
        .config = absolute(arena, directory, places.config),
        .policy = absolute(arena, directory, places.policy),
        .keeps_policy = !places.policy,
    };
    if (!request->launcher)
        return -1;
    if (!text_equal(path_basename(request->launcher), LAUNCHER_NAME))
        return error_set(error, "--launcher must end in /" LAUNCHER_NAME
                                ", or unwrap and the audit would not know it");
    if (!request->policy && places.has_file)
        request->policy = path_join(arena, path_dirname(arena, request->config), POLICY_FILE_NAME);
    request->surroundings.config_path =
        request->config ? request->config : path_join(arena, directory, "-");
    for (char **variable = environ; *variable; variable++)
        APPEND(arena, request->surroundings.environment, *variable);
    return 0;
}

int wrap_policy_check(struct arena *arena, const char *path, bool *missing, struct error *error)
{
    struct policy policy;
    if (policy_read(arena, path, &policy, error) == 0)
        return 0;
    *missing = error->code == ENOENT;
    return *missing ? 0 : -1;
}

int wrap_policy_create(const char *path, const struct stat *config, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(error, "%s: cannot be created", path);
    int result = file_write_fd(fd, span_of(wrap_minimal_policy), error);
    if (result == 0 && geteuid() != config->st_uid &&
        fchown(fd, config->st_uid, config->st_gid) < 0)
        result = error_errno(error, "cannot be given to the config's owner");
    if (result == 0)
        return 0;
    unlink(path);
    return error_wrap(error, "%s", path);
}
