#include "scanner/sandbox/launcher_file.h"

#include "base/file.h"
#include "formats/launcher_note.h"
#include "scanner/mcp/review.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char DEFAULT_PATH[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

static enum tristate is_launcher(const struct root_path *file)
{
    struct error ignored;
    char start[LAUNCHER_HEAD_SIZE];
    if (!S_ISREG(file->stat.st_mode))
        return NO;
    AUTO_CLOSE int fd = root_open_regular(file, &ignored);
    ssize_t size = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, start, sizeof start));
    if (size < 0 || (size < (ssize_t)sizeof start && size < file->stat.st_size))
        return UNKNOWN;
    return known(has_launcher_note((struct span){start, (size_t)size}));
}

const char *program_on_path(const struct scan *scan, const struct process *client, const char *name)
{
    if (!root_is_open(scan->root))
        return NULL;
    const char *list = process_variable(client, "PATH");
    struct strings folders = text_split(scan->arena, span_of(list ? list : DEFAULT_PATH), ":");
    FOR_EACH (folder, folders) {
        CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
        const char *path = path_join(scan->arena, *folder, name);
        struct error error;
        if (*path != '/')
            return NULL;
        if (root_resolve(scan->arena, scan->root, path, &file, &error) == 0 ||
            !root_is_absent(&error))
            return path;
    }
    return NULL;
}

struct verdict launcher_is_at(const struct scan *scan, const struct process *client,
                              const char *program, const char **path)
{
    struct arena *arena = scan->arena;
    if (!strchr(program, '/'))
        program = program_on_path(scan, client, program);
    if (!program)
        return (struct verdict){UNKNOWN, "its " LAUNCHER_NAME " was not found on the PATH"};
    if (*program != '/' || has_reference(program))
        return (struct verdict){UNKNOWN, "its " LAUNCHER_NAME " has no plain, absolute path"};

    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    *path = program;
    enum tristate genuine = root_resolve(arena, scan->root, program, &file, &ignored) < 0
                                ? UNKNOWN
                                : is_launcher(&file);
    if (genuine == UNKNOWN)
        return (struct verdict){UNKNOWN,
                                arena_printf(arena, "%s is missing or unreadable", program)};
    if (genuine == NO)
        return (struct verdict){NO, arena_printf(arena, "%s is not the real launcher", program)};
    return (struct verdict){YES, NULL};
}

enum tristate launcher_runs_as(const struct process *process)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    file.path = "exe";
    file.fd = openat(process->fd, file.path, O_PATH | O_CLOEXEC);
    return file.fd < 0 || fstat(file.fd, &file.stat) < 0 ? UNKNOWN : is_launcher(&file);
}
