/* --fix on a running container, in up to three steps that are each verified and each undone by one
 * `harden undo`: wrap its servers, replace it as `harden container` does, and close its egress. */
#include "formats/json_values.h"
#include "hardening/container/firewall.h"
#include "hardening/container/job.h"
#include "hardening/fix/fix.h"

#include <string.h>

enum { WAIT_MS = 15000 };
#define BY_REPLACING "capabilities no-new-privileges limits read-only-root secrets"

static const struct {
    const char *remedy, *summary, *risk;
} offers[] = {
    {"capabilities", "Drop the capabilities that no check needs", NULL},
    {"no-new-privileges", "Set no-new-privileges", NULL},
    {"limits", "Limit memory, tasks and CPUs", NULL},
    {"read-only-root", "Make the root read-only", "a write that no check makes can fail"},
    {"secrets", "Move the secrets in its variables to files in /run/secrets",
     "an agent that looks only in its environment loses them"},
    {"sandbox", "Put the servers in its MCP configs behind harden-run",
     "a server loses the files and hosts that its policy does not grant"},
    {"close-egress", "Close metadata, private ranges, its neighbours and the host",
     "it no longer reaches a database, proxy or other container at such an address"},
};

struct visit {
    struct arena *arena;
    const struct fix_request *request;
    struct repairs repairs;
    const char *name;
    struct strings said; /* by all the jobs */
    size_t changes;
};

/* Behind user-space networking the audit cannot tell what is reachable. */
static bool is_called_for(const struct repair *repair)
{
    return repair->failing || (text_equal(repair->remedy, "close-egress") &&
                               results_count(repair->results, STATUS_UNKNOWN) > 0);
}

static void answer(const struct visit *visit, struct repair *repair)
{
    if (!is_called_for(repair))
        return;
    FOR_EACH_IN_TABLE (offer, offers)
        if (text_equal(offer->remedy, repair->remedy)) {
            repair->summary = offer->summary;
            repair->risk = offer->risk;
        }
    if (!repair->summary)
        repair->obstacle = "--fix does not change that in a running container; fix its Dockerfile, "
                           "image or compose file";
    const struct repair *sudo = repairs_find(visit->repairs, "no-sudo");
    if (sudo && sudo->failing && text_matches(repair->remedy, "capabilities no-new-privileges"))
        repair->risk = "the container has sudo, which stops working";
    repair->chosen = repair_is_wanted(visit->request, repair);
}

static void say_nothing(const char *text)
{
    (void)text;
}

static struct container_job new_job(struct visit *visit)
{
    const struct fix_request *request = visit->request;
    return (struct container_job){.arena = visit->arena,
                                  .name = visit->name,
                                  .verify = {.policy = request->policy},
                                  .egress = request->egress,
                                  .wait_ms = WAIT_MS,
                                  .dry_run = request->dry_run,
                                  .launcher = request->options.launcher,
                                  .keeps_firewall = true,
                                  .say = say_nothing,
                                  .transcript = &visit->said};
}

static const char *describe_broken(struct arena *arena, struct regressions broken)
{
    if (broken.count == 0)
        return "verification";
    const struct regression *first = &broken.items[0];
    return arena_printf(arena, "%s: %.*s", first->name, (int)strcspn(first->message, "\n"),
                        first->message);
}

/* A command that passes says nothing about a server's sandbox. */
static bool could_show(const json_t *baseline, const struct repair *repair)
{
    return text_equal(repair->remedy, "sandbox") ? count_working(baseline, "servers") > 0
                                                 : verify_count(baseline, "ok") > 0;
}

/* Answers for the chosen ones among `remedies`, by how their job ended. */
static void conclude(struct visit *visit, const char *remedies, const struct container_job *job,
                     enum outcome outcome, const struct error *error)
{
    FOR_EACH (repair, visit->repairs) {
        if (!repair->chosen || !text_matches(repair->remedy, remedies))
            continue;
        repair->chosen = outcome == OUTCOME_DONE;
        repair->verified = repair->chosen && could_show(job->baseline.report, repair);
        if (repair->verified && text_equal(repair->remedy, "sandbox"))
            repair->summary =
                with_unproven_servers(visit->arena, repair->summary, job->baseline.report);
        if (outcome == OUTCOME_BROKEN)
            repair->refused_by = describe_broken(visit->arena, job->broken);
        if (outcome == OUTCOME_ERROR)
            repair->obstacle = text_escape(visit->arena, span_of(error->message));
    }
    visit->changes += outcome == OUTCOME_DONE && job->changed;
}

static void run_step(struct visit *visit, const char *remedy,
                     enum outcome (*run)(struct container_job *, struct error *),
                     const char *advice)
{
    if (!repairs_any_chosen(visit->repairs, remedy))
        return;
    CLEANUP(job_close) struct container_job job = new_job(visit);
    struct error error;
    conclude(visit, remedy, &job, run(&job, &error), &error);
    if (repairs_any_chosen(visit->repairs, remedy))
        repairs_find(visit->repairs, remedy)->advice = advice;
}

static void leave_out(const struct visit *visit, const char *remedy, const char *reason)
{
    if (!repairs_any_chosen(visit->repairs, remedy))
        return;
    repairs_find(visit->repairs, remedy)->chosen = false;
    repairs_find(visit->repairs, remedy)->obstacle = reason;
}

/* A plan can hold less than was asked for. */
static void compare_with_plan(struct visit *visit, const struct container_job *job)
{
    struct arena *arena = visit->arena;
    const struct plan *plan = &job->plan;
    if (!plan->read_only && !job->dry_run)
        leave_out(visit, "read-only-root",
                  plan->why_writable ? plan->why_writable : "its root is read-only already");
    if (plan->secrets.count == 0)
        leave_out(visit, "secrets",
                  "only the variables in its config are moved; fix the file that has the secret");
    if (!plan->memory && !plan->tasks && !plan->cpus)
        leave_out(visit, "limits", "it has limits on memory, tasks and CPUs, which stay");
    if (plan->kept == plan_given_capabilities(&job->original) &&
        !json_is_true(json_at(job->original.inspect, "HostConfig.Privileged")))
        leave_out(visit, "capabilities", "none of those in its config can be dropped");
    if (repairs_any_chosen(visit->repairs, "capabilities") && plan->kept)
        repairs_find(visit->repairs, "capabilities")->advice =
            arena_printf(arena, "The checks need %s.", capabilities_text(arena, plan->kept));
    if (repairs_any_chosen(visit->repairs, "secrets"))
        repairs_find(visit->repairs, "secrets")->advice = arena_printf(
            arena,
            "The agent must read %s in /run/secrets, as by 'harden-run --print-secret NAME'. The "
            "kept original still has the values, and one that is in an image needs rotation.",
            text_join(arena, moved_secret_names(arena, plan->secrets), ", "));
    if (job->changed)
        APPEND(arena, visit->request->remarks->notes,
               arena_printf(arena,
                            "'%s' was replaced, and the original is kept, stopped. To make this "
                            "permanent, use in 'docker run': %s",
                            visit->name, plan_as_flags(arena, plan)));
}

/* The remedy without which a failed job may work, or NULL. */
static const char *find_suspect(const struct visit *visit, const struct container_job *job,
                                enum outcome outcome)
{
    if (repairs_any_chosen(visit->repairs, "secrets") &&
        (outcome == OUTCOME_ERROR || job->needs_secrets))
        return "secrets";
    return outcome == OUTCOME_BROKEN && repairs_any_chosen(visit->repairs, "no-new-privileges")
               ? "no-new-privileges"
               : NULL;
}

static void replace(struct visit *visit)
{
    if (!repairs_any_chosen(visit->repairs, BY_REPLACING))
        return;
    CLEANUP(job_close) struct container_job job = new_job(visit);
    job.keeps_capabilities = !repairs_any_chosen(visit->repairs, "capabilities");
    job.allow_new_privileges = !repairs_any_chosen(visit->repairs, "no-new-privileges");
    job.keeps_limits = !repairs_any_chosen(visit->repairs, "limits");
    job.writable_root = !repairs_any_chosen(visit->repairs, "read-only-root");
    job.all_secrets = repairs_any_chosen(visit->repairs, "secrets");
    struct error error;
    size_t said_before = visit->said.count;
    enum outcome outcome = job_harden(&job, &error);
    const char *suspect = outcome == OUTCOME_DONE ? NULL : find_suspect(visit, &job, outcome);
    if (outcome == OUTCOME_DONE)
        compare_with_plan(visit, &job);
    conclude(visit, suspect ? suspect : BY_REPLACING, &job, outcome, &error);
    if (suspect) {
        job_close(&job);
        visit->said.count = said_before; /* its warnings are about a plan that was given up */
        replace(visit);
    }
}

static void remark(const struct visit *visit)
{
    struct arena *arena = visit->arena;
    struct fix_remarks *remarks = visit->request->remarks;
    if (visit->request->dry_run) {
        if (visit->said.count > 0)
            remarks->preview = arena_printf(arena, "%s\n", text_join(arena, visit->said, "\n"));
        return;
    }
    FOR_EACH (line, visit->said) {
        const char *text = *line + strspn(*line, " ");
        if (text_starts_with(text, "Warning: "))
            strings_add_once(arena, &remarks->notes, text);
    }
    for (size_t i = 0; i < visit->changes; i++)
        APPEND(arena, remarks->undo, arena_printf(arena, "harden undo %s", visit->name));
    /* One that was named by its id has another now. */
    if (visit->changes > 0)
        remarks->successor = arena_printf(arena, "container:%s", visit->name);
}

int fix_running(struct arena *arena, const struct fix_request *request, struct repairs *repairs,
                struct error *error)
{
    const char *name = request->target;
    if (text_starts_with(name, "container:"))
        name += strlen("container:");
    CLEANUP(container_close) struct container container = {0};
    if (container_find(arena, name, &container, error) < 0)
        return -1;
    struct visit visit = {arena, request, *repairs, container.name, {0}, 0};
    FOR_EACH (repair, *repairs)
        answer(&visit, repair);

    /* A read-only root would keep the launcher out, so this comes first. */
    run_step(&visit, "sandbox", job_wrap,
             "A server that runs now is sandboxed once the client starts it again. The wrapping "
             "is in the container's files, and not in its image.");
    replace(&visit);
    run_step(&visit, "close-egress", job_egress, firewall_advice(arena, visit.name));
    remark(&visit);
    return 0;
}
