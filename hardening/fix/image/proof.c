#include "hardening/fix/image/proof.h"

#include "formats/json_values.h"
#include "hardening/container/health.h"
#include "hardening/container/trial.h"
#include "hardening/fix/trial/search.h"

struct proof {
    struct arena *arena;
    const struct fix_request *request;
    const struct original *original;
    blueprint_maker *make;
    const void *context;
    struct baseline baseline;
};

/* Each image is checked by its own config, which a repair may have wrapped. */
static int start(struct proof *proof, struct container *container, struct error *error)
{
    struct verify_options options = {.policy = proof->request->policy};
    if (container_act(container, "start", NULL, error) < 0)
        return error_set(error, "it cannot be started; `docker run --network none` shows why");
    if (container_inspect(proof->arena, container->id, container, error) < 0)
        return -1;
    proof->baseline.checklist = checklist_read(proof->arena, &options, container, error);
    return proof->baseline.checklist ? 0 : -1;
}

static int take_baseline(struct proof *proof, struct error *error)
{
    struct arena *arena = proof->arena;
    struct baseline *baseline = &proof->baseline;
    CLEANUP(throwaway_close)
    struct throwaway throwaway = {.container.engine = proof->original->engine};
    struct container *container = &throwaway.container;
    const char *failure = "it has no health check";
    if (throwaway_create(arena, proof->original->id, false, &throwaway, error) < 0 ||
        start(proof, container, error) < 0)
        return -1;
    if (health_is_checked(container) &&
        health_check(arena, container, health_patience_ms(container), &failure, error) < 0)
        return -1;
    baseline->healthy = !failure;
    baseline->report = verify_run(baseline->checklist, container, error);
    if (!baseline->report || container_inspect(arena, container->id, container, error) < 0)
        return -1;
    if (!json_is_true(json_at(container->inspect, "State.Running")))
        return error_set(error, "its command ends at once when it has no network or arguments");
    APPEND(arena, proof->request->remarks->notes,
           arena_printf(arena,
                        "Verified with no network: that the command stays up%s, and the %zu "
                        "servers and checks that work in the original. %zu fail there already.",
                        baseline->healthy ? " and healthy" : "",
                        verify_count(baseline->report, "ok"),
                        verify_count(baseline->report, "failed")));
    return 0;
}

static void blame(struct proof *proof, struct regressions *broken, const char *name,
                  const struct error *failure)
{
    APPEND(proof->arena, *broken, {name, text_escape(proof->arena, span_of(failure->message))});
}

static int run(struct proof *proof, const char *image, struct regressions *broken,
               struct error *error)
{
    CLEANUP(throwaway_close)
    struct throwaway throwaway = {.container.engine = proof->original->engine};
    struct container *container = &throwaway.container;
    struct container_trial trial = {0};
    struct error failure;
    if (throwaway_create(proof->arena, image, false, &throwaway, error) < 0)
        return -1;
    if (start(proof, container, &failure) < 0) {
        blame(proof, broken, "the container's start", &failure);
        return 0;
    }
    if (trial_run(proof->arena, &proof->baseline, container, &trial, error) < 0)
        return -1;
    *broken = trial.regressions;
    return 0;
}

static int test(void *context, struct regressions *broken, struct error *error)
{
    struct proof *proof = context;
    struct blueprint blueprint = proof->make(proof->arena, proof->context);
    struct error failure;
    *broken = (struct regressions){0};
    CLEANUP(derivative_drop) struct derivative built = {0};
    if (derivative_build(proof->arena, proof->original, &blueprint, &built, &failure) < 0) {
        blame(proof, broken, "the build", &failure);
        return 0;
    }
    return run(proof, built.name, broken, error);
}

static int choose(struct proof *proof, struct repairs repairs, struct repair *wrapping,
                  struct error *error)
{
    struct arena *arena = proof->arena;
    if (wrapping && wrapping->chosen && count_working(proof->baseline.report, "servers") == 0) {
        wrapping->chosen = false;
        APPEND(arena, proof->request->remarks->notes,
               "No server works with no network, so nothing could show that one works in a "
               "sandbox. --fix=all wraps them unverified.");
    }

    struct candidates candidates = {0};
    FOR_EACH (repair, repairs)
        if (repair->chosen)
            APPEND(arena, candidates, {.repair = repair});
    if (search_repairs(arena, candidates, test, proof, error) < 0)
        return -1;
    FOR_EACH (candidate, candidates) {
        const struct regression *first = candidate->broken.items;
        candidate->repair->verified = candidate->repair->chosen;
        if (!candidate->repair->chosen && candidate->broken.count > 0)
            candidate->repair->refused_by =
                arena_printf(arena, "%s: %s", first->name, first->message);
    }
    if (wrapping && wrapping->verified)
        wrapping->summary = with_unproven_servers(arena, wrapping->summary, proof->baseline.report);
    return 0;
}

int proof_choose(struct arena *arena, const struct fix_request *request,
                 const struct original *original, struct repairs repairs, struct repair *wrapping,
                 blueprint_maker *make, const void *context, struct error *error)
{
    struct proof proof = {arena, request, original, make, .context = context};
    int result = take_baseline(&proof, error) < 0
                     ? error_wrap(error, "--verify has nothing to compare with: the original")
                     : choose(&proof, repairs, wrapping, error);
    json_decref(proof.baseline.report);
    return result;
}
