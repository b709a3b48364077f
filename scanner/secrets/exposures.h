/* For each secret and each way to it, the reader with the best chance: the table exposures. */
#pragma once

#include "scanner/secrets/readers.h"

/* Reorders findings->secrets. */
void record_exposures(const struct judge *judge, struct readers readers);

/* A server's secrets are its own processes' to read, and the agent's, which gave them. */
bool is_entitled(const struct findings *findings, const struct reader *reader,
                 const struct process *holder);

/* A health check gets the configured environment afresh, whatever the agent did with its own.
 * False if there is none. */
bool imagine_health_check(const struct scan *scan, struct process *check);

/* A secret in a file, or behind a socket. */
struct access try_to_get(const struct judge *judge, const struct reader *reader,
                         const struct secret *secret);
