#include "formats/credentials_files.h"

#include "formats/credentials_shapes.h"
#include "formats/credentials_words.h"

#include <string.h>

#define ENV_FILES ".env .env.* *.env .envrc"

const char env_files[] = ENV_FILES;

const char credential_files[] = ENV_FILES
    " .bashrc .bash_profile .profile .zshrc .zshenv "
    ".netrc .git-credentials .npmrc .pypirc .kube/config .docker/config.json .ssh/* "
    ".claude.json .claude/.credentials.json .claude/settings*.json .credentials.json "
    ".codex/auth.json .gemini/oauth_creds.json .gemini/.env .local/share/opencode/auth.json "
    ".mcp-auth/*/*tokens.json .config/goose/secrets.yaml .config/gh/hosts.yml "
    ".config/github-copilot/*.json .config/gcloud/application_default_credentials.json "
    ".aws/credentials .aws/config .aws/sso/cache/*.json .azure/msal_token_cache.json "
    ".git/config .gitconfig .config/git/credentials .pgpass .my.cnf .vault-token "
    ".cache/huggingface/token .cargo/credentials* .terraform.d/credentials.tfrc.json "
    ".config/rclone/rclone.conf .yarnrc .yarnrc.yml .m2/settings.xml .pip/pip.conf "
    ".config/pip/pip.conf " MOVED_SECRETS " .local/state/mcpaudit/undo/files/*.json";

const char etc_credential_files[] =
    "environment profile.d/*.sh npmrc pip.conf apt/auth.conf apt/auth.conf.d/*";

const char secret_folders[] =
    "/run/secrets /secrets /etc/secrets /mnt/secrets /mnt/secrets-store /vault/secrets";

const char example_files[] = "*.example *.sample *.template *.dist";

const char public_files[] = "*.pub */known_hosts* */authorized_keys* */serviceaccount/*";

/* postgres:postgres@localhost, or at a Compose service, is a default that everyone knows. */
static bool is_local_default(struct span text, struct shape_match url)
{
    const char *user = text.data + url.start + strlen("://");
    if (url.secret.data != user + url.secret.size + 1 ||
        memcmp(user, url.secret.data, url.secret.size) != 0)
        return false;
    char host[64] = {0};
    size_t left = text.size - url.end;
    memcpy(host, text.data + url.end, left < sizeof host ? left : sizeof host - 1);
    host[strcspn(host, ":/?\"'` \t\r\n")] = '\0';
    return !strchr(host, '.') || text_matches(host, "127.* 0.0.0.0 host.docker.internal");
}

static bool counts(enum file_kind kind, struct span text, struct shape_match match)
{
    if (text_equal(match.kind, "private key") ||
        text_equal(match.kind, "Google service account key"))
        return kind >= FILE_LIBRARY_DATA;
    if (text_equal(match.kind, "JSON Web Token"))
        return kind >= FILE_ORDINARY;
    if (text_equal(match.kind, "password in a URL"))
        return kind >= FILE_ORDINARY && !value_is_textbook_password(match.secret) &&
               !is_local_default(text, match);
    return kind > FILE_SAMPLE || value_is_random(match.secret);
}

/* The slow search, over the few bytes in front of the match, tells what it is called. */
static struct credential name_match(struct detector *detector, struct arena *arena,
                                    struct span text, struct shape_match match)
{
    size_t start = match.start;
    while (start > 0 && match.start - start < MAX_NAME_SIZE && text.data[start - 1] >= ' ')
        start--;
    struct credential credential = {match.kind, match.kind,
                                    arena_copy(arena, match.secret.data, match.secret.size), 0};
    struct credentials nearby = {0};
    detect_in_file(detector, arena, (struct span){text.data + start, match.end - start}, &nearby);
    FOR_EACH (other, nearby)
        if (text_equal(other->value, credential.value))
            credential.name = other->name;
    return credential;
}

static struct credentials detect_shapes(struct detector *detector, struct arena *arena,
                                        enum file_kind kind, struct piece piece)
{
    struct span text = piece.text;
    struct credentials found = {0};
    size_t line = 1;
    size_t counted = 0;
    for (struct shape_match match = shape_find(detector, text, piece.left_margin);
         match.start < text.size - piece.right_margin && !found.truncated;
         match = shape_find(detector, text, match.end)) {
        if (!counts(kind, text, match))
            continue;
        line += text_count_lines((struct span){text.data + counted, match.start - counted});
        counted = match.start;
        struct credential credential = name_match(detector, arena, text, match);
        credential.line = line;
        APPEND(arena, found, credential);
        found.truncated = found.count == MAX_CREDENTIALS;
    }
    return found;
}

/* A line with an expansion in it gets its value from elsewhere. */
static void add_exports(struct detector *detector, struct arena *arena, struct span text,
                        struct credentials *found)
{
    char *rest = arena_copy(arena, text.data, text.size);
    for (size_t number = 1; rest && !found->truncated; number++) {
        const char *line = strsep(&rest, "\n");
        if (!text_starts_with(line + strspn(line, " \t"), "export ") || strpbrk(line, "$`"))
            continue;
        size_t first = found->count;
        detect_in_file(detector, arena, span_of(line), found);
        for (size_t i = first; i < found->count; i++)
            found->items[i].line = number;
    }
}

/* An example's values are made up, unless they have a provider's shape. */
static struct credentials only_shaped(struct arena *arena, struct credentials found)
{
    struct credentials shaped = {.truncated = found.truncated};
    FOR_EACH (credential, found)
        if (!text_matches(credential->kind, "secret password*"))
            APPEND(arena, shaped, *credential);
    return shaped;
}

static struct credentials at_least_one(struct arena *arena, struct credentials found,
                                       struct span text)
{
    struct strings lines = text_split(arena, text, "\r\n");
    /* What looks like a name in a single line may be the first half of the secret. */
    if (lines.count == 1)
        FOR_EACH (credential, found)
            credential->name = credential->kind;
    if (found.count == 0 && lines.count > 0 &&
        !text_matches(lines.items[0], "-----BEGIN?CERTIFICATE* -----BEGIN*PUBLIC* ssh-*"))
        APPEND(arena, found, {"a secret", "secret file", lines.items[0], 1});
    return found;
}

struct credentials detect_by_kind(struct detector *detector, struct arena *arena,
                                  enum file_kind kind, struct piece piece)
{
    struct credentials found = {0};
    if (kind <= FILE_SCRIPT) {
        found = detect_shapes(detector, arena, kind, piece);
        if (kind == FILE_SCRIPT)
            add_exports(detector, arena, piece.text, &found);
        return found;
    }
    detect_in_file(detector, arena, piece.text, &found);
    if (kind == FILE_EXAMPLE)
        return only_shaped(arena, found);
    return kind == FILE_SECRET ? at_least_one(arena, found, piece.text) : found;
}
