#include "hardening/proxy/secret_command.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/proxy/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LARGEST_OUTPUT (64 * KIB)

/* A number above this, in 2001, is a time since 1970; a smaller one counts from now. */
#define FIRST_TIMESTAMP 1e9

/* posix_spawnp(3) would search this process's PATH, and not the command's. */
static const char *find_program(struct arena *arena, const char *name, struct strings environment)
{
    if (*name == '/')
        return name;
    const char *path = environment_get(environment, "PATH");
    struct strings folders = text_split(arena, span_of(path ? path : "/usr/bin:/bin"), ":");
    FOR_EACH (folder, folders)
        if (**folder == '/' && access(path_join(arena, *folder, name), X_OK) == 0)
            return path_join(arena, *folder, name);
    return NULL;
}

/* It runs in "/", since programs load code and settings from a folder that a server may write.
 * Its standard error is dropped: a client in debug mode prints the value there. */
static int spawn(pid_t *pid, const char *program, char **words, char **environment, int output)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions) ||
        posix_spawnattr_setsigmask(&attributes, &none) ||
        posix_spawnattr_setsigdefault(&attributes, &all) ||
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
                                                  POSIX_SPAWN_SETSIGDEF) ||
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) ||
        posix_spawn_file_actions_addchdir_np(&actions, "/"))
        out_of_memory();
    int code = posix_spawn(pid, program, &actions, &attributes, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

int secret_command_start(struct secret_command *command, struct strings words,
                         struct strings environment, struct error *error)
{
    struct arena *arena = &command->arena;
    const char *program = find_program(arena, words.items[0], environment);
    if (!program)
        return error_set(error, "it is not in PATH");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "it cannot be started");
    AUTO_CLOSE int theirs = ends[1];
    command->output = ends[0];
    command->text = arena_alloc(arena, LARGEST_OUTPUT + 1);
    fcntl(command->output, F_SETFL, O_NONBLOCK);
    errno = spawn(&command->pid, program, strings_to_vector(arena, words),
                  strings_to_vector(arena, environment), theirs);
    return errno ? error_errno(error, "it cannot be started") : 0;
}

static int take_output(struct secret_command *command, struct error *error)
{
    while (command->output >= 0) {
        ssize_t got = TEMP_FAILURE_RETRY(read(command->output, command->text + command->size,
                                              LARGEST_OUTPUT + 1 - command->size));
        if (got < 0)
            return errno == EAGAIN ? 0 : error_errno(error, "its output cannot be read");
        if (got == 0)
            close_fd(&command->output);
        command->size += (size_t)got;
        if (command->size > LARGEST_OUTPUT)
            return error_set(error, "it printed more than the limit of %zu KiB",
                             LARGEST_OUTPUT / KIB);
    }
    return 0;
}

/* Its end counts and not that of its output, which an agent that it left behind may keep open. */
int secret_command_follow(struct secret_command *command, struct error *error)
{
    int status = 0;
    pid_t ended = waitpid(command->pid, &status, WNOHANG);
    if (ended != 0)
        command->pid = 0;
    if (ended < 0)
        return error_errno(error, "its status cannot be read");
    if (take_output(command, error) < 0)
        return -1;
    if (WIFSIGNALED(status))
        return error_set(error, "it was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return error_set(error, "it ended with status %d; run it yourself to see why",
                         WEXITSTATUS(status));
    return ended > 0;
}

/* RFC 3339, or a number of seconds. */
static bool parse_expiry(const json_t *expiry, double *seconds_left)
{
    double now = (double)time(NULL);
    if (json_is_number(expiry)) {
        double number = json_number_value(expiry);
        *seconds_left = number > FIRST_TIMESTAMP ? number - now : number;
        return true;
    }
    struct tm parts = {0};
    const char *rest =
        json_is_string(expiry) ? strptime(json_string_value(expiry), "%FT%T", &parts) : NULL;
    rest = rest ? strptime(rest + strspn(rest, ".0123456789"), "%z", &parts) : NULL;
    long offset = parts.tm_gmtoff;
    *seconds_left = (double)(timegm(&parts) - offset) - now;
    return rest && !*rest;
}

int secret_command_answer(struct secret_command *command, const struct secret_source *source,
                          struct span *value, int64_t *lifetime_ms, struct error *error)
{
    *value = (struct span){command->text, command->size};
    if (!source->field)
        return 0;
    json_wipe_when_freed();
    json_auto_t *answer = json_loadb(command->text, command->size, 0, NULL);
    const char *text = json_text_at(answer, source->field);
    if (!answer)
        return error_set(error, "its output is not JSON");
    if (!text)
        return error_set(error, "its output has no text at '%s'", source->field);
    *value = span_of(arena_strdup(&command->arena, text));
    if (!source->expiry_field)
        return 0;
    double seconds_left = 0;
    if (!parse_expiry(json_at(answer, source->expiry_field), &seconds_left))
        return error_set(error, "its output has no time or number of seconds at '%s'",
                         source->expiry_field);
    if (seconds_left * 1000 < (double)*lifetime_ms)
        *lifetime_ms = seconds_left > 0 ? (int64_t)(seconds_left * 1000) : 0;
    return 0;
}

void secret_command_stop(struct secret_command *command)
{
    if (command->pid > 0 && kill(-command->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, 0));
    close_fd(&command->output);
    arena_free(&command->arena);
    *command = SECRET_COMMAND_INIT;
}
