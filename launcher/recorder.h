/* `harden-run --record-calls FILE COMMAND...`, which `harden learn --seccomp` puts in front of each
 * command of a workload. It confines nothing. */
#pragma once

#include "formats/call_record.h"
#include "launcher/status.h"

/* `arguments` start with FILE. Becomes the command, under the same pid; returns only if it cannot.
 */
enum launch_status recorder_run(struct arena *arena, char **arguments, struct error *error);
