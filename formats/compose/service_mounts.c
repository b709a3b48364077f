/* Volumes, binds and tmpfs, and the keys that stand for them: secrets, configs, volumes_from and
 * use_api_socket. */
#include "formats/compose/files.h"
#include "formats/compose/service.h"
#include "formats/compose/short_forms.h"
#include "formats/mount_options.h"

#include <string.h>

enum { MAX_LENDERS = 32 };

static const char API_SOCKET[] = "/var/run/docker.sock";

struct mount {
    const char *type, *source, *target, *doubt;
    unsigned flags;
    const char *file_name; /* of a source whose folder is not known */
};

/* `options` is as for mount(8). A hole may undo any of them. */
static void apply_options(struct service *service, const char *options, struct mount *mount)
{
    struct strings list = text_split(service->arena, span_of(options), ",");
    FOR_EACH (option, list) {
        if (has_hole(*option) && !strchr(*option, '=')) {
            mount->doubt = hole_doubt(service->arena, *option);
            mount->flags = 0;
        }
        mount->flags = mount_flags_after(mount->flags, *option);
    }
}

/* The first mount on a target stays. */
static void add_mount(struct service *service, const struct node *at, struct mount mount)
{
    if (mount.target && !has_hole(mount.target)) {
        mount.target = compose_join(service->arena, "/", mount.target);
        if (!service_first_time(service, "mount", mount.target))
            return;
    }
    const char *options = mount_options_text(service->arena, mount.type, mount.flags);
    service_add(service, at,
                (struct setting){.kind = SETTING_MOUNT,
                                 .name = mount.target,
                                 .value = mount.source,
                                 .options = options,
                                 .written = mount.file_name,
                                 .doubt = mount.doubt});
}

/* $HOME reads as "~", so that a result does not depend on who audits. */
static const char *host_path(struct service *service, const struct node *source)
{
    const char *path = compose_path(service->project, source);
    FOR_EACH (variable, source->used) {
        const char *home = text_equal((*variable)->key, "HOME") ? (*variable)->text : "";
        const char *rest = *home ? path_beneath(path, home) : NULL;
        if (rest && text_starts_with(source->text, home))
            return path_join(service->arena, "~", rest);
    }
    return path;
}

static void set_host_path(struct service *service, const struct node *source, struct mount *mount)
{
    mount->type = "bind";
    mount->source = NULL;
    if (is_windows_path(source->text) || *source->text == '\\')
        mount->doubt = "The source is a Windows path";
    else
        mount->source = host_path(service, source);
    if (has_hole(source->text) && !has_hole(path_basename(source->text)))
        mount->file_name = path_basename(source->text);
}

static void apply_driver_options(struct service *service, const char *subpath, struct mount *mount)
{
    const struct node *volume = service_resource(service, "volumes", mount->source);
    const struct node *device = node_at(volume, "driver_opts.device");
    const char *type = node_text_at(volume, "driver_opts.type");
    const char *options = node_text_at(volume, "driver_opts.o");
    const char *driver = node_text_at(volume, "driver");
    if (!device || (driver && !has_hole(driver) && !text_equal(driver, "local")))
        return;
    apply_options(service, options, mount);
    enum volume_backing backing = volume_backing_of(type, options);
    if (backing == BACKED_BY_BIND) {
        set_host_path(service, device, mount);
        if (subpath && mount->source)
            mount->source =
                path_normalise(service->arena, path_join(service->arena, mount->source, subpath));
    } else if (backing == BACKED_BY_TMPFS) {
        mount->type = "tmpfs";
        mount->source = NULL;
    } else if (backing == BACKED_BY_HOST) {
        mount->type = "bind";
        mount->source = NULL;
        mount->doubt = BACKED_BY_HOST_DOUBT;
    }
}

static struct mount read_volume(struct service *service, const struct node *entry)
{
    const char *type = node_text_at(entry, "type");
    const struct node *source = node_at(entry, "source");
    struct mount mount = {.type = "volume", .target = node_text_at(entry, "target")};
    if (text_equal(type, "tmpfs")) {
        mount.type = "tmpfs";
        mount.flags = DOCKER_TMPFS_FLAGS;
    } else if (source && (text_matches(type, "bind npipe") || has_hole(source->text))) {
        set_host_path(service, source, &mount);
    } else if (has_hole(type)) {
        mount = (struct mount){.type = "bind", .source = type, .target = mount.target};
    } else if (text_matches(type, "volume image cluster")) {
        mount.source = source ? source->text : NULL;
        mount.flags = text_equal(type, "image") ? MOUNTED_READ_ONLY : 0;
        apply_driver_options(service, node_text_at(entry, "volume.subpath"), &mount);
    } else {
        project_fail(service->project, entry,
                     "a mount needs a 'type': bind with a 'source', volume, tmpfs or image");
    }
    apply_options(service, node_text_at(entry, "bind.propagation"), &mount);
    const char *read_only = service_flag(service, node_at(entry, "read_only"));
    mount.flags |= text_equal(read_only, "true") ? MOUNTED_READ_ONLY : 0;
    if (has_hole(read_only))
        mount.doubt = hole_doubt(service->arena, read_only);
    return mount;
}

/* Whose mounts are being added: the service's own, or those that it takes with volumes_from. */
struct lender {
    const struct node *node;
    const struct node *entry; /* the service's own entry of volumes_from, or NULL */
    unsigned flags;
    size_t depth;
};

static void add_lent(struct service *service, struct lender lender, const struct node *at,
                     struct mount mount)
{
    mount.flags |= lender.flags;
    if (!lender.entry || !text_equal(mount.type, "tmpfs"))
        add_mount(service, lender.entry ? lender.entry : at, mount);
}

static void add_grants(struct service *service, struct lender lender, const char *section)
{
    FOR_EACH_CHILD (grant, node_at(lender.node, section)) {
        const struct node *resource =
            service_resource(service, section, node_text_at(grant, "source"));
        const struct node *file = node_at(resource, "file");
        struct mount mount = {.type = "bind", .target = grant->key, .flags = MOUNTED_READ_ONLY};
        if (file)
            set_host_path(service, file, &mount);
        if (!resource)
            mount.doubt = "The secret or config is not declared";
        if (file || !resource)
            add_lent(service, lender, grant, mount);
    }
}

static void add_api_socket(struct service *service, struct lender lender)
{
    const struct node *flag = node_at(lender.node, "use_api_socket");
    const char *value = service_flag(service, flag);
    if (value && !text_equal(value, "false"))
        add_lent(service, lender, flag,
                 (struct mount){.type = "bind",
                                .source = has_hole(value) ? value : API_SOCKET,
                                .target = API_SOCKET});
}

static void add_volumes(struct service *service, struct lender lender);

static void add_volumes_from(struct service *service, struct lender borrower,
                             const struct node *entry)
{
    const char *name = arena_copy(service->arena, entry->text, strcspn(entry->text, ":"));
    struct lender lender = {.node = text_starts_with(entry->text, "container:")
                                        ? NULL
                                        : node_child(node_at(service->tree, "services"), name),
                            .entry = borrower.entry ? borrower.entry : entry,
                            .flags = borrower.flags |
                                     (text_ends_with(entry->text, ":ro") ? MOUNTED_READ_ONLY : 0),
                            .depth = borrower.depth + 1};
    if (lender.depth > MAX_LENDERS)
        project_fail(service->project, entry, "'volumes_from' goes round in a loop");
    if (!project_spend(service->project, entry, 0))
        return;
    service_add_substitutions(service, lender.node);
    if (lender.node)
        add_volumes(service, lender);
    else
        add_lent(
            service, lender, entry,
            (struct mount){.type = "bind",
                           .doubt = "It takes the mounts of a container that is not in sight"});
}

static void add_volumes(struct service *service, struct lender lender)
{
    add_api_socket(service, lender);
    FOR_EACH_CHILD (entry, node_at(lender.node, "volumes"))
        add_lent(service, lender, entry, read_volume(service, entry));
    add_grants(service, lender, "secrets");
    add_grants(service, lender, "configs");
    /* Of two lenders with the same target, the engine takes the last. */
    struct nodes entries = node_children(node_at(lender.node, "volumes_from"));
    for (size_t i = entries.count; i-- > 0 && !service->project->failed;)
        add_volumes_from(service, lender, entries.items[i]);
}

static void add_tmpfs(struct service *service, const struct node *entry)
{
    size_t size = strcspn(entry->text, ":");
    struct mount mount = {.type = "tmpfs",
                          .target = arena_copy(service->arena, entry->text, size),
                          .flags = DOCKER_TMPFS_FLAGS};
    apply_options(service, entry->text + size + (entry->text[size] != '\0'), &mount);
    add_mount(service, entry, mount);
}

void service_add_mounts(struct service *service)
{
    const struct node *read_only = node_at(service->node, "read_only");
    if (read_only)
        service_add(
            service, read_only,
            (struct setting){.kind = SETTING_READ_ONLY, .value = service_flag(service, read_only)});
    add_volumes(service, (struct lender){.node = service->node});
    struct nodes entries = node_children(node_at(service->node, "tmpfs"));
    for (size_t i = entries.count; i-- > 0;)
        add_tmpfs(service, entries.items[i]);
}
