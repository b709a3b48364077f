/* Which of the container's secrets a process of another container can read: the table crossings. */
#pragma once

#include "scanner/secrets/secrets.h"

/* Does nothing without scan->neighbourhood. Borrows the scan's jail. */
void record_crossings(struct scan *scan, const struct findings *findings);
