/* AppArmor and SELinux: which one the host has, and whether a label confines a process. */
#include "scanner/privilege/privilege.h"

#include "base/file.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <unistd.h>

/* Of container-selinux and the reference policy. Any other type may be allowed anything. */
static const char confining_types[] = "container_t container_init_t container_kvm_t "
                                      "container_engine_t container_userns_t svirt_lxc_net_t";
static const char free_types[] = "spc_* unconfined_* container_runtime_t dockerd_* podman_* "
                                 "kubelet_t init_t initrc_t kernel_t";

/* The mode "complain" overrides every profile's, and no label shows it. Only root can read it. */
static struct security_module describe_apparmor(struct arena *arena)
{
    const char *mode = file_read_line(arena, AT_FDCWD, "/sys/module/apparmor/parameters/mode");
    return (struct security_module){"apparmor", .enforcing = known(!text_equal(mode, "complain"))};
}

struct security_module security_module_find(const struct scan *scan)
{
    /* A sandbox's kernel has neither; another machine's cannot be seen. */
    if (scan->runtime != RUNTIME_NATIVE)
        return (struct security_module){.name = "none"};
    /* Whichever the host has, a declared label is spelt as AppArmor would. */
    if (!scan->running)
        return (struct security_module){"apparmor", .enforcing = YES};
    if (scan->main->fd < 0)
        return (struct security_module){0};

    struct arena *arena = scan->arena;
    const char *label = scan->main->security_label;
    const char *apparmor =
        file_read_line(arena, AT_FDCWD, "/sys/module/apparmor/parameters/enabled");
    if (text_equal(apparmor, "Y") || text_matches(label, "unconfined *(*)"))
        return describe_apparmor(arena);
    const char *selinux = "/sys/fs/selinux";
    if (!scan->from_inside)
        selinux = machine_path(arena, selinux);
    const char *enforce = file_read_line(arena, AT_FDCWD, path_join(arena, selinux, "enforce"));
    if (enforce)
        return (struct security_module){"selinux", known(!text_equal(enforce, "0")),
                                        path_join(arena, selinux, "access")};
    /* Engines do not show a container whether SELinux is enforcing. */
    return (struct security_module){.name = text_matches(label, "*:*:*") ? "selinux" : "none"};
}

static enum tristate apparmor_confines(const char *label)
{
    if (text_matches(label, "*(enforce) *(kill)"))
        return YES;
    /* "mixed" is a stack of profiles in several modes, which may or may not enforce. */
    return text_matches(label, "*(mixed) *(prompt) *(user)") ? UNKNOWN : NO;
}

/* The policy can make one type permissive. To "SOURCE TARGET CLASS" the kernel answers with five
 * numbers and then flags, which say so whatever the target and class. */
static enum tristate is_permissive(struct arena *arena, const char *decisions, const char *label)
{
    enum { FLAGS_WORD = 5, PERMISSIVE = 1 };
    AUTO_CLOSE int fd = open(decisions, O_RDWR | O_CLOEXEC);
    struct span question = span_of(arena_printf(arena, "%s %s 1", label, label));
    char answer[128] = "";
    if (fd < 0 || write(fd, question.data, question.size) < 0 ||
        read(fd, answer, sizeof answer - 1) < 0)
        return UNKNOWN;
    struct strings words = text_split(arena, span_of(answer), " ");
    uint64_t flags = 0;
    if (words.count <= FLAGS_WORD || !text_to_number(words.items[FLAGS_WORD], 16, &flags))
        return UNKNOWN;
    return known(flags & PERMISSIVE);
}

/* USER:ROLE:TYPE[:LEVEL] */
static enum tristate selinux_confines(const char *decisions, const char *label)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings fields = text_split(&arena, span_of(label), ":");
    if (fields.count < 3 || text_matches(fields.items[2], free_types))
        return NO;
    enum tristate permissive = decisions ? is_permissive(&arena, decisions, label) : NO;
    return both(negate(permissive), text_matches(fields.items[2], confining_types) ? YES : UNKNOWN);
}

enum tristate security_module_confines(struct security_module module, const char *label)
{
    if (text_equal(module.name, "none"))
        return NO;
    if (!module.name || !label)
        return UNKNOWN;
    return both(module.enforcing, text_equal(module.name, "apparmor")
                                      ? apparmor_confines(label)
                                      : selinux_confines(module.decisions, label));
}
