/* A rule is data: a question in SQL about a snapshot, and what to tell the user about the answer.
 * docs/writing-rules.md describes each key. */
#pragma once

#include "base/text.h"
#include "rules/severity.h"

struct lowering {
    const char *condition;
    enum severity severity;
    const char *reason;
};

struct reference {
    const char *standard; /* "cwe" */
    struct strings ids;
};

struct fix {
    const char *kind; /* of target */
    const char *text;
};

struct rule {
    const char *id, *title, *why; /* each one escaped line */
    enum severity severity;
    struct strings profiles, needs, caused_by;
    ARRAY_OF(struct reference) references;

    /* SQL */
    const char *rows, *where, *fail_if, *not_applicable_if;
    ARRAY_OF(struct lowering) lowerings;

    /* Templates: see rules/template.h */
    const char *subject, *message, *unknown, *cause, *fix;
    struct strings settings; /* "KIND" or "KIND NAME": the first that is written gives the line */
    struct strings identity; /* what else tells two findings of one subject apart */
    ARRAY_OF(struct fix) fixes; /* in place of `fix` */
    const char *remedy;         /* what --fix does about it, or NULL */

    const char *file;
    size_t line;
};

struct rules {
    struct rule *items;
    size_t count;
};

/* Text from a rule file as one escaped line. */
const char *rule_prose(struct arena *arena, const char *text);

/* These append to `rules`. An error names the file and line. */
MUST_CHECK int rules_load_builtin(struct arena *arena, struct rules *rules, struct error *error);
MUST_CHECK int rules_load_text(struct arena *arena, const char *file, struct span text,
                               struct rules *rules, struct error *error);
/* A file, or every *.yaml and *.yml in a folder. */
MUST_CHECK int rules_load_path(struct arena *arena, const char *path, struct rules *rules,
                               struct error *error);

const struct rule *rules_find(struct rules rules, const char *id);
/* The same, with an error that names the nearest id. */
const struct rule *rules_require(struct rules rules, const char *id, struct error *error);

/* The rule with the fix that it has for this kind of target. */
struct rule rule_for_kind(const struct rule *rule, const char *kind);

/* Puts the rule's file, line and id in front of the error. Returns -1. */
int rule_blame(const struct rule *rule, struct error *error);

/* The rules of one profile. "all" has every rule. */
MUST_CHECK int rules_select(struct arena *arena, struct rules rules, const char *profile,
                            struct rules *selected, struct error *error);
