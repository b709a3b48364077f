/* What is mounted into the container and where it comes from: the tables mounts, runtime_sockets,
 * kernel_files and devices. */
#pragma once

#include "scanner/mounts/mountinfo.h"
#include "scanner/privilege/privilege.h"

enum mount_kind {
    MOUNT_ROOT,
    MOUNT_BIND,
    MOUNT_VOLUME,
    MOUNT_TMPFS,
    MOUNT_KERNEL,
    MOUNT_ENGINE,
    MOUNT_OTHER,
};

struct mount {
    struct mount_entry entry;
    enum mount_kind kind;
    const char *host_path; /* NULL unless it shows something of the host's */
    const char *part_of;   /* the mount point of the bind that brought it along, or its own */
    bool read_only, shared;
    const char *doubt;     /* why a config leaves open what it shows, or NULL */
    const char *file_name; /* the end of a host path that is in doubt, or NULL */
    const char *basis;
};

struct mounts {
    struct mount *items;
    size_t count;
};

/* From the kernel, or else from the engine's config. */
struct mounts mounts_read(struct scan *scan);

/* The innermost mount that has `path`, which is free of links; or NULL. */
const struct mount_entry *mount_holding(struct mounts mounts, const char *path);

void record_mounts(struct scan *scan, struct mounts mounts, struct escalations *escalations);
void record_runtime_sockets(struct scan *scan, struct mounts mounts);
void record_kernel_files(struct scan *scan, struct mounts mounts);
void record_devices(struct scan *scan, struct mounts mounts);

/* Whether the container's files can be examined as its processes see them. */
bool mounts_are_in_view(const struct scan *scan);

/* From inside, gVisor and Kata do not say where a mount comes from. */
bool origins_are_hidden(const struct scan *scan);

/* null, zero, full, random, urandom; tty, console, ptmx; pseudo-terminals. */
bool device_is_harmless(const struct stat *node);

/* What it gives away to mount this path of the host. */
bool is_host_system_path(const char *path, bool read_only);
bool is_host_credential_path(const char *path);
