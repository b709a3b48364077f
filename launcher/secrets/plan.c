#include "launcher/secrets/plan.h"

#include "base/file.h"
#include "launcher/command.h"
#include "launcher/egress/allowlist.h"
#include "launcher/plan/grants.h"
#include "launcher/plan/runtime.h"
#include "launcher/secrets/trust.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Never from PATH, which is the client's to set: this program gets every value. */
static int find_proxy(struct draft *draft, struct secrets *secrets)
{
    struct arena *arena = draft->arena;
    secrets->program = file_beside_self(arena, PROXY_PROGRAM);
    if (!secrets->program)
        return error_errno(draft->error, "cannot find harden-run's own file through /proc");
    if (access(secrets->program, X_OK) < 0)
        return error_errno(draft->error, "`secrets` needs %s, installed beside harden-run",
                           secrets->program);
    APPEND(arena, draft->consulted, secrets->program);
    return 0;
}

static int allow_hosts(struct draft *draft, const struct policy_secret *secret)
{
    FOR_EACH (host, secret->hosts) {
        struct destination destination;
        const char *entry = secret_host_format(draft->arena, host);
        if (destination_parse(entry, 0, &destination, draft->error) < 0)
            return -1;
        strings_add_once(draft->arena, &draft->sandbox->egress, entry);
    }
    return 0;
}

static void hide_file(struct draft *draft, const struct policy_secret *secret, const char *path)
{
    APPEND(draft->arena, draft->hidden, path);
    if (secret->source.file &&
        grants_cover(draft, trail_follow(draft->arena, "/", path).real, false))
        draft_note(draft,
                   "%s: %s is hidden, but a copy that is made beside it when it is renewed is not; "
                   "keep it outside what is granted",
                   secret->origin, path);
}

/* A file that the command is given may be its script, or hold the value or the means to get it. */
static void close_argument(struct draft *draft, const char *argument)
{
    const char *path = text_matches(argument, "-*=/*") ? strchr(argument, '=') + 1 : argument;
    struct stat file;
    if (*path != '/' || stat(path, &file) < 0)
        return;
    if (S_ISREG(file.st_mode) && !(file.st_mode & S_IXUSR))
        APPEND(draft->arena, draft->hidden, path);
    else
        APPEND(draft->arena, draft->consulted, path);
}

/* The command runs outside the sandbox, so a server that could change it would be out too. */
static int freeze_command(struct draft *draft, struct strings command)
{
    const char *program = command_find(draft->arena, command.items[0], draft->error);
    if (!program)
        return -1;
    program = command.items[0] = draft_absolute(draft, draft->sandbox->directory, program);
    /* On a copy, since to find an interpreter notes its shims as the server's own. */
    struct draft aside = *draft;
    aside.shims = aside.ahead_in_path = (struct strings){0};
    for (int depth = 0; program && depth <= MAX_INTERPRETERS; depth++) {
        APPEND(draft->arena, aside.consulted, program);
        program = runtime_interpreter(&aside, program);
    }
    draft->consulted = aside.consulted;
    for (size_t i = 1; i < command.count; i++)
        close_argument(draft, command.items[i]);
    return 0;
}

static int close_source(struct draft *draft, const struct policy_secret *secret)
{
    const struct secret_source *source = &secret->source;
    if (source->command.count > 0)
        return freeze_command(draft, source->command);
    hide_file(draft, secret,
              source->file ? source->file
                           : path_join(draft->arena, SECRETS_FOLDER, source->variable));
    return 0;
}

/* With an authority of its own in there, a server could vouch for a false host to the proxy. */
static void freeze_trust(struct draft *draft)
{
    static const char *const variables[] = {"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"};
    FOR_EACH_IN_TABLE (variable, variables) {
        struct strings paths = text_split(draft->arena, span_of(getenv(*variable)), ":");
        FOR_EACH (path, paths)
            APPEND(draft->arena, draft->consulted, draft_absolute(draft, "/", *path));
    }
}

int secrets_plan_reach(struct draft *draft)
{
    struct secrets *secrets = draft->sandbox->secrets;
    if (!secrets)
        return 0;
    FOR_EACH (secret, secrets->orders.secrets)
        if (allow_hosts(draft, secret) < 0 || close_source(draft, secret) < 0)
            return error_wrap(draft->error, "%s: the secret %s", secret->origin, secret->name);
    freeze_trust(draft);
    secrets->orders.server = draft->sandbox->name;
    secrets->orders.log = path_join(draft->arena, draft->state, "secrets.log");
    return find_proxy(draft, secrets);
}

void secrets_plan_variables(struct draft *draft)
{
    struct secrets *secrets = draft->sandbox->secrets;
    if (!secrets)
        return;
    FOR_EACH (secret, secrets->orders.secrets)
        draft_set(draft, secret->name, secret->placeholder);
    trust_plan(draft, secrets);
}
