/* Containers as their runtimes keep them, with no daemon to ask: containerd's state folders, and
 * the command line of the conmon that Podman and CRI-O put beside each. */
#include "scanner/host/listing.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/cgroup.h"
#include "scanner/host/placement.h"
#include "scanner/members.h"
#include "scanner/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#define TASKS "io.containerd.runtime.v2.task"

/* Any other is learnt from a shim that stands in it. */
static const char *const usual_folders[] = {
    "/run/containerd/" TASKS,
    "/run/docker/containerd/daemon/" TASKS,
    "/run/k3s/containerd/" TASKS,
};

struct search {
    struct listing *listing;
    ARRAY_OF(struct stat) folders; /* that have been read */
    struct strings sandboxes; /* the ids of pause containers, as their pods' others give them */
    size_t out_of_sight;      /* tasks whose process is not there */
};

static const char *annotation(const json_t *bundle, const char *key)
{
    return json_string_value(json_object_get(json_at(bundle, "annotations"), key));
}

static void add(struct listing *listing, struct host_container container,
                const struct process *first, const json_t *labels, bool all_labels)
{
    struct arena *arena = listing->arena;
    struct placement placement = container.placement;
    container.placement = (struct placement){
        arena_strdup(arena, placement.pod), arena_strdup(arena, placement.pod_namespace),
        arena_strdup(arena, placement.container), arena_strdup(arena, placement.workload)};
    container.name = arena_strdup(arena, placement_name(arena, placement, container.name));
    container.id = arena_strdup(arena, container.id);
    container.bundle = arena_strdup(arena, container.bundle);
    container.pid = first->pid;
    container.started = process_start_time(first);
    container.is_starting = runtime_is_starting(first);
    container.selected = filter_selects(listing->filter, container.name, labels, all_labels);
    APPEND(arena, listing->containers, container);
}

/* Docker keeps a container's name and labels beside the file that it mounts as /etc/hostname. */
static json_t *dockers_record(struct arena *arena, struct root root, const json_t *bundle,
                              const char *id)
{
    const char *ending = arena_printf(arena, "/containers/%s/hostname", id);
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(bundle, "mounts"), index, mount) {
        const char *source = json_text_at(mount, "source");
        if (text_ends_with(source, ending))
            return state_read(root, path_dirname(arena, source), "config.v2.json");
    }
    return NULL;
}

static void add_task(struct listing *listing, struct root root, const char *folder,
                     const json_t *bundle, const struct process *first)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *id = path_basename(folder);
    const char *space = path_basename(path_dirname(&arena, folder));
    struct host_container container = {.id = id, .engine = "containerd", .bundle = folder};
    if (text_equal(space, "moby")) {
        json_auto_t *record = dockers_record(&arena, root, bundle, id);
        const json_t *labels = json_at(record, "Config.Labels");
        const char *given = json_text_at(record, "Name");
        given = given ? path_basename(given) : id;
        container.engine = "docker";
        container.name = given;
        container.placement = placement_from_labels(&arena, given, labels);
        container.is_pause = is_dockers_pause(given, labels);
        add(listing, container, first, labels, record != NULL);
        return;
    }
    const json_t *annotations = json_at(bundle, "annotations");
    const char *name = annotation(bundle, "nerdctl/name") ? annotation(bundle, "nerdctl/name") : id;
    container.name = text_equal(space, "default") ? name : path_join(&arena, space, name);
    container.placement = placement_from_annotations(&arena, annotations);
    container.is_pause =
        text_equal(annotation(bundle, "io.kubernetes.cri.container-type"), "sandbox");
    add(listing, container, first, annotations, false);
}

/* A pid file outlives its process. One that took over the pid would be in another cgroup, and
 * younger than the file. */
static bool is_the_task(const struct process *process, const char *id, struct timespec written)
{
    enum { CLOCK_SLACK_NS = 30 * 1000 * 1000 }; /* both times are only as fine as a tick */
    CLEANUP(arena_free) struct arena arena = {0};
    written.tv_nsec += CLOCK_SLACK_NS;
    return cgroup_of_container(&arena, process->fd, id) ||
           process_predates(process, written) == YES;
}

static void read_task(struct search *search, struct root root, const char *folder)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored; /* what is missed here turns up as a stray */
    if (root_resolve(&arena, root, path_join(&arena, folder, "init.pid"), &file, &ignored) < 0)
        return;
    AUTO_CLOSE int fd = root_open_regular(&file, &ignored);
    struct span text;
    uint64_t pid = 0;
    if (fd < 0 || file_read_fd(&arena, fd, KIB, &text, &ignored) < 0 ||
        !text_to_number(text.data, 10, &pid) || pid > INT_MAX)
        return;
    CLEANUP(process_close) struct process first = {.fd = -1};
    if (process_open(&arena, (int)pid, &first, &ignored) < 0 ||
        !is_the_task(&first, path_basename(folder), file.stat.st_mtim)) {
        search->out_of_sight++;
        return;
    }
    json_auto_t *bundle = state_read(root, folder, "config.json");
    add_task(search->listing, root, folder, bundle, &first);
}

static bool is_new_folder(struct search *search, struct root root, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(&arena, root, path, &folder, &ignored) < 0)
        return false;
    FOR_EACH (seen, search->folders)
        if (file_is_same(seen, &folder.stat))
            return false;
    APPEND(search->listing->arena, search->folders, folder.stat);
    return true;
}

static void read_tasks(struct search *search, int process_fd, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int root_fd = openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct root root = root_at(root_fd);
    struct strings spaces = {0};
    struct error ignored;
    if (root_fd < 0 || !is_new_folder(search, root, path) ||
        root_list(&arena, root, path, &spaces, &ignored) < 0)
        return;
    search->listing->has_engine = true;
    FOR_EACH (space, spaces) {
        const char *folder = path_join(&arena, path, *space);
        struct strings ids = {0};
        if (root_list(&arena, root, folder, &ids, &ignored) == 0)
            FOR_EACH (id, ids)
                read_task(search, root, path_join(&arena, folder, *id));
    }
}

static void follow_shim(struct search *search, const struct process *shim)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *bundle = file_read_link(&arena, shim->fd, "cwd");
    const char *tasks = bundle ? path_dirname(&arena, path_dirname(&arena, bundle)) : NULL;
    if (text_ends_with(tasks, "/" TASKS))
        read_tasks(search, shim->fd, tasks);
}

static const char *option_value(struct strings arguments, const char *spellings)
{
    for (size_t i = 1; i + 1 < arguments.count; i++)
        if (text_matches(arguments.items[i], spellings))
            return arguments.items[i + 1];
    return NULL;
}

/* With the host's PID namespace, a container's orphans become conmon's children too. */
static bool open_eldest_child(struct arena *arena, const struct roster *roster,
                              const struct process *parent, struct process *eldest)
{
    FOR_EACH (entry, roster->entries) {
        CLEANUP(process_close) struct process child = {.fd = -1};
        struct error ignored;
        if (entry->parent != parent->pid || process_open(arena, entry->pid, &child, &ignored) < 0 ||
            child.parent != parent->pid || same_mounts(child.fd, parent->fd) ||
            (eldest->fd >= 0 && process_start_time(eldest) <= process_start_time(&child)))
            continue;
        process_close(eldest);
        *eldest = child;
        child.fd = -1;
    }
    return eldest->fd >= 0;
}

static void follow_conmon(struct search *search, const struct process *conmon)
{
    struct listing *listing = search->listing;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process first = {.fd = -1};
    struct strings arguments;
    struct error ignored;
    if (process_read_strings(&arena, conmon, "cmdline", &arguments, &ignored) < 0)
        return;
    const char *given = option_value(arguments, "-n --name");
    struct host_container container = {.id = option_value(arguments, "-c --cid"),
                                       .bundle = option_value(arguments, "-b --bundle")};
    if (!container.id || !container.bundle || option_value(arguments, "--exec-process-spec") ||
        !open_eldest_child(&arena, listing->roster, conmon, &first))
        return;
    AUTO_CLOSE int root_fd = openat(conmon->fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    json_auto_t *bundle = state_read(root_at(root_fd), container.bundle, "config.json");
    const json_t *annotations = json_at(bundle, "annotations");
    bool of_crio = text_starts_with(given, "k8s_") &&
                   !text_equal(annotation(bundle, "io.container.manager"), "libpod");
    container.engine = of_crio ? "cri-o" : "podman";
    container.name = given ? given : container.id;
    if (of_crio)
        container.placement = placement_from_annotations(&arena, annotations);
    /* Podman copies an image's annotations, so it takes the engine's name for one as well. */
    container.is_pause =
        text_equal(annotation(bundle, "io.kubernetes.cri-o.ContainerType"), "sandbox") &&
        text_matches(given, "k8s_POD_* *-infra");
    const char *sandbox = annotation(bundle, "io.kubernetes.cri-o.SandboxID");
    if (!text_equal(sandbox, container.id))
        strings_add_once(listing->arena, &search->sandboxes, arena_strdup(listing->arena, sandbox));
    listing->has_engine = true;
    add(listing, container, &first, annotations, false);
}

/* A workload may call a process "conmon", and give it any arguments. The cgroup of a real one has
 * an id only if the whole host's has, or in one of Podman's pods. */
static bool is_in_a_container(const struct process *process, int init_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (process->nested_pids.count > 1)
        return true;
    const char *id = cgroup_container_id(&arena, process->fd);
    return id && !same_mounts(process->fd, init_fd) && !cgroup_of_container(&arena, init_fd, id) &&
           !text_matches(cgroup_path(&arena, process->fd, ""),
                         arena_printf(&arena, "*libpod_pod_%s*", id));
}

static void follow_supervisors(struct search *search, int init_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct roster *roster = search->listing->roster;
    FOR_EACH (entry, roster->entries) {
        CLEANUP(process_close) struct process supervisor = {.fd = -1};
        struct error ignored;
        if (!text_matches(entry->name, SUPERVISORS) ||
            process_open(&arena, entry->pid, &supervisor, &ignored) < 0 ||
            is_in_a_container(&supervisor, init_fd))
            continue;
        if (text_equal(supervisor.name, "conmon"))
            follow_conmon(search, &supervisor);
        else
            follow_shim(search, &supervisor);
    }
}

void list_runtimes(struct listing *listing)
{
    struct search search = {.listing = listing};
    AUTO_CLOSE int own_fd = process_open_own_directory();
    AUTO_CLOSE int init_fd = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
    FOR_EACH_IN_TABLE (folder, usual_folders) {
        read_tasks(&search, init_fd, *folder);
        read_tasks(&search, own_fd, *folder);
    }
    follow_supervisors(&search, init_fd);
    /* Podman 4 gives an infra container no annotation of its own. */
    FOR_EACH (container, listing->containers)
        container->is_pause |= text_ends_with(container->name, "-infra") &&
                               strings_contain(search.sandboxes, container->id);
    if (init_fd < 0)
        APPEND(listing->arena, listing->problems,
               "/proc hides other users' processes; run as root");
    if (search.out_of_sight > 0 && listing->containers.count == 0 &&
        !roster_has(listing->roster, "containerd*"))
        APPEND(listing->arena, listing->problems,
               "containerd has tasks whose processes are out of sight; run mcpaudit in the host's "
               "PID namespace (in a pod: hostPID)");
}
