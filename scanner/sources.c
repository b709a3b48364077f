/* Which sources of facts each kind of target has, and in what order they are read. */
#include "scanner/scan.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/build/build.h"
#include "scanner/declared.h"
#include "scanner/egress/declared.h"
#include "scanner/egress/egress.h"
#include "scanner/host/host.h"
#include "scanner/host/placement.h"
#include "scanner/image/facts.h"
#include "scanner/limits.h"
#include "scanner/mounts/mounts.h"
#include "scanner/namespaces.h"
#include "scanner/neighbours/crossings.h"
#include "scanner/privilege/privilege.h"
#include "scanner/runtime.h"
#include "scanner/seccomp/faults.h"
#include "scanner/seccomp/syscalls.h"
#include "scanner/secrets/lifetimes.h"
#include "scanner/secrets/secrets.h"
#include "scanner/secrets/written.h"

static void set_sources(struct scan *scan, const char *names, enum source_status status,
                        const char *reason)
{
    struct strings list = text_split(scan->arena, span_of(names), " ");
    FOR_EACH (name, list)
        snapshot_set_source(scan->snapshot, *name, status, reason);
}

/* "Container root is not host root", from the first line of the map. */
static enum tristate has_user_namespace(const struct scan *scan)
{
    const struct setting *mode = workload_find(&scan->workload, SETTING_NAMESPACE, "user");
    if (!scan->running)
        return mode && !mode->value ? UNKNOWN : known(mode && text_equal(mode->value, "private"));
    if (scan->main->fd < 0)
        return UNKNOWN;
    if (scan->main->identity.uid_map.count > 0)
        return known(id_to_outside(scan->main->identity.uid_map, 0) != 0);
    struct strings words = text_split(
        scan->arena, span_of(file_read_line(scan->arena, scan->main->fd, "uid_map")), " ");
    return known(words.count == 3 &&
                 !(text_equal(words.items[0], "0") && text_equal(words.items[1], "0")));
}

/* With no engine to ask: the sum of what --privileged does. */
static enum tristate is_privileged(const struct scan *scan)
{
    if (scan->workload.kind)
        return workload_flag(&scan->workload, SETTING_PRIVILEGED);
    if (scan->first->fd < 0)
        return UNKNOWN;
    capability_set telling = CAPABILITY_BIT(CAP_SYS_ADMIN) | CAPABILITY_BIT(CAP_SYS_MODULE) |
                             CAPABILITY_BIT(CAP_SYS_RAWIO);
    if ((scan->first->identity.capabilities.bounding & telling) != telling ||
        scan->first->seccomp_mode > 0)
        return NO;
    if (scan->root.fd < 0)
        return UNKNOWN;
    return known(snapshot_value(scan->snapshot, scan->arena,
                                "SELECT 1 FROM kernel_files, devices WHERE writable") != NULL);
}

static const char *engine_of(const struct scan *scan)
{
    if (!scan->inspect)
        return scan->listed ? scan->listed->engine : NULL;
    return text_equal(json_text_at(scan->inspect, "HostConfig.Runtime"), "oci") ? "podman"
                                                                                : "docker";
}

static const char *image_of(const struct scan *scan)
{
    static const char *const keys[] = {"io.kubernetes.cri-o.ImageName",
                                       "io.kubernetes.cri.image-name"};
    const char *image = workload_value(&scan->workload, SETTING_IMAGE, NULL);
    FOR_EACH_IN_TABLE (key, keys)
        if (!image)
            image = json_string_value(json_object_get(json_at(scan->bundle, "annotations"), *key));
    return image;
}

static struct placement placement_of(const struct scan *scan)
{
    if (scan->inspect)
        return placement_from_labels(scan->arena,
                                     path_basename(json_text_at(scan->inspect, "Name")),
                                     json_at(scan->inspect, "Config.Labels"));
    return scan->listed ? scan->listed->placement : (struct placement){0};
}

static bool names_file(const struct scan *scan, const char *word)
{
    const char *path = word;
    if (*word != '/')
        path = scan->first->directory ? path_join(scan->arena, scan->first->directory, word) : NULL;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    return path && root_is_open(scan->root) &&
           root_resolve(scan->arena, scan->root, path, &file, &ignored) == 0 &&
           S_ISREG(file.stat.st_mode);
}

/* What stands for the name that a pid lacks: "node /app/server.js". Any other argument may be a
 * secret, or change with each start. */
static const char *command_of(const struct scan *scan)
{
    enum { MAX_WORDS = 3 };
    struct strings arguments = scan->first->arguments;
    struct strings words = {0};
    if (!text_equal(scan->kind, "pid"))
        return NULL;
    APPEND(scan->arena, words, scan->first->name);
    for (size_t i = 1; i < arguments.count && words.count < MAX_WORDS; i++)
        if (names_file(scan, arguments.items[i]))
            APPEND(scan->arena, words, arguments.items[i]);
    return text_join(scan->arena, words, " ");
}

static void record_target(struct scan *scan, const char *host_lsm)
{
    static const char *const runtimes[] = {"native", "gvisor", "kata"};
    const struct setting *runtime = workload_find(&scan->workload, SETTING_RUNTIME, NULL);
    const char *compose_files = json_string_value(json_object_get(
        json_at(scan->inspect, "Config.Labels"), "com.docker.compose.project.config_files"));
    struct strings definitions = text_split(scan->arena, span_of(compose_files), ",");
    struct placement placement = placement_of(scan);
    bool is_here =
        text_equal(scan->kind, "container") ? scan->cgroup_fd >= 0 : scan->listed != NULL;
    ADD_ROW(scan->snapshot, "target", text_column("kind", scan->kind),
            text_column("name", scan->name), text_column("id", scan->id),
            text_column("image", image_of(scan)),
            text_column("definition", definitions.count > 0 ? definitions.items[0] : NULL),
            text_column("runtime", runtime && runtime->doubt ? NULL : runtimes[scan->runtime]),
            tristate_column("user_namespace", has_user_namespace(scan)),
            tristate_column("privileged", is_privileged(scan)), text_column("host_lsm", host_lsm),
            text_column("incomplete", scan->incomplete), text_column("basis", scan_basis(scan)),
            text_column("path", scan->workload.path),
            optional_column("line", scan->workload.path ? (int64_t)scan->workload.line : -1),
            text_column("node", is_here ? node_name(scan->arena) : NULL),
            text_column("engine", engine_of(scan)), text_column("pod", placement.pod),
            text_column("pod_namespace", placement.pod_namespace),
            text_column("container_name", placement.container),
            text_column("workload", placement.workload), text_column("command", command_of(scan)));
}

static enum tristate scan_syscalls_unless_gvisor(struct scan *scan)
{
    if (scan->runtime != RUNTIME_GVISOR)
        return scan_syscalls(scan);
    set_sources(scan, "syscalls filter", SOURCE_NOT_APPLICABLE,
                "gVisor answers system calls itself, and ignores the seccomp profile");
    return YES;
}

static void record_surroundings(struct scan *scan, struct mounts mounts,
                                struct escalations *escalations)
{
    record_mounts(scan, mounts, escalations);
    record_runtime_sockets(scan, mounts);
    record_kernel_files(scan, mounts);
    record_devices(scan, mounts);
    record_namespaces(scan);
    record_limits(scan);
}

int scan_run(struct scan *scan, struct error *error)
{
    /* Secrets are found before any row is stored, so that every row is masked for all of them. */
    struct mounts mounts = mounts_read(scan);
    struct accounts accounts = accounts_read(scan);
    struct findings *secrets = secrets_find(scan, &accounts, mounts);
    snapshot_mask_sources(scan->snapshot);
    struct escalations *escalations = escalations_find(scan, &accounts);
    record_crossings(scan, secrets);
    child_dismiss(&scan->jail.child); /* every file has been parsed */

    struct security_module module = security_module_find(scan);
    record_processes(scan, module);
    record_capabilities(scan, escalations);
    record_escalations(scan, escalations);
    record_accounts(scan, &accounts);
    enum tristate tracing = scan_syscalls_unless_gvisor(scan);
    record_surroundings(scan, mounts, escalations);
    record_secrets(scan, secrets, escalations, tracing); /* needs the engines' sockets */
    scan_egress(scan);
    record_settings(scan);
    record_target(scan, module.name);
    settle_lifetimes(scan);
    snapshot_derive_running_sources(scan->snapshot);

    if (scan->main->fd >= 0 && process_has_exited(scan->main))
        return error_set(error, "it stopped during the scan");
    return snapshot_check(scan->snapshot, error);
}

/* A service or a pod's container: how it is run is known, and what is in its image is not. */
static void examine_service(struct scan *scan)
{
    set_sources(scan, "run-options users processes", SOURCE_READ, NULL);
    if (text_equal(scan->kind, "kubernetes"))
        set_sources(scan, "pod-fields", SOURCE_READ, NULL);
    scan->files_doubt = "That depends on the files in its image; audit the image";
    bool closed = scan->main->identity.no_new_privs == YES;
    set_sources(scan, "escalations", closed ? SOURCE_READ : SOURCE_NOT_APPLICABLE,
                closed ? NULL : scan->files_doubt);
    struct escalations *escalations = escalations_unseen(scan);
    struct mounts mounts = mounts_read(scan);
    record_processes(scan, security_module_find(scan));
    record_capabilities(scan, escalations);
    scan_syscalls_unless_gvisor(scan);
    set_sources(scan, "filter", SOURCE_READ, NULL);
    record_profile_faults(scan);
    record_surroundings(scan, mounts, escalations);
    record_declared_egress(scan);
    record_image_references(scan);
}

static void examine_dockerfile(struct scan *scan)
{
    set_sources(scan, "users", SOURCE_READ, NULL);
    record_processes(scan, (struct security_module){0});
    record_build(scan);
    record_image_references(scan);
}

static void examine_image(struct scan *scan)
{
    if (!scan->image) {
        examine_dockerfile(scan); /* a config alone says no more than that */
        return;
    }
    struct accounts accounts = accounts_read(scan);
    accounts_resolve_user(scan, &accounts);
    examine_baked_configs(scan, &accounts);
    struct escalations *escalations = escalations_find(scan, &accounts);
    examine_dockerfile(scan);
    record_layers(scan);
    record_accounts(scan, &accounts);
    record_escalations(scan, escalations);
}

static void examine_profile(struct scan *scan)
{
    set_sources(scan, "filter", SOURCE_READ, NULL);
    scan_syscalls(scan);
    record_profile_faults(scan);
}

static const struct declared_kind {
    const char *name;
    void (*examine)(struct scan *scan);
    const char *lacks; /* why its other sources do not apply */
} declared_kinds[] = {
    {"compose", examine_service, "A compose file does not show that"},
    {"kubernetes", examine_service, "A manifest does not show that"},
    {"inspect", examine_service, "An engine's description does not show that"},
    {"dockerfile", examine_dockerfile, "A Dockerfile does not decide that"},
    {"image", examine_image, "An image does not decide that"},
    {"seccomp", examine_profile, "A seccomp profile does not decide that"},
    {"mcp-config", examine_mcp_config, "An MCP client config does not decide that"},
    {"data", NULL, "It runs nothing"},
};

int scan_declared(struct scan *scan, struct workload workload, struct error *error)
{
    const struct declared_kind *kind = NULL;
    FOR_EACH_IN_TABLE (candidate, declared_kinds)
        kind = text_equal(candidate->name, workload.kind) ? candidate : kind;
    if (!kind)
        return error_set(error, "the parser's answer has an unknown kind of target");
    scan->workload = workload;
    scan->kind = kind->name;
    scan->name = workload.name ? workload.name : workload.path;
    scan->runtime = runtime_named(workload_value(&workload, SETTING_RUNTIME, NULL));

    declare_process(scan);
    record_written_secrets(scan); /* first, so that every other row is masked for them */
    if (kind->examine)
        kind->examine(scan);
    record_settings(scan);
    record_target(scan, scan->runtime == RUNTIME_NATIVE ? NULL : "none");
    settle_lifetimes(scan);
    set_sources(scan, "running", SOURCE_NOT_APPLICABLE, "That needs a running container");
    snapshot_set_other_sources(scan->snapshot, SOURCE_NOT_APPLICABLE, kind->lacks);
    return snapshot_check(scan->snapshot, error);
}
