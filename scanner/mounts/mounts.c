/* What each mount gives the workload. */
#include "scanner/mounts/mounts.h"

#include "scanner/permission.h"

#include <unistd.h>

enum { MAX_SUBFOLDERS = 200 };

bool is_host_system_path(const char *path, bool read_only)
{
    static const char always[] =
        "/ /etc /usr /bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /run /var "
        "/var/lib /var/log /var/lib/docker /var/lib/containerd /var/lib/containers "
        "/var/lib/kubelet /run/containerd /run/docker /run/systemd /run/dbus /run/dbus/* "
        "/var/lib/docker/containers /var/lib/docker/volumes /var/lib/docker/overlay2 "
        "/var/lib/containers/storage /var/lib/kubelet/pods "
        "/boot /boot/* /proc /proc/* /sys /sys/* /dev /dev/disk /dev/mapper /dev/bus /dev/bus/*";
    /* To read one config file, the time zone or a program gives nothing away. */
    static const char if_writable[] = "/etc/* /usr/* /bin/* /sbin/* /lib/* /lib64/* /var/spool "
                                      "/var/spool/cron* /run/systemd/*";
    return text_matches(path, always) || (!read_only && text_matches(path, if_writable));
}

bool is_host_credential_path(const char *path)
{
    static const char stores[] =
        "*/.ssh */.ssh/id_*[!b] */.aws */.aws/credentials */.aws/sso* */.azure */.kube "
        "*/.kube/config */.docker */.docker/config.json */.gnupg */.netrc */.git-credentials "
        "*/.npmrc */.pypirc */.config */.config/gcloud* */.config/gh */.config/gh/hosts.yml "
        "*/.claude */.claude.json */.claude/.credentials.json */.codex */.codex/auth.json "
        "*/.gemini */.password-store /etc/shadow /etc/ssh /etc/ssl/private* /etc/kubernetes* "
        "/tmp/ssh-* */ssh-auth.sock */keyring/ssh */gcr/ssh */S.gpg-agent*";
    bool home = text_matches(path, "~ /root /home /home/* /Users /Users/* /var/home /var/home/*") &&
                !text_matches(path, "/home/*/* /Users/*/* /var/home/*/*");
    return home || text_matches(path, stores);
}

static bool holds(const struct scan *scan, const struct mount *mount, const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path found = ROOT_PATH_INIT;
    struct error ignored;
    return mounts_are_in_view(scan) &&
           root_resolve(&arena, scan->root, path_join(&arena, mount->entry.mount_point, name),
                        &found, &ignored) == 0 &&
           path_beneath(found.path, mount->entry.mount_point);
}

/* Wherever an engine keeps its state, this container's own is among it. */
static bool shows_engine_state(const struct scan *scan, const struct mount *mount)
{
    CLEANUP(arena_free) struct arena arena = {0};
    static const char *const folders[] = {".", "containers", "overlay-containers"};
    FOR_EACH_IN_TABLE (folder, folders)
        if (scan->id && holds(scan, mount, path_join(&arena, *folder, scan->id)))
            return true;
    return false;
}

static enum tristate shows_system(const struct scan *scan, const struct mount *mount)
{
    if (mount->kind == MOUNT_ROOT)
        return known(text_equal(mount->host_path, "/"));
    if (mount->kind != MOUNT_BIND)
        return NO;
    if (origins_are_hidden(scan))
        return holds(scan, mount, "etc/passwd") ? YES : UNKNOWN;
    /* From inside, the top of any disk looks like "/". */
    if (scan->from_inside && text_equal(mount->host_path, "/"))
        return known(holds(scan, mount, "etc/passwd") || holds(scan, mount, "lib/docker"));
    if (is_host_system_path(mount->host_path, mount->read_only) || shows_engine_state(scan, mount))
        return YES;
    return mount->doubt ? UNKNOWN : NO;
}

static enum tristate shows_credentials(const struct scan *scan, const struct mount *mount)
{
    if (mount->kind != MOUNT_BIND)
        return NO;
    if (is_host_credential_path(mount->host_path) || holds(scan, mount, ".ssh") ||
        holds(scan, mount, ".aws") ||
        path_beneath(process_variable(scan->first, "SSH_AUTH_SOCK"), mount->entry.mount_point))
        return YES;
    return mount->doubt || origins_are_hidden(scan) ? UNKNOWN : NO;
}

struct writers {
    struct identity *items;
    size_t count;
};

/* One of each kind of process, with all that it can surely get. */
static struct writers find_writers(struct scan *scan, struct escalations *escalations)
{
    struct writers writers = {0};
    struct strings seen = {0};
    FOR_EACH (process, scan->processes) {
        const struct identity *identity = &process->identity;
        const char *key = identity_key(scan->arena, identity);
        if (!process->member || strings_contain(seen, key))
            continue;
        APPEND(scan->arena, seen, key);
        struct reach reach = escalations_reach(escalations, identity);
        APPEND(scan->arena, writers, reach.can_escalate == YES ? reach.escalated : *identity);
    }
    return writers;
}

static bool is_writable_folder(const struct scan *scan, struct writers writers, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(&arena, scan->root, path, &folder, &ignored) < 0 ||
        !S_ISDIR(folder.stat.st_mode) || !text_equal(folder.path, path))
        return false;
    FOR_EACH (writer, writers)
        if (may_reach_file(writer, scan->root, &folder, W_OK | X_OK))
            return true;
    return false;
}

static bool is_mount_point(struct mounts mounts, const char *path)
{
    FOR_EACH (mount, mounts)
        if (text_equal(mount->entry.mount_point, path))
            return true;
    return false;
}

/* Its top, or a folder right below, as in a volume at /home. */
static enum tristate workload_can_write(const struct scan *scan, struct mounts mounts,
                                        struct writers writers, const struct mount *mount)
{
    if (mount->read_only || mount->kind == MOUNT_KERNEL || mount->kind == MOUNT_ENGINE)
        return NO;
    /* A mount that is declared writable is there to be written to. */
    if (!mounts_are_in_view(scan))
        return scan->running || mount->doubt ? UNKNOWN : YES;
    if (is_writable_folder(scan, writers, mount->entry.mount_point))
        return YES;
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names;
    struct error ignored;
    if (root_list(&arena, scan->root, mount->entry.mount_point, &names, &ignored) < 0)
        return NO;
    for (size_t i = 0; i < names.count && i < MAX_SUBFOLDERS; i++) {
        const char *path = path_join(&arena, mount->entry.mount_point, names.items[i]);
        if (!is_mount_point(mounts, path) && is_writable_folder(scan, writers, path))
            return YES;
    }
    return names.count > MAX_SUBFOLDERS ? UNKNOWN : NO;
}

void record_mounts(struct scan *scan, struct mounts mounts, struct escalations *escalations)
{
    static const char *const kinds[] = {"root",   "bind",   "volume", "tmpfs",
                                        "kernel", "engine", "other"};
    struct writers writers = find_writers(scan, escalations);
    FOR_EACH (mount, mounts) {
        const char *options = mount->entry.options;
        ADD_ROW(
            scan->snapshot, "mounts", text_column("mount_point", mount->entry.mount_point),
            text_column("part_of", mount->part_of), text_column("type", mount->entry.type),
            text_column("kind", kinds[mount->kind]), text_column("host_path", mount->host_path),
            tristate_column("host_system", shows_system(scan, mount)),
            tristate_column("host_credentials", shows_credentials(scan, mount)),
            tristate_column("read_only", mount->kind == MOUNT_ROOT && mount->doubt
                                             ? UNKNOWN
                                             : known(mount->read_only)),
            text_column("reason", mount->doubt),
            bool_column("noexec", has_option(options, "noexec")),
            bool_column("nosuid", has_option(options, "nosuid")),
            bool_column("nodev", has_option(options, "nodev")),
            tristate_column("workload_writable", workload_can_write(scan, mounts, writers, mount)),
            bool_column("shared", mount->shared), text_column("basis", mount->basis));
    }
}
