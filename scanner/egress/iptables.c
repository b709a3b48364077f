#include "scanner/egress/iptables.h"

#include "base/file.h"
#include "scanner/egress/xtables.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/netfilter_ipv4/ip_tables.h>
#include <linux/netfilter_ipv6/ip6_tables.h>

#define TABLE_LIMIT (32 * MIB)

/* The two families share the layout of requests and the numbers of these flags. */
_Static_assert(sizeof(struct ipt_getinfo) == sizeof(struct ip6t_getinfo), "");
_Static_assert(sizeof(struct ipt_get_entries) == sizeof(struct ip6t_get_entries), "");
_Static_assert(IPT_INV_SRCIP == IP6T_INV_SRCIP && IPT_INV_DSTIP == IP6T_INV_DSTIP, "");
_Static_assert(IPT_INV_VIA_IN == IP6T_INV_VIA_IN && IPT_INV_VIA_OUT == IP6T_INV_VIA_OUT, "");

static const struct table_kind {
    const char *name;
    int priority;
} table_kinds[] = {
    {"raw", NF_IP_PRI_RAW},       {"mangle", NF_IP_PRI_MANGLE},     {"nat", NF_IP_PRI_NAT_DST},
    {"filter", NF_IP_PRI_FILTER}, {"security", NF_IP_PRI_SECURITY},
};

static const char *const hook_names[NF_INET_NUMHOOKS] = {"PREROUTING", "INPUT", "FORWARD", "OUTPUT",
                                                         "POSTROUTING"};

/* One rule of either family. The kernel checked its sizes and offsets when it took the table. */
struct entry {
    size_t offset, size;
    const char *matches;
    const struct xt_entry_target *target;
    const void *source, *source_mask, *destination, *destination_mask;
    const void *in, *in_mask, *out, *out_mask;
    unsigned protocol, inverted;
    bool fragments_only, is_goto;
    struct chain *starts; /* the chain that begins here, or NULL */
};

struct table {
    struct arena *arena;
    int family;
    struct ipsets *ipsets;
    struct ipt_getinfo info;
    ARRAY_OF(struct entry) entries;
};

#define SHARED_FIELDS(raw, header)                                                                 \
    .size = (raw)->next_offset, .matches = (const char *)(raw)->elems,                             \
    .target = (const void *)((const char *)(raw) + (raw)->target_offset), .source = &(header).src, \
    .source_mask = &(header).smsk, .destination = &(header).dst,                                   \
    .destination_mask = &(header).dmsk, .in = (header).iniface, .in_mask = (header).iniface_mask,  \
    .out = (header).outiface, .out_mask = (header).outiface_mask, .inverted = (header).invflags

static struct entry entry_ipv4(const struct ipt_entry *raw)
{
    return (struct entry){
        SHARED_FIELDS(raw, raw->ip),
        .protocol = raw->ip.proto,
        .fragments_only = (raw->ip.flags & IPT_F_FRAG) && !(raw->ip.invflags & IPT_INV_FRAG),
        .is_goto = raw->ip.flags & IPT_F_GOTO,
    };
}

static struct entry entry_ipv6(const struct ip6t_entry *raw)
{
    return (struct entry){
        SHARED_FIELDS(raw, raw->ipv6),
        .protocol = raw->ipv6.flags & IP6T_F_PROTO ? raw->ipv6.proto : 0,
        .is_goto = raw->ipv6.flags & IP6T_F_GOTO,
    };
}

static int compare_offset(const void *offset, const void *entry)
{
    size_t wanted = *(const size_t *)offset;
    size_t found = ((const struct entry *)entry)->offset;
    return (wanted > found) - (wanted < found);
}

static struct entry *entry_at(const struct table *table, size_t offset)
{
    if (table->entries.count == 0)
        return NULL;
    return bsearch(&offset, table->entries.items, table->entries.count, sizeof(struct entry),
                   compare_offset);
}

static bool is_standard(const struct entry *entry)
{
    return text_equal(entry->target->u.user.name, XT_STANDARD_TARGET);
}

/* Below zero a verdict, otherwise the offset to jump to. */
static int standard_verdict(const struct entry *entry)
{
    return ((const struct xt_standard_target *)entry->target)->verdict;
}

static void add_masked(const struct table *table, struct firewall_rule *rule, enum field field,
                       const void *bytes, const void *mask_bytes, bool inverted)
{
    bool is_name = field == FIELD_IN_NAME || field == FIELD_OUT_NAME;
    size_t size = is_name ? IFNAMSIZ : address_size(table->family);
    uint128 mask = number_from_bytes(mask_bytes, size);
    uint128 value = number_from_bytes(bytes, size) & mask;
    if (mask != 0 || inverted)
        rule_add_range(table->arena, rule, is_name ? "interface" : "address",
                       (struct operand){field, mask}, (struct interval){value, value}, inverted);
}

static void add_matches(const struct table *table, struct firewall_rule *rule,
                        const struct entry *entry)
{
    unsigned inverted = entry->inverted;
    add_masked(table, rule, FIELD_IN_NAME, entry->in, entry->in_mask, inverted & IPT_INV_VIA_IN);
    add_masked(table, rule, FIELD_OUT_NAME, entry->out, entry->out_mask,
               inverted & IPT_INV_VIA_OUT);
    add_masked(table, rule, FIELD_SOURCE, entry->source, entry->source_mask,
               inverted & IPT_INV_SRCIP);
    add_masked(table, rule, FIELD_DESTINATION, entry->destination, entry->destination_mask,
               inverted & IPT_INV_DSTIP);
    if (entry->protocol != 0)
        rule_add_range(table->arena, rule, "protocol", (struct operand){FIELD_PROTOCOL, ALL_BITS},
                       (struct interval){entry->protocol, entry->protocol},
                       inverted & XT_INV_PROTO);

    for (const char *at = entry->matches; at < (const char *)entry->target;) {
        const struct xt_entry_match *match = (const void *)at;
        struct span data = {(const char *)match->data, match->u.match_size - sizeof *match};
        xtables_add_match(table->arena, rule,
                          (struct xt_extension){table->family, match->u.user.name,
                                                match->u.user.revision, data, table->ipsets});
        at += match->u.match_size;
    }
}

static struct step standard_step(const struct table *table, const struct entry *entry)
{
    int verdict = standard_verdict(entry);
    const struct entry *next = verdict < 0 ? NULL : entry_at(table, (size_t)verdict);
    struct step step = {.kind = STEP_OPAQUE, .name = "verdict"};
    if (verdict == -NF_ACCEPT - 1)
        step.kind = STEP_ACCEPT;
    else if (verdict == -NF_DROP - 1)
        step.kind = STEP_DROP;
    else if (verdict == XT_RETURN)
        step.kind = STEP_RETURN;
    else if (next && next->starts)
        step = (struct step){entry->is_goto ? STEP_GOTO : STEP_JUMP, "jump", .chain = next->starts};
    return step;
}

static void add_rule(const struct table *table, struct chain *chain, const struct entry *entry)
{
    /* A rule without a target "jumps" to the next one. */
    bool only_counts =
        is_standard(entry) && standard_verdict(entry) == (int)(entry->offset + entry->size);
    if (only_counts || entry->fragments_only)
        return;

    struct firewall_rule rule = {0};
    add_matches(table, &rule, entry);
    const struct xt_entry_target *target = entry->target;
    struct span data = {(const char *)(target + 1), target->u.target_size - sizeof *target};
    if (is_standard(entry))
        APPEND(table->arena, rule, standard_step(table, entry));
    else
        xtables_add_target(table->arena, &rule,
                           (struct xt_extension){table->family, target->u.user.name,
                                                 target->u.user.revision, data, NULL});
    APPEND(table->arena, chain->rules, rule);
}

static struct chain *start_chain(const struct table *table, struct entry *entry, const char *name)
{
    entry->starts = arena_alloc(table->arena, sizeof *entry->starts);
    entry->starts->name = arena_printf(table->arena, "%.*s", XT_FUNCTION_MAXNAMELEN, name);
    return entry->starts;
}

/* A user's chain follows an ERROR entry that holds its name. */
static bool is_heading(const struct entry *entry)
{
    return text_equal(entry->target->u.user.name, XT_ERROR_TARGET);
}

static int attach_base_chains(struct table *table, struct firewall *firewall, struct error *error)
{
    const struct table_kind *kind = NULL;
    FOR_EACH_IN_TABLE (candidate, table_kinds)
        if (text_equal(candidate->name, table->info.name))
            kind = candidate;
    if (!kind)
        return error_set(error, "not a table that is understood");

    for (unsigned hook = 0; hook < NF_INET_NUMHOOKS; hook++) {
        if (!(table->info.valid_hooks & (1U << hook)))
            continue;
        struct entry *first = entry_at(table, table->info.hook_entry[hook]);
        const struct entry *policy = entry_at(table, table->info.underflow[hook]);
        if (!first || !policy || !is_standard(policy))
            return error_set(error, "changed while it was read");
        firewall_attach(table->arena, firewall,
                        (struct base_chain){start_chain(table, first, hook_names[hook]), hook,
                                            kind->priority, text_equal(kind->name, "nat"),
                                            standard_verdict(policy) == -NF_DROP - 1});
    }
    return 0;
}

static void fill_chains(const struct table *table)
{
    for (size_t i = 1; i < table->entries.count; i++) {
        struct entry *entry = &table->entries.items[i];
        if (is_heading(entry - 1))
            start_chain(table, entry, (const char *)(entry[-1].target + 1));
    }
    struct chain *chain = NULL;
    FOR_EACH (entry, table->entries) {
        chain = entry->starts ? entry->starts : chain;
        if (chain && !is_heading(entry))
            add_rule(table, chain, entry);
    }
}

int iptables_add_table(struct arena *arena, const struct legacy_table *given, struct ipsets *ipsets,
                       struct firewall *firewall, struct error *error)
{
    struct table table = {
        .arena = arena, .family = given->family, .ipsets = ipsets, .info = *given->info};
    for (size_t offset = 0; offset < table.info.size;) {
        const void *raw = (const char *)given->entries + offset;
        struct entry entry = table.family == AF_INET ? entry_ipv4(raw) : entry_ipv6(raw);
        entry.offset = offset;
        APPEND(arena, table.entries, entry);
        offset += entry.size;
    }
    if (attach_base_chains(&table, firewall, error) < 0)
        return -1;
    fill_chains(&table);
    return 0;
}

static int read_table(struct arena *arena, int family, const char *name, struct ipsets *ipsets,
                      struct firewall *firewall, struct error *error)
{
    AUTO_CLOSE int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_errno(error, "cannot open a socket");
    int level = family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    struct ipt_getinfo *info = arena_alloc(arena, sizeof *info);
    socklen_t size = sizeof *info;
    snprintf(info->name, sizeof info->name, "%s", name);
    if (getsockopt(fd, level, IPT_SO_GET_INFO, info, &size) < 0)
        return error_errno(error, "cannot be read");
    if (info->size > TABLE_LIMIT)
        return error_set(error, "larger than the limit of %zu MiB", TABLE_LIMIT / MIB);

    size = (socklen_t)sizeof(struct ipt_get_entries) + info->size;
    struct ipt_get_entries *blob = arena_alloc(arena, size);
    memcpy(blob->name, info->name, sizeof blob->name);
    blob->size = info->size;
    if (getsockopt(fd, level, IPT_SO_GET_ENTRIES, blob, &size) < 0)
        return error_errno(error, "cannot be read");
    return iptables_add_table(arena, &(struct legacy_table){family, info, blob->entrytable}, ipsets,
                              firewall, error);
}

int iptables_read(struct arena *arena, int family, struct firewall *firewall, struct error *error)
{
    const char *list = family == AF_INET ? "/proc/thread-self/net/ip_tables_names"
                                         : "/proc/thread-self/net/ip6_tables_names";
    struct span text;
    if (file_read(arena, AT_FDCWD, list, 4 * KIB, &text, error) < 0)
        return error->code == ENOENT ? 0 : -1;

    struct strings names = text_split(arena, text, "\n");
    struct ipsets ipsets = {0};
    FOR_EACH (name, names)
        if (read_table(arena, family, *name, &ipsets, firewall, error) < 0)
            return error_wrap(error, "iptables table %s", *name);
    return 0;
}
