/* The rules as text. Only replies are let through by their state, so that a connection which the
 * container made earlier does not outlast the rules. */
#include "base/buffer.h"
#include "hardening/egress/ruleset.h"

/* Multicast listener reports and neighbour discovery, without which IPv6 finds no router. */
static const char *const link_upkeep[] = {"131", "133", "135", "136", "143"};
static const char *const protocols[] = {"tcp", "udp"};

static void add_nft_rule(struct arena *arena, struct buffer *text, const struct egress_rule *rule)
{
    unsigned port = rule->port;
    for (size_t i = 0; i < (port ? COUNT_OF(protocols) : 1); i++)
        buffer_printf(text, "        %s daddr %s%s %s comment \"%s\"\n",
                      rule->family == AF_INET ? "ip" : "ip6", rule->network,
                      port ? arena_printf(arena, " %s dport %u", protocols[i], port) : "",
                      rule->open ? "accept" : "goto refuse", rule->why);
}

const char *egress_as_nftables(struct arena *arena, const struct egress_rules *rules)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    /* To delete a table that is not there is an error; to declare one that is, is none. */
    buffer_append_text(&text, "table inet " EGRESS_TABLE "\ndelete table inet " EGRESS_TABLE "\n");
    if (!rules)
        return arena_strdup(arena, text.data);
    buffer_append_text(&text, "table inet " EGRESS_TABLE " {\n"
                              "    chain refuse {\n"
                              "        meta l4proto tcp reject with tcp reset\n"
                              "        drop\n"
                              "    }\n"
                              "    chain output {\n"
                              "        type filter hook output priority 0; policy accept;\n"
                              "        oifname \"lo\" accept\n"
                              "        ct state established,related ct direction reply accept\n");
    FOR_EACH_IN_TABLE (type, link_upkeep)
        buffer_printf(&text, "        icmpv6 type %s accept\n", *type);
    FOR_EACH (rule, *rules)
        add_nft_rule(arena, &text, rule);
    return arena_printf(arena, "%s    }\n}\n", text.data);
}

/* RETURN leaves the container's own rules their say. */
static void add_iptables_rule(struct arena *arena, struct buffer *text,
                              const struct egress_rule *rule)
{
    const char *start = arena_printf(arena, "-A " EGRESS_CHAIN " -d %s", rule->network);
    unsigned port = rule->port;
    const char *ports = port ? arena_printf(arena, " --dport %u", port) : "";
    if (port || !rule->open)
        buffer_printf(text, "%s -p tcp%s -j %s\n", start, ports,
                      rule->open ? "RETURN" : "REJECT --reject-with tcp-reset");
    buffer_printf(text, "%s%s%s -j %s\n", start, port ? " -p udp" : "", ports,
                  rule->open ? "RETURN" : "DROP");
}

const char *egress_as_iptables(struct arena *arena, const struct egress_rules *rules, int family,
                               bool hooked)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    /* Under --noflush, to declare a chain empties that chain alone. */
    buffer_append_text(&text, "*filter\n:" EGRESS_CHAIN " - [0:0]\n");
    if (hooked)
        buffer_append_text(&text, "-D OUTPUT -j " EGRESS_CHAIN "\n");
    if (!rules)
        return arena_printf(arena, "%s-X " EGRESS_CHAIN "\nCOMMIT\n", text.data);
    buffer_append_text(&text, "-I OUTPUT 1 -j " EGRESS_CHAIN "\n"
                              "-A " EGRESS_CHAIN " -o lo -j RETURN\n"
                              "-A " EGRESS_CHAIN " -m conntrack --ctstate ESTABLISHED,RELATED "
                              "--ctdir REPLY -j RETURN\n");
    FOR_EACH_IN_TABLE (type, link_upkeep)
        if (family == AF_INET6)
            buffer_printf(&text, "-A " EGRESS_CHAIN " -p ipv6-icmp --icmpv6-type %s -j RETURN\n",
                          *type);
    FOR_EACH (rule, *rules)
        if (rule->family == family)
            add_iptables_rule(arena, &text, rule);
    return arena_printf(arena, "%sCOMMIT\n", text.data);
}
