/* The MCP client configs in the container, and the servers and credentials that they declare. */
#include "scanner/secrets/findings.h"

#include "formats/document.h"
#include "formats/json_values.h"
#include "formats/mcp_config.h"
#include "scanner/mcp/traits.h"

#include <string.h>

enum { MAX_SERVERS = 1000 };

static const char claude_code_configs[] =
    "*/.mcp.json */.claude.json */.claude/* */managed-mcp.json";

/* Those in "$NAME", "${NAME:-default}", "${env:NAME}" and "{env:NAME}". */
static void add_references(struct arena *arena, const char *text, struct strings *names)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    while (text && (text = strpbrk(text, "${"))) {
        text += strspn(text, "${");
        text += text_starts_with(text, "env:") ? strlen("env:") : 0;
        APPEND(arena, *names, arena_copy(arena, text, strspn(text, letters)));
    }
}

static void add_settings(struct arena *arena, const char *name, const char *value,
                         struct strings *settings)
{
    struct strings references = {0};
    add_references(arena, value, &references);
    APPEND(arena, references, "");
    FOR_EACH (reference, references)
        APPEND(arena, *settings, arena_printf(arena, "%s=%s", name, *reference));
}

static json_t *server_to_json(struct arena *arena, struct detector *detector,
                              const struct mcp_server_entry *entry, const struct review *review)
{
    struct strings command = {0};
    struct strings variables = {0};
    struct strings settings = {0};
    struct credentials credentials = {0};
    FOR_EACH (word, entry->command) {
        APPEND(arena, command, word->value);
        add_references(arena, word->value, &variables);
        if (strchr(word->value, '$'))
            add_settings(arena, "", word->value, &settings);
    }
    FOR_EACH (variable, entry->environment) {
        APPEND(arena, variables, variable->name);
        add_references(arena, variable->value, &variables);
        add_settings(arena, variable->name, variable->value, &settings);
    }
    FOR_EACH (name, entry->passed_variables) {
        APPEND(arena, variables, name->value);
        APPEND(arena, settings, arena_printf(arena, "%s=%s", name->value, name->value));
    }
    mcp_entry_credentials(detector, arena, entry, &credentials);
    return json_pack("{so so sb sI so so so so so sb si sb so}", "name", json_text(entry->name),
                     "transport", json_text(entry->transport), "disabled", entry->disabled, "line",
                     (json_int_t)entry->line, "command", json_text_array(command), "variables",
                     json_text_array(variables), "settings", json_text_array(settings),
                     "environment_file", json_text(entry->environment_file), "credentials",
                     credentials_to_json(credentials), "opaque", review->opaque, "local_port",
                     (int)review->local_port, "contained", review_is_contained(review), "breach",
                     json_text(review->breach.holds == YES ? review->breach.name : NULL));
}

static json_t *parse_config(struct arena *arena, const char *name, struct span text,
                            struct error *error)
{
    struct mcp_config config;
    if (mcp_config_read(arena, name, text, &config, error) < 0)
        return NULL;
    CLEANUP(detector_free) struct detector *detector = detector_new();
    json_t *servers = must_have(json_array());
    json_t *traits = must_have(json_array());
    FOR_EACH (entry, config.servers) {
        struct review review = review_entry(arena, entry);
        json_array_append_new(servers, server_to_json(arena, detector, entry, &review));
        traits_to_json(&review, traits);
    }
    struct review of_client = review_approvals(arena, &config);
    traits_to_json(&of_client, traits);
    return json_pack("{so so so}", "servers", servers, "traits", traits, "projects",
                     json_text_array(config.projects));
}

/* These run in the jail, which is told no path. Left to guess the format, it could take broken
 * JSON for YAML that declares nothing. */

static json_t *parse_json_config(struct arena *arena, struct span text, struct error *error)
{
    return parse_config(arena, "config.json", text, error);
}

static json_t *parse_toml_config(struct arena *arena, struct span text, struct error *error)
{
    return parse_config(arena, "config.toml", text, error);
}

static json_t *parse_yaml_config(struct arena *arena, struct span text, struct error *error)
{
    return parse_config(arena, "config.yaml", text, error);
}

/* Only for text that has been recognised as a config already. */
static json_t *parse_unnamed_config(struct arena *arena, struct span text, struct error *error)
{
    return parse_config(arena, NULL, text, error);
}

static const file_parser parsers[] = {
    [DOCUMENT_JSON] = parse_json_config,
    [DOCUMENT_TOML] = parse_toml_config,
    [DOCUMENT_YAML] = parse_yaml_config,
};

static void add_server(struct findings *findings, const json_t *entry, const struct root_path *file,
                       const char *found_at, bool of_claude_code)
{
    struct arena *arena = findings->scan->arena;
    struct server server = {
        .name = json_copy_text(arena, entry, "name"),
        .transport = json_copy_text(arena, entry, "transport"),
        .path = file->path,
        .found_at = found_at,
        .line = json_integer_at(entry, "line"),
        .disabled = json_is_true(json_at(entry, "disabled")),
        .command = json_copy_strings(arena, entry, "command"),
        .variables = json_copy_strings(arena, entry, "variables"),
        .settings = json_copy_strings(arena, entry, "settings"),
        .environment_file = json_copy_text(arena, entry, "environment_file"),
        .config_owner = file->stat.st_uid,
        .gets_all_variables = of_claude_code,
        .opaque = json_is_true(json_at(entry, "opaque")),
        .local_port = json_integer_at(entry, "local_port"),
        .contained = json_is_true(json_at(entry, "contained")),
        .breach = json_copy_text(arena, entry, "breach"),
    };
    if (findings->servers.count >= MAX_SERVERS || !server.name || !server.transport) {
        scan_doubt(findings->scan, "mcp-configs", "%s: more than the limit of %d servers",
                   file->path, MAX_SERVERS);
        return;
    }
    APPEND(arena, findings->servers, server);
    findings_add_parsed(
        findings, json_at(entry, "credentials"),
        (struct secret){.place = PLACE_MCP_CONFIG, .path = file->path, .server = server.name});
}

static void add_config(struct findings *findings, const json_t *config,
                       const struct root_path *file, const char *found_at, bool of_claude_code)
{
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(config, "servers"), index, entry)
        add_server(findings, entry, file, found_at, of_claude_code);
    traits_add_parsed(findings, json_at(config, "traits"), file->path);
}

void read_target_config(struct findings *findings)
{
    struct scan *scan = findings->scan;
    const struct root_path file = {.fd = -1, .path = scan->workload.path};
    file_parser parser = text_matches(file.path, "*.json *.jsonc *.toml *.yaml *.yml")
                             ? parsers[document_format_of(file.path, span_of(""))]
                             : parse_unnamed_config;
    struct error error;
    json_auto_t *config =
        parser_jail_parse_fd(&scan->jail, scan->file_fd, file.path, parser, &error);
    if (!config)
        findings_miss(findings, "mcp-configs", &error);
    add_config(findings, config, &file, file.path, false);
}

struct config_search {
    struct findings *findings;
    struct strings read;
};

static void read_config(struct config_search *search, const char *path, file_parser parser,
                        bool of_claude_code)
{
    struct findings *findings = search->findings;
    struct scan *scan = findings->scan;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    if (root_resolve(scan->arena, scan->root, path, &file, &error) < 0) {
        findings_miss(findings, "mcp-configs", &error);
        return;
    }
    if (root_is_null_device(&file) || strings_contain(search->read, file.path))
        return;
    APPEND(scan->arena, search->read, file.path);
    json_auto_t *config = parser_jail_parse(&scan->jail, &file, parser, &error);
    if (!config)
        findings_miss(findings, "mcp-configs", &error);

    add_config(findings, config, &file, path, of_claude_code);
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(config, "projects"), index, entry)
        add_folder(findings, json_string_value(entry));
}

/* Claude Code takes files, or JSON itself, after --mcp-config. */
static void read_configs_in_arguments(struct config_search *search, const struct process *process)
{
    struct scan *scan = search->findings->scan;
    bool expected = false;
    FOR_EACH (argument, process->arguments) {
        const char *path = expected ? *argument : NULL;
        if (text_starts_with(*argument, "--mcp-config="))
            path = *argument + strlen("--mcp-config=");
        else if (**argument == '-')
            expected = text_equal(*argument, "--mcp-config");
        if (!path || *path == '-')
            continue;
        if (*path == '{' || (*path != '/' && !process->directory))
            scan_doubt(scan, "mcp-configs", "The --mcp-config of %s is not a file that can be read",
                       process->label);
        else
            read_config(search,
                        *path == '/' ? path : path_join(scan->arena, process->directory, path),
                        parse_json_config, true);
    }
}

void find_mcp_configs(struct findings *findings)
{
    struct config_search search = {.findings = findings};
    read_config(&search, "/etc/claude-code/managed-mcp.json", parse_json_config, true);
    read_config(&search, "/etc/claude-code/managed-settings.json", parse_json_config, true);
    FOR_EACH (process, findings->scan->processes) {
        add_folder(findings, process_variable(process, "CLAUDE_CONFIG_DIR"));
        const char *codex = process_variable(process, "CODEX_HOME");
        if (process->member && text_starts_with(codex, "/"))
            read_config(&search, path_join(findings->scan->arena, codex, "config.toml"),
                        parse_toml_config, false);
        if (process->member)
            read_configs_in_arguments(&search, process);
    }
    /* A config may name more folders. */
    for (size_t i = 0; i < findings->folders.count; i++) {
        struct folder folder = findings->folders.items[i];
        struct strings paths = folder_match(findings, folder, mcp_config_patterns, "mcp-configs");
        FOR_EACH (path, paths)
            read_config(&search, *path, parsers[document_format_of(*path, span_of(""))],
                        text_matches(*path, claude_code_configs));
    }
}
