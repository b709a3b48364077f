#include "scanner/runtime.h"

#include "base/file.h"
#include "formats/jsonc.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/klog.h>

#define MAX_BUNDLE_SIZE (32 * MIB)

enum runtime runtime_named(const char *name)
{
    if (text_matches(name, "*runsc* *gvisor*"))
        return RUNTIME_GVISOR;
    return text_matches(name, "*kata*") ? RUNTIME_KATA : RUNTIME_NATIVE;
}

/* A workload can give its program any name, but cannot make it the host's own file. */
enum runtime runtime_of_process(const struct process *process)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *program = file_read_link(&arena, process->fd, "exe");
    bool gvisor = text_matches(program, "*/runsc */runsc-*");
    bool kata = text_matches(program, "*/kata/* */kata-containers/* */containerd-shim-kata*");
    struct stat running;
    if ((gvisor || kata) && fstatat(process->fd, "exe", &running, 0) == 0 &&
        file_is_at(&running, machine_path(&arena, program)))
        return gvisor ? RUNTIME_GVISOR : RUNTIME_KATA;

    /* Without the right to look: gVisor's sandbox re-executes itself under this name. */
    const char *title = program ? NULL : file_read_line(&arena, process->fd, "cmdline");
    return text_equal(title, "runsc-sandbox") ? RUNTIME_GVISOR : RUNTIME_NATIVE;
}

enum runtime runtime_around_us(void)
{
    enum { READ_ALL = 3 };
    CLEANUP(arena_free) struct arena arena = {0};
    /* gVisor makes up a kernel log, which anyone may read. */
    char log[4 * KIB] = {0};
    if (klogctl(READ_ALL, log, sizeof log - 1) > 0 && strstr(log, "] Starting gVisor..."))
        return RUNTIME_GVISOR;
    const char *boot = file_read_line(&arena, AT_FDCWD, "/proc/cmdline");
    const char *root = file_read_line(&arena, AT_FDCWD, "/proc/self/mounts");
    if (text_matches(boot, "*kata-containers.target*") || text_starts_with(root, "kataShared "))
        return RUNTIME_KATA;
    return RUNTIME_NATIVE;
}

/* conmon is told the bundle. containerd's shim stands in it, or in a pod in a sibling of it. */
static const char *bundle_folder(struct arena *arena, int supervisor_fd, const char *id)
{
    struct process supervisor = {.fd = supervisor_fd};
    struct strings arguments;
    struct error ignored;
    if (process_read_strings(arena, &supervisor, "cmdline", &arguments, &ignored) < 0)
        return NULL;
    for (size_t i = 1; i + 1 < arguments.count; i++)
        if (text_matches(arguments.items[i], "-b --bundle") && strstr(arguments.items[i + 1], id))
            return arguments.items[i + 1];
    const char *directory = file_read_link(arena, supervisor_fd, "cwd");
    return directory ? path_join(arena, path_dirname(arena, directory), id) : NULL;
}

json_t *state_read(struct root root, const char *folder, const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (!folder || !root_is_open(root) ||
        root_resolve(&arena, root, path_join(&arena, folder, name), &file, &ignored) < 0)
        return NULL;
    AUTO_CLOSE int fd = root_open_regular(&file, &ignored);
    struct span text;
    if (fd < 0 || file_read_fd(&arena, fd, MAX_BUNDLE_SIZE, &text, &ignored) < 0)
        return NULL;
    /* A ulimit of "unlimited" is 2^64 - 1, for which jansson would refuse the whole file. */
    json_t *state = json_loadb(text.data, text.size, 0, NULL);
    const struct jsonc *lenient = state ? NULL : jsonc_parse(&arena, text, &ignored);
    return jsonc_is(lenient, JSONC_OBJECT) ? json_from_jsonc(lenient) : state;
}

json_t *bundle_read(struct arena *arena, int supervisor_fd, const char *id)
{
    AUTO_CLOSE int root_fd = openat(supervisor_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return state_read(root_at(root_fd), bundle_folder(arena, supervisor_fd, id), "config.json");
}

/* A workload can take on the name, but its first thread has run a program, and never looks new
 * again. crun is named after the descriptor that it ran itself from. */
bool runtime_is_starting(const struct process *first)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int leader_fd = process_open_directory(&arena, first->pid);
    return text_matches(first->name, "runc* *crun* [0-9]") &&
           process_is_before_exec(&(struct process){.fd = leader_fd});
}
