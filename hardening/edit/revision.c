#include "hardening/edit/revision.h"

#include "hardening/edit/draft.h"
#include "hardening/edit/links.h"
#include "hardening/edit/state.h"
#include "hardening/edit/user_file.h"
#include "hardening/paths.h"

#include <string.h>

bool revision_is_idle(const struct revision *revision)
{
    return revision->now.data && spans_equal(revision->now, revision->next);
}

/* The way to the state folder is the user's own, and may have any link on it. */
static const char *real_path(struct arena *arena, const struct edit *edit, struct error *error)
{
    if (edit->kind != EDIT_SECRET)
        return links_resolve(arena, edit->path, error);
    const char *folder = path_dirname(arena, edit->path);
    if (*folder != '/' || strstr(arena_printf(arena, "%s/", edit->path), "/../")) {
        error_set(error, "%s is no place for a secret", edit->path);
        return NULL;
    }
    if (state_check_private(folder, error) < 0)
        return NULL;
    const char *there = folder;
    struct stat status;
    while (stat(there, &status) < 0 && !text_equal(there, "/"))
        there = path_dirname(arena, there);
    return path_normalise(
        arena, path_join(arena, path_existing_part(arena, there), edit->path + strlen(there)));
}

static int make_next(struct arena *arena, struct revision *revision, struct error *error)
{
    const struct edit *edit = &revision->edit;
    if (edit->kind != EDIT_COPY) {
        struct span before = edit->kind == EDIT_CHANGE ? edit->before : span_of("");
        revision->mode = edit->kind == EDIT_SECRET ? 0600 : 0644;
        return splices_apply(arena, before, edit->splices, &revision->next, error) < 0
                   ? error_wrap(error, "%s", edit->path)
                   : 0;
    }
    struct user_file source;
    if (user_file_read(arena, edit->source, LARGEST_EDITED_FILE, &source, error) < 0)
        return -1;
    revision->next = source.text;
    revision->mode = source.stat.st_mode & 0755;
    return 0;
}

static int check_against_disk(const struct revision *revision, struct error *error)
{
    const struct edit *edit = &revision->edit;
    if (edit->kind == EDIT_CHANGE &&
        (!revision->now.data || !spans_equal(revision->now, edit->before)))
        return error_set(error, "%s: it has changed meanwhile; try again", edit->path);
    if (edit->kind == EDIT_CHANGE || !revision->now.data || revision_is_idle(revision))
        return 0;
    if (edit->kind == EDIT_SECRET)
        return error_set(error, "%s holds another value already; move that file away first",
                         edit->path);
    return error_set(error, "%s is there already, with other content; move it away first",
                     edit->path);
}

/* Two services may be built from one Dockerfile, or share one secret. */
static int merge(struct arena *arena, struct revision *first, const struct revision *second,
                 struct error *error)
{
    struct edit *edit = &first->edit;
    if (edit->kind != second->edit.kind ||
        (edit->kind != EDIT_CHANGE && !spans_equal(first->next, second->next)))
        return error_set(error, "%s: two fixes want different content there", edit->path);
    if (edit->kind != EDIT_CHANGE) {
        if (second->edit.has_reader)
            edit->reader = edit->has_reader && edit->reader != second->edit.reader
                               ? (uid_t)-1
                               : second->edit.reader;
        edit->has_reader |= second->edit.has_reader;
        return 0;
    }
    edit->splices = splices_union(arena, edit->splices, second->edit.splices);
    return make_next(arena, first, error);
}

static int add(struct arena *arena, const struct edit *edit, struct revisions *revisions,
               struct error *error)
{
    struct revision revision = {.edit = *edit, .path = real_path(arena, edit, error)};
    if (!revision.path ||
        draft_read_current(arena, revision.path, &revision.now, &revision.status, error) < 0 ||
        make_next(arena, &revision, error) < 0 || check_against_disk(&revision, error) < 0)
        return -1;
    FOR_EACH (earlier, *revisions)
        if (text_equal(earlier->path, revision.path))
            return merge(arena, earlier, &revision, error);
    APPEND(arena, *revisions, revision);
    return 0;
}

int revisions_of(struct arena *arena, struct edits edits, struct revisions *revisions,
                 struct error *error)
{
    static const enum edit_kind order[] = {EDIT_SECRET, EDIT_COPY, EDIT_CREATE, EDIT_CHANGE};
    *revisions = (struct revisions){0};
    FOR_EACH_IN_TABLE (kind, order)
        FOR_EACH (edit, edits)
            if (edit->kind == *kind && add(arena, edit, revisions, error) < 0)
                return -1;
    return 0;
}
