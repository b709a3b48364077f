#include "scanner/target.h"

#include "engine/inspection.h"
#include "engine/sample.h"
#include "formats/json_values.h"
#include "scanner/files/paths.h"
#include "scanner/helper/relay.h"
#include "scanner/host/fleet.h"
#include "scanner/host/host.h"
#include "scanner/image/image.h"
#include "scanner/scope.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

const char *target_container_name(const char *target)
{
    if (text_matches(target, "self pid:*"))
        return NULL;
    return target + (text_starts_with(target, "container:") ? strlen("container:") : 0);
}

/* One that no engine with an API has may be containerd's, or that of a Podman with no socket. */
static int locate_by_runtime(struct scan *scan, const char *name, struct error *error)
{
    struct host_container *listed = arena_alloc(scan->arena, sizeof *listed);
    struct error missed = *error;
    struct stat folder;
    if (missed.code == ENOENT && host_find(scan->arena, name, listed, error) == 0) {
        scan->listed = listed;
        return listed->is_starting ? error_set(error, "it has not started its program yet")
                                   : scope_from_listing(scan, error);
    }
    if (missed.code == ENOENT && error->code != ENOENT)
        return -1;
    if (stat(scan->name, &folder) == 0 && S_ISDIR(folder.st_mode))
        return error_set(error, "%s; for the folder of that name, write ./%s", missed.message,
                         scan->name);
    *error = missed;
    return -1;
}

static int locate_container(struct scan *scan, struct inspection *inspection, struct error *error)
{
    json_auto_t *found = inspection_finish(inspection, error);
    if (!found)
        return locate_by_runtime(scan, inspection->name, error);
    return scope_from_engine(scan, json_at(found, "container"), json_text_at(found, "socket"),
                             error);
}

static int locate(struct scan *scan, const char *target, struct inspection *inspection,
                  struct error *error)
{
    scan->name = target;
    if (inspection->name)
        return locate_container(scan, inspection, error);
    if (text_equal(target, "self")) {
        scan->kind = "self";
        return scope_from_inside(scan, getppid(), error);
    }
    uint64_t pid = 0;
    if (!text_to_number(target + strlen("pid:"), 10, &pid) || pid == 0 || pid > INT_MAX)
        return error_set(error, "a pid is a whole number above 0");
    scan->kind = "pid";
    return scope_from_pid(scan, (int)pid, error);
}

void target_prepare_scan(const struct target *target, struct scan *scan)
{
    scan->running = true;
    scan->egress = target->egress;
    scan->loaded_seccomp = target->options.loaded_seccomp;
}

/* `alias`, unless NULL, stands for the container's name in reports. */
static int scan_running(const struct target *target, const char *alias, int socket,
                        struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(inspection_close)
    struct inspection inspection = {.name = target_container_name(target->name)};
    if (inspection.name && inspection_start(&inspection, error) < 0)
        return -1;
    CLEANUP(scan_close) struct scan scan;
    scan_open(&scan, &arena, NULL);
    target_prepare_scan(target, &scan);
    if (parser_jail_start(&scan.jail, error) < 0 ||
        locate(&scan, target->name, &inspection, error) < 0)
        return -1;
    scan.name = alias ? alias : scan.name;
    if (scan_run(&scan, error) < 0)
        return -1;
    outcome_send_snapshot(socket, scan.snapshot);
    if (!alias)
        outcome_send_end(socket, NULL); /* before the time that it takes to clean up */
    return 0;
}

static int scan_started(const struct target *target, const char *alias,
                        const struct engine_image *image, int socket, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct sample sample = {0};
    if (sample_start(&arena, &sample, image, error) < 0)
        return -1;
    outcome_send_sign_of_life(socket);
    struct target running = *target;
    running.name = sample.name;
    int result = scan_running(&running, alias, socket, error);
    return sample_remove(&sample, error) < 0 ? -1 : result;
}

static int scan_named_image(const struct target *target, int socket, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *name = target->name + strlen("image:");
    const char *alias = arena_printf(&arena, "%s (started)", name);
    struct engine_image image;
    if (engine_image_find(&arena, name, &image, error) < 0 ||
        scan_engine_image(target, name, &image, socket, error) < 0)
        return -1;
    if (target->options.start && scan_started(target, alias, &image, socket, error) < 0)
        outcome_send_failure(socket, alias, error);
    return 0;
}

/* Any other plain word is a container. Otherwise a clean file, committed under the container's
 * name, would pass the gate in its place. */
bool target_is_path(const char *target)
{
    struct stat status;
    if (text_matches(target, "self pid:* container:* image:*"))
        return false;
    return text_matches(target, "- . .. */* *.yaml *.yml *.json *.tar *.tar.* *.tgz") ||
           ((strchr(target, '.') || text_matches(target, "[Dd]ockerfile* [Cc]ontainerfile*")) &&
            stat(target, &status) == 0);
}

static void scan_in_child(int socket, void *context)
{
    /* Each process is pinned by a descriptor. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* A core dump would hold the target's secrets. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    const struct target *target = context;
    struct error error;
    int result = 0;
    if (target->options.helper)
        result = scan_through_helper(target, socket, &error);
    else if (target->options.all)
        result = scan_fleet(target, socket, &error);
    else if (text_starts_with(target->name, "image:"))
        result = scan_named_image(target, socket, &error);
    else if (target_is_path(target->name))
        result = scan_path(target, socket, &error);
    else
        result = scan_running(target, target->options.alias, socket, &error);
    outcome_send_end(socket, result < 0 ? &error : NULL);
}

void target_start_early(struct target *target)
{
    struct error ignored; /* target_next tries again */
    if (child_start(&target->child, scan_in_child, target, &ignored) < 0)
        target->child.pid = 0;
}

int target_next(struct arena *arena, struct target *target, struct snapshot **snapshot,
                struct error *error)
{
    struct child *child = &target->child;
    int result = child->pid == 0 ? child_start(child, scan_in_child, target, error) : 0;
    if (result == 0)
        result = outcome_receive(child, arena, snapshot, &target->outcome, error);
    if (result > 0)
        return result;
    child_dismiss(child);
    return result < 0 ? error_wrap(error, "cannot audit '%.200s'", target->name) : 0;
}

void target_close(struct target *target)
{
    child_stop(&target->child);
}
