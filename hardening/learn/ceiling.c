#include "hardening/learn/ceiling.h"

typedef struct scmp_arg_cmp condition;

struct uses uses_all(struct arena *arena)
{
    return (struct uses){arena_alloc(arena, sizeof(struct use)), 1};
}

bool uses_are_all(struct uses uses)
{
    FOR_EACH (use, uses) {
        bool free = true;
        FOR_EACH_IN_TABLE (each, use->conditions)
            free = free && !each->op;
        if (free)
            return true;
    }
    return false;
}

static bool holds(condition test, uint64_t value)
{
    switch (test.op) {
    case SCMP_CMP_NE:
        return value != test.datum_a;
    case SCMP_CMP_LT:
        return value < test.datum_a;
    case SCMP_CMP_LE:
        return value <= test.datum_a;
    case SCMP_CMP_EQ:
        return value == test.datum_a;
    case SCMP_CMP_GE:
        return value >= test.datum_a;
    case SCMP_CMP_GT:
        return value > test.datum_a;
    case SCMP_CMP_MASKED_EQ:
        return (value & test.datum_a) == (test.datum_b & test.datum_a);
    default:
        return true;
    }
}

static bool are_both_masks(condition a, condition b)
{
    return a.op == SCMP_CMP_MASKED_EQ && b.op == SCMP_CMP_MASKED_EQ;
}

/* True only where it is certain. */
static bool are_disjoint(const struct use *first, const struct use *second)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
        condition a = first->conditions[i];
        condition b = second->conditions[i];
        if ((a.op == SCMP_CMP_EQ && !holds(b, a.datum_a)) ||
            (b.op == SCMP_CMP_EQ && !holds(a, b.datum_a)) ||
            (are_both_masks(a, b) && (a.datum_b ^ b.datum_b) & a.datum_a & b.datum_a))
            return true;
    }
    return false;
}

/* Of two that are not disjoint. libseccomp takes one condition for each argument, and this is false
 * if one is not enough. */
static bool narrow(struct use *use, const struct use *limit)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
        condition *a = &use->conditions[i];
        condition b = limit->conditions[i];
        if (!a->op || b.op == SCMP_CMP_EQ) {
            *a = b;
        } else if (are_both_masks(*a, b)) {
            a->datum_b = (a->datum_b & a->datum_a) | (b.datum_b & b.datum_a);
            a->datum_a |= b.datum_a;
        } else if (b.op && a->op != SCMP_CMP_EQ) {
            return false;
        }
    }
    return true;
}

static void add_uses(struct arena *arena, const struct seccomp_rule *rule, struct uses *uses)
{
    bool any_is_enough = seccomp_rule_repeats_an_argument(rule);
    struct use use = {0};
    FOR_EACH (each, rule->conditions) {
        use.conditions[each->arg] = *each;
        if (any_is_enough) {
            APPEND(arena, *uses, use);
            use = (struct use){0};
        }
    }
    if (!any_is_enough)
        APPEND(arena, *uses, use);
}

static bool overlaps(const struct use *use, struct uses others)
{
    FOR_EACH (other, others)
        if (!are_disjoint(use, other))
            return true;
    return false;
}

int ceiling_cut(struct arena *arena, const struct seccomp_profile *ceiling, const char *name,
                struct uses *uses, struct error *error)
{
    struct uses allowed =
        seccomp_action_allows(ceiling->default_action) ? uses_all(arena) : (struct uses){0};
    struct uses refused = {0};
    FOR_EACH (rule, ceiling->rules) {
        if (rule->action == ceiling->default_action || !strings_contain(rule->names, name))
            continue;
        /* As in libseccomp, the first rule without conditions settles a call. */
        bool settles = rule->conditions.count == 0;
        if (settles)
            allowed = refused = (struct uses){0};
        add_uses(arena, rule, seccomp_action_allows(rule->action) ? &allowed : &refused);
        if (settles)
            break;
    }
    struct uses left = {0};
    FOR_EACH (use, *uses) {
        FOR_EACH (limit, allowed) {
            struct use both = *use;
            if (are_disjoint(use, limit))
                continue;
            if (!narrow(&both, limit) || overlaps(&both, refused))
                return error_set(error,
                                 "its profile has conditions on %s that an allowlist cannot keep; "
                                 "record under a profile that lists what it allows",
                                 name);
            APPEND(arena, left, both);
        }
    }
    *uses = left;
    return 0;
}
