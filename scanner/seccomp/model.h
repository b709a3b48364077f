/* Judges the dangerous calls from a profile: builds the filter with libseccomp as runc and crun
 * do, and searches it for arguments that get through. Nothing is loaded into the kernel. */
#pragma once

#include "scanner/seccomp/bpf.h"
#include "scanner/seccomp/calls.h"

/* Refuses a profile with more than 256 rules and conditions on the judged calls. */
MUST_CHECK int judge_profile(struct arena *arena, const struct seccomp_profile *profile,
                             struct call_verdicts verdicts, struct error *error);

/* The same for filters that are compiled already. */
void judge_stack(struct bpf_stack stack, struct call_verdicts verdicts);
