#include "base/file.h"
#include "scanner/host/host.h"
#include "scanner/members.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* With a root of its own, once this returns. It ends when `*line` is closed. */
static int start_idler(const char *root, int *line)
{
    int ends[2];
    char byte = 0;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    int pid = fork();
    if (pid == 0) {
        close(ends[0]);
        _exit(chroot(root) < 0 || write(ends[1], "", 1) < 0 || read(ends[1], &byte, 1) < 0);
    }
    close(ends[1]);
    *line = ends[0];
    assert_int_equal(read(*line, &byte, 1), 1);
    return pid;
}

/* That many real ones would use up a small machine's pids, so all but the last are made up. */
static int find_after(struct arena *arena, size_t earlier, const struct process *last,
                      struct error *error)
{
    const struct host host = {0};
    CLEANUP(scan_close) struct scan scan;
    scan_open(&scan, arena, NULL);
    scan.host = &host;
    for (size_t i = 0; i < earlier; i++)
        APPEND(arena, scan.processes, {.fd = -1, .name = "a"});
    return members_find(&scan, last, error);
}

static void a_container_has_at_most_20000_processes(void **state)
{
    char root[] = "/tmp/root.XXXXXX";
    int line = -1;
    int pid = start_idler(mkdtemp(root), &line);
    struct process idler;
    struct error error;
    assert_int_equal(process_open(*state, pid, &idler, &error), 0);
    assert_int_equal(find_after(*state, 19999, &idler, &error), 0);
    assert_int_equal(find_after(*state, 20000, &idler, &error), -1);
    assert_non_null(strstr(error.message, "limit of 20000 processes"));
    process_close(&idler);
    close(line);
    waitpid(pid, NULL, 0);
    rmdir(root);
}

/* execve(2) takes at most 6 MiB, so a folder stands in for the process. */
static void an_environment_has_at_most_8_mib(void **state)
{
    char folder[] = "/tmp/process.XXXXXX";
    CLEANUP(process_close) struct process process = {.fd = open(mkdtemp(folder), O_PATH)};
    AUTO_CLOSE int stat_fd = openat(process.fd, "stat", O_CREAT | O_WRONLY, 0600);
    AUTO_CLOSE int fd = openat(process.fd, "environ", O_CREAT | O_WRONLY, 0600);
    struct strings entries;
    struct error error;
    assert_int_equal(pwrite(fd, "A=b", 3, 8 * MIB - 3), 3);
    assert_int_equal(process_read_strings(*state, &process, "environ", &entries, &error), 0);
    assert_string_equal(text_join(*state, entries, " "), "A=b");

    assert_int_equal(ftruncate(fd, 8 * MIB + 1), 0);
    assert_int_equal(process_read_strings(*state, &process, "environ", &entries, &error), -1);
    assert_non_null(strstr(error.message, "limit of 8192 KiB"));
    unlinkat(process.fd, "stat", 0);
    unlinkat(process.fd, "environ", 0);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_container_has_at_most_20000_processes),
        TEST(an_environment_has_at_most_8_mib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
