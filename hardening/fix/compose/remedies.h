/* What each remedy wishes for a service. */
#pragma once

#include "formats/credentials.h"
#include "hardening/fix/compose/wishes.h"

/* A repair's `detail`. */
struct compose_cure {
    struct arena *arena;
    struct compose_project *project;
    const struct compose_subject *subject;
    struct repair *repair;
    struct detector *detector; /* only while it is examined */

    struct compose_wishes wishes;
    struct edits files; /* new ones */

    /* Adds to a copy of the cure what depends on the other repairs that are chosen, or NULL. */
    void (*complete)(struct compose_cure *cure);
};

typedef void remedy(struct compose_cure *cure);

remedy compose_drop_capabilities, compose_forbid_new_privileges, compose_run_as_non_root;
remedy compose_filter_calls, compose_set_runtime;
remedy compose_make_root_read_only, compose_forbid_exec, compose_set_limits, compose_close_ports;
remedy compose_move_secrets;

void wish_value(struct compose_cure *cure, const char *key, const char *value);

/* `text` is a scalar's. With no `entry` it is added, and with no `text` the entry goes. */
void wish_entry(struct compose_cure *cure, const char *key, const struct node *entry,
                const char *text);

/* Whether the repair that takes root away is chosen. */
bool becomes_user(const struct compose_subject *subject);

/* Whether its commands or its health check hold `part`. */
bool commands_mention(const struct compose_subject *subject, const char *part);
