/* Small operations on strings and paths, and the escaping of text that a target controls. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Bytes that may hold NULs and need not end in one. */
struct span {
    const char *data;
    size_t size;
};

struct strings {
    const char **items;
    size_t count;
};

struct span span_of(const char *text);
bool span_contains(struct span text, const char *part);

/* These take NULL as a string that equals, starts with and ends with nothing. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* ASCII from the space to the tilde. */
bool text_is_printable(const char *text);

/* Whether `text` matches one of the space-separated fnmatch(3) patterns. */
bool text_matches(const char *text, const char *patterns);

/* The whole of `text`, but for trailing white space, as an unsigned number. */
MUST_CHECK bool text_to_number(const char *text, int base, uint64_t *number);

/* The non-empty pieces between any of `separators`. A NUL always separates. */
struct strings text_split(struct arena *arena, struct span text, const char *separators);

/* How many line feeds it has. */
size_t text_count_lines(struct span text);

/* `text` itself, if `part` is not in it. */
const char *text_replace(struct arena *arena, const char *text, const char *part,
                         const char *replacement);

const char *text_join(struct arena *arena, struct strings strings, const char *separator);

/* ASCII letters only. */
const char *text_lower(struct arena *arena, const char *text);

bool strings_contain(struct strings strings, const char *text);
bool strings_equal(struct strings a, struct strings b);
void strings_sort(struct strings strings);

/* Appends `text` itself, not a copy, unless it is NULL or there already. */
void strings_add_once(struct arena *arena, struct strings *strings, const char *text);
void strings_add_each_once(struct arena *arena, struct strings *strings, struct strings more);

/* As execve(2) takes them: the same texts, and a NULL after the last. */
char **strings_to_vector(struct arena *arena, struct strings strings);

/* Valid UTF-8 on one line that cannot steer a terminal or hide text: invalid bytes, control
 * characters and invisible or direction-changing ones become \xNN. Escaping twice is harmless. */
const char *text_escape(struct arena *arena, struct span text);

/* The candidate with the smallest edit distance, for "did you mean". */
const char *text_nearest(const char *text, struct strings candidates);

/* How many parts a clean, absolute path has. */
size_t path_depth(const char *path);

const char *path_basename(const char *path);
const char *path_dirname(struct arena *arena, const char *path);
const char *path_join(struct arena *arena, const char *directory, const char *name);

/* Without ".", "..", and repeated or trailing slashes, as far as the text alone allows.
 * A "~" at the very start is a home, whose parent is not known. */
const char *path_normalise(struct arena *arena, const char *path);

/* What follows `directory` in `path`, without a leading slash: "" for the directory itself,
 * NULL for a path that is not beneath it. */
const char *path_beneath(const char *path, const char *directory);

/* Whether `path` is one of `folders`, or beneath one. */
bool paths_cover(struct strings folders, const char *path);
