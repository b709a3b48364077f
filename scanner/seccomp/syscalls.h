/* Which dangerous system calls the container's seccomp filter lets through: fills `syscalls`,
 * source "syscalls". */
#pragma once

#include "base/tristate.h"
#include "scanner/scan.h"

/* Returns whether ptrace or process_vm_readv passes the filter, which the model of who can read
 * whose memory needs to know. */
enum tristate scan_syscalls(struct scan *scan);
