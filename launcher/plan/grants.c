#include "launcher/plan/grants.h"

#include "base/file.h"
#include "formats/policy_secrets.h"
#include "launcher/plan/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char engine_sockets[] =
    "docker*.sock podman*.sock containerd*.sock* crio.sock cri-dockerd.sock buildkitd.sock";

/* The session's bus starts programs as readily as an engine does. */
static const char SOCKET_FOLDERS[] =
    "/run /var/run /run/user /run/docker* /run/podman* /run/containerd* /run/crio* /run/buildkit* "
    "/run/dbus* /run/systemd /run/systemd/private /run/user/*/bus /run/user/*/systemd* "
    "/run/user/*/docker* /run/user/*/podman*";

bool grants_cover(const struct draft *draft, const char *real, bool writable)
{
    FOR_EACH (grant, draft->wanted)
        if ((grant->writable || !writable) && path_beneath(real, grant->trail.real))
            return true;
    return false;
}

/* A subfolder, such as that of a pod's service account, is none of the entrypoint's. */
struct strings grants_agents_secrets(struct arena *arena)
{
    struct strings places = {0}, names = {0};
    struct error ignored;
    struct stat file;
    if (stat(SECRETS_FOLDER, &file) < 0)
        return places;
    APPEND(arena, places, trail_follow(arena, "/", SECRETS_FOLDER).real);
    if (file_list(arena, AT_FDCWD, SECRETS_FOLDER, SIZE_MAX, &names, &ignored) < 0)
        return places;
    FOR_EACH (name, names) {
        const char *real = trail_follow(arena, SECRETS_FOLDER, *name).real;
        if (stat(real, &file) == 0 && !S_ISDIR(file.st_mode))
            APPEND(arena, places, real);
    }
    return places;
}

/* By its folder too, which may be one that can be entered but not listed. */
static bool is_agents_secret(struct arena *arena, const char *real, struct strings secrets)
{
    struct stat file;
    return strings_contain(secrets, real) ||
           (secrets.count > 0 && strings_contain(secrets, path_dirname(arena, real)) &&
            stat(real, &file) == 0 && !S_ISDIR(file.st_mode));
}

static bool leads_to_engine(struct arena *arena, const char *real)
{
    static const char *const variables[] = {"DOCKER_HOST", "CONTAINER_HOST"};
    FOR_EACH_IN_TABLE (variable, variables) {
        const char *address = getenv(*variable);
        if (text_starts_with(address, "unix:///") &&
            text_equal(trail_follow(arena, "/", address + strlen("unix://")).real, real))
            return true;
    }
    if (strstr(real, ".sock") && text_matches(path_basename(real), engine_sockets))
        return true;
    return strstr(real, "/run") && (text_matches(real, SOCKET_FOLDERS) ||
                                    (path_beneath(real, "/run/user") && path_depth(real) == 3));
}

/* A link in a folder that the server can write to. A program's links were there on the first start,
 * and have been frozen since. */
static const char *find_suspect_link(const struct draft *draft, const struct wanted *grant)
{
    FOR_EACH (link, grant->trail.links)
        if (grant->kind != GRANT_PROGRAM && grants_cover(draft, *link, true))
            return *link;
    return NULL;
}

/* Such as a virtual environment's lib64. It adds nothing, unless it leads into a hidden folder. */
static bool is_inner_link(const struct draft *draft, const struct wanted *grant)
{
    return grant->kind == GRANT_RUNTIME && find_suspect_link(draft, grant) &&
           grants_cover(draft, grant->trail.real, true);
}

static const char *find_objection(const struct draft *draft, const struct wanted *grant,
                                  struct strings states, struct strings secrets)
{
    const char *real = grant->trail.real;
    if (is_agents_secret(draft->arena, real, secrets))
        return "the agent's secrets are in " SECRETS_FOLDER
               "; give a server its own with `secrets`, "
               "or in a subfolder";
    if (text_matches(real, KERNEL_FILES))
        return "through /proc, /sys and /dev a server reaches other processes and the machine";
    if (leads_to_engine(draft->arena, real))
        return "whoever reaches an engine's or a service manager's socket can start anything";
    if (paths_cover(states, real))
        return "the servers' own homes are there";
    const char *link = find_suspect_link(draft, grant);
    if (!link || is_inner_link(draft, grant))
        return NULL;
    return arena_printf(draft->arena,
                        "the server could have made the link %s; grant %s if that is meant", link,
                        real);
}

static bool is_redundant(const struct draft *draft, const struct wanted *grant)
{
    FOR_EACH (earlier, draft->sandbox->grants)
        if (text_equal(earlier->path, grant->path) && (earlier->writable || !grant->writable))
            return true;
    return grant->kind != GRANT_DECLARED && !grant->writable && grant->trail.links.count == 0 &&
           (path_beneath(grant->path, "/usr/bin") || path_beneath(grant->path, "/usr/lib"));
}

int grants_settle(struct draft *draft)
{
    struct strings states = state_places(draft->arena);
    APPEND(draft->arena, states, draft->state);
    struct strings secrets = grants_agents_secrets(draft->arena);
    __typeof__(draft->wanted) kept = {0};
    FOR_EACH (grant, draft->wanted) {
        const char *objection = find_objection(draft, grant, states, secrets);
        if (objection && grant->kind == GRANT_DECLARED)
            return error_set(draft->error, "%s: cannot grant %s: %s", grant->origin, grant->path,
                             objection);
        if (objection) {
            draft_note(draft, "%s is not granted: %s", grant->path, objection);
            continue;
        }
        APPEND(draft->arena, kept, *grant);
        if (!is_redundant(draft, grant) && !is_inner_link(draft, grant))
            APPEND(draft->arena, draft->sandbox->grants,
                   (struct grant){grant->path, grant->writable});
    }
    draft->wanted = kept;
    return 0;
}

/* A socket stays, since only one that is listed itself can be connected to. */
static bool is_replaceable(const struct draft *draft, const char *path)
{
    struct stat file;
    FOR_EACH (grant, draft->wanted)
        if (text_equal(grant->path, path) &&
            (!grants_cover(draft, grant->trail.real, true) ||
             paths_cover(draft->sandbox->hidden, grant->trail.real) ||
             paths_cover(draft->sandbox->frozen, grant->trail.real)))
            return false;
    FOR_EACH (outer, draft->sandbox->grants) {
        const char *rest = outer->writable ? path_beneath(path, outer->path) : NULL;
        if (rest && *rest && !strstr(rest, ".."))
            return stat(path, &file) < 0 || !S_ISSOCK(file.st_mode);
    }
    return false;
}

void grants_drop_replaceable(struct draft *draft)
{
    __typeof__(draft->sandbox->grants) kept = {0};
    FOR_EACH (grant, draft->sandbox->grants)
        if (!is_replaceable(draft, grant->path))
            APPEND(draft->arena, kept, *grant);
    draft->sandbox->grants = kept;
}
