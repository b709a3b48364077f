/* The target for netlink's answers: nftables' chains, rules and sets, and links and routes.
 *
 * The kernel vouches for a message's form, and libnftnl ends the process on any other. What is in
 * it is a container's to choose. So the input is a script, and each line becomes a message:
 *
 *     chain NAME [HOOK PRIORITY POLICY]     rule CHAIN, and then one expression on each line
 *     set FLAGS KEY_SIZE                    element KEY [FLAGS [VERDICT [LAST_KEY]]]
 *     link, address, route or policy, and the message in hex
 *
 * A word is a number, bytes in hex, a verdict as CODE[,CHAIN], or "-" for no attribute. */
#include "tests/fuzz/targets.h"

#include "scanner/egress/links.h"
#include "scanner/egress/netlink.h"
#include "scanner/egress/nftables.h"
#include "scanner/egress/routes.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

#define NFT(message) (NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_##message)

/* No line of this length makes more than a kilobyte. */
enum { MESSAGE_SIZE = 8 * KIB, LONGEST_LINE = 200, ROOM_FOR_A_LINE = KIB };

struct script {
    struct arena *arena;
    struct netlink_answer messages; /* each has the type of the request that it answers */
    struct nlmsghdr *rule;          /* the last, and its list of expressions */
    struct nlattr *expressions;
};

static const struct script *playing;

STAND_IN(netlink_ask);
int stand_in_netlink_ask(struct arena *arena, int socket, const struct nlmsghdr *request,
                         struct netlink_answer *answer, struct error *error)
{
    (void)socket;
    bool dump = request->nlmsg_flags & NLM_F_DUMP;
    *answer = (struct netlink_answer){0};
    FOR_EACH (message, playing->messages)
        if ((*message)->nlmsg_type == request->nlmsg_type && (dump || answer->count == 0))
            APPEND(arena, *answer, (void *)arena_copy(arena, *message, (*message)->nlmsg_len));
    errno = ENOENT;
    return dump || answer->count > 0 ? 0 : error_errno(error, "netlink");
}

static struct nlmsghdr *add_message(struct script *script, uint16_t type)
{
    struct nlmsghdr *message = mnl_nlmsg_put_header(arena_alloc(script->arena, MESSAGE_SIZE));
    message->nlmsg_type = type;
    APPEND(script->arena, script->messages, message);
    return message;
}

/* Every kind has its table's name as its first attribute. */
static struct nlmsghdr *add_to_table(struct script *script, uint16_t type)
{
    struct nlmsghdr *message = add_message(script, type);
    struct nfgenmsg *fixed = mnl_nlmsg_put_extra_header(message, sizeof *fixed);
    fixed->nfgen_family = NFPROTO_INET;
    mnl_attr_put_strz(message, NFTA_TABLE_NAME, "table");
    return message;
}

static size_t decode_hex(const char *word, uint8_t bytes[LONGEST_LINE])
{
    size_t size = 0;
    for (; word[0] && word[1]; word += 2)
        bytes[size++] = (uint8_t)strtoul((char[]){word[0], word[1], '\0'}, NULL, 16);
    return size;
}

static void put_number(struct nlmsghdr *message, uint16_t type, const char *word)
{
    mnl_attr_put_u32(message, type, htonl((uint32_t)strtoll(word, NULL, 10)));
}

static void put_data(struct nlmsghdr *message, uint16_t type, const char *word, bool is_verdict)
{
    struct nlattr *data = mnl_attr_nest_start(message, type);
    if (is_verdict) {
        struct nlattr *verdict = mnl_attr_nest_start(message, NFTA_DATA_VERDICT);
        put_number(message, NFTA_VERDICT_CODE, word);
        /* libnftnl counts on a chain for a jump, and ignores it otherwise. */
        const char *comma = strchr(word, ',');
        mnl_attr_put_strz(message, NFTA_VERDICT_CHAIN, comma ? comma + 1 : "none");
        mnl_attr_nest_end(message, verdict);
    } else {
        uint8_t bytes[LONGEST_LINE] = {0};
        size_t size = decode_hex(word, bytes);
        mnl_attr_put(message, NFTA_DATA_VALUE, size > 0 && size <= NFT_DATA_VALUE_MAXLEN ? size : 1,
                     bytes);
    }
    mnl_attr_nest_end(message, data);
}

/* `form` has a letter for each attribute from the first on: n for a number, b for a byte, t for
 * text, d for data, v for a verdict, and a dot for one that takes no word. */
static void put_attributes(struct nlmsghdr *message, const char *form, struct span *words,
                           struct arena *arena)
{
    for (uint16_t type = 1; *form; type++, form++) {
        const char *word = *form == '.' ? "" : take_word(arena, words);
        if (!*word || text_equal(word, "-"))
            continue;
        if (*form == 'n')
            put_number(message, type, word);
        else if (*form == 'b')
            mnl_attr_put_u8(message, type, (uint8_t)strtoul(word, NULL, 10));
        else if (*form == 't')
            mnl_attr_put_strz(message, type, word);
        else
            put_data(message, type, word, *form == 'v');
    }
}

static void add_expression(struct script *script, const char *name, struct span *words)
{
    static const char *const forms[][2] = {
        {"bitwise", "nnnddn"}, {"byteorder", "nnnnn"}, {"cmp", "nnd"},       {"counter", ""},
        {"ct", "nnbn"},        {"fib", "nnn"},         {"immediate", "nd"},  {"limit", ""},
        {"lookup", "tnn.n"},   {"masq", ""},           {"meta", "nnn"},      {"nat", "nnnnnnn"},
        {"notrack", ""},       {"objref", "n"},        {"payload", "nnnnn"}, {"queue", ""},
        {"range", "nndd"},     {"reject", ""},         {"rt", "nn"},         {"verdict", "nv"},
    };
    struct nlmsghdr *rule = script->rule;
    FOR_EACH_IN_TABLE (form, forms) {
        if (!text_equal(name, (*form)[0]) || !rule ||
            rule->nlmsg_len > MESSAGE_SIZE - ROOM_FOR_A_LINE)
            continue;
        struct nlattr *item = mnl_attr_nest_start(rule, NFTA_LIST_ELEM);
        mnl_attr_put_strz(rule, NFTA_EXPR_NAME, text_equal(name, "verdict") ? "immediate" : name);
        struct nlattr *data = mnl_attr_nest_start(rule, NFTA_EXPR_DATA);
        put_attributes(rule, (*form)[1], words, script->arena);
        mnl_attr_nest_end(rule, data);
        mnl_attr_nest_end(rule, item);
        mnl_attr_nest_end(rule, script->expressions);
    }
}

static void add_rule(struct script *script, struct span *words)
{
    script->rule = add_to_table(script, NFT(GETRULE));
    put_attributes(script->rule, ".t", words, script->arena);
    script->expressions = mnl_attr_nest_start(script->rule, NFTA_RULE_EXPRESSIONS);
    mnl_attr_nest_end(script->rule, script->expressions);
}

static void add_chain(struct script *script, struct span *words)
{
    struct nlmsghdr *chain = add_to_table(script, NFT(GETCHAIN));
    put_attributes(chain, "..t", words, script->arena);
    if (words->size == 0)
        return;
    struct nlattr *hook = mnl_attr_nest_start(chain, NFTA_CHAIN_HOOK);
    put_attributes(chain, "nn", words, script->arena);
    mnl_attr_nest_end(chain, hook);
    put_attributes(chain, "....n.t", words, script->arena);
}

static void add_element(struct script *script, struct span *words)
{
    struct nlmsghdr *message = add_to_table(script, NFT(GETSETELEM));
    struct nlattr *list = mnl_attr_nest_start(message, NFTA_SET_ELEM_LIST_ELEMENTS);
    struct nlattr *item = mnl_attr_nest_start(message, NFTA_LIST_ELEM);
    put_attributes(message, "d.n", words, script->arena);
    put_attributes(message, ".v.......d", words, script->arena);
    mnl_attr_nest_end(message, item);
    mnl_attr_nest_end(message, list);
}

/* The kernel always sends the family's own header whole; none is longer than a link's. */
static void add_in_hex(struct script *script, uint16_t type, struct span *words)
{
    uint8_t bytes[LONGEST_LINE] = {0};
    size_t size = decode_hex(take_word(script->arena, words), bytes);
    size = size > sizeof(struct ifinfomsg) ? size : sizeof(struct ifinfomsg);
    memcpy(mnl_nlmsg_put_extra_header(add_message(script, type), size), bytes, size);
}

static void add_line(struct script *script, struct span words)
{
    static const struct {
        const char *name;
        uint16_t type;
    } in_hex[] = {{"link", RTM_GETLINK},
                  {"address", RTM_GETADDR},
                  {"route", RTM_GETROUTE},
                  {"policy", RTM_GETRULE}};
    const char *name = take_word(script->arena, &words);
    FOR_EACH_IN_TABLE (kind, in_hex)
        if (text_equal(name, kind->name))
            add_in_hex(script, kind->type, &words);
    if (text_equal(name, "chain"))
        add_chain(script, &words);
    else if (text_equal(name, "rule"))
        add_rule(script, &words);
    else if (text_equal(name, "set"))
        put_attributes(add_to_table(script, NFT(GETSET)), "..n.n", &words, script->arena);
    else if (text_equal(name, "element"))
        add_element(script, &words);
    else
        add_expression(script, name, &words);
}

static void check_routes(struct arena *arena)
{
    struct netns netns = {.arena = arena, .route_socket = -1};
    struct error error;
    if (links_read(&netns, &error) < 0 || routes_read(&netns, &error) < 0)
        return;
    FOR_EACH (link, netns.links)
        REQUIRE(link->name && link_find(&netns, link->index));
    FOR_EACH (route, netns.routes)
        REQUIRE(route->addresses.first <= route->addresses.last);
}

void fuzz_netlink(struct arena *arena, struct span input)
{
    struct script script = {.arena = arena};
    add_to_table(&script, NFT(GETGEN));
    add_to_table(&script, NFT(GETTABLE));
    while (input.size > 0) {
        struct span line = span_of(take_line(arena, &input));
        if (line.size <= LONGEST_LINE)
            add_line(&script, line);
    }
    playing = &script;
    check_routes(arena);
    static const int families[] = {AF_INET, AF_INET6};
    FOR_EACH_IN_TABLE (family, families) {
        struct firewall firewall = {0};
        struct error error;
        REQUIRE(nftables_read(arena, *family, &firewall, &error) == 0);
        check_firewall(&firewall, *family);
    }
    playing = NULL;
}
