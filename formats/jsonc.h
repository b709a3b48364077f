/* JSON as editors accept it: comments, trailing commas, a byte order mark, UTF-16 and bytes that
 * are not UTF-8. Every value keeps its place, so that an edit can splice the text. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

enum { JSONC_MAX_DEPTH = 128, JSONC_MAX_VALUES = 500000 };

enum jsonc_type {
    JSONC_NULL,
    JSONC_BOOLEAN,
    JSONC_NUMBER,
    JSONC_STRING,
    JSONC_ARRAY,
    JSONC_OBJECT,
};

struct jsonc {
    enum jsonc_type type;
    const char *key;  /* of a member of an object; otherwise NULL */
    const char *text; /* a string decoded, any other scalar as written; otherwise NULL */
    size_t line;      /* from 1; a member's is that of its key */

    /* Byte offsets in the file, or for UTF-16 in what encoding_to_utf8() makes of it. */
    size_t key_start, start, end;
    bool shared; /* in YAML: those bytes may stand for other values too, through an anchor */

    /* Of members with the same key only the last is kept, as in JavaScript. */
    ARRAY_OF(struct jsonc) children;
};

/* Text with nothing but comments and white space reads as null.
 * An error starts with "line N: " and quotes nothing. */
const struct jsonc *jsonc_parse(struct arena *arena, struct span text, struct error *error);

/* All three take NULL, so a missing level gives a missing value. */
const struct jsonc *jsonc_member(const struct jsonc *object, const char *key);
const char *jsonc_member_text(const struct jsonc *object, const char *key);
bool jsonc_is(const struct jsonc *value, enum jsonc_type type);

/* "an object", "a string", ... */
const char *jsonc_type_name(enum jsonc_type type);

/* The same value for jansson. A number that it cannot hold becomes a string. */
json_t *json_from_jsonc(const struct jsonc *value);
