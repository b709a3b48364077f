#include "scanner/mcp/review.h"

#include "formats/mcp_approvals.h"

enum { MAX_TRAITS_OF_A_KIND = 50 };

const char *trait_kind_name(enum trait_kind kind)
{
    static const char *const names[TRAIT_KIND_COUNT] = {
        [TRAIT_BROAD_PATH] = "broad-path",   [TRAIT_SHELL] = "shell",
        [TRAIT_RUNTIME] = "runtime",         [TRAIT_UNPINNED] = "unpinned",
        [TRAIT_PLAINTEXT] = "plaintext",     [TRAIT_INTERNAL] = "internal",
        [TRAIT_DOCKER_FLAG] = "docker-flag", [TRAIT_APPROVAL] = "approval",
        [TRAIT_SANDBOX_OFF] = "sandbox-off", [TRAIT_AGENT_TOKEN] = "agent-token",
        [TRAIT_SANDBOX_GAP] = "sandbox-gap",
    };
    return names[kind];
}

void review_note(struct review *review, struct trait trait)
{
    trait.server = review->server;
    if (trait.holds != NO && review->counts[trait.kind][trait.holds]++ < MAX_TRAITS_OF_A_KIND)
        APPEND(review->arena, review->traits, trait);
}

bool review_is_contained(const struct review *review)
{
    return review->containers > 0 && review->containers == review->programs && !review->breach.name;
}

struct review review_entry(struct arena *arena, const struct mcp_server_entry *entry)
{
    struct review review = {.arena = arena, .server = entry->name};
    if (entry->disabled)
        return review;

    struct mcp_settings command = {0};
    FOR_EACH (word, entry->command)
        APPEND(arena, command, with_defaults(arena, *word));
    review_command(&review, command);

    /* In a container a path means the container's own. */
    FOR_EACH (variable, entry->environment)
        if (command.count > 0 && review.containers == 0)
            review_path(&review, with_defaults(arena, *variable), "is handed");
    if (entry->url.value)
        review_url(&review, with_defaults(arena, entry->url));
    return review;
}

struct review review_approvals(struct arena *arena, const struct mcp_config *config)
{
    struct review review = {.arena = arena};
    struct mcp_approvals approvals = mcp_approvals_read(arena, config);
    FOR_EACH (approval, approvals)
        APPEND(arena, review.traits,
               {TRAIT_APPROVAL, YES, approval->setting, approval->tools, approval->line,
                approval->server});
    return review;
}
