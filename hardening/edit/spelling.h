/* Finds values in a file that writes them with quotes, escapes or line breaks in between. */
#pragma once

#include "base/text.h"

/* What stands on each line of each such place. A value that is written as it is gives none. */
struct strings spellings_find(struct arena *arena, struct span text, struct strings values);
