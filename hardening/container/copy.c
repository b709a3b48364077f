#include "hardening/container/copy.h"

#include "formats/json_values.h"
#include "hardening/container/definition.h"
#include "hardening/container/layer.h"
#include "hardening/container/secret_files.h"
#include "hardening/container/secrets.h"

#include <sys/stat.h>

int copier_prepare(struct copier *copier, const struct plan *plan, struct error *error)
{
    struct strings changed;
    if (layer_changes(copier->journal->arena, copier->original, &changed, error) < 0 ||
        secret_files_write(copier->original, plan->secrets, journal_secret_folder(copier->journal),
                           error) < 0)
        return -1;
    bool flat = changed.count > 0 || secrets_are_in_image(plan->secrets);
    copier->image = flat ? journal_image_name(copier->journal, "trial") : NULL;
    return copier->image ? layer_save(copier->original, copier->image, error) : 0;
}

/* A volume cannot stand for one file or socket, and the host's own folders are not to be copied.
 * What this machine cannot see to be a folder counts as none. */
static bool can_be_copied(const json_t *mount)
{
    struct stat status;
    const char *source = json_text_at(mount, "Source");
    return text_equal(json_text_at(mount, "Type"), "volume") ||
           (source && stat(source, &status) == 0 && S_ISDIR(status.st_mode) &&
            !text_matches(source, "/ /dev /dev/* /proc /proc/* /sys /sys/* /run /var /var/run"));
}

static bool gets_a_copy(const json_t *mount)
{
    return text_matches(json_text_at(mount, "Type"), "bind volume") &&
           json_is_true(json_at(mount, "RW")) && json_text_at(mount, "Destination") &&
           can_be_copied(mount);
}

static json_t *volume_at(const char *target, const char *name)
{
    return json_pack("{ss ss ss* s{sb}}", "Type", "volume", "Target", target, "Source", name,
                     "VolumeOptions", "NoCopy", true);
}

/* The new volumes belong to a container that never starts, and that has neither a read-only root
 * nor a read-only mount in the way of filling them. */
static int copy_volumes(const struct copier *copier, const json_t *image, struct container *holder,
                        struct error *error)
{
    struct arena *arena = copier->journal->arena;
    json_t *mounts = must_have(json_array());
    CLEANUP(definition_close)
    struct definition definition = {json_pack("{sO s[s] s{so ss}}", "Image", image, "Cmd", "none",
                                              "HostConfig", "Mounts", mounts, "NetworkMode",
                                              "none"),
                                    NULL};
    struct strings folders = {0};
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(copier->original->inspect, "Mounts"), index, mount)
        if (gets_a_copy(mount))
            APPEND(arena, folders, json_text_at(mount, "Destination"));
    if (folders.count == 0)
        return 0;
    FOR_EACH (folder, folders)
        json_array_append_new(mounts, volume_at(*folder, NULL));
    if (definition_create(arena, &definition, journal_container_name(copier->journal, "volumes"),
                          holder, error) < 0)
        return error_wrap(error, "cannot create volumes for a copy");
    FOR_EACH (folder, folders)
        if (layer_copy_folder(copier->original, holder, *folder, error) < 0)
            return -1;
    return 0;
}

static const char *volume_name(const struct container *holder, const char *target)
{
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(holder->inspect, "Mounts"), index, mount)
        if (text_equal(json_text_at(mount, "Destination"), target))
            return json_text_at(mount, "Name");
    return NULL;
}

static void replace_mounts(const struct container *original, const struct container *holder,
                           json_t *host)
{
    json_t *mounts = must_have(json_array());
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(host, "Mounts"), index, mount)
        if (!text_matches(json_text_at(mount, "Type"), "bind volume"))
            json_array_append(mounts, mount);
    json_array_foreach (json_at(original->inspect, "Mounts"), index, mount) {
        const char *type = json_text_at(mount, "Type");
        const char *target = json_text_at(mount, "Destination");
        const char *source = json_text_at(mount, text_equal(type, "volume") ? "Name" : "Source");
        if (gets_a_copy(mount))
            json_array_append_new(mounts, volume_at(target, volume_name(holder, target)));
        else if (text_matches(type, "bind volume"))
            json_array_append_new(mounts, json_pack("{ss ss ss sb}", "Type", type, "Source", source,
                                                    "Target", target, "ReadOnly", true));
    }
    json_object_set_new(host, "Mounts", mounts);
}

static void forget_addresses(json_t *networks)
{
    const char *name = NULL;
    json_t *settings = NULL;
    json_object_foreach (networks, name, settings) {
        json_object_del(settings, "Aliases");
        json_object_del(settings, "IPAMConfig");
        json_object_del(settings, "MacAddress");
    }
}

/* Without its labels, no proxy sends it requests and Compose does not count it. */
static void make_disposable(const struct container *original, const struct container *holder,
                            struct definition *definition)
{
    static const char *const shared[] = {"Binds",         "VolumesFrom",     "PortBindings",
                                         "RestartPolicy", "PublishAllPorts", "AutoRemove"};
    static const char *const namespaces[] = {"PidMode", "IpcMode"};
    json_t *host = json_at(definition->body, "HostConfig");
    FOR_EACH_IN_TABLE (key, shared)
        json_object_del(host, *key);
    FOR_EACH_IN_TABLE (key, namespaces)
        if (text_starts_with(json_text_at(host, *key), "container:"))
            json_object_del(host, *key);
    json_object_del(definition->body, "Labels");
    json_object_del(definition->body, "MacAddress");
    forget_addresses(definition->networks);
    forget_addresses(json_at(definition->body, "NetworkingConfig.EndpointsConfig"));
    replace_mounts(original, holder, host);
}

int copier_try(struct copier *copier, const struct plan *plan, const struct baseline *baseline,
               struct container_trial *trial, struct error *error)
{
    return copier_try_adjusted(copier, plan, (struct adjustment){0}, baseline, trial, error);
}

int copier_try_adjusted(struct copier *copier, const struct plan *plan,
                        struct adjustment adjustment, const struct baseline *baseline,
                        struct container_trial *trial, struct error *error)
{
    struct arena *arena = copier->journal->arena;
    const struct container *original = copier->original;
    CLEANUP(definition_close) struct definition definition = {0};
    if (definition_of(original, copier->image, plan, &definition, error) < 0)
        return -1;
    CLEANUP(container_close) struct container holder = {.engine = original->engine};
    if (copy_volumes(copier, json_at(definition.body, "Image"), &holder, error) < 0)
        return -1;
    make_disposable(original, &holder, &definition);
    secrets_replace_by_mounts(plan->secrets, journal_secret_folder(copier->journal),
                              definition.body);
    if (adjustment.apply)
        adjustment.apply(adjustment.context, definition.body);
    CLEANUP(container_close) struct container copy = {.engine = original->engine};
    if (definition_create(arena, &definition, journal_container_name(copier->journal, "trial"),
                          &copy, error) < 0)
        return error_wrap(error, "cannot create a copy");
    copier->starts++;
    if (trial_run(arena, baseline, &copy, trial, error) < 0 ||
        container_discard(&copy.engine, copy.id, error) < 0)
        return -1;
    return holder.id ? container_discard(&holder.engine, holder.id, error) : 0;
}
