/* The options of mount(8), as compose files, manifests and the engines' descriptions give them, and
 * the one spelling that a SETTING_MOUNT has for them. */
#pragma once

#include "base/text.h"

enum mount_flag {
    MOUNTED_READ_ONLY = 1 << 0,
    MOUNTED_NO_EXEC = 1 << 1,
    MOUNTED_NO_SUID = 1 << 2,
    MOUNTED_NO_DEV = 1 << 3,
    MOUNTED_SHARED = 1 << 4,
};

/* What Docker gives a tmpfs unless it is told otherwise. */
enum { DOCKER_TMPFS_FLAGS = MOUNTED_NO_EXEC | MOUNTED_NO_SUID | MOUNTED_NO_DEV };

/* `flags` after the comma-separated `options`, which may be NULL. The last word counts. */
unsigned mount_flags_after(unsigned flags, const char *options);

/* SETTING_MOUNT's options. `type` is bind, volume or tmpfs. */
const char *mount_options_text(struct arena *arena, const char *type, unsigned flags);

/* The local driver hands a volume's options to mount(2), so one with a `device` can be anything. */
enum volume_backing { BACKED_BY_BIND, BACKED_BY_TMPFS, BACKED_BY_SERVER, BACKED_BY_HOST };

/* By its options `type` and `o`, either of which may be NULL. */
enum volume_backing volume_backing_of(const char *type, const char *options);

#define BACKED_BY_HOST_DOUBT "The volume's driver options mount a filesystem of the host"
