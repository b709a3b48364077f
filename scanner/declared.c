#include "scanner/declared.h"

#include "formats/inspect.h"
#include "formats/json_values.h"
#include "formats/jsonc.h"

#include <stdlib.h>
#include <string.h>

/* With every setting in doubt taken for the `worst`, or for the best. */
static capability_set combine_capabilities(const struct workload *workload, bool worst)
{
    enum tristate privileged = workload_flag(workload, SETTING_PRIVILEGED);
    if (privileged == YES || (privileged == UNKNOWN && worst))
        return ALL_CAPABILITIES;
    capability_set added = 0;
    capability_set dropped = 0;
    FOR_EACH_SETTING (setting, workload, SETTING_CAP_ADD) {
        if (!setting->name && worst)
            return ALL_CAPABILITIES;
        added |= setting->name ? capability_parse(setting->name) : 0;
    }
    FOR_EACH_SETTING (setting, workload, SETTING_CAP_DROP)
        dropped |= capability_parse(setting->name ? setting->name : (worst ? "" : "ALL"));
    if (added == ALL_CAPABILITIES)
        return dropped == ALL_CAPABILITIES ? added : added & ~dropped;
    return (DOCKER_DEFAULT_CAPABILITIES & ~dropped) | added;
}

struct granted granted_capabilities(const struct workload *workload)
{
    struct granted granted = {.bounding = combine_capabilities(workload, true)};
    granted.doubtful = granted.bounding & ~combine_capabilities(workload, false);
    FOR_EACH (setting, workload->settings)
        if (setting->doubt &&
            (setting->kind == SETTING_PRIVILEGED || setting->kind == SETTING_CAP_ADD ||
             setting->kind == SETTING_CAP_DROP))
            granted.doubt = setting->doubt;
    return granted;
}

capability_set configured_capabilities(const json_t *inspect)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct workload workload = inspect_workload(&arena, inspect);
    return granted_capabilities(&workload).bounding;
}

bool configured_no_new_privs(const json_t *inspect)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct workload workload = inspect_workload(&arena, inspect);
    return workload_flag(&workload, SETTING_NO_NEW_PRIVS) == YES;
}

capability_set declared_capabilities(const struct scan *scan)
{
    if (!scan->bundle)
        return granted_capabilities(&scan->workload).bounding;
    capability_set set = 0;
    struct strings names =
        json_strings_at(scan->arena, scan->bundle, "process.capabilities.bounding");
    FOR_EACH (name, names)
        set |= capability_parse(*name);
    return set;
}

/* Where nothing runs yet, a name other than root is taken at its word. */
uint32_t declared_uid(const struct scan *scan)
{
    json_t *resolved = json_at(scan->bundle, "process.user.uid");
    if (json_is_integer(resolved))
        return (uint32_t)json_integer_value(resolved);
    const struct setting *setting = workload_find(&scan->workload, SETTING_USER, NULL);
    if (!setting)
        return scan->running ? UNRESOLVED_ID : 0;
    if (!setting->value)
        return text_equal(setting->options, "non-root") ? NON_ROOT_ID : UNRESOLVED_ID;
    const char *user = arena_copy(scan->arena, setting->value, strcspn(setting->value, ":"));
    uint64_t uid = 0;
    if (!*user || text_matches(user, "root -0"))
        return 0;
    if (text_to_number(user + (*user == '+'), 10, &uid))
        return uid < NON_ROOT_ID ? (uint32_t)uid : UNRESOLVED_ID;
    return scan->running ? UNRESOLVED_ID : NON_ROOT_ID;
}

static json_t *parse_profile(const char *text, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct jsonc *profile = jsonc_parse(&arena, span_of(text), error);
    if (!profile)
        error_wrap(error, "the profile is not valid JSON");
    return profile ? json_from_jsonc(profile) : NULL;
}

json_t *declared_profile(const struct scan *scan, struct error *error)
{
    const struct setting *setting = workload_find(&scan->workload, SETTING_SECCOMP, NULL);
    if (setting && setting->doubt) {
        error_set(error, "%s", setting->doubt);
        return NULL;
    }
    if (!setting || !setting->value || !strchr(setting->value, '{')) {
        error_set(error, "the profile is only in the container's OCI bundle, which was not read");
        return NULL;
    }
    struct parsed_profile *last = scan->last_profile;
    if (!last)
        return parse_profile(setting->value, error);
    if (!last->document || !text_equal(last->text, setting->value)) {
        free(last->text);
        json_decref(last->document);
        last->text = must_have(strdup(setting->value));
        last->document = parse_profile(setting->value, error);
    }
    return json_incref(last->document);
}

/* A profile that is named but cannot be seen is a filter all the same. */
static int declared_seccomp_mode(const struct workload *workload)
{
    const struct setting *profile = workload_find(workload, SETTING_SECCOMP, NULL);
    enum tristate off = workload_flag(workload, SETTING_PRIVILEGED);
    if (profile && (profile->value || !text_equal(profile->options, "profile")))
        off =
            either(off, profile->value ? known(text_equal(profile->value, "unconfined")) : UNKNOWN);
    static const int modes[] = {[UNKNOWN] = -1, [NO] = 2, [YES] = 0};
    return modes[off];
}

static const char *declared_label(const struct workload *workload)
{
    const struct setting *apparmor = workload_find(workload, SETTING_APPARMOR, NULL);
    enum tristate off = workload_flag(workload, SETTING_PRIVILEGED);
    if (workload_find(workload, SETTING_SELINUX, "disable") ||
        text_matches(workload_value(workload, SETTING_SELINUX, "type"), "spc_t unconfined_t"))
        return "disabled";
    if (off == YES || (apparmor && text_equal(apparmor->value, "unconfined")))
        return "unconfined";
    FOR_EACH_SETTING (label, workload, SETTING_SELINUX)
        off = label->doubt ? UNKNOWN : off;
    return off == UNKNOWN || (apparmor && !apparmor->value) ? NULL : "declared (enforce)";
}

static const char *declared_program(const struct workload *workload)
{
    FOR_EACH_SETTING (argument, workload, SETTING_ARGUMENT)
        return argument->value ? path_basename(argument->value) : "init";
    return "init";
}

void declare_process(struct scan *scan)
{
    const struct workload *workload = &scan->workload;
    uint32_t uid = declared_uid(scan);
    json_t *resolved_gid = json_at(scan->bundle, "process.user.gid");
    uint32_t gid = resolved_gid ? (uint32_t)json_integer_value(resolved_gid) : UNRESOLVED_ID;
    capability_set bounding = declared_capabilities(scan);
    capability_set held = uid == 0 ? bounding : 0;
    struct process process = {
        .fd = -1,
        .name = scan->running ? declared_program(workload) : "init",
        .identity = {.uid = {uid, uid, uid, uid},
                     .gid = {gid, gid, gid, gid},
                     .capabilities = {.permitted = held, .effective = held, .bounding = bounding},
                     .no_new_privs = either(
                         workload_flag(workload, SETTING_NO_NEW_PRIVS),
                         known(json_is_true(json_at(scan->bundle, "process.noNewPrivileges"))))},
        .seccomp_mode = declared_seccomp_mode(workload),
        .seccomp_filters = -1,
        .security_label = scan->running ? NULL : declared_label(workload),
        .directory = workload_value(workload, SETTING_DIRECTORY, NULL),
        .member = true,
    };
    process.label = scan->running ? arena_printf(scan->arena, "%s (as configured)", process.name)
                                  : "The container";
    APPEND(scan->arena, process.nested_pids, 1);
    APPEND(scan->arena, scan->processes, process);
    scan->first = scan->main = scan->processes.items;
}

static bool may_hold_a_secret(const struct setting *setting)
{
    return setting->kind == SETTING_STEP || (setting->kind == SETTING_SECCOMP &&
                                             !text_matches(setting->value, "unconfined default"));
}

void record_settings(struct scan *scan)
{
    if (!scan->workload.kind) {
        snapshot_set_source(scan->snapshot, "settings", SOURCE_FAILED,
                            "The engine's config is read only for a container that is named");
        return;
    }
    if (!text_matches(scan->kind, "seccomp mcp-config data"))
        snapshot_set_source(scan->snapshot, "settings", SOURCE_READ, NULL);
    FOR_EACH (setting, scan->workload.settings) {
        /* Not even by name: a slip of the pen puts a value there. */
        if (setting->kind == SETTING_ARGUMENT || setting->kind == SETTING_VARIABLE ||
            setting->kind == SETTING_TEXT)
            continue;
        ADD_ROW(scan->snapshot, "settings", text_column("kind", setting_kind_name(setting->kind)),
                text_column("name", setting->name),
                text_column("value", may_hold_a_secret(setting) ? NULL : setting->value),
                text_column("options", setting->options), text_column("doubt", setting->doubt),
                text_column("path", setting->path),
                optional_column("line", setting->line > 0 ? (int64_t)setting->line : -1),
                text_column("basis", setting->assumed ? "inferred" : "declared"));
    }
}
