/* Command lines, read by a table of options. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Exactly one of the three destinations is set; or `flag` and `value`, for a value that may follow
 * after a '='. */
struct option_spec {
    const char *name;
    char letter;
    bool *flag;
    const char **value;
    struct strings *list;
};

struct option_table {
    const struct option_spec *items;
    size_t count;
};

/* `arguments` ends in NULL. Whatever is no option is appended to `operands`. A value that looks
 * like one of the options must be attached with '='. */
MUST_CHECK int arguments_parse(struct arena *arena, struct option_table table, char **arguments,
                               struct strings *operands, struct error *error);

/* For a program that runs another: returns where that command starts, or NULL. An option's second
 * value is an error here, since to let one win would drop the other unseen. */
char **arguments_parse_before_command(struct arena *arena, struct option_table table,
                                      char **arguments, struct error *error);
