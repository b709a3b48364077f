#include "cli/options.h"

#include "base/arguments.h"
#include "scanner/helper/order.h"
#include "scanner/target.h"

const char usage[] =
    "Usage: mcpaudit [OPTION]... TARGET...\n"
    "Audit what a bad MCP server could do in an agent container, running or yet to run.\n"
    "\n"
    "Targets:\n"
    "  NAME, container:NAME     a Docker, Podman or containerd container, by name or id\n"
    "  pid:N                    the container that process N lives in; needs no engine\n"
    "  self                     the container that mcpaudit runs in; needs no privileges\n"
    "  image:NAME               an image in the local engine\n"
    "  FILE, -                  an image archive, Dockerfile, compose file, Kubernetes manifest,\n"
    "                           MCP config, seccomp profile, docker inspect output or snapshot\n"
    "  ./FOLDER                 an OCI layout, or all such files below it\n"
    "\n"
    "Every container of this host, in place of targets:\n"
    "      --all                under Docker, Podman and containerd, pods included\n"
    "      --name GLOB          only those with such a name; repeatable\n"
    "      --label KEY[=VALUE]  only those with this label; repeatable\n"
    "      --agents             only those that run an agent or have an MCP server\n"
    "\n"
    "Reports:\n"
    "  -f, --format FORMAT      text (default), json, html, sarif, markdown, junit,\n"
    "                           prometheus or snapshot\n"
    "  -o, --output FILE        also write FILE: .txt, .json, .html, .sarif, .md, .xml,\n"
    "                           .prom or .snapshot; repeatable\n"
    "  -v, --verbose            show every result, not one for each cause\n"
    "      --history FILE       show what has changed since this JSON report, if there is one\n"
    "      --merge              join the snapshots and JSON reports in each FILE, FOLDER or -\n"
    "\n"
    "The gate:\n"
    "      --fail-on SEVERITY   info, low, medium, high (default), critical or never\n"
    "      --strict             an unknown result at or above the gate fails too\n"
    "      --baseline FILE      only findings that are not in this JSON report fail\n"
    "      --allow-incomplete   judge a container whose processes could not be read\n"
    "\n"
    "What is checked:\n"
    "      --profile NAME       agent (default), all, or a standard, of which every failure\n"
    "                           fails the gate: cis-docker, pss-baseline, pss-restricted\n"
    "      --rules PATH         more rules, from a file or folder; repeatable\n"
    "      --probe-egress       confirm egress by connecting; without it nothing is sent\n"
    "      --helper[=IMAGE]     without root: read through a short-lived helper container\n"
    "      --loaded-seccomp     read the filters that are really loaded, which stops each\n"
    "                           thread for a moment\n"
    "      --start              also run each image:NAME, with no network, and audit it live\n"
    "      --platform OS/ARCH   of an image that has several; the default is each\n"
    "      --config FILE        settings and waivers (default ./.mcpaudit.yaml)\n"
    "      --no-local-config    ignore ./.mcpaudit.yaml, .gitignore and waivers in comments\n"
    "\n"
    "Fixing files, or one image or container (harden undo takes it back):\n"
    "      --fix                make the changes that rarely break anything, and list the rest\n"
    "      --fix=all            make them all\n"
    "      --verify             start the result, and keep each change that passes the checks\n"
    "      --policy FILE        with the checks for --verify\n"
    "      --dry-run            change nothing, and print a patch\n"
    "      --override           write a compose override file in place of editing\n"
    "      --runtime NAME       also run under this runtime, such as runsc\n"
    "      --tag NAME           of the hardened image\n"
    "\n"
    "In place of a report:\n"
    "      --list-rules         list the profile's rules, as text, json or markdown\n"
    "      --explain RULE       say why a rule matters and how to meet it\n"
    "      --query SQL          ask the targets' facts directly, as text or json\n"
    "  -h, --help, --version\n"
    "\n"
    "Exit status: 0 the gate holds, 1 it does not, 2 bad usage or a target was not audited.\n";

static int check_fix_targets(const struct options *options, struct error *error)
{
    const char *other = NULL;
    FOR_EACH (target, options->targets) {
        if (text_equal(*target, "-"))
            return error_set(error, "--fix cannot change standard input; name the file");
        if (text_starts_with(*target, "pid:"))
            return error_set(error,
                             "--fix needs the engine to replace a container; name it in "
                             "place of %.32s",
                             *target);
        other = target_is_path(*target) ? other : *target;
    }
    if (other && options->targets.count > 1)
        return error_set(error,
                         "--fix takes files and folders, or else one target; fix '%.64s' "
                         "by itself",
                         other);
    if (options->tag && !text_starts_with(other, "image:"))
        return error_set(error, "--tag is for --fix on image:NAME");
    if (options->policy && !options->verify && !other)
        return error_set(error, "--policy has the checks for --verify; add that");
    if (options->override && other)
        return error_set(error, "--override is for --fix on compose files");
    return 0;
}

static int check_fix_options(const struct options *options, struct error *error)
{
    const struct {
        const char *name;
        bool given;
    } dependents[] = {
        {"--dry-run", options->dry_run},   {"--verify", options->verify},
        {"--override", options->override}, {"--runtime", options->runtime != NULL},
        {"--tag", options->tag != NULL},   {"--policy", options->policy != NULL},
    };
    FOR_EACH_IN_TABLE (option, dependents)
        if (option->given && !options->fix)
            return error_set(error, "%s needs --fix", option->name);
    if (!options->fix)
        return 0;
    if (options->list_rules || options->explain || options->query)
        return error_set(error, "--fix is for audits, not for --query, --list-rules or --explain");
    if (options->dry_run && !text_equal(options->format, "text"))
        return error_set(error, "--dry-run prints a patch; use --output for a report");
    const char *runtime = options->runtime;
    if (runtime &&
        (!text_matches(runtime, "[a-zA-Z]*") || text_matches(runtime, "*[!-a-zA-Z0-9._]*")))
        return error_set(error, "--runtime takes a name such as runsc");
    return check_fix_targets(options, error);
}

static int check_helper(const struct options *options, struct error *error)
{
    if (options->fix || options->probe_egress)
        return error_set(error, "the helper changes nothing and sends nothing; %s needs root",
                         options->fix ? "--fix" : "--probe-egress");
    if (text_equal(options->helper_image, ""))
        return error_set(error, "--helper= needs the name of an image");
    FOR_EACH (target, options->targets)
        if (!helper_can_scan(*target))
            return error_set(error,
                             "--helper is for containers by name, and for --all; audit "
                             "'%.64s' without it",
                             *target);
    return 0;
}

/* --all stands in the list of targets under this name. */
static int read_all(struct arena *arena, struct options *options, struct error *error)
{
    if (!options->all && (options->names.count + options->labels.count > 0 || options->agents))
        return error_set(error, "--name, --label and --agents choose among --all; add that");
    if (!options->all)
        return 0;
    if (options->targets.count > 0)
        return error_set(error, "--all takes no target; choose among its containers with --name");
    if (options->fix || options->start || options->merge)
        return error_set(error, "--all does not go with --fix, --start or --merge");
    FOR_EACH (label, options->labels)
        if (**label == '\0' || **label == '=')
            return error_set(error, "--label takes KEY or KEY=VALUE");
    APPEND(arena, options->targets, "all containers");
    return 0;
}

/* --fix may stand alone, so it takes its value only after a '='. */
static int read_fix_scope(const char *scope, struct options *options, struct error *error)
{
    if (scope && !text_equal(scope, "all"))
        return error_set(error, "--fix takes no value but 'all'");
    options->fix_all = scope != NULL;
    return 0;
}

/* A pipeline must never get status 0 from a command that only looked like an audit. */
static int check_purpose(const struct options *options, struct error *error)
{
    bool about_rules = options->list_rules || options->explain;
    if (about_rules && (options->targets.count > 0 || options->query))
        return error_set(error, "--list-rules and --explain take no target");
    if ((about_rules || options->query) && options->outputs.count > 0)
        return error_set(error, "--output is for reports; redirect standard output instead");
    if ((about_rules || options->query) &&
        (options->fail_on || options->strict || options->baseline))
        return error_set(error, "--fail-on, --strict and --baseline are for audits; --query, "
                                "--list-rules and --explain judge nothing");
    if ((about_rules || options->query) && (options->history || options->merge))
        return error_set(error, "--history and --merge are for reports, not for --query, "
                                "--list-rules or --explain");
    if (options->merge && (options->all || options->fix || options->start || options->probe_egress))
        return error_set(error,
                         "--merge reads what was saved, so it takes no --all, --fix, --start "
                         "or --probe-egress");
    if (options->explain && (options->list_rules || !text_equal(options->format, "text")))
        return error_set(error,
                         "--explain prints one rule as text; for JSON use --list-rules alone");
    return 0;
}

int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
                  struct error *error)
{
    *options = (struct options){.format = "text", .profile = "agent"};
    const char *fix_scope = NULL;
    const struct option_spec specs[] = {
        {"--all", .flag = &options->all},
        {"--name", .list = &options->names},
        {"--label", .list = &options->labels},
        {"--agents", .flag = &options->agents},
        {"--format", 'f', .value = &options->format},
        {"--output", 'o', .list = &options->outputs},
        {"--verbose", 'v', .flag = &options->verbose},
        {"--fail-on", .value = &options->fail_on},
        {"--baseline", .value = &options->baseline},
        {"--history", .value = &options->history},
        {"--merge", .flag = &options->merge},
        {"--strict", .flag = &options->strict},
        {"--allow-incomplete", .flag = &options->allow_incomplete},
        {"--profile", .value = &options->profile},
        {"--rules", .list = &options->rule_paths},
        {"--probe-egress", .flag = &options->probe_egress},
        {"--helper", .flag = &options->helper, .value = &options->helper_image},
        {"--loaded-seccomp", .flag = &options->loaded_seccomp},
        {"--start", .flag = &options->start},
        {"--platform", .value = &options->platform},
        {"--config", .value = &options->config},
        {"--no-local-config", .flag = &options->no_local_config},
        {"--fix", .flag = &options->fix, .value = &fix_scope},
        {"--dry-run", .flag = &options->dry_run},
        {"--verify", .flag = &options->verify},
        {"--override", .flag = &options->override},
        {"--runtime", .value = &options->runtime},
        {"--tag", .value = &options->tag},
        {"--policy", .value = &options->policy},
        {"--list-rules", .flag = &options->list_rules},
        {"--explain", .value = &options->explain},
        {"--query", .value = &options->query},
        {"--help", 'h', .flag = &options->help},
        {"--version", .flag = &options->version},
    };
    if (argc > 0 && arguments_parse(arena, (struct option_table){specs, COUNT_OF(specs)}, argv + 1,
                                    &options->targets, error) < 0)
        return -1;

    if (options->help || options->version)
        return 0;
    if ((options->helper && check_helper(options, error) < 0) ||
        read_all(arena, options, error) < 0 || check_purpose(options, error) < 0 ||
        read_fix_scope(fix_scope, options, error) < 0)
        return -1;
    return check_fix_options(options, error);
}
