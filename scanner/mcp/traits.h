/* Carries a review's traits out of the confined parser and into the table mcp_traits. */
#pragma once

#include "scanner/mcp/review.h"
#include "scanner/secrets/findings.h"

void traits_to_json(const struct review *review, json_t *list);

/* Keeps them until every secret is known, and can be masked in their rows. */
void traits_add_parsed(struct findings *findings, const json_t *list, const char *path);

/* The same for a review that was made outside the parser. */
void traits_add(struct findings *findings, const struct review *review, const char *path);

void record_traits(const struct findings *findings);
