/* Carries out one entry of a checklist, and gives its outcome. */
#pragma once

#include "hardening/verify/outcome.h"

json_t *check_server(const struct verify_job *job, const struct listed_server *server);
json_t *check_command(const struct verify_job *job, const struct policy_command *command,
                      struct strings environment);
