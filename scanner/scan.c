#include "scanner/scan.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_HIDDEN = 8, LONGEST_WORD = 10 };

/* A target can put a secret anywhere: in a file's name, a server's, a mount point. */
static const char *hide_secrets(struct arena *arena, const char *text, void *context)
{
    struct scan *scan = context;
    text = hidden_values_mask(arena, &scan->secret_values, text);
    return detector_mask(scan->detector, arena, text);
}

/* To mask one of these would garble ordinary words, and so give the value away. A password that a
 * file shares with its own name or a service's would also make two targets look like one. */
static bool is_ordinary(const struct scan *scan, const char *value)
{
    size_t length = strlen(value);
    if (length < SHORTEST_HIDDEN)
        return true;
    if (!scan->workload.path || text_equal(scan->kind, "image"))
        return false;
    return (length <= LONGEST_WORD && strspn(value, "abcdefghijklmnopqrstuvwxyz") == length) ||
           strstr(scan->name, value) || strstr(scan->workload.path, value);
}

bool scan_hide_value(struct scan *scan, const char *value)
{
    if (is_ordinary(scan, value) || hidden_values_contain(&scan->secret_values, value))
        return true;
    if (scan->secret_values.list.count >= MAX_HIDDEN_VALUES)
        return false;
    hidden_values_add(scan->arena, &scan->secret_values, value);
    return true;
}

void scan_open(struct scan *scan, struct arena *arena, struct snapshot *empty)
{
    *scan = (struct scan){.arena = arena,
                          .file_fd = -1,
                          .auditor = {.fd = -1},
                          .root = {.fd = -1},
                          .supervisor_fd = -1,
                          .cgroup_fd = -1};
    scan->detector = detector_new();
    scan->found_in_files = must_have(json_object());
    scan->long_lived.values = must_have(json_object());
    scan->long_lived.count_by_name = must_have(json_object());
    scan->snapshot = empty ? empty : snapshot_new();
    snapshot_keep_statements(scan->snapshot);
    snapshot_set_mask(scan->snapshot, hide_secrets, scan);
}

void scan_close(struct scan *scan)
{
    FOR_EACH (process, scan->processes)
        process_close(process);
    process_close(&scan->auditor);
    close_fd(&scan->root.fd);
    close_fd(&scan->file_fd);
    close_fd(&scan->supervisor_fd);
    close_fd(&scan->cgroup_fd);
    json_decref(scan->inspect);
    json_decref(scan->bundle);
    json_decref(scan->found_in_files);
    json_decref(scan->long_lived.values);
    json_decref(scan->long_lived.count_by_name);
    parser_jail_stop(&scan->jail);
    snapshot_free(&scan->snapshot);
    if (scan->detector)
        detector_free(&scan->detector);
}

const char *scan_basis(const struct scan *scan)
{
    return scan->main->fd >= 0 ? "observed" : "declared";
}

static int compare_pid(const void *pid, const void *process)
{
    return *(const int *)pid - ((const struct process *)process)->pid;
}

const struct process *scan_find_process(const struct scan *scan, int pid)
{
    if (scan->processes.count == 0)
        return NULL;
    return bsearch(&pid, scan->processes.items, scan->processes.count, sizeof(struct process),
                   compare_pid);
}

const struct process *scan_parent(const struct scan *scan, const struct process *process)
{
    const struct process *parent = scan_find_process(scan, process->parent);
    return parent && parent->member && parent != process ? parent : NULL;
}

void scan_doubt(struct scan *scan, const char *source, const char *format, ...)
{
    char reason[2 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    snapshot_set_source(scan->snapshot, source, SOURCE_PARTIAL, reason);
}

bool scan_begin_files(struct scan *scan, const char *source)
{
    enum source_status status = scan->files_doubt ? SOURCE_PARTIAL : SOURCE_READ;
    snapshot_set_source(scan->snapshot, source, root_is_open(scan->root) ? status : SOURCE_FAILED,
                        scan->files_doubt);
    return root_is_open(scan->root);
}
