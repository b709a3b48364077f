/* A compose project as Compose resolves it, and the places in its files where each service is
 * written.
 *
 *     project.c     finds those places      relatives.c   who else depends on them
 *     remedies.h    what a service should become, as wishes
 *     wishes.c      how the files spell a wish
 *     check.c       whether the project then resolves as wished, and else as before */
#pragma once

#include "formats/compose/compose.h"
#include "hardening/edit/yaml_edit.h"
#include "hardening/fix/compose/stock.h"
#include "hardening/fix/dockerfile/survey.h"
#include "hardening/fix/repair.h"

/* A file that may be edited. */
struct sheet {
    const char *path, *resolved;
    struct yaml_file yaml;
    bool is_new;
};

/* A service's map in one document. */
struct layer {
    const struct sheet *sheet;
    const struct yaml_path *document, *path;
    const struct yaml *written; /* NULL if an override does not name the service yet */
};

struct compose_subject {
    const char *name;
    const struct node *node;
    const struct workload *workload;
    ARRAY_OF(struct layer) layers; /* those to edit, lowest first; what is new goes to the first */
    bool inherits;                 /* it also has values from elsewhere */
    const char *obstacle;          /* to any repair */

    bool has_flat_limits;           /* mem_limit and its like are the spelling to use */
    const struct stock *stock;      /* or NULL */
    struct dockerfile_survey build; /* empty unless its Dockerfile could be read */
    bool may_be_root;
    ARRAY_OF(struct repair *) repairs;
    const struct repair *user_repair;
};

struct compose_project {
    struct arena *arena;
    const struct patient *patient;
    struct reading reading;
    struct composition composition;
    ARRAY_OF(struct sheet *) sheets;
    ARRAY_OF(struct compose_subject) subjects;
    struct strings hidden;       /* the values of its credentials */
    struct strings secret_names; /* that repairs would add */
    const char *profile;         /* the seccomp profile's text, once a repair has needed it */
};

MUST_CHECK int project_open(struct arena *arena, const struct patient *patient,
                            struct compose_project *project, struct error *error);

/* Resolves the patient as it would be after `edits`. */
MUST_CHECK int project_resolve(struct arena *arena, const struct patient *patient,
                               struct edits edits, struct reading *reading,
                               struct composition *composition, struct error *error);

/* Looks through the project's files and those nearby for what extends a service or adds to it. */
void project_find_relatives(struct compose_project *project);
