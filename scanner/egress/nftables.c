#include "scanner/egress/nftables.h"

#include "base/file.h"
#include "scanner/egress/modules.h"
#include "scanner/egress/nft_ruleset.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include <libnftnl/chain.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

enum { ELEMENT_LIMIT = 100000, BASE_CHAIN_LIMIT = 4096, ATTEMPTS = 3 };

struct nlmsghdr *nft_start(struct netlink_request *request, int type, uint16_t flags,
                           uint32_t family)
{
    const struct nfgenmsg fixed = {.nfgen_family = (uint8_t)family, .version = NFNETLINK_V0};
    return netlink_start(request, (uint16_t)(NFNL_SUBSYS_NFTABLES << 8 | type), flags, &fixed,
                         sizeof fixed);
}

static int ask(const struct nft_ruleset *ruleset, int type, uint16_t flags,
               struct netlink_answer *answer, struct error *error)
{
    struct netlink_request request;
    return netlink_ask(ruleset->arena, ruleset->socket,
                       nft_start(&request, type, flags, NFPROTO_UNSPEC), answer, error);
}

static const struct nlattr *attribute_of(const struct nlmsghdr *message, int type)
{
    return netlink_attribute(message, sizeof(struct nfgenmsg), type);
}

static uint32_t number_of(const struct nlmsghdr *message, int type)
{
    return ntohl((uint32_t)netlink_number(attribute_of(message, type), 0));
}

static struct nft_name name_of(const struct nlmsghdr *message, int table_type, int name_type)
{
    const struct nfgenmsg *fixed = mnl_nlmsg_get_payload(message);
    const char *table = netlink_text(attribute_of(message, table_type));
    const char *name = netlink_text(attribute_of(message, name_type));
    return (struct nft_name){fixed->nfgen_family, table ? table : "", name ? name : ""};
}

/* For anything that begins with a struct nft_name. */
static int compare_names(const void *left, const void *right)
{
    const struct nft_name *a = left;
    const struct nft_name *b = right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    int order = strcmp(a->table, b->table);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static void sort_by_name(void *items, size_t count, size_t size)
{
    if (count > 0)
        qsort(items, count, size, compare_names);
}

static void *find_by_name(struct nft_name name, const void *items, size_t count, size_t size)
{
    return count > 0 ? bsearch(&name, items, count, size, compare_names) : NULL;
}

/* NULL if there is none. */
static struct chain *find_chain(const struct nft_ruleset *ruleset, struct nft_name name)
{
    const struct nft_chain *found =
        find_by_name(name, ruleset->chains.items, ruleset->chains.count, sizeof *found);
    return found ? found->chain : NULL;
}

struct step nft_verdict(const struct nft_ruleset *ruleset, int code, struct nft_name chain)
{
    static const struct {
        int code;
        enum step_kind kind;
    } verdicts[] = {{NF_ACCEPT, STEP_ACCEPT},
                    {NF_DROP, STEP_DROP},
                    {NFT_RETURN, STEP_RETURN},
                    {NFT_JUMP, STEP_JUMP},
                    {NFT_GOTO, STEP_GOTO}};

    struct step step = {.kind = STEP_OPAQUE, .name = "verdict"};
    FOR_EACH_IN_TABLE (verdict, verdicts)
        if (verdict->code == code)
            step.kind = verdict->kind;
    if (step.kind == STEP_JUMP || step.kind == STEP_GOTO) {
        step.chain = chain.name ? find_chain(ruleset, chain) : NULL;
        step.kind = step.chain ? step.kind : STEP_OPAQUE;
    }
    if (code == NFT_CONTINUE)
        step = (struct step){STEP_ASSIGN, "continue", .assign = {FIELD_ZERO, FIELD_ZERO, 0, 0}};
    return step;
}

static void note_devices(struct arena *arena, struct firewall *firewall,
                         const struct nftnl_chain *parsed, struct link_chain link)
{
    /* A chain whose devices are not given by name counts for all of them. */
    link.device = "*";
    if (nftnl_chain_is_set(parsed, NFTNL_CHAIN_DEVICES)) {
        for (const char *const *name = nftnl_chain_get_array(parsed, NFTNL_CHAIN_DEVICES); *name;
             name++) {
            link.device = arena_strdup(arena, *name);
            APPEND(arena, firewall->link_chains, link);
        }
    } else if (nftnl_chain_is_set(parsed, NFTNL_CHAIN_DEV)) {
        link.device = arena_strdup(arena, nftnl_chain_get_str(parsed, NFTNL_CHAIN_DEV));
        APPEND(arena, firewall->link_chains, link);
    }
    if (text_equal(link.device, "*"))
        APPEND(arena, firewall->link_chains, link);
}

static void free_chain(struct nftnl_chain **chain)
{
    nftnl_chain_free(*chain);
}

static int attach(struct arena *arena, struct firewall *firewall, const struct nlmsghdr *message,
                  struct nft_chain chain, struct error *error)
{
    CLEANUP(free_chain) struct nftnl_chain *parsed = must_have(nftnl_chain_alloc());
    if (nftnl_chain_nlmsg_parse(message, parsed) < 0)
        return error_set(error, "chain %s is not understood", chain.name.name);
    if (firewall->base_chains.count + firewall->link_chains.count >= BASE_CHAIN_LIMIT)
        return error_set(error, "more than the limit of %d base chains", BASE_CHAIN_LIMIT);

    unsigned hook = nftnl_chain_get_u32(parsed, NFTNL_CHAIN_HOOKNUM);
    bool drops = nftnl_chain_get_u32(parsed, NFTNL_CHAIN_POLICY) == NF_DROP;
    bool is_nat = text_equal(nftnl_chain_get_str(parsed, NFTNL_CHAIN_TYPE), "nat");
    int priority = nftnl_chain_get_s32(parsed, NFTNL_CHAIN_PRIO);
    if (chain.name.family == NFPROTO_BRIDGE)
        APPEND(arena, firewall->link_chains, {chain.chain, drops, NULL});
    else if (chain.name.family == NFPROTO_NETDEV || hook == NF_INET_INGRESS)
        note_devices(arena, firewall, parsed, (struct link_chain){chain.chain, drops, NULL});
    else
        firewall_attach(arena, firewall,
                        (struct base_chain){chain.chain, hook, priority, is_nat, drops});
    return 0;
}

static bool sees_family(uint32_t table_family, int family)
{
    return table_family == NFPROTO_INET || table_family == NFPROTO_BRIDGE ||
           table_family == NFPROTO_NETDEV ||
           table_family == (family == AF_INET ? NFPROTO_IPV4 : NFPROTO_IPV6);
}

static int read_chains(struct nft_ruleset *ruleset, struct firewall *firewall, struct error *error)
{
    struct arena *arena = ruleset->arena;
    struct netlink_answer tables;
    struct netlink_answer chains;
    if (ask(ruleset, NFT_MSG_GETTABLE, NLM_F_DUMP, &tables, error) < 0 ||
        ask(ruleset, NFT_MSG_GETCHAIN, NLM_F_DUMP, &chains, error) < 0)
        return -1;

    ARRAY_OF(struct nft_name) active = {0};
    FOR_EACH (message, tables) {
        struct nft_name table = name_of(*message, NFTA_TABLE_NAME, NFTA_TABLE_UNSPEC);
        if (sees_family(table.family, ruleset->family) &&
            !(number_of(*message, NFTA_TABLE_FLAGS) & NFT_TABLE_F_DORMANT))
            APPEND(arena, active, table);
    }
    sort_by_name(active.items, active.count, sizeof *active.items);

    FOR_EACH (message, chains) {
        struct nft_name name = name_of(*message, NFTA_CHAIN_TABLE, NFTA_CHAIN_NAME);
        struct nft_name table = {name.family, name.table, ""};
        if (!find_by_name(table, active.items, active.count, sizeof table))
            continue;
        struct nft_chain chain = {name, arena_alloc(arena, sizeof(struct chain))};
        chain.chain->name = name.name;
        APPEND(arena, ruleset->chains, chain);
        if (attribute_of(*message, NFTA_CHAIN_HOOK) &&
            attach(arena, firewall, *message, chain, error) < 0)
            return -1;
    }
    sort_by_name(ruleset->chains.items, ruleset->chains.count, sizeof *ruleset->chains.items);
    return 0;
}

static int read_rules(struct nft_ruleset *ruleset, struct error *error)
{
    struct netlink_answer rules = {0};
    if (ruleset->chains.count > 0 && ask(ruleset, NFT_MSG_GETRULE, NLM_F_DUMP, &rules, error) < 0)
        return -1;
    FOR_EACH (message, rules) {
        struct nft_name name = name_of(*message, NFTA_RULE_TABLE, NFTA_RULE_CHAIN);
        struct chain *chain = find_chain(ruleset, name);
        if (!chain)
            continue;
        struct nftnl_rule *parsed = must_have(nftnl_rule_alloc());
        if (nftnl_rule_nlmsg_parse(*message, parsed) == 0) {
            nft_add_rule(ruleset, name, chain, parsed);
        } else {
            struct firewall_rule rule = {0};
            rule_add_action(ruleset->arena, &rule, "expression", STEP_OPAQUE);
            APPEND(ruleset->arena, chain->rules, rule);
        }
        nftnl_rule_free(parsed);
    }
    return 0;
}

/* The number that every change to the rule set raises, or -1. */
static int64_t read_generation(const struct nft_ruleset *ruleset, struct error *error)
{
    struct netlink_answer answer;
    if (ask(ruleset, NFT_MSG_GETGEN, 0, &answer, error) < 0)
        return -1;
    return number_of(answer.items[0], NFTA_GEN_ID);
}

int nftables_read(struct arena *arena, int family, struct firewall *firewall, struct error *error)
{
    if (module_is_unloaded("nf_tables"))
        return 0;
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
    if (fd < 0)
        return errno == EPROTONOSUPPORT ? 0 : error_errno(error, "nftables");

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct nft_ruleset ruleset = {arena, fd, family, ELEMENT_LIMIT, {0}, {0}};
        *firewall = (struct firewall){0};
        int64_t generation = read_generation(&ruleset, error);
        /* nfnetlink's answer for a subsystem that the kernel lacks. */
        if (generation < 0 && error->code == EINVAL)
            return 0;
        if (generation < 0 || read_chains(&ruleset, firewall, error) < 0 ||
            read_rules(&ruleset, error) < 0)
            return error_wrap(error, "nftables");
        if (read_generation(&ruleset, error) == generation)
            return 0;
    }
    return error_set(error, "nftables: the rules keep changing");
}
