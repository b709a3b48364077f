#include "base/arguments.h"

#include <string.h>

static bool is_option(const char *argument)
{
    return argument && argument[0] == '-' && argument[1];
}

static size_t name_length(const char *option)
{
    return option[1] == '-' ? strcspn(option, "=") : 2;
}

/* Unlike getopt_long(3) this takes no abbreviation, which a later option could make ambiguous. */
static const struct option_spec *find_option(struct option_table table, const char *argument)
{
    size_t length = name_length(argument);
    FOR_EACH (option, table)
        if (argument[1] == '-'
                ? strlen(option->name) == length && strncmp(option->name, argument, length) == 0
                : option->letter == argument[1])
            return option;
    return NULL;
}

static int refuse_unknown(struct arena *arena, struct option_table table, const char *argument,
                          struct error *error)
{
    const char *name = arena_copy(arena, argument, name_length(argument));
    if (name[1] != '-')
        return error_set(error, "unknown option %s; see --help", name);
    struct strings names = {0};
    FOR_EACH (option, table)
        APPEND(arena, names, option->name);
    return error_set(error, "unknown option %.64s; the nearest is %s", name,
                     text_nearest(name, names));
}

/* The value that is part of the argument, or NULL. */
static const char *attached_value(const char *option)
{
    const char *rest = option + name_length(option);
    return *rest ? rest + (*rest == '=' && option[1] == '-') : NULL;
}

/* Reads the option at `*cursor`, and leaves that at the last argument that it used. */
static int read_option(struct arena *arena, struct option_table table, char ***cursor, bool once,
                       struct error *error)
{
    const struct option_spec *option = find_option(table, **cursor);
    if (!option)
        return refuse_unknown(arena, table, **cursor, error);
    const char *value = attached_value(**cursor);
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

/* A variable that is not set leaves `--history $OLD --strict` without its value. To take --strict
 * for that would widen the gate unseen. */
static int check_value_follows(struct option_table table, char **arguments, struct error *error)
{
    const struct option_spec *option = find_option(table, arguments[0]);
    if (!option || option->flag || attached_value(arguments[0]) || !is_option(arguments[1]))
        return 0;
    const struct option_spec *next = find_option(table, arguments[1]);
    return next ? error_set(error, "%s needs a value, and is followed by the option %s",
                            option->name, next->name)
                : 0;
}

int arguments_parse(struct arena *arena, struct option_table table, char **arguments,
                    struct strings *operands, struct error *error)
{
    for (bool options_ended = false; *arguments; arguments++) {
        if (!options_ended && text_equal(*arguments, "--"))
            options_ended = true;
        else if (options_ended || !is_option(*arguments))
            APPEND(arena, *operands, *arguments);
        else if (check_value_follows(table, arguments, error) < 0 ||
                 read_option(arena, table, &arguments, false, error) < 0)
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
