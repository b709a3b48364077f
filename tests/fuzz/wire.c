/* Targets for what a server sends: HTTP, DNS, MCP's event streams, names and addresses. */
#include "tests/fuzz/targets.h"

#include "base/destination.h"
#include "base/timestamp.h"
#include "base/upstream.h"
#include "formats/gitignore.h"
#include "hardening/proxy/message.h"
#include "hardening/proxy/url.h"
#include "hardening/verify/events.h"
#include "launcher/egress/allowlist.h"
#include "launcher/egress/dns.h"
#include "launcher/egress/hosts.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

/* Reads one message, `step` bytes at a time, and writes it anew to any `output`. False unless it
 * came to its end. */
static bool pass_on(llhttp_type_t type, struct span *input, size_t step, struct queue *output)
{
    CLEANUP(reader_free) struct reader reader = {0};
    CLEANUP(queue_clear) struct queue waiting = {0};
    struct error error;
    reader_start(&reader, type);
    enum reading state = READ_MORE;
    while (state == READ_HEAD || (state == READ_MORE && waiting.size + input->size > 0)) {
        size_t size = step < input->size ? step : input->size;
        queue_add(&waiting, (struct span){input->data, size});
        *input = (struct span){input->data + size, input->size - size};
        if (waiting.size == 0 && !reader.ended)
            return false;
        state = reader_read(&reader, &waiting, &error);
        /* As the relay does. */
        int status = reader.head.status;
        if (state == READ_HEAD && type == HTTP_RESPONSE &&
            (status < 200 || status == 204 || status == 304)) {
            reader_expect_no_body(&reader);
            reader.head.framing = NO_BODY;
        }
    }
    if (state != READ_END)
        return false;
    *input = (struct span){input->data - waiting.size, input->size + waiting.size};
    if (!output)
        return true;
    /* Writing adds up to three fields, and more than the limit could not be read back. */
    if (reader.head.fields.count + 3 > HEAD_MAX_FIELDS)
        return false;
    head_write(&reader.head, output);
    body_write(reader.head.framing, &reader.body, true, output);
    return true;
}

/* What the proxy writes is exactly one message, so nothing can be smuggled behind it. */
void fuzz_http(struct arena *arena, struct span input)
{
    (void)arena;
    llhttp_type_t type = text_starts_with(input.data, "HTTP") ? HTTP_RESPONSE : HTTP_REQUEST;
    CLEANUP(queue_clear) struct queue once = {0};
    if (!pass_on(type, &input, 1 + input.size % 64, &once))
        return;
    struct span written = queue_bytes(&once);
    REQUIRE(pass_on(type, &written, written.size, NULL) && written.size == 0);
}

void fuzz_dns(struct arena *arena, struct span input)
{
    struct dns_question question;
    if (!dns_parse(input, &question))
        return;
    REQUIRE(question.asked.size <= input.size && text_is_printable(question.name));
    uint8_t *reply = arena_alloc(arena, DNS_MESSAGE_SIZE);
    REQUIRE(dns_reply(&question, (struct address){AF_INET, 1}, reply) <= DNS_MESSAGE_SIZE);
    REQUIRE(dns_reply(&question, (struct address){0}, reply) == question.asked.size);
    REQUIRE(memcmp(reply, input.data, 2) == 0);
}

static struct span hosts_file;

__typeof__(fopen) real_fopen __asm__("__real_fopen");
STAND_IN(fopen);
FILE *stand_in_fopen(const char *path, const char *mode)
{
    return text_equal(path, "/etc/hosts") ? fmemopen((void *)hosts_file.data, hosts_file.size, "r")
                                          : real_fopen(path, mode);
}

/* Each address of a name has that name. */
void fuzz_hosts(struct arena *arena, struct span input)
{
    hosts_file = input;
    struct addresses found = hosts_addresses("a.example");
    for (size_t i = 0; i < found.count; i++)
        REQUIRE(strings_contain(hosts_names(arena, found.items[i]), "a.example"));
}

static const char *events_in(struct arena *arena, struct span input, size_t step)
{
    CLEANUP(events_free) struct events events = {0};
    CLEANUP(buffer_free) struct buffer all = {0};
    struct lines lines = {0};
    for (size_t at = 0; at < input.size; at += step) {
        buffer_append(&lines.text, input.data + at, step);
        while (events_next(&events, &lines))
            buffer_printf(&all, "%s=%s;", buffer_text(&events.type), buffer_text(&events.data));
    }
    buffer_free(&lines.text);
    return arena_strdup(arena, buffer_text(&all));
}

/* The events are the same however the bytes arrive. */
void fuzz_mcp_events(struct arena *arena, struct span input)
{
    REQUIRE(text_equal(events_in(arena, input, 1), events_in(arena, input, input.size)));
}

/* As a corporate proxy's variables, and as its reply. */
static void check_upstream(struct arena *arena, struct span input)
{
    const char *settings[] = {arena_printf(arena, "HTTPS_PROXY=%s", input.data),
                              arena_printf(arena, "NO_PROXY=a.example,%s", input.data)};
    struct upstream upstream = {0};
    struct destination to;
    struct error error;
    REQUIRE(destination_parse("b.example", 443, &to, &error) == 0);
    if (upstream_read(arena, (struct strings){settings, 2}, &upstream, &error) == 0) {
        const struct proxy *proxy = upstream_choose(&upstream, &to);
        const char *request = proxy ? proxy_request(arena, proxy, &to) : "\r\n\r\n";
        REQUIRE(text_equal(strstr(request, "\r\n\r\n"), "\r\n\r\n"));
    }
    struct proxy_reply reply = {0};
    int status = 0;
    for (size_t i = 0; i < input.size && status == 0; i++)
        status = proxy_reply_add(&reply, input.data[i]);
    REQUIRE(status <= 0 || text_starts_with(input.data, "HTTP/"));
}

void fuzz_names(struct arena *arena, struct span input)
{
    const char *escaped = text_escape(arena, input);
    REQUIRE(!strpbrk(escaped, "\033\r\n\b"));
    REQUIRE(text_equal(text_escape(arena, span_of(escaped)), escaped));
    const char *path = path_normalise(arena, input.data);
    REQUIRE(text_equal(path_normalise(arena, path), path));
    url_path_climbs(input.data);
    timestamp_seconds(input.data);
    check_upstream(arena, input);
    struct ignore_rules rules = {0};
    ignore_rules_read(arena, "/a", input, &rules);
    is_ignored(rules, "/a/b/c/d/e.txt", false);

    struct error error;
    struct endpoints endpoints;
    if (endpoints_parse(input.data, &endpoints, &error) == 0)
        REQUIRE(endpoints.addresses.first <= endpoints.addresses.last);
    struct allowlist list = {0};
    if (allowlist_add(arena, &list, input.data, &error) == 0)
        REQUIRE(list.count == 1 && text_is_printable(list.items->destination.name));
    struct destination first;
    struct destination second;
    if (destination_parse(input.data, 443, &first, &error) < 0)
        return;
    const char *written = destination_format(arena, &first);
    REQUIRE(destination_parse(written, 443, &second, &error) == 0);
    REQUIRE(text_equal(destination_format(arena, &second), written));
}
