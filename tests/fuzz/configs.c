/* Targets for the readers of configs, and for the search for credentials. */
#include "tests/fuzz/targets.h"

#include "formats/compose/compose.h"
#include "formats/credentials.h"
#include "formats/dockerfile/dockerfile.h"
#include "formats/encoding.h"
#include "formats/kubernetes/kubernetes.h"
#include "formats/mcp_approvals.h"
#include "formats/mcp_launch.h"
#include "formats/policy_sandbox.h"
#include "formats/policy_secrets.h"
#include "formats/recognise.h"
#include "formats/seccomp_profile.h"
#include "formats/wrapped_command.h"
#include "scanner/mcp/review.h"

#include <errno.h>

static int find_no_file(struct reading *reading, const char *path, struct span *text,
                        struct error *error)
{
    (void)reading;
    (void)text;
    errno = ENOENT;
    return error_errno(error, "%s", path);
}

static void read_config(struct arena *arena, config_reader *reader, struct span input)
{
    struct reading reading = {.arena = arena,
                              .path = "config",
                              .directory = "/project",
                              .text = encoding_to_utf8(arena, input),
                              .read_file = find_no_file};
    struct error error = {0};
    if (reader(&reading, &error) < 0) {
        REQUIRE(error.message[0]);
        return;
    }
    FOR_EACH (workload, reading.workloads) {
        json_auto_t *sent = workload_to_json(workload);
        struct workload received;
        REQUIRE(workload_from_json(arena, sent, &received, &error) == 0);
        REQUIRE(received.settings.count == workload->settings.count);
    }
}

void fuzz_compose(struct arena *arena, struct span input)
{
    read_config(arena, compose_read, input);
}

void fuzz_dockerfile(struct arena *arena, struct span input)
{
    read_config(arena, dockerfile_read, input);
}

void fuzz_kubernetes(struct arena *arena, struct span input)
{
    read_config(arena, kubernetes_read, input);
}

void fuzz_any_config(struct arena *arena, struct span input)
{
    read_config(arena, config_read, input);
    struct waiver_comments waivers = {0};
    struct error error;
    if (waiver_comments_read(arena, "config", encoding_to_utf8(arena, input), &waivers, &error) < 0)
        return;
    FOR_EACH (waiver, waivers)
        REQUIRE(waiver->problem || !waiver_terms_problem(waiver->reason, waiver->expires));
}

void fuzz_mcp_config(struct arena *arena, struct span input)
{
    static const char *environment[] = {"HOME=/home/user", "PATH=/bin", "A=b"};
    const struct mcp_surroundings surroundings = {
        .environment = {environment, COUNT_OF(environment)}, .config_path = "/project/config"};
    struct mcp_config config;
    struct error error;
    if (mcp_config_read(arena, NULL, input, &config, &error) < 0)
        return;
    mcp_approvals_read(arena, &config);
    review_approvals(arena, &config);
    FOR_EACH (entry, config.servers) {
        struct mcp_launch launch;
        struct wrapped_command wrapped;
        struct review review = review_entry(arena, entry);
        FOR_EACH (trait, review.traits)
            REQUIRE(trait->name && trait->holds != NO);
        struct strings words = mcp_entry_words(arena, entry);
        if (names_launcher(words) && wrapped_command_read(arena, words, &wrapped, &error) == 0)
            REQUIRE(wrapped.command.count > 0);
        REQUIRE(entry->name && entry->client);
        if (mcp_launch_resolve(arena, &config, entry, surroundings, &launch, &error) == 0)
            REQUIRE(!launch.directory || launch.directory[0] == '/');
    }
}

static void check_policy_result(int result, const struct error *error)
{
    REQUIRE(result == 0 || text_starts_with(error->message, "policy: line "));
}

void fuzz_policy(struct arena *arena, struct span input)
{
    struct policy policy;
    struct policy_proxy proxy = {0};
    struct error error;
    if (policy_parse(arena, input, &policy, &error) < 0)
        return;
    check_policy_result(policy_proxy_read(arena, "policy", &policy, &proxy, &error), &error);
    FOR_EACH (server, policy.servers) {
        struct policy_sandbox sandbox = {0};
        struct policy_secrets secrets = {0};
        check_policy_result(policy_sandbox_read(arena, "policy", server, &sandbox, &error), &error);
        check_policy_result(policy_secrets_read(arena, "policy", server, &secrets, &error), &error);
    }
}

void fuzz_seccomp_profile(struct arena *arena, struct span input)
{
    const struct seccomp_host host = {.architecture = "amd64", .kernel = "6.1.0"};
    json_auto_t *document = json_loadb(input.data, input.size, 0, NULL);
    struct seccomp_profile profile = {0};
    struct error error;
    if (!document || seccomp_profile_read(arena, document, &host, &profile, &error) < 0)
        return;
    FOR_EACH (rule, profile.rules)
        FOR_EACH (condition, rule->conditions)
            REQUIRE(condition->arg < SYSCALL_ARGUMENT_COUNT);
}

void fuzz_credentials(struct arena *arena, struct span input)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct credentials found = {0};
    detect_in_file(detector, arena, input, &found);
    detect_in_arguments(detector, arena, text_split(arena, input, " \n"), &found);
    detector_mask(detector, arena, input.data);
    const char *name = take_line(arena, &input);
    detect_in_variable(detector, arena, name, input.data, &found);
    FOR_EACH (credential, found)
        REQUIRE(credential->name && credential->kind && credential->value);
}
