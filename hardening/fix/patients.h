/* The audited files, each with its fixer's answers; and where their edits may go. */
#pragma once

#include "hardening/fix/driver.h"

/* Reads each file, has it examined, and chooses the wanted repairs. What goes wrong with a file
 * becomes the obstacle of its repairs. */
struct patients patients_examine(struct arena *arena, const struct fix_job *job);

/* Like patients_edit(), but a patient whose edits fail is left alone and costs the others nothing.
 */
struct edits patients_edit_each(struct arena *arena, const struct fix_job *job,
                                struct patients patients);

/* Fails for an edit outside of the working folder and what the user named. A file can name any
 * other, and a link can lead anywhere. */
MUST_CHECK int edits_check_bounds(const struct fix_job *job, struct edits edits,
                                  struct error *error);
