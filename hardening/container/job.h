/* One run of `harden container`, `harden minimize`, `harden egress` or `harden undo`, or one
 * step of --fix. */
#pragma once

#include "base/capability.h"
#include "hardening/container/assessment.h"
#include "hardening/container/copy.h"
#include "hardening/container/minimize.h"
#include "hardening/guard.h"
#include "scanner/egress/settings.h"

enum outcome { OUTCOME_ERROR = -1, OUTCOME_DONE, OUTCOME_BROKEN };

struct container_job {
    /* Set by the caller. */
    struct arena *arena;
    const char *name;
    struct verify_options verify;
    const struct egress_settings *egress; /* for the score */
    capability_set always_kept;
    int64_t wait_ms; /* for a new container to run what the original ran; 0 not to look */
    struct strings secret_names;   /* of the variables to move */
    void (*say)(const char *text); /* escaped lines, with no final line break */
    struct strings *transcript;    /* takes those lines instead, unless it is NULL */
    struct egress_order firewall;
    const char *launcher; /* this machine's harden-run */
    bool dry_run, writable_root, allow_new_privileges, discard_files;
    bool all_secrets;
    bool keeps_capabilities, keeps_limits;
    bool keeps_firewall; /* one that is recorded goes before `firewall` */

    /* How it ended. */
    bool changed;
    bool needs_secrets; /* it broke for want of a moved one */
    struct plan plan;
    struct regressions broken; /* by the last try that failed */

    struct container original;
    struct journal journal;
    struct guard guard;
    struct baseline baseline;
    struct moved_secrets secrets;
    struct wrapping wrapping;
};

/* It may be called twice. */
void job_close(struct container_job *job);

enum outcome job_harden(struct container_job *job, struct error *error);
enum outcome job_minimize(struct container_job *job, struct error *error);
enum outcome job_egress(struct container_job *job, struct error *error);
enum outcome job_wrap(struct container_job *job, struct error *error);
enum outcome job_undo(struct container_job *job, struct error *error);

/* The steps that those share. */

void job_say(const struct container_job *job, const char *format, ...) PRINTF_LIKE(2);
void job_say_indented(const struct container_job *job, const char *lines);
void job_say_what_is_unproven(const struct container_job *job);
void job_say_broken(struct container_job *job, struct regressions broken);
void job_say_copies_fail(struct container_job *job, struct regressions broken);

MUST_CHECK int job_find_container(struct container_job *job, struct error *error);
MUST_CHECK int job_read_checklist(struct container_job *job, struct error *error);

/* Takes the lock and posts the guard. */
MUST_CHECK int job_prepare_changes(struct container_job *job, struct error *error);

/* The same before a copy or a replacement is started. Those get the original's firewall, which is
 * put in force so that the original is verified under it too. */
MUST_CHECK int job_prepare_copies(struct container_job *job, struct error *error);

/* Learns what works now. */
MUST_CHECK int job_verify_original(struct container_job *job, struct error *error);

/* Takes back the latest change. Keeps `error` as it is unless that fails as well. */
MUST_CHECK int job_take_back(struct container_job *job, struct error *error);

/* Ends a change in place. It stays if it was `made` and all that worked still does. */
enum outcome job_settle(struct container_job *job, bool made, struct error *error);

/* What copies show about a plan. */
struct causes {
    struct minimum minimum;
    struct strings needed_secrets; /* the variables that cannot be moved */
    struct regressions broken_by_move;
};

/* On copies. It tries a read-only root last, and takes that out of `plan` if it breaks anything. */
MUST_CHECK int job_find_causes(struct container_job *job, struct plan *plan, struct causes *causes,
                               struct error *error);

/* Before the checklist is read, so that verification hides the values. */
MUST_CHECK int job_choose_secrets(struct container_job *job, struct error *error);

/* After it, when the agent's user is known. */
MUST_CHECK int job_plan_secrets(struct container_job *job, const struct assessment *before,
                                struct error *error);

/* The baseline, with a checklist that has none of the plan's secrets to hand to a server. The
 * original must be running. */
MUST_CHECK int job_baseline_for(const struct container_job *job, const struct plan *plan,
                                struct baseline *baseline, struct error *error);

void job_say_secrets_plan(const struct container_job *job);
void job_say_secrets_needed(const struct container_job *job, struct strings names);
void job_say_secrets_moved(const struct container_job *job, struct moved_secrets secrets);
