#include "hardening/edit/transaction.h"

#include "base/file.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/links.h"
#include "hardening/edit/revision.h"
#include "hardening/edit/state.h"
#include "hardening/edit/undo.h"
#include "hardening/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct transaction {
    struct arena *arena;
    struct revisions revisions;
    struct records records;
    struct record record;
    struct strings *notes;
};

/* A new file in a setgid folder has that folder's group, whoever makes it. */
static bool can_give_group(const char *folder, gid_t group)
{
    struct stat status;
    return group == getegid() || group_member(group) ||
           (stat(folder, &status) == 0 && (status.st_mode & S_ISGID) && status.st_gid == group);
}

static int check_writable(struct arena *arena, const struct revision *revision, struct error *error)
{
    const char *path = revision->edit.path;
    const char *folder = path_existing_part(arena, path_dirname(arena, revision->path));
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) < 0)
        return error_errno(error, "%s: its folder cannot be written", path);
    if (!revision->now.data)
        return 0;
    if (revision->status.st_nlink > 1)
        return error_set(
            error, "%s: it has another name, a hard link, which would keep the old text", path);
    if (geteuid() != 0 && geteuid() != revision->status.st_uid)
        return error_set(error, "%s: it is uid %u's, and only that user or root can keep it so",
                         path, revision->status.st_uid);
    if (geteuid() != 0 && !can_give_group(folder, revision->status.st_gid))
        return error_set(error, "%s: you are not in its group %u, and so cannot keep it; use chgrp",
                         path, revision->status.st_gid);
    return 0;
}

static int prepare(struct arena *arena, struct edits edits, struct revisions *revisions,
                   struct error *error)
{
    if (revisions_of(arena, edits, revisions, error) < 0)
        return -1;
    FOR_EACH (revision, *revisions)
        if (!revision_is_idle(revision) && check_writable(arena, revision, error) < 0)
            return -1;
    return 0;
}

int transaction_check(struct edits edits, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct revisions revisions;
    return prepare(&arena, edits, &revisions, error);
}

static void plan_folder(struct transaction *transaction, const char *folder)
{
    if (access(folder, F_OK) == 0 || text_equal(folder, "/"))
        return;
    FOR_EACH (step, transaction->record.steps)
        if (text_equal(step->path, folder))
            return;
    plan_folder(transaction, path_dirname(transaction->arena, folder));
    APPEND(transaction->arena, transaction->record.steps, {STEP_FOLDER, .path = folder});
}

/* A file that an earlier change created and this one needs too goes with the last of them. */
static int plan_steps(struct transaction *transaction, struct error *error)
{
    struct arena *arena = transaction->arena;
    struct strings created = {0};
    FOR_EACH (revision, transaction->revisions) {
        bool changes = revision->edit.kind == EDIT_CHANGE;
        bool idle = revision_is_idle(revision);
        if (idle && !changes && created.count == 0 &&
            records_created(&transaction->records, NULL, &created, error) < 0)
            return -1;
        if (idle && (changes || !strings_contain(created, revision->path)))
            continue;
        plan_folder(transaction, path_dirname(arena, revision->path));
        APPEND(arena, transaction->record.steps,
               {changes ? STEP_CHANGE : STEP_CREATE, revision->path,
                changes ? revision->now : (struct span){0}, state_digest(arena, revision->next)});
    }
    return 0;
}

/* What root makes in someone's project is theirs. */
static void find_owner(const char *folder, struct draft *draft)
{
    struct stat status;
    bool inherits = geteuid() == 0 && stat(folder, &status) == 0;
    draft->uid = inherits ? status.st_uid : (uid_t)-1;
    draft->gid = inherits ? status.st_gid : (gid_t)-1;
}

static int make_folder(struct arena *arena, const char *path, struct error *error)
{
    const char *above = path_dirname(arena, path);
    struct draft owner;
    find_owner(above, &owner);
    AUTO_CLOSE int fd = links_open_folder(above, error);
    if (fd < 0)
        return -1;
    if (mkdirat(fd, path_basename(path), 0755) < 0 || folder_sync(fd) < 0)
        return errno == EEXIST ? 0 : error_errno(error, "cannot create %s", path);
    AUTO_CLOSE int made =
        openat(fd, path_basename(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (made < 0 || (fchown(made, owner.uid, owner.gid) < 0 && errno != EINVAL))
        return error_errno(error, "cannot create %s", path);
    return 0;
}

static int make_folders(const struct transaction *transaction, struct error *error)
{
    FOR_EACH (revision, transaction->revisions) {
        const char *folder = path_dirname(transaction->arena, revision->path);
        if (revision->edit.kind != EDIT_SECRET)
            continue;
        if (state_make_folders(folder, error) < 0)
            return -1;
        if (chmod(folder, 0700) < 0)
            return error_errno(error, "%s", folder);
    }
    FOR_EACH (step, transaction->record.steps)
        if (step->kind == STEP_FOLDER && make_folder(transaction->arena, step->path, error) < 0)
            return -1;
    return 0;
}

static struct draft draft_of(const struct transaction *transaction, const struct revision *revision)
{
    struct draft draft = {revision->path, transaction->record.id, revision->next, revision->now,
                          .mode = revision->mode};
    find_owner(path_dirname(transaction->arena, revision->path), &draft);
    if (revision->edit.has_reader && geteuid() == 0)
        draft.uid = revision->edit.reader;
    return draft;
}

/* A container gets the file without its folder, which keeps this machine's other users out. */
static int let_reader_in(struct transaction *transaction, const struct revision *revision,
                         struct error *error)
{
    struct stat status;
    if (revision->edit.kind != EDIT_SECRET || !revision->edit.has_reader ||
        (stat(revision->path, &status) == 0 && status.st_uid == revision->edit.reader))
        return 0;
    if (chmod(revision->path, 0644) < 0)
        return error_errno(error, "%s", revision->path);
    strings_add_once(transaction->arena, transaction->notes,
                     "A secret's file could not be given to the container's user, so any user in "
                     "the container can read it. On this machine its folder keeps others out.");
    return 0;
}

static int carry_out(struct transaction *transaction, struct error *error)
{
    if (make_folders(transaction, error) < 0)
        return -1;
    FOR_EACH (revision, transaction->revisions) {
        struct draft draft = draft_of(transaction, revision);
        if (!revision_is_idle(revision) && draft_write(&draft, error) < 0)
            return -1;
    }
    FOR_EACH (revision, transaction->revisions) {
        struct draft draft = draft_of(transaction, revision);
        if ((!revision_is_idle(revision) && draft_install(&draft, error) < 0) ||
            let_reader_in(transaction, revision, error) < 0)
            return -1;
    }
    return 0;
}

/* A run that was killed may have left some. */
static void discard_old_drafts(const struct records *records)
{
    struct record last;
    struct error unreadable;
    if (records->names.count > 0 &&
        records_read(records, records->names.count - 1, &last, &unreadable) == 0)
        record_discard_drafts(&last);
}

static bool all_idle(struct revisions revisions)
{
    FOR_EACH (revision, revisions)
        if (!revision_is_idle(revision))
            return false;
    return true;
}

static int commit(struct transaction *transaction, struct edits edits, struct error *error)
{
    struct records *records = &transaction->records;
    if (records_open(transaction->arena, records, error) < 0)
        return -1;
    discard_old_drafts(records);
    if (prepare(transaction->arena, edits, &transaction->revisions, error) < 0)
        return -1;
    if (all_idle(transaction->revisions))
        return 0;
    if (plan_steps(transaction, error) < 0 || records_add(records, &transaction->record, error) < 0)
        return error_wrap(error, "nothing was changed: the undo record");
    if (carry_out(transaction, error) == 0)
        return 0;
    struct strings undone = {0};
    struct error failure;
    return error_wrap(error,
                      undo_record(records, &transaction->record, true, &undone, &failure) == 0
                          ? "nothing was changed"
                          : "the change is half made, and 'harden undo' takes it back");
}

int transaction_commit(struct arena *arena, struct edits edits, const char *id,
                       struct strings *notes, struct error *error)
{
    if (edits.count == 0)
        return 0;
    struct transaction transaction = {
        .arena = arena, .records.lock_fd = -1, .record.id = id, .notes = notes};
    int result = commit(&transaction, edits, error);
    records_close(&transaction.records);
    return result;
}
