/* The process that writes reports starts a worker, which holds the files' text and writes the
 * result. The worker has the fixers parse that text in a confined child, unless --verify needs them
 * beside the engine. */
#include "hardening/fix/driver.h"

#include "base/child.h"
#include "base/confine.h"
#include "hardening/edit/patch.h"
#include "hardening/edit/transaction.h"
#include "hardening/fix/patients.h"
#include "hardening/fix/preview.h"
#include "hardening/fix/repairs.h"
#include "hardening/fix/wire.h"
#include "hardening/shell.h"
#include "scanner/files/workloads.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

/* What starts containers has deadlines of its own. */
enum { FIXERS_TIMEOUT_MS = 30000, NO_TIMEOUT = INT_MAX };
#define MAX_ANSWER_SIZE (256 * MIB)

struct work {
    struct arena *arena;
    const struct fix_job *job;
    struct fix_answer answer;
    struct edits edits;
};

typedef int step(struct work *work, struct error *error);

struct errand {
    const struct fix_job *job;
    step *step;
    bool confined;
};

static void run_errand(int socket, void *context)
{
    const struct errand *errand = context;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer packed = {0};
    struct work work = {&arena, .job = errand->job};
    struct error error = {0};
    /* A core dump would hold the files' secrets. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    json_object_seed(0);
    if ((errand->confined && confine_to_reading(socket, &error) < 0) ||
        errand->step(&work, &error) < 0) {
        CLEANUP(detector_free) struct detector *detector = detector_new();
        error_set(&error, "%s",
                  detector_mask(detector, &arena, arena_strdup(&arena, error.message)));
        child_answer(socket, span_of(NULL), &error);
        return;
    }
    wire_pack(&packed, &work.answer, &work.edits);
    child_answer(socket, (struct span){packed.data, packed.size}, NULL);
}

static int delegate(struct work *work, struct errand errand, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    CLEANUP(child_stop) struct child child = {0};
    struct span packed;
    errand.job = work->job;
    if (child_start(&child, run_errand, &errand, error) < 0 ||
        child_receive(&child, &scratch, errand.confined ? FIXERS_TIMEOUT_MS : NO_TIMEOUT,
                      MAX_ANSWER_SIZE, &packed, error) < 0)
        return -1;
    child_dismiss(&child);
    return wire_unpack(work->arena, packed, &work->answer, &work->edits, error);
}

static struct repair_record *record_repair(struct work *work, const char *path,
                                           const struct repair *repair)
{
    struct repair_records *records = &work->answer.account.repairs;
    struct repair_record record;
    if (!repair_describe(work->arena, work->job, repair, &record))
        return NULL;
    record.path = path;
    APPEND(work->arena, *records, record);
    return &records->items[records->count - 1];
}

static int preview_files(struct work *work, struct error *error)
{
    (void)error;
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct previewer previewer = {.mask = {work->arena, .detector = detector}};
    struct patients patients = patients_examine(work->arena, work->job);
    FOR_EACH (patient, patients) {
        FOR_EACH (repair, patient->repairs)
            repair->chosen = false;
        FOR_EACH (repair, patient->repairs) {
            struct repair planned = *repair;
            planned.chosen = repair_is_wanted(&work->job->request, repair);
            struct repair_record *record = record_repair(work, patient->path, &planned);
            if (record && repair->failing && repair_is_possible(repair))
                preview_repair(&previewer, patient, repair, record);
        }
    }
    return 0;
}

static void take_remarks(struct work *work, const struct fix_remarks *remarks)
{
    work->answer.account.notes = remarks->notes;
    work->answer.account.undo = remarks->undo;
    work->answer.patch = remarks->preview;
    work->answer.successor = remarks->successor;
}

static int plan_files(struct work *work, struct error *error)
{
    struct fix_remarks remarks = {0};
    struct fix_request request = work->job->request;
    request.remarks = &remarks;
    struct patients patients = patients_examine(work->arena, work->job);
    work->edits = patients_edit_each(work->arena, work->job, patients);
    if (request.verify && work->edits.count > 0) {
        if (trial_choose(work->arena, &request, patients, error) < 0)
            return error_wrap(error, "--verify");
        if (patients_edit(work->arena, patients, &work->edits, error) < 0)
            return -1;
    }
    FOR_EACH (patient, patients)
        FOR_EACH (repair, patient->repairs)
            record_repair(work, patient->path, repair);
    take_remarks(work, &remarks);
    return 0;
}

static int show_edits(struct work *work, struct edits edits, struct error *error)
{
    struct patch patch;
    if (patch_make(work->arena, edits, &patch, error) < 0)
        return -1;
    work->answer.patch = patch.text;
    FOR_EACH (note, patch.notes)
        APPEND(work->arena, work->answer.account.notes, *note);
    return 0;
}

static int make_edits(struct work *work, struct edits edits, struct error *error)
{
    struct arena *arena = work->arena;
    struct fix_account *account = &work->answer.account;
    if (transaction_commit(arena, edits, work->job->change, &account->notes, error) < 0)
        return -1;
    /* Any one of the files names the whole change. */
    const struct edit *named = NULL;
    FOR_EACH (edit, edits)
        if (!named || edit->kind < named->kind)
            named = edit;
    if (named)
        APPEND(arena, account->undo,
               arena_printf(arena, "harden undo %s%s",
                            strchr(shown_path(arena, named->path), '/') ? "" : "./",
                            shell_word(arena, shown_path(arena, named->path))));
    return 0;
}

static int fix_files(struct work *work, struct error *error)
{
    const struct fix_request *request = &work->job->request;
    int planned =
        request->verify
            ? plan_files(work, error)
            : delegate(work, (struct errand){.step = plan_files, .confined = true}, error);
    struct edits edits = work->edits;
    work->edits = (struct edits){0}; /* they go no further */
    if (planned < 0 || edits_check_bounds(work->job, edits, error) < 0)
        return -1;
    FOR_EACH (edit, edits)
        APPEND(work->arena, work->answer.account.files, shown_path(work->arena, edit->path));
    if (edits.count == 0)
        return 0;
    return request->dry_run ? show_edits(work, edits, error) : make_edits(work, edits, error);
}

/* An image may bring a snapshot for each platform; the first stands for all. */
static int act_on_target(struct work *work, struct error *error)
{
    struct fix_remarks remarks = {0};
    struct fix_request request = work->job->request;
    request.remarks = &remarks;
    struct repairs repairs = {0};
    repairs_gather(work->arena, work->job->targets.items, work->job->targets.items->snapshot,
                   &repairs);
    if (action_for_target(request.target)(work->arena, &request, &repairs, error) < 0)
        return -1;
    FOR_EACH (repair, repairs)
        record_repair(work, NULL, repair);
    take_remarks(work, &remarks);
    return 0;
}

static int answer_job(struct arena *arena, const struct fix_job *job, struct errand errand,
                      struct fix_answer *answer, struct error *error)
{
    struct work work = {arena, .job = job};
    if (job->targets.count > 0 && delegate(&work, errand, error) < 0)
        return -1;
    *answer = work.answer;
    answer->patch = answer->patch ? answer->patch : "";
    return 0;
}

int fix_preview(struct arena *arena, const struct fix_job *job, struct fix_answer *answer,
                struct error *error)
{
    return answer_job(arena, job, (struct errand){.step = preview_files, .confined = true}, answer,
                      error);
}

int fix_apply(struct arena *arena, const struct fix_job *job, struct fix_answer *answer,
              struct error *error)
{
    return answer_job(arena, job,
                      (struct errand){.step = job->request.target ? act_on_target : fix_files},
                      answer, error);
}
