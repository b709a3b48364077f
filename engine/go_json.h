/* JSON as Go writes it. Engines write "no limit", and a difference that came out below
 * zero, as a number near 2^64, for which jansson would refuse the whole document. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Such a number is given as the negative one with the same bits, so 2^64 - 1 is -1. NULL if the
 * text is not JSON. */
json_t *go_json_parse(struct span text);
