/* The words for what --fix did or would do, which the reports share. */
#pragma once

#include "reports/report.h"

/* The repair for a failure, or NULL. */
const struct repair_record *audit_repair(const struct audit *audit, const struct result *result);

/* "compose.yaml: web" */
const char *repair_place(struct arena *arena, const struct repair_record *repair);

/* "Fixed, unverified" */
const char *repair_standing(const struct repair_record *repair);

/* The change, with its risk or with why it was left. */
const char *repair_text(struct arena *arena, const struct repair_record *repair);

void append_edit(struct buffer *output, struct text_style style, size_t indent,
                 const struct repair_record *repair);
void append_fix_account(struct buffer *output, struct text_style style,
                        const struct fix_account *account);

json_t *edit_to_json(const struct repair_record *repair);
json_t *fix_account_to_json(const struct fix_account *account);
