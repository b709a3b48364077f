/* The target for the proxy's relay, behind each of its fronts. The input is what the client and the
 * host say in turn, parted by '^'. One that ends its turn with '$' closes. */
#include "tests/fuzz/targets.h"

#include "hardening/proxy/relay.h"
#include "tests/unit/relaying.h"

#include <string.h>

struct talk {
    struct relay relay;
    struct queue to_host, to_client;
    size_t requests; /* that were sent */
    bool tunnelled;
};

/* The values are those of relaying.h. An input that names one may have it quoted. */
static bool values_are_secret;

static bool shows(struct span text, const char *part)
{
    return text.size > 0 && memmem(text.data, text.size, part, strlen(part));
}

static void require_no_value(struct span text)
{
    REQUIRE(!values_are_secret || !(shows(text, "first-value") || shows(text, "second-value")));
}

PRINTF_LIKE(3) static void check_log(struct use_log *log, const char *who, const char *format, ...)
{
    (void)log;
    CLEANUP(arena_free) struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    require_no_value(span_of(arena_vprintf(&arena, format, arguments)));
    va_end(arguments);
    REQUIRE(who);
}

STAND_IN(use_log_use) __attribute__((alias("check_log")));
STAND_IN(use_log_trouble) __attribute__((alias("check_log")));

static void settle(struct talk *talk)
{
    struct relay *relay = &talk->relay;
    for (bool moved = true; moved;) {
        moved = relay_step(relay);
        /* As links.c does. */
        if (relay->state == RELAY_CONNECTING) {
            if (relay->host_spent)
                relay_forget_host(relay);
            relay_send(relay);
            talk->requests += relay->state == RELAY_ASKING;
            moved = true;
        }
        talk->tunnelled |= relay->state == RELAY_TUNNEL;
        queue_move(&talk->to_host, &relay->host.to);
        queue_move(&talk->to_client, &relay->client.to);
    }
}

static void play(struct talk *talk, struct span input)
{
    struct side *side = &talk->relay.client;
    size_t step = 1 + input.size % 64;
    for (size_t i = 0; i < input.size; i++) {
        char byte = input.data[i];
        if (byte == '$' && (i + 1 == input.size || input.data[i + 1] == '^'))
            side->ended = true;
        else if (byte != '^' && !side->ended)
            queue_add(&side->from, (struct span){&byte, 1});
        if (byte == '^' || i % step == 0)
            settle(talk);
        if (byte == '^')
            side = side == &talk->relay.client ? &talk->relay.host : &talk->relay.client;
    }
    settle(talk);
}

/* The host finds no request but those that the relay admitted, and each names that host. */
static void check_requests(struct talk *talk)
{
    CLEANUP(reader_free) struct reader reader = {0};
    struct error error;
    for (size_t count = 1; talk->to_host.size > 0; count++) {
        reader_start(&reader, HTTP_REQUEST);
        REQUIRE(count <= talk->requests);
        enum reading state = reader_read(&reader, &talk->to_host, &error);
        if (state == READ_TOO_LARGE) /* by the fields that the relay added */
            return;
        REQUIRE(state == READ_HEAD && head_count(&reader.head, "host") == 1);
        REQUIRE(text_equal(head_get(&reader.head, "host"), "api.example"));
        state = reader_read(&reader, &talk->to_host, &error);
        REQUIRE(state == READ_END || state == READ_MORE);
        if (talk->tunnelled && count == talk->requests)
            return;
    }
}

static void check_front(const struct front *front, struct secret_hosts hosts, struct span input)
{
    struct talk talk = {0};
    relay_start(&talk.relay, front, hosts);
    play(&talk, input);
    require_no_value(queue_bytes(&talk.to_client));
    REQUIRE(!values_are_secret || !shows(queue_bytes(&talk.to_host), "second-value"));
    check_requests(&talk);
    relay_free(&talk.relay);
    queue_clear(&talk.to_host);
    queue_clear(&talk.to_client);
}

void fuzz_relay(struct arena *arena, struct span input)
{
    values_are_secret = !shows(input, "first") && !shows(input, "second") && !shows(input, "value");
    CLEANUP(fronts_close) struct fronts fronts;
    fronts_open(arena, &fronts);
    check_front(&fronts.sandbox.front, (struct secret_hosts){{fronts.host}, 1}, input);
    check_front(&fronts.agent.front, (struct secret_hosts){0}, input);
}
