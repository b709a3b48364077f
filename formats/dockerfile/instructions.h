/* A Dockerfile's text as instructions: directives, comments, continuations, flags and
 * here-documents, by the rules of BuildKit's parser. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { DOCKERFILE_MAX_SIZE = 256 * 1024, DOCKERFILE_MAX_ITEMS = 10000 };

/* With its quotes and escapes. */
struct word {
    const char *text;
    size_t offset; /* in the instruction's text */
    size_t line;
};

struct instruction {
    const char *name; /* in capitals */
    bool deferred;    /* ONBUILD stood before it */
    size_t line;
    size_t start, end; /* of its lines in the file, with their ends and its here-documents */

    const char *text; /* all after the name, on one line */
    ARRAY_OF(struct word) flags, words;
    const char *rest; /* of the text, after the flags */
    bool is_list;     /* the rest is a JSON array, of these: */
    struct strings list;

    ARRAY_OF(size_t) breaks; /* for each further line of the file, its offset in the text */
    const char *documents;   /* the lines of its here-documents, each after a line break */
};

struct instructions {
    struct instruction *items;
    size_t count;
    char escape;
};

MUST_CHECK int instructions_parse(struct arena *arena, struct span text,
                                  struct instructions *instructions, struct error *error);

/* Its text and here-documents on as many lines as the file has them, continued with a backslash. */
const char *instruction_as_written(struct arena *arena, const struct instruction *instruction);
