/* What is never granted on trial nor proposed, however a server asks. Each verdict is the reason,
 * as the end of a sentence, or NULL if there is nothing against it. */
#pragma once

#include "hardening/learn/subject.h"

struct veto {
    const struct learn_subject *subject;
    struct mask mask;
    struct strings homes;       /* the user's, under each name that it has */
    struct strings credentials; /* those at well-known places, free of links */
    struct strings programs;    /* from where the user's own code is run */
};

struct veto veto_make(const struct learn_subject *subject, const struct sandbox_plan *plan,
                      struct mask mask);

/* The verdict holds for the files as they are now. A server may have changed them since. */
const char *veto_path(const struct veto *veto, const char *path, bool write);

/* Only by its name: whether the path is that of a credential. */
bool veto_is_credential(const struct veto *veto, const char *path);

/* A name or an address, without a port. */
const char *veto_host(const struct veto *veto, const char *host);

const char *veto_variable(const struct veto *veto, const char *name, const char *value);
