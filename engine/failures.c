#include "engine/failures.h"

#include <errno.h>
#include <unistd.h>

int engine_was_late(const struct endpoint *endpoint, struct error *error)
{
    return error_set(error, "the engine at %s did not answer in time", endpoint->name);
}

int engine_sent_too_much(const struct endpoint *endpoint, struct error *error)
{
    return error_set(error, "the engine at %s sent more than could be taken", endpoint->name);
}

int engine_was_not_reached(const struct endpoint *endpoint, const char *cause, struct error *error)
{
    if (endpoint->socket && access(endpoint->socket, W_OK) < 0 && errno == EACCES)
        return error_set(error, "permission denied on %s; run as root", endpoint->name);
    return error_set(error, "cannot reach the engine at %s: %s", endpoint->name, cause);
}
