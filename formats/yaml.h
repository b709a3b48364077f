/* YAML as a tree whose nodes know their lines, with aliases and merge keys resolved. Scalars stay
 * text: whoever reads a key decides what type it has. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { YAML_MAX_DEPTH = 64, YAML_MAX_NODES = 200000 };

enum yaml_kind { YAML_KIND_NULL, YAML_KIND_SCALAR, YAML_KIND_LIST, YAML_KIND_MAP };

struct yaml {
    enum yaml_kind kind;
    const char *key;  /* of a member of a map; otherwise NULL */
    const char *text; /* of a scalar; otherwise NULL */
    const char *tag;  /* "!reset", or NULL */
    bool plain;       /* a scalar with no quotes, which alone can be true, false or a number */
    bool contested;   /* a later << of its map has the key too; some parsers let that one win */
    size_t line;      /* from 1; a member's is that of its key */
    size_t weight;    /* how many nodes it stands for, with every alias expanded */

    /* Byte offsets, as in formats/jsonc.h. An alias has those of its anchor. */
    size_t key_start, start, end;
    bool shared; /* it has an anchor, is an alias, or came by << */

    /* How it is spelled, for whoever edits the text. */
    bool flow;                     /* a map or list in brackets */
    bool merged;                   /* it came by <<; such members follow a map's own */
    const char *anchor;            /* the name that it has, or that an alias refers to */
    size_t key_end;                /* of a member of a map */
    size_t alias_start, alias_end; /* 0 unless it is an alias */
    const struct yaml *merge;      /* a map's member <<, which is not among its children */

    ARRAY_OF(struct yaml) children;
};

/* Every error of this file starts with "line N: ". */

/* Empty text reads as null. A repeated key or a second document is an error. */
const struct yaml *yaml_parse(struct arena *arena, struct span text, struct error *error);

/* A list of the documents that are not empty. */
const struct yaml *yaml_parse_all(struct arena *arena, struct span text, struct error *error);

/* Takes NULL, so a missing level gives a missing value. */
const struct yaml *yaml_member(const struct yaml *map, const char *key);

/* "'KEY' CAUSE", on the line of that member, or else of the map. Returns -1. */
int yaml_refuse(const struct yaml *map, const char *key, const char *cause, struct error *error);

/* "FILE: line N", for an error that comes later. */
const char *yaml_origin(struct arena *arena, const char *file, const struct yaml *node);

/* `node` must be a map, or null, with none but the space-separated `keys`. */
MUST_CHECK int yaml_expect_keys(const struct yaml *node, const char *keys, struct error *error);

/* These two leave their result alone if the key is missing. One value counts as a list of one. */
MUST_CHECK int yaml_get_text(const struct yaml *map, const char *key, const char **text,
                             struct error *error);
MUST_CHECK int yaml_get_list(struct arena *arena, const struct yaml *map, const char *key,
                             struct strings *list, struct error *error);
