/* What a process of another container could become, by that container's sudo and setuid programs.
 */
#pragma once

#include "scanner/neighbours/neighbourhood.h"
#include "scanner/scan.h"

/* The most that any such program could give it. False if none can give it anything. */
bool promotion_ceiling(const struct identity *from, struct identity *ceiling);

/* `process` is the visitor's, and open. Borrows the scan's jail. */
const struct promotion *promotion_find(struct scan *scan, const struct visitor *visitor,
                                       const struct process *process);
