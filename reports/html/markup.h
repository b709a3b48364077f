/* The one way by which text gets into the HTML report. */
#pragma once

#include "base/buffer.h"

/* MARKUP(output, "<td title='$'>$</td>", title, text): each $ stands for the next text, which is
 * escaped for an element or a quoted attribute. NULL counts as empty. The form must be a literal.
 */
#define MARKUP(output, ...)                                                                        \
    append_markup(output, (const char *const[]){"" __VA_ARGS__},                                   \
                  COUNT_OF(((const char *const[]){__VA_ARGS__})))

void append_markup(struct buffer *output, const char *const *parts, size_t count);
