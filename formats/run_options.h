/* The values of `docker run`'s options, which compose files and the engine's API spell alike. */
#pragma once

#include "formats/workload.h"

/* "SYS_ADMIN" for "cap_sys_admin". */
const char *capability_spelling(struct arena *arena, const char *name);

/* One --security-opt. False for one that no setting stands for. A seccomp profile's path is left as
 * the value. */
bool security_option_read(struct arena *arena, const char *option, struct setting *setting);

/* SETTING_SECCOMP's value for a profile's text. The engines load no filter for a profile that has
 * neither a default action nor rules, as when its keys are misspelled. */
const char *seccomp_option_value(const char *profile);

/* SETTING_PORT's options for the host's address, which may be NULL or in brackets. */
const char *published_address(struct arena *arena, const char *address);

/* Of a list such as "0-3,8". */
int64_t cpu_list_count(const char *list);
