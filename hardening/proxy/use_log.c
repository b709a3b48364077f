#include "hardening/proxy/use_log.h"

#include "base/file.h"
#include "base/timestamp.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 16 * MIB, LONGEST_TEXT = 900 };

int use_log_check(const struct use_log *log, struct error *error)
{
    AUTO_CLOSE int file = log->path ? file_open_log(log->path) : -1;
    return log->path && file < 0 ? error_errno(error, "cannot write the log %s", log->path) : 0;
}

/* Standard error's flags are shared with other processes, so it cannot be made non-blocking. A pipe
 * that polls as writable has room for a page, and no line is longer. */
static bool write_line(int fd, struct span line)
{
    struct pollfd ready = {.fd = fd, .events = POLLOUT};
    return poll(&ready, 1, 0) == 1 && write(fd, line.data, line.size) == (ssize_t)line.size;
}

/* A server that keeps asking must not fill the disk. */
static bool append_line(struct arena *arena, const char *path, struct span line)
{
    struct stat status;
    AUTO_CLOSE int file = file_open_log(path);
    bool written = file >= 0 && write_line(file, line);
    if (written && fstat(file, &status) == 0 && status.st_size > LARGEST_FILE)
        rename(path, arena_printf(arena, "%s.1", path));
    return written;
}

static bool emit(struct arena *arena, const struct use_log *log, bool trouble, const char *text)
{
    const char *stamp = timestamp_of_clock(arena);
    const char *cut = arena_printf(arena, "%.*s", LONGEST_TEXT, text);
    struct span line = span_of(
        arena_printf(arena, "%s harden-proxy: %s\n", stamp, text_escape(arena, span_of(cut))));
    bool filed = log->path && append_line(arena, log->path, line);
    bool shown = (trouble || !filed) && write_line(STDERR_FILENO, line);
    return filed || shown;
}

__attribute__((format(printf, 4, 0))) static void
add(struct use_log *log, bool trouble, const char *who, const char *format, va_list arguments)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (log->lost > 0 &&
        emit(&arena, log, true, arena_printf(&arena, "%zu lines were not logged", log->lost)))
        log->lost = 0;
    const char *text = arena_vprintf(&arena, format, arguments);
    log->lost += !emit(&arena, log, trouble, arena_printf(&arena, "%s: %s", who, text));
}

void use_log_use(struct use_log *log, const char *who, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(log, false, who, format, arguments);
    va_end(arguments);
}

void use_log_trouble(struct use_log *log, const char *who, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(log, true, who, format, arguments);
    va_end(arguments);
}
