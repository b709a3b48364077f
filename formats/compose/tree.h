/* The tree that compose files become. Each node remembers the file and line that it was written
 * on, so it can be merged into another file's tree and still be found, and its paths resolved. */
#pragma once

#include "formats/reading.h"

struct origin {
    const char *path;      /* as the user would name the file */
    const char *directory; /* absolute: where its relative paths start */
    const struct scope *scope;
};

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct nodes {
    const struct node **items;
    size_t count;
};

struct node {
    enum node_kind kind;
    const char *key;     /* in a list: what makes two entries the same one; or NULL */
    const char *text;    /* of a scalar, with the variables put in; see variables.h for holes */
    const char *written; /* the text before that */
    struct nodes used;   /* the variables that were put in */
    struct nodes children;
    json_t *index;         /* key -> place in `children` */
    struct strings erased; /* the keys that are tagged !reset or !override */
    bool whole;            /* it replaces what it is laid over, and is not merged into it */
    bool pairs;            /* names and values, as a map or as a list with keys */
    const struct origin *origin;
    size_t line;
};

/* One reading of a file and all that it draws in. The first failure is kept in `error` and `failed`
 * stays set, so the code that walks the tree goes on without a check at each step. */
struct project {
    struct reading *reading;
    struct arena *arena;
    const char *directory; /* absolute: that of the first file */
    json_t *indexes;       /* owns the nodes' */
    size_t reads, cost;
    ARRAY_OF(struct read_file) files;
    ARRAY_OF(struct library) libraries;
    ARRAY_OF(struct noted_value) noted; /* see unused.h */
    bool failed;
    struct error *error;
};

/* Both put the place in front of the message: the line of `at`, or only the file of `origin`. */
void project_fail(struct project *project, const struct node *at, const char *format, ...)
    PRINTF_LIKE(3);
void project_fail_in(struct project *project, const struct origin *origin, const char *message);

/* Counts one value and its bytes against the limit. False once the project has failed. */
bool project_spend(struct project *project, const struct node *at, size_t bytes);

/* An empty node in the place of `at`. */
struct node *node_new(struct project *project, const struct node *at, enum node_kind kind,
                      const char *key);

/* A piece of the scalar `at`. With no text it is a null. */
struct node *node_piece(struct project *project, const struct node *at, const char *key,
                        const char *text);

/* Appends `child`, or puts it in the place of the one that has its key. */
void node_put(struct project *project, struct node *parent, const struct node *child);

/* A map with that one member. */
struct node *node_holding(struct project *project, const char *key, const struct node *member);

/* Lets a finished tree outlive its project. */
void node_forget_indexes(const struct node *tree);

/* These take NULL, so a missing level gives a missing value. */

const struct node *node_child(const struct node *parent, const char *key);

/* By a dotted path such as "deploy.resources". A null counts as missing. */
const struct node *node_at(const struct node *parent, const char *path);
const char *node_text_at(const struct node *parent, const char *path);
struct nodes node_children(const struct node *parent);

/* `child` is each child of `parent` in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a declared name
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (struct nodes child##_rest = node_children(parent); child##_rest.count > 0;                \
         child##_rest.items++, child##_rest.count--)                                               \
        for (const struct node *child = *child##_rest.items; child; child = NULL)
// NOLINTEND(bugprone-macro-parentheses)
