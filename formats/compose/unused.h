/* Values that are written in a project's files and reach no service: one that an override or a
 * service replaces, or one under an `x-` key. A credential there is in the repository all the same.
 */
#pragma once

#include "formats/compose/tree.h"
#include "formats/yaml.h"

/* Remembers the names and values of each `environment` and `x-` key of a document. */
void compose_note_values(struct project *project, const struct origin *origin,
                         const struct yaml *document);

/* Gives those that no workload has to their service's, or else to the first, as text settings. */
void compose_add_unused_values(struct project *project);
