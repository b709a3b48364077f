#include "hardening/verify/resolve.h"

#include "formats/json_values.h"
#include "formats/mcp_expand.h"
#include "formats/wrapped_command.h"
#include "hardening/verify/secrets.h"

#include <string.h>

struct resolution {
    const struct resolve_input *input;
    struct mcp_config config;
    struct mask mask;
    struct strings wanted;
};

static int read_known_file(void *context, struct arena *arena, const char *path,
                           struct span *content, struct error *error)
{
    struct resolution *resolution = context;
    FOR_EACH (file, resolution->input->files) {
        if (!text_equal(file->path, path))
            continue;
        *content = file->content;
        return file->problem ? error_set(error, "%s", file->problem) : 0;
    }
    strings_add_once(arena, &resolution->wanted, path);
    return error_set(error, "%s: the config refers to too many files", path);
}

/* [export] NAME=value, where the value is in quotes or ends at a comment. NULL for other lines. */
static const char *read_assignment(struct arena *arena, const char *line)
{
    line += strspn(line, " \t");
    line += text_starts_with(line, "export ") ? strlen("export ") : 0;
    int name_size = (int)strcspn(line, "=# \t");
    const char *value = line + name_size + strspn(line + name_size, " \t");
    if (name_size == 0 || *value++ != '=')
        return NULL;
    value += strspn(value, " \t");

    const char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (end) {
        value++;
    } else {
        end = strstr(value, " #") ? strstr(value, " #") : value + strlen(value);
        while (end > value && strchr(" \t", end[-1]))
            end--;
    }
    return arena_printf(arena, "%.*s=%.*s", name_size, line, (int)(end - value), value);
}

/* Those of its env file, then its own: of two with one name, the later counts. */
static int collect_variables(struct resolution *resolution, const struct mcp_launch *launch,
                             struct strings *variables, struct error *error)
{
    struct arena *arena = resolution->mask.arena;
    struct span text = span_of(NULL);
    if (launch->environment_file &&
        read_known_file(resolution, arena, launch->environment_file, &text, error) < 0)
        return -1;
    struct strings lines = text_split(arena, text, "\r\n");
    FOR_EACH (line, lines) {
        const char *variable = read_assignment(arena, *line);
        if (variable)
            APPEND(arena, *variables, variable);
    }
    FOR_EACH (variable, launch->variables)
        APPEND(arena, *variables, *variable);
    return 0;
}

/* A server can print what harden-run gives it from a file, which reports its own failures. */
static void learn_stored_values(struct resolution *resolution, struct strings command)
{
    struct arena *arena = resolution->mask.arena;
    const struct mcp_expansion home = {
        arena, .surroundings = {.environment = resolution->input->environment}};
    struct wrapped_command wrapped;
    struct error ignored;
    if (wrapped_command_read(arena, command, &wrapped, &ignored) < 0)
        return;
    FOR_EACH (setting, wrapped.stored) {
        const char *sign = strchr(*setting, '=');
        struct span value = {0};
        if (!sign || read_known_file(resolution, arena, mcp_absolute_path(&home, "/", sign + 1),
                                     &value, &ignored) < 0)
            continue;
        char *text = arena_copy(arena, value.data, value.size);
        if (text_ends_with(text, "\n"))
            text[strlen(text) - 1] = '\0';
        mask_learn(&resolution->mask, text);
    }
}

static json_t *describe_launch(struct resolution *resolution, const struct mcp_server_entry *entry,
                               struct error *error)
{
    const struct resolve_input *input = resolution->input;
    struct mask *mask = &resolution->mask;
    struct mcp_surroundings surroundings = {input->environment, input->path, read_known_file,
                                            resolution};
    struct mcp_launch launch;
    struct strings own = {0};
    if (mcp_launch_resolve(mask->arena, &resolution->config, entry, surroundings, &launch, error) <
            0 ||
        collect_variables(resolution, &launch, &own, error) < 0)
        return NULL;
    learn_from_settings(mask, own, '=');
    learn_from_settings(mask, launch.headers, ':');
    learn_from_arguments(mask, launch.command);
    learn_from_url(mask, launch.url);
    learn_stored_values(resolution, launch.command);

    json_t *variables = json_text_array(input->inherits ? launch.inherited : (struct strings){0});
    FOR_EACH (variable, own)
        json_array_append_new(variables, json_text(*variable));
    return must_have(json_pack(
        "{so so so so so so}", "command", json_text_array(launch.command), "variables", variables,
        "directory", json_text(launch.directory), "url", json_text(launch.url), "headers",
        json_text_array(launch.headers), "unset", json_text_array(launch.unset)));
}

static json_t *describe_server(struct resolution *resolution, const struct mcp_server_entry *entry)
{
    struct mask *mask = &resolution->mask;
    struct credentials found = {0};
    mcp_entry_credentials(mask->detector, mask->arena, entry, &found);
    mask_learn_all(mask, found);

    struct error error;
    json_t *server = entry->disabled ? json_pack("{sb}", "disabled", true)
                                     : describe_launch(resolution, entry, &error);
    if (!server)
        server = must_have(json_pack("{so}", "problem", json_text(error.message)));
    json_object_set_new(server, "name", json_text(entry->name));
    json_object_set_new(server, "transport", json_text(entry->transport));
    json_object_set_new(server, "origin",
                        json_text(entry->project ? entry->project : resolution->input->path));
    return server;
}

json_t *resolve_config(const struct resolve_input *input, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct resolution resolution = {.input = input, .mask = {&arena, detector, {0}}};
    if (mcp_config_read(&arena, input->path, input->text, &resolution.config, error) < 0)
        return NULL;
    json_t *servers = must_have(json_array());
    FOR_EACH (entry, resolution.config.servers)
        json_array_append_new(servers, describe_server(&resolution, entry));
    return must_have(json_pack("{so so so so}", "servers", servers, "secrets",
                               json_text_array(resolution.mask.secrets), "projects",
                               json_text_array(resolution.config.projects), "wanted",
                               json_text_array(resolution.wanted)));
}
