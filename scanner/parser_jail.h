/* Parses a target's files in a confined child (base/confine.h), which gets each by descriptor
 * and answers in JSON. A parser bug then yields at most a wrong answer about that target. */
#pragma once

#include "base/child.h"
#include "base/root.h"

#include <jansson.h>

/* Runs in the child. Returns a JSON array or object, or NULL with an error. */
typedef json_t *(*file_parser)(struct arena *arena, struct span text, struct error *error);

/* Start with {0}. The child is started on first use, and again if a file kills it. */
struct parser_jail {
    struct child child;
    bool may_stay_idle; /* then it confines itself only when a file is waiting to be taken */
};

/* Starting early keeps what the parent reads later, such as secrets, out of the child's memory. */
MUST_CHECK int parser_jail_start(struct parser_jail *jail, struct error *error);
void parser_jail_stop(struct parser_jail *jail);

/* The parser's answer, which the caller owns and must not trust, or NULL with an error that names
 * the file. Files over 8 MiB and parses over 5 s are errors. */
json_t *parser_jail_parse(struct parser_jail *jail, const struct root_path *file,
                          file_parser parser, struct error *error);

/* The same for a file that is open already; `path` is only for errors. */
json_t *parser_jail_parse_fd(struct parser_jail *jail, int fd, const char *path, file_parser parser,
                             struct error *error);

/* The same for a path inside `root`. See root_is_absent() for a file that is not there. */
json_t *parser_jail_parse_path(struct parser_jail *jail, struct root root, const char *path,
                               file_parser parser, struct error *error);
