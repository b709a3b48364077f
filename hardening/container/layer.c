#include "hardening/container/layer.h"

#include "base/child.h"
#include "base/file.h"
#include "engine/files.h"
#include "engine/tar.h"
#include "formats/json_values.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LAST_WORD_MS = 10000, MOST_COMPARED = 100 };
#define LARGEST_COMPARED (16 * MIB)

static const char engines_files[] =
    "/sbin/docker-init /usr/sbin/docker-init /run/podman-init /run/.containerenv /run/secrets "
    "/etc/hosts /etc/hostname /etc/resolv.conf /etc/mtab /dev /dev/* /proc /sys";

static bool is_the_engines(const char *path, struct strings mount_points)
{
    FOR_EACH (point, mount_points)
        if (text_equal(path_beneath(*point, path), ""))
            return true;
    return text_matches(path, engines_files);
}

int layer_changes(struct arena *arena, const struct container *container, struct strings *paths,
                  struct error *error)
{
    json_auto_t *changes = engine_call(&container->engine, "GET",
                                       container_path(arena, container, "changes"), NULL, error);
    if (!changes)
        return error_wrap(error, "cannot list its changed files");
    json_auto_t *parents = must_have(json_object());
    size_t index = 0;
    json_t *change = NULL;
    json_array_foreach (changes, index, change)
        if (json_text_at(change, "Path"))
            json_object_set_new(parents, path_dirname(arena, json_text_at(change, "Path")),
                                json_true());

    struct strings mount_points = container_mount_points(arena, container);
    *paths = (struct strings){0};
    json_array_foreach (changes, index, change) {
        const char *path = json_text_at(change, "Path");
        if (path && !json_object_get(parents, path) && !is_the_engines(path, mount_points))
            APPEND(arena, *paths, arena_strdup(arena, path));
    }
    return 0;
}

/* The tar archive of `path`; empty if there is no such file. */
static int fetch(struct arena *arena, const struct container *container, const char *path,
                 size_t limit, struct span *archive, struct error *error)
{
    AUTO_CLOSE int fd = container_open_archive(container, path, limit, error);
    *archive = span_of(NULL);
    if (fd < 0)
        return error->code == ENOENT ? 0 : -1;
    return file_read_fd(arena, fd, limit, archive, error);
}

const char *layer_digest(struct arena *arena, const struct container *container)
{
    struct strings paths = {0};
    struct error ignored;
    if (layer_changes(arena, container, &paths, &ignored) < 0 || paths.count > MOST_COMPARED)
        return NULL;
    strings_sort(paths);
    SHA2_CTX digest;
    SHA256Init(&digest);
    FOR_EACH (path, paths) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct span archive = {0};
        if (fetch(&scratch, container, *path, LARGEST_COMPARED, &archive, &ignored) < 0)
            return NULL;
        SHA256Update(&digest, (const uint8_t *)*path, strlen(*path) + 1);
        SHA256Update(&digest, (const uint8_t *)archive.data, archive.size);
    }
    return SHA256End(&digest, arena_alloc(arena, SHA256_DIGEST_STRING_LENGTH));
}

/* Its own header, and the two blocks that end an archive. */
bool layer_folder_is_empty(const struct container *container, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span archive;
    struct error ignored;
    return fetch(&arena, container, path, 3 * (size_t)TAR_BLOCK, &archive, &ignored) == 0;
}

struct download {
    const struct endpoint *engine;
    const char *path;
    int pipe[2];
};

static void download_in_child(int socket, void *context)
{
    struct download *download = context;
    struct error error;
    close_fd(&download->pipe[0]);
    int result = engine_download(download->engine, download->path, download->pipe[1], &error);
    close_fd(&download->pipe[1]);
    child_answer(socket, span_of(NULL), result < 0 ? &error : NULL);
}

/* From the engine back to the engine, and never onto a disk of ours. */
static int relay(const struct endpoint *engine, const char *from, const char *method,
                 const char *to, struct error *error)
{
    struct download download = {engine, from, {-1, -1}};
    if (pipe2(download.pipe, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    AUTO_CLOSE int reading = download.pipe[0];
    CLEANUP(child_stop) struct child child = {0};
    int started = child_start(&child, download_in_child, &download, error);
    close_fd(&download.pipe[1]);
    if (started < 0 || engine_upload(engine, method, to, reading, error) < 0)
        return -1;
    /* An archive that was cut short can still look whole to the side that takes it. */
    CLEANUP(arena_free) struct arena arena = {0};
    struct span nothing;
    return child_receive(&child, &arena, LAST_WORD_MS, KIB, &nothing, error);
}

int layer_save(const struct container *container, const char *image, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *import =
        arena_printf(&arena, "/images/create?fromSrc=-&repo=%s", engine_escape(&arena, image));
    if (relay(&container->engine, container_path(&arena, container, "export"), "POST", import,
              error) < 0)
        return error_wrap(error, "cannot save its files");
    return 0;
}

int layer_copy_folder(const struct container *from, const struct container *to, const char *path,
                      struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    /* Docker sets a folder's owner only from above it. Podman finds a volume only from within. */
    bool within = container_is_podmans(from);
    const char *get =
        arena_printf(&arena, "archive?path=%s%s", engine_escape(&arena, path), within ? "/." : "");
    const char *put =
        arena_printf(&arena, "archive?copyUIDGID=false&path=%s",
                     engine_escape(&arena, within ? path : path_dirname(&arena, path)));
    if (relay(&from->engine, container_path(&arena, from, get), "PUT",
              container_path(&arena, to, put), error) < 0)
        return error_wrap(error, "cannot copy %s", path);
    return 0;
}
