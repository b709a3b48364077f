/* What a list of changes means, whatever the layout: the tree that a file is to read as. */
#pragma once

#include "hardening/edit/yaml_edit.h"

/* The documents after the changes. What they do not touch is shared with `documents`, and an item
 * of a list that was there before keeps its `key_start`; a new one has 0. */
MUST_CHECK int yaml_values_change(struct arena *arena, const struct yaml *documents,
                                  struct yaml_changes changes, struct yaml *wanted,
                                  struct error *error);

/* The order of a map's members does not count, nor do quotes that make no difference. Takes NULL,
 * which equals nothing. */
bool yaml_values_equal(const struct yaml *a, const struct yaml *b);

/* Whether some parser takes it for a flag, a number, a date or null if it has no quotes. */
bool yaml_text_is_typed(const char *text);
