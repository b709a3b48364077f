#include "launcher/egress/refusal_log.h"

#include "base/child.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LINES_IN_PERIOD = 200, PERIOD_MS = 10 * 60 * 1000 };

/* One attempt is often several calls in a row, such as a question for each kind of address. */
enum { SAME_ATTEMPT_MS = 1000 };

/* A client that has stopped reading must not stop the supervisor. The descriptor's flags are the
 * server's too, so it is the call that is told not to wait, where the kernel can do that. */
static bool write_if_ready(int fd, struct span line)
{
    struct stat status;
    struct iovec part = {(void *)line.data, line.size};
    if (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode)) {
        if (pwritev2(fd, &part, 1, -1, RWF_NOWAIT) >= 0)
            return true;
        struct pollfd ready = {.fd = fd, .events = POLLOUT};
        if (errno == EAGAIN || poll(&ready, 1, 0) != 1)
            return false;
    }
    return writev(fd, &part, 1) >= 0;
}

static void say(const struct refusal_log *log, const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *message = arena_printf(&arena, "harden-run: %s: %s", log->server, text);
    struct span line = span_of(arena_printf(&arena, "%s\n", text_escape(&arena, span_of(message))));
    write_if_ready(STDERR_FILENO, line);
    if (!log->path)
        return;
    AUTO_CLOSE int file = file_open_log(log->path);
    write_if_ready(file, line);
}

void refusal_log_flush(struct refusal_log *log)
{
    char text[64];
    snprintf(text, sizeof text, "%zu more refusals were not logged", log->left_out);
    if (log->left_out > 0)
        say(log, text);
    log->left_out = 0;
}

void refusal_log_add(struct refusal_log *log, const char *destination, const char *reason)
{
    int64_t now = monotonic_ms();
    char text[sizeof log->last];
    snprintf(text, sizeof text, "refused %s: %s", destination, reason);
    if (text_equal(text, log->last) && now < log->last_time + SAME_ATTEMPT_MS)
        return;
    snprintf(log->last, sizeof log->last, "%s", text);
    log->last_time = now;

    if (now >= log->period_end) {
        refusal_log_flush(log);
        log->period_end = now + PERIOD_MS;
        log->written = 0;
    }
    if (log->written < LINES_IN_PERIOD) {
        log->written++;
        say(log, text);
    } else if (log->left_out++ == 0) {
        say(log, "too many refusals; for up to ten minutes they are only counted");
    }
}

bool refusal_log_last_was(const struct refusal_log *log, const char *destination)
{
    char start[sizeof log->last];
    snprintf(start, sizeof start, "refused %s: ", destination);
    return text_starts_with(log->last, start);
}
