#include "scanner/helper/relay.h"

#include "engine/helper.h"
#include "formats/json_values.h"
#include "scanner/helper/order.h"
#include "scanner/helper/recording.h"

#include <poll.h>
#include <string.h>

enum { SIGN_OF_LIFE_MS = 5000, PATIENCE_MS = 300000 };
#define MAX_LINE_SIZE (64 * MIB)

struct relay {
    int socket;
    struct buffer output, errors;
    size_t searched; /* bytes of `output` that hold no line feed */
    bool ended;
};

static void relay_close(struct relay *relay)
{
    buffer_free(&relay->output);
    buffer_free(&relay->errors);
}

/* It comes from another machine, so it is checked like a file. */
static int pass_snapshot(int socket, const json_t *document, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(snapshots_free) struct snapshots snapshots = {0};
    if (snapshots_from_json(&arena, document, &snapshots, error) < 0)
        return error_wrap(error, "the helper's snapshot");
    FOR_EACH (snapshot, snapshots)
        outcome_send_snapshot(socket, *snapshot);
    return 0;
}

static int pass_line(struct relay *relay, struct span text, struct error *error)
{
    json_auto_t *line = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    const char *name = NULL;
    const char *cause = NULL;
    if (json_at(line, "snapshot"))
        return pass_snapshot(relay->socket, json_at(line, "snapshot"), error);
    if (json_text_at(line, "end"))
        return error_set(error, "%s", json_text_at(line, "end"));
    if (json_at(line, "end")) {
        relay->ended = true;
    } else if (json_text_at(line, "note")) {
        outcome_send_note(relay->socket, json_text_at(line, "note"));
    } else if (json_unpack(line, "{s[ss]}", "failure", &name, &cause) == 0) {
        error_set(error, "%s", cause);
        outcome_send_failure(relay->socket, name, error);
    } else {
        return error_set(error, "the helper printed something that mcpaudit-collect does not");
    }
    return 0;
}

static int pass_lines(struct relay *relay, struct error *error)
{
    struct buffer *output = &relay->output;
    const char *end = NULL;
    while ((end = memchr(buffer_text(output) + relay->searched, '\n',
                         output->size - relay->searched))) {
        size_t size = (size_t)(end - output->data) + 1;
        if (pass_line(relay, (struct span){output->data, size}, error) < 0)
            return -1;
        output->size -= size;
        memmove(output->data, end + 1, output->size + 1);
        relay->searched = 0;
    }
    relay->searched = output->size;
    if (output->size + relay->errors.size > MAX_LINE_SIZE)
        return error_set(error, "the helper's answer is larger than the limit of 64 MiB");
    return 0;
}

static int explain_early_end(const struct relay *relay, struct error *error)
{
    const char *said = buffer_text(&relay->errors);
    if (strcasestr(said, "exec format error"))
        return error_set(error, "the engine's machine has another processor; name an image that "
                                "has its mcpaudit-collect with --helper=IMAGE");
    return error_set(error, "the helper ended early%s%.*s", *said ? ": " : "",
                     (int)strcspn(said, "\n"), said);
}

static int converse(struct exec *streams, struct span order, int socket, struct error *error)
{
    CLEANUP(relay_close) struct relay relay = {.socket = socket};
    int64_t last_news = monotonic_ms();
    int64_t last_sign = 0;
    while (!relay.ended) {
        if (monotonic_ms() - last_sign > SIGN_OF_LIFE_MS) {
            outcome_send_sign_of_life(socket);
            last_sign = monotonic_ms();
        }
        if (order.size > 0)
            exec_send(streams, &order);
        int news = exec_receive(streams, &relay.output, &relay.errors, error);
        if (news < 0 || pass_lines(&relay, error) < 0)
            return -1;
        if (news > 0) {
            last_news = monotonic_ms();
            continue;
        }
        if (streams->closed)
            return explain_early_end(&relay, error);
        if (monotonic_ms() - last_news > PATIENCE_MS)
            return error_set(error, "the helper said nothing for 5 min");
        short events = order.size > 0 ? POLLIN | POLLOUT : POLLIN;
        poll(&(struct pollfd){.fd = streams->socket, .events = events}, 1, SIGN_OF_LIFE_MS);
    }
    return 0;
}

/* The engines are asked once more, for a container may have come or gone while the helper started.
 */
static int give_order(struct arena *arena, const struct target *target, struct helper *helper,
                      int socket, struct error *error)
{
    CLEANUP(container_close) struct container own = {.engine = helper->engine};
    CLEANUP(recording_close) struct recording recording = {0};
    if (container_inspect(arena, helper->name, &own, error) < 0 ||
        recording_make(arena, target, socket, &recording, error) < 0)
        return -1;
    json_auto_t *order = order_for(target);
    json_object_set(order, "engines", recording.engines);
    json_object_set_new(order, "helper", json_string(own.id));
    AUTO_FREE char *text = must_have(json_dumps(order, JSON_COMPACT));
    return converse(&helper->streams, span_of(arena_printf(arena, "%s\n", text)), socket, error);
}

/* Its containers get no right over the machine's namespaces, which the helper has to enter. */
static int explain_if_rootless(const struct endpoint *engine, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error ignored;
    json_auto_t *info = engine_get(engine, "/info", &ignored);
    if (strings_contain(json_strings_at(&arena, info, "SecurityOptions"), "name=rootless") ||
        json_is_true(json_at(info, "Rootless")))
        error_set(error, "a rootless engine cannot run the helper; run mcpaudit without --helper, "
                         "as root or in the engine's user namespace (podman unshare)");
    return -1;
}

int scan_through_helper(const struct target *target, int socket, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(recording_close) struct recording recording = {0};
    if (recording_make(&arena, target, socket, &recording, error) < 0)
        return -1;
    struct helper helper = {.engine = recording.first_engine,
                            .image = target->options.helper_image,
                            .capabilities = capability_names(&arena, recording.capabilities),
                            .reads_filters = target->options.loaded_seccomp};
    if (helper_start(&arena, &helper, error) < 0)
        return explain_if_rootless(&helper.engine, error);
    outcome_send_sign_of_life(socket);
    int result = give_order(&arena, target, &helper, socket, error);
    outcome_send_sign_of_life(socket);
    if (helper_remove(&helper, error) < 0)
        return -1;
    return result < 0 ? explain_if_rootless(&helper.engine, error) : 0;
}
