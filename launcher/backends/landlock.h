/* The parts of the Landlock back end. Each takes the ABI as a number, so that any can be tested. */
#pragma once

#include "launcher/backends/backend.h"
#include "launcher/calls.h"

/* The first version to have each. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_DEVICE_IOCTL = 5,
    ABI_SCOPES = 6,
    ABI_NAMED_SOCKETS = 9,
};

/* It stays closed, at a cost to some servers, unless the policy accepts it. */
#define GAP_COMMAND_LINES "command-lines"
#define GAP_FOLDER_LISTS "folder-lists"

void landlock_find_gaps(struct arena *arena, int abi, const struct sandbox *sandbox,
                        struct gaps *gaps);

/* What seccomp must refuse because Landlock lets it through. */
struct call_rules landlock_refusals(void);

/* Confines the caller's files, TCP, signals and local sockets. */
MUST_CHECK int landlock_restrict(struct arena *arena, int abi, const struct sandbox *sandbox,
                                 struct error *error);

/* A rule is on an inode, and /proc makes a new one for a file that has left the kernel's cache.
 * This keeps those of the server's rules there for as long as the caller lives. */
void landlock_pin_kernel_files(struct arena *arena, pid_t server);

/* What a server may do at a path, which is free of links. */
enum reach { REACH_NONE, REACH_READ, REACH_WRITE };

/* Lowers `granted`, which holds at `top`, by what is hidden or frozen on the way to `path`. */
enum reach landlock_reach(const struct sandbox *sandbox, const char *top, enum reach granted,
                          const char *path);

/* A hidden or frozen path strictly beneath `folder` for which `reach` is too much, or NULL. */
const char *landlock_obstacle(const struct sandbox *sandbox, const char *folder, enum reach reach);
