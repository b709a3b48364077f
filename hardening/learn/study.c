#include "hardening/learn/study.h"

#include "formats/mcp_expand.h"
#include "hardening/learn/wishes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ROUNDS = 16, MAX_PRUNED = 12, REFUSED = 125, PROBLEM_WIDTH = 1000 };

/* Every shell sets these, and error texts name them in passing. */
static const char common_variables[] =
    "PATH HOME PWD OLDPWD USER LOGNAME SHELL SHLVL TERM LANG LC_* TMPDIR HOSTNAME DEBUG CI";

/* Landlock cannot hold these to the server's own, so no policy allows them there. */
static const char calls_for_bubblewrap[] =
    "msg* sem* shm* ipc mq_* prlimit64 sched_set* setpriority ioprio_set";

/* Runtimes try these, and go on without. */
static const char call_noise[] = "clone3 io_uring_* *xattr* file_setattr ioctl socket socketpair";

struct study {
    struct arena *arena;
    struct study_options options;
    struct lesson *lesson;
    struct sandbox_plan plan; /* of the last round */
    struct veto veto;
    struct sandbox_wishes wishes;
};

size_t allowance_count(struct allowance allowance)
{
    return allowance.read.count + allowance.write.count + allowance.egress.count;
}

static bool is_same(struct arena *arena, struct allowance a, struct allowance b)
{
    return text_equal(text_join(arena, a.read, "\n"), text_join(arena, b.read, "\n")) &&
           text_equal(text_join(arena, a.write, "\n"), text_join(arena, b.write, "\n")) &&
           text_equal(text_join(arena, a.egress, "\n"), text_join(arena, b.egress, "\n"));
}

static void note_calls(struct study *study, const struct server_trial *trial)
{
    FOR_EACH (denial, trial->denials.list) {
        if (denial->need != NEED_CALL || text_matches(denial->what, call_noise))
            continue;
        bool takes_bubblewrap = text_matches(denial->what, calls_for_bubblewrap);
        if (takes_bubblewrap && !trial->works)
            wishes_warn(&study->wishes, "call", denial->what,
                        "it can reach other processes; `backend: bwrap` allows it");
        else if (!takes_bubblewrap && denial->failure == EPERM)
            strings_add_once(study->arena, &study->lesson->calls, denial->what);
    }
}

static void note_variables(struct study *study, const struct server_trial *trial)
{
    static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    struct arena *arena = study->arena;
    const char *said =
        arena_printf(arena, " %s %s", trial->message,
                     text_join(arena, text_split(arena, trial->denials.errors, ""), " "));
    struct strings outside = study->lesson->subject.server->launch->variables;
    for (const char *at = said; *(at += strcspn(at, LETTERS)); at += strspn(at, LETTERS)) {
        const char *name = arena_copy(arena, at, strspn(at, LETTERS));
        const char *value = text_matches(name, "[A-Z]??*") ? mcp_variable(outside, name) : NULL;
        if (!value || text_matches(name, common_variables) ||
            strings_contain(study->plan.variables, name))
            continue;
        const char *reason = veto_variable(&study->veto, name, value);
        if (reason)
            wishes_warn(&study->wishes, "use the variable", name,
                        arena_printf(arena, "%s. If it is this server's own, add `env: [%s]`",
                                     reason, name));
        else
            strings_add_once(arena, &study->lesson->variables, name);
    }
}

static void note_problem(struct study *study, const char *words)
{
    static const char ACCEPT[] = "`accept: [";
    struct lesson *lesson = study->lesson;
    lesson->problem = mask_quote(&study->veto.mask, span_of(words), PROBLEM_WIDTH);
    const char *gaps = strstr(lesson->problem, ACCEPT);
    if (!gaps)
        return;
    gaps += strlen(ACCEPT);
    lesson->accepted = text_split(study->arena, (struct span){gaps, strcspn(gaps, "]")}, ", ");
}

static int try_with(struct study *study, struct allowance allowance, struct server_trial *trial,
                    struct error *error)
{
    if (subject_try(study->arena, &study->lesson->subject, allowance, trial, error) < 0)
        return -1;
    study->lesson->rounds++;
    errno = trial->denials.untraced;
    if (errno)
        return error_errno(error, "cannot watch a server; it takes ptrace, which Yama's "
                                  "ptrace_scope or a seccomp profile may forbid");
    return 0;
}

static struct allowance grant_wishes(struct study *study, bool with_noise)
{
    struct allowance allowance = {0};
    wishes_grant_paths(&study->wishes, with_noise, &allowance);
    wishes_grant_hosts(&study->wishes, &allowance);
    return allowance;
}

static int run_round(struct study *study, struct error *error)
{
    struct lesson *lesson = study->lesson;
    if (lesson->rounds > 0 &&
        subject_explain(study->arena, &lesson->subject, lesson->needs, &study->plan, error) < 0)
        return error_set(error, "harden-run refuses what it was to grant on trial: %s",
                         mask_quote(&study->veto.mask, span_of(error->message), PROBLEM_WIDTH));
    if (try_with(study, lesson->needs, &lesson->last, error) < 0)
        return -1;
    if (lesson->rounds == 1)
        lesson->first = lesson->last;
    lesson->needs_were_tried = true;
    study->wishes.overflowed |= lesson->last.denials.overflowed;
    wishes_add_paths(&study->wishes, &study->plan, &lesson->last);
    wishes_add_hosts(&study->wishes, &lesson->last);
    note_calls(study, &lesson->last);
    return 0;
}

/* Until it asks for nothing new that it can have. */
static int run_rounds(struct study *study, bool with_noise, struct error *error)
{
    struct lesson *lesson = study->lesson;
    for (;;) {
        struct allowance next = grant_wishes(study, with_noise);
        if (is_same(study->arena, next, lesson->needs) ||
            (lesson->last.works && (study->options.mends || with_noise)))
            return 0;
        lesson->needs = next;
        lesson->needs_were_tried = false;
        if (study->options.once || lesson->rounds >= MAX_ROUNDS)
            return 0;
        if (run_round(study, error) < 0)
            return -1;
    }
}

static struct strings without(struct arena *arena, struct strings list, const char *left_out)
{
    struct strings rest = {0};
    FOR_EACH (text, list)
        if (*text != left_out)
            APPEND(arena, rest, *text);
    return rest;
}

/* A server that may write can have put a link in the place of a path since that was judged. */
static void judge_again(struct study *study, struct strings *paths, bool write)
{
    struct strings all = *paths;
    FOR_EACH (path, all) {
        const char *reason = veto_path(&study->veto, *path, write);
        if (!reason)
            continue;
        wishes_warn(&study->wishes, write ? "write" : "read", *path, reason);
        *paths = without(study->arena, *paths, *path);
        study->lesson->needs_were_tried = false;
    }
}

/* Takes out of one list of its needs each entry that it works without, but for the `kept`. */
static int prune_list(struct study *study, struct strings *list, struct strings kept,
                      struct error *error)
{
    struct allowance *needs = &study->lesson->needs;
    struct strings all = *list;
    FOR_EACH (entry, all) {
        if (strings_contain(kept, *entry) || allowance_count(*needs) == 1)
            continue;
        struct strings before = *list;
        struct server_trial trial;
        *list = without(study->arena, before, *entry);
        if (try_with(study, *needs, &trial, error) < 0)
            return -1;
        if (!trial.works)
            *list = before;
        judge_again(study, &needs->read, false);
        judge_again(study, &needs->write, true);
    }
    return 0;
}

/* A write stays: once a trial has made the file or folder, the server works without the grant. */
static int prune(struct study *study, struct allowance kept, struct error *error)
{
    struct allowance *needs = &study->lesson->needs;
    judge_again(study, &needs->read, false);
    judge_again(study, &needs->write, true);
    if (allowance_count(*needs) > allowance_count(kept) + MAX_PRUNED)
        return 0;
    if (prune_list(study, &needs->read, kept.read, error) < 0)
        return -1;
    return prune_list(study, &needs->egress, kept.egress, error);
}

/* What most servers do without, one may need: the package.json that makes its script a module. */
static int try_noise(struct study *study, struct error *error)
{
    struct lesson *lesson = study->lesson;
    const struct lesson before = *lesson;
    size_t warnings = study->wishes.warnings.count;
    if (run_rounds(study, true, error) < 0)
        return -1;
    if (lesson->last.works)
        return study->options.mends ? 0 : prune(study, before.needs, error);
    size_t rounds = lesson->rounds;
    *lesson = before;
    lesson->rounds = rounds;
    study->wishes.warnings.count = warnings;
    judge_again(study, &lesson->needs.read, false);
    judge_again(study, &lesson->needs.write, true);
    return 0;
}

static int observe(struct study *study, struct error *error)
{
    struct lesson *lesson = study->lesson;
    if (run_round(study, error) < 0)
        return -1;
    const char *said = lesson->first.denials.errors.data;
    if (lesson->first.exit_status == REFUSED && !lesson->first.denials.started) {
        note_problem(study, said);
        return 0;
    }
    if (!lesson->first.denials.started)
        wishes_note(&study->wishes, "its start was not seen, so it may lack more than is shown");
    if (run_rounds(study, false, error) < 0 ||
        (!lesson->last.works && lesson->needs_were_tried && !study->options.once &&
         try_noise(study, error) < 0) ||
        (lesson->last.works && study->options.mends &&
         prune(study, (struct allowance){0}, error) < 0))
        return -1;
    if (!lesson->last.works)
        note_variables(study, &lesson->last);
    lesson->warnings = study->wishes.warnings;
    if (study->wishes.overflowed)
        APPEND(study->arena, lesson->warnings, "it asked for more than can be shown or granted");
    return 0;
}

static const char *why_skipped(const struct sandbox_plan *plan)
{
    if (plan->off_reason)
        return "its policy says `sandbox: off`, and no server is started here without one";
    return plan->home ? NULL : "it runs in a container of its own, which cannot be watched";
}

int study_server(struct arena *arena, const struct checklist *checklist,
                 const struct listed_server *server, struct study_options options,
                 struct lesson *lesson, struct error *error)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    const struct mask mask = {arena, detector, checklist->secrets};
    const struct launch *launch = server->launch;
    struct study study = {.arena = arena, .options = options, .lesson = lesson, .veto.mask = mask};
    struct learn_subject *subject = &lesson->subject;
    struct error fault;
    *lesson = (struct lesson){.subject.server = server};
    if (launch->disabled || launch->url) {
        lesson->skipped =
            launch->disabled ? "disabled in its config" : "it has no command to confine";
    } else if (launch->problem) {
        note_problem(&study, launch->problem);
    } else if (subject_make(arena, checklist, server, options.policy, subject, &fault) < 0 ||
               subject_explain(arena, subject, lesson->needs, &study.plan, &fault) < 0) {
        note_problem(&study, fault.message);
    } else if (!(lesson->skipped = why_skipped(&study.plan))) {
        lesson->backend = study.plan.backend;
        study.veto = veto_make(subject, &study.plan, mask);
        study.wishes.veto = &study.veto;
        return observe(&study, error);
    }
    return 0;
}
