/* The patch, the transaction and its undo, on real files and with the real git. */
#include "base/buffer.h"
#include "base/file.h"
#include "base/staged_file.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/patch.h"
#include "hardening/edit/state.h"
#include "hardening/edit/transaction.h"
#include "hardening/edit/undo.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* The seal's own /run. Leaves the test in an empty project. */
static void start_afresh(void)
{
    assert_int_equal(chdir("/"), 0);
    nftw("/run/store", remove_one, 8, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(mkdir("/run/store", 0755) | mkdir("/run/store/project", 0755), 0);
    assert_int_equal(chdir("/run/store/project") | setenv("XDG_STATE_HOME", "/run/store/state", 1),
                     0);
}

static void put(const char *path, const char *text)
{
    struct error error;
    assert_int_equal(file_replace(path, span_of(text), &error), 0);
}

static const char *get(struct arena *arena, const char *path)
{
    struct span text;
    struct error error;
    return file_read(arena, AT_FDCWD, path, MIB, &text, &error) < 0 ? NULL : text.data;
}

static const char *listing(struct arena *arena, const char *folder)
{
    struct strings names;
    struct error error;
    return file_list(arena, AT_FDCWD, folder, 99, &names, &error) < 0
               ? ""
               : text_join(arena, names, " ");
}

static bool git(const char *verb, const char *operand)
{
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execlp("git", "git", verb, "-q", operand, NULL);
        _exit(127);
    }
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_not_equal(WEXITSTATUS(status), 127);
    return status == 0;
}

static struct edit creation(struct arena *arena, enum edit_kind kind, const char *path,
                            const char *text)
{
    struct edit edit = {.kind = kind, .path = path};
    APPEND(arena, edit.splices, {0, 0, text});
    return edit;
}

static struct edit change(struct arena *arena, const char *path, const char *old, const char *new)
{
    const char *text = get(arena, path);
    size_t at = (size_t)(strstr(text, old) - text);
    struct edit edit = {EDIT_CHANGE, path, .before = span_of(text)};
    APPEND(arena, edit.splices, {at, at + strlen(old), new});
    return edit;
}

static bool applies(struct arena *arena, struct edits edits, struct patch *patch)
{
    struct error error;
    assert_int_equal(patch_make(arena, edits, patch, &error), 0);
    put("/run/store/patch", patch->text);
    return git("apply", "/run/store/patch");
}

static const char *random_text(struct arena *arena, uint64_t *seed, uint32_t most)
{
    static const char *const pieces[] = {"\n", "\n", "\n", "\r\n", "a", "b", "\t", "-- x", "é"};
    CLEANUP(buffer_free) struct buffer text = {0};
    for (uint32_t n = random_below(seed, most); n > 0; n--)
        buffer_append_text(&text, pieces[random_below(seed, COUNT_OF(pieces))]);
    return arena_strdup(arena, buffer_text(&text));
}

static size_t boundary(const char *text, size_t at)
{
    while ((text[at] & 0xc0) == 0x80 || (at > 0 && text[at - 1] == '\r'))
        at++;
    return at;
}

static struct edit random_edit(struct arena *arena, uint64_t *seed, const char *path)
{
    if (random_below(seed, 8) == 0)
        return creation(arena, EDIT_CREATE, path,
                        arena_printf(arena, "x%s", random_text(arena, seed, 9)));
    bool has_mark = random_below(seed, 4) == 0;
    const char *text =
        arena_printf(arena, "%s%s", has_mark ? "\xef\xbb\xbf" : "", random_text(arena, seed, 80));
    struct edit edit = {EDIT_CHANGE, path, .before = span_of(text)};
    put(path, text);
    for (size_t at = has_mark + random_below(seed, 20); at <= strlen(text);) {
        size_t end = at + random_below(seed, 5);
        end = boundary(text, end < strlen(text) ? end : strlen(text));
        APPEND(arena, edit.splices, {boundary(text, at), end, random_text(arena, seed, 5)});
        at = end + 1 + random_below(seed, 40);
    }
    return edit;
}

static void git_applies_the_patch_of_any_edit(void **state)
{
    static const char *const names[] = {"f", "a b", "q\"\\", "t\tn\n", "é\xff", "-x", "app/f"};
    static const char *const folders[] = {"nowhere", ".", "app", "a"};
    struct arena *arena = *state;
    uint64_t seed = 7;
    FOR_EACH_IN_TABLE (folder, folders) {
        start_afresh();
        assert_true(folder == folders || git("init", "."));
        mkdir(*folder, 0755);
        assert_int_equal(chdir(*folder) | mkdir("app", 0755), 0);
        struct edits edits = {0};
        for (size_t i = 0; i < 150; i++)
            APPEND(arena, edits,
                   random_edit(arena, &seed,
                               arena_printf(arena, "%s%zu", names[i % COUNT_OF(names)], i)));
        struct patch patch;
        assert_true(applies(arena, edits, &patch));
        assert_false(patch.masked);
        FOR_EACH (edit, edits) {
            struct span expected;
            struct error error;
            struct span before = edit->before.data ? edit->before : span_of("");
            assert_int_equal(splices_apply(arena, before, edit->splices, &expected, &error), 0);
            assert_string_equal(get(arena, edit->path), expected.data);
        }
    }
}

static void a_patch_gives_up_context_first_and_applying_only_then(void **state)
{
    struct arena *arena = *state;
    const char *value = arena_printf(arena, "Zq%dmK%dxW", 48151623, 4271828);
    const char *secret = arena_printf(arena, "API_TOKEN=%s\n", value);
    const char *listed = arena_printf(arena, "- --token\n- %s\n", value);
    const struct {
        const char *above, *below, *inserted;
        bool masked;
    } cases[] = {
        {secret, "last\n", "new", false},
        {listed, "last\n", "new", false},
        {"\033[2J\n", arena_printf(arena, "next\n%s", secret), "new", false},
        {"first\n", secret, "new", true},
        {"first\n", "\033[2J\n", "new", true},
        {"first\n", "last\n", "\033[2J", true},
        {secret, "last\n", value, true},
    };
    FOR_EACH_IN_TABLE (example, cases) {
        start_afresh();
        put("f", arena_printf(arena, "%sold\n%s", example->above, example->below));
        struct edit edit = change(arena, "f", "old", example->inserted);
        struct patch patch;
        assert_int_equal(applies(arena, (struct edits){&edit, 1}, &patch), !example->masked);
        assert_int_equal(patch.masked, example->masked);
        assert_int_equal(patch.notes.count, example->masked);
        assert_null(strstr(patch.text, value));
        assert_null(strchr(patch.text, '\033'));
    }
}

#define SECRET "/run/store/state/mcpaudit/secrets/p/KEY"
#define OLD_TEXT "key=literal \xff\r\n"

static struct edits sample_edits(struct arena *arena)
{
    struct edits edits = {0};
    start_afresh();
    put("config", OLD_TEXT);
    put("other", "one");
    APPEND(arena, edits, change(arena, "config", "literal", "reference"));
    APPEND(arena, edits, change(arena, "other", "one", "two"));
    APPEND(arena, edits, creation(arena, EDIT_CREATE, "made/profile", "new"));
    APPEND(arena, edits, creation(arena, EDIT_SECRET, SECRET, "literal"));
    return edits;
}

static int commit(struct arena *arena, struct edits edits, struct error *error)
{
    struct strings notes = {0};
    return transaction_commit(arena, edits, state_new_id(arena), &notes, error);
}

static int undo(struct arena *arena, const char *path, struct error *error)
{
    struct strings done = {0};
    return undo_files(arena, path, &done, error);
}

static bool changes_files(uint64_t call)
{
    static const uint64_t calls[] = {
        SYS_write,    SYS_fsync, SYS_fchmod, SYS_fchown, SYS_mkdirat, SYS_unlinkat, SYS_renameat2,
#ifdef SYS_renameat
        SYS_renameat,
#endif
#ifdef SYS_rename
        SYS_rename,   SYS_mkdir, SYS_unlink, SYS_chmod,
#endif
    };
    FOR_EACH_IN_TABLE (known, calls)
        if (*known == call)
            return true;
    return false;
}

/* Kills it as it enters such a call, after `calls` of them. False if it finished first. With no
 * edits it undoes. */
static bool killed_after(struct arena *arena, struct edits edits, int calls)
{
    struct error error;
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        raise(SIGSTOP);
        _exit(-(edits.count > 0 ? commit(arena, edits, &error) : undo(arena, ".", &error)));
    }
    waitpid(pid, &status, 0);
    assert_int_equal(ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD), 0);
    while (ptrace(PTRACE_SYSCALL, pid, 0, 0) == 0 && waitpid(pid, &status, 0) == pid &&
           WIFSTOPPED(status)) {
        struct __ptrace_syscall_info call = {0};
        ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
        if (call.op == PTRACE_SYSCALL_INFO_ENTRY && changes_files(call.entry.nr) && calls-- == 0)
            return kill(pid, SIGKILL) == 0 && waitpid(pid, &status, 0) == pid;
    }
    assert_int_equal(status, 0);
    return false;
}

static void assert_nothing_is_lost(struct arena *arena)
{
    assert_true(text_matches(get(arena, "other"), "one two"));
    if (!text_equal(get(arena, "config"), OLD_TEXT)) {
        assert_string_equal(get(arena, "config"), "key=reference \xff\r\n");
        assert_string_equal(get(arena, SECRET), "literal");
        assert_string_equal(get(arena, "made/profile"), "new");
    }
    struct error error;
    assert_true(undo(arena, "config", &error) == 0 || error.code == ENOENT);
    assert_string_equal(get(arena, "config"), OLD_TEXT);
    assert_string_equal(get(arena, "other"), "one");
    assert_string_equal(listing(arena, "."), "config other");
    assert_string_equal(listing(arena, path_dirname(arena, SECRET)), "");
}

static void a_kill_at_any_call_of_a_fix_or_its_undo_loses_nothing(void **state)
{
    struct error error;
    int calls = 0;
    for (; killed_after(*state, sample_edits(*state), calls); calls++)
        assert_nothing_is_lost(*state);
    assert_true(calls > 30);
    for (calls = 0;; calls++) {
        assert_int_equal(commit(*state, sample_edits(*state), &error), 0);
        bool killed = killed_after(*state, (struct edits){0}, calls);
        assert_nothing_is_lost(*state);
        if (!killed)
            break;
    }
    assert_true(calls > 15);
}

#define LATE_SECRET "/run/store/state/mcpaudit/secrets/p/LATE"

/* The second changes a file again, changes one that the first made, and moves another value. */
static void commit_two_rounds(struct arena *arena, const char *written_between)
{
    struct strings notes = {0};
    struct error error;
    assert_int_equal(transaction_commit(arena, sample_edits(arena), "id", &notes, &error), 0);
    if (written_between)
        put("other", written_between);
    struct edits second = {0};
    APPEND(arena, second, change(arena, "other", "two", "three"));
    APPEND(arena, second, change(arena, "made/profile", "new", "newer"));
    APPEND(arena, second, creation(arena, EDIT_SECRET, LATE_SECRET, "two"));
    assert_int_equal(transaction_commit(arena, second, "id", &notes, &error), 0);
}

static void the_rounds_of_a_fix_are_one_undo_even_if_that_is_killed(void **state)
{
    struct arena *arena = *state;
    struct error error;
    bool killed = true;
    for (int calls = 0; killed; calls++) {
        commit_two_rounds(arena, NULL);
        killed = killed_after(arena, (struct edits){0}, calls);
        assert_true(get(arena, LATE_SECRET) || text_equal(get(arena, "other"), "one"));
        assert_true(get(arena, SECRET) || text_equal(get(arena, "config"), OLD_TEXT));
        assert_int_equal(undo(arena, "config", &error), killed ? 0 : -1);
        assert_string_equal(get(arena, "config"), OLD_TEXT);
        assert_string_equal(get(arena, "other"), "one");
        assert_string_equal(listing(arena, "."), "config other");
        assert_string_equal(listing(arena, path_dirname(arena, SECRET)), "");
    }
}

static void what_was_written_between_two_rounds_is_not_undone(void **state)
{
    struct error error;
    commit_two_rounds(*state, "two, by hand");
    assert_int_equal(undo(*state, ".", &error), 0);
    assert_int_equal(undo(*state, ".", &error), -1);
    assert_string_equal(get(*state, "other"), "two, by hand");
}

static void of_several_runs_at_once_one_wins(void **state)
{
    struct edits edits = sample_edits(*state);
    struct error error;
    int winners = 0;
    for (int i = 0; i < 6; i++)
        if (fork() == 0)
            _exit(commit(*state, edits, &error) == 0 ? 0
                                                     : 2 - !!strstr(error.message, "meanwhile"));
    for (int status; wait(&status) > 0; winners += status == 0)
        assert_in_range(WEXITSTATUS(status), 0, 1);
    assert_int_equal(winners, 1);
    assert_nothing_is_lost(*state);
}

static void a_stored_value_is_never_replaced_and_goes_with_its_last_user(void **state)
{
    struct arena *arena = *state;
    struct error error;
    assert_int_equal(commit(arena, sample_edits(arena), &error), 0);
    put("third", "literal");
    struct edit later[] = {change(arena, "third", "literal", "reference"),
                           creation(arena, EDIT_SECRET, SECRET, "different")};
    assert_int_equal(commit(arena, (struct edits){later, 2}, &error), -1);
    assert_non_null(strstr(error.message, "another value"));
    assert_string_equal(get(arena, "third"), "literal");

    later[1] = creation(arena, EDIT_SECRET, SECRET, "literal");
    assert_int_equal(commit(arena, (struct edits){later, 2}, &error), 0);
    assert_int_equal(undo(arena, "config", &error), 0);
    assert_string_equal(get(arena, SECRET), "literal");
    assert_int_equal(undo(arena, "third", &error), 0);
    assert_null(get(arena, SECRET));
}

static bool commits_as(uid_t user, struct arena *arena, struct edit edit)
{
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        struct strings notes = {0};
        struct error error;
        _exit(setgid(user) < 0 || setuid(user) < 0 ||
              transaction_commit(arena, (struct edits){&edit, 1}, "id", &notes, &error) < 0 ||
              notes.count != 1);
    }
    return waitpid(pid, &status, 0) == pid && status == 0;
}

static void a_secret_that_cannot_be_given_away_is_behind_a_closed_folder(void **state)
{
    enum { USER = 1234, READER = 1000 };
    const char *folder = path_dirname(*state, SECRET);
    struct error error;
    start_afresh();
    assert_int_equal(state_make_folders(folder, &error), 0);
    for (const char *at = folder; !text_equal(at, "/run"); at = path_dirname(*state, at))
        assert_int_equal(chown(at, USER, USER) | chmod(at, 0755), 0);
    struct edit edit = creation(*state, EDIT_SECRET, SECRET, "literal");
    edit.has_reader = true;
    edit.reader = READER;
    assert_true(commits_as(USER, *state, edit));
    struct stat file, above;
    assert_int_equal(stat(SECRET, &file) | stat(folder, &above), 0);
    assert_int_equal(file.st_mode & ALLPERMS, 0644);
    assert_int_equal(above.st_mode & ALLPERMS, 0700);
}

static void no_link_steers_a_write_out_of_its_repository(void **state)
{
    static const struct {
        const char *target, *path, *refusal;
    } cases[] = {
        {"../outside", "link/new", "leads out of"},
        {"../outside/file", "link", "leads out of"},
        {"../outside/absent", "link", "leads nowhere"},
        {"../outside", "link/../new", "leads out of"},
        {".git", "link/hooks/pre-commit", "own data"},
    };
    struct arena *arena = *state;
    FOR_EACH_IN_TABLE (example, cases) {
        start_afresh();
        assert_int_equal(mkdir(".git", 0755) | mkdir("../outside", 0755), 0);
        assert_int_equal(symlink(example->target, "link") | chdir("/"), 0);
        put("/run/store/outside/file", "old");
        const char *path = path_join(arena, "/run/store/project", example->path);
        struct edit edit = get(arena, path) ? change(arena, path, "old", "new")
                                            : creation(arena, EDIT_CREATE, path, "new");
        struct error error;
        assert_int_equal(commit(arena, (struct edits){&edit, 1}, &error), -1);
        assert_non_null(strstr(error.message, example->refusal));
        assert_string_equal(listing(arena, "/run/store/outside"), "file");
        assert_string_equal(get(arena, "/run/store/outside/file"), "old");
    }
}

static void a_private_file_is_private_while_it_is_being_replaced(void **state)
{
    struct error error;
    struct stat status;
    start_afresh();
    put("report", "old");
    assert_int_equal(chmod("report", 0600), 0);
    CLEANUP(staged_file_close) struct staged_file file = STAGED_FILE_INIT;
    assert_int_equal(staged_file_open(*state, "report", &file, &error), 0);
    assert_int_equal(fstat(file.fd, &status), 0);
    assert_int_equal(status.st_mode & 077, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_private_file_is_private_while_it_is_being_replaced),
        TEST(git_applies_the_patch_of_any_edit),
        TEST(a_patch_gives_up_context_first_and_applying_only_then),
        TEST(a_kill_at_any_call_of_a_fix_or_its_undo_loses_nothing),
        TEST(the_rounds_of_a_fix_are_one_undo_even_if_that_is_killed),
        TEST(what_was_written_between_two_rounds_is_not_undone),
        TEST(of_several_runs_at_once_one_wins),
        TEST(a_stored_value_is_never_replaced_and_goes_with_its_last_user),
        TEST(a_secret_that_cannot_be_given_away_is_behind_a_closed_folder),
        TEST(no_link_steers_a_write_out_of_its_repository),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
