/* What the commands of `harden` print on standard output. */
#include "cli/harden.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

void harden_say(const char *text)
{
    puts(text);
    fflush(stdout);
}

/* stdio keeps no errno, so a reader that has seen enough, such as head(1), is told by poll(2). */
int harden_check_output(struct error *error)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    if ((fflush(stdout) == 0 && !ferror(stdout)) ||
        (poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP)))
        return 0;
    return error_set(error, "standard output: cannot be written; is the disk full?");
}
