/* One server under study: its command behind this installation's own harden-run, the plan of its
 * sandbox, and one traced run of its checks. */
#pragma once

#include "formats/wrapped_command.h"
#include "hardening/learn/denials.h"
#include "hardening/verify/checklist.h"

/* What a server gets beyond its policy. Paths are absolute. */
struct allowance {
    struct strings read, write, egress;
};

struct learn_subject {
    const struct checklist *checklist;
    const struct listed_server *server;
    struct wrapped_command wrapped;
    const char *own_launcher; /* the one that its entry names; NULL if it is not wrapped */
    bool reads_policy;        /* its entry names one, or would once it is wrapped */
    const char *policy_path;  /* the file may be absent */
    const char *home;         /* what ~ stands for in its policy, or NULL */
};

/* What `harden-run --explain` says. */
struct sandbox_plan {
    const char *off_reason, *backend;
    const char *home;  /* NULL unless harden-run itself confines it */
    const char *state; /* the folder of all servers' homes and temporary files */
    struct strings read, write, hidden, frozen, variables;
};

struct server_trial {
    bool works;
    const char *message; /* as `harden verify` gives it */
    int exit_status;     /* 0 unless it failed by ending */
    struct denials denials;
};

/* `policy` is the one that the user named, or NULL. */
MUST_CHECK int subject_make(struct arena *arena, const struct checklist *checklist,
                            const struct listed_server *server, const char *policy,
                            struct learn_subject *subject, struct error *error);

/* An error has harden-run's own words, neither masked nor escaped. */
MUST_CHECK int subject_explain(struct arena *arena, const struct learn_subject *subject,
                               struct allowance more, struct sandbox_plan *plan,
                               struct error *error);

MUST_CHECK int subject_try(struct arena *arena, const struct learn_subject *subject,
                           struct allowance more, struct server_trial *trial, struct error *error);

/* With ~ for the user's home. */
const char *subject_spell(struct arena *arena, const struct learn_subject *subject,
                          const char *path);
