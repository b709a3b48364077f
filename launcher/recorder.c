#include "launcher/recorder.h"

#include "base/file.h"
#include "base/tracer.h"
#include "launcher/command.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* On x86-64, the calls of x32 come as native ones with this bit in their number. */
enum { X32_BIT = 0x40000000 };

static void mark(struct call_marks *marks, const struct seccomp_data *call)
{
    if (call->arch != seccomp_arch_native() || call->nr >= X32_BIT) {
        marks->foreign = 1;
        return;
    }
    if (call->nr >= 0 && call->nr < RECORDED_CALLS)
        marks->calls[call->nr] = 1;
    if (call->nr == SYS_socket && call->args[0] < RECORDED_FAMILIES)
        marks->families[call->args[0]] = 1;
    if (call->nr == SYS_clone && call->args[0] & NEW_NAMESPACES)
        marks->new_namespaces = 1;
}

static void mark_made(void *context, const struct traced_call *call)
{
    struct call_record *record = context;
    mark(&record->made, &call->made);
}

static void mark_succeeded(void *context, const struct traced_call *call)
{
    struct call_record *record = context;
    if (!call->failure)
        mark(&record->succeeded, &call->made);
}

static struct call_record *map_record(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size != sizeof(struct call_record)) {
        error_set(error, "%s is not a record that harden learn has made", path);
        return NULL;
    }
    void *record =
        fd < 0 ? MAP_FAILED
               : mmap(NULL, sizeof(struct call_record), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (record != MAP_FAILED)
        return record;
    error_errno(error, "cannot open %s", path);
    return NULL;
}

enum launch_status recorder_run(struct arena *arena, char **arguments, struct error *error)
{
    if (!arguments[0] || !arguments[1]) {
        error_set(error, RECORD_OPTION " takes a file and a command");
        return STATUS_REFUSED;
    }
    struct call_record *record = map_record(arguments[0], error);
    if (!record)
        return STATUS_REFUSED;
    const char *program = command_find(arena, arguments[1], error);
    if (!program)
        return command_failure(error);
    errno = tracer_attach(
        &(struct tracing){.entered = mark_made, .returned = mark_succeeded, .context = record});
    if (errno != 0) {
        error_errno(error, "cannot follow the command with ptrace");
        return STATUS_REFUSED;
    }
    return command_run(program, arguments + 1, error);
}
