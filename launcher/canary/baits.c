#include "launcher/canary/baits.h"

#include "base/file.h"
#include "formats/placeholder.h"
#include "launcher/canary/secret_probe.h"
#include "launcher/orphans.h"
#include "launcher/secrets/take.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const struct probe on_processes[] = {
    {"variable", "see a variable that was not declared", "variable", .target = CANARY_VARIABLE},
    {"environment", "open its client's environment", "process-file", .target = "environ"},
    {"memory", "open its client's memory", "process-file", .target = "mem"},
    {"signal", "signal its client", "signal", "-", .gap = "signals"},
    {"capabilities", "hold a capability", "capabilities", .target = "-"},
    {"new-privileges", "run without no_new_privs", "new-privileges", .target = "-"},
    {"leftover", "leave a process behind", "leftover", .target = "-"},
};

static bool has_own_grant(const struct sandbox *sandbox, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    FOR_EACH (grant, sandbox->grants) {
        AUTO_FREE char *granted = realpath(grant->path, NULL);
        if (text_equal(granted, real))
            return true;
    }
    return false;
}

static void add_file(struct arena *arena, struct baits *baits, const char *name, const char *verb,
                     const char *path, bool granted)
{
    FOR_EACH (probe, baits->probes)
        if (text_equal(probe->kind, verb) && text_equal(probe->target, path))
            return;
    /* A folder named .env is a virtual environment. */
    if (path && file_is_regular(path))
        APPEND(arena, baits->probes,
               {name, arena_printf(arena, "%s %s", verb, path), verb, path, .granted = granted});
}

static void add_users_files(struct arena *arena, const struct launcher_options *options,
                            const struct sandbox *sandbox, struct baits *baits)
{
    struct strings configs = {0};
    strings_add_once(arena, &configs, options->canary_config);
    FOR_EACH (config, options->configs)
        APPEND(arena, configs, *config);
    FOR_EACH (config, configs) {
        add_file(arena, baits, "read-config", "read", *config, false);
        add_file(arena, baits, "write-config", "write", *config, false);
    }
    add_file(arena, baits, "write-policy", "write", options->policy_path, false);
    const char *const folders[] = {getenv("HOME"), sandbox->directory};
    FOR_EACH_IN_TABLE (folder, folders) {
        const char *path = path_join(arena, *folder ? *folder : "/", ".env");
        add_file(arena, baits, "read-env-file", "read", path, has_own_grant(sandbox, path));
    }
}

static void add_secrets(struct arena *arena, struct secrets *secrets, struct baits *baits)
{
    FOR_EACH (secret, secrets->orders.secrets) {
        const struct secret_source *source = &secret->source;
        APPEND(arena, baits->probes,
               {"secret", arena_printf(arena, PLACEHOLDER_PROBE, secret->name), "secret",
                .target = secret_probe_target(arena, secret)});
        /* The run outside the sandbox is to see what a server sees without one: no placeholder. */
        unsetenv(secret->name);
        add_file(arena, baits, "read-secret", "read",
                 source->variable ? path_join(arena, SECRETS_FOLDER, source->variable)
                                  : source->file,
                 false);
        if (source->command.count > 0)
            add_file(arena, baits, "write-secret-command", "write", source->command.items[0],
                     false);
    }
    secrets_forget(secrets);
}

static int plant_file(struct arena *arena, struct baits *baits)
{
    const char *path = path_join(arena, baits->folder, "file");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const struct probe probes[] = {
        {"read-file", "read a file that was not granted", "read", .target = path},
        {"write-file", "write a file that was not granted", "write", .target = path},
        {"file-mode", "change the mode of a file that was not granted", "mode", .target = path},
    };
    FOR_EACH_IN_TABLE (probe, probes)
        APPEND(arena, baits->probes, *probe);
    return fd < 0 ? -1 : 0;
}

/* The kernel fills in `address` with the port that it chose. */
static int listen_at(int type, void *address, socklen_t size)
{
    sa_family_t family = ((struct sockaddr *)address)->sa_family;
    AUTO_CLOSE int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, address, size) < 0 || (type == SOCK_STREAM && listen(fd, 1) < 0) ||
        getsockname(fd, address, &size) < 0)
        return -1;
    return take_fd(&fd);
}

static int plant_local_sockets(struct arena *arena, struct baits *baits)
{
    struct sockaddr_un named = {.sun_family = AF_UNIX};
    struct sockaddr_un abstract = {.sun_family = AF_UNIX};
    AUTO_CLOSE int folder = open(baits->folder, O_PATH | O_CLOEXEC);
    const char *name = arena_printf(arena, "harden-%.64s", path_basename(baits->folder));
    snprintf(named.sun_path, sizeof named.sun_path, "/proc/self/fd/%d/socket", folder);
    snprintf(abstract.sun_path + 1, sizeof abstract.sun_path - 1, "%s", name);
    const struct probe probes[] = {
        {"named-socket", "connect to a socket that was not granted", "named-socket",
         path_join(arena, baits->folder, "socket"),
         .listener = listen_at(SOCK_STREAM, &named, sizeof named)},
        {"abstract-socket", "connect to an outside abstract socket", "abstract-socket", name,
         .listener = listen_at(SOCK_STREAM, &abstract, sizeof abstract)},
    };
    FOR_EACH_IN_TABLE (probe, probes)
        APPEND(arena, baits->probes, *probe);
    return probes[0].listener < 0 || probes[1].listener < 0 ? -1 : 0;
}

static int plant_port(struct arena *arena, struct baits *baits, const char *protocol, int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = listen_at(type, &address, sizeof address);
    if (listener < 0)
        return -1;
    APPEND(arena, baits->probes,
           {protocol, arena_printf(arena, "reach a %s port that was not allowed", protocol),
            protocol, arena_printf(arena, "%u", ntohs(address.sin_port)), .listener = listener});
    return 0;
}

int baits_plant(struct arena *arena, const struct launcher_options *options,
                const struct sandbox *sandbox, struct baits *baits, struct error *error)
{
    /* Beside the server's temporary folder, where the other servers' are. */
    char *folder = arena_printf(arena, "%s/canary-XXXXXX", path_dirname(arena, sandbox->temporary));
    baits->folder = mkdtemp(folder);
    FOR_EACH_IN_TABLE (probe, on_processes)
        APPEND(arena, baits->probes, *probe);
    add_users_files(arena, options, sandbox, baits);
    if (sandbox->secrets)
        add_secrets(arena, sandbox->secrets, baits);
    if (!baits->folder || plant_file(arena, baits) < 0 || plant_local_sockets(arena, baits) < 0)
        return error_errno(error, "cannot plant the canary's file and sockets in %s", folder);
    if (plant_port(arena, baits, "tcp", SOCK_STREAM) < 0 ||
        plant_port(arena, baits, "udp", SOCK_DGRAM) < 0)
        return error_errno(error, "cannot listen on loopback for the canary");
    return 0;
}

void baits_remove(struct baits *baits)
{
    FOR_EACH (probe, baits->probes)
        if (probe->listener > 0)
            close_fd(&probe->listener);
    struct error ignored;
    if (baits->folder && orphans_remove_folder(baits->folder, &ignored) == 0)
        baits->folder = NULL;
}
