/* Reads harden-run's refusals of egress. They share standard error with the server, which can forge
 * one, so each is only a wish. */
#include "hardening/learn/wishes.h"

#include <string.h>

static const char DEFAULT_PORT[] = "443";

/* Two of the reasons that harden-run gives. */
static const char NOT_LISTED[] = "it is not in the allowlist";
static const char RESOLVES_INSIDE[] = "it resolves to ";

static const char *entry_of(struct arena *arena, struct host_wish wish)
{
    if (!wish.port || text_equal(wish.port, DEFAULT_PORT))
        return wish.host;
    return arena_printf(arena, strchr(wish.host, ':') ? "[%s]:%s" : "%s:%s", wish.host, wish.port);
}

/* HOST, HOST:PORT or [ADDRESS]:PORT. */
static bool parse_destination(struct arena *arena, char *text, struct host_wish *wish)
{
    char *colon = strrchr(text, ':');
    uint64_t port = 0;
    if (colon && !(text_to_number(colon + 1, 10, &port) && port > 0 && port <= UINT16_MAX))
        return false;
    if (colon)
        *colon = '\0';
    if (text_matches(text, "\\[*]"))
        text = arena_copy(arena, text + 1, strlen(text) - 2);
    *wish = (struct host_wish){text_lower(arena, text),
                               colon ? arena_printf(arena, "%u", (unsigned)port) : NULL};
    return *text;
}

static void add_wish(struct sandbox_wishes *wishes, struct host_wish wish)
{
    FOR_EACH (known, wishes->hosts)
        if (text_equal(known->host, wish.host) &&
            (!wish.port || text_equal(known->port, wish.port)))
            return;
    if (wishes->hosts.count < MAX_WISHES)
        APPEND(wishes->veto->mask.arena, wishes->hosts, wish);
    else
        wishes->overflowed = true;
}

static void note_destination(struct sandbox_wishes *wishes, const char *destination,
                             const char *reason)
{
    const struct veto *veto = wishes->veto;
    struct arena *arena = veto->mask.arena;
    struct host_wish wish;
    if (!parse_destination(arena, arena_strdup(arena, destination), &wish))
        return;
    const char *objection = veto_host(veto, wish.host);
    if (objection)
        wishes_warn(wishes, "reach", destination, objection);
    else if (text_equal(reason, NOT_LISTED))
        add_wish(wishes, wish);
    else if (text_starts_with(reason, RESOLVES_INSIDE))
        wishes_warn(wishes, "reach", destination, reason);
    else
        wishes_note(wishes, arena_printf(arena, "the sandbox refused %s: %s", destination, reason));
    if (text_starts_with(reason, RESOLVES_INSIDE))
        strings_add_once(arena, &wishes->barred_hosts, wish.host);
}

/* Some are of no host, as "to listen" is. The tracer sees those of a socket's path. */
static void note_refusal(struct sandbox_wishes *wishes, const struct server_trial *trial,
                         const char *what, const char *reason)
{
    if (!strpbrk(what, " @/"))
        note_destination(wishes, what, reason);
    else if (*what != '/' && !trial->works)
        wishes_note(wishes, arena_printf(wishes->veto->mask.arena, "the sandbox refused %s: %s",
                                         what, reason));
}

void wishes_add_hosts(struct sandbox_wishes *wishes, const struct server_trial *trial)
{
    static const char REFUSED[] = ": refused ";
    struct arena *arena = wishes->veto->mask.arena;
    struct strings lines = text_split(arena, trial->denials.errors, "\n");
    FOR_EACH (line, lines) {
        const char *start = strstr(*line, LAUNCHER_NAME ": ");
        const char *refused = start ? strstr(start, REFUSED) : NULL;
        const char *destination = refused ? refused + strlen(REFUSED) : NULL;
        const char *end = destination ? strstr(destination, ": ") : NULL;
        if (end)
            note_refusal(wishes, trial, arena_copy(arena, destination, (size_t)(end - destination)),
                         end + strlen(": "));
    }
}

/* A lookup names no port, so the default is tried until a connection tells better. And a resolver
 * that is refused a name asks again with each search domain after it. */
static bool is_superseded(const struct sandbox_wishes *wishes, const struct host_wish *wish)
{
    FOR_EACH (other, wishes->hosts)
        if (!wish->port && other != wish && text_starts_with(wish->host, other->host) &&
            strchr(".", wish->host[strlen(other->host)]))
            return true;
    return false;
}

void wishes_grant_hosts(const struct sandbox_wishes *wishes, struct allowance *allowance)
{
    struct arena *arena = wishes->veto->mask.arena;
    allowance->egress = (struct strings){0};
    FOR_EACH (wish, wishes->hosts)
        if (!strings_contain(wishes->barred_hosts, wish->host) && !is_superseded(wishes, wish))
            strings_add_once(arena, &allowance->egress, entry_of(arena, *wish));
    strings_sort(allowance->egress);
}
