#include "formats/credentials_lifetimes.h"

#include "formats/encoding.h"
#include "formats/json_values.h"

#include <string.h>

enum { DAY = 24 * 60 * 60, MAX_CLAIMS_SIZE = 16 * 1024 };

static const char app_token[] = "a GitHub App's installation token (ghs_), which lasts an hour";
static const char job_token[] = "a CI job token, or an OAuth token, which lasts two hours";
static const char federation[] = "a token from workload identity federation";

/* A prefix that serves both long and short lives is left out: sk-ant-oat, ghu_, npm_, pypi-, hvs.
 * So is a bare sk-, which other providers than OpenAI use too. */
static const struct {
    const char *kind, *values;
    struct lifetime lifetime;
} lasting[] = {
    {"AWS access key",
     "AKIA*",
     {"a permanent AWS access key", "a role's temporary keys (ASIA) from AWS STS"}},
    {"Google service account key",
     "*",
     {"a Google service account's key, which by default never expires",
      "an access token from workload identity federation or impersonation, which lasts an hour"}},
    {"GitHub token",
     "ghp_* github_pat_*",
     {"a GitHub personal access token, which can last a year or for ever", app_token}},
    {"GitHub token",
     "gho_*",
     {"a GitHub OAuth app's token, which by default lasts until it is revoked", app_token}},
    {"GitLab token", "glpat-*", {"a GitLab access token, which can last a year", job_token}},
    {"GitLab token",
     "gldt-*",
     {"a GitLab deploy token, which by default never expires", job_token}},
    {"Slack token",
     "xoxb-* xoxp-*",
     {"a Slack token without rotation, which never expires",
      "one from Slack's token rotation (xoxe.), which lasts 12 hours"}},
    {"Anthropic API key", "sk-ant-api*", {"a static Anthropic API key", federation}},
    {"OpenAI API key", "sk-proj-* sk-svcacct-*", {"a static OpenAI API key", federation}},
};

static json_t *read_claims(const char *token)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *dot = strchr(token, '.');
    if (!dot || strlen(dot) > MAX_CLAIMS_SIZE)
        return NULL;
    struct span claims = encoding_decode_base64(&arena, dot + 1, BASE64URL_DIGITS);
    return json_loadb(claims.data, claims.size, JSON_DECODE_INT_AS_REAL, NULL);
}

/* Kubernetes dates a pod's token a year ahead, but it dies with the pod. Supabase's anon key is
 * public. */
static bool is_exempt(const json_t *claims)
{
    return json_object_get(json_object_get(claims, "kubernetes.io"), "pod") ||
           text_equal(json_text_at(claims, "role"), "anon");
}

static struct lifetime lifetime_of_jwt(struct arena *arena, const char *token, time_t now)
{
    static const char alternative[] = "one that its issuer makes to expire within hours";
    json_auto_t *claims = read_claims(token);
    if (!json_is_object(claims) || is_exempt(claims))
        return (struct lifetime){0};
    const json_t *expiry = json_object_get(claims, "exp");
    if (!expiry)
        return (struct lifetime){"a JSON Web Token with no expiry", alternative};
    /* Past the year 5000 it is rather in milliseconds, as some issuers have it. */
    double seconds = json_number_value(expiry);
    if (seconds > 1e11 && seconds < 1e13)
        seconds /= 1000;
    double days = (seconds - (double)now) / DAY;
    if (days <= LONGEST_SHORT_LIFE_DAYS)
        return (struct lifetime){0};
    return (struct lifetime){
        days > 36500 ? "a JSON Web Token that is good for over a hundred years"
                     : arena_printf(arena, "a JSON Web Token with %.0f days left", days),
        alternative};
}

struct lifetime credential_lifetime(struct arena *arena, const struct credential *credential,
                                    time_t now)
{
    if (text_equal(credential->kind, "JSON Web Token"))
        return lifetime_of_jwt(arena, credential->value, now);
    FOR_EACH_IN_TABLE (entry, lasting)
        if (text_equal(entry->kind, credential->kind) &&
            text_matches(credential->value, entry->values))
            return entry->lifetime;
    return (struct lifetime){0};
}
