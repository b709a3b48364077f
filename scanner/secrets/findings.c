#include "scanner/secrets/findings.h"

#include "formats/json_values.h"

#include <errno.h>
#include <string.h>

enum { MAX_SECRETS = 50000 };

static const char *const source_by_place[] = {"environments", "environments", "arguments",
                                              "secret-files", "mcp-configs"};

/* With no `server`, for anywhere in its file. The lengths keep the parts apart. */
static const char *key_of(struct arena *arena, const struct secret *secret, const char *server)
{
    const char *value = secret->credential.value;
    return arena_printf(arena, "%zu %zu %s%s%s%s", strlen(secret->path), strlen(value),
                        secret->path, value, server ? " " : "", server ? server : "");
}

static void remember(struct scan *scan, const struct secret *secret)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    json_set_add(scan->found_in_files, key_of(&scratch, secret, NULL));
    json_set_add(scan->found_in_files, key_of(&scratch, secret, secret->server));
}

void findings_add(struct findings *findings, struct secret secret)
{
    struct scan *scan = findings->scan;
    struct credential *credential = &secret.credential;
    if (findings->secrets.count >= MAX_SECRETS || !scan_hide_value(scan, credential->value)) {
        scan_doubt(scan, source_by_place[secret.place],
                   "There are more than the limit of %d credentials", MAX_HIDDEN_VALUES);
        return;
    }
    credential->name = arena_strdup(scan->arena, credential->name);
    credential->kind = arena_strdup(scan->arena, credential->kind);
    credential->value = arena_strdup(scan->arena, credential->value);
    APPEND(scan->arena, findings->secrets, secret);
    if (secret.path)
        remember(scan, &secret);
}

json_t *credentials_to_json(struct credentials credentials)
{
    json_t *list = must_have(json_array());
    FOR_EACH (credential, credentials)
        json_array_append_new(list, json_pack("{so so so sI}", "name", json_text(credential->name),
                                              "kind", json_text(credential->kind), "value",
                                              json_text(credential->value), "line",
                                              (json_int_t)credential->line));
    return list;
}

static bool is_known(const struct findings *findings, const struct secret *secret)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    const char *server = secret->place == PLACE_FILE ? NULL : secret->server;
    return secret->path && (secret->place == PLACE_FILE || server) &&
           json_object_get(findings->scan->found_in_files, key_of(&scratch, secret, server));
}

void findings_add_parsed(struct findings *findings, const json_t *credentials, struct secret like)
{
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (credentials, index, entry) {
        like.credential = (struct credential){
            json_text_at(entry, "name"), json_text_at(entry, "kind"), json_text_at(entry, "value"),
            (size_t)json_integer_at(entry, "line")};
        if (like.credential.name && like.credential.kind && like.credential.value &&
            !is_known(findings, &like))
            findings_add(findings, like);
    }
}

void findings_miss(struct findings *findings, const char *source, const struct error *error)
{
    struct scan *scan = findings->scan;
    if (root_is_absent(error))
        return;
    if (error->code != EACCES || !scan->from_inside)
        scan_doubt(scan, source, "%s", error->message);
    else if (!findings->denied)
        findings->denied = arena_strdup(scan->arena, error->message);
}

const char *secret_path(const struct secret *secret)
{
    return secret->moved_to ? secret->moved_to : secret->path;
}

struct role *role_of(const struct findings *findings, const struct process *process)
{
    return &findings->roles[process - findings->scan->processes.items];
}
