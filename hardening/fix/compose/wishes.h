/* What a resolved service should become, and the changes to its files that make it so. */
#pragma once

#include "hardening/fix/compose/project.h"

enum wish_kind {
    WISH_VALUE,    /* `key`, which may have dots, is the scalar `value` */
    WISH_ENTRY,    /* the list `key` loses `entry`, gains `value`, or has one for the other */
    WISH_VARIABLE, /* the variable `key` is the text `value`; with none, it is gone or empty */
    WISH_SECRET    /* the project has the secret `key`, in the file `value` */
};

struct wish {
    enum wish_kind kind;
    const char *key;
    const char *value; /* the first two kinds have it in flow style */
    const struct node *entry;
    const char *address; /* the host_ip that is all the change to a port */
};

struct compose_wishes {
    struct wish *items;
    size_t count;
};

/* For each of a project's sheets, in their order. */
struct sheet_changes {
    const struct compose_project *project;
    struct yaml_changes *of;
};

void wishes_spell(struct arena *arena, const struct compose_subject *subject,
                  struct compose_wishes wishes, struct sheet_changes changes);

/* The entries that the list `key` is to have, in flow style. */
struct strings wished_list(struct arena *arena, const struct compose_subject *subject,
                           struct compose_wishes wishes, const char *key);

/* The text of an entry that is written as one scalar, with its variables; otherwise NULL. */
const char *entry_short_form(const struct node *entry);

/* In flow style, with its variables. A long form gets the host_ip `address`, unless it is NULL. */
const char *entry_spelling(struct arena *arena, const struct node *entry, const char *address);

/* Fails unless `after`, the same service in the edited project, differs in just these wishes. */
MUST_CHECK int wishes_check(struct arena *arena, const struct compose_subject *subject,
                            struct compose_wishes wishes, const struct node *after,
                            struct error *error);
