#include "hardening/container/wrapping.h"

#include "base/child.h"
#include "base/confine.h"
#include "base/file.h"
#include "formats/json_values.h"
#include "formats/policy.h"
#include "hardening/verify/place.h"
#include "hardening/verify/program.h"
#include "hardening/wrap/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { TIMEOUT_MS = 60000 };
#define LARGEST_FILE (64 * MIB)
#define ROOT "0:0"

/* Each takes a path and the size of its input, which is cut short if harden is killed. */
#define FILL "cat >\"$t\" && [ $(wc -c <\"$t\") -eq \"$2\" ]"
#define OR_CLEAN_UP " && mv -f \"$t\" \"$1\" || { rm -f \"$t\"; exit 1; }"
static const char replace_file[] =
    "t=$1.harden-$$; [ ! -L \"$1\" ] && [ -O \"$1\" ] && cp -p \"$1\" \"$t\" && " FILL OR_CLEAN_UP;
static const char install_program[] =
    "t=$1.harden-$$; mkdir -p \"${1%/*}\" && " FILL " && chmod 755 \"$t\"" OR_CLEAN_UP;
static const char can_replace[] = "[ ! -L \"$1\" ] && [ -O \"$1\" ] && [ -w \"${1%/*}/\" ]";

static int run_script(struct arena *arena, const struct container *container, const char *user,
                      const char *script, const char *path, struct span input, struct error *error)
{
    const char *command[] = {"sh", "-c", script,
                             "sh", path, arena_printf(arena, "%zu", input.size)};
    struct exec_spec spec = {.command = {command, COUNT_OF(command)}, .takes_input = true};
    struct verify_job job = job_grace(
        &(struct verify_job){.arena = arena, .container = container, .user = user}, TIMEOUT_MS);
    CLEANUP(program_free) struct program shell = {0};
    int result = program_start(&shell, &job, &spec, error);
    while (result == 0 && input.size > 0 && !shell.ended)
        result = program_exchange(&shell, &job, &input, error);
    program_stop(&shell, &job, result == 0 ? TIMEOUT_MS : 0);
    if (result == 0 && (!shell.ended || shell.status != 0))
        return error_set(error, "a shell in the container cannot write %s", path);
    return result;
}

static bool holds(struct arena *arena, const struct place *place, const char *test,
                  const char *path)
{
    struct error ignored;
    return run_script(arena, place->container, place->user, test, path, span_of(NULL), &ignored) ==
           0;
}

struct rewrite {
    struct wrap_request request;
    struct span text;
};

static void rewrite_in_child(int socket, void *context)
{
    const struct rewrite *rewrite = context;
    struct arena arena = {0};
    struct wrap_result result = {0};
    struct error error;
    bool failed = confine_self(socket, &error) < 0 ||
                  wrap_text(&arena, &rewrite->request, rewrite->text, &result, &error) < 0;
    child_answer(socket, failed || !result.changed ? span_of(NULL) : result.text,
                 failed ? &error : NULL);
}

/* With no launcher it unwraps. `*text` is empty if nothing would change. */
static int rewrite_config(struct arena *arena, const struct place *place, const char *path,
                          const char *launcher, struct span *text, struct error *error)
{
    struct rewrite rewrite = {
        .request = {.launcher = launcher, .config = path, .is_elsewhere = true}};
    rewrite.request.surroundings =
        (struct mcp_surroundings){.environment = place->environment, .config_path = path};
    const char *policy = path_join(arena, path_dirname(arena, path), POLICY_FILE_NAME);
    if (launcher && holds(arena, place, "[ -f \"$1\" ]", policy))
        rewrite.request.policy = policy;
    if (place_read_as_user(arena, place, path, &rewrite.text, error) < 0)
        return -1;
    /* Undo could not tell those entries from the ones that are wrapped now. */
    if (launcher && strstr(rewrite.text.data, "harden-run"))
        return error_set(error, "%s uses harden-run already; run 'harden wrap' on it", path);
    CLEANUP(child_stop) struct child child = {0};
    if (child_start(&child, rewrite_in_child, &rewrite, error) < 0 ||
        child_receive(&child, arena, TIMEOUT_MS, LARGEST_FILE, text, error) < 0)
        return error_wrap(error, "%s", path);
    return 0;
}

static int choose_launcher(struct arena *arena, const struct container *container,
                           struct wrapping *wrapping, struct error *error)
{
    static const char *const usual[] = {LAUNCHER_PATH, "/usr/bin/harden-run"};
    const struct place as_root = {.container = container, .user = ROOT};
    FOR_EACH_IN_TABLE (path, usual)
        if (!wrapping->launcher && holds(arena, &as_root, "[ -e \"$1\" ]", *path))
            wrapping->launcher = *path;
    if (wrapping->launcher)
        return 0;
    if (json_is_true(json_at(container->inspect, "HostConfig.ReadonlyRootfs")))
        return error_set(error, "it has no harden-run, and its root is read-only; add that to the "
                                "image, as --fix does in a Dockerfile");
    wrapping->launcher = LAUNCHER_PATH;
    wrapping->installs = true;
    return 0;
}

int wrapping_plan(struct arena *arena, const struct container *container, const char *user,
                  struct strings configs, struct wrapping *wrapping, struct strings *notes,
                  struct error *error)
{
    *wrapping = (struct wrapping){.user = user};
    struct place place = place_of(arena, container, user);
    if (choose_launcher(arena, container, wrapping, error) < 0)
        return -1;
    FOR_EACH (path, configs) {
        struct span text = {0};
        struct error why;
        int result = rewrite_config(arena, &place, *path, wrapping->launcher, &text, &why);
        if (result == 0 && text.size > 0 && !holds(arena, &place, can_replace, *path))
            result = error_set(&why, "%s is a link, or not the agent's to replace", *path);
        if (result < 0)
            APPEND(arena, *notes, text_escape(arena, span_of(why.message)));
        else if (text.size > 0)
            APPEND(arena, wrapping->configs, *path);
    }
    return 0;
}

static int rewrite_all(struct arena *arena, const struct container *container,
                       const struct wrapping *wrapping, const char *launcher, struct error *error)
{
    struct place place = place_of(arena, container, wrapping->user);
    FOR_EACH (path, wrapping->configs) {
        struct span text = {0};
        if (!launcher && holds(arena, &place, "[ ! -e \"$1\" ]", *path))
            continue;
        if (rewrite_config(arena, &place, *path, launcher, &text, error) < 0 ||
            (text.size > 0 &&
             run_script(arena, container, wrapping->user, replace_file, *path, text, error) < 0))
            return -1;
    }
    return 0;
}

int wrapping_apply(struct arena *arena, const struct container *container,
                   const struct wrapping *wrapping, const char *launcher, struct error *error)
{
    struct span program;
    if (wrapping->installs &&
        (file_read(arena, AT_FDCWD, launcher, LARGEST_FILE, &program, error) < 0 ||
         run_script(arena, container, ROOT, install_program, wrapping->launcher, program, error) <
             0))
        return -1;
    return rewrite_all(arena, container, wrapping, wrapping->launcher, error);
}

int wrapping_take_back(const struct journal *journal, struct error *error)
{
    struct arena *arena = journal->arena;
    const struct change *change = journal_latest(journal);
    const struct wrapping *wrapping = change->wrapping;
    CLEANUP(container_close) struct container container = {.engine = change->engine};
    if (container_inspect(arena, change->original, &container, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    if (!json_is_true(json_at(container.inspect, "State.Running")))
        return error_set(error, "its configs can be unwrapped only while it runs; start it");
    if (rewrite_all(arena, &container, wrapping, NULL, error) < 0)
        return -1;
    return wrapping->installs ? run_script(arena, &container, ROOT, "rm -f \"$1\"",
                                           wrapping->launcher, span_of(NULL), error)
                              : 0;
}
