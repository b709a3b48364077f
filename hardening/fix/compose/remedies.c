#include "hardening/fix/compose/remedies.h"

#include <string.h>

void wish_value(struct compose_cure *cure, const char *key, const char *value)
{
    APPEND(cure->arena, cure->wishes, {WISH_VALUE, key, .value = value});
}

void wish_entry(struct compose_cure *cure, const char *key, const struct node *entry,
                const char *text)
{
    APPEND(cure->arena, cure->wishes,
           {WISH_ENTRY, key, text ? yaml_quote(cure->arena, text) : NULL, .entry = entry});
}

bool becomes_user(const struct compose_subject *subject)
{
    return subject->user_repair && subject->user_repair->chosen;
}

static bool mentions(const struct node *node, const char *part)
{
    FOR_EACH_CHILD (child, node)
        if (mentions(child, part))
            return true;
    return node && node->text && strstr(node->text, part);
}

bool commands_mention(const struct compose_subject *subject, const char *part)
{
    static const char *const keys[] = {"entrypoint", "command",    "healthcheck",
                                       "pre_start",  "post_start", "pre_stop"};
    FOR_EACH_IN_TABLE (key, keys)
        if (mentions(node_at(subject->node, *key), part))
            return true;
    return survey_find(&subject->build, "CMD ENTRYPOINT HEALTHCHECK", part);
}
