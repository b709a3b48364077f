#include "rules/changes.h"

const char *fate_name(enum fate fate)
{
    static const char *const names[] = {"fixed",        "waived",        "unknown",
                                        "rule-not-run", "target-failed", "target-absent"};
    return names[fate];
}
