/* The JSON report of thousands of targets, whose text is larger than their results. */
#pragma once

#include "reports/report.h"

/* Writes to `fd` as it goes, unless that is -1, and leaves the rest in `output`. */
MUST_CHECK int write_json_through(const struct report *report, int fd, struct buffer *output,
                                  struct error *error);
