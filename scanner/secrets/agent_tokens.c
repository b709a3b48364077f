#include "scanner/secrets/agent_tokens.h"

#include "formats/json_values.h"
#include "scanner/mcp/traits.h"

#include <string.h>

/* A model's key is the agent's login only if the agent is that provider's, as its config or its
 * program shows. Under any other it may well be there for the server. */
static const struct login {
    const char *variables, *configs, *programs;
} logins[] = {
    {"CLAUDE_CODE_OAUTH_TOKEN", "*", "*"},
    {"ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN",
     "*/.mcp.json */.claude.json */.claude/* */managed-mcp.json", "claude claude-code"},
    {"OPENAI_API_KEY CODEX_API_KEY", "*/.codex/*", "codex"},
    {"GEMINI_API_KEY", "*/.gemini/*", "gemini"},
};

static bool is_login(const struct findings *findings, const struct server *server, const char *name)
{
    FOR_EACH_IN_TABLE (login, logins) {
        if (!text_matches(name, login->variables))
            continue;
        FOR_EACH (process, findings->scan->processes)
            if (role_of(findings, process)->agent && text_matches(process->name, login->programs))
                return true;
        return text_matches(server->path, login->configs);
    }
    return false;
}

static bool is_the_agents(const struct findings *findings, const struct secret *secret)
{
    return secret->moved_to || secret->place == PLACE_CONTAINER_CONFIG ||
           (secret->place == PLACE_ENVIRON && role_of(findings, secret->holder)->agent);
}

static bool gets_placeholder(const struct server *server, const char *name)
{
    return server->confinement && !server->confinement->off_reason &&
           strings_contain(server->confinement->placeholders, name);
}

static bool entry_refers_to(struct arena *arena, const struct server *server, const char *name)
{
    FOR_EACH (setting, server->settings) {
        const char *equals = strrchr(*setting, '=');
        if (equals && text_equal(equals + 1, name) &&
            !gets_placeholder(server, text_before(arena, *setting, "=")))
            return true;
    }
    return false;
}

/* What the entry sets under that name is passed on instead. */
static bool sandbox_passes(struct arena *arena, const struct server *server, const char *name)
{
    return server->confinement && !server->confinement->off_reason &&
           strings_contain(server->confinement->variables, name) &&
           !gets_placeholder(server, name) &&
           !strings_contain(server->settings, arena_printf(arena, "%s=", name));
}

static void note(struct findings *findings, const struct server *server, const char *name,
                 bool by_sandbox)
{
    struct review review = {.arena = findings->scan->arena, .server = server->name};
    const json_t *entry = by_sandbox ? server->confinement->entry : NULL;
    bool by_policy = strings_contain(json_strings_at(review.arena, entry, "env"), name);
    json_int_t line = by_policy ? json_integer_at(entry, "line") : server->line;
    const char *giver = by_sandbox ? "its sandbox" : "its entry";
    review_note(&review,
                (struct trait){TRAIT_AGENT_TOKEN, YES, name, by_policy ? "its policy's env" : giver,
                               .line = (size_t)line});
    traits_add(findings, &review, by_policy ? server->confinement->policy.path : server->path);
}

static void review_server(struct findings *findings, const struct server *server)
{
    struct arena *arena = findings->scan->arena;
    struct strings judged = {0};
    FOR_EACH (secret, findings->secrets) {
        const char *name = secret->credential.name;
        if (!is_the_agents(findings, secret) || strings_contain(judged, name) ||
            !is_login(findings, server, name))
            continue;
        APPEND(arena, judged, name);
        bool by_sandbox = sandbox_passes(arena, server, name);
        /* Only harden-run looks in /run/secrets for a variable that is gone. */
        if (by_sandbox || (!secret->moved_to && entry_refers_to(arena, server, name)))
            note(findings, server, name, by_sandbox);
    }
}

void review_agent_tokens(struct findings *findings)
{
    FOR_EACH (server, findings->servers)
        if (!server->disabled && text_equal(server->transport, "stdio"))
            review_server(findings, server);
}
