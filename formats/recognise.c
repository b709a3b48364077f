#include "formats/recognise.h"

#include "formats/built_services.h"
#include "formats/dockerfile/dockerfile.h"
#include "formats/document.h"
#include "formats/inspect.h"
#include "formats/json_values.h"
#include "formats/kubernetes/kubernetes.h"
#include "formats/mcp_approvals.h"
#include "formats/seccomp_profile.h"
#include "formats/templates.h"
#include "formats/yaml.h"

#include <string.h>

static const char dockerfile_names[] = "dockerfile containerfile *.dockerfile *.containerfile";

/* What is known of a file before its kind is. */
struct sample {
    struct reading *reading;
    const char *name;         /* in lower case, without its folder */
    const struct jsonc *root; /* NULL unless the file is one sound document */
};

/* In JSON anywhere; in YAML at the start of a line. */
static bool has_key(const struct sample *sample, const char *key)
{
    if (sample->root && sample->root->type == JSONC_OBJECT)
        return jsonc_member(sample->root, key) != NULL;
    const char *text = sample->reading->text.data;
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *after = at + strlen(key);
        bool quoted = at > text && strchr("\"'", at[-1]) && *after == at[-1];
        after += quoted + strspn(after + quoted, " \t");
        if (*after == ':' && (quoted || at == text || strchr("\r\n", at[-1])))
            return true;
    }
    return false;
}

/* Its first instruction but for ARG is FROM, with the few words that FROM takes. */
static bool is_dockerfile(const struct sample *sample)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings lines = text_split(&arena, sample->reading->text, "\r\n");
    bool continued = false;
    FOR_EACH (line, lines) {
        struct strings words = text_split(&arena, span_of(text_lower(&arena, *line)), " \t");
        if (words.count == 0 || *words.items[0] == '#')
            continue;
        if (!continued && !text_equal(words.items[0], "arg"))
            return text_equal(words.items[0], "from") && words.count > 1 &&
                   (words.count == 2 || text_matches(words.items[1], "--* *{{*") ||
                    text_matches(words.items[2], "as \\\\ `"));
        continued = text_matches(words.items[words.count - 1], "*\\\\ *`");
    }
    return false;
}

static bool is_kubernetes(const struct sample *sample)
{
    struct error ignored;
    const struct yaml *documents =
        sample->root ? NULL
                     : yaml_parse_all(sample->reading->arena, sample->reading->text, &ignored);
    if (!documents)
        return has_key(sample, "apiVersion") && has_key(sample, "kind");
    FOR_EACH (document, documents->children)
        if (yaml_member(document, "apiVersion") && yaml_member(document, "kind"))
            return true;
    return false;
}

static bool is_inspect(const struct sample *sample)
{
    return has_key(sample, "HostConfig") || has_key(sample, "RepoTags");
}

static bool is_seccomp(const struct sample *sample)
{
    return has_key(sample, "defaultAction") &&
           strstr(sample->reading->text.data, "SCMP_ACT_") != NULL;
}

/* Pipelines and Symfony have `services` too, beside keys that Compose would refuse. */
static bool is_compose(const struct sample *sample)
{
    static const char service_keys[] = "image build extends privileged cap_add cap_drop "
                                       "security_opt volumes ports network_mode user env_file "
                                       "environment pid ipc userns_mode devices volumes_from "
                                       "read_only use_api_socket";
    if (!sample->root)
        return has_key(sample, "services") && strstr(sample->reading->text.data, "image:");
    FOR_EACH (member, sample->root->children)
        if (!text_matches(member->key, "services version name include networks volumes secrets "
                                       "configs models x-*"))
            return false;
    const struct jsonc *services = jsonc_member(sample->root, "services");
    const struct jsonc *included = jsonc_member(sample->root, "include");
    /* Alone it may be GitLab's, whose entries are maps or paths from the top. */
    if (!services && jsonc_is(included, JSONC_ARRAY) && included->children.count > 0)
        return text_matches(included->children.items[0].text, "*compose*.y*ml");
    if (services && services->type == JSONC_OBJECT)
        FOR_EACH (service, services->children)
            FOR_EACH (member, service->children)
                if (text_matches(member->key, service_keys))
                    return true;
    return false;
}

/* A client's settings may approve the tools of servers that another file declares. */
static bool concerns_servers(struct arena *arena, const struct mcp_config *config)
{
    return config->servers.count > 0 || mcp_approvals_read(arena, config).count > 0;
}

static bool is_mcp_config(const struct sample *sample)
{
    struct reading *reading = sample->reading;
    struct mcp_config config;
    struct error ignored;
    if (sample->root &&
        mcp_config_read(reading->arena, reading->path, reading->text, &config, &ignored) == 0)
        return concerns_servers(reading->arena, &config) || has_key(sample, "mcpServers");
    return has_key(sample, "mcpServers") || has_key(sample, "context_servers") ||
           strstr(reading->text.data, "[mcp_servers.");
}

static void add_whole_file(struct reading *reading, const char *kind)
{
    APPEND(reading->arena, reading->workloads, {.kind = kind, .path = reading->path, .line = 1});
}

/* The scanner reads its servers as it does a container's. */
static int read_mcp_config(struct reading *reading, struct error *error)
{
    struct mcp_config config;
    if (mcp_config_read(reading->arena, reading->path, reading->text, &config, error) < 0)
        return -1;
    if (concerns_servers(reading->arena, &config))
        add_whole_file(reading, "mcp-config");
    return 0;
}

static int read_seccomp(struct reading *reading, struct error *error)
{
    const struct jsonc *root = jsonc_parse(reading->arena, reading->text, error);
    if (!root)
        return -1;
    json_auto_t *document = json_from_jsonc(root);
    struct seccomp_profile profile;
    if (seccomp_profile_read(reading->arena, document, &(struct seccomp_host){0}, &profile, error) <
        0)
        return error_wrap(error, "line %zu", root->line);
    add_whole_file(reading, "seccomp");
    APPEND(
        reading->arena, reading->workloads.items[reading->workloads.count - 1].settings,
        {SETTING_SECCOMP, .value = reading->text.data, .path = reading->path, .line = root->line});
    return 0;
}

static const struct config_kind {
    const char *what, *lacks;
    bool (*fits)(const struct sample *sample);
    config_reader *read;
    const char *names;
} kinds[] = {
    {"a Dockerfile", "stages", is_dockerfile, dockerfile_read, dockerfile_names},
    {"a Kubernetes manifest", "containers", is_kubernetes, kubernetes_read, ""},
    {"a compose file", "containers", is_compose, built_services_read,
     "compose.y*ml compose.*.y*ml docker-compose*.y*ml podman-compose*.y*ml"},
    {"an engine's description", "containers", is_inspect, inspect_read, ""},
    {"a seccomp profile", "rules", is_seccomp, read_seccomp, ""},
    {"an MCP client config", "servers", is_mcp_config, read_mcp_config,
     ".mcp.json mcp.json mcp_config.json claude_desktop_config.json"},
};

static const struct config_kind *kind_by_name(const char *name)
{
    FOR_EACH_IN_TABLE (kind, kinds)
        if (text_matches(name, kind->names))
            return kind;
    return NULL;
}

bool name_may_be_config(const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *name = text_lower(&arena, path_basename(path));
    return !strchr(name, '.') ||
           text_matches(name, "*.json *.jsonc *.yaml *.yml *.toml *dockerfile* *containerfile*");
}

bool text_may_be_config(const char *path, struct span text)
{
    /* A backslash can spell any key. */
    static const char marks[] = "from apiVersion services include HostConfig SCMP_ACT_ servers "
                                "\"mcp\" extensions: mcp__ approv bypassPermissions always_allow "
                                "tool_permissions GOOSE_MODE \\";
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings words = text_split(&arena, span_of(marks), " ");
    FOR_EACH (mark, words)
        if (strcasestr(text.data, *mark))
            return true;
    return kind_by_name(text_lower(&arena, path_basename(path))) != NULL;
}

static int fail_with(int code, struct error *error)
{
    error->code = code;
    return -1;
}

static int read_as(const struct config_kind *kind, struct reading *reading, struct error *error)
{
    if (kind->read(reading, error) == 0)
        return 0;
    return text_matches(error->message, "line?*:?not?valid?YAML* line?*:?a?key?must*")
               ? blame_template(reading->text, error)
               : -1;
}

static int require_workloads(const struct config_kind *kind, const struct reading *reading,
                             struct error *error)
{
    if (reading->workloads.count > 0)
        return 0;
    if (reading->passed_over) {
        error_set(error, "%s", reading->passed_over);
        return fail_with(UNRENDERED, error);
    }
    error_set(error, "it is %s with no %s", kind->what, kind->lacks);
    return fail_with(NO_CONTAINERS, error);
}

int config_read(struct reading *reading, struct error *error)
{
    struct span text = reading->text;
    struct sample sample = {reading,
                            .name = text_lower(reading->arena, path_basename(reading->path))};
    const struct config_kind *named = kind_by_name(sample.name);
    if (strspn(text.data, " \t\r\n") == text.size) {
        error_set(error, "line 1: it is empty");
        return fail_with(named ? NO_CONTAINERS : NOT_A_CONFIG, error);
    }
    sample.root =
        document_parse(reading->arena, document_format_of(sample.name, text), text, error);
    /* Clients ignore keys that they do not know, so one document may be read as several kinds. */
    bool is_map = jsonc_is(sample.root, JSONC_OBJECT);
    const struct config_kind *found = NULL;
    FOR_EACH_IN_TABLE (kind, kinds) {
        if ((found && (!is_map || found->fits == is_dockerfile)) || !kind->fits(&sample))
            continue;
        found = kind;
        if (read_as(kind, reading, error) < 0)
            return -1;
    }
    if (!found && named && read_as(named, reading, error) < 0)
        return -1;
    if (found || named)
        return require_workloads(found ? found : named, reading, error);

    if (is_map && jsonc_member(sample.root, "schema_version") &&
        jsonc_member(sample.root, "targets"))
        error_set(error, "it declares no containers: it is a JSON report, which --merge reads");
    else if (sample.root)
        error_set(error,
                  "it declares no containers: it is not an image, Dockerfile, compose file, "
                  "manifest, MCP config, seccomp profile, container description or snapshot");
    else
        blame_template(reading->text, error);
    return fail_with(NOT_A_CONFIG, error);
}
