/* The splices that put words in front of one entry's command, or take them away again.
 *
 * Nothing is stored for the way back. The server's program moves into "args" with the very bytes
 * that it had, and where there was no such list, the blanks after the new bracket say so. */
#pragma once

#include "formats/document.h"
#include "formats/mcp_config.h"
#include "hardening/edit/splice.h"

struct editor {
    struct arena *arena;
    enum document_format format;
    struct span text; /* UTF-8, and it ends in a NUL */
    struct splices splices;
};

/* As a string in any of the three formats. */
const char *word_quoted(struct arena *arena, const char *word);

/* Puts `prefix` in place of the first `count` words. Either may be none. */
MUST_CHECK int entry_replace_prefix(struct editor *editor, const struct mcp_server_entry *entry,
                                    size_t count, struct strings prefix, struct error *error);
