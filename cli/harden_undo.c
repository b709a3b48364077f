/* harden undo: tells files from a container. */
#include "cli/harden.h"

#include "base/arguments.h"
#include "hardening/container/journal.h"
#include "hardening/edit/undo.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: harden undo FILE|./FOLDER\n"
    "Take back the last 'mcpaudit --fix' there, unless one of its files has changed since.\n\n"
    "Usage: harden undo NAME\n"
    "Take back the last change to a container: its replacement, egress rules or wrapping.\n\n"
    "      --policy FILE        has no effect, since nothing is checked\n"
    "  -h, --help\n";

static int undo_path(struct arena *arena, const char *path, struct error *error)
{
    struct strings done = {0};
    int result = undo_files(arena, path, &done, error);
    FOR_EACH (line, done)
        puts(*line);
    if (result < 0)
        return error_wrap(error, "cannot undo '%.200s'", path);
    if (done.count == 0)
        puts("The files were as before the last fix already; it is forgotten now.");
    return HARDEN_DONE;
}

/* A folder often has its container's name, so only ./NAME means the folder. */
static int undo(struct arena *arena, const char *name, struct error *error)
{
    struct stat status;
    bool is_there = stat(name, &status) == 0;
    if (text_matches(name, "*/* .*") || (is_there && !container_name_is_valid(name)))
        return undo_path(arena, name, error);
    if (is_there && !S_ISDIR(status.st_mode) && !journal_exists(name)) {
        int result = undo_path(arena, name, error);
        if (result >= 0 || error->code != ENOENT)
            return result;
    }
    int result = harden_undo_container(arena, name, error);
    if (result < 0 && is_there)
        return error_wrap(error, "as a container (./%.200s is the %s)", name,
                          S_ISDIR(status.st_mode) ? "folder" : "file");
    return result;
}

int harden_undo(struct arena *arena, char **arguments, struct error *error)
{
    const char *policy = NULL;
    bool help = false;
    const struct option_spec options[] = {{"--policy", .value = &policy},
                                          {"--help", 'h', .flag = &help}};
    struct strings names = {0};
    if (arguments_parse(arena, (struct option_table){options, COUNT_OF(options)}, arguments, &names,
                        error) < 0)
        return -1;
    if (help) {
        fputs(usage, stdout);
        return HARDEN_DONE;
    }
    if (names.count != 1)
        return error_set(error, "name one container, file or ./FOLDER; see --help");
    return undo(arena, names.items[0], error);
}
