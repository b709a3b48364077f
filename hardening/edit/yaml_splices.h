/* The splices that replace a value, or take entries out of a map or list and add others. Comments
 * in what goes are written again. The calls must follow the order of the text. */
#pragma once

#include "hardening/edit/yaml_layout.h"

struct yaml_splicer {
    struct arena *arena;
    const struct yaml_file *file;
    bool json; /* the document at hand is */
    struct splices splices;
};

/* Neighbouring entries of a map or list that go, and what comes in their place. */
struct yaml_gap {
    const struct yaml *parent;
    struct yaml_entries entries; /* all of its own; not none */
    size_t first, end;           /* the indexes of those that go, which may be none */
    struct yaml added;           /* its children; only a gap at the end has any */
};

/* `parent` is NULL for a document. The value keeps its anchor. */
MUST_CHECK int splice_value(struct yaml_splicer *splicer, const struct yaml *parent,
                            struct yaml_entry entry, const struct yaml *value, struct error *error);

void splice_gap(struct yaml_splicer *splicer, const struct yaml_gap *gap);

/* After all that the file has. */
void splice_document(struct yaml_splicer *splicer, const struct yaml *document);

/* Last of all. A file that had no line break at its end gets none. */
void splice_finish(struct yaml_splicer *splicer);
