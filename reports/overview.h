/* The table that opens the text report of many running containers: one line each, the worst first.
 */
#pragma once

#include "reports/report.h"

/* Adds nothing for a few containers, or for files. */
void append_overview(struct buffer *output, const struct report *report);
