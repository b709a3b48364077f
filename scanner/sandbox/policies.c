#include "scanner/sandbox/policies.h"

#include "base/embedded.h"
#include "base/file.h"
#include "formats/json_values.h"
#include "formats/policy_sandbox.h"
#include "formats/policy_secrets.h"
#include "scanner/mcp/review.h"

#include <fcntl.h>
#include <string.h>

extern const struct embedded_file launcher_profiles[];

enum { MAX_POLICIES = 100 };

static json_t *items_to_json(struct policy_items items)
{
    json_t *list = must_have(json_array());
    FOR_EACH (item, items)
        json_array_append_new(list, json_text(item->text));
    return list;
}

static json_t *with_grants(json_t *entry, const struct policy_grants *grants)
{
    json_object_set_new(entry, "read", items_to_json(grants->read));
    json_object_set_new(entry, "write", items_to_json(grants->write));
    json_object_set_new(entry, "egress", items_to_json(grants->egress));
    json_object_set_new(entry, "hide", items_to_json(grants->hide));
    json_object_set_new(entry, "env", json_text_array(grants->variables));
    json_object_set_new(entry, "calls", json_text_array(grants->calls));
    return entry;
}

/* Only the line: an entry may name any file as its policy, and a message could quote that. */
static json_t *broken(struct arena *arena, const struct error *error)
{
    const char *line = strstr(error->message, "line ");
    size_t length = line ? strlen("line ") + strspn(line + strlen("line "), "0123456789") : 0;
    return json_pack("{ss}", "broken", line ? arena_copy(arena, line, length) : "its start");
}

static json_t *source_to_json(const char *name, const struct secret_source *source)
{
    return json_pack("{so so so}", "name", json_text(name), "variable", json_text(source->variable),
                     "file", json_text(source->file));
}

static json_t *secrets_to_json(struct policy_secrets secrets)
{
    json_t *list = must_have(json_array());
    FOR_EACH (secret, secrets)
        json_array_append_new(list, source_to_json(secret->name, &secret->source));
    return list;
}

/* None if they have an error, which stops no server. */
static json_t *routes_to_json(struct arena *arena, const struct policy *policy)
{
    json_t *list = must_have(json_array());
    struct policy_proxy proxy;
    struct error ignored;
    if (policy_proxy_read(arena, "", policy, &proxy, &ignored) == 0)
        FOR_EACH (route, proxy.routes)
            json_array_append_new(
                list, source_to_json(arena_printf(arena, "the key of the route %s", route->name),
                                     &route->source));
    return list;
}

static json_t *server_to_json(struct arena *arena, const struct policy_server *server)
{
    struct policy_sandbox sandbox;
    struct error error;
    if (policy_sandbox_read(arena, "", server, &sandbox, &error) < 0)
        return broken(arena, &error);
    size_t line = sandbox.off_reason ? yaml_member(server->node, "sandbox")->line : server->line;
    return with_grants(json_pack("{sI so so so so}", "line", (json_int_t)line, "off",
                                 json_text(sandbox.off_reason), "profile",
                                 json_text(sandbox.profile.text), "accept",
                                 json_text_array(sandbox.accepted), "secrets",
                                 secrets_to_json(sandbox.secrets)),
                       &sandbox.grants);
}

static json_t *profile_to_json(struct arena *arena, const struct yaml *node)
{
    struct policy_profile profile;
    struct error error;
    if (policy_profile_read(arena, "", node, &profile, &error) < 0)
        return broken(arena, &error);
    return with_grants(json_pack("{sI so so so so sb}", "line", (json_int_t)node->line, "extends",
                                 json_text(profile.extends.text), "commands",
                                 json_text_array(profile.commands), "packages",
                                 json_text_array(profile.packages), "runs", json_text(profile.runs),
                                 "arguments", profile.writes_arguments),
                       &profile.grants);
}

/* Runs in the jail. */
static json_t *parse_policy(struct arena *arena, struct span text, struct error *error)
{
    struct policy policy;
    if (policy_parse(arena, text, &policy, error) < 0)
        return broken(arena, error);
    json_t *servers = must_have(json_object());
    json_t *profiles = must_have(json_object());
    FOR_EACH (server, policy.servers)
        json_object_set_new(servers, server->name, server_to_json(arena, server));
    FOR_EACH (node, policy.profiles->children)
        json_object_set_new(profiles, node->key, profile_to_json(arena, node));
    return json_pack("{so so so}", "servers", servers, "profiles", profiles, "routes",
                     routes_to_json(arena, &policy));
}

json_t *policies_builtin(struct policies *policies)
{
    if (policies->builtin)
        return policies->builtin;
    policies->builtin = must_have(json_object());
    for (const struct embedded_file *file = launcher_profiles; file->name; file++) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct error ignored;
        const struct yaml *map = yaml_parse(&arena, span_of(file->text), &ignored);
        for (size_t i = 0; map && i < map->children.count; i++)
            json_object_set_new(policies->builtin, map->children.items[i].key,
                                profile_to_json(&arena, &map->children.items[i]));
    }
    return policies->builtin;
}

void policies_free(struct policies *policies)
{
    FOR_EACH (file, policies->files)
        json_decref(file->content);
    json_decref(policies->builtin);
}

static struct policy_file read_policy(struct scan *scan, struct root root, const char *inside,
                                      const char *path)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct policy_file policy = {.path = path};
    struct error error;
    json_auto_t *content = root_resolve(scan->arena, root, inside, &file, &error) < 0
                               ? NULL
                               : parser_jail_parse(&scan->jail, &file, parse_policy, &error);
    const char *line = json_text_at(content, "broken");
    if (line)
        policy.problem =
            arena_printf(scan->arena, "its policy %s has an error at %.20s", path, line);
    else if (!content)
        policy.problem = arena_printf(scan->arena, "its policy %s %s", path,
                                      root_is_absent(&error) ? "was not found" : "cannot be read");
    else
        policy.content = json_incref(content);
    policy.changed = file.stat.st_ctim;
    return policy;
}

/* The paths in a lone config are those of the machine where it will be used. */
static bool lies_beside_config(struct arena *arena, const struct wrapped_command *wrapped)
{
    FOR_EACH (config, wrapped->configs)
        if (text_equal(path_dirname(arena, *config), path_dirname(arena, wrapped->policy)))
            return true;
    return false;
}

static struct policy_file read_policy_beside(struct scan *scan, const char *path)
{
    const char *folder = path_dirname(scan->arena, path);
    AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return read_policy(scan, root_at(fd), path_join(scan->arena, "/", path_basename(path)), path);
}

struct policy_file policies_find(struct scan *scan, struct policies *policies,
                                 const struct wrapped_command *wrapped)
{
    struct arena *arena = scan->arena;
    const char *path = wrapped->policy;
    bool alone = scan->file_fd >= 0;
    if (alone && (text_equal(scan->workload.path, "-") || !lies_beside_config(arena, wrapped)))
        return (struct policy_file){.problem = "its policy is not beside the config that was read"};
    if (alone)
        path = path_normalise(
            arena, path_join(arena, path_dirname(arena, scan->workload.path), path_basename(path)));
    else if (*path != '/' || has_reference(path))
        return (struct policy_file){.problem = "its policy has no plain, absolute path"};

    FOR_EACH (file, policies->files)
        if (text_equal(file->path, path))
            return *file;
    if (policies->files.count == MAX_POLICIES)
        return (struct policy_file){.problem = "there are more than the limit of 100 policies"};
    struct policy_file file =
        alone ? read_policy_beside(scan, path) : read_policy(scan, scan->root, path, path);
    APPEND(arena, policies->files, file);
    return file;
}
