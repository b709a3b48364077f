#include "collector/serve.h"

#include "base/file.h"
#include "collector/recorded_engine.h"
#include "formats/json_values.h"
#include "scanner/helper/order.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ORDER_SIZE (128 * MIB)

static int enter(int process_fd, const char *kind, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = openat(process_fd, path_join(&arena, "ns", kind), O_RDONLY | O_CLOEXEC);
    struct stat theirs;
    struct stat ours;
    if (fd < 0 || fstat(fd, &theirs) < 0 ||
        stat(path_join(&arena, "/proc/self/ns", kind), &ours) < 0 ||
        (theirs.st_ino != ours.st_ino && setns(fd, 0) < 0))
        return error_errno(error, "the helper cannot enter the host's %s namespace", kind);
    return 0;
}

/* A container's parent is the engine's shim, which sees the machine as the engine does. From there
 * the scan is the one that root would make. */
static int enter_host(struct arena *arena, struct error *error)
{
    static const char *const kinds[] = {"cgroup", "ipc", "uts", "net", "mnt"};
    AUTO_CLOSE int shim = open(arena_printf(arena, "/proc/%d", getppid()), O_PATH | O_CLOEXEC);
    if (shim < 0)
        return error_set(error, "the helper cannot see the host's processes; is the engine's "
                                "default runtime gVisor or Kata?");
    FOR_EACH_IN_TABLE (kind, kinds)
        if (enter(shim, *kind, error) < 0)
            return -1;
    return 0;
}

/* Takes over `line`. */
static int say(json_t *line, struct error *error)
{
    AUTO_FREE char *text = must_have(json_dumps(must_have(line), JSON_COMPACT));
    json_decref(line);
    if (file_write_fd(STDOUT_FILENO, span_of(text), error) < 0)
        return -1;
    return file_write_fd(STDOUT_FILENO, span_of("\n"), error);
}

/* mcpaudit puts the target's name in front again. */
static json_t *cause_of(struct arena *arena, const char *name, const char *message)
{
    const char *opening = arena_printf(arena, "cannot audit '%.200s': ", name);
    return json_text(message + (text_starts_with(message, opening) ? strlen(opening) : 0));
}

static int say_snapshots(struct arena *arena, struct target *target, struct error *error)
{
    for (;;) {
        CLEANUP(snapshot_free) struct snapshot *snapshot = NULL;
        int found = target_next(arena, target, &snapshot, error);
        if (found <= 0)
            return found;
        json_t *document = snapshots_to_json((struct snapshots){&snapshot, 1}, error);
        if (!document || say(json_pack("{so}", "snapshot", document), error) < 0)
            return -1;
    }
}

static int say_outcome(struct arena *arena, struct target *target, struct error *error)
{
    struct error failure;
    bool failed = say_snapshots(arena, target, &failure) < 0;
    FOR_EACH (note, target->outcome.notes)
        if (say(json_pack("{so}", "note", json_text(*note)), error) < 0)
            return -1;
    FOR_EACH (one, target->outcome.failures)
        if (say(json_pack("{s[oo]}", "failure", json_text(one->name),
                          cause_of(arena, one->name, one->message)),
                error) < 0)
            return -1;
    json_t *end = failed ? cause_of(arena, target->name, failure.message) : json_null();
    return say(json_pack("{so}", "end", end), error);
}

/* The input stays open after the order, so this cannot read to its end. */
static size_t take_order(void *bytes, size_t size, void *context)
{
    size_t *taken = context;
    ssize_t got = *taken > MAX_ORDER_SIZE ? 0 : TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes, size));
    *taken += got > 0 ? (size_t)got : 0;
    return (size_t)got;
}

int serve(struct arena *arena, struct error *error)
{
    /* A core dump would hold the order's secrets. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    size_t taken = 0;
    json_auto_t *order = json_load_callback(take_order, &taken, JSON_DISABLE_EOF_CHECK, NULL);
    if (taken > MAX_ORDER_SIZE)
        return error_set(error, "the order is larger than the limit of 128 MiB");
    if (!order)
        return error_set(error, "--serve is for 'mcpaudit --helper', and got no order from it");
    struct egress_settings egress;
    CLEANUP(target_close) struct target target = {0};
    if (order_read(arena, order, &target, &egress, error) < 0 || enter_host(arena, error) < 0)
        return -1;
    engines_replay(order);
    return say_outcome(arena, &target, error);
}
