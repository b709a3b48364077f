/* `harden egress`: verify, put the rules in force, verify again; and on failure take them back. */
#include "formats/json_values.h"
#include "hardening/container/firewall.h"
#include "hardening/container/job.h"
#include "hardening/egress/enforce.h"

static void complete_order(struct container_job *job)
{
    struct egress_order *order = &job->firewall;
    if (!order->backend)
        order->backend = egress_default_backend();
    strings_add_each_once(job->arena, &order->closed, job->egress->metadata.entries);
    strings_add_each_once(job->arena, &order->closed, job->egress->private_ranges.entries);
    strings_add_each_once(job->arena, &order->excepted, job->egress->allowed.entries);
}

/* The whole output is then a file for nft, or one for each family of iptables-restore. */
static void say_rules(const struct container_job *job, const struct egress_rules *rules)
{
    struct arena *arena = job->arena;
    job_say(job, "# For the network namespace of '%s', never the host's. Nothing was changed.",
            job->name);
    if (text_equal(job->firewall.backend, "nftables"))
        job_say(job, "%s", egress_as_nftables(arena, rules));
    else
        job_say(job, "# iptables-restore --noflush\n%s# ip6tables-restore --noflush\n%s",
                egress_as_iptables(arena, rules, AF_INET, false),
                egress_as_iptables(arena, rules, AF_INET6, false));
}

static void say_what_is_open(const struct container_job *job, const struct egress_rules *rules)
{
    job_say(job,
            "\n'%s' is now kept from cloud metadata, private ranges, its neighbours and this "
            "machine.\nOpen: loopback, replies%s",
            job->name, job->firewall.allowed.count > 0 ? "" : ", the internet");
    FOR_EACH (rule, *rules) {
        unsigned port = rule->port;
        if (rule->open)
            job_say(job, "  %s%s (%s)", rule->network,
                    port ? arena_printf(job->arena, " port %u", port) : "", rule->why);
    }
}

static void say_ways_round(const struct container_job *job)
{
    static const struct {
        const char *capability, *way;
    } ways[] = {{"NET_ADMIN", "remove the rules"}, {"NET_RAW", "send packets past the rules"}};
    struct strings given = capability_names(job->arena, plan_given_capabilities(&job->original));
    FOR_EACH_IN_TABLE (way, ways)
        if (strings_contain(given, way->capability))
            job_say(job,
                    "Warning: the container has %s, with which its root can %s. 'harden "
                    "container %s' drops that unless it is needed.",
                    way->capability, way->way, job->name);
}

static bool is_same_order(const struct egress_order *a, const struct egress_order *b)
{
    json_auto_t *first = egress_order_to_json(a);
    json_auto_t *second = egress_order_to_json(b);
    return json_equal(first, second);
}

static enum outcome apply(struct container_job *job, const struct egress_order *before,
                          struct error *error)
{
    if (job_read_checklist(job, error) < 0 || job_verify_original(job, error) < 0)
        return OUTCOME_ERROR;
    job_say_what_is_unproven(job);
    struct change change = {.firewall = &job->firewall};
    if (journal_add(&job->journal, &job->original, change, error) < 0)
        return OUTCOME_ERROR;
    bool other_backend = before && !text_equal(before->backend, job->firewall.backend);
    bool made = egress_enforce(&job->original, &job->firewall, error) == 0 &&
                (!other_backend || egress_lift(&job->original, before->backend, error) == 0);
    enum outcome outcome = job_settle(job, made, error);
    if (outcome == OUTCOME_BROKEN)
        job_say(job, "That broke with the rules, so they were taken back. Name what it needs with "
                     "--except or --allow.");
    else if (outcome == OUTCOME_DONE && before)
        job_say(job, "These rules take the place of its earlier ones.");
    return outcome;
}

enum outcome job_egress(struct container_job *job, struct error *error)
{
    complete_order(job);
    struct egress_rules rules;
    if (job_find_container(job, error) < 0 || egress_check_possible(&job->original, error) < 0 ||
        egress_rules_make(job->arena, &job->firewall, job->original.inspect, &rules, error) < 0)
        return OUTCOME_ERROR;
    if (job->dry_run) {
        say_rules(job, &rules);
        return OUTCOME_DONE;
    }
    if (job_prepare_changes(job, error) < 0)
        return OUTCOME_ERROR;
    const struct egress_order *before = firewall_of(&job->journal, job->original.id);
    if (before && job->keeps_firewall)
        job->firewall = *before;
    enum outcome outcome = OUTCOME_DONE;
    if (!before || !is_same_order(before, &job->firewall))
        outcome = apply(job, before, error);
    else if (egress_enforce(&job->original, before, error) < 0)
        outcome = OUTCOME_ERROR;
    if (outcome != OUTCOME_DONE)
        return outcome;
    say_what_is_open(job, &rules);
    say_ways_round(job);
    job_say(job, "%s\n'harden undo %s' takes them back.", firewall_advice(job->arena, job->name),
            job->name);
    return OUTCOME_DONE;
}
