/* Preloaded into a program, this makes its calls go wrong.
 *
 * FAULT_COUNTER=FILE  eight bytes in which the program and its children count their allocations
 * FAULT_ALLOCATION=N  the Nth of them fails
 * FAULT_READ_SIZE=N   every other read is interrupted, and the rest give at most N bytes */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In a static program they stand between base/allocator_static.c and the C library. */
#ifdef LINKED_IN
#define REAL(name) __asm__("__real___libc_" name)
#define FAULTY(name) __asm__("__wrap___libc_" name)
#define FAULTY_READ __asm__("__wrap_read")
#else
#define REAL(name) __asm__("__libc_" name)
#define FAULTY(name) __asm__(name)
#define FAULTY_READ __asm__("read")
#endif

void *real_malloc(size_t size) REAL("malloc");
void *real_calloc(size_t count, size_t size) REAL("calloc");
void *real_realloc(void *old, size_t size) REAL("realloc");

void *faulty_malloc(size_t size) FAULTY("malloc");
void *faulty_calloc(size_t count, size_t size) FAULTY("calloc");
void *faulty_realloc(void *old, size_t size) FAULTY("realloc");
ssize_t faulty_read(int fd, void *bytes, size_t size) FAULTY_READ;

static struct {
    atomic_ulong *allocations;
    unsigned long failing, read_size, reads;
} faults;

static unsigned long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void set_up(void)
{
    unsetenv("LD_PRELOAD"); /* what it starts is not under test */
    faults.failing = number_in("FAULT_ALLOCATION");
    faults.read_size = number_in("FAULT_READ_SIZE");
    const char *path = getenv("FAULT_COUNTER");
    if (!path)
        return;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    void *shared = mmap(NULL, sizeof(atomic_ulong), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
    faults.allocations = shared;
}

static bool allocation_fails(void)
{
    if (!faults.allocations || ++*faults.allocations != faults.failing)
        return false;
    errno = ENOMEM;
    return true;
}

void *faulty_malloc(size_t size)
{
    return allocation_fails() ? NULL : real_malloc(size);
}

void *faulty_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : real_calloc(count, size);
}

void *faulty_realloc(void *old, size_t size)
{
    return allocation_fails() ? NULL : real_realloc(old, size);
}

/* Signals, timers and packets come whole or not at all. A confined child may not ask, and has only
 * streams. */
static bool is_stream(int fd)
{
    struct stat file;
    int type = SOCK_STREAM;
    if (fstat(fd, &file) < 0)
        return true;
    if (S_ISSOCK(file.st_mode))
        getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return (file.st_mode & S_IFMT) != 0 && type == SOCK_STREAM;
}

ssize_t faulty_read(int fd, void *bytes, size_t size)
{
    if (faults.read_size == 0 || !is_stream(fd))
        return syscall(SYS_read, fd, bytes, size);
    if (faults.reads++ % 2 == 0) {
        errno = EINTR;
        return -1;
    }
    if (size > faults.read_size)
        size = faults.read_size;
    return syscall(SYS_read, fd, bytes, size);
}
