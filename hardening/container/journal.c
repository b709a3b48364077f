#include "hardening/container/journal.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/edit/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_NAME "harden-undo"
/* A record gets the second version only while it has a change in place. */
enum { FIRST_VERSION = 1, IN_PLACE_VERSION = 2 };

int journal_open(struct arena *arena, const char *name, struct journal *journal,
                 struct error *error)
{
    if (!container_name_is_valid(name))
        return error_set(error, "that is no container's name");
    const char *state = state_folder(arena, error);
    if (!state)
        return -1;
    const char *folder = path_join(arena, state, "undo");
    if (state_make_folders(folder, error) < 0)
        return error_wrap(error, "the undo record");
    const char *lock = arena_printf(arena, "%s/.%s.lock", folder, name);
    *journal = (struct journal){arena, name, arena_printf(arena, "%s/%s.json", folder, name),
                                .lock_fd = state_lock(lock, error)};
    return journal->lock_fd < 0 ? -1 : journal_load(journal, error);
}

bool journal_exists(const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error homeless;
    const char *state = state_folder(&arena, &homeless);
    return state && access(arena_printf(&arena, "%s/undo/%s.json", state, name), F_OK) == 0;
}

void journal_close(struct journal *journal)
{
    close_fd(&journal->lock_fd);
}

static const struct wrapping *read_wrapping(struct arena *arena, const json_t *object)
{
    struct wrapping *wrapping = arena_alloc(arena, sizeof *wrapping);
    *wrapping = (struct wrapping){
        json_copy_strings(arena, object, "configs"), json_copy_text(arena, object, "launcher"),
        json_is_true(json_at(object, "installs")), json_copy_text(arena, object, "user")};
    return wrapping->launcher ? wrapping : NULL;
}

static json_t *wrapping_to_json(const struct wrapping *wrapping)
{
    return json_pack("{so ss sb ss*}", "configs", json_text_array(wrapping->configs), "launcher",
                     wrapping->launcher, "installs", wrapping->installs, "user", wrapping->user);
}

static int read_change(struct arena *arena, const json_t *entry, struct change *change)
{
    const struct {
        const char *key, **text;
    } texts[] = {
        {"id", &change->id},
        {"engine.name", &change->engine.name},
        {"engine.socket", &change->engine.socket},
        {"engine.url", &change->engine.url},
        {"engine.certificates", &change->engine.certificates},
        {"original", &change->original},
        {"restart_policy", &change->restart_policy},
        {"replacement", &change->replacement},
        {"files", &change->files},
    };
    FOR_EACH_IN_TABLE (field, texts)
        *field->text = json_copy_text(arena, entry, field->key);
    change->restart_tries = json_integer_at(entry, "restart_tries");
    change->stopped = json_is_true(json_at(entry, "stopped"));
    change->done = json_is_true(json_at(entry, "done"));
    change->firewall = egress_order_from_json(arena, json_at(entry, "firewall"));
    change->wrapping = read_wrapping(arena, json_at(entry, "wrapping"));
    bool whole = change->id && change->original && change->engine.name && change->engine.url &&
                 container_name_is_valid(change->id) && container_name_is_valid(change->original) &&
                 (change->replacement ? container_name_is_valid(change->replacement)
                                      : !change->done || change->firewall || change->wrapping);
    return whole ? 0 : -1;
}

int journal_load(struct journal *journal, struct error *error)
{
    struct span text;
    journal->changes.count = 0;
    if (file_read(journal->arena, AT_FDCWD, journal->path, MIB, &text, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    json_error_t problem;
    json_auto_t *document = json_loadb(text.data, text.size, 0, &problem);
    if (!document)
        return error_set(error, "%s: line %d: not valid JSON", journal->path, problem.line);
    json_int_t version = json_integer_at(document, "version");
    if (!text_equal(json_text_at(document, "format"), FORMAT_NAME) ||
        (version != FIRST_VERSION && version != IN_PLACE_VERSION))
        return error_set(error, "%s: not an undo record of version %d or %d", journal->path,
                         FIRST_VERSION, IN_PLACE_VERSION);
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(document, "changes"), index, entry) {
        struct change change = {0};
        if (read_change(journal->arena, entry, &change) < 0)
            return error_set(error, "%s: change %zu is incomplete", journal->path, index + 1);
        APPEND(journal->arena, journal->changes, change);
    }
    return 0;
}

static json_t *change_to_json(const struct change *change)
{
    const struct endpoint *engine = &change->engine;
    return json_pack("{ss s{ss ss* ss ss*} ss ss* sI sb ss* sb ss* so* so*}", "id", change->id,
                     "engine", "name", engine->name, "socket", engine->socket, "url", engine->url,
                     "certificates", engine->certificates, "original", change->original,
                     "restart_policy", change->restart_policy, "restart_tries",
                     (json_int_t)change->restart_tries, "stopped", change->stopped, "replacement",
                     change->replacement, "done", change->done, "files", change->files, "firewall",
                     change->firewall ? egress_order_to_json(change->firewall) : NULL, "wrapping",
                     change->wrapping ? wrapping_to_json(change->wrapping) : NULL);
}

int journal_save(const struct journal *journal, struct error *error)
{
    if (journal->changes.count == 0)
        return unlink(journal->path) < 0 && errno != ENOENT
                   ? error_errno(error, "%s", journal->path)
                   : 0;
    int version = FIRST_VERSION;
    FOR_EACH (change, journal->changes)
        if (change->firewall || change->wrapping)
            version = IN_PLACE_VERSION;
    json_t *changes = must_have(json_array());
    json_auto_t *document = must_have(
        json_pack("{ss si so}", "format", FORMAT_NAME, "version", version, "changes", changes));
    FOR_EACH (change, journal->changes)
        if (json_array_append_new(changes, change_to_json(change)) < 0)
            return error_set(error, "the engine's address is not valid UTF-8");
    AUTO_FREE char *text = must_have(json_dumps(document, JSON_INDENT(2)));
    return state_save(journal->path, span_of(text), error);
}

int journal_begin(struct journal *journal, const struct container *original, struct error *error)
{
    return journal_add(journal, original, (struct change){0}, error);
}

int journal_add(struct journal *journal, const struct container *original, struct change change,
                struct error *error)
{

    json_t *restart = json_at(original->inspect, "HostConfig.RestartPolicy");
    change.id = state_new_id(journal->arena);
    change.engine = original->engine;
    change.original = original->id;
    change.restart_policy = json_copy_text(journal->arena, restart, "Name");
    change.restart_tries = json_integer_at(restart, "MaximumRetryCount");
    APPEND(journal->arena, journal->changes, change);
    return journal_save(journal, error);
}

struct change *journal_latest(const struct journal *journal)
{
    return journal->changes.count > 0 ? &journal->changes.items[journal->changes.count - 1] : NULL;
}

const char *journal_container_name(const struct journal *journal, const char *role)
{
    return arena_printf(journal->arena, "%s-%s-%s", journal->name, role,
                        journal_latest(journal)->id);
}

const char *journal_image_name(const struct journal *journal, const char *role)
{
    return arena_printf(journal->arena, "harden-%s-%s", role, journal_latest(journal)->id);
}

static const char *secret_folder(struct arena *arena, const char *state, const char *name,
                                 const char *id)
{
    return arena_printf(arena, "%s/secrets/%s-%s", state, name, id);
}

const char *journal_secret_folder(const struct journal *journal)
{
    const char *state = path_dirname(journal->arena, path_dirname(journal->arena, journal->path));
    return secret_folder(journal->arena, state, journal->name, journal_latest(journal)->id);
}

const char *journal_planned_secret_folder(struct arena *arena, const char *name,
                                          struct error *error)
{
    const char *state = state_folder(arena, error);
    return state ? secret_folder(arena, state, name, "ID") : NULL;
}
