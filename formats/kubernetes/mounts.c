#include "formats/kubernetes/container.h"

#include "formats/mount_options.h"

const struct field *volume_of(const struct container *container, const struct field *mount)
{
    const json_t *index = json_object_get(container->pod->volumes, field_text(mount, "name"));
    struct fields volumes = field_children(container->pod->spec, "volumes");
    return index && volumes.items ? &volumes.items[json_integer_value(index)] : NULL;
}

static bool is_read_only(const struct field *volume, const struct field *mount)
{
    if (volume)
        FOR_EACH (source, volume->children)
            if (field_is(source, "readOnly", "true") ||
                text_matches(source->key, "secret configMap downwardAPI projected image"))
                return true;
    return field_is(mount, "readOnly", "true");
}

/* A subPathExpr is only known once the pod runs, so the whole volume stands for it. */
static void set_host_path(struct arena *arena, const char *path, const struct field *mount,
                          struct setting *setting)
{
    const char *part = field_text(mount, "subPath");
    const char *whole = part && *part ? path_join(arena, path, part) : path;
    setting->doubt = placeholder_doubt(whole);
    if (!setting->doubt && whole[0] != '/')
        setting->doubt = "The host's path is not an absolute path of Linux";
    setting->value = setting->doubt ? NULL : whole;
}

/* A mount that names no volume is taken for a StatefulSet's claim. */
static void add_mount(const struct container *container, const struct field *mount)
{
    const struct field *volume = volume_of(container, mount);
    const struct field *host_path = field_at(volume, "hostPath.path");
    struct setting setting = {.kind = SETTING_MOUNT, .name = field_text(mount, "mountPath")};
    const char *type = "volume";
    if (host_path) {
        type = "bind";
        set_host_path(container->arena, host_path->text, mount, &setting);
    } else if (field_is(volume, "emptyDir.medium", "Memory")) {
        type = "tmpfs";
    } else {
        setting.value = field_text(mount, "name");
    }
    if (setting.name[0] != '/')
        setting.name = path_join(container->arena, "/", setting.name);
    unsigned flags = is_read_only(volume, mount) ? MOUNTED_READ_ONLY : 0;
    flags |= field_is(mount, "mountPropagation", "Bidirectional") ? MOUNTED_SHARED : 0;
    setting.options = mount_options_text(container->arena, type, flags);
    container_add(container, mount, setting);
}

void add_mounts(const struct container *container)
{
    struct fields mounts = field_children(container->fields, "volumeMounts");
    FOR_EACH (mount, mounts)
        if (!manifest_is_full(container->manifest))
            add_mount(container, mount);
    struct fields devices = field_children(container->fields, "volumeDevices");
    FOR_EACH (device, devices)
        container_add(
            container, device,
            (struct setting){.kind = SETTING_DEVICE, .name = field_text(device, "devicePath")});
}
