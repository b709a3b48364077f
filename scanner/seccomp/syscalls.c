#include "scanner/seccomp/syscalls.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/declared.h"
#include "scanner/seccomp/default_profile.h"
#include "scanner/seccomp/loaded.h"
#include "scanner/seccomp/model.h"
#include "scanner/seccomp/probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/utsname.h>

/* The least confinement among the container's processes. */
struct weakest_member {
    bool unfiltered;
    bool mode_unknown;
    int filters; /* -1 if the kernel does not count them */
};

static struct weakest_member find_weakest_member(const struct scan *scan)
{
    struct weakest_member weakest = {
        .unfiltered = scan->main->seccomp_mode == SECCOMP_MODE_DISABLED,
        .filters = scan->main->fd < 0 ? -1 : scan->main->seccomp_filters,
    };
    FOR_EACH (process, scan->processes) {
        if (!process->member || process->seccomp_mode == SECCOMP_MODE_STRICT)
            continue;
        weakest.unfiltered |= process->seccomp_mode == SECCOMP_MODE_DISABLED;
        weakest.mode_unknown |= process->seccomp_mode < 0;
        if (process->seccomp_filters < weakest.filters)
            weakest.filters = process->seccomp_filters;
    }
    return weakest;
}

/* Turns every verdict that is `doubted` into UNKNOWN. */
static void doubt(struct call_verdicts verdicts, enum tristate doubted, const char *reason)
{
    FOR_EACH (verdict, verdicts) {
        if (verdict->allowed == doubted) {
            verdict->allowed = UNKNOWN;
            verdict->reason = reason;
        }
    }
}

static int judge_from_inside(struct scan *scan, struct weakest_member weakest,
                             struct call_verdicts verdicts, struct error *error)
{
    if (probe_own_filter(scan->arena, verdicts, error) < 0)
        return error_wrap(error, "cannot test the filter from inside");
    AUTO_CLOSE int own_fd = process_open_own_directory();
    if (weakest.filters >= 0 && weakest.filters < process_count_filters(own_fd))
        doubt(verdicts, NO, "mcpaudit runs under more filters than another process here");
    return 0;
}

static json_t *profile_from_bundle(struct scan *scan, struct error *error)
{
    json_t *profile = json_at(scan->bundle, "linux.seccomp");
    if (json_object_get(json_at(scan->bundle, "annotations"), "run.oci.seccomp_bpf_data"))
        error_set(error, "an annotation replaces the profile with a compiled filter");
    else if (!json_is_object(profile))
        error_set(error, "the filter does not come from the container's configuration");
    else
        return json_incref(profile);
    return NULL;
}

static int judge_configured_profile(struct scan *scan, struct call_verdicts verdicts,
                                    struct error *error)
{
    json_auto_t *document =
        scan->bundle ? profile_from_bundle(scan, error) : declared_profile(scan, error);
    if (!document)
        return -1;
    struct utsname machine;
    struct seccomp_host host = {
        .bounding_set = declared_capabilities(scan),
        .architecture = seccomp_native_architecture(),
        .kernel = scan->main->fd >= 0 && uname(&machine) == 0 ? machine.release : NULL,
    };
    struct seccomp_profile profile;
    if (seccomp_profile_read(scan->arena, document, &host, &profile, error) < 0 ||
        judge_profile(scan->arena, &profile, verdicts, error) < 0)
        return error_wrap(error, "cannot judge the profile");
    return 0;
}

static bool has_default_profile(const struct scan *scan)
{
    const struct setting *setting = workload_find(&scan->workload, SETTING_SECCOMP, NULL);
    return !setting || text_equal(setting->value, "default");
}

static int judge_from_outside(struct scan *scan, struct weakest_member weakest,
                              struct call_verdicts verdicts, struct error *error)
{
    if (!scan->running && has_default_profile(scan)) {
        judge_default_profile(declared_capabilities(scan),
                              granted_capabilities(&scan->workload).doubtful, verdicts);
        return 0;
    }
    if (judge_configured_profile(scan, verdicts, error) < 0)
        return -1;
    if (weakest.filters < 0)
        return 0;
    /* The runtime loads one filter, on top of any that the engine itself runs under. */
    int inherited = process_count_filters(scan->supervisor_fd);
    int loaded = weakest.filters - (inherited < 0 ? 0 : inherited);
    if (loaded > 1)
        doubt(verdicts, YES, "the profile allows it, but every process has a further filter");
    else if (loaded < 1)
        doubt(verdicts, NO, "a process has a filter, but not the container's");
    return 0;
}

static const char *format_arguments(struct arena *arena, const struct call_verdict *verdict)
{
    struct strings arguments = {0};
    FOR_EACH_IN_TABLE (argument, verdict->arguments)
        APPEND(arena, arguments, arena_printf(arena, "%#" PRIx64, *argument));
    return text_join(arena, arguments, " ");
}

static void record(struct scan *scan, const struct call_verdict *verdict, enum tristate declared,
                   const char *basis)
{
    ADD_ROW(scan->snapshot, "syscalls", text_column("name", verdict->call->name),
            text_column("category", verdict->call->category),
            tristate_column("allowed", verdict->allowed),
            text_column("arguments",
                        verdict->allowed == YES ? format_arguments(scan->arena, verdict) : NULL),
            text_column("reason", verdict->reason), text_column("basis", basis),
            tristate_column("declared", declared));
}

/* From inside the kernel is asked anyway, and where a process has no filter all is known. */
static bool reads_loaded_filters(const struct scan *scan, struct weakest_member weakest)
{
    return scan->loaded_seccomp && !scan->from_inside && !weakest.unfiltered;
}

static void judge(struct scan *scan, struct weakest_member weakest, struct call_verdicts verdicts)
{
    if (weakest.unfiltered) {
        FOR_EACH (verdict, verdicts) {
            verdict->allowed = YES;
            verdict->arguments[0] = verdict->call->flags_set;
        }
        return;
    }
    if (reads_loaded_filters(scan, weakest)) {
        judge_loaded_filters(scan, verdicts);
        return;
    }
    struct error error;
    if ((scan->from_inside ? judge_from_inside : judge_from_outside)(scan, weakest, verdicts,
                                                                     &error) < 0)
        doubt(verdicts, UNKNOWN, arena_strdup(scan->arena, error.message));
    if (weakest.mode_unknown)
        doubt(verdicts, NO, "the kernel does not say whether every process has the filter");
}

enum tristate scan_syscalls(struct scan *scan)
{
    struct call_verdicts verdicts = call_verdicts_new(scan->arena);
    struct weakest_member weakest = find_weakest_member(scan);
    judge(scan, weakest, verdicts);

    bool loaded = reads_loaded_filters(scan, weakest);
    struct call_verdicts declared = loaded ? call_verdicts_new(scan->arena) : verdicts;
    struct error ignored; /* with no profile, nothing was promised */
    bool promised = loaded && judge_configured_profile(scan, declared, &ignored) == 0;
    bool observed = scan->main->fd >= 0 && (weakest.unfiltered || scan->from_inside || loaded);
    for (size_t i = 0; i < verdicts.count; i++)
        record(scan, &verdicts.items[i], promised ? declared.items[i].allowed : UNKNOWN,
               observed ? "observed" : "declared");
    /* Even with every verdict unknown: whether there is a filter at all can still be judged. */
    snapshot_set_source(scan->snapshot, "syscalls", SOURCE_READ, NULL);

    return either(call_verdicts_find(verdicts, "ptrace")->allowed,
                  call_verdicts_find(verdicts, "process_vm_readv")->allowed);
}
