#include "scanner/privilege/privilege.h"

#include "scanner/declared.h"
#include "scanner/image/facts.h"
#include "scanner/permission.h"
#include "scanner/privilege/programs.h"

#include <string.h>
#include <unistd.h>

/* Privileged programs that do one job or ask for a password first. */
static const char guarded_programs[] =
    "su sudo sudo-rs sudoedit passwd gpasswd chsh chfn chage expiry newgrp sg mount umount "
    "mount.* fusermount* ping* arping clockdiff traceroute* mtr-packet new[ug]idmap pkexec crontab "
    "at ssh-keysign dbus-daemon-launch-helper polkit-agent-helper-1 unix_chkpwd bwrap bbsuid "
    "pam_timestamp_check chrome[-_]sandbox exim4 gst-ptp-helper";

enum { FIRST_REGULAR_UID = 1000, LAST_REGULAR_UID = 60000, MAX_IDLE_USERS = 100 };

struct escalations {
    struct scan *scan;
    const struct accounts *accounts;
    struct privileged_programs programs;
    const struct privileged_program *sudo;
    struct sudo_policy *policy;
    bool su_trusts_some; /* PAM lets some users through with no password */
    bool incomplete;
};

/* In the jail: [true] for a PAM file with a way round the password, other than being root. */
static json_t *parse_pam_file(struct arena *arena, struct span text, struct error *error)
{
    (void)error;
    bool trusts = false;
    struct strings lines = text_split(arena, text, "\r\n");
    FOR_EACH (line, lines)
        trusts |=
            text_matches(*line + strspn(*line, " \t"),
                         "auth*pam_wheel*trust* auth*pam_permit* auth*sufficient*pam_succeed*");
    return json_pack("[b]", trusts);
}

static bool su_trusts_some(struct scan *scan)
{
    struct error error;
    json_auto_t *answer =
        parser_jail_parse_path(&scan->jail, scan->root, "/etc/pam.d/su", parse_pam_file, &error);
    return answer ? json_is_true(json_array_get(answer, 0)) : !root_is_absent(&error);
}

struct escalations *escalations_find(struct scan *scan, const struct accounts *accounts)
{
    struct escalations *found = arena_alloc(scan->arena, sizeof *found);
    *found = (struct escalations){.scan = scan, .accounts = accounts};
    if (scan_begin_files(scan, "escalations"))
        found->programs = privileged_programs_find(scan);
    FOR_EACH (program, found->programs) {
        const char *name = program->setuid ? path_basename(program->file.path) : NULL;
        if (text_matches(name, "sudo sudo-rs"))
            found->sudo = program;
        if (text_equal(name, "su"))
            found->su_trusts_some = su_trusts_some(scan);
    }
    if (found->sudo)
        found->policy = sudo_policy_read(scan->arena, &scan->jail, scan->root);
    const char *reason = NULL;
    found->incomplete =
        snapshot_get_source(scan->snapshot, scan->arena, "escalations", &reason) != SOURCE_READ;
    return found;
}

struct escalations *escalations_unseen(struct scan *scan)
{
    struct escalations *unseen = arena_alloc(scan->arena, sizeof *unseen);
    *unseen = (struct escalations){.scan = scan, .incomplete = true};
    return unseen;
}

struct identity identity_after_exec(const struct identity *identity)
{
    struct identity after = *identity;
    struct capability_sets *sets = &after.capabilities;
    after.uid.saved = after.uid.filesystem = after.uid.effective;
    after.gid.saved = after.gid.filesystem = after.gid.effective;
    capability_set given =
        identity_is_root(&after) ? sets->bounding | sets->inheritable : sets->ambient;
    sets->permitted = after.no_new_privs == YES ? given & sets->permitted : given;
    sets->effective = sets->permitted;
    return after;
}

/* As capabilities(7) has it for execve. The bounding set does not limit what is inherited. */
static capability_set gained_from(const struct privileged_program *program,
                                  const struct identity *identity)
{
    const struct capability_sets *sets = &identity->capabilities;
    if (program->setuid)
        return sets->bounding | sets->inheritable;
    return (program->permitted & sets->bounding) | (program->inheritable & sets->inheritable);
}

static enum tristate takes_effect(const struct escalations *escalations,
                                  const struct privileged_program *program,
                                  const struct identity *identity)
{
    const struct scan *scan = escalations->scan;
    bool gives = program->setuid || gained_from(program, identity);
    if (!gives || program->nosuid || identity->no_new_privs == YES ||
        !in_container_user_namespace(scan, identity) ||
        !may_reach_file(identity, scan->root, &program->file, X_OK))
        return NO;
    return negate(identity->no_new_privs);
}

struct weak_file {
    const char *path;     /* NULL if there is none */
    const char *writable; /* the file itself, or a folder on the way to it */
};

/* Images for OpenShift let group 0 write /etc/passwd, and so add a root with no password. */
static struct weak_file find_weak_file(const struct scan *scan, const struct identity *identity,
                                       const char *program)
{
    const char *paths[] = {"/etc/passwd", "/etc/shadow",
                           path_join(scan->arena, "/etc/pam.d", program)};
    FOR_EACH_IN_TABLE (path, paths) {
        const char *writable = way_to_rewrite(scan->arena, identity, scan->root, *path);
        if (writable)
            return (struct weak_file){*path, writable};
    }
    return (struct weak_file){0};
}

static enum tristate su_is_open(const struct escalations *escalations,
                                const struct identity *identity)
{
    const struct user *root = accounts_find_user(escalations->accounts, 0);
    if (identity_is_root(identity))
        return NO;
    if ((root && root->empty_password) || find_weak_file(escalations->scan, identity, "su").path)
        return YES;
    return escalations->su_trusts_some ? UNKNOWN : NO;
}

enum tristate program_is_open(const char *name)
{
    if (text_matches(name, guarded_programs))
        return NO;
    /* A setuid BusyBox gives up root for all but a few of its commands. */
    return program_runs_anything(name) && !text_equal(name, "busybox") ? YES : UNKNOWN;
}

static enum tristate is_open(const struct escalations *escalations,
                             const struct privileged_program *program,
                             const struct identity *identity)
{
    const char *name = path_basename(program->file.path);
    return text_equal(name, "su") ? su_is_open(escalations, identity) : program_is_open(name);
}

static struct sudo_verdict judge_sudo(const struct escalations *escalations,
                                      const struct identity *identity)
{
    /* Without these two, sudo stops at changing its groups. */
    capability_set needed = CAPABILITY_BIT(CAP_SETUID) | CAPABILITY_BIT(CAP_SETGID);
    enum tristate works = NO;
    if (escalations->sudo && (identity->capabilities.bounding & needed) == needed)
        works = takes_effect(escalations, escalations->sudo, identity);
    if (works == NO)
        return (struct sudo_verdict){.gives_root = NO};
    if (escalations->accounts->unreadable)
        return (struct sudo_verdict){.reason = escalations->accounts->unreadable};

    struct arena *arena = escalations->scan->arena;
    struct account account = accounts_describe(arena, escalations->accounts, identity);
    struct sudo_verdict verdict = sudo_policy_judge(arena, escalations->policy, &account);
    if (verdict.gives_root == YES && works == UNKNOWN)
        verdict = (struct sudo_verdict){.reason = "the kernel does not show no_new_privs"};
    /* sudo refuses rules that are not root's, but believes whatever these files say of a user. */
    const char *writable = find_weak_file(escalations->scan, identity, "sudo").writable;
    if (verdict.gives_root == NO && writable)
        verdict = (struct sudo_verdict){
            .reason =
                arena_printf(arena, "it can write %s, and so pass for another user", writable)};
    return verdict;
}

/* The surest way wins, and of those the first to root. */
static void offer(struct reach *reach, const struct identity *from, enum tristate works,
                  bool as_root, capability_set capabilities, const char *means)
{
    if (works == NO || (reach->can_escalate == YES && works != YES))
        return;
    if (works == YES && reach->can_escalate != YES)
        reach->escalated = *from;
    if (reach->can_escalate != works || (as_root && !identity_is_root(&reach->escalated)))
        reach->means = means;
    reach->can_escalate = works;
    reach->escalated.capabilities.permitted |= capabilities;
    if (as_root)
        reach->escalated.uid.effective = (uint32_t)id_to_outside(from->uid_map, 0);
}

static void attain(struct reach *reach, capability_set capabilities, const char *route)
{
    if (capabilities & ~reach->attainable)
        reach->route = route;
    reach->attainable |= capabilities;
}

/* With SETUID it can become root, and root's next exec gives it the bounding set. */
static bool can_become_root(const struct identity *identity, capability_set held)
{
    return capability_in(held, CAP_SETUID) && id_to_outside(identity->uid_map, 0) >= 0;
}

struct reach escalations_reach(struct escalations *escalations, const struct identity *identity)
{
    struct arena *arena = escalations->scan->arena;
    capability_set all = identity->capabilities.bounding;
    struct reach reach = {.can_escalate = NO, .escalated = *identity};
    if (identity_is_root(identity)) {
        attain(&reach, all | identity->capabilities.inheritable, "runs as root and can regain");
        offer(&reach, identity, negate(identity->no_new_privs), true, all, "a new exec");
        return reach;
    }
    if (can_become_root(identity, identity->capabilities.permitted)) {
        if (identity->no_new_privs != YES)
            attain(&reach, all, "can use SETUID to become root and get");
        offer(&reach, identity, negate(identity->no_new_privs), true, all, "SETUID");
    }
    if (identity->uid.real == UNRESOLVED_ID ||
        (escalations->incomplete && identity->no_new_privs != YES)) {
        reach.uncertain = true;
        offer(&reach, identity, UNKNOWN, true, all, "a program that could not be examined");
    }

    enum tristate sudo = judge_sudo(escalations, identity).gives_root;
    offer(&reach, identity, sudo, true, all, "sudo");
    if (sudo == YES)
        attain(&reach, all, "can use sudo to get");
    FOR_EACH (program, escalations->programs) {
        enum tristate works = takes_effect(escalations, program, identity);
        capability_set gained = gained_from(program, identity);
        reach.uncertain |= works == UNKNOWN;
        if (works == YES && (gained & ~reach.attainable))
            attain(&reach, gained,
                   arena_printf(arena, "can run %s, which %s", program->file.path,
                                program->setuid ? "is setuid root and gets" : "has"));
        bool as_root = program->setuid || can_become_root(identity, gained);
        if (works == YES && as_root)
            attain(&reach, all,
                   arena_printf(arena, "can run %s, which can become root and get",
                                program->file.path));
        offer(&reach, identity, both(works, is_open(escalations, program, identity)), as_root,
              as_root ? gained | all : gained, program->file.path);
    }
    return reach;
}

static void record_sudo(struct scan *scan, const struct escalations *escalations,
                        const struct identity *identity, struct strings *recorded)
{
    int64_t uid = id_to_inside(identity->uid_map, identity->uid.real);
    const char *key = identity_key(scan->arena, identity);
    if (strings_contain(*recorded, key))
        return;
    APPEND(scan->arena, *recorded, key);
    const struct user *user = accounts_find_user(escalations->accounts, uid);
    struct sudo_verdict verdict = judge_sudo(escalations, identity);
    if (verdict.path)
        verdict.reason =
            arena_printf(scan->arena, "%s%s", verdict.reason, layer_note(scan, verdict.path));
    ADD_ROW(scan->snapshot, "escalations", text_column("kind", "sudo"),
            text_column("name",
                        user ? user->name : arena_printf(scan->arena, "uid %lld", (long long)uid)),
            tristate_column("effective", verdict.gives_root),
            tristate_column("open", verdict.gives_root), text_column("detail", verdict.reason),
            text_column("path", verdict.path),
            optional_column("line", verdict.line > 0 ? (int64_t)verdict.line : -1),
            text_column("basis", "observed"));
}

/* Where only root and system accounts run, the image's regular users are judged too: the agent
 * may yet be started as one. */
static void record_sudo_users(struct scan *scan, const struct escalations *escalations)
{
    struct strings recorded = {0};
    bool regular_user_runs = false;
    FOR_EACH (process, scan->processes) {
        const struct identity *identity = &process->identity;
        if (!process->member || identity_is_root(identity))
            continue;
        record_sudo(scan, escalations, identity, &recorded);
        int64_t uid = id_to_inside(identity->uid_map, identity->uid.real);
        regular_user_runs |=
            process == scan->first || (uid >= FIRST_REGULAR_UID && uid <= LAST_REGULAR_UID);
    }
    if (regular_user_runs)
        return;
    FOR_EACH (user, escalations->accounts->users) {
        struct identity identity = identity_of_user(&scan->first->identity, user);
        accounts_add_groups(scan->arena, escalations->accounts, user, &identity);
        if (user->uid >= FIRST_REGULAR_UID && user->uid <= LAST_REGULAR_UID &&
            recorded.count < MAX_IDLE_USERS)
            record_sudo(scan, escalations, &identity, &recorded);
    }
}

static const char *describe_program(const struct scan *scan,
                                    const struct privileged_program *program)
{
    struct strings names = capability_names(scan->arena, program->permitted | program->inheritable);
    return arena_printf(scan->arena, "%s%s%s", program->setuid ? "is setuid root" : "carries ",
                        program->setuid ? "" : text_join(scan->arena, names, ", "),
                        layer_note(scan, program->file.path));
}

/* Those with which a program that runs anything takes over root's files, processes or kernel. */
static bool leads_to_root(const struct privileged_program *program)
{
    static const int capabilities[] = {
        CAP_SETUID,          CAP_SETGID,    CAP_CHOWN,    CAP_FOWNER,    CAP_DAC_OVERRIDE,
        CAP_DAC_READ_SEARCH, CAP_SETFCAP,   CAP_MKNOD,    CAP_SYS_ADMIN, CAP_SYS_MODULE,
        CAP_SYS_PTRACE,      CAP_SYS_RAWIO, CAP_SYS_BOOT, CAP_BPF,
    };
    FOR_EACH_IN_TABLE (capability, capabilities)
        if (capability_in(program->permitted | program->inheritable, *capability))
            return true;
    return program->setuid;
}

void record_escalations(struct scan *scan, struct escalations *escalations)
{
    if (escalations->sudo)
        record_sudo_users(scan, escalations);
    FOR_EACH (program, escalations->programs) {
        enum tristate effective = NO;
        enum tristate open = NO;
        struct weak_file weak = {0};
        FOR_EACH (process, scan->processes) {
            if (!process->member || open == YES)
                continue;
            enum tristate works = takes_effect(escalations, program, &process->identity);
            effective = either(effective, works);
            open = either(open, both(works, is_open(escalations, program, &process->identity)));
            if (open == YES && text_equal(path_basename(program->file.path), "su"))
                weak = find_weak_file(scan, &process->identity, "su");
        }
        ADD_ROW(scan->snapshot, "escalations",
                text_column("kind", program->setuid ? "setuid" : "file-capabilities"),
                text_column("name", program->file.path), tristate_column("effective", effective),
                tristate_column("open", open), bool_column("to_root", leads_to_root(program)),
                text_column("trusts", weak.path), text_column("writable", weak.writable),
                text_column("detail", describe_program(scan, program)),
                text_column("path", program->file.path), text_column("basis", "observed"));
    }
}
