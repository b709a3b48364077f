#include "cli/settings.h"

#include "base/file.h"
#include "formats/yaml.h"
#include "rules/standard.h"

#include <fcntl.h>
#include <sys/stat.h>

#define LOCAL_SETTINGS ".mcpaudit.yaml"
#define MISNAMED_SETTINGS ".mcpaudit.yml"
#define MAX_FILE_SIZE MIB

static int read_egress_list(struct arena *arena, const struct yaml *egress, const char *key,
                            struct egress_list *list, struct error *error)
{
    const struct yaml *node = yaml_member(egress, key);
    list->set = node != NULL;
    if (yaml_get_list(arena, egress, key, &list->entries, error) < 0)
        return -1;
    for (size_t i = 0; node && i < list->entries.count; i++)
        if (egress_check_entry(list->entries.items[i], error) < 0)
            return error_wrap(error, "line %zu",
                              node->text ? node->line : node->children.items[i].line);
    return 0;
}

static int read_egress(struct arena *arena, const struct yaml *node, struct egress_settings *egress,
                       struct error *error)
{
    if (!node)
        return 0;
    if (yaml_expect_keys(node, "metadata private internet allowed", error) < 0 ||
        read_egress_list(arena, node, "metadata", &egress->metadata, error) < 0 ||
        read_egress_list(arena, node, "private", &egress->private_ranges, error) < 0 ||
        read_egress_list(arena, node, "internet", &egress->internet, error) < 0)
        return -1;
    return read_egress_list(arena, node, "allowed", &egress->allowed, error);
}

static int read_mcp(struct arena *arena, const struct yaml *node, struct strings *runtimes,
                    struct error *error)
{
    if (node && yaml_expect_keys(node, "runtimes", error) < 0)
        return -1;
    return node ? yaml_get_list(arena, node, "runtimes", runtimes, error) : 0;
}

static int read_settings(struct arena *arena, const char *path, struct span text,
                         struct settings *settings, struct error *error)
{
    const char *version = "1";
    const char *fail_on = NULL;
    const struct yaml *root = yaml_parse(arena, text, error);
    if (!root || yaml_get_text(root, "version", &version, error) < 0)
        return -1;
    if (!text_equal(version, "1"))
        return error_set(error, "line %zu: this mcpaudit reads settings of version 1 only",
                         yaml_member(root, "version")->line);
    if (yaml_expect_keys(root, "version fail_on waivers ignore egress mcp", error) < 0 ||
        yaml_get_list(arena, root, "ignore", &settings->ignored, error) < 0 ||
        waivers_read(arena, path, yaml_member(root, "waivers"), &settings->waivers, error) < 0 ||
        yaml_get_text(root, "fail_on", &fail_on, error) < 0)
        return -1;
    if (fail_on && severity_parse(fail_on, SEVERITY_NEVER, &settings->gate.fail_on, error) < 0)
        return error_wrap(error, "line %zu", yaml_member(root, "fail_on")->line);
    if (read_mcp(arena, yaml_member(root, "mcp"), &settings->mcp_runtimes, error) < 0)
        return -1;
    return read_egress(arena, yaml_member(root, "egress"), &settings->egress, error);
}

static int choose_file(const struct options *options, const char **path, struct error *error)
{
    struct stat status;
    *path = options->config;
    /* For `self` the working directory is the container's, and so is any file in it. */
    if (*path || options->no_local_config || strings_contain(options->targets, "self"))
        return 0;
    /* Settings that were meant to count and do not could leave the gate too wide. */
    if (lstat(LOCAL_SETTINGS, &status) < 0)
        return lstat(MISNAMED_SETTINGS, &status) < 0
                   ? 0
                   : error_set(error,
                               MISNAMED_SETTINGS " is not read; rename it to " LOCAL_SETTINGS);
    *path = LOCAL_SETTINGS;
    if (stat(*path, &status) < 0)
        return error_errno(error, "%s", *path);
    return S_ISREG(status.st_mode) ? 0 : error_set(error, "%s: not a regular file", *path);
}

int settings_load(struct arena *arena, const struct options *options, struct settings *settings,
                  struct error *error)
{
    *settings = (struct settings){.gate = {SEVERITY_HIGH, options->strict},
                                  .egress = {.probe = options->probe_egress}};
    const char *path = NULL;
    struct span text;
    if (choose_file(options, &path, error) < 0 ||
        (path && file_read(arena, AT_FDCWD, path, MAX_FILE_SIZE, &text, error) < 0))
        return -1;
    if (path && read_settings(arena, path, text, settings, error) < 0)
        return error_wrap(error, "%s", path);
    /* A build step has the builder's capabilities and network, which say nothing of the image. */
    if (options->fix && !path && !options->strict && strings_contain(options->targets, "self"))
        settings->gate.fail_on = SEVERITY_NEVER;
    if (standard_of(options->profile))
        settings->gate.fail_on = SEVERITY_INFO;
    if (options->fail_on &&
        severity_parse(options->fail_on, SEVERITY_NEVER, &settings->gate.fail_on, error) < 0)
        return error_wrap(error, "--fail-on");
    return 0;
}
