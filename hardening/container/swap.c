#include "hardening/container/swap.h"

#include "formats/json_values.h"
#include "hardening/container/definition.h"
#include "hardening/container/firewall.h"
#include "hardening/container/layer.h"
#include "hardening/container/secret_files.h"
#include "hardening/container/secrets.h"
#include "hardening/container/wrapping.h"

#include <errno.h>

static int rename_to(const struct container *container, const char *name, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return container_act(container, arena_printf(&arena, "rename?name=%s", name), NULL, error);
}

/* A stopped container with a restart policy would come up again with its engine, beside the one
 * that replaced it. Older Podman cannot change the policy, and restarts nothing by itself. */
static int set_restart_policy(const struct container *container, const char *policy, int64_t tries,
                              struct error *error)
{
    json_auto_t *body = json_pack("{s{ss sI}}", "RestartPolicy", "Name", policy,
                                  "MaximumRetryCount", (json_int_t)tries);
    return container_act(container, "update", body, error) < 0 && error->code != ENOENT ? -1 : 0;
}

static bool restarts(const struct change *change)
{
    return text_matches(change->restart_policy, "always unless-stopped on-failure");
}

static int create_replacement(const struct journal *journal, const struct container *original,
                              const struct plan *plan, struct container *replacement,
                              struct error *error)
{
    struct strings changed;
    if (layer_changes(journal->arena, original, &changed, error) < 0)
        return -1;
    bool flat = changed.count > 0 || secrets_are_in_image(plan->secrets);
    const char *image = flat ? journal_image_name(journal, "files") : NULL;
    CLEANUP(definition_close) struct definition definition = {0};
    if ((image && layer_save(original, image, error) < 0) ||
        definition_of(original, image, plan, &definition, error) < 0)
        return -1;
    secrets_replace_by_mounts(plan->secrets, journal_secret_folder(journal), definition.body);
    replacement->engine = original->engine;
    if (definition_create(journal->arena, &definition, journal_container_name(journal, "hardened"),
                          replacement, error) < 0)
        return -1;
    return secrets_check_absent(plan->secrets, replacement->inspect, error);
}

int swap_in(struct journal *journal, const struct container *original, const struct plan *plan,
            struct container *replacement, struct error *error)
{
    if (secret_files_write(original, plan->secrets, journal_secret_folder(journal), error) < 0)
        return -1;
    struct change *change = journal_latest(journal);
    change->stopped = true;
    if (journal_save(journal, error) < 0 ||
        (restarts(change) && set_restart_policy(original, "no", 0, error) < 0) ||
        container_act(original, "stop", NULL, error) < 0 ||
        create_replacement(journal, original, plan, replacement, error) < 0)
        return -1;
    change->replacement = replacement->id;
    if (journal_save(journal, error) < 0 ||
        rename_to(original, journal_container_name(journal, "before"), error) < 0)
        return -1;
    return rename_to(replacement, journal->name, error);
}

int swap_confirm(struct journal *journal, const struct container *replacement, struct error *error)
{
    struct change *change = journal_latest(journal);
    change->files = layer_digest(journal->arena, replacement);
    change->done = true;
    return journal_save(journal, error);
}

static int discard(const struct journal *journal, const char *name, struct error *error)
{
    return container_discard(&journal_latest(journal)->engine, name, error);
}

static int discard_image(const struct journal *journal, const char *role, struct error *error)
{
    const char *image = journal_image_name(journal, role);
    return engine_remove(&journal_latest(journal)->engine,
                         arena_printf(journal->arena, "/images/%s", image), error);
}

/* Those that it got as scratch space. */
static void note_own_volumes(struct arena *arena, const struct container *replacement,
                             const struct container *original, struct strings *notes)
{
    struct strings shared = container_mount_points(arena, original);
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(replacement->inspect, "Mounts"), index, mount) {
        const char *volume = json_text_at(mount, "Name");
        const char *point = json_text_at(mount, "Destination");
        if (volume && point && !strings_contain(shared, point))
            APPEND(arena, *notes,
                   text_escape(arena,
                               span_of(arena_printf(
                                   arena, "The hardened container's %s is kept in the volume %s.",
                                   point, volume))));
    }
}

/* A replacement that has been in use may hold work that exists nowhere else. That is kept, but not
 * as a container, which Compose would take for the service. */
static int retire(struct journal *journal, const struct container *original, struct strings *notes,
                  struct error *error)
{
    struct arena *arena = journal->arena;
    const struct change *change = journal_latest(journal);
    CLEANUP(container_close) struct container replacement = {.engine = change->engine};
    if (container_inspect(arena, change->replacement, &replacement, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    if (container_act(&replacement, "stop", NULL, error) < 0)
        return -1;
    if (!text_equal(layer_digest(arena, &replacement), change->files)) {
        const char *image = journal_image_name(journal, "undone");
        if (layer_save(&replacement, image, error) < 0)
            return -1;
        APPEND(arena, *notes,
               arena_printf(arena,
                            "The hardened container may have had newer files, so they are kept in "
                            "the image %s.",
                            image));
    }
    note_own_volumes(arena, &replacement, original, notes);
    return engine_remove(&change->engine, arena_printf(arena, "/containers/%s", replacement.id),
                         error);
}

static int revive(const struct journal *journal, const struct container *original,
                  struct error *error)
{
    const struct change *change = journal_latest(journal);
    /* A stop that a killed harden asked for may still be under way. This one waits for it. */
    if (container_act(original, "stop", NULL, error) < 0 ||
        (!text_equal(original->name, journal->name) &&
         rename_to(original, journal->name, error) < 0) ||
        (restarts(change) &&
         set_restart_policy(original, change->restart_policy, change->restart_tries, error) < 0))
        return -1;
    if (container_act(original, "start", NULL, error) < 0)
        return -1;
    return firewall_renew(journal, &change->engine, original->id, error);
}

static int restore_original(struct journal *journal, struct strings *notes, struct error *error)
{
    const struct change *change = journal_latest(journal);
    CLEANUP(container_close) struct container original = {.engine = change->engine};
    if (container_inspect(journal->arena, change->original, &original, error) < 0)
        return error->code != ENOENT ? -1
                                     : error_set(error,
                                                 "the original, %.12s, has been removed; delete %s "
                                                 "to forget it",
                                                 change->original, journal->path);
    if (change->replacement && (change->done ? retire(journal, &original, notes, error)
                                             : discard(journal, change->replacement, error)) < 0)
        return -1;
    /* A rename, too, may have been under way when the original was first inspected. */
    if (container_inspect(journal->arena, change->original, &original, error) < 0)
        return -1;
    return revive(journal, &original, error);
}

static int take_back_swap(struct journal *journal, struct strings *notes, struct error *error)
{
    if ((journal_latest(journal)->stopped && restore_original(journal, notes, error) < 0) ||
        discard(journal, journal_container_name(journal, "hardened"), error) < 0 ||
        discard(journal, journal_container_name(journal, "trial"), error) < 0 ||
        discard(journal, journal_container_name(journal, "volumes"), error) < 0 ||
        secret_files_remove(journal_secret_folder(journal), error) < 0 ||
        discard_image(journal, "trial", error) < 0)
        return -1;
    /* The image stays for as long as any container needs it. */
    return discard_image(journal, "files", error) < 0 && error->code != EEXIST ? -1 : 0;
}

int swap_back(struct journal *journal, struct strings *notes, struct error *error)
{
    const struct change *change = journal_latest(journal);
    int result = 0;
    if (change->firewall)
        result = firewall_take_back(journal, error);
    else if (change->wrapping)
        result = wrapping_take_back(journal, error);
    else
        result = take_back_swap(journal, notes, error);
    if (result < 0)
        return -1;
    journal->changes.count--;
    return journal_save(journal, error);
}
