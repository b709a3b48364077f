#include "hardening/learn/wishes.h"

enum { OBJECT_WIDTH = 200, WARNING_WIDTH = 800 };

void wishes_note(struct sandbox_wishes *wishes, const char *warning)
{
    const struct mask *mask = &wishes->veto->mask;
    if (wishes->warnings.count < MAX_WARNINGS)
        strings_add_once(mask->arena, &wishes->warnings,
                         mask_quote(mask, span_of(warning), WARNING_WIDTH));
    else
        wishes->overflowed = true;
}

void wishes_warn(struct sandbox_wishes *wishes, const char *action, const char *what,
                 const char *reason)
{
    const struct veto *veto = wishes->veto;
    struct arena *arena = veto->mask.arena;
    const char *shown =
        mask_quote(&veto->mask, span_of(subject_spell(arena, veto->subject, what)), OBJECT_WIDTH);
    wishes_note(wishes,
                arena_printf(arena, "it tried to %s %s; not granted: %s", action, shown, reason));
}
