#include "launcher/broker/broker.h"

#include "base/file.h"
#include "launcher/backends/landlock.h"
#include "launcher/broker/changes.h"
#include "launcher/broker/reads.h"

#include <fcntl.h>
#include <seccomp.h>
#include <unistd.h>

static const struct form forms[] = {
    {SCMP_SYS(open), OPEN, .path = {.name = 1}, .flags = 2, .value = 3},
    {SCMP_SYS(openat), OPEN, .path = {1, 2}, .flags = 3, .value = 4},
    {SCMP_SYS(creat), OPEN, .path = {.name = 1}, .value = 2,
     .implied_flags = O_CREAT | O_WRONLY | O_TRUNC},
    {SCMP_SYS(truncate), TRUNCATE, .path = {.name = 1}, .value = 2},
    {SCMP_SYS(chmod), CHANGE_MODE, .path = {.name = 1}, .value = 2},
    {SCMP_SYS(fchmodat), CHANGE_MODE, .path = {1, 2}, .value = 3},
    {SCMP_SYS(mkdir), MAKE_FOLDER, .path = {.name = 1}, .value = 2},
    {SCMP_SYS(mkdirat), MAKE_FOLDER, .path = {1, 2}, .value = 3},
    {SCMP_SYS(unlink), REMOVE, .path = {.name = 1}},
    {SCMP_SYS(rmdir), REMOVE, .path = {.name = 1}, .implied_flags = AT_REMOVEDIR},
    {SCMP_SYS(unlinkat), REMOVE, .path = {1, 2}, .flags = 3},
    {SCMP_SYS(symlink), MAKE_SYMLINK, .path = {.name = 2}, .value = 1},
    {SCMP_SYS(symlinkat), MAKE_SYMLINK, .path = {2, 3}, .value = 1},
    {SCMP_SYS(rename), RENAME, .path = {.name = 1}, .new_path = {.name = 2}},
    {SCMP_SYS(renameat), RENAME, .path = {1, 2}, .new_path = {3, 4}},
    {SCMP_SYS(renameat2), RENAME, .path = {1, 2}, .new_path = {3, 4}, .flags = 5},
    {SCMP_SYS(link), LINK, .path = {.name = 1}, .new_path = {.name = 2}},
    {SCMP_SYS(linkat), LINK, .path = {1, 2}, .new_path = {3, 4}, .flags = 5},
};

/* python-dotenv looks upwards, from the working directory or from the module that calls it. */
static bool has_env_in_sight(struct arena *arena, const struct sandbox *sandbox, bool sees_all)
{
    FOR_EACH (hidden, sandbox->hidden)
        if (text_equal(path_basename(*hidden), ENV_FILE))
            return true;
    if (!sees_all)
        return false;
    const char *const starts[] = {sandbox->directory, sandbox->program, sandbox->home};
    FOR_EACH_IN_TABLE (start, starts)
        for (const char *folder = *start; folder;
             folder = text_equal(folder, "/") ? NULL : path_dirname(arena, folder))
            if (file_exists_in(arena, folder, ENV_FILE))
                return true;
    return false;
}

uint64_t broker_duties(struct arena *arena, const struct sandbox *sandbox,
                       const struct backend *backend, struct gaps gaps)
{
    bool on_landlock = backend == &landlock_backend;
    bool proc_is_closed =
        on_landlock ? !gaps_contain(gaps, GAP_COMMAND_LINES) : gaps_contain(gaps, "outer-proc");
    uint64_t duties = 0;
    if (gaps_contain(gaps, "new-files"))
        duties |= DUTY_CHANGE_FILES | (on_landlock ? DUTY_READ_FILES : 0);
    if (strings_contain(sandbox->needed, "own-proc") && proc_is_closed)
        duties |= DUTY_OWN_PROC;
    if (strings_contain(sandbox->needed, "empty-env") &&
        has_env_in_sight(arena, sandbox, on_landlock))
        duties |= DUTY_EMPTY_ENV;
    return duties;
}

void broker_add_calls(struct arena *arena, uint64_t duties, struct call_numbers *numbers)
{
    FOR_EACH_IN_TABLE (form, forms)
        if (form->number >= 0 && (form->action == OPEN ? duties : duties & DUTY_CHANGE_FILES))
            APPEND(arena, *numbers, form->number);
}

struct broker broker_open(struct arena *arena, const struct sandbox *sandbox)
{
    struct broker broker = {.sandbox = sandbox};
    if (sandbox->duties & DUTY_CHANGE_FILES)
        broker.territory = territory_of(arena, sandbox);
    return broker;
}

static long serve(const struct broker *broker, struct request *request)
{
    uint64_t duties = broker->sandbox->duties;
    bool opens = request->form->action == OPEN;
    bool only_reads = opens && !(request->flags & (O_ACCMODE | O_CREAT | O_TRUNC));
    /* From a folder that was opened outside, ".." would lead out of bubblewrap's mounts. O_TMPFILE
     * has the bit of O_DIRECTORY. */
    if (opens && request->flags & (O_DIRECTORY | O_PATH))
        return CALL_CONTINUE;
    request->path = request_path(request, request->form->path);
    if (!request->path)
        return CALL_CONTINUE;

    long answer = CALL_CONTINUE;
    if (only_reads && duties & DUTY_OWN_PROC)
        answer = read_own_proc(request);
    if (answer == CALL_CONTINUE && only_reads && duties & DUTY_EMPTY_ENV)
        answer = read_empty_env(broker->sandbox, request);
    if (answer == CALL_CONTINUE && duties & (only_reads ? DUTY_READ_FILES : DUTY_CHANGE_FILES))
        answer = change_carry_out(&broker->territory, request);
    return answer;
}

bool broker_answer(const struct broker *broker, const struct call *call)
{
    FOR_EACH_IN_TABLE (form, forms) {
        if (form->number != call->number)
            continue;
        CLEANUP(arena_free) struct arena arena = {0};
        struct request request = {.arena = &arena, .call = call, .form = form};
        request.flags = (int)request_argument(&request, form->flags) | form->implied_flags;
        call_answer(call, serve(broker, &request));
        return true;
    }
    return false;
}
