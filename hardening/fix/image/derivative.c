#include "hardening/fix/image/derivative.h"

#include "base/file.h"
#include "engine/files.h"
#include "engine/image.h"
#include "engine/libarchive.h"
#include "formats/json_values.h"
#include "hardening/fix/dockerfile/recipe.h"

#include <errno.h>
#include <inttypes.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SOURCE_LABEL "mcpaudit.derived-from"
#define BLUEPRINT_LABEL "mcpaudit.blueprint"
#define LARGEST_FILE (16 * MIB)

static json_t *ask(const struct original *original, const char *image, const char *question,
                   struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return engine_get(&original->engine, arena_printf(&arena, "/images/%s/%s", image, question),
                      error);
}

static bool has_tag(const char *name)
{
    return strchr(path_basename(name), ':') != NULL;
}

static const char *with_tag(struct arena *arena, const char *name)
{
    return has_tag(name) ? name : arena_printf(arena, "%s:latest", name);
}

int original_find(struct arena *arena, const char *name, struct original *original,
                  struct error *error)
{
    struct engine_image image;
    if (engine_image_find(arena, name, &image, error) < 0)
        return -1;
    *original = (struct original){image.engine, .id = image.id};
    original->inspect = ask(original, image.id, "json", error);
    if (!original->inspect)
        return -1;
    /* An engine removes a parent that has no tag along with its last child. */
    struct strings tags = json_strings_at(arena, original->inspect, "RepoTags");
    if (tags.count == 0)
        return error_set(error, "the image has no tag; give it one first");
    original->name = tags.items[0];
    FOR_EACH (tag, tags)
        if (text_equal(*tag, with_tag(arena, name)) ||
            text_ends_with(*tag, path_join(arena, "/", with_tag(arena, name))))
            original->name = *tag;
    if (!is_plain_word(original->name) || !is_plain_word(original->id))
        return error_set(error, "the engine gives the image a name that is none");
    if (json_array_size(json_at(original->inspect, "Config.OnBuild")) > 0)
        return error_set(error, "a build on it would run its ONBUILD steps; fix its Dockerfile");
    return 0;
}

void original_close(struct original *original)
{
    json_decref(original->inspect);
}

static const char *label_of(const json_t *inspect, const char *label)
{
    return json_string_value(json_object_get(json_at(inspect, "Config.Labels"), label));
}

/* Whatever is built on a derivative inherits its labels, so its last step has to be ours too. */
static bool is_derivative(const struct original *original, const char *name, const json_t *inspect)
{
    struct error ignored;
    json_auto_t *history = ask(original, name, "history", &ignored);
    const char *last_step = json_text_at(json_array_get(history, 0), "CreatedBy");
    return text_equal(label_of(inspect, SOURCE_LABEL), original->name) && last_step &&
           strstr(last_step, BLUEPRINT_LABEL);
}

static int check_name(const struct original *original, const char *name, struct error *error)
{
    json_auto_t *holder = ask(original, name, "json", error);
    if (!holder)
        return error->code == ENOENT ? 0 : -1;
    if (text_equal(json_text_at(holder, "Id"), json_text_at(original->inspect, "Id")))
        return error_set(error, "%s names the original; choose another --tag", name);
    if (!is_derivative(original, name, holder))
        return error_set(error, "%s names another image already; choose another --tag", name);
    return 0;
}

const char *derivative_name(struct arena *arena, const struct original *original,
                            const char *wanted, struct error *error)
{
    const char *name = arena_printf(arena, "%s-hardened", original->name);
    name = wanted ? with_tag(arena, wanted) : text_replace(arena, name, ":latest-", ":");
    if (!is_plain_word(name) || text_matches(name, "*[@+]* *..* [!a-z0-9]* *: *//* *[A-Z]*:*")) {
        error_set(error, "--tag takes a name such as agent:hardened");
        return NULL;
    }
    return check_name(original, name, error) < 0 ? NULL : name;
}

static const char *digest_of(struct arena *arena, const struct original *original,
                             const struct blueprint *blueprint)
{
    SHA2_CTX digest;
    SHA256Init(&digest);
    SHA256Update(&digest, (const uint8_t *)original->id, strlen(original->id) + 1);
    SHA256Update(&digest, (const uint8_t *)blueprint->steps, strlen(blueprint->steps) + 1);
    FOR_EACH (file, blueprint->files)
        SHA256Update(&digest, (const uint8_t *)file->content.data, file->content.size);
    return SHA256End(&digest, arena_alloc(arena, SHA256_DIGEST_STRING_LENGTH));
}

bool derivative_is_current(const struct original *original, const struct blueprint *blueprint,
                           const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error ignored;
    json_auto_t *holder = ask(original, name, "json", &ignored);
    return text_equal(label_of(holder, BLUEPRINT_LABEL), digest_of(&arena, original, blueprint));
}

static int open_context(struct arena *arena, const struct original *original,
                        const struct blueprint *blueprint, struct error *error)
{
    const char *dockerfile = arena_printf(
        arena, "FROM %s\n%sLABEL " SOURCE_LABEL "=%s " BLUEPRINT_LABEL "=%s\n", original->id,
        blueprint->steps, original->name, digest_of(arena, original, blueprint));
    ARRAY_OF(struct tar_file) files = {0};
    APPEND(arena, files, {"Dockerfile", span_of(dockerfile), 0644});
    FOR_EACH (file, blueprint->files)
        APPEND(arena, files, *file);
    return tar_pack(files.items, files.count, error);
}

/* What a keeper is to make, from an archive or from a body. */
struct order {
    const struct endpoint *engine;
    const char *name, *path;
    int archive;
    const json_t *body;
};

/* To its end even if nobody waits: the layers of a build that is cut off have no name. */
static int build_image(const void *context, int socket, struct error *error)
{
    (void)socket;
    const struct order *order = context;
    return engine_upload(order->engine, "POST", order->path, order->archive, error);
}

static int discard_image(const void *context, struct error *error)
{
    const struct order *order = context;
    CLEANUP(arena_free) struct arena arena = {0};
    return engine_remove(order->engine, arena_printf(&arena, "/images/%s", order->name), error);
}

static void release(struct keeper *keeper)
{
    struct error ignored;
    if (keeper->child.pid > 0)
        (void)!keeper_finish(keeper, &ignored);
}

int derivative_build(struct arena *arena, const struct original *original,
                     const struct blueprint *blueprint, struct derivative *built,
                     struct error *error)
{
    built->name = keeper_new_name(arena, error);
    AUTO_CLOSE int fd = built->name ? open_context(arena, original, blueprint, error) : -1;
    if (fd < 0)
        return -1;
    const char *path = arena_printf(arena, "/build?t=%s&rm=1&forcerm=1%s", built->name,
                                    blueprint->needs_network ? "" : "&networkmode=none");
    struct order order = {&original->engine, built->name, path, .archive = fd};
    struct keeper_job job = {build_image, discard_image, &order, .is_slow = true};
    if (keeper_start(&built->keeper, job, error) < 0)
        return -1;
    json_auto_t *image = ask(original, built->name, "json", error);
    return image ? 0 : -1;
}

void derivative_drop(struct derivative *built)
{
    release(&built->keeper);
}

int derivative_publish(const struct original *original, const char *built, const char *name,
                       struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    /* Once more, since a build takes its time. */
    if (check_name(original, name, error) < 0)
        return -1;
    const char *colon = strrchr(name, ':');
    const char *path = arena_printf(&arena, "/images/%s/tag?repo=%.*s&tag=%s", built,
                                    (int)(colon - name), name, colon + 1);
    json_auto_t *answer = engine_call(&original->engine, "POST", path, NULL, error);
    return answer ? 0 : -1;
}

static int create_container(const void *context, int socket, struct error *error)
{
    (void)socket;
    const struct order *order = context;
    json_auto_t *created = engine_call(order->engine, "POST", order->path, order->body, error);
    return created ? 0 : -1;
}

static int discard_container(const void *context, struct error *error)
{
    const struct order *order = context;
    return container_discard(order->engine, order->name, error);
}

int throwaway_create(struct arena *arena, const char *image, bool only_for_files,
                     struct throwaway *throwaway, struct error *error)
{
    struct container *container = &throwaway->container;
    /* With its input held open, a shell or an agent that waits for a prompt stays alive. */
    json_auto_t *body = must_have(json_pack("{ss sb sb s{ss}}", "Image", image, "OpenStdin", true,
                                            "Tty", true, "HostConfig", "NetworkMode", "none"));
    if (only_for_files)
        json_object_set_new(body, "Entrypoint", json_pack("[s]", "/dev/null"));
    const char *name = keeper_new_name(arena, error);
    if (!name)
        return -1;
    const char *path = arena_printf(arena, "/containers/create?name=%s", name);
    struct order order = {&container->engine, name, path, .body = body};
    struct keeper_job job = {create_container, discard_container, &order, .is_slow = true};
    if (keeper_start(&throwaway->keeper, job, error) < 0)
        return -1;
    container->id = name;
    return container_inspect(arena, name, container, error);
}

void throwaway_close(struct throwaway *throwaway)
{
    release(&throwaway->keeper);
    container_close(&throwaway->container);
}

int throwaway_stat(const struct container *container, const char *path, struct stat *status,
                   struct error *error)
{
    struct libarchive tar;
    AUTO_CLOSE int fd = container_open_archive(container, path, LARGEST_FILE, error);
    if (fd < 0 || libarchive_load(&tar, error) < 0)
        return -1;
    struct archive *archive = must_have(tar.read_new());
    struct archive_entry *entry = NULL;
    tar.read_support_format_tar(archive);
    bool found = tar.read_open_fd(archive, fd, TAR_BLOCK) == ARCHIVE_OK &&
                 tar.read_next_header(archive, &entry) >= ARCHIVE_WARN && entry;
    if (found)
        *status = (struct stat){.st_mode = tar.entry_mode(entry),
                                .st_uid = (uid_t)tar.entry_uid(entry),
                                .st_gid = (gid_t)tar.entry_gid(entry)};
    tar.read_free(archive);
    return found ? 0 : error_set(error, "the engine sent no tar archive");
}
