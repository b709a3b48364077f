#include "scanner/files/workloads.h"

#include "base/file.h"
#include "scanner/files/waivers.h"
#include "scanner/image/local_users.h"
#include "scanner/scan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

void path_scan_close(struct path_scan *path_scan)
{
    snapshot_free(&path_scan->snapshot);
    free(path_scan->last_profile.text);
    json_decref(path_scan->last_profile.document);
}

const char *shown_path(struct arena *arena, const char *path)
{
    AUTO_FREE char *here = get_current_dir_name();
    path = path_normalise(arena, path);
    const char *below = path_beneath(path, here);
    if (!below)
        return path;
    return *below ? below : ".";
}

void pass_over(const struct path_scan *path_scan, const char *path, const char *why)
{
    struct error error;
    if (path_scan->target->options.strict) {
        error_set(&error, "%s, or list it under 'ignore' in the settings", why);
        outcome_send_failure(path_scan->socket, path, &error);
    } else {
        error_set(&error, "passed over '%.200s': %s", path, why);
        outcome_send_note(path_scan->socket, error.message);
    }
}

/* The engine mounts what a link leads to. Only links in the project count, since the rest of this
 * machine is not the one that will run it. They need not lead anywhere here. */
static const char *follow_links(struct arena *arena, const char *project, const char *path)
{
    AUTO_FREE char *here = get_current_dir_name();
    const char *done = "/";
    for (int links = 0; *(path += strspn(path, "/")) && links < MAX_LINKS;) {
        size_t length = strcspn(path, "/");
        const char *next =
            path_normalise(arena, path_join(arena, done, arena_copy(arena, path, length)));
        bool in_project =
            path_beneath(done, project) || (here && strlen(here) > 1 && path_beneath(done, here));
        const char *link = in_project ? file_read_link(arena, AT_FDCWD, next) : NULL;
        path = link ? arena_printf(arena, "%s/%s", link, path + length) : path + length;
        links += link != NULL;
        done = link ? (*link == '/' ? "/" : done) : next;
    }
    return done;
}

/* The parser's jail takes a file by descriptor, and standard input cannot be opened again. */
static int offer_text(struct scan *scan, struct span text, struct error *error)
{
    scan->file_fd = memfd_create("config", MFD_CLOEXEC);
    if (scan->file_fd < 0)
        return error_errno(error, "cannot create a memory file");
    int result = file_write_fd(scan->file_fd, text, error);
    lseek(scan->file_fd, 0, SEEK_SET);
    return result;
}

static int scan_workload(struct path_scan *path_scan, const struct reading *reading,
                         struct workload workload, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(scan_close) struct scan scan;
    scan_open(&scan, &arena, path_scan->snapshot);
    path_scan->snapshot = NULL;
    scan.last_profile = &path_scan->last_profile;
    if ((text_equal(workload.kind, "mcp-config") && offer_text(&scan, reading->text, error) < 0) ||
        scan_declared(&scan, workload, error) < 0 ||
        record_waivers(&scan, reading->waivers, error) < 0)
        return -1;
    outcome_send_snapshot(path_scan->socket, scan.snapshot);
    snapshot_clear(scan.snapshot);
    path_scan->snapshot = scan.snapshot;
    scan.snapshot = NULL;
    return 0;
}

int scan_workloads(struct path_scan *path_scan, struct reading *reading, struct error *error)
{
    struct arena *arena = reading->arena;
    if (reading->passed_over)
        pass_over(path_scan, reading->path, reading->passed_over);
    add_local_users(reading);
    FOR_EACH (waiver, reading->waivers)
        waiver->path = shown_path(arena, waiver->path);
    FOR_EACH (workload, reading->workloads) {
        workload->path = shown_path(arena, workload->path ? workload->path : reading->path);
        FOR_EACH (setting, workload->settings)
            setting->path = setting->path ? shown_path(arena, setting->path) : NULL;
        FOR_EACH_SETTING (mount, workload, SETTING_MOUNT)
            if (text_equal(workload->kind, "compose") && text_starts_with(mount->value, "/") &&
                strlen(mount->value) < PATH_MAX)
                mount->value = follow_links(arena, reading->directory, mount->value);
        if (scan_workload(path_scan, reading, *workload, error) < 0)
            return -1;
    }
    return 0;
}
