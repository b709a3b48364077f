/* The rules' queries, each compiled once for each kind of target. */
#pragma once

#include "rules/path_entries.h"
#include "rules/rule.h"
#include "snapshot/mirror.h"
#include "snapshot/query.h"

/* Start with nothing but `rules`, which must be built in or have passed rules_check(). */
struct compiled_rules {
    struct rules rules;
    bool only_remedies; /* rules that have none are passed over */
    struct mirror mirror;
    ARRAY_OF(struct compiled_kind) kinds;
    struct path_entries paths;
};

struct compiled_kind {
    const char *name;
    sqlite3_stmt **statements; /* beside `rules` */
};

void compiled_rules_close(struct compiled_rules *compiled);

/* Optional, for while the scan of a running container is awaited. */
void compiled_rules_prepare(struct compiled_rules *compiled);

/* The rule's rows in what the mirror shows. `kind` is NULL for a target that runs. */
MUST_CHECK int compiled_rule_open(struct compiled_rules *compiled, const struct rule *rule,
                                  const char *kind, struct query *query, struct error *error);
