/* The two simple stands: a lone Dockerfile, and a lone MCP config. */
#include "hardening/fix/trial/stand.h"

#include "base/file.h"
#include "hardening/fix/trial/tool.h"
#include "hardening/paths.h"

#include <fcntl.h>
#include <unistd.h>

#define LARGEST_CONFIG (64 * MIB)

int stand_run(const struct stand *stand, json_t *body, struct unit *unit, struct error *error)
{
    struct container container = {.engine = stand->testbed->engine};
    if (testbed_create(stand->testbed, body, &container.id, error) < 0)
        return -1;
    unit->id = container.id;
    return container_act(&container, "start", NULL, error);
}

static int build(const struct stand *stand, const char *context, struct error *error)
{
    const struct testbed *testbed = stand->testbed;
    struct tool_call call = {
        .program = text_ends_with(testbed->engine.socket, "podman.sock") ? "podman" : "docker",
        .arguments = WORDS("build", "--force-rm", "--tag", testbed->name, "--label",
                           arena_printf(testbed->arena, TESTBED_LABEL "=%s", testbed->name),
                           "--file", replica_path(&testbed->replica, stand->path),
                           replica_path(&testbed->replica, context))};
    const char *host =
        arena_printf(testbed->arena, "CONTAINER_HOST=unix://%s", testbed->engine.socket);
    call.variables = (struct strings){&host, 1};
    return tool_run(testbed, call, error);
}

/* With its input open, so that a shell or a server on standard input stays. */
static int start_dockerfile(struct stand *stand, struct units *units, struct error *error)
{
    struct testbed *testbed = stand->testbed;
    const char *context = path_dirname(testbed->arena, stand->path);
    APPEND(testbed->arena, *units, {.dockerfile = stand->path});
    if (testbed->no_engine)
        return error_set(error, "%s", testbed->no_engine);
    if (replica_copy(&testbed->replica, context, false, error) < 0 ||
        build(stand, context, error) < 0)
        return -1;
    json_auto_t *body = json_pack("{ss sb}", "Image", testbed->name, "OpenStdin", true);
    return stand_run(stand, body, units->items, error);
}

const struct stand_kind dockerfile_stand = {
    .kind = "dockerfile",
    .caveat = "it ran with no options, variables or mounts",
    .start = start_dockerfile,
};

/* The edited config names files that as yet only the replica has. */
static const char *redirect(const struct stand *stand, const char *text)
{
    const struct replica *replica = &stand->testbed->replica;
    struct arena *arena = replica->arena;
    FOR_EACH (edit, stand->edits) {
        const char *path = replica_origin(replica, edit->path);
        const char *written = edit->path[0] == '/' ? edit->path : path;
        if (access(path, F_OK) == 0)
            continue;
        text = text_replace(arena, text, path_with_tilde(arena, written), written);
        text = text_replace(arena, text, written, replica_path(replica, path));
    }
    return text;
}

static int start_config(struct stand *stand, struct units *units, struct error *error)
{
    struct replica *replica = &stand->testbed->replica;
    APPEND(replica->arena, *units, {.config = replica_path(replica, stand->path)});
    struct span text;
    if (replica_copy(replica, stand->path, false, error) < 0 ||
        file_read(replica->arena, AT_FDCWD, units->items->config, LARGEST_CONFIG, &text, error) < 0)
        return -1;
    const char *redirected = redirect(stand, text.data);
    return redirected == text.data ? 0
                                   : file_replace(units->items->config, span_of(redirected), error);
}

const struct stand_kind config_stand = {
    .kind = "mcp-config",
    .caveat = "its servers ran on this machine, without their client",
    .start = start_config,
};
