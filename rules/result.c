#include "rules/result.h"

#include <math.h>

const char *status_name(enum status status)
{
    static const char *const names[] = {"fail", "unknown", "pass", "not-applicable", "waived"};
    return names[status];
}

bool status_parse(const char *name, enum status *status)
{
    for (*status = STATUS_FAIL; *status <= STATUS_WAIVED; (*status)++)
        if (text_equal(name, status_name(*status)))
            return true;
    return false;
}

bool result_is_open(const struct result *result)
{
    return result->status == STATUS_FAIL || result->status == STATUS_UNKNOWN;
}

enum status result_judgement(const struct result *result)
{
    return result->waiver ? result->status_before : result->status;
}

bool result_is_finding(const struct result *result)
{
    return result_is_open(result) || result->status == STATUS_WAIVED;
}

size_t results_count(struct results results, enum status status)
{
    size_t count = 0;
    FOR_EACH (result, results)
        count += result->status == status;
    return count;
}

/* Each failure of medium severity or worse costs a whole point, so clearing one always shows.
 * Up to 60 more go by weight, the first findings costing most: one critical finding must not
 * leave a score that looks good. An unknown result costs nothing, or a sandbox that hides the
 * workload from the host would lower the score. A waiver makes nothing safer. */
double results_score(struct results results)
{
    static const double weights[] = {0, 1, 4, 12, 36};
    double weight = 0;
    double score = 100;
    FOR_EACH (result, results) {
        if (result_judgement(result) != STATUS_FAIL)
            continue;
        weight += weights[result->severity];
        score -= result->severity >= SEVERITY_MEDIUM;
    }
    score -= ceil(60 * weight / (weight + 40));
    return score >= 1 ? score : 1 / (2 - score);
}

bool gate_stops(struct gate gate, const struct result *result)
{
    bool counts =
        result->status == STATUS_FAIL || (gate.strict && result->status == STATUS_UNKNOWN);
    return counts && !result->known && result->severity >= gate.fail_on;
}

bool gate_holds(struct gate gate, struct results results)
{
    FOR_EACH (result, results)
        if (gate_stops(gate, result))
            return false;
    return true;
}
