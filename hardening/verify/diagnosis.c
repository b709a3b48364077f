#include "hardening/verify/diagnosis.h"

#include "hardening/verify/program.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { REFUSED = 125 };
#define SEARCHED_SIZE (8 * KIB)

struct symptom {
    const char *words; /* separated by '|' */
    int status;        /* 0 for none */
    const char *cause;
};

/* Behind harden-run these words mean something else, so they are looked for first. */
static const struct symptom sandbox_symptoms[] = {
    {"", REFUSED, "harden-run refused to start it, or ended it"},
    {"EROFS|read-only file system", 0, "it writes to a path that is not granted with `write`"},
    {"EACCES|permission denied", 0, "it uses a path that is not granted, or closed to its user"},
    {"cannot find module|cannot find package|no module named|error while loading shared", 0,
     "a package or library that it needs is not granted, or not installed"},
    {"harden-run: cannot run", 0, "the command is missing, or not on PATH"},
    {"ENOENT|no such file", 0, "a file that it needs is not granted, or missing"},
    {"not in the allowlist", 0, "it needs a host that is not under `egress` in its policy"},
};

/* The first that fits is taken, so the specific come before the general. */
static const struct symptom symptoms[] = {
    {"", KILLED + SIGSYS, "a seccomp filter killed it for a system call"},
    {"EROFS|read-only file system", 0,
     "it writes to a read-only file system; give it a volume or a tmpfs there"},
    {"ENOSPC|no space left", 0, "a file system is full; a tmpfs may be too small"},
    {"no new privileges", 0,
     "it relies on sudo or a setuid program, which no-new-privileges stops"},
    {"ENOMEM|out of memory|cannot allocate memory|MemoryError", KILLED + SIGKILL,
     "it ran out of memory or was killed; the memory limit may be too low"},
    {"can't fork|cannot fork|pthread_create|uv_thread_create|can't start new thread|spawn EAGAIN|"
     "resource temporarily unavailable",
     0, "it cannot start a process or thread; the pids limit may be too low"},
    {"EMFILE|too many open files", 0, "the limit on open files is too low"},
    {"EPERM|operation not permitted|are you root", 0,
     "it lacks a capability, or a seccomp filter refuses a system call"},
    {"EACCES|permission denied", 0,
     "its user may not use a file or port; root needs DAC_OVERRIDE for the files of others"},
    {"executable file not found|command not found", 127,
     "the command or its folder is missing, or not on PATH"},
    {"cannot find module|cannot find package|no module named|error while loading shared", 0,
     "a package or library that it needs is not installed"},
    {"HTTP 401|HTTP 403|unauthorized|invalid api key|invalid_auth|bad credentials", 0,
     "a credential is missing or was refused; harden does not log in with OAuth"},
    {"ENOTFOUND|EAI_AGAIN|could not resolve|name resolution|name or service not known", 0,
     "a host name cannot be looked up; DNS may be blocked"},
    {"ECONNREFUSED|ENETUNREACH|EHOSTUNREACH|connection refused|failed to connect|"
     "couldn't connect|network is unreachable",
     0, "nothing listens at an address that is needed, or the way there is blocked"},
    {"certificate", 0, "a TLS certificate is not trusted"},
    {"EADDRINUSE|address already in use", 0, "its port is taken, perhaps by a running copy of it"},
    {"environment variable|is not set|api key|api_key", 0, "a variable that it needs is not set"},
    {"ENOENT|no such file", 0, "a file that it needs is missing"},
    {"", KILLED + SIGSEGV, "it crashed"},
    {"it flooded", 0, "it writes without end, or is no MCP server"},
};

static const char *end_of(struct arena *arena, struct span text)
{
    size_t skipped = text.size > SEARCHED_SIZE ? text.size - SEARCHED_SIZE : 0;
    return text.size > 0 ? arena_copy(arena, text.data + skipped, text.size - skipped) : "";
}

static bool has_any(struct arena *arena, const char *text, const char *words)
{
    struct strings list = text_split(arena, span_of(words), "|");
    FOR_EACH (word, list)
        if (strcasestr(text, *word))
            return true;
    return false;
}

static bool fits(struct arena *arena, const struct symptom *symptom, const struct failure *failure,
                 const char *said)
{
    return (failure->ended && symptom->status && failure->status == symptom->status) ||
           has_any(arena, said, symptom->words);
}

const char *likely_cause(struct arena *arena, const struct failure *failure)
{
    const char *said = arena_printf(arena, "%s\n%s\n%s", failure->error.message,
                                    end_of(arena, failure->errors), end_of(arena, failure->output));
    FOR_EACH_IN_TABLE (symptom, sandbox_symptoms)
        if (failure->wrapped && fits(arena, symptom, failure, said))
            return symptom->cause;
    FOR_EACH_IN_TABLE (symptom, symptoms)
        if (fits(arena, symptom, failure, said))
            return symptom->cause;
    if (failure->unset.count > 0)
        return arena_printf(arena, "its config names variables that are not set: %s",
                            text_join(arena, failure->unset, ", "));
    if (failure->error.code == ETIMEDOUT)
        return "it hangs, waits for input or a download, or needs a longer --timeout";
    return NULL;
}
