/* The types that the Docker API gives to the fields that an audit rests on. A field of another
 * type would be read as one that is not set. Any field may be missing or null. */
#pragma once

#include <jansson.h>

/* Each gives the first field of the wrong type, or NULL. */
const char *mistyped_in_description(json_t *container);
const char *mistyped_in_summary(json_t *list_entry);
