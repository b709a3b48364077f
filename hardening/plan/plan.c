#include "hardening/plan/plan.h"

#include "formats/json_values.h"
#include "scanner/declared.h"

#include <string.h>

/* An agent at rest says little about an agent at work, so limits stand far above what was seen:
 * they are there to stop a leak or a fork bomb. */
enum { HEADROOM = 4, LEAST_TASKS = 256, LEAST_CPUS = 2 };
#define LEAST_MEMORY ((int64_t)(512 * MIB))

/* A short-lived server can fall between two samples. One started by npx has about 24 tasks. */
enum { TASKS_PER_SERVER = 24 };
#define MEMORY_PER_SERVER ((int64_t)(64 * MIB))

static const char system_paths[] = "/bin /bin/* /boot /boot/* /etc /etc/* /lib /lib/* /lib[0-9x]* "
                                   "/sbin /sbin/* /usr /usr/* /var/lib/dpkg*";

/* Folders whose subfolders each belong to one program. */
static const char shared_parents[] = "/var /var/lib /var/cache /var/spool /opt /srv /usr /usr/src";

struct strings moved_secret_names(struct arena *arena, struct moved_secrets secrets)
{
    struct strings names = {0};
    FOR_EACH (secret, secrets)
        APPEND(arena, names, secret->name);
    return names;
}

const char *moved_secret_path(struct arena *arena, const char *name)
{
    return path_join(arena, SECRETS_FOLDER, name);
}

/* Its API lists as dropped only what is among its own defaults, which lack three of Docker's. */
static capability_set withheld_by_podman(const struct container *container)
{
    CLEANUP(arena_free) struct arena arena = {0};
    capability_set withheld =
        CAPABILITY_BIT(CAP_AUDIT_WRITE) | CAPABILITY_BIT(CAP_MKNOD) | CAPABILITY_BIT(CAP_NET_RAW);
    struct strings added = json_strings_at(&arena, container->inspect, "HostConfig.CapAdd");
    FOR_EACH (name, added)
        withheld &= ~capability_parse(*name);
    return json_is_true(json_at(container->inspect, "HostConfig.Privileged")) ? 0 : withheld;
}

capability_set plan_given_capabilities(const struct container *container)
{
    capability_set given = configured_capabilities(container->inspect);
    if (container_is_podmans(container))
        given &= ~withheld_by_podman(container);
    /* Older engines refuse the names of the newest ones. */
    bool everything = capability_in(given, CAP_LAST_CAP) && capability_in(given, CAP_SYS_MODULE);
    return everything ? given & (CAPABILITY_BIT(CAP_AUDIT_READ + 1) - 1) : given;
}

static int64_t doubled_until(int64_t value, int64_t needed)
{
    while (value < needed && value < INT64_MAX / 2)
        value *= 2;
    return value;
}

void plan_limits(struct plan *plan, struct strings unlimited, struct usage usage, size_t servers)
{
    if (strings_contain(unlimited, "memory"))
        plan->memory = doubled_until(
            LEAST_MEMORY, HEADROOM * (usage.memory + (int64_t)servers * MEMORY_PER_SERVER));
    if (strings_contain(unlimited, "pids"))
        plan->tasks = doubled_until(LEAST_TASKS,
                                    HEADROOM * (usage.tasks + (int64_t)servers * TASKS_PER_SERVER));
    if (strings_contain(unlimited, "cpu")) {
        int64_t cpus = doubled_until(LEAST_CPUS, (HEADROOM * usage.millicpus + 999) / 1000);
        plan->cpus = cpus < usage.host_cpus ? cpus : usage.host_cpus;
    }
}

void plan_keep_writable(struct plan *plan, const char *reason)
{
    plan->read_only = false;
    plan->scratch.count = 0;
    plan->why_writable = reason;
}

/* The folder that is to be writable so that `path` is. */
static const char *scratch_for(struct arena *arena, const char *path)
{
    const char *folder = "/";
    struct strings names = text_split(arena, span_of(path), "/");
    FOR_EACH (name, names) {
        folder = path_join(arena, folder, *name);
        if (!text_matches(folder, shared_parents))
            break;
    }
    return folder;
}

static bool is_covered(const struct plan *plan, struct strings mount_points, const char *path)
{
    FOR_EACH (scratch, plan->scratch)
        if (path_beneath(path, scratch->path))
            return true;
    return paths_cover(mount_points, path);
}

/* Writes that leave no file behind do not show among the changes. */
static struct strings usual_places(struct arena *arena, const struct container *container,
                                   const char *user_home)
{
    struct strings places = {0};
    const char *home = container_starts_as_root(container) ? "/root" : "/home";
    struct strings environment = json_strings_at(arena, container->inspect, "Config.Env");
    FOR_EACH (variable, environment)
        if (text_starts_with(*variable, "HOME=/"))
            home = *variable + strlen("HOME=");
    APPEND(arena, places, home);
    strings_add_once(arena, &places, user_home);
    strings_add_once(arena, &places, json_text_at(container->inspect, "Config.WorkingDir"));
    return places;
}

static bool is_system_path(const char *path)
{
    return text_matches(path, system_paths) && !path_beneath(path, "/usr/src");
}

void plan_scratch(struct arena *arena, struct plan *plan, struct strings mount_points,
                  struct strings places)
{
    FOR_EACH (place, places) {
        const char *folder = scratch_for(arena, *place);
        if (!text_equal(folder, "/") && !is_system_path(folder) && !strpbrk(folder, ":,") &&
            !is_covered(plan, mount_points, *place))
            APPEND(arena, plan->scratch, {folder, false});
    }
    if (!is_covered(plan, mount_points, "/tmp"))
        APPEND(arena, plan->scratch, {"/tmp", true});
    plan->read_only = true;
}

void plan_read_only(struct arena *arena, struct plan *plan, const struct container *container,
                    struct strings changed, const char *user_home)
{
    struct strings mount_points = container_mount_points(arena, container);
    FOR_EACH (path, changed) {
        if (text_equal(*path, "/tmp"))
            continue;
        const char *folder = scratch_for(arena, *path);
        /* A volume cannot stand for one file, and a mount's syntax has no way to quote. */
        bool is_folder = !text_equal(folder, *path) || text_matches(folder, "/run /root");
        if (is_system_path(*path) || !is_folder || strpbrk(folder, ":,")) {
            plan_keep_writable(
                plan, arena_printf(arena, "it has changed %s", text_escape(arena, span_of(*path))));
            return;
        }
        if (!is_covered(plan, mount_points, folder))
            APPEND(arena, plan->scratch, {folder, false});
    }
    plan_scratch(arena, plan, mount_points, usual_places(arena, container, user_home));
}
