/* What a server has asked for in all its rounds, and the least that would grant it. */
#pragma once

#include "hardening/learn/veto.h"

enum { MAX_WISHES = 500, MAX_WARNINGS = 40 };

struct path_wish {
    const char *path;
    enum { WISH_LOOK, WISH_READ, WISH_WRITE } kind;
    const char *new_entry; /* what it wanted to create or remove in that folder, or NULL */
    bool is_noise;         /* runtimes ask for it and do without */
};

struct host_wish {
    const char *host;
    const char *port; /* NULL if it only looked the name up */
};

struct sandbox_wishes {
    const struct veto *veto;
    ARRAY_OF(struct path_wish) paths;
    ARRAY_OF(struct host_wish) hosts;
    struct strings barred_hosts; /* the sandbox refuses these even when they are listed */
    struct strings warnings;     /* "it tried to ...", masked and escaped */
    bool overflowed;
};

/* Each adds a warning, and takes a server's own text. */
void wishes_note(struct sandbox_wishes *wishes, const char *warning);
void wishes_warn(struct sandbox_wishes *wishes, const char *action, const char *what,
                 const char *reason);

/* Each adds what the sandbox, and nothing else, denied in a trial under that plan. */
void wishes_add_paths(struct sandbox_wishes *wishes, const struct sandbox_plan *plan,
                      const struct server_trial *trial);
void wishes_add_hosts(struct sandbox_wishes *wishes, const struct server_trial *trial);

/* These two leave out what the veto is against, with a warning. */
void wishes_grant_paths(struct sandbox_wishes *wishes, bool with_noise,
                        struct allowance *allowance);
void wishes_grant_hosts(const struct sandbox_wishes *wishes, struct allowance *allowance);
