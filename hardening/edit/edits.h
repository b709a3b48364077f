/* Changes to several files, which are shown, made and undone together. */
#pragma once

#include "hardening/edit/splice.h"

#include <sys/types.h>

enum edit_kind {
    EDIT_CHANGE, /* of a file that is there */
    EDIT_CREATE, /* one splice has the whole text */
    EDIT_SECRET, /* likewise, but it is never shown, and only its owner may read it */
    EDIT_COPY    /* a new file with the bytes and mode of `source`, such as a program */
};

struct edit {
    enum edit_kind kind;
    const char *path;
    struct span before; /* the text that the splices refer to */
    struct splices splices;
    struct strings hidden; /* values that are never shown, even if they look like no credential */
    const char *source;
    bool has_reader; /* a secret's file goes to the uid `reader`, where the user can give it away */
    uid_t reader;
};

struct edits {
    struct edit *items;
    size_t count;
};

/* For EDIT_CREATE and EDIT_SECRET. */
struct edit edit_of_new_file(struct arena *arena, enum edit_kind kind, const char *path,
                             const char *text);
