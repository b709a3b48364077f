/* Changes values in a YAML file, and leaves its comments, layout and anchors as they are.
 *
 * A change speaks of values as formats/yaml.h reads them, with aliases and << resolved, and changes
 * the value at its path alone. A merged key is overridden on the spot, and an alias is written out
 * there. Where an anchor changes, its users keep their old values unless they get the same change.
 */
#pragma once

#include "formats/yaml.h"
#include "hardening/edit/splice.h"

/* A parsed file, which any number of lists of changes can refer to. */
struct yaml_file {
    struct span text;
    const struct yaml *documents; /* as from yaml_parse_all() */

    /* Its habits, which new text follows. */
    const char *newline;
    size_t indent;      /* of a map within a map */
    size_t list_indent; /* of a dash, from the key above; often 0 */
};

MUST_CHECK int yaml_file_parse(struct arena *arena, struct span text, struct yaml_file *file,
                               struct error *error);

/* The way to a value, last step first. NULL is the list of documents, so every other path starts
 * with yaml_path_item(arena, NULL, document). An index counts in the list as it was parsed. */
struct yaml_path {
    const struct yaml_path *parent;
    const char *key; /* NULL for an item of a list */
    size_t index;
};

const struct yaml_path *yaml_path_item(struct arena *arena, const struct yaml_path *list,
                                       size_t index);
const struct yaml_path *yaml_path_key(struct arena *arena, const struct yaml_path *map,
                                      const char *key);

/* Several keys at once, with dots between: "resources.limits.cpu". */
const struct yaml_path *yaml_path_keys(struct arena *arena, const struct yaml_path *map,
                                       const char *keys);

enum yaml_verb {
    YAML_SET,    /* adds or replaces; missing and empty maps on the way are made */
    YAML_APPEND, /* one item to a list, which is made likewise; to NULL, a document */
    YAML_REMOVE  /* a member or an item, if it is there; its comments stay */
};

struct yaml_change {
    enum yaml_verb verb;
    const struct yaml_path *path;
    /* In flow style: "true", "[ALL]", "{type: RuntimeDefault}", "!override []". It is written in
     * the style of its place. Text from elsewhere goes through yaml_quote(). */
    const char *value;
};

/* They take effect in order: a later change may add to what an earlier one set. */
struct yaml_changes {
    struct yaml_change *items;
    size_t count;
};

/* `text` as a string for a change's value: in quotes, unless every parser does without. */
const char *yaml_quote(struct arena *arena, const char *text);

/* Appends the splices that make all the changes; none for a value that is already so. An error
 * starts with "line N: " and quotes no value. */
MUST_CHECK int yaml_edit(struct arena *arena, const struct yaml_file *file,
                         struct yaml_changes changes, struct splices *splices, struct error *error);

/* Parses `result`, and fails unless it differs from `file` in exactly those changes and has all of
 * its comments. Nothing should be written without this. */
MUST_CHECK int yaml_edit_check(struct arena *arena, const struct yaml_file *file,
                               struct yaml_changes changes, struct span result,
                               struct error *error);
