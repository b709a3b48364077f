#include "scanner/host/filter.h"

#include <fnmatch.h>
#include <string.h>

static enum tristate has_label(const json_t *labels, const char *wanted, bool complete)
{
    size_t length = strcspn(wanted, "=");
    const char *value = json_string_value(json_object_getn(labels, wanted, length));
    if (!value)
        return complete ? NO : UNKNOWN;
    return known(!wanted[length] || text_equal(value, wanted + length + 1));
}

enum tristate filter_selects(const struct host_filter *filter, const char *name,
                             const json_t *labels, bool complete)
{
    enum tristate selected = known(filter->names.count == 0);
    FOR_EACH (pattern, filter->names)
        selected = either(selected, known(fnmatch(*pattern, name, 0) == 0));
    FOR_EACH (label, filter->labels)
        selected = both(selected, has_label(labels, *label, complete));
    return selected;
}
