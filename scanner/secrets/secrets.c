#include "scanner/secrets/secrets.h"

#include "scanner/secrets/agent_tokens.h"
#include "scanner/secrets/controls.h"
#include "scanner/secrets/exposures.h"
#include "scanner/secrets/guardians.h"
#include "scanner/secrets/lifetimes.h"
#include "scanner/secrets/server_access.h"
#include "scanner/secrets/servers.h"

#include <string.h>

struct findings *secrets_find(struct scan *scan, const struct accounts *accounts,
                              struct mounts mounts)
{
    struct findings *findings = arena_alloc(scan->arena, sizeof *findings);
    *findings = (struct findings){.scan = scan, .accounts = accounts, .mounts = mounts};
    find_process_secrets(findings);
    scan_begin_files(scan, "mcp-configs");
    if (scan_begin_files(scan, "secret-files")) {
        find_folders(findings);
        find_mcp_configs(findings);
        find_file_secrets(findings);
    }
    assign_roles(findings);
    find_guarded_secrets(findings);
    return findings;
}

/* From inside: what is closed to the auditor is closed to every process with no more rights. */
static bool outranks_auditor(const struct scan *scan, struct escalations *escalations)
{
    const struct identity *auditor = &scan->auditor.identity;
    FOR_EACH (process, scan->processes) {
        const struct identity *identity = &process->identity;
        if (!process->member)
            continue;
        bool in_other_group = !identity_in_group(auditor, identity->gid.effective);
        FOR_EACH (group, identity->groups)
            in_other_group |= !identity_in_group(auditor, *group);
        if (identity->uid.effective != auditor->uid.effective || in_other_group ||
            (identity->capabilities.permitted & ~auditor->capabilities.effective) ||
            (!identity_is_root(identity) &&
             escalations_reach(escalations, identity).can_escalate != NO))
            return true;
    }
    return false;
}

static const char *place_in_words(struct arena *arena, const struct secret *secret)
{
    if (secret->path)
        return secret_path(secret);
    if (!secret->holder)
        return "the container's config";
    return arena_printf(arena, "the %s of %s",
                        secret->place == PLACE_CMDLINE ? "arguments" : "environment",
                        secret->holder->label);
}

static const char *basis_of(const struct scan *scan, const struct secret *secret)
{
    if (secret->place == PLACE_CONTAINER_CONFIG || scan->file_fd >= 0)
        return scan->from_inside ? "inferred" : "declared";
    return secret->holder ? scan_basis(scan) : "observed";
}

static void record_secrets_lifetime(struct scan *scan, const struct secret *secret)
{
    record_lifetime(scan, &secret->credential,
                    (struct whereabouts){place_in_words(scan->arena, secret), secret_path(secret),
                                         secret->path ? (int64_t)secret->credential.line : 0,
                                         basis_of(scan, secret)});
}

static void record_secret(struct scan *scan, const struct secret *secret)
{
    static const char *const places[] = {"environ", "container-config", "cmdline", "file",
                                         "mcp-config"};
    const struct credential *credential = &secret->credential;
    ADD_ROW(scan->snapshot, "secrets", text_column("name", credential->name),
            text_column("kind", credential->kind),
            number_column("length", (int64_t)strlen(credential->value)),
            text_column("place", places[secret->place]),
            text_column("holder", secret->holder ? secret->holder->label : secret->server),
            text_column("path", secret_path(secret)),
            optional_column("line", secret->path ? (int64_t)credential->line : -1),
            text_column("basis", basis_of(scan, secret)));
    record_secrets_lifetime(scan, secret);
}

/* Of configs alone, with no process that runs. */
static void record_config_findings(struct findings *findings)
{
    snapshot_mask_sources(findings->scan->snapshot);
    assign_roles(findings);
    FOR_EACH (secret, findings->secrets)
        record_secret(findings->scan, secret);
    const struct judge judge = {.findings = findings};
    record_servers(&judge);
    if (findings->scan->file_fd < 0)
        record_controls(&judge, readers_list(findings));
    policies_free(&findings->policies);
}

/* Its arguments and variables may say where a config is. */
static void describe_command(struct scan *scan, struct process *process)
{
    FOR_EACH_SETTING (argument, &scan->workload, SETTING_ARGUMENT)
        APPEND(scan->arena, process->arguments, argument->value);
    FOR_EACH_SETTING (variable, &scan->workload, SETTING_VARIABLE)
        APPEND(scan->arena, process->environment,
               arena_printf(scan->arena, "%s=%s", variable->name, variable->value));
    if (!process->directory)
        process->directory = "/";
}

void examine_baked_configs(struct scan *scan, const struct accounts *accounts)
{
    struct findings findings = {.scan = scan, .accounts = accounts};
    describe_command(scan, scan->processes.items);
    scan_begin_files(scan, "mcp-configs");
    find_folders(&findings);
    find_mcp_configs(&findings);
    record_config_findings(&findings);
}

/* harden-run and harden-proxy pass on none of their environment unasked, and close themselves. */
static bool is_kept_by_launcher(const struct findings *findings, const struct secret *secret)
{
    const struct role *role = role_of(findings, secret->holder);
    return secret->place == PLACE_ENVIRON &&
           (role->guardian || (role->confinement && role->wrapper)) &&
           secret->holder->dumpable == NO;
}

void record_secrets(struct scan *scan, struct findings *findings, struct escalations *escalations,
                    enum tristate tracing_allowed)
{
    if (findings->denied && outranks_auditor(scan, escalations)) {
        scan_doubt(scan, "secret-files", "%s; audit from the host", findings->denied);
        scan_doubt(scan, "mcp-configs", "%s; audit from the host", findings->denied);
    }
    /* A neighbour's secrets matter only where this container can read them. */
    FOR_EACH (secret, findings->secrets) {
        if (secret->place >= PLACE_SOCKET || (secret->holder && !secret->holder->member))
            continue;
        if (secret->holder && is_kept_by_launcher(findings, secret))
            record_secrets_lifetime(scan, secret);
        else
            record_secret(scan, secret);
    }
    review_agent_tokens(findings);

    struct judge judge = {findings, escalations, access_kernel_read(tracing_allowed)};
    record_servers(&judge);
    struct readers readers = readers_list(findings);
    record_exposures(&judge, readers);
    record_controls(&judge, readers);
    record_server_access(&judge);
    policies_free(&findings->policies);
}

void examine_mcp_config(struct scan *scan)
{
    struct findings findings = {.scan = scan};
    snapshot_set_source(scan->snapshot, "mcp-configs", SOURCE_READ, NULL);
    read_target_config(&findings);
    record_config_findings(&findings);
    /* Or a config could be padded past a limit, and pass the gate with nothing but unknowns. */
    const char *reason = NULL;
    if (snapshot_get_source(scan->snapshot, scan->arena, "mcp-entries", &reason) != SOURCE_READ)
        scan->incomplete = reason;
}
