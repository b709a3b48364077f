/* Whether a wrapped server's sandbox holds: harden-run is asked to run its canary in the server's
 * place. */
#pragma once

#include "formats/policy.h"
#include "hardening/verify/job.h"
#include "hardening/verify/launches.h"

/* Sets the outcome's "containment" for a wrapped command, and fails the outcome if
 * the sandbox is open or nothing shows that it holds. */
void containment_check(const struct verify_job *job, const struct launch *launch, json_t *outcome);

/* Fails the outcome if `policy` has `secrets` and no canary looked for them, since the server does
 * not start through harden-run with that policy. Call it after containment_check(). */
void containment_check_secrets(const struct verify_job *job, const struct policy_server *policy,
                               json_t *outcome);
