/* A lesson as lines of harden.yaml. Each has what the policy lists under that key already, so that
 * it can take the place of the old one. */
#pragma once

#include "hardening/learn/study.h"

enum line_kind { LINE_GRANT, LINE_VARIABLE, LINE_WEAKENS };

struct policy_line {
    const char *text; /* write: ["~/data"] */
    size_t replaces;  /* the line of that key in the policy, or 0 */
    enum line_kind kind;
};

struct policy_lines {
    struct policy_line *items;
    size_t count;
    const char *server; /* its name, as a key */
    bool has_file;
    size_t server_line; /* 0 if the policy does not mention it */
};

struct policy_lines policy_lines_of(struct arena *arena, const struct lesson *lesson);

/* A scalar that reads back as `text`, which is UTF-8, and cannot steer a terminal. */
const char *policy_quote(struct arena *arena, const char *text);
