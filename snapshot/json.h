/* Snapshots as versioned JSON, the form in which users store them:
 *
 *     {"format": "mcpaudit-snapshot", "schema_version": 1,
 *      "targets": [{"TABLE": [{"COLUMN": value, ...}, ...], ...}]}
 */
#pragma once

#include "snapshot/snapshot.h"

#include <jansson.h>

struct snapshots {
    struct snapshot **items;
    size_t count;
};

void snapshots_free(struct snapshots *snapshots);

json_t *snapshots_to_json(struct snapshots snapshots, struct error *error);

/* Appends one snapshot for each target in the document, or none at all. */
MUST_CHECK int snapshots_from_json(struct arena *arena, const json_t *document,
                                   struct snapshots *snapshots, struct error *error);

/* One of those targets, into an empty snapshot. */
MUST_CHECK int snapshot_from_json(struct snapshot *snapshot, json_t *tables, struct error *error);
