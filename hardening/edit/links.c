#include "hardening/edit/links.h"

#include "base/file.h"
#include "hardening/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *boundary_of(struct arena *arena, const char *link, const char *working)
{
    const char *folder = path_dirname(arena, link);
    const char *repository = path_repository(arena, folder);
    if (repository)
        return repository;
    /* People keep their dotfiles in one place, and link to them. */
    const char *home = getenv("HOME");
    home = text_starts_with(home, "/") ? path_existing_part(arena, home) : NULL;
    if (home && text_starts_with(path_beneath(link, home), "."))
        return home;
    return path_beneath(folder, working) && path_depth(working) > 1 ? working : folder;
}

static const char *follow(struct arena *arena, const char *link, const struct stat *entry,
                          const char *working, struct error *error)
{
    AUTO_FREE char *real = realpath(link, NULL);
    struct stat target;
    if (!real || stat(real, &target) < 0) {
        error_errno(error, "the link %s leads nowhere", link);
        return NULL;
    }
    const char *boundary = boundary_of(arena, link, working);
    if (!path_beneath(real, boundary))
        error_set(error, "the link %s leads out of %s; if that is meant, name %s itself", link,
                  boundary, real);
    else if (entry->st_uid != 0 && entry->st_uid != geteuid() && entry->st_uid != target.st_uid)
        error_set(error, "the link %s is uid %u's, and what it leads to is not", link,
                  entry->st_uid);
    else
        return arena_strdup(arena, real);
    return NULL;
}

const char *links_resolve(struct arena *arena, const char *path, struct error *error)
{
    AUTO_FREE char *working = getcwd(NULL, 0);
    if (!working) {
        error_errno(error, "cannot tell the working directory");
        return NULL;
    }
    const char *reached = *path == '/' ? "/" : arena_strdup(arena, working);
    struct strings names = text_split(arena, span_of(path), "/");
    FOR_EACH (name, names) {
        struct stat entry;
        reached = path_normalise(arena, path_join(arena, reached, *name));
        if (lstat(reached, &entry) == 0 && S_ISLNK(entry.st_mode))
            reached = follow(arena, reached, &entry, working, error);
        if (!reached)
            return NULL;
    }
    if (!text_matches(reached, "*/.git */.git/* */.hg/*"))
        return reached;
    error_set(error, "%s leads into a repository's own data", path);
    return NULL;
}

int links_open_folder(const char *folder, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct strings names = text_split(&arena, span_of(folder), "/");
    for (size_t i = 0; fd >= 0 && i < names.count; i++) {
        AUTO_CLOSE int above = take_fd(&fd);
        fd = openat(above, names.items[i], O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    int opened = fd < 0 ? -1 : openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return opened < 0 ? error_errno(error, "%s", folder) : opened;
}
