/* The system calls that no server may make. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "launcher/bpf.h"

/* Newer than the headers may be. Since Linux 5.1 a new call has one number everywhere. */
enum {
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_GETXATTRAT = 464,
    CALL_REMOVEXATTRAT = 466,
    CALL_OPEN_TREE_ATTR = 467,
    CALL_FILE_SETATTR = 469,
};

/* Whether each name is of a call that the general filter refuses. */
MUST_CHECK int calls_check_extra(struct strings extra_calls, struct error *error);

/* Loads the general filter, less `extra_calls` and with a back end's `more`. Needs no_new_privs. */
MUST_CHECK int calls_refuse(struct arena *arena, struct strings extra_calls, struct call_rules more,
                            struct error *error);
