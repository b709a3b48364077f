/* The securityContext of the restricted Pod Security Standard. */
#include "base/buffer.h"
#include "formats/kubernetes/schema.h"
#include "hardening/fix/kubernetes/remedies.h"
#include "hardening/plan/plan.h"

#include <string.h>

#define ORDINARY_ID "1000"
#define ALLOWED_VOLUMES                                                                            \
    "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected "     \
    "secret"
#define ALLOWED_SELINUX_TYPES "container_t container_init_t container_kvm_t container_engine_t"

enum { FIRST_UNPRIVILEGED_PORT = 1024 };

static const char *own_text(const struct pod_cure *cure, const char *keys)
{
    return field_text(field_at(cure->container->fields, "securityContext"), keys);
}

static const char *pod_text(const struct pod_cure *cure, const char *keys)
{
    return field_text(field_at(cure->container->pod->spec, "securityContext"), keys);
}

static const char *effective(const struct pod_cure *cure, const char *keys)
{
    return own_text(cure, keys) ? own_text(cure, keys) : pod_text(cure, keys);
}

static bool is_non_root(const struct pod_cure *cure)
{
    const char *user = effective(cure, "runAsUser");
    return user ? !text_equal(user, "0") : text_equal(effective(cure, "runAsNonRoot"), "true");
}

static struct fields capabilities(const struct pod_cure *cure, const char *list)
{
    return field_children(field_at(cure->container->fields, "securityContext.capabilities"), list);
}

static size_t count_matching(struct fields names, const char *patterns)
{
    size_t count = 0;
    FOR_EACH (name, names)
        count += text_matches(name->text, patterns);
    return count;
}

static bool is_privileged(const struct pod_cure *cure)
{
    return text_equal(own_text(cure, "privileged"), "true");
}

static bool asks_for_capabilities(const struct pod_cure *cure)
{
    struct fields added = capabilities(cure, "add");
    return is_privileged(cure) || count_matching(added, "NET_BIND_SERVICE") < added.count;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than YAML_MAX_DEPTH
static bool mentions(const struct yaml *node, const char *part)
{
    FOR_EACH (child, node->children)
        if (mentions(child, part))
            return true;
    return node->text && strstr(node->text, part);
}

static bool uses_sudo(const struct pod_cure *cure)
{
    FOR_EACH (member, cure->container->node->children)
        if (text_matches(member->key, "command args lifecycle *Probe") && mentions(member, "sudo"))
            return true;
    return false;
}

static bool binds_low_port(const struct pod_cure *cure)
{
    struct fields ports = field_children(cure->container->fields, "ports");
    FOR_EACH (port, ports) {
        const char *text = field_text(port, "containerPort");
        uint64_t number = 0;
        if (text && text_to_number(text, 10, &number) && number < FIRST_UNPRIVILEGED_PORT)
            return true;
    }
    return false;
}

void change_capabilities(const struct pod_cure *cure, capability_set needed,
                         struct yaml_changes *changes)
{
    struct arena *arena = cure->arena;
    const struct yaml_path *context =
        yaml_path_key(arena, cure->container->path, "securityContext");
    bool had_it = count_matching(capabilities(cure, "drop"), "ALL NET_BIND_SERVICE") == 0;
    if (count_matching(capabilities(cure, "add"), "*NET_BIND_SERVICE") > 0 ||
        (had_it && binds_low_port(cure)))
        needed |= CAPABILITY_BIT(CAP_NET_BIND_SERVICE);
    if (is_privileged(cure))
        change_at(arena, changes, context, "privileged", NULL);
    change_at(arena, changes, context, "capabilities.drop", "[ALL]");
    change_at(arena, changes, context, "capabilities.add",
              needed ? arena_printf(arena, "[%s]", capabilities_text(arena, needed)) : NULL);
}

/* The API server takes such a mount only in a privileged container. */
static const char *why_privileged(const struct pod_cure *cure)
{
    struct fields mounts = field_children(cure->container->fields, "volumeMounts");
    FOR_EACH (mount, mounts)
        if (field_is(mount, "mountPropagation", "Bidirectional"))
            return "a mount with mountPropagation: Bidirectional needs a privileged container";
    return NULL;
}

void drop_capabilities(struct pod_cure *cure)
{
    struct repair *repair = cure->repair;
    bool asks = asks_for_capabilities(cure);
    if (is_on_windows(cure) || (!asks && count_matching(capabilities(cure, "drop"), "ALL") > 0))
        return;
    repair->summary = "Drop all capabilities";
    repair->obstacle = why_privileged(cure);
    if (asks)
        repair->risk = "it asks for capabilities or to be privileged, and may need that";
    else if (!is_non_root(cure))
        repair->risk = "an entrypoint that starts as root may need to change owners or its user";
    else if (uses_sudo(cure))
        repair->risk = "sudo stops working";
}

void forbid_new_privileges(struct pod_cure *cure)
{
    struct repair *repair = cure->repair;
    if (is_on_windows(cure) || text_equal(own_text(cure, "allowPrivilegeEscalation"), "false"))
        return;
    repair->summary = "Set allowPrivilegeEscalation: false";
    if (uses_sudo(cure))
        repair->risk = "sudo stops working";
    if (is_privileged(cure) || count_matching(capabilities(cure, "add"), "CAP_SYS_ADMIN") > 0) {
        repair->risk = "Kubernetes allows this only if privileged and CAP_SYS_ADMIN go too";
        repair->obstacle =
            is_waived(cure, "capabilities", false) ? repair->risk : why_privileged(cure);
        change_capabilities(cure, 0, &cure->changes);
    }
    change_container(cure, "securityContext.allowPrivilegeEscalation", "false");
}

void run_as_non_root(struct pod_cure *cure)
{
    if (!text_equal(effective(cure, "runAsNonRoot"), "true"))
        change_container(cure, "securityContext.runAsNonRoot", "true");
    if (!is_non_root(cure) && !is_on_windows(cure)) {
        change_container(cure, "securityContext.runAsUser", ORDINARY_ID);
        if (!effective(cure, "runAsGroup") || text_equal(effective(cure, "runAsGroup"), "0"))
            change_container(cure, "securityContext.runAsGroup", ORDINARY_ID);
    }
    if (text_equal(pod_text(cure, "runAsUser"), "0"))
        change_pod(cure, "securityContext.runAsUser", NULL);
    if (text_equal(pod_text(cure, "runAsNonRoot"), "false"))
        change_pod(cure, "securityContext.runAsNonRoot", NULL);
    if (cure->changes.count + cure->shared.count == 0)
        return;
    cure->repair->summary = "Set runAsNonRoot";
    if (is_non_root(cure))
        return;
    cure->repair->risk = "the image may be made for ContainerAdministrator";
    if (is_on_windows(cure))
        return;
    cure->repair->summary = "Run as uid " ORDINARY_ID ", and set runAsNonRoot";
    cure->repair->risk = "the image's files and the volumes may belong to another user";
    cure->repair->advice = "If the image has a user of its own, put that uid into runAsUser";
}

void filter_calls(struct pod_cure *cure)
{
    const char *type = effective(cure, "seccompProfile.type");
    if (is_on_windows(cure))
        return;
    if (!type || text_equal(type, "Unconfined"))
        change_container(cure, "securityContext.seccompProfile", "{type: RuntimeDefault}");
    if (text_equal(pod_text(cure, "seccompProfile.type"), "Unconfined"))
        change_pod(cure, "securityContext.seccompProfile", "{type: RuntimeDefault}");
    if (cure->changes.count + cure->shared.count == 0)
        return;
    cure->repair->summary = "Use the runtime's default seccomp profile";
    cure->repair->advice = "Bubblewrap cannot start under it; that needs a Localhost profile";
    if (text_equal(type, "Unconfined"))
        cure->repair->risk =
            "it asks to be unconfined, and may need calls that the profile refuses";
}

static void confine_labels(struct pod_cure *cure, const struct field *owner,
                           const struct yaml_path *path, struct yaml_changes *changes)
{
    const struct field *context = field_at(owner, "securityContext");
    path = yaml_path_key(cure->arena, path, "securityContext");
    if (field_is(context, "appArmorProfile.type", "Unconfined"))
        change_at(cure->arena, changes, path, "appArmorProfile.type", "RuntimeDefault");
    if (field_is(context, "procMount", "Unmasked"))
        change_at(cure->arena, changes, path, "procMount", NULL);
    struct fields options = field_children(context, "seLinuxOptions");
    FOR_EACH (option, options)
        if (!text_equal(option->key, "level") && *option->text &&
            !text_matches(option->text, ALLOWED_SELINUX_TYPES))
            change_at(cure->arena, changes, yaml_path_key(cure->arena, path, "seLinuxOptions"),
                      option->key, NULL);
}

static void confine_annotations(struct pod_cure *cure)
{
    const struct pod_place *pod = cure->container->pod;
    const struct yaml *notes = yaml_member(yaml_member(pod->parent, "metadata"), "annotations");
    const char *name = field_text(cure->container->fields, "name");
    const char *key = arena_printf(cure->arena, APPARMOR_ANNOTATION "%s", name ? name : "");
    const struct yaml *note = yaml_member(notes, key);
    const struct yaml_path *path =
        yaml_path_keys(cure->arena, pod->path->parent, "metadata.annotations");
    if (note && text_equal(note->text, "unconfined"))
        APPEND(cure->arena, cure->changes,
               {YAML_REMOVE, yaml_path_key(cure->arena, path, key), NULL});
}

/* What the pod is there for, as likely as not. No edit can stand in for these. */
static const char *lasting_obstacles(const struct pod_cure *cure)
{
    const struct field *spec = cure->container->pod->spec;
    CLEANUP(buffer_free) struct buffer found = {0};
    FOR_EACH (member, spec->children)
        if (text_matches(member->key, "hostNetwork hostPID hostIPC") &&
            text_equal(member->text, "true"))
            buffer_join(&found, ", ", member->key);
    struct fields volumes = field_children(spec, "volumes");
    FOR_EACH (volume, volumes)
        FOR_EACH (type, volume->children)
            if (!text_matches(type->key, ALLOWED_VOLUMES))
                buffer_join(&found, ", ",
                            arena_printf(cure->arena, "the %.63s volume on line %zu", type->key,
                                         volume->line));
    struct fields ports = field_children(cure->container->fields, "ports");
    FOR_EACH (port, ports)
        if (field_at(port, "hostPort") && !field_is(port, "hostPort", "0"))
            buffer_join(&found, ", ",
                        arena_printf(cure->arena, "hostPort %s", field_text(port, "hostPort")));
    if (text_equal(effective(cure, "windowsOptions.hostProcess"), "true"))
        buffer_join(&found, ", ", "hostProcess");
    FOR_EACH (result, cure->repair->results)
        if (result->status == STATUS_FAIL &&
            text_matches(result->rule->id, "*.probe-host *.sysctl*"))
            buffer_join(&found, ", ", result->subject);
    if (found.size == 0)
        return NULL;
    return arena_printf(cure->arena,
                        "only you can replace %s, which the restricted standard forbids",
                        buffer_text(&found));
}

void restrict_the_rest(struct pod_cure *cure)
{
    const struct container_place *container = cure->container;
    struct repair *repair = cure->repair;
    confine_labels(cure, container->fields, container->path, &cure->changes);
    confine_labels(cure, container->pod->spec, container->pod->path, &cure->shared);
    confine_annotations(cure);
    if (cure->changes.count + cure->shared.count == 0) {
        repair->obstacle = lasting_obstacles(cure);
        return;
    }
    repair->summary = "Go back to the default AppArmor profile, SELinux label and /proc";
    repair->risk = "it asks for other ones, and may need them";
    repair->advice = lasting_obstacles(cure);
}
