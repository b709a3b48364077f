/* Text for a terminal: paragraphs with a hanging indent, and colour. */
#pragma once

#include "reports/report.h"

#define BOLD "1"
#define DIM "2"

/* `text` in the given ANSI style, if the output has colour. */
const char *styled(struct arena *arena, struct text_style style, const char *ansi,
                   const char *text);

const char *severity_ansi(enum severity severity);

/* "HIGH" */
const char *severity_label(enum severity severity);

/* One line, or more if it is wider than the output: `label`, padded to `indent` columns, then
 * `text`, broken at spaces. */
void append_paragraph(struct buffer *output, struct text_style style, const char *label,
                      size_t indent, const char *text);

/* The rows of a --query, in aligned columns. */
void append_table(struct buffer *output, json_t *rows);
