/* The edit of one repair by itself, as a report may show it: places and new text, and never the
 * text that goes. */
#pragma once

#include "hardening/fix/driver.h"
#include "hardening/verify/mask.h"

/* What is known of the files so far. Start with an arena and a detector in `mask`. */
struct previewer {
    struct mask mask;
    ARRAY_OF(struct indexed_text) texts;
};

/* Fills in the record's replacements and new files. No repair of the patient may be chosen. */
void preview_repair(struct previewer *previewer, const struct patient *patient,
                    struct repair *repair, struct repair_record *record);
