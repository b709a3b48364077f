/* Edits as a patch for `git apply` in the working folder. It shows no secret, and nothing in it can
 * steer a terminal: where a changed line has either, the patch gives up applying instead. */
#pragma once

#include "hardening/edit/edits.h"

struct patch {
    const char *text;     /* "" if nothing changes */
    bool masked;          /* a line is not shown as it is, so the patch will not apply */
    struct strings notes; /* sentences for the user: that, and each file that is left out */
};

MUST_CHECK int patch_make(struct arena *arena, struct edits edits, struct patch *patch,
                          struct error *error);
