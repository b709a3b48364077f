#include "hardening/edit/edits.h"

struct edit edit_of_new_file(struct arena *arena, enum edit_kind kind, const char *path,
                             const char *text)
{
    struct edit edit = {.kind = kind, .path = path, .before = span_of("")};
    APPEND(arena, edit.splices, {0, 0, text});
    return edit;
}
