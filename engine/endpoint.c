#include "engine/endpoint.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static struct endpoint socket_endpoint(const char *path)
{
    return (struct endpoint){.name = path, .socket = path, .url = "http://localhost"};
}

static int add_address(struct arena *arena, const char *origin, const char *address,
                       const char *certificates, struct engine_endpoints *endpoints,
                       struct error *error)
{
    if (text_starts_with(address, "unix://")) {
        const char *path = address + strlen("unix://");
        APPEND(arena, *endpoints, socket_endpoint(*path ? path : "/var/run/docker.sock"));
        return 0;
    }
    if (text_starts_with(address, "ssh://"))
        return error_set(error, "%s is an ssh:// address; run mcpaudit on that machine", origin);
    const char *host = text_starts_with(address, "tcp://") ? address + strlen("tcp://") : address;
    host = arena_copy(arena, host, strlen(host) - text_ends_with(host, "/"));
    if (!*host || strpbrk(host, "/@"))
        return error_set(error, "%s must be unix:///PATH or tcp://HOST:PORT", origin);
    if (*host == ':')
        host = arena_printf(arena, "localhost%s", host);
    if (!text_matches(host, "*:*[0-9]"))
        host = arena_printf(arena, "%s:%d", host, certificates ? 2376 : 2375);
    const char *url = arena_printf(arena, "%s://%s", certificates ? "https" : "http", host);
    APPEND(arena, *endpoints, {.name = url, .url = url, .certificates = certificates});
    return 0;
}

static const char *docker_folder(struct arena *arena)
{
    if (variable("DOCKER_CONFIG"))
        return variable("DOCKER_CONFIG");
    return path_join(arena, variable("HOME") ? variable("HOME") : "/", ".docker");
}

static int add_variables(struct arena *arena, struct engine_endpoints *endpoints,
                         struct error *error)
{
    const char *certificates = NULL;
    if (variable("DOCKER_TLS_VERIFY") || variable("DOCKER_TLS"))
        certificates =
            variable("DOCKER_CERT_PATH") ? variable("DOCKER_CERT_PATH") : docker_folder(arena);
    const char *docker = variable("DOCKER_HOST");
    const char *podman = variable("CONTAINER_HOST");
    if (docker && add_address(arena, "DOCKER_HOST", docker, certificates, endpoints, error) < 0)
        return -1;
    return podman ? add_address(arena, "CONTAINER_HOST", podman, NULL, endpoints, error) : 0;
}

/* One that is missing or broken sets nothing. */
static int load_settings(const char *path, json_t **settings, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text;
    if (file_read(&arena, AT_FDCWD, path, 16 * MIB, &text, error) < 0)
        return error->code == EFBIG ? -1 : 0;
    *settings = json_loadb(text.data, text.size, 0, NULL);
    return 0;
}

/* Docker keeps each context in folders named by the SHA-256 of its name. */
static int add_context(struct arena *arena, struct engine_endpoints *endpoints, struct error *error)
{
    const char *folder = docker_folder(arena);
    json_auto_t *config = NULL;
    if (load_settings(path_join(arena, folder, "config.json"), &config, error) < 0)
        return -1;
    const char *name = variable("DOCKER_CONTEXT");
    if (!name)
        name = json_string_value(json_object_get(config, "currentContext"));
    if (!name || !*name || text_equal(name, "default"))
        return 0;

    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)name, strlen(name), digest);
    const char *path = arena_printf(arena, "%s/contexts/meta/%s/meta.json", folder, digest);
    json_auto_t *context = NULL;
    if (load_settings(path, &context, error) < 0)
        return -1;
    const char *address = NULL;
    if (json_unpack(context, "{s{s{ss}}}", "Endpoints", "docker", "Host", &address) < 0)
        return error_set(error, "cannot read the Docker context '%s' from %s", name, path);
    const char *certificates = arena_printf(arena, "%s/contexts/tls/%s/docker", folder, digest);
    return add_address(arena, arena_printf(arena, "the Docker context '%s'", name),
                       arena_strdup(arena, address),
                       access(certificates, F_OK) == 0 ? certificates : NULL, endpoints, error);
}

static void add_usual_sockets(struct arena *arena, struct engine_endpoints *endpoints)
{
    struct strings folders = {0};
    strings_add_once(arena, &folders, "/run");
    strings_add_once(arena, &folders, variable("XDG_RUNTIME_DIR"));
    strings_add_once(arena, &folders, arena_printf(arena, "/run/user/%u", getuid()));
    if (variable("SUDO_UID"))
        strings_add_once(arena, &folders, path_join(arena, "/run/user", variable("SUDO_UID")));

    static const char *const names[] = {"docker.sock", "podman/podman.sock"};
    FOR_EACH (folder, folders) {
        FOR_EACH_IN_TABLE (name, names) {
            const char *path = path_join(arena, *folder, *name);
            if (access(path, F_OK) == 0 || errno == EACCES)
                APPEND(arena, *endpoints, socket_endpoint(path));
        }
    }
}

int endpoints_find(struct arena *arena, struct engine_endpoints *endpoints, struct error *error)
{
    *endpoints = (struct engine_endpoints){0};
    if (add_variables(arena, endpoints, error) < 0 ||
        (endpoints->count == 0 && add_context(arena, endpoints, error) < 0))
        return -1;
    endpoints->chosen = endpoints->count > 0;
    if (!endpoints->chosen)
        add_usual_sockets(arena, endpoints);
    if (endpoints->count > 0)
        return 0;
    error_set(error, "no Docker or Podman engine is listening; start one (for Podman: "
                     "systemctl start podman.socket), set DOCKER_HOST, or use pid:N");
    error->code = ENOENT;
    return -1;
}
