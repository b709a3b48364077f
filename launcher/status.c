#include "launcher/status.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

void status_note(struct arena *arena, const char *text)
{
    fprintf(stderr, "harden-run: %s\n", text_escape(arena, span_of(text)));
}

int status_report(struct arena *arena, enum launch_status status, const struct error *error)
{
    status_note(arena, error->message);
    return (int)status;
}

int status_end_likewise(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
    /* The first process of a PID namespace cannot signal itself. */
    return 128 + number;
}
