#include "hardening/fix/trial/watch.h"

#include "base/child.h"
#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/container/health.h"
#include "hardening/container/residents.h"
#include "hardening/container/trial.h"
#include "hardening/plan/plan.h"
#include "hardening/verify/checklist.h"

#include <poll.h>

/* An entrypoint that lacks something usually ends at once, but not before the engine answers. */
enum { SETTLE_MS = 1000, STAY_MS = 2000, SPARE_MS = 5000, POLL_MS = 100 };

/* These come and go, or only start others. */
static const char passers[] = "sleep sh bash dash ash su sudo runc* *<defunct>";

struct visit {
    const struct watch *watch;
    struct arena *arena;
    struct container container;
    const struct sighting *before; /* or NULL */
    struct sighting *sighting;
    int64_t started;
};

static const struct sighting *find_sighting(const struct sightings *sightings, const char *name)
{
    if (sightings)
        FOR_EACH (sighting, *sightings)
            if (sighting->unit.name == name || text_equal(sighting->unit.name, name))
                return sighting;
    return NULL;
}

static void pause_until(int64_t time)
{
    int64_t left = time - monotonic_ms();
    poll(NULL, 0, left > 0 ? (int)left : 0);
}

/* The engine's list has those too that a sandbox put in a session of their own. */
static struct strings list_processes(const struct visit *visit)
{
    struct strings names = {0};
    struct error ignored;
    const char *top = container_is_podmans(&visit->container) ? "top?ps_args=pid,comm"
                                                              : "top?ps_args=-eo%20pid,comm";
    json_auto_t *answer = engine_get(
        &visit->container.engine, container_path(visit->arena, &visit->container, top), &ignored);
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (json_at(answer, "Processes"), index, row) {
        const char *name = json_string_value(json_array_get(row, 1));
        if (name && !text_matches(name, passers))
            strings_add_once(visit->arena, &names, text_escape(visit->arena, span_of(name)));
    }
    return names;
}

static const char *first_missing(struct strings wanted, struct strings present)
{
    FOR_EACH (name, wanted)
        if (!strings_contain(present, *name))
            return *name;
    return NULL;
}

/* Returns 1 while it runs. */
static int look(struct visit *visit, struct error *error)
{
    struct sighting *sighting = visit->sighting;
    if (container_inspect(visit->arena, sighting->unit.id, &visit->container, error) < 0)
        return -1;
    const json_t *state = json_at(visit->container.inspect, "State");
    json_int_t status = json_integer_at(state, "ExitCode");
    if (json_is_true(json_at(state, "OOMKilled")))
        sighting->down = "it ran out of memory";
    else if (json_is_true(json_at(state, "Running")))
        return 1;
    else if (status != 0 || text_equal(json_text_at(state, "Status"), "created"))
        sighting->down = arena_printf(visit->arena, "it exited with status %lld", status);
    else
        sighting->finished = true;
    return 0;
}

/* Until it has got as far as the original did. */
static int catch_up(struct visit *visit, int64_t deadline, struct error *error)
{
    for (;; poll(NULL, 0, POLL_MS)) {
        int runs = look(visit, error);
        if (runs <= 0)
            return runs;
        visit->sighting->processes = list_processes(visit);
        if (!visit->before || monotonic_ms() >= deadline ||
            (!visit->before->finished &&
             !first_missing(visit->before->processes, visit->sighting->processes)))
            return 1;
    }
}

static int await_ready(struct visit *visit, struct error *error)
{
    struct sighting *sighting = visit->sighting;
    const struct sighting *before = visit->before;
    int64_t began = monotonic_ms();
    int64_t patience =
        before ? 3 * before->ready_ms + SPARE_MS : health_patience_ms(&visit->container);
    if (health_is_checked(&visit->container) && (!before || before->healthy)) {
        if (health_check(visit->arena, &visit->container, patience, &sighting->unhealthy, error) <
            0)
            return -1;
        sighting->healthy = !sighting->unhealthy;
    }
    sighting->ready_ms = sighting->healthy ? monotonic_ms() - visit->started : 0;
    pause_until(visit->started + SETTLE_MS);
    return catch_up(visit, began + patience, error);
}

/* The policy is not for a service that lacks the servers that it names. */
static const struct checklist *read_checklist(struct visit *visit, struct verify_options options,
                                              const struct container *container,
                                              struct error *error)
{
    struct arena *arena = visit->arena;
    options.hidden = visit->watch->testbed->mask.secrets;
    options.policy = visit->watch->policy;
    if (options.policy) {
        const struct checklist *checklist = checklist_read(arena, &options, container, error);
        if (checklist)
            return checklist;
        visit->sighting->policy_problem = arena_strdup(arena, error->message);
    }
    options.policy = path_join(arena, visit->watch->testbed->folder, "no-policy");
    if (file_replace(options.policy, span_of("version: 1\n"), error) < 0)
        return NULL;
    return checklist_read(arena, &options, container, error);
}

static void note_configs(struct visit *visit, const struct checklist *checklist)
{
    struct place place = {.container = &visit->container};
    FOR_EACH (path, checklist->configs) {
        struct span text;
        struct error ignored;
        if (place_read(visit->arena, &place, *path, &text, &ignored) == 0)
            APPEND(visit->arena, visit->sighting->configs, text.data);
    }
}

static int run_checks(struct visit *visit, const struct container *container, struct error *error)
{
    struct verify_options options = {.config = visit->sighting->unit.config};
    if (container && container_starts_as_root(container))
        options.user = residents_find(visit->arena, container).user;
    const struct checklist *checklist = read_checklist(visit, options, container, error);
    json_auto_t *report = checklist ? verify_run(checklist, container, error) : NULL;
    if (!report)
        return -1;
    if (container && !visit->before)
        note_configs(visit, checklist);
    AUTO_FREE char *text = must_have(json_dumps(report, 0));
    visit->sighting->report = arena_strdup(visit->arena, text);
    return 0;
}

static struct strings in_both(struct arena *arena, struct strings one, struct strings other)
{
    struct strings both = {0};
    FOR_EACH (name, one)
        if (strings_contain(other, *name))
            APPEND(arena, both, *name);
    return both;
}

static int visit_container(struct visit *visit, struct error *error)
{
    struct sighting *sighting = visit->sighting;
    int runs = look(visit, error);
    if (runs >= 0)
        sighting->capabilities = plan_given_capabilities(&visit->container);
    if (runs > 0)
        runs = await_ready(visit, error);
    if (runs <= 0)
        return runs;
    struct strings earlier = sighting->processes;
    struct error checking;
    int checked = run_checks(visit, &visit->container, &checking);
    pause_until(visit->started + STAY_MS);
    runs = catch_up(visit, monotonic_ms() + SETTLE_MS, error);
    if (!visit->before)
        sighting->processes = in_both(visit->arena, earlier, sighting->processes);
    /* If it has stopped, that is why the checks could not be run. */
    if (runs > 0 && checked < 0)
        sighting->down = arena_printf(visit->arena, "it cannot be checked: %s", checking.message);
    return runs;
}

int watch_units(const struct watch *watch, struct units units, struct sightings *seen,
                struct error *error)
{
    struct arena *arena = watch->testbed->arena;
    int64_t started = monotonic_ms();
    FOR_EACH (unit, units) {
        struct sighting sighting = {.unit = *unit, .down = unit->untried};
        struct visit visit = {.watch = watch,
                              .arena = arena,
                              .container.engine = watch->testbed->engine,
                              .before = find_sighting(watch->baseline, unit->name),
                              .sighting = &sighting,
                              .started = started};
        int result = 0;
        if (unit->config && run_checks(&visit, NULL, error) < 0)
            sighting.down = arena_strdup(arena, error->message);
        else if (unit->id && !unit->untried && !(visit.before && visit.before->down))
            result = visit_container(&visit, error);
        container_close(&visit.container);
        if (result < 0)
            return -1;
        APPEND(arena, *seen, sighting);
    }
    return 0;
}

static json_t *report_of(const struct sighting *sighting)
{
    return sighting->report ? json_loads(sighting->report, 0, NULL) : NULL;
}

static struct regressions compare(struct arena *arena, const struct sighting *before,
                                  const struct sighting *after)
{
    struct regressions broken = {0};
    if (!after || after->down || after->finished != before->finished) {
        const char *how = before->finished ? "it did not end" : "it ended";
        APPEND(arena, broken, {"the main process", after && after->down ? after->down : how});
    }
    if (broken.count > 0 || before->finished)
        return broken;
    json_auto_t *old = report_of(before);
    json_auto_t *new = report_of(after);
    broken = verify_compare(arena, old, new);
    if (before->healthy && !after->healthy)
        APPEND(arena, broken,
               {"the health check", after->unhealthy ? after->unhealthy : "it is gone"});
    const char *missing = first_missing(before->processes, after->processes);
    if (missing)
        APPEND(arena, broken,
               {arena_printf(arena, "the process '%s'", missing), "it no longer stays up"});
    return broken;
}

struct regressions sightings_compare(struct arena *arena, struct sightings before,
                                     struct sightings after)
{
    struct regressions all = {0};
    FOR_EACH (old, before) {
        if (old->down)
            continue;
        struct regressions broken = compare(arena, old, find_sighting(&after, old->unit.name));
        FOR_EACH (regression, broken) {
            if (old->unit.name)
                regression->name =
                    arena_printf(arena, "%s of '%s'", regression->name, old->unit.name);
            APPEND(arena, all, *regression);
        }
    }
    return all;
}

bool sighting_has_working_server(const struct sighting *sighting)
{
    json_auto_t *report = report_of(sighting);
    return count_working(report, "servers") > 0;
}

const char *sighting_qualify(struct arena *arena, const struct sighting *sighting,
                             const char *summary)
{
    json_auto_t *report = report_of(sighting);
    return with_unproven_servers(arena, summary, report);
}

static struct strings checks_with(struct arena *arena, const struct sighting *sighting,
                                  const char *status)
{
    static const char *const nouns[] = {"server", "check"};
    json_auto_t *report = report_of(sighting);
    struct strings names = {0};
    FOR_EACH_IN_TABLE (noun, nouns) {
        size_t index = 0;
        const json_t *entry = NULL;
        json_array_foreach (json_at(report, arena_printf(arena, "%ss", *noun)), index, entry) {
            bool only_listed = text_equal(status, "ok") &&
                               json_is_integer(json_at(entry, "calls")) &&
                               json_integer_at(entry, "calls") == 0;
            if (text_equal(json_text_at(entry, "status"), status))
                APPEND(arena, names,
                       arena_printf(arena, "the %s '%s'%s", *noun, json_text_at(entry, "name"),
                                    only_listed ? " (no tool was called)" : ""));
        }
    }
    return names;
}

const char *sighting_describe(struct arena *arena, const struct sighting *sighting)
{
    struct strings passed = checks_with(arena, sighting, "ok");
    struct strings failed = checks_with(arena, sighting, "failed");
    const char *text = NULL;
    if (passed.count > 0)
        text = arena_printf(arena, "was checked with %s%s", text_join(arena, passed, ", "),
                            sighting->healthy ? " and its health check" : "");
    else
        text = arena_printf(arena,
                            "was only seen to %s%s, which proves little: name what must work in "
                            "harden.yaml",
                            sighting->healthy ? "pass its health check and " : "",
                            sighting->finished ? "end with status 0" : "stay up for two seconds");
    if (sighting->unhealthy)
        APPEND(arena, failed, "its health check");
    if (failed.count == 0)
        return text;
    return arena_printf(arena, "%s. What fails already is not held against a repair: %s", text,
                        text_join(arena, failed, ", "));
}
