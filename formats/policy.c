#include "formats/policy.h"

#include "base/file.h"
#include "formats/policy_sandbox.h"
#include "formats/yaml_json.h"

#include <fcntl.h>
#include <jansson.h>

#define MAX_FILE_SIZE MIB

/* The member, if it has that kind. One that is missing or null reads as empty. */
static const struct yaml *get_collection(const struct yaml *map, const char *key,
                                         enum yaml_kind kind, struct error *error)
{
    static const struct yaml empty = {.kind = YAML_KIND_MAP};
    const struct yaml *member = yaml_member(map, key);
    if (!member || member->kind == YAML_KIND_NULL)
        return &empty;
    if (member->kind == kind)
        return member;
    error_set(error, "line %zu: '%s' takes %s", member->line, key,
              kind == YAML_KIND_MAP ? "keys and values" : "a list");
    return NULL;
}

static int get_required_text(const struct yaml *map, const char *key, const char **text,
                             struct error *error)
{
    if (yaml_get_text(map, key, text, error) < 0)
        return -1;
    return *text && **text ? 0 : error_set(error, "line %zu: a check needs a '%s'", map->line, key);
}

static int read_call(struct arena *arena, const struct yaml *node, struct policy_call *call,
                     struct error *error)
{
    if (yaml_expect_keys(node, "tool arguments expect", error) < 0 ||
        get_required_text(node, "tool", &call->tool, error) < 0 ||
        yaml_get_text(node, "expect", &call->expect, error) < 0)
        return -1;
    const struct yaml *arguments = get_collection(node, "arguments", YAML_KIND_MAP, error);
    if (!arguments)
        return -1;
    json_auto_t *object = yaml_to_json(arguments);
    AUTO_FREE char *text = must_have(json_dumps(object, JSON_COMPACT));
    call->arguments = arena_strdup(arena, text);
    return 0;
}

static int read_server(struct arena *arena, const struct yaml *node, struct policy *policy,
                       struct error *error)
{
    static const char KEYS[] =
        "checks " POLICY_GRANT_KEYS " profile backend accept secrets sandbox reason";
    if (yaml_expect_keys(node, KEYS, error) < 0)
        return -1;
    const struct yaml *checks = get_collection(node, "checks", YAML_KIND_LIST, error);
    if (!checks)
        return -1;
    struct policy_server server = {.name = node->key, .line = node->line, .node = node};
    FOR_EACH (check, checks->children) {
        struct policy_call call = {0};
        if (read_call(arena, check, &call, error) < 0)
            return -1;
        APPEND(arena, server.calls, call);
    }
    APPEND(arena, policy->servers, server);
    return 0;
}

static int read_command(struct arena *arena, const struct yaml *node, struct policy *policy,
                        struct error *error)
{
    struct policy_command command = {0};
    const char *terminal = "false";
    if (yaml_expect_keys(node, "name run terminal expect", error) < 0 ||
        get_required_text(node, "name", &command.name, error) < 0 ||
        !get_collection(node, "run", YAML_KIND_LIST, error) ||
        yaml_get_list(arena, node, "run", &command.run, error) < 0 ||
        yaml_get_text(node, "terminal", &terminal, error) < 0 ||
        yaml_get_text(node, "expect", &command.expect, error) < 0)
        return -1;
    if (command.run.count == 0)
        return error_set(error, "line %zu: a check needs a 'run', such as [sh, -c, \"...\"]",
                         node->line);
    if (!text_matches(terminal, "true false"))
        return error_set(error, "line %zu: 'terminal' is true or false",
                         yaml_member(node, "terminal")->line);
    FOR_EACH (earlier, policy->commands)
        if (text_equal(earlier->name, command.name))
            return error_set(error, "line %zu: an earlier check is named '%.64s' too", node->line,
                             command.name);
    command.terminal = text_equal(terminal, "true");
    APPEND(arena, policy->commands, command);
    return 0;
}

int policy_parse(struct arena *arena, struct span text, struct policy *policy, struct error *error)
{
    *policy = (struct policy){0};
    const char *version = "1";
    const struct yaml *root = yaml_parse(arena, text, error);
    if (!root || yaml_get_text(root, "version", &version, error) < 0)
        return -1;
    if (!text_equal(version, "1"))
        return error_set(error, "line %zu: this harden reads policies of version 1 only",
                         yaml_member(root, "version")->line);
    if (yaml_expect_keys(root, "version servers checks profiles proxy", error) < 0)
        return -1;

    const struct yaml *servers = get_collection(root, "servers", YAML_KIND_MAP, error);
    const struct yaml *checks = get_collection(root, "checks", YAML_KIND_LIST, error);
    policy->profiles = get_collection(root, "profiles", YAML_KIND_MAP, error);
    policy->proxy = yaml_member(root, "proxy");
    if (!servers || !checks || !policy->profiles)
        return -1;
    FOR_EACH (server, servers->children)
        if (read_server(arena, server, policy, error) < 0)
            return -1;
    FOR_EACH (check, checks->children)
        if (read_command(arena, check, policy, error) < 0)
            return -1;
    return 0;
}

int policy_read(struct arena *arena, const char *path, struct policy *policy, struct error *error)
{
    struct span text;
    if (file_read(arena, AT_FDCWD, path, MAX_FILE_SIZE, &text, error) < 0)
        return -1;
    return policy_parse(arena, text, policy, error) < 0 ? error_wrap(error, "%s", path) : 0;
}

const struct policy_server *policy_server(const struct policy *policy, const char *name)
{
    FOR_EACH (server, policy->servers)
        if (text_equal(server->name, name))
            return server;
    return NULL;
}
