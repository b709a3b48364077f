#include "scanner/neighbours/crossings.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/neighbours/promotion.h"
#include "scanner/permission.h"
#include "scanner/secrets/findings.h"
#include "scanner/secrets/view.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct inquiry {
    struct scan *scan;
    const struct findings *findings;
    struct access_kernel kernel;
    ARRAY_OF(const struct process *) members; /* one of each kind */
};

/* A way to a secret: through a process that holds it or sees its file, or through a mount. */
struct way {
    const char *name;
    const struct process *process;
    enum via via;
    const struct root_path *file;
    const char *stored_at; /* the file's path within its filesystem */
};

struct attempt {
    struct window window;
    const struct visitor *visitor;
    struct process reader; /* opened once it is needed */
    struct access access;
    bool settled; /* the refusal holds for all with its rights and such a mount */
};

static bool has_reader(struct attempt *attempt)
{
    return attempt->reader.fd >= 0 ||
           visitor_open(attempt->window.neighbour, attempt->visitor, &attempt->reader);
}

static const char *path_in_window(struct arena *arena, const struct way *way, struct window window)
{
    const char *rest = path_beneath(way->stored_at, window.mount->root);
    return *rest ? path_join(arena, window.mount->mount_point, rest) : window.mount->mount_point;
}

/* Such a mount shows the same file with other owners. */
static bool is_idmapped(struct window window)
{
    return has_option(window.mount->options, "idmapped");
}

static struct access through_mount(const struct way *way, struct attempt *attempt,
                                   const struct identity *identity)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct window window = attempt->window;
    struct error error;
    AUTO_CLOSE int root_fd = openat(attempt->reader.fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = root_fd < 0 ? error_errno(&error, "root")
                             : root_resolve(&arena, root_at(root_fd),
                                            path_in_window(&arena, way, window), &file, &error);
    if (result < 0 && !root_is_absent(&error))
        return (struct access){UNKNOWN, "its root could not be examined"};
    if (result < 0 || !file_is_same(&file.stat, &way->file->stat))
        return capability_in(identity->capabilities.permitted, CAP_SYS_ADMIN)
                   ? (struct access){UNKNOWN, "it may be able to unmount what covers the file"}
                   : (struct access){NO, "another mount covers the file"};
    const char *obstacle = obstacle_to_file(&arena, identity, root_at(root_fd), &file, R_OK);
    if (!obstacle)
        return (struct access){YES, "both containers mount it, and its permissions allow that"};
    attempt->settled = !is_idmapped(window) && path_beneath(obstacle, window.mount->mount_point);
    return (struct access){NO, "the file, or a folder above it, is closed to it"};
}

static struct access through_process(const struct inquiry *inquiry, const struct way *way,
                                     struct attempt *attempt, const struct identity *identity)
{
    struct scan *scan = inquiry->scan;
    const struct process *reader = &attempt->reader;
    struct access_kernel kernel = inquiry->kernel;
    kernel.tracing_allowed = reader->seccomp_mode == 0 ? YES : UNKNOWN;
    struct access_request request = {.reader = identity,
                                     .holder = way->process,
                                     .in_proc = YES,
                                     .by_pid = YES,
                                     .landlocked = NO};
    struct access access = access_judge(scan->arena, &kernel, &request, way->via);
    if (access.readable != NO && way->file) {
        enum tristate open =
            view_can_read(scan, inquiry->findings->mounts, way->process, identity, way->file->path);
        if (open != YES)
            access = (struct access){open, open == NO ? "the file is closed to it"
                                                      : "the holder's root could not be examined"};
    }
    attempt->settled = access.readable == NO;
    if (attempt->settled)
        return access;

    view_of_process(scan, reader, &request);
    struct access seen = access_judge(scan->arena, &kernel, &request, way->via);
    if (seen.readable == YES && labels_may_separate(reader, way->process, way->via))
        return (struct access){UNKNOWN, OTHER_LABELS};
    return seen.readable == YES ? access : seen;
}

/* What is known of one way for those with certain rights, so that a crowd costs as much as one. */
static struct access try_as(const struct inquiry *inquiry, const struct way *way,
                            struct attempt *attempt, const struct identity *identity,
                            json_t *refusals)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct mount_entry *mount = attempt->window.mount;
    const char *key = arena_printf(&arena, "%s %s",
                                   identity == &attempt->visitor->process.identity
                                       ? attempt->visitor->kind
                                       : identity_key(&arena, identity),
                                   !mount                         ? ""
                                   : is_idmapped(attempt->window) ? "idmapped"
                                                                  : mount->root);
    if (json_object_get(refusals, key))
        return (struct access){NO, "one with the same rights cannot"};
    if (!has_reader(attempt))
        return (struct access){NO, "it has ended"};
    attempt->settled = false;
    struct access access = mount ? through_mount(way, attempt, identity)
                                 : through_process(inquiry, way, attempt, identity);
    if (attempt->settled)
        json_object_set_new_nocheck(refusals, key, json_true());
    return access;
}

static struct access try_everything(const struct inquiry *inquiry, const struct way *way,
                                    struct attempt *attempt, json_t *refusals)
{
    const struct visitor *visitor = attempt->visitor;
    const struct promotion *promotion = visitor->promotion;
    struct access access = try_as(inquiry, way, attempt, &visitor->process.identity, refusals);
    struct identity raised;
    if (access.readable == YES || (promotion->known && promotion->possible == NO) ||
        !promotion_ceiling(&visitor->process.identity, &raised) ||
        try_as(inquiry, way, attempt, &raised, refusals).readable == NO)
        return access;

    promotion = promotion_find(inquiry->scan, visitor, &attempt->reader);
    if (promotion->possible == NO)
        return access;
    raised.uid = promotion->uid;
    raised.capabilities = promotion->capabilities;
    struct access then = try_as(inquiry, way, attempt, &raised, refusals);
    then.readable = both(then.readable, promotion->possible);
    if (either(access.readable, then.readable) == access.readable)
        return access;
    return (struct access){
        then.readable,
        arena_printf(inquiry->scan->arena, "it %s gain privileges through %s, and then %s",
                     promotion->possible == YES ? "can" : "may", promotion->means, then.reason)};
}

static bool is_own(const struct scan *scan, const struct neighbour *neighbour)
{
    return neighbour->pid == scan->first->pid || (scan->id && text_equal(neighbour->id, scan->id));
}

/* The reader with the best chance so far. */
struct crossing {
    struct way way;
    struct attempt attempt; /* closed; with no visitor if nobody is near */
};

static void improve(const struct inquiry *inquiry, struct way way, struct windows windows,
                    struct crossing *best)
{
    json_auto_t *refusals = must_have(json_object());
    FOR_EACH (window, windows) {
        if (is_own(inquiry->scan, window->neighbour))
            continue;
        FOR_EACH (visitor, window->neighbour->visitors) {
            enum tristate before = best->attempt.access.readable;
            if (before == YES)
                return;
            struct attempt attempt = {*window, visitor, .reader = {.fd = -1}};
            attempt.access = try_everything(inquiry, &way, &attempt, refusals);
            process_close(&attempt.reader);
            if (!best->attempt.visitor || either(before, attempt.access.readable) != before)
                *best = (struct crossing){way, attempt};
        }
    }
}

static void improve_by_process(const struct inquiry *inquiry, struct way way, struct crossing *best)
{
    CLEANUP(arena_free) struct arena arena = {0};
    improve(inquiry, way, windows_on_process(&arena, inquiry->scan->neighbourhood, way.process),
            best);
}

/* What the reader would open. */
static const char *source_of(struct arena *arena, const struct crossing *crossing)
{
    const struct way *way = &crossing->way;
    if (!way->process)
        return path_in_window(arena, way, crossing->attempt.window);
    return arena_printf(arena, "/proc/%d/%s%s",
                        process_pid_for(way->process, &crossing->attempt.visitor->process),
                        via_file(way->via), way->file ? way->file->path : "");
}

static void record(struct scan *scan, const struct secret *secret, const struct crossing *crossing,
                   const struct process *holder)
{
    const struct attempt *attempt = &crossing->attempt;
    if (!attempt->visitor)
        return;
    ADD_ROW(scan->snapshot, "crossings", text_column("secret", secret->credential.name),
            text_column("via", crossing->way.name), text_column("holder", holder->label),
            text_column("reader", attempt->visitor->process.label),
            text_column("reader_container", attempt->window.neighbour->name),
            tristate_column("readable", attempt->access.readable),
            text_column("reason", attempt->access.reason),
            text_column("source", source_of(scan->arena, crossing)),
            text_column("path", crossing->way.file ? secret_path(secret) : NULL),
            optional_column("line", crossing->way.file ? (int64_t)secret->credential.line : -1),
            text_column("basis", "observed"));
}

static const char *kind_of(struct arena *arena, const struct process *process)
{
    return arena_printf(arena, "%s %d %ju %ju", identity_key(arena, &process->identity),
                        (int)process->dumpable, (uintmax_t)process->namespaces[NS_MOUNT],
                        (uintmax_t)process->namespaces[NS_PID]);
}

/* Memory is the way only for one that cannot simply open the file in /proc. */
static void cross_process(const struct inquiry *inquiry, const struct secret *secret)
{
    struct way way = secret->place == PLACE_CMDLINE
                         ? (struct way){"cmdline", secret->holder, .via = VIA_CMDLINE}
                         : (struct way){"environ", secret->holder, .via = VIA_ENVIRON};
    struct crossing best = {.attempt.access.readable = NO};
    if (secret->place != PLACE_MEMORY)
        improve_by_process(inquiry, way, &best);
    improve_by_process(inquiry, (struct way){"memory", secret->holder, .via = VIA_MEMORY}, &best);
    record(inquiry->scan, secret, &best, secret->holder);
}

/* A file that no process here could read is the secret of whoever else mounts it. */
static const struct process *find_holder(const struct inquiry *inquiry,
                                         const struct root_path *file)
{
    FOR_EACH (member, inquiry->members)
        if (may_reach_file(&(*member)->identity, inquiry->scan->root, file, R_OK))
            return *member;
    return NULL;
}

/* For all the secrets of that file, which stand together from `first` on. */
static void cross_file(const struct inquiry *inquiry, const struct secret *first, size_t count)
{
    struct scan *scan = inquiry->scan;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    if (root_resolve(&arena, scan->root, first->path, &file, &error) < 0) {
        if (!root_is_absent(&error))
            scan_doubt(scan, "neighbours", "%s", error.message);
        return;
    }
    const struct process *holder = find_holder(inquiry, &file);
    const struct mount_entry *home = mount_holding(inquiry->findings->mounts, file.path);
    struct crossing by_mount = {.attempt.access.readable = NO};
    struct crossing by_root = by_mount;
    if (!home) {
        scan_doubt(scan, "neighbours", "The mount that holds %s is not known", file.path);
    } else if (holder || text_equal(home->mount_point, "/")) {
        const char *rest = path_beneath(file.path, home->mount_point);
        struct way way = {"mount", .file = &file,
                          .stored_at = *rest ? path_join(&arena, home->root, rest) : home->root};
        improve(inquiry, way,
                windows_on_file(&arena, scan->neighbourhood, home->device, way.stored_at),
                &by_mount);
        if (scan->neighbourhood->sandboxed && !text_equal(home->mount_point, "/"))
            scan_doubt(scan, "neighbours", "gVisor or Kata hides whether '%s' mounts %s",
                       scan->neighbourhood->sandboxed, file.path);
    }
    FOR_EACH (member, inquiry->members)
        improve_by_process(inquiry, (struct way){"root", *member, VIA_ROOT, .file = &file},
                           &by_root);
    for (const struct secret *secret = first; secret < first + count; secret++) {
        record(scan, secret, &by_mount, holder ? holder : scan->first);
        record(scan, secret, &by_root, by_root.way.process);
    }
}

static bool is_in_a_file(const struct secret *secret)
{
    return secret->path && (secret->place == PLACE_FILE || secret->place == PLACE_MCP_CONFIG);
}

void record_crossings(struct scan *scan, const struct findings *findings)
{
    if (!scan->neighbourhood)
        return;
    snapshot_set_source(scan->snapshot, "neighbours", SOURCE_READ, NULL);
    if (!mounts_are_in_view(scan)) {
        snapshot_set_source(scan->snapshot, "neighbours", SOURCE_FAILED, scan->files_doubt);
        return;
    }
    if (scan->neighbourhood->unseen && findings->secrets.count > 0)
        scan_doubt(scan, "neighbours", "%s", scan->neighbourhood->unseen);

    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *seen = must_have(json_object());
    struct inquiry inquiry = {scan, findings, .kernel = access_kernel_read(UNKNOWN)};
    FOR_EACH (process, scan->processes)
        if (process->member && json_set_add(seen, kind_of(&arena, process)))
            APPEND(&arena, inquiry.members, process);

    const struct secret *secrets = findings->secrets.items;
    for (size_t i = 0, next = 1; i < findings->secrets.count; i = next++) {
        const struct secret *secret = &secrets[i];
        if (is_in_a_file(secret)) {
            while (next < findings->secrets.count && is_in_a_file(&secrets[next]) &&
                   text_equal(secrets[next].path, secret->path))
                next++;
            cross_file(&inquiry, secret, next - i);
        } else if (secret->holder && secret->holder->member &&
                   json_set_add(seen,
                                arena_printf(&arena, "%s %d %s", kind_of(&arena, secret->holder),
                                             (int)secret->place, secret->credential.name))) {
            cross_process(&inquiry, secret);
        }
    }
}
