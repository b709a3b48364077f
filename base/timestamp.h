/* Times as 2027-06-30T02:00:00Z, in which form they also sort. */
#pragma once

#include "base/error.h"
#include "base/text.h"

const char *timestamp_of_clock(struct arena *arena);

/* SOURCE_DATE_EPOCH, if it is set, takes the clock's place. */
const char *timestamp_now(struct arena *arena, struct error *error);

/* Since 1970. Negative for NULL, and for text in any other form. */
int64_t timestamp_seconds(const char *text);

/* NULL counts as no time at all. */
const char *timestamp_earlier(const char *a, const char *b);
