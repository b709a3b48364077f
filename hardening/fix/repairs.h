/* From a target's results to its repairs, and from those to what is reported of them. */
#pragma once

#include "hardening/fix/driver.h"

/* Appends one for each remedy that the target's rules name. `facts` is its snapshot, or a mirror
 * that shows it. */
void repairs_gather(struct arena *arena, const struct audited *target, const struct snapshot *facts,
                    struct repairs *repairs);

/* Whether it has been answered for, and nothing stands in its way. */
bool repair_is_possible(const struct repair *repair);

/* Holds back `taker`, which would take capabilities away, if one of them is waived. */
void repair_spare_capabilities(struct arena *arena, struct repair *taker,
                               const struct repair *capabilities);

/* False if there is nothing to say about it. */
bool repair_describe(struct arena *arena, const struct fix_job *job, const struct repair *repair,
                     struct repair_record *record);
