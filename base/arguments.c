#include "base/arguments.h"

#include <string.h>

/* Unlike getopt_long(3) this takes no abbreviation, which a later option could make ambiguous.
 * Sets `*attached` to a value that is part of the argument. */
static const struct option_spec *find_option(struct arena *arena, struct option_table table,
                                             const char *argument, const char **attached,
                                             struct error *error)
{
    bool is_long = argument[1] == '-';
    size_t length = is_long ? strcspn(argument, "=") : 2;
    const char *name = arena_copy(arena, argument, length);
    *attached = argument[length] ? argument + length + is_long : NULL;

    struct strings names = {0};
    FOR_EACH (option, table) {
        if (is_long ? text_equal(option->name, name) : option->letter == name[1])
            return option;
        APPEND(arena, names, option->name);
    }
    if (is_long)
        error_set(error, "unknown option %.64s; the nearest is %s", name,
                  text_nearest(name, names));
    else
        error_set(error, "unknown option %s; see --help", name);
    return NULL;
}

/* Reads the option at `*cursor`, and leaves that at the last argument that it used. */
static int read_option(struct arena *arena, struct option_table table, char ***cursor, bool once,
                       struct error *error)
{
    const char *value = NULL;
    const struct option_spec *option = find_option(arena, table, **cursor, &value, error);
    if (!option)
        return -1;
    if (option->flag && value && !option->value)
        return error_set(error, "%s takes no value", option->name);
    if (!option->flag && !value)
        value = *++*cursor;
    if (option->flag)
        *option->flag = true;
    if (option->flag && !value)
        return 0;
    if (!value || text_equal(value, "--"))
        return error_set(error, "%s needs a value", option->name);
    if (option->list)
        APPEND(arena, *option->list, value);
    else if (once && *option->value)
        return error_set(error, "%s is given twice", option->name);
    else
        *option->value = value;
    return 0;
}

static bool is_option(const char *argument)
{
    return argument && argument[0] == '-' && argument[1];
}

int arguments_parse(struct arena *arena, struct option_table table, char **arguments,
                    struct strings *operands, struct error *error)
{
    for (bool options_ended = false; *arguments; arguments++) {
        if (!options_ended && text_equal(*arguments, "--"))
            options_ended = true;
        else if (options_ended || !is_option(*arguments))
            APPEND(arena, *operands, *arguments);
        else if (read_option(arena, table, &arguments, false, error) < 0)
            return -1;
    }
    return 0;
}

char **arguments_parse_before_command(struct arena *arena, struct option_table table,
                                      char **arguments, struct error *error)
{
    for (; is_option(*arguments); arguments++) {
        if (text_equal(*arguments, "--"))
            return arguments + 1;
        if (read_option(arena, table, &arguments, true, error) < 0)
            return NULL;
    }
    return arguments;
}
