/* mcpaudit-collect --serve: the other end of --helper. See scanner/helper/order.h. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

MUST_CHECK int serve(struct arena *arena, struct error *error);
