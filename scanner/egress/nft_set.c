#include "scanner/egress/nft_ruleset.h"

#include <stdlib.h>
#include <string.h>

#include <libnftnl/expr.h>
#include <libnftnl/set.h>
#include <linux/netfilter/nf_tables.h>

/* Added in Linux 5.13, as NFT_SET_ELEM_CATCHALL. */
enum { ELEMENT_CATCHALL = 0x2 };

/* A plain interval set lists the borders between what is in it and what is not. */
struct border {
    struct nft_element element;
    bool ends;
};

struct borders {
    struct border *items;
    size_t count;
};

static void free_set(struct nftnl_set **set)
{
    nftnl_set_free(*set);
}

static bool fetch(struct nft_ruleset *ruleset, struct nft_name name, int type,
                  struct nftnl_set *set)
{
    _Static_assert((int)NFTA_SET_TABLE == NFTA_SET_ELEM_LIST_TABLE, "one request serves both");
    _Static_assert((int)NFTA_SET_NAME == NFTA_SET_ELEM_LIST_SET, "one request serves both");
    bool elements = type == NFT_MSG_GETSETELEM;
    struct netlink_request request;
    struct nlmsghdr *message = nft_start(&request, type, elements ? NLM_F_DUMP : 0, name.family);
    if (!mnl_attr_put_strz_check(message, sizeof request, NFTA_SET_TABLE, name.table) ||
        !mnl_attr_put_strz_check(message, sizeof request, NFTA_SET_NAME, name.name))
        return false;

    CLEANUP(arena_free) struct arena scratch = {0};
    struct netlink_answer answer;
    struct error ignored;
    if (netlink_ask(&scratch, ruleset->socket, message, &answer, &ignored) < 0) {
        ruleset->element_budget = 0;
        return false;
    }
    FOR_EACH (part, answer) {
        /* An element takes at least 16 bytes of a message. */
        ruleset->element_budget -= (*part)->nlmsg_len / 16;
        if (ruleset->element_budget < 0 ||
            (elements ? nftnl_set_elems_nlmsg_parse : nftnl_set_nlmsg_parse)(*part, set) < 0)
            return false;
    }
    return true;
}

static struct span copy_key(struct arena *arena, struct nftnl_set_elem *element, uint16_t type)
{
    uint32_t size = 0;
    const void *key = nftnl_set_elem_get(element, type, &size);
    return key ? (struct span){arena_copy(arena, key, size), size} : (struct span){0};
}

/* A limit or a quota on an element decides anew for each packet whether it is found. */
static bool has_state(struct nftnl_set_elem *element)
{
    uint32_t size = 0;
    const struct nftnl_expr *expression = nftnl_set_elem_get(element, NFTNL_SET_ELEM_EXPR, &size);
    return nftnl_set_elem_is_set(element, NFTNL_SET_ELEM_EXPRESSIONS) ||
           (expression && !text_equal(nftnl_expr_get_str(expression, NFTNL_EXPR_NAME), "counter"));
}

struct collection {
    struct nft_ruleset *ruleset;
    struct nft_name name;
    size_t key_size;
    struct borders borders;
};

static int collect(struct nftnl_set_elem *element, void *context)
{
    struct collection *collection = context;
    struct arena *arena = collection->ruleset->arena;
    uint32_t flags = nftnl_set_elem_is_set(element, NFTNL_SET_ELEM_FLAGS)
                         ? nftnl_set_elem_get_u32(element, NFTNL_SET_ELEM_FLAGS)
                         : 0;
    struct border border = {.ends = flags & NFT_SET_ELEM_INTERVAL_END};
    border.element.first = copy_key(arena, element, NFTNL_SET_ELEM_KEY);
    border.element.last = nftnl_set_elem_is_set(element, NFTNL_SET_ELEM_KEY_END)
                              ? copy_key(arena, element, NFTNL_SET_ELEM_KEY_END)
                              : border.element.first;
    if ((flags & ELEMENT_CATCHALL) || has_state(element) ||
        border.element.first.size != collection->key_size ||
        border.element.last.size != collection->key_size)
        return -1;

    border.element.verdict.name = "map";
    if (nftnl_set_elem_is_set(element, NFTNL_SET_ELEM_VERDICT)) {
        struct nft_name chain = collection->name;
        chain.name = nftnl_set_elem_get_str(element, NFTNL_SET_ELEM_CHAIN);
        int code = (int)nftnl_set_elem_get_u32(element, NFTNL_SET_ELEM_VERDICT);
        border.element.verdict = nft_verdict(collection->ruleset, code, chain);
    }
    APPEND(arena, collection->borders, border);
    return 0;
}

static int compare_borders(const void *left, const void *right)
{
    const struct border *a = left;
    const struct border *b = right;
    int order = memcmp(a->element.first.data, b->element.first.data, a->element.first.size);
    return order != 0 ? order : b->ends - a->ends;
}

/* Each interval runs up to the next border, or to the highest key. */
static void close_intervals(struct arena *arena, struct borders borders, size_t key_size)
{
    if (borders.count > 0)
        qsort(borders.items, borders.count, sizeof *borders.items, compare_borders);
    for (size_t i = 0; i < borders.count; i++) {
        uint128 next = i + 1 < borders.count
                           ? number_from_bytes(borders.items[i + 1].element.first.data, key_size)
                           : 0;
        char *last = arena_alloc(arena, key_size);
        number_to_bytes(next - 1, last, key_size);
        borders.items[i].element.last.data = last;
    }
}

bool nft_read_set(struct nft_ruleset *ruleset, struct nft_name name, struct nft_set *set)
{
    CLEANUP(free_set) struct nftnl_set *parsed = must_have(nftnl_set_alloc());
    if (ruleset->element_budget <= 0 || !name.name || !fetch(ruleset, name, NFT_MSG_GETSET, parsed))
        return false;
    uint32_t flags = nftnl_set_get_u32(parsed, NFTNL_SET_FLAGS);
    *set = (struct nft_set){.key_size = nftnl_set_get_u32(parsed, NFTNL_SET_KEY_LEN),
                            .has_intervals = flags & NFT_SET_INTERVAL};
    bool lists_borders = set->has_intervals && !(flags & NFT_SET_CONCAT);
    struct collection collection = {ruleset, name, set->key_size, {0}};
    if ((flags & NFT_SET_EVAL) || set->key_size == 0 ||
        (lists_borders && set->key_size > sizeof(uint128)) ||
        !fetch(ruleset, name, NFT_MSG_GETSETELEM, parsed) ||
        nftnl_set_elem_foreach(parsed, collect, &collection) < 0)
        return false;

    if (lists_borders)
        close_intervals(ruleset->arena, collection.borders, set->key_size);
    FOR_EACH (border, collection.borders)
        if (!border->ends)
            APPEND(ruleset->arena, set->elements, border->element);
    return true;
}
