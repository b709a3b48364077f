/* The networks that the audit wants closed, as a NetworkPolicy spells them. */
#pragma once

#include "base/address.h"

/* An ipBlock, in flow style, of all other addresses of AF_INET or AF_INET6. */
const char *open_block(struct arena *arena, int family);
