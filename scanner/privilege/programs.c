#include "scanner/privilege/programs.h"

#include "base/file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_FOLDERS = 64, MAX_PROGRAMS = 500, MAX_ENTRIES = 100000 };

#define CAPABILITY_ATTRIBUTE "security.capability"

static const char usual_folders[] =
    "/usr/bin:/usr/sbin:/bin:/sbin:/usr/local/bin:/usr/local/sbin:/usr/libexec:/usr/lib/openssh:"
    "/usr/libexec/openssh:/usr/lib/ssh:/usr/lib/dbus-1.0:/usr/lib/polkit-1:/opt/bin";

static capability_set set_of(uint32_t low, uint32_t high)
{
    return (capability_set)le32toh(high) << 32 | le32toh(low);
}

static void read_capabilities(const struct root_path *file, struct privileged_program *program)
{
    struct vfs_ns_cap_data stored = {0};
    if (root_get_attribute(file, CAPABILITY_ATTRIBUTE, &stored, sizeof stored) < 0)
        return;
    program->permitted = set_of(stored.data[0].permitted, stored.data[1].permitted);
    program->inheritable = set_of(stored.data[0].inheritable, stored.data[1].inheritable);
}

static void examine(struct scan *scan, const char *path, struct privileged_programs *programs)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    if (root_resolve(scan->arena, scan->root, path, &file, &error) < 0) {
        if (scan->root.tree)
            scan_doubt(scan, "escalations", "%s", error.message);
        return;
    }
    if (!S_ISREG(file.stat.st_mode) || !(file.stat.st_mode & 0111))
        return;
    struct privileged_program program = {
        .setuid = (file.stat.st_mode & S_ISUID) &&
                  id_to_inside(scan->first->identity.uid_map, file.stat.st_uid) == 0};
    read_capabilities(&file, &program);
    if (!program.setuid && !program.permitted && !program.inheritable)
        return;
    FOR_EACH (earlier, *programs)
        if (text_equal(earlier->file.path, file.path))
            return;
    if (programs->count == MAX_PROGRAMS) {
        scan_doubt(scan, "escalations", "There are over %d privileged programs", MAX_PROGRAMS);
        return;
    }
    long flags = root_mount_flags(&file);
    program.nosuid = flags > 0 && (flags & (ST_NOSUID | ST_NOEXEC));
    program.file = file;
    file.fd = -1;
    APPEND(scan->arena, *programs, program);
}

/* A folder has a thousand programs, so each gets two calls by its bare name, in the working
 * directory, before the few that matter are resolved with care. */
static bool deserves_a_look(struct arena *arena, const char *name, const char **last_link)
{
    struct stat status;
    if (lstat(name, &status) < 0)
        return false;
    if (S_ISREG(status.st_mode))
        return (status.st_mode & S_ISUID) || lgetxattr(name, CAPABILITY_ATTRIBUTE, NULL, 0) > 0;
    const char *link = S_ISLNK(status.st_mode) ? file_read_link(arena, AT_FDCWD, name) : NULL;
    if (!link || !strchr(link, '/') || text_equal(link, *last_link))
        return false;
    *last_link = link;
    return true;
}

static int search_folder(struct scan *scan, const char *path, struct strings *searched,
                         struct privileged_programs *programs, struct error *error)
{
    CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
    if (root_resolve(scan->arena, scan->root, path, &folder, error) < 0)
        return root_is_absent(error) ? 0 : -1;
    if (!S_ISDIR(folder.stat.st_mode) || strings_contain(*searched, folder.path))
        return 0;
    APPEND(scan->arena, *searched, folder.path);

    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names;
    if (file_list(&arena, folder.fd, ".", MAX_ENTRIES, &names, error) < 0)
        return error_wrap(error, "%s", path);
    if (fchdir(folder.fd) < 0)
        return error_errno(error, "%s", path);
    const char *last_link = NULL;
    FOR_EACH (name, names)
        if (deserves_a_look(&arena, *name, &last_link))
            examine(scan, path_join(&arena, folder.path, *name), programs);
    return chdir("/") < 0 ? error_errno(error, "/") : 0;
}

static struct privileged_programs find_in_image(struct scan *scan, const struct tree *tree)
{
    struct privileged_programs programs = {0};
    FOR_EACH (file, tree->layers->files)
        if ((((*file)->mode & S_ISUID) || (*file)->capabilities.data) && tree_shows(tree, *file))
            examine(scan, (*file)->path, &programs);
    return programs;
}

struct privileged_programs privileged_programs_find(struct scan *scan)
{
    if (scan->root.tree)
        return find_in_image(scan, scan->root.tree);
    struct strings folders = text_split(scan->arena, span_of(usual_folders), ":");
    size_t usual = folders.count;
    struct strings on_path =
        text_split(scan->arena, span_of(process_variable(scan->first, "PATH")), ":");
    FOR_EACH (folder, on_path)
        if (**folder == '/' && folders.count < MAX_FOLDERS)
            strings_add_once(scan->arena, &folders, *folder);

    struct privileged_programs programs = {0};
    struct strings searched = {0};
    for (size_t i = 0; i < folders.count; i++) {
        struct error error;
        if (search_folder(scan, folders.items[i], &searched, &programs, &error) < 0 &&
            (i < usual || error.code != EACCES))
            scan_doubt(scan, "escalations", "%s", error.message);
    }
    return programs;
}
