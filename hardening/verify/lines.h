/* Lines out of bytes that arrive in pieces. Start with {0}, and append to `text`. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

struct lines {
    struct buffer text;
    size_t taken;    /* where the next line starts */
    size_t searched; /* how far that line is known to have no end */
    bool ends_at_cr; /* alone too, as in server-sent events */
    bool after_cr;   /* the line before ended so, and an LF may still belong to it */
};

/* The next whole line without its LF or CRLF, valid until the next call or append. */
bool lines_next(struct lines *lines, struct span *line);
