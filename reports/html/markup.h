/* The one way by which text gets into the HTML report. */
#pragma once

#include "base/buffer.h"

/* MARKUP(output, "<td title='$'>$</td>", title, text): each $ stands for the next text, which is
 * escaped for an element or a quoted attribute. NULL counts as empty. The form must be a literal.
 */
#define MARKUP(output, form, ...)                                                                  \
    append_markup(output, "" form, (const char *const[]){NULL, ##__VA_ARGS__} + 1,                 \
                  COUNT_OF(((const char *const[]){NULL, ##__VA_ARGS__})) - 1)

void append_markup(struct buffer *output, const char *form, const char *const *texts, size_t count);
