/* The table server_access: what each server gets to, where the other tables have only the one with
 * the best chance. Exposure paths are joined from it. */
#pragma once

#include "scanner/secrets/readers.h"

/* After record_servers() and record_runtime_sockets(). */
void record_server_access(const struct judge *judge);
