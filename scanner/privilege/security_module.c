/* AppArmor and SELinux: which one the host has, and whether a label confines a process. */
#include "scanner/privilege/privilege.h"

#include "base/file.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <unistd.h>

struct security_module security_module_find(const struct scan *scan)
{
    /* A sandbox's kernel has neither; another machine's cannot be seen. */
    if (scan->runtime != RUNTIME_NATIVE)
        return (struct security_module){.name = "none"};
    /* Whichever the host has, a declared label is spelt as AppArmor would. */
    if (!scan->running)
        return (struct security_module){"apparmor", true};
    if (scan->main->fd < 0)
        return (struct security_module){0};

    const char *label = scan->main->security_label;
    const char *apparmor =
        file_read_line(scan->arena, AT_FDCWD, "/sys/module/apparmor/parameters/enabled");
    const char *mode = "/sys/fs/selinux/enforce";
    const char *enforce = file_read_line(
        scan->arena, AT_FDCWD, scan->from_inside ? mode : machine_path(scan->arena, mode));
    if (text_equal(apparmor, "Y") || text_matches(label, "unconfined *(enforce) *(complain)"))
        return (struct security_module){"apparmor", true};
    if (enforce || text_matches(label, "*:*:*_t:*"))
        return (struct security_module){"selinux", !text_equal(enforce, "0")};
    return (struct security_module){.name = "none"};
}

enum tristate security_module_confines(struct security_module module, const char *label)
{
    if (text_equal(module.name, "none"))
        return NO;
    if (!module.name || !label)
        return UNKNOWN;
    if (text_equal(module.name, "apparmor"))
        return known(text_matches(label, "*(enforce) *(kill)"));
    return known(module.enforcing && text_matches(label, "*:*:*") &&
                 !text_matches(label, "*:spc_t:* *:unconfined_* *:container_runtime_t:* "
                                      "*:init_t:* *:initrc_t:* *:kernel_t:*"));
}
