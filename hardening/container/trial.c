#include "hardening/container/trial.h"

#include "base/child.h"
#include "formats/json_values.h"
#include "hardening/container/health.h"
#include "hardening/container/residents.h"
#include "hardening/egress/enforce.h"

#include <poll.h>

/* An entrypoint that lacks a capability usually ends at once, but not before the engine answers. */
enum { SETTLE_MS = 1000, POLL_MS = 50 };

static void add(struct arena *arena, struct container_trial *trial, const char *name,
                const char *message)
{
    APPEND(arena, trial->regressions, {name, text_escape(arena, span_of(message))});
}

/* Sets `*failure` to how the main process ended, or to NULL if it never has. */
static int check_running(struct arena *arena, struct container *container, const char **failure,
                         struct error *error)
{
    if (container_inspect(arena, container->id, container, error) < 0)
        return -1;
    const json_t *state = json_at(container->inspect, "State");
    *failure = NULL;
    if (json_is_true(json_at(state, "OOMKilled")))
        *failure = "it ran out of memory";
    else if (json_integer_at(container->inspect, "RestartCount") > 0)
        *failure = "it ended, and the engine restarted it";
    else if (!text_equal(json_text_at(state, "Status"), "running"))
        *failure =
            arena_printf(arena, "it exited with status %lld", json_integer_at(state, "ExitCode"));
    return 0;
}

/* Until it runs what the original ran, or nothing at all. */
static void await_residents(struct arena *arena, const struct baseline *baseline,
                            const struct container *container, int64_t deadline,
                            struct container_trial *trial)
{
    for (bool last = false; !last; poll(NULL, 0, POLL_MS)) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct strings present = residents_find(&scratch, container).names;
        last = present.count == 0 || monotonic_ms() >= deadline;
        bool all = true;
        FOR_EACH (name, baseline->residents) {
            if (strings_contain(present, *name))
                continue;
            all = false;
            if (last)
                add(arena, trial, arena_printf(arena, "the process %s", *name),
                    "it ran in the original and does not now; see --wait");
        }
        if (all)
            return;
    }
}

int trial_check(struct arena *arena, const struct baseline *baseline,
                const struct container *container, struct container_trial *trial,
                struct error *error)
{
    int64_t start = monotonic_ms();
    const char *failure = NULL;
    int64_t patience = trial->patience_ms ? trial->patience_ms : health_patience_ms(container);
    if (baseline->healthy && health_check(arena, container, patience, &failure, error) < 0)
        return -1;
    if (failure)
        add(arena, trial, "the health check", failure);
    else
        await_residents(arena, baseline, container,
                        start + (trial->patience_ms ? trial->patience_ms : baseline->wait_ms),
                        trial);
    trial->ready_ms = monotonic_ms() - start;
    if (trial->regressions.count > 0)
        return 0;
    if (trial->ready_ms < SETTLE_MS)
        poll(NULL, 0, (int)(SETTLE_MS - trial->ready_ms));
    json_auto_t *report = verify_run(baseline->checklist, container, error);
    if (!report)
        return -1;
    trial->regressions = verify_compare(arena, baseline->report, report);
    /* One that was there a moment ago may have met the missing capability since. */
    await_residents(arena, baseline, container, monotonic_ms() + SETTLE_MS, trial);
    return 0;
}

int trial_run(struct arena *arena, const struct baseline *baseline, struct container *container,
              struct container_trial *trial, struct error *error)
{
    static const char main_process[] = "the container's main process";
    trial->regressions = (struct regressions){0};
    if (container_act(container, "start", NULL, error) < 0) {
        add(arena, trial, main_process, error->message);
        return 0;
    }
    if (container_inspect(arena, container->id, container, error) < 0)
        return -1;
    struct error checking;
    int checked = baseline->firewall ? egress_enforce(container, baseline->firewall, &checking) : 0;
    if (checked == 0)
        checked = trial_check(arena, baseline, container, trial, &checking);

    /* If it has stopped, that is why everything else failed. */
    const char *failure = NULL;
    if (check_running(arena, container, &failure, error) < 0)
        return -1;
    if (!failure && checked < 0) {
        *error = checking;
        return -1;
    }
    if (failure) {
        trial->regressions = (struct regressions){0};
        add(arena, trial, main_process, failure);
    }
    return 0;
}

const char *with_unproven_servers(struct arena *arena, const char *summary, const json_t *report)
{
    struct strings names = {0};
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(report, "servers"), index, entry)
        if (!text_equal(json_text_at(entry, "status"), "ok"))
            APPEND(arena, names, text_escape(arena, span_of(json_text_at(entry, "name"))));
    if (names.count == 0)
        return summary;
    return arena_printf(arena, "%s (not shown to work: '%s')", summary,
                        text_join(arena, names, "', '"));
}
