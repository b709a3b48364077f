/* Each container of a manifest as the nearest container that the engine can run: alone, with empty
 * volumes, and with an exec probe for its health check. */
#include "base/file.h"
#include "formats/json_values.h"
#include "formats/kubernetes/kubernetes.h"
#include "hardening/fix/trial/stand.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_MANIFEST (64 * MIB)

static void add_to_list(json_t *object, const char *key, const char *text)
{
    if (!json_at(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_at(object, key), json_text(text));
}

static bool asks_for_host(const struct setting *setting)
{
    switch (setting->kind) {
    case SETTING_PRIVILEGED:
    case SETTING_UNMASKED:
        return text_equal(setting->value, "true");
    case SETTING_CAP_ADD:
        return text_matches(setting->name, HOST_CAPABILITIES);
    case SETTING_NAMESPACE:
        return text_equal(setting->value, "host") && !text_equal(setting->name, "user");
    case SETTING_MOUNT:
        return text_starts_with(setting->options, "bind");
    default:
        return setting->kind == SETTING_DEVICE;
    }
}

static void add_limit(json_t *host, const struct setting *limit)
{
    json_int_t value = strtoll(limit->value, NULL, 10);
    if (text_equal(limit->name, "memory"))
        json_object_set_new(host, "Memory", json_integer(value));
    if (text_equal(limit->name, "cpu") && value / 1000 < sysconf(_SC_NPROCESSORS_ONLN))
        json_object_set_new(host, "NanoCpus", json_integer(value * 1000000));
}

static void add_confinement(struct arena *arena, json_t *host, const struct setting *setting)
{
    bool is_set = text_equal(setting->value, "true");
    if (setting->kind == SETTING_CAP_ADD || setting->kind == SETTING_CAP_DROP)
        add_to_list(host, setting->kind == SETTING_CAP_ADD ? "CapAdd" : "CapDrop", setting->name);
    if (setting->kind == SETTING_NO_NEW_PRIVS && is_set)
        add_to_list(host, "SecurityOpt", "no-new-privileges");
    if (setting->kind == SETTING_READ_ONLY)
        json_object_set_new(host, "ReadonlyRootfs", json_boolean(is_set));
    if (setting->kind == SETTING_LIMIT && setting->value)
        add_limit(host, setting);
    if (setting->kind == SETTING_MOUNT && setting->name)
        json_object_set_new(json_at(host, "Tmpfs"), setting->name,
                            json_text(arena_printf(arena, "exec,mode=777%s",
                                                   strstr(setting->options, ",ro") ? ",ro" : "")));
}

static void add_process(struct arena *arena, json_t *body, const struct setting *setting)
{
    if (setting->kind == SETTING_IMAGE)
        json_object_set_new(body, "Image", json_text(setting->value));
    if (setting->kind == SETTING_USER)
        json_object_set_new(body, "User", json_text(setting->value));
    if (setting->kind == SETTING_DIRECTORY)
        json_object_set_new(body, "WorkingDir", json_text(setting->value));
    if (setting->kind == SETTING_GROUP)
        add_to_list(json_at(body, "HostConfig"), "GroupAdd", setting->value);
    if (setting->kind == SETTING_ARGUMENT)
        add_to_list(body, text_equal(setting->options, "entrypoint") ? "Entrypoint" : "Cmd",
                    setting->value);
    if (setting->kind == SETTING_VARIABLE && setting->name)
        add_to_list(body, "Env", arena_printf(arena, "%s=%s", setting->name, setting->value));
}

static json_t *health_check_of(const struct workload *workload)
{
    static const char *const probes[] = {"readinessProbe", "livenessProbe", "startupProbe"};
    json_t *check = json_pack("{s[s]}", "Test", "CMD");
    FOR_EACH_IN_TABLE (probe, probes) {
        FOR_EACH_SETTING (word, workload, SETTING_TEXT)
            if (text_equal(word->name, *probe) && text_equal(word->options, "command"))
                add_to_list(check, "Test", word->value);
        if (json_array_size(json_at(check, "Test")) > 1)
            return check;
    }
    json_decref(check);
    return json_pack("{s[s]}", "Test", "NONE");
}

/* Docker lets anyone bind a low port, which a node's runtime may not. */
static json_t *body_of(struct arena *arena, const struct workload *workload, struct error *error)
{
    json_auto_t *body =
        json_pack("{so s{s{} s{ss}}}", "Healthcheck", health_check_of(workload), "HostConfig",
                  "Tmpfs", "Sysctls", "net.ipv4.ip_unprivileged_port_start", "1024");
    FOR_EACH (setting, workload->settings) {
        if (asks_for_host(setting)) {
            error_set(error, "it asks for the host in line %zu, so it was not started",
                      setting->line);
            return NULL;
        }
        add_confinement(arena, json_at(body, "HostConfig"), setting);
        if (setting->value)
            add_process(arena, body, setting);
    }
    if (text_equal(workload_value(workload, SETTING_SECCOMP, NULL), "unconfined"))
        add_to_list(json_at(body, "HostConfig"), "SecurityOpt", "seccomp=unconfined");
    return json_incref(body);
}

static int check_as_kubelet(const struct workload *workload, const json_t *image,
                            struct error *error)
{
    const struct setting *user = workload_find(workload, SETTING_USER, NULL);
    if (user && !user->value && text_equal(user->options, "non-root") &&
        !text_matches(json_text_at(image, "Config.User"), "[1-9]*"))
        return error_set(error, "a kubelet would refuse it: runAsNonRoot needs a uid other than 0");
    return 0;
}

static int start_container(const struct stand *stand, const struct workload *workload,
                           struct unit *unit, struct error *error)
{
    json_auto_t *body = body_of(stand->testbed->arena, workload, error);
    if (!body)
        return -1;
    if (!json_text_at(body, "Image"))
        return error_set(error, "it names no image");
    json_auto_t *image = testbed_find_image(stand->testbed, json_text_at(body, "Image"), error);
    if (!image || check_as_kubelet(workload, image, error) < 0)
        return -1;
    return stand_run(stand, body, unit, error);
}

static int read_no_file(struct reading *reading, const char *path, struct span *text,
                        struct error *error)
{
    (void)reading;
    (void)text;
    return error_set(error, "%s is not read", path);
}

static int start(struct stand *stand, struct units *units, struct error *error)
{
    struct testbed *testbed = stand->testbed;
    struct arena *arena = testbed->arena;
    struct reading reading = {
        .arena = arena, .path = stand->path, .directory = "/", .read_file = read_no_file};
    if (testbed->no_engine)
        return error_set(error, "%s", testbed->no_engine);
    if (replica_copy(&testbed->replica, stand->path, false, error) < 0 ||
        file_read(arena, AT_FDCWD, replica_path(&testbed->replica, stand->path), LARGEST_MANIFEST,
                  &reading.text, error) < 0 ||
        kubernetes_read(&reading, error) < 0)
        return -1;
    FOR_EACH (workload, reading.workloads) {
        struct unit unit = {.name = workload->name};
        if (!text_equal(workload->kind, "kubernetes"))
            continue;
        if (start_container(stand, workload, &unit, error) < 0)
            unit.untried =
                mask_quote(&testbed->mask, span_of(error->message), sizeof error->message);
        APPEND(arena, *units, unit);
    }
    return 0;
}

const struct stand_kind pod_stand = {
    .kind = "kubernetes",
    .unseen = "close-egress service-account secrets runtime restricted loopback-ports",
    .caveat = "each container ran alone, outside a cluster, with empty volumes",
    .start = start,
};
