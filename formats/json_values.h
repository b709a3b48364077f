/* Conveniences over jansson, which returns NULL for invalid UTF-8 and for a failed allocation.
 * Every getter takes NULL, so a missing level gives a missing value. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* The value at a dotted path such as "HostConfig.Privileged". */
json_t *json_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);
json_int_t json_integer_at(const json_t *object, const char *path); /* 0 if there is none */

/* The strings of an array, borrowed from it. */
struct strings json_strings_at(struct arena *arena, const json_t *object, const char *path);

/* The same values as copies, which outlive `object`. */
const char *json_copy_text(struct arena *arena, const json_t *object, const char *path);
struct strings json_copy_strings(struct arena *arena, const json_t *object, const char *path);

/* A string from any bytes: valid UTF-8 as it is, other text escaped. NULL gives null. */
json_t *json_text(const char *text);
json_t *json_text_array(struct strings strings);

/* From now on jansson wipes what it frees. For a process that parses or writes a secret. */
void json_wipe_when_freed(void);

/* For an object that serves as a set of texts. False if it had `key` already. */
bool json_set_add(json_t *set, const char *key);
