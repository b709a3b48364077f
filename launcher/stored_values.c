#include "launcher/stored_values.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_VALUE (64 * KIB)

static int load(const char *name, const char *path, struct error *error)
{
    CLEANUP(arena_free) struct arena wiped = {0};
    struct span value;
    if (file_read(&wiped, AT_FDCWD, path, LARGEST_VALUE, &value, error) < 0)
        return -1;
    if (strlen(value.data) != value.size)
        return error_set(error, "%s: it has a NUL byte, which no variable can hold", path);
    size_t size = value.size - text_ends_with(value.data, "\n");
    return setenv(name, arena_copy(&wiped, value.data, size), 1) < 0
               ? error_errno(error, "cannot be set")
               : 0;
}

int stored_values_load(struct arena *arena, struct launcher_options *options, struct error *error)
{
    const char *home = getenv("HOME");
    FOR_EACH (setting, options->stored) {
        size_t size = strcspn(*setting, "=");
        if (size == 0 || !text_matches(*setting + size, "=/* =~/*"))
            return error_set(error, "--env-from takes NAME=/FILE or NAME=~/FILE");
        const char *name = arena_copy(arena, *setting, size);
        const char *path = *setting + size + 1;
        if (*path == '~' && !text_starts_with(home, "/"))
            return error_set(error, "--env-from %s: HOME is not set", name);
        if (*path == '~')
            path = path_join(arena, home, path + strlen("~/"));
        if (load(name, path, error) < 0)
            return error_wrap(error, "--env-from %s", name);
        strings_add_once(arena, &options->variables, name);
        APPEND(arena, options->stored_files, path);
    }
    return 0;
}
