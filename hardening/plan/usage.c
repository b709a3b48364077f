#include "hardening/plan/usage.h"

#include "formats/json_values.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { PAUSE_MS = 50, LAST_SAMPLES_MS = 25000 };

/* More than any machine has, and far from overflowing. */
#define LARGEST ((int64_t)1 << 50)

struct sample {
    int64_t at_ms, cpu_ns;
};

static void raise_to(int64_t *peak, int64_t value)
{
    if (value > *peak && value < LARGEST)
        *peak = value;
}

static int take_sample(const struct container *container, struct sample *previous,
                       struct usage *usage, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *stats =
        engine_get(&container->engine,
                   container_path(&arena, container, "stats?stream=false&one-shot=true"), error);
    if (!stats)
        return error_wrap(error, "cannot measure what it uses");
    /* The kernel takes idle file cache back before it enforces a limit. Cgroup v1, then v2. */
    int64_t idle = json_integer_at(stats, "memory_stats.stats.total_inactive_file");
    idle = idle ? idle : json_integer_at(stats, "memory_stats.stats.inactive_file");
    raise_to(&usage->memory, json_integer_at(stats, "memory_stats.usage") - idle);
    raise_to(&usage->memory, json_integer_at(stats, "memory_stats.max_usage") - idle);
    raise_to(&usage->tasks, json_integer_at(stats, "pids_stats.current"));
    raise_to(&usage->host_cpus, json_integer_at(stats, "cpu_stats.online_cpus"));

    struct sample now = {monotonic_ms(), json_integer_at(stats, "cpu_stats.cpu_usage.total_usage")};
    if (previous->at_ms > 0 && now.at_ms > previous->at_ms)
        raise_to(&usage->millicpus,
                 (now.cpu_ns - previous->cpu_ns) / 1000 / (now.at_ms - previous->at_ms));
    *previous = now;
    return 0;
}

/* Until the parent shuts its side of the socket, and once more after that. */
static void sample_in_child(int socket, void *context)
{
    const struct meter *meter = context;
    struct usage usage = {0};
    struct sample previous = {0};
    struct error error;
    int result = 0;
    for (bool last = false; result == 0 && !last;) {
        last = poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, PAUSE_MS) != 0;
        result = take_sample(meter->container, &previous, &usage, &error);
    }
    child_answer(socket, (struct span){(const char *)&usage, sizeof usage},
                 result < 0 ? &error : NULL);
}

int meter_start(struct meter *meter, struct error *error)
{
    return child_start(&meter->child, sample_in_child, meter, error);
}

int meter_read(struct meter *meter, struct usage *usage, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span answer;
    shutdown(meter->child.socket, SHUT_WR);
    if (child_receive(&meter->child, &arena, LAST_SAMPLES_MS, KIB, &answer, error) < 0)
        return -1;
    memcpy(usage, answer.data, sizeof *usage);
    return 0;
}

void meter_close(struct meter *meter)
{
    child_stop(&meter->child);
}
