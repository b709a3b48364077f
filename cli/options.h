/* mcpaudit's command line. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct options {
    struct strings targets, outputs, rule_paths;
    const char *format, *profile;
    const char *fail_on, *config, *baseline, *platform, *explain, *query; /* NULL unless given */
    bool strict, start, probe_egress, allow_incomplete, no_local_config, verbose;
    const char *history; /* NULL unless given */
    bool merge;
    bool loaded_seccomp;
    bool list_rules, help, version;

    bool all, agents;
    struct strings names, labels;

    bool helper;
    const char *helper_image; /* NULL unless given */

    bool fix, fix_all, dry_run, verify, override;
    const char *runtime, *tag, *policy; /* NULL unless given */
};

extern const char usage[];

MUST_CHECK int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
                             struct error *error);
