/* What the three parts of the nftables reader share: chains (nftables.c), the expressions of a
 * rule (nft_rule.c), and sets (nft_set.c). */
#pragma once

#include "scanner/egress/firewall.h"
#include "scanner/egress/ipset.h"
#include "scanner/egress/netlink.h"

#include <libnftnl/rule.h>

/* Names a chain or a set; with an empty `name`, a table. */
struct nft_name {
    uint32_t family; /* NFPROTO_* */
    const char *table, *name;
};

struct nft_chain {
    struct nft_name name;
    struct chain *chain;
};

struct nft_ruleset {
    struct arena *arena;
    int socket;
    int family;                        /* AF_*: an inet table is read once for each */
    int64_t element_budget;            /* how many more set elements may be read */
    ARRAY_OF(struct nft_chain) chains; /* sorted */
    struct ipsets ipsets;
};

struct nlmsghdr *nft_start(struct netlink_request *request, int type, uint16_t flags,
                           uint32_t family);

/* The step for an NF_* or NFT_* verdict. `chain` matters only to a jump. */
struct step nft_verdict(const struct nft_ruleset *ruleset, int code, struct nft_name chain);

/* Appends the rule to `chain`, which is named `name`. */
void nft_add_rule(struct nft_ruleset *ruleset, struct nft_name name, struct chain *chain,
                  struct nftnl_rule *rule);

struct nft_element {
    struct span first, last; /* keys, as they would lie in the registers */
    struct step verdict;     /* in a verdict map */
};

struct nft_set {
    size_t key_size;
    bool has_intervals;
    ARRAY_OF(struct nft_element) elements;
};

/* False for a set that cannot be read, is too large, or changes with the packets it sees. */
bool nft_read_set(struct nft_ruleset *ruleset, struct nft_name name, struct nft_set *set);
