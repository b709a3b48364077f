/* Whether sudo's policy lets a user run something as root without a password. */
#pragma once

#include "base/tristate.h"
#include "scanner/parser_jail.h"

/* As the container's own /etc/passwd and /etc/group name it. */
struct account {
    const char *name; /* NULL if the uid has no entry */
    uint32_t uid;
    struct strings group_names;
    ARRAY_OF(uint32_t) gids;
    bool empty_password;
};

struct sudo_verdict {
    enum tristate gives_root;
    const char *reason; /* for YES the evidence, for UNKNOWN the cause: a clause, with no capital */
    const char *path;   /* where the deciding rule is written, or NULL */
    size_t line;
};

struct sudo_policy;

/* Reads /etc/sudoers and all that it includes. What cannot be read makes verdicts UNKNOWN. */
struct sudo_policy *sudo_policy_read(struct arena *arena, struct parser_jail *jail,
                                     struct root root);

/* The policy alone: whether the sudo program can take effect is the caller's to judge. */
struct sudo_verdict sudo_policy_judge(struct arena *arena, const struct sudo_policy *policy,
                                      const struct account *account);

/* Whether the program with this base name, run as root, runs whatever its caller wants. */
bool program_runs_anything(const char *name);
