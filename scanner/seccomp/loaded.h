/* Judges the dangerous calls from the filters that the container's threads really have. Each thread
 * is stopped for a moment with ptrace, which can interrupt a system call that it waits in. */
#pragma once

#include "scanner/scan.h"
#include "scanner/seccomp/calls.h"

/* A call is allowed if any thread may make it. What cannot be read leaves the others unknown. */
void judge_loaded_filters(struct scan *scan, struct call_verdicts verdicts);
