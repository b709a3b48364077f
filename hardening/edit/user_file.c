#include "hardening/edit/user_file.h"

#include "base/file.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/state.h"

#include <fcntl.h>
#include <stdlib.h>

int user_file_read(struct arena *arena, const char *path, size_t limit, struct user_file *file,
                   struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || stat(real, &file->stat) < 0)
        return error_errno(error, "%s", path);
    if (!S_ISREG(file->stat.st_mode))
        return error_set(error, "%s: not a regular file", path);
    file->path = arena_strdup(arena, real);
    return file_read(arena, AT_FDCWD, path, limit, &file->text, error);
}

int user_file_replace(const struct user_file *file, struct span text, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct draft draft = {file->path, state_new_id(&arena), text, .old = file->text};
    if (draft_write(&draft, error) == 0 && draft_install(&draft, error) == 0)
        return 0;
    draft_discard(draft.path, draft.id);
    return -1;
}
