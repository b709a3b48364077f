#include "scanner/files/config_jail.h"

#include "base/child.h"
#include "base/confine.h"
#include "base/file.h"
#include "base/root.h"
#include "formats/encoding.h"
#include "formats/json_values.h"
#include "scanner/files/waivers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { TIMEOUT_MS = 10000, MAX_FILES = 1000 };
#define MAX_ANSWER_SIZE (64 * MIB)

/* The child's messages are {"wants": PATH}, as often as it likes, and then its answer. */
struct job {
    config_reader *reader;
    struct reading *reading;
};

int config_file_read(struct arena *arena, const char *path, struct span *text, struct error *error)
{
    CLEANUP(root_path_close)
    struct root_path file = {.fd = open(path, O_PATH | O_CLOEXEC), .path = path};
    if (file.fd < 0 || fstat(file.fd, &file.stat) < 0)
        return error_errno(error, "%s", path);
    AUTO_CLOSE int fd = root_open_regular(&file, error);
    if (fd < 0)
        return -1;
    if (file_read_fd(arena, fd, MAX_CONFIG_SIZE, text, error) < 0)
        return error_wrap(error, "%s", path);
    *text = encoding_to_utf8(arena, *text);
    return 0;
}

static void send_json(int socket, json_t *message)
{
    AUTO_FREE char *text = must_have(json_dumps(must_have(message), JSON_COMPACT));
    json_decref(message);
    child_answer(socket, span_of(text), NULL);
}

static int ask_for_file(struct reading *reading, const char *path, struct span *text,
                        struct error *error)
{
    struct child parent = {.socket = *(const int *)reading->context};
    send_json(parent.socket, json_pack("{so}", "wants", json_text(path)));
    if (child_receive(&parent, reading->arena, TIMEOUT_MS, 2 * MAX_CONFIG_SIZE, text, error) < 0)
        return -1;
    return gather_waivers(reading, path, *text, error) < 0 ? error_wrap(error, "%s", path) : 0;
}

static void read_in_child(int socket, void *context)
{
    const struct job *job = context;
    struct reading *reading = job->reading;
    struct error error = {0};
    reading->read_file = ask_for_file;
    reading->context = &socket;
    json_object_seed(0); /* reads /dev/urandom, while it still can */
    if (confine_self(socket, &error) < 0 || job->reader(reading, &error) < 0 ||
        gather_waivers(reading, reading->path, reading->text, &error) < 0) {
        child_answer(socket, span_of(NULL), &error);
        return;
    }
    json_t *workloads = must_have(json_array());
    FOR_EACH (workload, reading->workloads)
        json_array_append_new(workloads, workload_to_json(workload));
    send_json(socket, json_pack("{so so so so}", "passed_over", json_text(reading->passed_over),
                                "workloads", workloads, "waivers", waivers_to_json(reading),
                                "parts", json_text_array(reading->parts)));
}

static void give_file(int socket, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text = {0};
    struct error error;
    bool read = config_file_read(&arena, path, &text, &error) == 0;
    child_answer(socket, text, read ? NULL : &error);
}

static int take_answer(struct reading *reading, const json_t *answer, struct error *error)
{
    reading->parts = json_copy_strings(reading->arena, answer, "parts");
    reading->passed_over = json_copy_text(reading->arena, answer, "passed_over");
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(answer, "workloads"), index, entry) {
        struct workload workload;
        if (workload_from_json(reading->arena, entry, &workload, error) < 0)
            return -1;
        APPEND(reading->arena, reading->workloads, workload);
    }
    if (index == 0)
        return error_set(error, "the parser's answer has no target");
    return waivers_from_json(reading, json_at(answer, "waivers"), error);
}

static void describe_surroundings(struct reading *reading)
{
    char absolute[PATH_MAX];
    const char *directory = path_dirname(reading->arena, reading->path);
    reading->directory =
        arena_strdup(reading->arena, realpath(directory, absolute) ? absolute : directory);
    for (char **variable = environ; *variable; variable++)
        APPEND(reading->arena, reading->environment, *variable);
}

int config_jail_read(config_reader *reader, struct reading *reading, struct error *error)
{
    CLEANUP(child_stop) struct child child = {0};
    describe_surroundings(reading);
    if (child_start(&child, read_in_child, &(struct job){reader, reading}, error) < 0)
        return -1;
    int64_t deadline = monotonic_ms() + TIMEOUT_MS;
    for (int files = 0; files <= MAX_FILES; files++) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct span text;
        if (child_receive(&child, &scratch, (int)(deadline - monotonic_ms()), MAX_ANSWER_SIZE,
                          &text, error) < 0)
            return error->code == ETIMEDOUT ? error_set(error, "reading it took over 10 s") : -1;
        json_auto_t *message = json_loadb(text.data, text.size, 0, NULL);
        if (!json_text_at(message, "wants"))
            return take_answer(reading, message, error);
        give_file(child.socket, json_text_at(message, "wants"));
    }
    return error_set(error, "it names more than the limit of %d other files", MAX_FILES);
}
