/* What a service may write, use and publish. */
#include "hardening/fix/compose/remedies.h"
#include "hardening/plan/plan.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Nothing is measured here, so the limits leave room for an agent with this many servers, or for a
 * database with this many connections. */
enum { ASSUMED_SERVERS = 4, ASSUMED_CONNECTIONS = 1000 };

/* A tmpfs is root's, and gets the mode of the folder that it hides. */
#define SCRATCH_OPTIONS "rw,noexec,nosuid,nodev"

static struct strings mount_points(const struct compose_cure *cure)
{
    struct strings points = {0};
    FOR_EACH_SETTING (mount, cure->subject->workload, SETTING_MOUNT)
        strings_add_once(cure->arena, &points, mount->name);
    return points;
}

/* A volume outlives its image, so it must not hold the program. */
static const char *writable_home(const struct compose_subject *subject)
{
    const char *home = workload_value(subject->workload, SETTING_VARIABLE, "HOME");
    const char *top = subject->may_be_root && !becomes_user(subject) ? "/root" : "/home";
    const char *directory = node_text_at(subject->node, "working_dir");
    if (!directory)
        directory = subject->build.directory;
    if (!home || *home != '/' || strchr(home, '$'))
        home = top;
    bool shares_top = directory && strncmp(directory, home, strcspn(home + 1, "/") + 1) == 0;
    return shares_top ? NULL : home;
}

static void complete_scratch(struct compose_cure *cure)
{
    struct arena *arena = cure->arena;
    const struct stock *stock = cure->subject->stock;
    struct strings mounted = mount_points(cure);
    struct strings places = {0};
    strings_add_once(arena, &places, stock ? stock->data : writable_home(cure->subject));
    struct plan plan = {0};
    plan_scratch(arena, &plan, mounted, places);
    struct strings in_memory = text_split(arena, span_of(stock ? stock->scratch : "/run"), " ");
    FOR_EACH (folder, in_memory) {
        /* /var/run is a link to /run. */
        const char *real = text_replace(arena, *folder, "/var/run", "/run");
        if (!paths_cover(mounted, real) && !paths_cover(mounted, *folder) &&
            !paths_cover(mounted, arena_printf(arena, "/var%s", real)))
            APPEND(arena, plan.scratch, {*folder, true});
    }
    FOR_EACH (scratch, plan.scratch)
        if (scratch->in_memory)
            wish_entry(cure, "tmpfs", NULL,
                       arena_printf(arena, "%s:" SCRATCH_OPTIONS, scratch->path));
        else
            wish_entry(cure, "volumes", NULL, scratch->path);
}

static const char *why_writable(const struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    struct strings mounted = mount_points(cure);
    const char *data = workload_value(subject->workload, SETTING_VARIABLE, "PGDATA");
    if (subject->stock && !subject->stock->scratch)
        return "where its image writes is not known; see what its makers say";
    if (data && !paths_cover(mounted, data))
        return "PGDATA is on no volume";
    FOR_EACH (point, mounted)
        if (path_beneath(*point, "/etc/nginx/templates"))
            return "nginx writes its config from templates when it starts";
    static const char *const sections[] = {"secrets", "configs"};
    FOR_EACH_IN_TABLE (section, sections) {
        const struct node *declared = node_at(cure->project->composition.tree, *section);
        FOR_EACH_CHILD (grant, node_at(subject->node, *section)) {
            const struct node *source = node_child(declared, node_text_at(grant, "source"));
            if (node_at(source, "environment") || node_at(source, "content"))
                return "Compose has to write a secret or config into it; give that one a 'file'";
        }
    }
    return NULL;
}

void compose_make_root_read_only(struct compose_cure *cure)
{
    struct repair *repair = cure->repair;
    if (workload_flag(cure->subject->workload, SETTING_READ_ONLY) != NO)
        return;
    repair->obstacle = why_writable(cure);
    repair->summary = "Make the root filesystem read-only, with noexec scratch space";
    repair->risk = "it may write elsewhere, or run programs from /tmp";
    repair->advice = "Mount a volume or tmpfs wherever else it writes";
    wish_value(cure, "read_only", "true");
    cure->complete = complete_scratch;
}

static const char *without_exec(struct arena *arena, const char *written)
{
    const char *colon = strchr(written, ':');
    if (!colon || strchr(written, '$'))
        return NULL;
    struct strings options = text_split(arena, span_of(colon + 1), ",");
    bool changed = false;
    FOR_EACH (option, options) {
        if (!text_matches(*option, "exec suid dev"))
            continue;
        *option = arena_printf(arena, "no%s", *option);
        changed = true;
    }
    return changed ? arena_printf(arena, "%.*s:%s", (int)(colon - written), written,
                                  text_join(arena, options, ","))
                   : NULL;
}

void compose_forbid_exec(struct compose_cure *cure)
{
    FOR_EACH_CHILD (entry, node_at(cure->subject->node, "tmpfs")) {
        const char *strict = without_exec(cure->arena, entry->written);
        if (strict)
            wish_entry(cure, "tmpfs", entry, strict);
    }
    if (cure->wishes.count > 0) {
        cure->repair->summary = "Mount its tmpfs noexec, nosuid and nodev";
        cure->repair->risk = "it asks to run programs from there, as npx and uvx do from a cache";
    } else if (cure->repair->failing) {
        cure->repair->obstacle =
            "Compose cannot mount a volume or a bind noexec; add :ro where nothing writes";
    }
}

static bool has_flat_limits(const struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    const struct yaml *version =
        yaml_member(cure->project->sheets.items[0]->yaml.documents->children.items, "version");
    return !node_at(subject->node, "deploy.resources.limits") &&
           (subject->has_flat_limits || (version && text_starts_with(version->text, "2")) ||
            node_at(subject->node, "mem_limit") || node_at(subject->node, "cpus") ||
            node_at(subject->node, "pids_limit"));
}

/* Where a service has both spellings, Compose wants them to agree. */
static void wish_limit(struct compose_cure *cure, const char *flat, const char *deployed,
                       const char *value)
{
    if (has_flat_limits(cure) || node_at(cure->subject->node, flat))
        wish_value(cure, flat, value);
    if (!has_flat_limits(cure))
        wish_value(cure, arena_printf(cure->arena, "deploy.resources.limits.%s", deployed), value);
}

/* Whether the service shows that a guess would be too low, or one that the engine refuses. */
static bool needs_own_limit(const struct compose_subject *subject, const char *resource)
{
    static const struct {
        const char *resource, *key;
    } signs[] = {
        {"memory", "mem_reservation"},
        {"memory", "deploy.resources.reservations.memory"},
        {"memory", "shm_size"},
        {"memory", "memswap_limit"},
        {"memory", "gpus"},
        {"memory", "deploy.resources.reservations.devices"},
        {"cpu", "cpu_period"},
        {"cpu", "deploy.resources.reservations.cpus"},
    };
    FOR_EACH_IN_TABLE (sign, signs)
        if (text_equal(sign->resource, resource))
            FOR_EACH (layer, subject->layers)
                if (yaml_member(layer->written, sign->key) || node_at(subject->node, sign->key))
                    return true;
    return subject->stock && subject->stock->keeps_data && text_equal(resource, "memory");
}

void compose_set_limits(struct compose_cure *cure)
{
    struct arena *arena = cure->arena;
    struct repair *repair = cure->repair;
    struct strings unlimited = {0};
    struct strings left = {0};
    FOR_EACH (result, repair->results)
        if (result->status == STATUS_FAIL)
            strings_add_once(arena,
                             needs_own_limit(cure->subject, result->subject) ? &left : &unlimited,
                             result->subject);
    if (left.count > 0)
        *(unlimited.count > 0 ? &repair->advice : &repair->obstacle) =
            arena_printf(arena, "A guess at its %s could stop it; measure that, and set a limit",
                         text_join(arena, left, " and "));
    if (unlimited.count == 0)
        return;

    /* The engine refuses more CPUs than its machine has. */
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    struct usage usage = {.host_cpus = cpus > 0 ? cpus : 1};
    if (cure->subject->stock && cure->subject->stock->keeps_data)
        usage.tasks = ASSUMED_CONNECTIONS;
    struct plan plan = {0};
    plan_limits(&plan, unlimited, usage, usage.tasks ? 0 : ASSUMED_SERVERS);
    if (plan.memory)
        wish_limit(cure, "mem_limit", "memory",
                   arena_printf(arena, "%" PRId64 "m", plan.memory / (int64_t)MIB));
    if (plan.cpus)
        wish_limit(cure, "cpus", "cpus",
                   yaml_quote(arena, arena_printf(arena, "%" PRId64, plan.cpus)));
    if (plan.tasks)
        wish_limit(cure, "pids_limit", "pids", arena_printf(arena, "%" PRId64, plan.tasks));
    repair->summary = arena_printf(arena, "Limit %s", text_join(arena, unlimited, ", "));
    repair->risk = "the limits are not measured, and it fails or slows down if it needs more";
    repair->spares_waived = true;
}

/* NULL if a variable gives the address. */
static const char *on_loopback(struct arena *arena, const struct node *port, const char *old,
                               const char *address)
{
    const char *written = entry_short_form(port);
    const char *prefix = strchr(address, ':') ? "[::1]" : address;
    if (!written)
        return old && strchr(node_at(port, "host_ip")->written, '$')
                   ? NULL
                   : entry_spelling(arena, port, address);
    if (old && (!text_starts_with(written, old) || written[strlen(old)] != ':'))
        return NULL;
    const char *joint = old ? "" : node_at(port, "published") ? ":" : "::";
    return yaml_quote(
        arena, arena_printf(arena, "%s%s%s", prefix, joint, written + (old ? strlen(old) : 0)));
}

void compose_close_ports(struct compose_cure *cure)
{
    struct arena *arena = cure->arena;
    struct repair *repair = cure->repair;
    bool left = false;
    FOR_EACH_CHILD (port, node_at(cure->subject->node, "ports")) {
        const char *old = node_text_at(port, "host_ip");
        if (old && *old && !text_matches(old, "0.0.0.0 :: [[]::]"))
            continue;
        const char *address = old && strchr(old, ':') ? "::1" : "127.0.0.1";
        const char *value = on_loopback(arena, port, old, address);
        left |= !value;
        if (!value)
            continue;
        /* Compose refuses a list that has an entry twice. */
        if (strings_contain(wished_list(arena, cure->subject, cure->wishes, "ports"), value))
            value = address = NULL;
        APPEND(arena, cure->wishes, {WISH_ENTRY, "ports", value, port, address});
    }
    if (left)
        *(cure->wishes.count > 0 ? &repair->advice : &repair->obstacle) =
            "A variable gives a port's address; set it to 127.0.0.1";
    if (cure->wishes.count == 0)
        return;
    repair->summary = "Publish its ports on loopback only";
    repair->risk = "other machines can no longer reach it";
}
