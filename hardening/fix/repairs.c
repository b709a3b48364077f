#include "hardening/fix/repairs.h"

struct repair *repairs_find(struct repairs repairs, const char *remedy)
{
    FOR_EACH (repair, repairs)
        if (text_equal(repair->remedy, remedy))
            return repair;
    return NULL;
}

bool repairs_any_chosen(struct repairs repairs, const char *patterns)
{
    FOR_EACH (repair, repairs)
        if (repair->chosen && text_matches(repair->remedy, patterns))
            return true;
    return false;
}

static bool is_known_not_to_be_root(const struct repair *user)
{
    FOR_EACH (result, user->results)
        if (text_equal(result->rule->id, "privilege.root") && result->status == STATUS_PASS)
            return true;
    return false;
}

void repair_spare_capabilities(struct arena *arena, struct repair *taker,
                               const struct repair *capabilities)
{
    FOR_EACH (result, capabilities->waived)
        if (text_starts_with(result->rule->id, "caps.") &&
            !text_equal(result->rule->id, "caps.not-dropped"))
            APPEND(arena, taker->waived, *result);
}

/* Root loses a capability with its uid, and any other user with no_new_privs. The waived finding
 * would be gone, and the next round would drop the capability itself. */
static void spare_waived_capabilities(struct arena *arena, struct repairs repairs)
{
    const struct repair *capabilities = repairs_find(repairs, "capabilities");
    struct repair *taker = repairs_find(repairs, "non-root-user");
    if (taker && is_known_not_to_be_root(taker))
        taker = repairs_find(repairs, "no-new-privileges");
    if (capabilities && taker)
        repair_spare_capabilities(arena, taker, capabilities);
}

void repairs_gather(struct arena *arena, const struct audited *target, const struct snapshot *facts,
                    struct repairs *repairs)
{
    struct repairs own = {0};
    const char *name = snapshot_value(facts, arena, "SELECT name FROM target");
    bool has_root = snapshot_value(facts, arena, "SELECT 1 FROM processes WHERE root") != NULL;
    FOR_EACH (result, target->results) {
        const char *remedy = result->rule->remedy;
        if (!remedy)
            continue;
        struct repair *repair = repairs_find(own, remedy);
        if (!repair) {
            APPEND(arena, own, {remedy, name, .snapshot = target->snapshot, .has_root = has_root});
            repair = &own.items[own.count - 1];
        }
        if (result->status == STATUS_WAIVED)
            APPEND(arena, repair->waived, *result);
        else
            APPEND(arena, repair->results, *result);
        repair->failing |= result->status == STATUS_FAIL;
    }
    spare_waived_capabilities(arena, own);
    FOR_EACH (repair, own)
        APPEND(arena, *repairs, *repair);
}

static bool would_undo_a_waiver(const struct repair *repair)
{
    return repair->waived.count > 0 && !repair->spares_waived;
}

bool repair_is_possible(const struct repair *repair)
{
    return repair->summary && !repair->obstacle && !would_undo_a_waiver(repair);
}

bool repair_is_wanted(const struct fix_request *request, const struct repair *repair)
{
    return repair_is_possible(repair) && (!repair->risk || request->all || request->verify);
}

static void judge(struct arena *arena, const struct fix_request *request,
                  const struct repair *repair, struct repair_record *record)
{
    if (repair->chosen) {
        record->state = request->dry_run ? REPAIR_PLANNED : REPAIR_MADE;
        record->verified = repair->verified;
    } else if (repair->refused_by) {
        record->state = REPAIR_REFUSED;
        record->reason = repair->refused_by;
    } else if (repair_is_possible(repair) && repair->risk) {
        record->state = REPAIR_RISKY;
    } else {
        record->state = REPAIR_BLOCKED;
        record->reason = repair->obstacle ? repair->obstacle : "it could not be made";
        if (!repair->obstacle && would_undo_a_waiver(repair))
            record->reason = arena_printf(arena, "it would also change what %s is waived for",
                                          repair->waived.items[0].rule->id);
    }
}

bool repair_describe(struct arena *arena, const struct fix_job *job, const struct repair *repair,
                     struct repair_record *record)
{
    bool answered = repair->summary || repair->obstacle;
    if (!answered || (!repair->failing && !repair->chosen && repair->waived.count > 0))
        return false;
    *record = (struct repair_record){.target = repair->target,
                                     .remedy = repair->remedy,
                                     .summary = repair->summary,
                                     .risk = repair->risk,
                                     .advice = repair->advice};
    FOR_EACH (target, job->targets)
        if (target->snapshot == repair->snapshot)
            record->audit = target->index;
    FOR_EACH (result, repair->results)
        if (result->status == STATUS_FAIL)
            strings_add_once(arena, &record->rules, result->rule->id);
    judge(arena, &job->request, repair, record);
    return true;
}
