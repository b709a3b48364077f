#include "launcher/plan/protect.h"

#include "base/file.h"
#include "formats/policy_protected.h"
#include "launcher/plan/grants.h"
#include "launcher/plan/state.h"
#include "launcher/sorted_paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOLDERS = 20000 };

static const char NEW_CONFIGS[] = "new-configs";

enum treatment {
    SEARCH, /* the default */
    SKIP,
    HIDE,
    HIDE_FILE, /* a folder named .env is a virtual environment */
    FREEZE,
};

/* By name, at any depth. The first that matches counts. */
static const struct {
    const char *names;
    enum treatment treatment;
} by_name[] = {
    {POLICY_UNSEARCHED, SKIP},     {POLICY_HIDDEN_FILES, HIDE_FILE}, {POLICY_HIDDEN_SECRETS, HIDE},
    {POLICY_HIDDEN_CONFIGS, HIDE}, {POLICY_FROZEN, FREEZE},
};

/* A grant of the whole home shows none of its dot files. These are hidden from any other grant too,
 * and where they are links, so is what they lead to. */
static const char IN_HOME[] =
    ".env .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .gitconfig .npmrc .pypirc "
    ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile .claude .claude.json .codex .cursor "
    ".gemini .continue .codeium .mcp.json .mcp-auth .cargo/credentials.toml .config/Claude "
    ".config/Code .config/opencode .config/goose .config/zed .config/gh .config/github-copilot "
    ".config/gcloud .config/git .config/rclone .config/pip .config/uv .config/containers "
    ".config/fish .config/autostart .config/systemd .config/environment.d .config/google-chrome "
    ".config/chromium .config/google-workspace-mcp .cache/ms-playwright-mcp "
    ".local/share/keyrings .local/share/opencode .cache/huggingface/token";

struct name_rule {
    const char *pattern;
    enum treatment treatment;
};

struct search {
    struct draft *draft;
    ARRAY_OF(struct name_rule) rules;
    struct strings folders; /* in the order in which they are searched */
};

static struct strings words(struct draft *draft, const char *text)
{
    return text_split(draft->arena, span_of(text), " ");
}

static void freeze_real(struct draft *draft, const char *real)
{
    if (grants_cover(draft, real, true))
        APPEND(draft->arena, draft->sandbox->frozen, real);
}

/* A link on the way is frozen too, or it could be made to lead elsewhere. */
static void close_off(struct draft *draft, struct trail trail, enum treatment treatment)
{
    FOR_EACH (link, trail.links)
        freeze_real(draft, *link);
    if (treatment == FREEZE)
        freeze_real(draft, trail.real);
    else if (grants_cover(draft, trail.real, false))
        APPEND(draft->arena, draft->sandbox->hidden, trail.real);
}

static void close_path(struct draft *draft, const char *path, enum treatment treatment)
{
    close_off(draft, trail_follow(draft->arena, draft->sandbox->directory, path), treatment);
}

/* Whether a grant names this very file, and not merely a link of another name that leads to it. */
static bool is_asked_for(const struct draft *draft, const char *path, struct trail trail,
                         enum treatment treatment)
{
    FOR_EACH (grant, draft->wanted)
        if (grant->kind <= GRANT_BUILT_IN && (grant->writable || treatment != FREEZE) &&
            text_equal(grant->trail.real, trail.real) &&
            (grant->trail.links.count == 0 ||
             text_equal(path_basename(grant->path), path_basename(path))))
            return true;
    return false;
}

/* For what is protected by custom, which a grant of its own overrules. One that is only to read it
 * leaves it frozen, beneath a writable one. */
static void close_usual(struct draft *draft, const char *folder, const char *name,
                        enum treatment treatment)
{
    struct trail trail = trail_follow(draft->arena, folder, name);
    if (trail.exists && is_asked_for(draft, name, trail, FREEZE))
        return;
    if (trail.exists)
        close_off(draft, trail, is_asked_for(draft, name, trail, treatment) ? FREEZE : treatment);
    else if (!strings_contain(draft->sandbox->accepted, NEW_CONFIGS))
        close_off(draft, trail, FREEZE);
}

static enum treatment treatment_of(const struct search *search, const char *name)
{
    FOR_EACH (rule, search->rules)
        if ((*rule->pattern == *name || *rule->pattern == '*') &&
            fnmatch(rule->pattern, name, 0) == 0)
            return rule->treatment;
    return SEARCH;
}

static unsigned type_of(DIR *listing, const struct dirent *entry)
{
    struct stat file;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(listing), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) < 0)
        return entry->d_type;
    return IFTODT(file.st_mode);
}

static void search_entry(struct search *search, const char *folder, const char *name, unsigned type)
{
    struct draft *draft = search->draft;
    enum treatment treatment = treatment_of(search, name);
    if (*name == '.' && type != DT_LNK && text_equal(folder, draft->user_home))
        treatment = HIDE;
    if (type == DT_SOCK && text_matches(name, engine_sockets))
        treatment = HIDE;
    if (treatment == HIDE_FILE)
        treatment = file_is_folder(path_join(draft->arena, folder, name)) ? SEARCH : HIDE;

    if (treatment == HIDE || treatment == FREEZE)
        close_usual(draft, folder, name, treatment);
    else if (treatment == SEARCH && type == DT_DIR)
        APPEND(draft->arena, search->folders, path_join(draft->arena, folder, name));
}

/* Its owner can, after a chmod. */
static bool can_enter(const char *folder)
{
    struct stat file;
    return stat(folder, &file) == 0 && S_ISDIR(file.st_mode) &&
           (file.st_uid == geteuid() || access(folder, X_OK) == 0);
}

/* A folder that cannot be listed can still be entered by one who knows the names in it. One that
 * can only be listed has no "." to open, and is hidden too: nothing beneath it can be examined. */
static void search_folder(struct search *search, const char *folder)
{
    if (text_equal(folder, search->draft->state))
        return;
    DIR *listing = opendir(arena_printf(search->draft->arena, "%s/.", folder));
    if (!listing) {
        if (can_enter(folder))
            close_path(search->draft, folder, HIDE);
        return;
    }
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            search_entry(search, folder, entry->d_name, type_of(listing, entry));
    if (errno != 0)
        close_path(search->draft, folder, HIDE);
    closedir(listing);
}

static bool may_hold_secrets(const struct wanted *grant)
{
    return grant->writable || grant->kind == GRANT_DECLARED || grant->kind == GRANT_PACKAGE;
}

static int search_grants(struct draft *draft, struct strings tops)
{
    struct search search = {.draft = draft, .folders = tops};
    FOR_EACH_IN_TABLE (row, by_name) {
        struct strings patterns = words(draft, row->names);
        FOR_EACH (pattern, patterns)
            APPEND(draft->arena, search.rules, (struct name_rule){*pattern, row->treatment});
    }
    for (size_t i = 0; i < search.folders.count; i++) {
        if (i == MAX_FOLDERS)
            return draft_gap(draft, "deep-secrets",
                             arena_printf(draft->arena,
                                          "the search for secrets to hide ends after %d folders, "
                                          "at %.300s, so grant less",
                                          MAX_FOLDERS, search.folders.items[i]));
        search_folder(&search, search.folders.items[i]);
    }
    return 0;
}

static bool has_entries(struct arena *arena, const char *folder)
{
    struct strings names;
    struct error error;
    return file_is_folder(folder) && file_list(arena, AT_FDCWD, folder, 0, &names, &error) < 0;
}

static void hide_in_system(struct draft *draft)
{
    struct strings folders = words(draft, POLICY_HIDDEN_IN_SYSTEM);
    APPEND(draft->arena, folders, draft->user_home);
    FOR_EACH (project, draft->projects)
        APPEND(draft->arena, folders, *project);
    FOR_EACH (folder, folders) {
        if (!path_beneath(*folder, "/usr") || text_matches(*folder, POLICY_SYSTEM_CODE) ||
            !has_entries(draft->arena, *folder))
            continue;
        bool granted = false;
        FOR_EACH (grant, draft->wanted)
            granted |= may_hold_secrets(grant) && path_beneath(*folder, grant->trail.real);
        if (!granted)
            close_path(draft, *folder, HIDE);
    }
}

/* To keep a file from being created, a back end must keep all from being created beside it. So
 * this is done only where a client is known to look. */
static void freeze_new_configs(struct draft *draft, const char *project)
{
    struct strings names = words(draft, POLICY_PROJECT_CONFIGS " .git");
    bool is_project = false;
    FOR_EACH (name, names)
        is_project = is_project || file_exists_in(draft->arena, project, *name);
    FOR_EACH (name, names)
        if (is_project && !file_exists_in(draft->arena, project, *name))
            close_usual(draft, project, *name, FREEZE);
}

static void freeze_next_start(struct draft *draft)
{
    struct arena *arena = draft->arena;
    close_path(draft, "/proc/self/exe", FREEZE);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    if (started_as && access(started_as, F_OK) == 0)
        close_path(draft, started_as, FREEZE);
    FOR_EACH (link, draft->links)
        freeze_real(draft, *link);
    FOR_EACH (path, draft->consulted)
        if (access(*path, F_OK) == 0 || !strings_contain(draft->sandbox->accepted, NEW_CONFIGS))
            close_path(draft, *path, FREEZE);
    FOR_EACH (grant, draft->wanted)
        if (grant->kind == GRANT_PROGRAM ||
            (grant->kind != GRANT_DECLARED && !grant->writable &&
             !is_asked_for(draft, grant->path, grant->trail, FREEZE)))
            close_off(draft, grant->trail, FREEZE);

    struct strings path = text_split(arena, span_of(getenv("PATH")), ":");
    FOR_EACH (folder, path)
        close_usual(draft, draft->sandbox->directory, *folder, FREEZE);
    FOR_EACH (project, draft->projects)
        if (grants_cover(draft, *project, true))
            freeze_new_configs(draft, *project);
}

static void hide_folders(struct draft *draft, struct strings paths)
{
    FOR_EACH (path, paths)
        if (file_is_folder(*path))
            close_path(draft, *path, HIDE);
}

static void hide_own_files(struct draft *draft)
{
    FOR_EACH (config, draft->options->configs)
        close_path(draft, *config, HIDE);
    FOR_EACH (path, draft->options->stored_files)
        close_path(draft, *path, HIDE);
    FOR_EACH (path, draft->hidden)
        close_path(draft, *path, HIDE);
    struct strings secrets = grants_agents_secrets(draft->arena);
    FOR_EACH (secret, secrets)
        close_path(draft, *secret, HIDE);
    hide_folders(draft, state_places(draft->arena));
    hide_folders(draft, state_places_of_fixes(draft->arena));
}

static struct strings distinct(struct arena *arena, struct strings paths)
{
    struct strings kept = {0};
    strings_sort(paths);
    FOR_EACH (path, paths)
        if (path == paths.items || !text_equal(*path, path[-1]))
            APPEND(arena, kept, *path);
    return kept;
}

/* What is beneath a frozen folder is frozen already, and each entry costs a rule or a mount. */
static struct strings outermost(struct arena *arena, struct strings paths)
{
    struct strings kept = {0};
    strings_sort(paths);
    FOR_EACH (path, paths)
        if (!sorted_paths_above(kept, *path))
            APPEND(arena, kept, *path);
    return kept;
}

int protect(struct draft *draft)
{
    struct strings tops = {0};
    bool writes = false;
    FOR_EACH (grant, draft->wanted) {
        writes |= grant->writable;
        if (may_hold_secrets(grant))
            strings_add_once(draft->arena, &tops, grant->trail.real);
    }
    hide_own_files(draft);
    hide_in_system(draft);
    if (writes)
        freeze_next_start(draft);

    struct strings in_home = words(draft, draft->user_home && tops.count > 0 ? IN_HOME : "");
    FOR_EACH (name, in_home)
        close_usual(draft, draft->user_home, *name, HIDE);
    int result = search_grants(draft, tops);
    draft->sandbox->hidden = distinct(draft->arena, draft->sandbox->hidden);
    draft->sandbox->frozen = outermost(draft->arena, draft->sandbox->frozen);
    return result;
}
