#include "base/timestamp.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FORMAT "%Y-%m-%dT%H:%M:%SZ"
#define LAST_SECOND_OF_9999 253402300799

static const char *format(struct arena *arena, time_t seconds)
{
    struct tm parts = {0};
    char text[64] = "";
    strftime(text, sizeof text, FORMAT, gmtime_r(&seconds, &parts));
    return arena_strdup(arena, text);
}

const char *timestamp_of_clock(struct arena *arena)
{
    return format(arena, time(NULL));
}

const char *timestamp_now(struct arena *arena, struct error *error)
{
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    uint64_t seconds = (uint64_t)time(NULL);
    if (fixed && *fixed &&
        (!text_to_number(fixed, 10, &seconds) || seconds > LAST_SECOND_OF_9999)) {
        error_set(error, "SOURCE_DATE_EPOCH must be a number of seconds since 1970");
        return NULL;
    }
    return format(arena, (time_t)seconds);
}

int64_t timestamp_seconds(const char *text)
{
    struct tm parts = {0};
    char again[64] = "";
    if (!text || !strptime(text, FORMAT, &parts))
        return -1;
    time_t seconds = timegm(&parts);
    strftime(again, sizeof again, FORMAT, &parts);
    return text_equal(text, again) ? seconds : -1;
}

const char *timestamp_earlier(const char *a, const char *b)
{
    return !a || (b && strcmp(b, a) < 0) ? b : a;
}
