/* Exposure paths and the graph of access, as the reports give them. */
#pragma once

#include "reports/report.h"

/* The title, after "(waived)" and "(possible)" if it is so. */
const char *path_heading(struct arena *arena, const struct exposure_path *path);

/* The text, and then "[RULE]" or "[RULE, waived]". */
const char *path_step_text(struct arena *arena, struct text_style style,
                           const struct path_step *step);

/* The worst few, or with --verbose all. False if it has nothing to say. */
bool append_paths(struct buffer *output, struct text_style style, size_t indent,
                  const struct exposure_paths *paths);

/* Sets `paths`, `graph` and what belongs to them, if the target is one that has them. */
void add_paths_to_json(json_t *target, const struct audit *audit);
