#include "scanner/cgroup.h"

#include "base/file.h"

#include <string.h>

enum { ID_LENGTH = 64 };

static struct span read_cgroups(struct arena *arena, int process_fd)
{
    struct span text;
    struct error ignored;
    return file_read(arena, process_fd, "cgroup", MIB, &text, &ignored) < 0 ? span_of(NULL) : text;
}

/* Finds the next id. Podman's and CRI-O's monitor has a cgroup with the id in its name as well. */
static const char *next_id(const char *text)
{
    static const char monitor[] = "conmon-";
    for (const char *at = text; *at; at++) {
        size_t length = strspn(at, "0123456789abcdef");
        bool of_monitor = (size_t)(at - text) >= strlen(monitor) &&
                          text_starts_with(at - strlen(monitor), monitor);
        if (length == ID_LENGTH && !of_monitor)
            return at;
        at += length > 0 ? length - 1 : 0;
    }
    return NULL;
}

bool is_container_id(const char *text)
{
    return text && strlen(text) == ID_LENGTH && next_id(text) == text;
}

bool cgroup_of_container(struct arena *arena, int process_fd, const char *id)
{
    const char *text = read_cgroups(arena, process_fd).data;
    for (const char *found = next_id(text); found; found = next_id(found + ID_LENGTH))
        if (is_container_id(id) && text_starts_with(found, id))
            return true;
    return false;
}

const char *cgroup_container_id(struct arena *arena, int process_fd)
{
    struct strings lines = text_split(arena, read_cgroups(arena, process_fd), "\n");
    const char *id = NULL;
    size_t most = 0;
    FOR_EACH (line, lines) {
        size_t depth = 0;
        for (const char *found = next_id(*line); found; found = next_id(found + ID_LENGTH)) {
            if (++depth > most) {
                most = depth;
                id = found;
            }
        }
    }
    return id ? arena_copy(arena, id, ID_LENGTH) : NULL;
}

const char *cgroup_path(struct arena *arena, int process_fd, const char *controller)
{
    struct strings lines = text_split(arena, read_cgroups(arena, process_fd), "\n");
    FOR_EACH (line, lines) {
        /* NUMBER:CONTROLLER,CONTROLLER:PATH */
        const char *list = strchr(*line, ':');
        const char *path = list ? strchr(list + 1, ':') : NULL;
        if (!path)
            continue;
        struct strings controllers =
            text_split(arena, (struct span){list + 1, (size_t)(path - list - 1)}, ",");
        if (*controller ? strings_contain(controllers, controller) : controllers.count == 0)
            return path + 1;
    }
    return NULL;
}
