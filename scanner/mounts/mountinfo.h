/* /proc/PID/mountinfo, as proc(5) describes it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct mount_entry {
    const char *id, *parent_id;
    const char *device; /* "8:1" */
    const char *root;   /* the path within its filesystem */
    const char *mount_point;
    const char *options;
    const char *peer_group; /* "shared:7", or NULL */
    const char *type;
    const char *filesystem_options;
    bool is_covered; /* by another mount */
};

struct mount_table {
    struct mount_entry *items;
    size_t count;
};

MUST_CHECK int mountinfo_parse(struct arena *arena, struct span text, struct mount_table *table,
                               struct error *error);

/* Of the process at `process_fd`. */
MUST_CHECK int mountinfo_read(struct arena *arena, int process_fd, struct mount_table *table,
                              struct error *error);

/* Whether the comma-separated `options` hold `option`. */
bool has_option(const char *options, const char *option);

/* Where the top of `mount` is in the namespace of `table`, or NULL if that has no view of it. */
const char *mount_path_in(struct arena *arena, struct mount_table table,
                          const struct mount_entry *mount);
