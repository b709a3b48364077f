#include "hardening/verify/tools.h"

#include "formats/json_values.h"
#include "hardening/verify/mirror.h"

#include <sha2.h>
#include <string.h>

enum { NAME_WIDTH = 200, RESULT_WIDTH = 400, DESCRIPTION_WIDTH = 2000 };

/* With any NULs in it: what stands behind one must not go unseen. */
static struct span span_at(const json_t *object, const char *path)
{
    const json_t *text = json_at(object, path);
    return json_is_string(text) ? (struct span){json_string_value(text), json_string_length(text)}
                                : span_of(NULL);
}

/* Of the masked text, so that a record offers nothing to test a guess at a secret against. */
static json_t *digest_of(const struct mask *mask, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    const char *masked = mask_text(mask, span_of(text));
    char digest[SHA256_DIGEST_STRING_LENGTH];
    return json_string(SHA256Data((const uint8_t *)masked, strlen(masked), digest));
}

static void note_tool(const struct mask *mask, const json_t *tool, json_t *outcome)
{
    const char *name = mask_quote(mask, span_at(tool, "name"), NAME_WIDTH);
    json_array_append_new(json_at(outcome, "tools"), json_text(name));
    json_object_set_new(
        json_at(outcome, "definitions"), name,
        json_pack("{ss so so}", "description",
                  mask_quote(mask, span_at(tool, "description"), DESCRIPTION_WIDTH),
                  "description_sha256", digest_of(mask, json_at(tool, "description")),
                  "input_schema_sha256", digest_of(mask, json_at(tool, "inputSchema"))));
}

static bool clients_leave_out(const struct channel *channel, const json_t *tool)
{
    return channel->is_http && revision_is_stateless(channel->revision) &&
           !mirror_accepts_tool(tool);
}

int tools_list(struct session *session, json_t *outcome, struct error *error)
{
    json_auto_t *tools = session_list(session, "tools", error);
    if (!tools)
        return -1;
    size_t index = 0;
    json_t *tool = NULL;
    json_array_foreach (tools, index, tool) {
        const char *name = json_text_at(tool, "name");
        if (!name)
            return error_set(error, "it lists a tool that has no name");
        if (!json_is_object(json_at(tool, "inputSchema")))
            return error_set(error, "its tool '%s' has no inputSchema, so clients refuse the list",
                             mask_quote(&session->channel->job->mask, span_of(name), NAME_WIDTH));
        json_object_set(session->channel->tools, name, tool);
        if (!clients_leave_out(session->channel, tool))
            note_tool(&session->channel->job->mask, tool, outcome);
    }
    return 0;
}

static int refuse_unlisted(const struct channel *channel, const char *wanted, struct error *error)
{
    struct strings names = {0};
    const char *name = NULL;
    const json_t *tool = NULL;
    json_object_foreach (channel->tools, name, tool)
        APPEND(channel->job->arena, names, name);
    if (names.count == 0)
        return error_set(error, "it has no tools");
    return error_set(
        error, "it has no such tool; the nearest is '%s'",
        mask_quote(&channel->job->mask, span_of(text_nearest(wanted, names)), NAME_WIDTH));
}

/* What a model would get to read. */
static void collect_text(const json_t *result, struct buffer *text)
{
    static const char *const paths[] = {"text", "resource.text", "resource.uri", "uri", "mimeType"};
    size_t index = 0;
    const json_t *block = NULL;
    json_array_foreach (json_at(result, "content"), index, block)
        FOR_EACH_IN_TABLE (path, paths)
            if (json_text_at(block, *path))
                buffer_join(text, "\n", json_text_at(block, *path));
    AUTO_FREE char *structured =
        json_dumps(json_at(result, "structuredContent"), JSON_COMPACT | JSON_ENCODE_ANY);
    if (structured)
        buffer_join(text, "\n", structured);
}

/* The official clients turn such a result into an error, whatever it says. */
static int check_form(const json_t *tool, const json_t *result, struct error *error)
{
    const json_t *content = json_at(result, "content");
    const json_t *failed = json_at(result, "isError");
    if (content && !json_is_array(content))
        return error_set(error, "the result's content is not a list");
    if (failed && !json_is_boolean(failed) && !json_is_null(failed))
        return error_set(error, "the result's isError is neither true nor false");
    if (json_is_object(json_at(tool, "outputSchema")) && !json_is_true(failed) &&
        !json_at(result, "structuredContent"))
        return error_set(error,
                         "the tool has an outputSchema, and its result no structuredContent");
    return 0;
}

static int judge(const struct mask *mask, const json_t *result, const char *expected,
                 struct error *error)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    collect_text(result, &text);
    struct span said = span_of(buffer_text(&text));
    if (json_is_true(json_at(result, "isError")))
        return error_set(error, "the tool reported an error: %s",
                         mask_quote(mask, said, RESULT_WIDTH));
    if (expected && !strstr(said.data, expected))
        return error_set(error, "the result lacks \"%s\": %s",
                         mask_quote(mask, span_of(expected), NAME_WIDTH),
                         mask_quote(mask, said, RESULT_WIDTH));
    return 0;
}

int tools_call(struct session *session, const struct policy_call *call, struct error *error)
{
    const struct channel *channel = session->channel;
    const json_t *tool = json_object_get(channel->tools, call->tool);
    if (!tool)
        return refuse_unlisted(channel, call->tool, error);
    if (clients_leave_out(channel, tool))
        return error_set(error,
                         "the tool has an x-mcp-header that is not valid, so clients leave it out");
    json_auto_t *arguments = must_have(json_loads(call->arguments, 0, NULL));
    json_auto_t *result = session_call(session, call->tool, arguments, error);
    if (!result || check_form(tool, result, error) < 0)
        return -1;
    return judge(&channel->job->mask, result, call->expect, error);
}
