/* Confines a server with no namespace and no privilege, as in a default Docker container. */
#include "launcher/backends/landlock.h"

#include "launcher/privileges.h"
#include "launcher/seal.h"

#include <errno.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ask_abi(struct error *error)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (abi > 0)
        return (int)abi;
    if (errno == EOPNOTSUPP)
        return error_set(error, "it is switched off; add landlock to the kernel's lsm= option");
    return error_errno(error, "it takes Linux 5.13, and a seccomp profile that allows its calls");
}

static int probe(struct arena *arena, const struct sandbox *sandbox, struct gaps *gaps,
                 struct error *error)
{
    int abi = ask_abi(error);
    if (abi < 0)
        return -1;
    landlock_find_gaps(arena, abi, sandbox, gaps);
    return 0;
}

static int enter(struct arena *arena, const struct sandbox *sandbox, int egress_socket,
                 struct error *error)
{
    int abi = ask_abi(error);
    if (abi < 0 || landlock_restrict(arena, abi, sandbox, error) < 0)
        return -1;
    return seal_further_and_run(arena, sandbox, EGRESS_SHARED_NETWORK, egress_socket,
                                landlock_refusals(), error);
}

/* The supervisor changes files for the server, so it must have no more rights over them. */
static int attend(struct arena *arena, pid_t server, struct error *error)
{
    landlock_pin_kernel_files(arena, server);
    return privileges_drop_all(arena, error);
}

const struct backend landlock_backend = {
    .name = "landlock",
    .egress_mode = EGRESS_SHARED_NETWORK,
    .probe = probe,
    .enter = enter,
    .attend = attend,
};
