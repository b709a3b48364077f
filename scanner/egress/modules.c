#include "scanner/egress/modules.h"

#include "base/file.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

bool module_is_unloaded(const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    /* Without sysfs every module would look unloaded. */
    if (file_exists_in(&arena, "/sys/module", name) || access("/sys/module/kernel", F_OK) < 0)
        return false;

    /* Code that is built in need not show in /sys/module either. */
    struct utsname system;
    struct span loadable;
    struct error ignored;
    if (uname(&system) < 0)
        return false;
    const char *list = arena_printf(&arena, "/lib/modules/%s/modules.order", system.release);
    return file_read(&arena, AT_FDCWD, machine_path(&arena, list), 4 * MIB, &loadable, &ignored) ==
               0 &&
           strstr(loadable.data, arena_printf(&arena, "/%s.ko", name));
}
