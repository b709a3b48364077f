#include "scanner/files/paths.h"

#include "base/file.h"
#include "formats/encoding.h"
#include "formats/recognise.h"
#include "scanner/files/config_jail.h"
#include "scanner/files/folder.h"
#include "scanner/image/image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SNAPSHOT_SIZE (64 * MIB)

static bool is_cut_off(struct span text, const json_error_t *problem)
{
    return (size_t)problem->position >= text.size &&
           json_error_code(problem) != json_error_end_of_input_expected;
}

static int send_saved(struct arena *arena, struct span text, int socket, struct error *error)
{
    json_error_t problem;
    json_auto_t *document = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!document && is_cut_off(text, &problem))
        return error_set(error,
                         "the snapshot is cut off after %zu bytes; see whether the command "
                         "that printed it was interrupted, and run it again",
                         text.size);
    if (!document && json_error_code(&problem) == json_error_end_of_input_expected)
        return error_set(error, "line %d: more follows the snapshot; --merge reads several",
                         problem.line);
    if (!document) {
        /* jansson goes on to quote the text, which may be anything. */
        const char *quote = strstr(problem.text, " near ");
        return error_set(error, "line %d: not a snapshot, for it is not valid JSON: %.*s",
                         problem.line, quote ? (int)(quote - problem.text) : INT_MAX, problem.text);
    }
    CLEANUP(snapshots_free) struct snapshots snapshots = {0};
    if (snapshots_from_json(arena, document, &snapshots, error) < 0)
        return -1;
    outcome_send_replay_mark(socket);
    FOR_EACH (snapshot, snapshots)
        outcome_send_snapshot(socket, *snapshot);
    return 0;
}

/* Whether it ends before the mark that a snapshot starts with is complete. */
static bool is_start_of_snapshot(struct span text)
{
    const char *expected = "{\"format\":\"mcpaudit-snapshot\"";
    size_t matched = 0;
    for (const char *c = text.data; *c; c++)
        if (!strchr(" \r\n", *c) && *c != expected[matched++])
            return false;
    return matched > strlen("{\"");
}

/* A config that only mentions the word is not one. */
static bool is_snapshot(struct span text)
{
    const char *mark = strstr(text.data, "\"mcpaudit-snapshot\"");
    return mark && text.data[strspn(text.data, " \t\r\n")] == '{' &&
           !memchr(text.data, '[', (size_t)(mark - text.data)) &&
           memmem(text.data, (size_t)(mark - text.data), "\"format\"", strlen("\"format\""));
}

static int read_rest(struct arena *arena, struct image_input input, struct span *text,
                     struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct span rest = span_of("");
    if (input.taken.size == ARCHIVE_MARK_SIZE &&
        file_read_fd(&scratch, input.fd, MAX_SNAPSHOT_SIZE, &rest, error) < 0) {
        if (error->code == EFBIG)
            error_set(error, "it is larger than the limit of 64 MiB for a snapshot, and of 8 MiB "
                             "for a config file");
        return -1;
    }
    char *whole = arena_alloc(arena, input.taken.size + rest.size + 1);
    memcpy(mempcpy(whole, input.taken.data, input.taken.size), rest.data, rest.size);
    *text = encoding_to_utf8(arena, (struct span){whole, input.taken.size + rest.size});
    return 0;
}

static int scan_file(struct arena *arena, struct path_scan *path_scan, const char *path, int fd,
                     struct error *error)
{
    int socket = path_scan->socket;
    struct reading reading = {arena, .path = path};
    struct image_input input;
    if (image_input_start(arena, fd, &input, error) < 0)
        return -1;
    if (looks_like_archive(input.taken))
        return scan_image_archive(path_scan->target, path, input, socket, error);
    if (read_rest(arena, input, &reading.text, error) < 0)
        return -1;
    if (is_snapshot(reading.text) || is_start_of_snapshot(reading.text))
        return send_saved(arena, reading.text, socket, error);
    if (reading.text.size > MAX_CONFIG_SIZE)
        return error_set(error, "it is larger than the limit of 8 MiB for a config file");
    if (config_jail_read(config_read, &reading, error) < 0)
        return -1;
    return scan_workloads(path_scan, &reading, error);
}

int scan_path(const struct target *target, int socket, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(path_scan_close) struct path_scan path_scan = {target, .socket = socket};
    if (text_equal(target->name, "-"))
        return scan_file(&arena, &path_scan, target->name, STDIN_FILENO, error);
    /* O_NONBLOCK, or a FIFO with no writer would hold up the open for ever. */
    AUTO_CLOSE int fd = open(target->name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0 || fstat(fd, &status) < 0)
        return error_errno(error, "cannot be opened");
    return S_ISDIR(status.st_mode)
               ? scan_folder(&arena, &path_scan, error)
               : scan_file(&arena, &path_scan, shown_path(&arena, target->name), fd, error);
}
