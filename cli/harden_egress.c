/* The options of `harden egress`. */
#include "cli/harden.h"
#include "cli/settings.h"
#include "hardening/container/firewall.h"
#include "hardening/container/job.h"
#include "scanner/egress/resolvers.h"

#include <stdio.h>

static const char help[] =
    "Usage: harden egress NAME [OPTION]...\n"
    "Close cloud metadata, private ranges, its neighbours and the host to a running container.\n"
    "An ENTRY is ADDRESS[/PREFIX][:PORT], such as 192.0.2.7:443 or [2001:db8::/32]:443.\n\n"
    "      --dry-run            only print the rules\n"
    "      --allow ENTRY        keep that open, and close the rest of the internet; repeatable\n"
    "      --except ENTRY       keep that open, and close no more; repeatable\n"
    "      --dns ADDRESS        a resolver that its resolv.conf does not show; repeatable\n"
    "      --backend NAME       nftables or iptables (default: nftables, if nft is installed)\n"
    "      --policy FILE        the tool calls and commands to check (default ./harden.yaml)\n"
    "      --mcp-config PATH    the client's config in the container (default: search for it)\n"
    "      --user USER          whom to check as (default: the container's user)\n"
    "      --timeout SECONDS    for each server and command\n"
    "      --watch              keep running, and put the recorded rules back at each start\n"
    "      --unit               print a systemd unit that does so\n"
    "  -h, --help\n";

struct choices {
    bool help, watch, unit;
};

static int parse(char **arguments, struct container_job *job, struct choices *choices,
                 struct error *error)
{
    struct egress_order *order = &job->firewall;
    struct strings resolvers = {0};
    const struct option_spec options[] = {
        {"--help", 'h', .flag = &choices->help},
        {"--dry-run", .flag = &job->dry_run},
        {"--allow", .list = &order->allowed},
        {"--except", .list = &order->excepted},
        {"--dns", .list = &resolvers},
        {"--backend", .value = &order->backend},
        {"--policy", .value = &job->verify.policy},
        {"--mcp-config", .value = &job->verify.config},
        {"--user", .value = &job->verify.user},
        {"--timeout", .value = &job->verify.timeout},
        {"--watch", .flag = &choices->watch},
        {"--unit", .flag = &choices->unit},
    };
    struct strings names = {0};
    if (arguments_parse(job->arena, (struct option_table){options, COUNT_OF(options)}, arguments,
                        &names, error) < 0)
        return -1;
    if (choices->help)
        return 0;
    if (names.count != 1)
        return error_set(error, "name one container; see --help");
    job->name = names.items[0];
    if ((choices->watch || choices->unit) && arguments[2])
        return error_set(error, "--watch and --unit use the recorded rules, and no other option");
    if (order->backend && !text_matches(order->backend, "nftables iptables"))
        return error_set(error, "unknown back end '%.64s'; use nftables or iptables",
                         order->backend);
    FOR_EACH (resolver, resolvers) {
        const char *entry = resolver_entry(job->arena, *resolver);
        if (!entry)
            return error_set(error, "--dns takes one address, with no port and not on loopback");
        APPEND(job->arena, order->excepted, entry);
    }
    return 0;
}

int harden_egress(struct arena *arena, char **arguments, struct error *error)
{
    struct settings settings = {0};
    CLEANUP(job_close)
    struct container_job job = {.arena = arena, .egress = &settings.egress, .say = harden_say};
    struct choices choices = {0};
    if (parse(arguments, &job, &choices, error) < 0)
        return -1;
    if (choices.help) {
        fputs(help, stdout);
        return HARDEN_DONE;
    }
    if (choices.watch)
        return firewall_watch(job.name, harden_say, error);
    if (choices.unit) {
        const char *unit = firewall_unit(arena, job.name, error);
        if (!unit)
            return -1;
        harden_say(unit);
        return HARDEN_DONE;
    }
    if (settings_load(arena, &(struct options){0}, &settings, error) < 0)
        return -1;
    enum outcome outcome = job_egress(&job, error);
    if (outcome == OUTCOME_ERROR)
        return error_wrap(error, "cannot close the egress of '%.200s'", job.name);
    return outcome == OUTCOME_DONE ? HARDEN_DONE : HARDEN_BROKEN;
}
