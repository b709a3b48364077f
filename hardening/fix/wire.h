/* Edits and answers as bytes, between our own processes. What is unpacked is not trusted: the
 * sender has parsed a target's files. */
#pragma once

#include "base/buffer.h"
#include "hardening/fix/driver.h"

/* Hides whatever has a provider's shape in the answer's sentences. `edits` may be empty. */
void wire_pack(struct buffer *output, struct fix_answer *answer, struct edits *edits);

/* Appends to both. The sentences arrive escaped. */
MUST_CHECK int wire_unpack(struct arena *arena, struct span input, struct fix_answer *answer,
                           struct edits *edits, struct error *error);
