/* Who fixes what. */
#include "hardening/fix/driver.h"

extern const struct fixer compose_fixer;
extern const struct fixer dockerfile_fixer;
extern const struct fixer kubernetes_fixer;
extern const struct fixer mcp_fixer;

static const struct fixer *const fixers[] = {
    &mcp_fixer,
    &compose_fixer,
    &dockerfile_fixer,
    &kubernetes_fixer,
};

/* The first pattern that fits counts. */
static const struct {
    const char *targets;
    fix_action *action;
} actions[] = {
    {"image:*", fix_image},

    {"self", fix_self},

    {"*", fix_running},
};

const struct fixer *fixer_for_kind(const char *kind)
{
    FOR_EACH_IN_TABLE (fixer, fixers)
        if (text_matches(kind, (*fixer)->kinds))
            return *fixer;
    return NULL;
}

fix_action *action_for_target(const char *target)
{
    FOR_EACH_IN_TABLE (entry, actions)
        if (text_matches(target, entry->targets))
            return entry->action;
    return NULL;
}
