/* `harden proxy` is a program of its own, so that `harden` does without OpenSSL. */
#include "base/file.h"
#include "cli/harden.h"
#include "formats/proxy_orders.h"

#include <unistd.h>

int harden_proxy(struct arena *arena, char **arguments, struct error *error)
{
    /* Not from PATH, where any program may have that name. */
    const char *program = file_beside_self(arena, PROXY_PROGRAM);
    if (!program)
        return error_errno(error, "cannot tell where harden is; run " PROXY_PROGRAM " itself");
    struct strings command = {0};
    APPEND(arena, command, program);
    while (*arguments)
        APPEND(arena, command, *arguments++);
    execv(program, strings_to_vector(arena, command));
    return error_errno(error, "cannot run %s, which must be installed beside harden", program);
}
