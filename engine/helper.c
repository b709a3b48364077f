#include "engine/helper.h"

#include "base/file.h"
#include "engine/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define COLLECTOR "mcpaudit-collect"
#define LABEL "mcpaudit.helper"
#define MAX_COLLECTOR_SIZE (64 * MIB)
enum { REMOVAL_MS = 15000, REMOVAL_PAUSE_MS = 50 };

static const char *const capabilities[] = {
    "SYS_PTRACE",      /* other users' /proc/PID/{environ,root,ns} */
    "DAC_READ_SEARCH", /* their files */
    "SYS_ADMIN",       /* setns(2), and asking for attached BPF programs */
    "SYS_CHROOT",      /* setns(2) into a mount namespace */
    "NET_ADMIN",       /* nftables, iptables and ipset answer no one else */
    "NET_RAW",         /* legacy iptables is read through a raw socket */
};

static json_t *rights(const struct helper *helper)
{
    json_t *added = must_have(json_array());
    FOR_EACH_IN_TABLE (capability, capabilities)
        json_array_append_new(added, json_string(*capability));
    FOR_EACH (capability, helper->capabilities)
        json_array_append_new(added, json_string(*capability));
    return must_have(
        json_pack("{s[s] so s[ssss*] ss ss ss sb sb sb s{ss}}", "CapDrop", "ALL", "CapAdd", added,
                  "SecurityOpt", "no-new-privileges", "apparmor=unconfined", "label=disable",
                  helper->reads_filters ? "seccomp=unconfined" : NULL, "PidMode", "host",
                  "UsernsMode", "host", "NetworkMode", "none", "ReadonlyRootfs", true, "AutoRemove",
                  true, "Init", false, "LogConfig", "Type", "none"));
}

/* With StdinOnce its input ends when we do. Then it exits, and AutoRemove needs no keeper. */
static json_t *definition(const struct helper *helper)
{
    return json_pack("{ss s[s] s[s] ss s{ss} s{s[s]} sb sb sb sb sb so}", "Image",
                     helper->image ? helper->image : helper->name, "Entrypoint", COLLECTOR, "Cmd",
                     "--serve", "User", "0:0", "Labels", LABEL, MCPAUDIT_VERSION, "Healthcheck",
                     "Test", "NONE", "OpenStdin", true, "StdinOnce", true, "AttachStdin", true,
                     "AttachStdout", true, "AttachStderr", true, "HostConfig", rights(helper));
}

/* Not from PATH, where any program may have that name. */
static int read_collector(struct arena *arena, struct span *program, struct error *error)
{
    const char *path = file_beside_self(arena, COLLECTOR);
    if (!path)
        return error_errno(error, "cannot find mcpaudit's own file through /proc");
    if (file_read(arena, AT_FDCWD, path, MAX_COLLECTOR_SIZE, program, error) < 0)
        return error_wrap(error, "install " COLLECTOR " beside mcpaudit, or use --helper=IMAGE");
    return 0;
}

static int import_collector(struct arena *arena, const struct helper *helper, struct error *error)
{
    struct tar_file file = {"bin/" COLLECTOR, .mode = 0555};
    if (read_collector(arena, &file.content, error) < 0)
        return -1;
    AUTO_CLOSE int fd = tar_pack(&file, 1, error);
    const char *path =
        arena_printf(arena, "/images/create?fromSrc=-&repo=%s&changes=%s", helper->name,
                     engine_escape(arena, "LABEL " LABEL "=" MCPAUDIT_VERSION));
    return fd < 0 ? -1 : engine_upload(&helper->engine, "POST", path, fd, error);
}

static int make(const void *context, int socket, struct error *error)
{
    (void)socket;
    const struct helper *helper = context;
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *body = definition(helper);
    if (!body)
        return error_set(error, "that is no image's name");
    if (!helper->image && import_collector(&arena, helper, error) < 0)
        return -1;
    const char *path = arena_printf(&arena, "/containers/create?name=%s", helper->name);
    json_auto_t *created = engine_call(&helper->engine, "POST", path, body, error);
    if (!created && error->code == ENOENT && helper->image)
        return error_set(error, "the engine has no image '%.200s'; pull it first", helper->image);
    return created ? 0 : -1;
}

static int discard_once(const struct helper *helper, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (container_discard(&helper->engine, helper->name, error) < 0)
        return -1;
    const char *image = arena_printf(&arena, "/images/%s", helper->name);
    return helper->image ? 0 : engine_remove(&helper->engine, image, error);
}

/* An engine refuses while its own AutoRemove is at work. */
static int discard(const void *context, struct error *error)
{
    const struct helper *helper = context;
    int64_t deadline = monotonic_ms() + REMOVAL_MS;
    while (discard_once(helper, error) < 0) {
        if (monotonic_ms() > deadline)
            return error_wrap(error, "the helper %s could not be removed", helper->name);
        poll(NULL, 0, REMOVAL_PAUSE_MS);
    }
    return 0;
}

int helper_start(struct arena *arena, struct helper *helper, struct error *error)
{
    helper->name = keeper_new_name(arena, error);
    if (!helper->name ||
        keeper_start(&helper->keeper, (struct keeper_job){make, discard, .context = helper},
                     error) < 0)
        return error_wrap(error, "cannot make the helper container");
    struct container container = {helper->engine, .id = helper->name};
    if (exec_attach(&helper->streams, &helper->engine, helper->name, error) == 0 &&
        container_act(&container, "start", NULL, error) == 0)
        return 0;
    error_wrap(error, "cannot start the helper container");
    (void)!helper_remove(helper, error);
    return -1;
}

int helper_remove(struct helper *helper, struct error *error)
{
    exec_close(&helper->streams);
    return keeper_finish(&helper->keeper, error);
}
