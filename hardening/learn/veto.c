#include "hardening/learn/veto.h"

#include "base/file.h"
#include "formats/credentials_files.h"
#include "formats/mcp_expand.h"
#include "hardening/learn/outside.h"
#include "hardening/paths.h"

#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRIES = 50000, SHOWN_WIDTH = 200 };
#define MAX_SEARCHED_FILE (256 * KIB)
#define MAX_SEARCHED_IN_ALL (4 * MIB)

/* These three hold below any folder, and for all that is beneath a match. */
static const char more_credentials[] =
    ".ssh .gnupg .aws .azure .kube .docker .claude .codex .gemini .mcp-auth .password-store "
    ".pki .mozilla .config/gcloud .config/gh .config/google-chrome .config/chromium "
    ".local/share/keyrings .Xauthority .dev.vars .claude.json* .cursor .continue .codeium .roo "
    ".kiro .opencode .config/Claude .config/Code .config/containers";
static const char credential_names[] =
    "id_rsa id_dsa id_ecdsa id_ed25519 *.key *.p12 *.pfx *.kdbx *.tfstate .*_history credentials "
    "*credentials.json token *token.json *tokens.json secrets secrets.json secrets.y*ml "
    "client_secret*.json";
static const char run_by_others[] =
    ".git .github .husky .vscode .zed .idea .devcontainer node_modules site-packages "
    ".mcpaudit.yaml " POLICY_FILE_NAME " "
    ".bash_login .bash_logout .bash_aliases .zprofile .zlogin .xprofile .vimrc .vim .tmux.conf "
    ".local/bin .config/autostart .config/systemd .config/environment.d .config/fish .config/git "
    ".config/nvim .local/share/applications";

static const char system_credentials[] =
    "/etc/shadow* /etc/gshadow* /etc/sudoers* /etc/ssh /etc/ssh/* /etc/ssl/private* "
    "/etc/kubernetes* /etc/environment /var/lib/docker* /var/lib/containers* /var/lib/kubelet* "
    "/proc/*/environ /proc/*/mem";
static const char system_folders[] = "/etc/* /usr/* /bin/* /sbin/* /lib* /boot/* /var/spool/*";
static const char shared_folders[] =
    "/tmp /var/tmp /var/lib /var/log /var/cache /var/run /run/user /run/lock /etc /var /run /usr "
    "/opt /srv /mnt /media /home /root ~/.config ~/.cache ~/.local ~/.local/share ~/.local/state";

/* Such a file is everywhere, and mostly holds no secret, so in a folder its content decides. */
static const char mostly_harmless[] = "*/.git/config */.npmrc */.yarnrc* */.gitconfig";
static const char installed_code[] = "*/node_modules/* */site-packages/* */.git/*/*";

static const char CREDENTIAL[] = "it is a place for credentials";
static const char SOCKET[] = "it is the socket of a program outside the sandbox";

static void add_place(struct arena *arena, struct strings *places, const char *path)
{
    if (path && *path == '/')
        strings_add_once(arena, places, path_resolved(arena, path));
}

/* Dotfiles are often links, and what they lead to has another name. */
static void add_matches(struct arena *arena, struct strings *places, const char *home,
                        const char *patterns)
{
    struct strings list = text_split(arena, span_of(patterns), " ");
    FOR_EACH (pattern, list) {
        CLEANUP(globfree) glob_t found = {0};
        glob(path_join(arena, home, *pattern), GLOB_NOSORT, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_place(arena, places, found.gl_pathv[i]);
    }
}

struct veto veto_make(const struct learn_subject *subject, const struct sandbox_plan *plan,
                      struct mask mask)
{
    struct arena *arena = mask.arena;
    struct veto veto = {.subject = subject, .mask = mask};
    const struct passwd *user = getpwuid(geteuid());
    add_place(arena, &veto.homes, subject->home);
    add_place(arena, &veto.homes, mcp_variable(subject->checklist->environment, "HOME"));
    add_place(arena, &veto.homes, user ? user->pw_dir : NULL);
    FOR_EACH (home, veto.homes) {
        add_matches(arena, &veto.credentials, *home, credential_files);
        add_matches(arena, &veto.credentials, *home, more_credentials);
        add_matches(arena, &veto.credentials, *home, mcp_config_patterns);
        add_matches(arena, &veto.programs, *home, run_by_others);
    }
    add_matches(arena, &veto.credentials, "/", secret_folders);
    add_place(arena, &veto.credentials, subject->checklist->configs.items[0]);
    FOR_EACH (config, subject->wrapped.configs)
        add_place(arena, &veto.credentials, *config);
    add_place(arena, &veto.credentials, plan->state);

    struct strings path =
        text_split(arena, span_of(mcp_variable(subject->checklist->environment, "PATH")), ":");
    FOR_EACH (folder, path)
        add_place(arena, &veto.programs, *folder);
    add_place(arena, &veto.programs, subject->policy_path);
    add_place(arena, &veto.programs, subject->wrapped.launcher);
    add_place(arena, &veto.programs, subject->own_launcher);
    return veto;
}

/* Whether the end of the path matches, or that of a folder above it. */
static bool has_part(const char *path, const char *patterns)
{
    AUTO_FREE char *copy = must_have(strdup(path));
    for (char *end; (end = strrchr(copy, '/')); *end = '\0')
        for (const char *start = copy; (start = strchr(start, '/')); start++)
            if (text_matches(start + 1, patterns))
                return true;
    return false;
}

static bool has_credential_name(const char *path)
{
    return !text_matches(path, example_files) &&
           (has_part(path, credential_files) || has_part(path, more_credentials) ||
            has_part(path, credential_names) || has_part(path, mcp_config_patterns) ||
            text_matches(path, system_credentials));
}

bool veto_is_credential(const struct veto *veto, const char *path)
{
    return paths_cover(veto->credentials, path) ||
           (!text_matches(path, installed_code) && has_credential_name(path));
}

/* `budget` is how many bytes may still be read. */
static bool has_credential_in_it(const struct veto *veto, const char *path, const struct stat *file,
                                 size_t *budget)
{
    size_t size = (size_t)file->st_size;
    if (!S_ISREG(file->st_mode) || size > MAX_SEARCHED_FILE || size > *budget ||
        text_matches(path, installed_code))
        return false;
    *budget -= size;
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct piece piece = {0};
    struct error ignored;
    if (fd < 0 || file_read_fd(&arena, fd, MAX_SEARCHED_FILE, &piece.text, &ignored) < 0)
        return false;
    bool is_settings = text_matches(path, mostly_harmless) ||
                       text_matches(path, "*.json *.y*ml *.toml *.ini *.conf *.cfg *rc");
    enum file_kind kind = is_settings ? FILE_OF_CREDENTIALS : FILE_SCRIPT;
    return detect_by_kind(veto->mask.detector, &arena, kind, piece).count > 0;
}

/* What must stay out of reach in a folder. */
struct contents {
    struct strings secret, run;
    bool too_many;
};

static void close_walk(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

static struct contents survey(const struct veto *veto, const char *folder, bool write)
{
    struct arena *arena = veto->mask.arena;
    struct contents contents = {0};
    FOR_EACH (place, veto->credentials)
        if (path_beneath(*place, folder))
            APPEND(arena, contents.secret, *place);
    FOR_EACH (place, veto->programs)
        if (write && path_beneath(*place, folder))
            APPEND(arena, contents.run, *place);

    char *top[] = {arena_strdup(arena, folder), NULL};
    CLEANUP(close_walk) FTS *walk = fts_open(top, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    size_t budget = MAX_SEARCHED_IN_ALL;
    size_t count = 0;
    for (FTSENT *entry; walk && count++ < MAX_ENTRIES && (entry = fts_read(walk));) {
        const char *path = entry->fts_path;
        struct strings *list = NULL;
        if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS)
            continue;
        if (S_ISSOCK(entry->fts_statp->st_mode) ||
            (veto_is_credential(veto, path) && !text_matches(path, mostly_harmless)) ||
            has_credential_in_it(veto, path, entry->fts_statp, &budget))
            list = &contents.secret;
        else if (write && has_part(path, run_by_others) && !paths_cover(contents.run, path))
            list = &contents.run;
        if (list)
            APPEND(arena, *list, arena_strdup(arena, path));
        if (list == &contents.secret || text_matches(entry->fts_name, "node_modules site-packages"))
            fts_set(walk, entry, FTS_SKIP);
    }
    contents.too_many = !walk || count > MAX_ENTRIES;
    return contents;
}

static const char *it_holds(const struct veto *veto, const char *path)
{
    struct arena *arena = veto->mask.arena;
    return arena_printf(
        arena, "it holds %s",
        mask_quote(&veto->mask, span_of(subject_spell(arena, veto->subject, path)), SHOWN_WIDTH));
}

/* The sandbox keeps some of a granted folder out of reach by itself, such as the client's config.
 */
static const char *judge_folder(const struct veto *veto, const char *folder, bool write)
{
    struct contents contents = survey(veto, folder, write);
    if (contents.too_many)
        return "it has too many files to search them for credentials";
    struct allowance alone = {0};
    struct sandbox_plan plan = {0};
    struct error error;
    *(write ? &alone.write : &alone.read) = (struct strings){&folder, 1};
    if (contents.secret.count + contents.run.count > 0 &&
        subject_explain(veto->mask.arena, veto->subject, alone, &plan, &error) < 0)
        plan = (struct sandbox_plan){0};
    FOR_EACH (path, contents.secret)
        if (!paths_cover(plan.hidden, *path))
            return it_holds(veto, *path);
    FOR_EACH (path, contents.run)
        if (!paths_cover(plan.hidden, *path) && !paths_cover(plan.frozen, *path))
            return it_holds(veto, *path);
    return NULL;
}

/* A name is a way to send out a secret too. */
static const char *judge_text(const struct veto *veto, const char *text)
{
    if (!text_equal(mask_text(&veto->mask, span_of(text)), text))
        return "its name has a secret in it";
    if (!text_equal(text_escape(veto->mask.arena, span_of(text)), text))
        return "its name is not plain text";
    return NULL;
}

static const char *judge_name(const struct veto *veto, const char *path, bool write)
{
    struct arena *arena = veto->mask.arena;
    const char *folder = path_dirname(arena, path);
    FOR_EACH (home, veto->homes)
        if (path_beneath(*home, path))
            return "that takes in the whole home";
    if (veto_is_credential(veto, path))
        return CREDENTIAL;
    if (text_matches(path, "/proc /proc/* /sys /sys/* /dev /dev/*"))
        return "no policy grants the kernel's files";
    if (text_matches(subject_spell(arena, veto->subject, path), shared_folders) ||
        text_matches(folder, "/home /run/user") || path_depth(path) == 0)
        return "other programs keep their files there";
    if (write && (paths_cover(veto->programs, path) || has_part(path, run_by_others) ||
                  text_matches(path, system_folders)))
        return "what is written there acts outside the sandbox";
    return judge_text(veto, path);
}

const char *veto_path(const struct veto *veto, const char *path, bool write)
{
    const char *real = path_resolved(veto->mask.arena, path);
    const char *reason = judge_name(veto, path, write);
    if (reason || (reason = judge_name(veto, real, write)))
        return reason;
    struct stat file;
    if (lstat(real, &file) < 0)
        return "it is not there";
    if (S_ISDIR(file.st_mode))
        return judge_folder(veto, real, write);
    if (!S_ISREG(file.st_mode))
        return S_ISSOCK(file.st_mode) ? SOCKET : "it is no ordinary file";
    return has_credential_in_it(veto, real, &file, &(size_t){MAX_SEARCHED_FILE})
               ? "it has a credential in it"
               : NULL;
}

const char *veto_host(const struct veto *veto, const char *host)
{
    const char *reason = host_why_not_outside(veto->mask.arena, host);
    return reason ? reason : judge_text(veto, host);
}

const char *veto_variable(const struct veto *veto, const char *name, const char *value)
{
    struct credentials found = {0};
    detect_in_variable(veto->mask.detector, veto->mask.arena, name, value, &found);
    if (found.count > 0 || !text_equal(mask_text(&veto->mask, span_of(value)), value) ||
        text_matches(name, "*TOKEN* *KEY* *SECRET* *PASS* *CREDENTIAL* *AUTH* *COOKIE* DOCKER_*"))
        return "it is a credential";
    return NULL;
}
