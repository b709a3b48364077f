/* `RUN mcpaudit --fix self`: hardens the filesystem that is being built. It keeps no undo record,
 * since that would put each old config, with its secrets, into the layer. */
#include "base/buffer.h"
#include "base/file.h"
#include "formats/policy.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/dockerfile/recipe.h"
#include "hardening/fix/image/answers.h"
#include "hardening/fix/image/own_files.h"
#include "hardening/wrap/wrap.h"
#include "scanner/files/config_jail.h"
#include "scanner/privilege/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_SUDOERS_FILES = 1000 };

struct deed {
    enum { DISARM, REWRITE, INSTALL } kind;
    const struct repair *repair;
    const char *path;
    struct user_file file; /* to rewrite */
    struct span text;
};

struct site {
    struct arena *arena;
    const struct fix_request *request;
    struct own_files files;
    ARRAY_OF(struct deed) deeds;
};

static void note(const struct site *site, const char *text)
{
    APPEND(site->arena, site->request->remarks->notes, text);
}

static int read_own(struct site *site, const char *path, struct user_file *file,
                    struct error *error)
{
    if (user_file_read(site->arena, path, MAX_CONFIG_SIZE, file, error) < 0)
        return -1;
    if (!own_files_have(&site->files, file->path))
        return error_set(error, "%s is on a volume or bind mount", path);
    return 0;
}

static void plan_sudoers(struct site *site, struct repair *repair)
{
    struct arena *arena = site->arena;
    struct strings paths = {0};
    struct error error;
    if (file_list(arena, AT_FDCWD, "/etc/sudoers.d", MAX_SUDOERS_FILES, &paths, &error) < 0)
        paths = (struct strings){0};
    APPEND(arena, paths, "../sudoers");
    FOR_EACH (name, paths) {
        const char *path = path_normalise(arena, path_join(arena, "/etc/sudoers.d", *name));
        struct deed deed = {REWRITE, repair, .path = path};
        if (access(path, F_OK) < 0)
            continue;
        if (read_own(site, path, &deed.file, &error) < 0) {
            note(site, arena_printf(arena, "Left alone: %s.", error.message));
            continue;
        }
        const char *text = text_replace(arena, deed.file.text.data, "NOPASSWD", "PASSWD");
        deed.text = span_of(text_replace(arena, text, "!authenticate", "authenticate"));
        if (deed.text.data != deed.file.text.data) {
            APPEND(arena, site->deeds, deed);
            answer_sudo(repair);
        }
    }
}

static int plan_privileges(struct site *site, struct repairs *repairs, struct error *error)
{
    struct arena *arena = site->arena;
    struct repair *sudo = repair_for(arena, repairs, "no-sudo");
    struct repair *setuid = repair_for(arena, repairs, "no-setuid");
    if (geteuid() != 0) {
        static const char why[] = "Only root can do that; put this RUN before USER";
        sudo->obstacle = sudo->failing ? why : NULL;
        setuid->obstacle = setuid->failing ? why : NULL;
        return 0;
    }
    struct privileged_files programs = {0};
    struct strings unusual = {0};
    size_t count = 0;
    if (own_files_find_privileged(arena, &site->files, &programs, error) < 0)
        return -1;
    FOR_EACH (program, programs) {
        APPEND(arena, site->deeds,
               {DISARM, is_sudo(program->path) ? sudo : setuid, .path = program->path});
        if (is_sudo(program->path)) {
            answer_sudo(sudo);
            continue;
        }
        count++;
        if (program->has_capabilities ||
            ((program->mode & S_ISUID) && program_is_open(path_basename(program->path)) != NO))
            APPEND(arena, unusual, program->path);
    }
    answer_setuid(arena, setuid, count, unusual);
    plan_sudoers(site, sudo);
    return 0;
}

static int plan_config(struct site *site, const struct repair *repair, const char *path,
                       struct error *error)
{
    struct arena *arena = site->arena;
    const char *policy = path_join(arena, path_dirname(arena, path), POLICY_FILE_NAME);
    struct wrap_request request = {LAUNCHER_PATH, path, access(policy, F_OK) == 0 ? policy : NULL,
                                   .keeps_policy = true, .surroundings.config_path = path};
    for (char **variable = environ; *variable; variable++)
        APPEND(arena, request.surroundings.environment, *variable);
    struct deed deed = {REWRITE, repair, .path = path};
    struct wrap_result result;
    if (read_own(site, path, &deed.file, error) < 0)
        return -1;
    if (wrap_text(arena, &request, deed.file.text, &result, error) < 0)
        return error_wrap(error, "%s", path);
    FOR_EACH (remark, result.notes)
        note(site, arena_printf(arena, "%s: %s", path, *remark));
    deed.text = result.text;
    if (result.changed > 0)
        APPEND(arena, site->deeds, deed);
    return 0;
}

/* The one beside mcpaudit may be mounted for this step alone. */
static int plan_launcher(struct site *site, const struct repair *repair, struct error *error)
{
    if (own_files_have(&site->files, LAUNCHER_PATH))
        return 0;
    const char *launcher = site->request->options.launcher;
    struct deed deed = {INSTALL, repair, .path = LAUNCHER_PATH};
    if (!launcher || geteuid() != 0 || access(LAUNCHER_PATH, F_OK) == 0 ||
        !own_files_have(&site->files, path_dirname(site->arena, LAUNCHER_PATH)))
        return error_set(error, "The image needs harden-run: COPY it to " LAUNCHER_PATH " first");
    if (file_read(site->arena, AT_FDCWD, launcher, LARGEST_LAUNCHER, &deed.text, error) < 0)
        return -1;
    APPEND(site->arena, site->deeds, deed);
    return 0;
}

static void plan_sandbox(struct site *site, struct repair *repair)
{
    struct arena *arena = site->arena;
    struct strings paths = repair_failing_paths(arena, repair);
    struct error error;
    if (paths.count == 0)
        return;
    if (plan_launcher(site, repair, &error) < 0) {
        repair->obstacle = arena_strdup(arena, error.message);
        return;
    }
    size_t before = site->deeds.count;
    FOR_EACH (path, paths)
        if (plan_config(site, repair, *path, &error) < 0)
            note(site, arena_printf(arena, "Left alone: %s.", error.message));
    if (site->deeds.count == before)
        return;
    repair->summary = "Wrap the MCP servers in harden-run";
    repair->risk = RISK_OF_WRAPPING;
}

static void explain_the_rest(struct site *site, struct repairs *repairs)
{
    struct repair *user = repair_for(site->arena, repairs, "non-root-user");
    struct repair *secrets = repair_for(site->arena, repairs, "secrets");
    if (user->failing) {
        user->summary = "Run as a user other than root";
        user->obstacle = "Only the Dockerfile can do that, with a USER after this step";
    }
    if (secrets->failing) {
        secrets->summary = "Keep credentials out of the image";
        secrets->obstacle = "A new layer cannot take a credential out of an old one; take it out "
                            "of the Dockerfile or the file that is copied, and rotate it";
    }
    note(site, "Only the Dockerfile can set the user and the entrypoint, install bubblewrap and "
               "keep credentials out: run mcpaudit --fix on it. Capabilities, mounts, limits and "
               "the network are set when a container starts.");
}

static int carry_out(const struct site *site, const struct deed *deed, struct error *error)
{
    if (deed->kind == DISARM)
        return own_files_disarm(&site->files, deed->path, error);
    if (deed->kind == REWRITE)
        return user_file_replace(&deed->file, deed->text, error);
    /* O_EXCL follows no link, which could lead onto a volume. */
    AUTO_CLOSE int fd = open(deed->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    if (fd < 0 || fchmod(fd, 0755) < 0)
        return error_errno(error, "%s", deed->path);
    if (file_write_fd(fd, deed->text, error) == 0)
        return 0;
    unlink(deed->path);
    return error_wrap(error, "%s", deed->path);
}

int fix_self(struct arena *arena, const struct fix_request *request, struct repairs *repairs,
             struct error *error)
{
    static const char *const verbs[] = {
        [DISARM] = "take the privileges off", [REWRITE] = "rewrite", [INSTALL] = "install"};
    struct site site = {arena, .request = request};
    if (own_files_open(&site.files, error) < 0)
        return -1;
    if (request->verify)
        return error_set(error, "--verify needs an engine; use it on the Dockerfile or the image");
    if (plan_privileges(&site, repairs, error) < 0)
        return -1;
    plan_sandbox(&site, repair_for(arena, repairs, "sandbox"));
    explain_the_rest(&site, repairs);
    FOR_EACH (repair, *repairs)
        repair->chosen = repair_is_wanted(request, repair);

    CLEANUP(buffer_free) struct buffer preview = {0};
    FOR_EACH (deed, site.deeds) {
        if (!deed->repair->chosen)
            continue;
        if (request->dry_run)
            buffer_printf(&preview, "Would %s %s\n", verbs[deed->kind],
                          text_escape(arena, span_of(deed->path)));
        else if (carry_out(&site, deed, error) < 0)
            return -1;
    }
    request->remarks->preview = arena_strdup(arena, preview.data);
    return 0;
}
