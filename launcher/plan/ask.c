#include "launcher/plan/ask.h"

#include "base/file.h"
#include "launcher/plan/runtime.h"
#include "launcher/plan/state.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 20 };

/* What it takes to reach a registry, and none of the client's secrets. */
static const char PASSED[] = "PATH HOME SSL_CERT_* UV_NATIVE_TLS *_PROXY *_proxy";

/* A pending alarm outlives the exec, and ends the tool. */
static _Noreturn void become_tool(struct arena *arena, struct strings command, int input,
                                  int output)
{
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_matches(arena_copy(arena, *variable, strcspn(*variable, "=")), PASSED))
            APPEND(arena, variables, *variable);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(PATIENCE_SECONDS);
    if (chdir("/") == 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) >= 0)
        execve(command.items[0], strings_to_vector(arena, command),
               strings_to_vector(arena, variables));
    _exit(STATUS_CANNOT_RUN);
}

static const char *run(struct arena *arena, struct strings command, const char *input)
{
    struct error error;
    AUTO_CLOSE int question = memfd_create("question", MFD_CLOEXEC);
    AUTO_CLOSE int answer = memfd_create("answer", MFD_CLOEXEC);
    if (answer < 0 || file_write_fd(question, span_of(input), &error) < 0 ||
        lseek(question, 0, SEEK_SET) < 0)
        return NULL;
    signal(SIGCHLD, SIG_DFL);
    pid_t tool = fork();
    if (tool == 0)
        become_tool(arena, command, question, answer);
    int status = 0;
    struct span output;
    if (tool < 0 || TEMP_FAILURE_RETRY(waitpid(tool, &status, 0)) < 0 || status != 0 ||
        lseek(answer, 0, SEEK_SET) < 0 || file_read_fd(arena, answer, 8 * MIB, &output, &error) < 0)
        return NULL;
    return output.data;
}

struct strings ask(struct draft *draft, struct question question)
{
    struct arena *arena = draft->arena;
    const char *input = question.input ? question.input : "";
    const char *tool = runtime_beside(draft, question.tool);
    tool = tool ? tool : runtime_locate(draft, question.tool);
    if (!tool)
        return (struct strings){0};
    struct strings command = {0};
    APPEND(arena, command, tool);
    FOR_EACH (argument, question.arguments)
        APPEND(arena, command, *argument);

    struct strings identity = {0};
    APPEND(arena, identity, text_join(arena, command, "\n"));
    APPEND(arena, identity, input);
    const char *memo = state_memo(arena, draft->state, question.tool, identity);
    struct span remembered;
    struct error error;
    if (file_read(arena, AT_FDCWD, memo, 64 * KIB, &remembered, &error) == 0)
        return text_split(arena, remembered, "\n");

    const char *output = draft->options->explain ? NULL : run(arena, command, input);
    struct strings answer = output ? question.digest(arena, output) : (struct strings){0};
    if (answer.count > 0 && file_replace(memo, span_of(text_join(arena, answer, "\n")), &error) < 0)
        draft_note(draft, "%s", error.message);
    return answer;
}
