#include "hardening/verify/channel.h"

#include <string.h>

void channel_init(struct channel *channel, const struct verify_job *job)
{
    channel->job = job;
    channel->inbox = must_have(json_array());
    channel->tools = must_have(json_object());
}

void channel_close(struct channel **channel)
{
    if (!*channel)
        return;
    if ((*channel)->close)
        (*channel)->close(*channel);
    json_decref((*channel)->inbox);
    json_decref((*channel)->tools);
    *channel = NULL;
}

/* JavaScript writes half a surrogate pair where it has cut a string, and Rust's schemas have
 * integers beyond int64_t. Clients take both, and jansson takes neither. */
static json_t *parse_leniently(struct span text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    static const char replacement[] = {'f', 'f', 'f', 'd'};
    char *copy = arena_copy(&arena, text.data, text.size);
    for (char *at = copy; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (at[1] == 'u' && strnlen(at, 6) == 6 && strchr("dD", at[2]) && at[3] >= '8')
            memcpy(at + 2, replacement, sizeof replacement);
    return json_loadb(copy, text.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
}

static bool take_message(struct channel *channel, json_t *message)
{
    return json_object_get(message, "jsonrpc") && json_array_append(channel->inbox, message) == 0;
}

bool channel_deliver(struct channel *channel, struct span text)
{
    if (!span_contains(text, "jsonrpc"))
        return false;
    json_auto_t *parsed = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    if (!parsed)
        parsed = parse_leniently(text);
    bool delivered = take_message(channel, parsed);
    for (size_t i = 0; i < json_array_size(parsed); i++)
        delivered |= take_message(channel, json_array_get(parsed, i));
    return delivered;
}

bool revision_is_stateless(const char *revision)
{
    return revision && strcmp(revision, FIRST_STATELESS_REVISION) >= 0;
}
