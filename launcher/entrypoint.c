#include "launcher/entrypoint.h"

#include "launcher/command.h"
#include "launcher/filter.h"
#include "launcher/handout/copies.h"
#include "launcher/handout/holder.h"
#include "launcher/handout/place.h"

#include <errno.h>
#include <unistd.h>

/* Every value is read before any variable goes, since two secrets may have the same. */
static int move_secrets(struct arena *arena, const struct launcher_options *options,
                        struct error *error)
{
    const struct privileges *wanted = &options->privileges;
    struct owner owner = wanted->switches_user ? (struct owner){wanted->uid, wanted->gid}
                                               : (struct owner){geteuid(), getegid()};
    FOR_EACH (secret, options->secrets)
        if (copies_read_variable(secret, error) < 0 ||
            place_handout(arena, secret, owner, error) < 0 ||
            copies_check_command(secret, options->command, error) < 0)
            return error_wrap(error, "secret %s", secret->name);
    FOR_EACH (secret, options->secrets)
        copies_remove_variables(arena, secret);
    if (options->secrets.count > 0)
        copies_report_processes(options->secrets);
    return 0;
}

/* A file that was there may have been open only to a group that --user has left since. */
static int offer_secrets(struct arena *arena, struct handouts secrets, struct error *error)
{
    FOR_EACH (secret, secrets)
        if (access(secret->path, R_OK) < 0)
            return error_errno(error, "uid %u cannot read %s", geteuid(), secret->path);
    int result = holder_start(arena, secrets, error);
    FOR_EACH (secret, secrets)
        handout_wipe(secret);
    return result;
}

enum launch_status entrypoint_run(struct arena *arena, const struct launcher_options *options,
                                  struct error *error)
{
    /* The profile comes first, since only root may be able to read it. */
    const char *profile_path = options->seccomp_path;
    struct seccomp_profile profile = {0};
    if (profile_path &&
        filter_read_profile(arena, profile_path, options->privileges.kept, &profile, error) < 0)
        return STATUS_REFUSED;

    capability_set left_in_bounding_set = 0;
    if (move_secrets(arena, options, error) < 0 ||
        privileges_drop(arena, &options->privileges, &left_in_bounding_set, error) < 0 ||
        offer_secrets(arena, options->secrets, error) < 0)
        return STATUS_REFUSED;
    if (left_in_bounding_set)
        status_note(arena, "without SETPCAP the bounding set stays as it is; the other four sets "
                           "are cut down, and no_new_privs keeps them so");

    const char *program = command_find(arena, options->command[0], error);
    if (!program)
        return command_failure(error);

    if (profile_path &&
        (filter_check_start(arena, &profile, command_loader(arena, program), error) < 0 ||
         filter_load(&profile, error) < 0)) {
        error_wrap(error, "%s", profile_path);
        return STATUS_REFUSED;
    }
    return command_run(program, options->command, error);
}
