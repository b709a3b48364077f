#include "hardening/edit/undo.h"

#include "base/file.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/links.h"
#include "hardening/edit/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A step that was made. */
struct reversal {
    const struct step *step;
    struct draft draft; /* for a changed file */
};

struct reversals {
    struct reversal *items;
    size_t count;
};

static bool is_first_for_its_path(const struct record *record, const struct step *step)
{
    for (const struct step *earlier = record->steps.items; earlier < step; earlier++)
        if (text_equal(earlier->path, step->path))
            return false;
    return true;
}

static bool is_left_by_a_step(const struct record *record, const char *path, const char *digest)
{
    FOR_EACH (step, record->steps)
        if (text_equal(step->path, path) && text_equal(step->after, digest))
            return true;
    return false;
}

static int find_reversals(struct arena *arena, const struct record *record, bool leniently,
                          struct reversals *reversals, struct error *error)
{
    for (size_t i = record->steps.count; i-- > 0;) {
        const struct step *step = &record->steps.items[i];
        struct span now = {0};
        struct stat status;
        if (!is_first_for_its_path(record, step))
            continue;
        if (step->kind != STEP_FOLDER &&
            draft_read_current(arena, step->path, &now, &status, error) < 0)
            return -1;
        bool untouched = !now.data == !step->before.data && spans_equal(now, step->before);
        if (step->kind == STEP_FOLDER ||
            (now.data && is_left_by_a_step(record, step->path, state_digest(arena, now))))
            APPEND(arena, *reversals, {step, {step->path, record->id, step->before, .old = now}});
        else if (!untouched && !leniently)
            return error_set(error,
                             "%s has changed since the fix, so nothing was undone; take that "
                             "change back first, or remove %s to forget the fix",
                             step->path, record->path);
    }
    return 0;
}

/* A folder that has got other files stays. */
static int remove_entry(struct arena *arena, const struct step *step, struct error *error)
{
    bool is_folder = step->kind == STEP_FOLDER;
    AUTO_CLOSE int folder = links_open_folder(path_dirname(arena, step->path), error);
    if (folder >= 0 &&
        unlinkat(folder, path_basename(step->path), is_folder ? AT_REMOVEDIR : 0) == 0 &&
        folder_sync(folder) == 0)
        return 0;
    return is_folder ? 0 : error_errno(error, "cannot remove %s", step->path);
}

/* The last step first: a literal is back on disk before its secret's file goes. */
static int reverse(struct arena *arena, struct reversals reversals, struct strings shared,
                   struct strings *done, struct error *error)
{
    FOR_EACH (reversal, reversals)
        if (reversal->step->kind == STEP_CHANGE && draft_write(&reversal->draft, error) < 0)
            return -1;
    FOR_EACH (reversal, reversals) {
        const struct step *step = reversal->step;
        const char *path = text_escape(arena, span_of(step->path));
        bool restores = step->kind == STEP_CHANGE;
        if (!restores && strings_contain(shared, step->path))
            APPEND(arena, *done, arena_printf(arena, "Kept %s, which another fix uses", path));
        else if ((restores ? draft_install(&reversal->draft, error)
                           : remove_entry(arena, step, error)) < 0)
            return -1;
        else if (step->kind != STEP_FOLDER)
            APPEND(arena, *done,
                   arena_printf(arena, "%s %s", restores ? "Restored" : "Removed", path));
    }
    return 0;
}

int undo_record(const struct records *records, const struct record *record, bool leniently,
                struct strings *done, struct error *error)
{
    struct reversals reversals = {0};
    struct strings shared = {0};
    record_discard_drafts(record);
    if (find_reversals(records->arena, record, leniently, &reversals, error) < 0 ||
        records_created(records, record, &shared, error) < 0)
        return -1;
    if (reverse(records->arena, reversals, shared, done, error) < 0) {
        record_discard_drafts(record);
        return -1;
    }
    return unlink(record->path) < 0 ? error_errno(error, "%s", record->path) : 0;
}

static bool touches(const struct record *record, const char *path)
{
    FOR_EACH (step, record->steps)
        if (path_beneath(step->path, path))
            return true;
    return false;
}

static int no_record(struct error *error)
{
    error_set(error, "this user has no fix of it on record");
    error->code = ENOENT;
    return -1;
}

/* Otherwise something else wrote a file between the two, and undoing both would lose that. */
static bool continues(struct arena *arena, const struct record *earlier, const struct record *later)
{
    FOR_EACH (step, later->steps) {
        const char *left = NULL;
        FOR_EACH (made, earlier->steps)
            left = text_equal(made->path, step->path) ? made->after : left;
        if (left && step->kind == STEP_CHANGE && is_first_for_its_path(later, step) &&
            !text_equal(left, state_digest(arena, step->before)))
            return false;
    }
    return true;
}

/* The changed files stay last, so that they are restored before any secret's file goes. */
static void join_steps(struct arena *arena, struct record earlier, struct record *later)
{
    struct record both = {0};
    FOR_EACH (step, later->steps)
        APPEND(arena, earlier.steps, *step);
    for (int changes = 0; changes <= 1; changes++)
        FOR_EACH (step, earlier.steps)
            if ((step->kind == STEP_CHANGE) == changes)
                APPEND(arena, both.steps, *step);
    later->steps = both.steps;
}

/* The change whose last record ends `records`, as one record. Its `files` leave that list. */
static int take_change(struct records *records, struct record *change, struct strings *files,
                       struct error *error)
{
    for (struct strings *names = &records->names; names->count > 0; names->count--) {
        struct record record;
        if (records_read(records, names->count - 1, &record, error) < 0)
            return -1;
        if (files->count == 0)
            *change = record;
        else if (text_equal(record.id, change->id) && continues(records->arena, &record, change))
            join_steps(records->arena, record, change);
        else
            break;
        APPEND(records->arena, *files, record.path);
    }
    return 0;
}

static int undo_last_change(struct records *records, const char *path, struct strings *done,
                            struct error *error)
{
    struct strings later = {0};
    while (records->names.count > 0) {
        size_t end = records->names.count;
        struct record change = {0};
        struct strings files = {0};
        if (take_change(records, &change, &files, error) < 0)
            return -1;
        if (!touches(&change, path)) {
            for (size_t i = records->names.count; i < end; i++)
                APPEND(records->arena, later, records->names.items[i]);
            continue;
        }
        FOR_EACH (name, later)
            APPEND(records->arena, records->names, *name);
        if (undo_record(records, &change, false, done, error) < 0)
            return -1;
        for (size_t i = 1; i < files.count; i++)
            if (unlink(files.items[i]) < 0)
                return error_errno(error, "%s", files.items[i]);
        return 0;
    }
    return no_record(error);
}

int undo_files(struct arena *arena, const char *path, struct strings *done, struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    const char *sought = real ? real : links_resolve(arena, path, error);
    const char *folder = sought ? records_folder(arena, error) : NULL;
    if (!folder)
        return -1;
    if (access(folder, F_OK) < 0)
        return no_record(error);
    CLEANUP(records_close) struct records records = {.lock_fd = -1};
    if (records_open(arena, &records, error) < 0)
        return -1;
    return undo_last_change(&records, sought, done, error);
}
