/* Tells the sandbox's denials from the failures that a server meets anywhere. Under bubblewrap a
 * denied path looks absent, so each is compared with what this user finds outside. */
#include "hardening/learn/wishes.h"

#include "base/file.h"
#include "formats/mcp_expand.h"
#include "hardening/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_FIRST_LINE = 256 };

static const char read_noise[] =
    /* The C library and shells */
    "/etc/ld.so.* /etc/gai.conf /etc/host.conf /etc/hostname /etc/machine-id /etc/*-release "
    "/etc/debian_version /etc/timezone /etc/locale.alias /etc/services /etc/protocols /etc/mtab "
    "/etc/inputrc /etc/terminfo* /etc/mime.types /etc/bash.bashrc /etc/profile /etc/gcrypt/* "
    "/etc/selinux/* /etc/gnutls/* /run/systemd/* /var/run/nscd/* /run/nscd/* /var/lib/sss/* "
    /* Searches for a project and for settings, in each folder from here to the root */
    "*/package.json */package-lock.json */node_modules */node_modules/.bin */.node_modules "
    "*/.node_libraries */tsconfig.json */jsconfig.json */bunfig.toml */.bunfig.toml */deno.json* "
    "*/.npmrc */npmrc */pyproject.toml */uv.toml */pyvenv.cfg */.python-version* */.venv "
    "*/__pycache__/* */.git */.gitconfig /etc/gitconfig */.curlrc */openssl.cnf /etc/python*";
static const char write_noise[] = "*/__pycache__ */__pycache__/*";
static const char kernel_files[] = "/proc /proc/* /sys /sys/* /dev /dev/*";

struct round {
    struct sandbox_wishes *wishes;
    struct arena *arena;
    const struct sandbox_plan *plan;
    const struct server_trial *trial;
    struct strings readable, writable; /* as granted, and free of links too */
    struct strings starts;             /* of a runtime's searches */
};

static bool changes(enum need need)
{
    return need >= NEED_WRITE && need <= NEED_REMOVE;
}

static const char *action_of(enum need need)
{
    return need == NEED_SOCKET ? "connect to" : changes(need) ? "write" : "read";
}

static bool is_named_in_failure(const struct round *round, const char *path)
{
    const char *message = round->trial->works || path_depth(path) == 0 ? "" : round->trial->message;
    for (const char *at = message; (at = strstr(at, path)); at++)
        if (strchr("'\"`:, \n", at[strlen(path)]))
            return true;
    return false;
}

/* Runtimes list the folders on PATH, and those on the way to their script and working folder. */
static bool is_searched_folder(const struct round *round, const char *path)
{
    const struct learn_subject *subject = round->wishes->veto->subject;
    FOR_EACH (place, round->starts)
        if (path_beneath(*place, path))
            return !text_equal(path, subject->home);
    return false;
}

static bool is_noise(const struct round *round, enum need need, const char *path)
{
    bool is_usual = changes(need)
                        ? text_matches(path, write_noise)
                        : text_matches(path, read_noise) || is_searched_folder(round, path);
    return is_usual && !is_named_in_failure(round, path);
}

static void add_wish(const struct round *round, struct path_wish wish)
{
    struct sandbox_wishes *wishes = round->wishes;
    FOR_EACH (known, wishes->paths) {
        if (text_equal(known->path, wish.path) && known->kind == wish.kind) {
            known->is_noise &= wish.is_noise;
            return;
        }
    }
    if (wishes->paths.count < MAX_WISHES)
        APPEND(round->arena, wishes->paths, wish);
    else
        wishes->overflowed = true;
}

/* A link that is not granted is absent under bubblewrap, so the grant must go through it. One in a
 * granted folder may be of the server's own making, and must not disguise where it leads. */
static const char *spelling(const struct round *round, const char *asked)
{
    const char *plain = path_normalise(round->arena, asked);
    bool is_roundabout = strstr(asked, "/..") || paths_cover(round->readable, plain);
    return is_roundabout ? path_resolved(round->arena, asked) : plain;
}

static void note_kernel_file(const struct round *round, const struct denial *denial,
                             const char *path)
{
    const char *action = action_of(denial->need);
    if (text_matches(path, "/proc/[0-9]*/environ /proc/[0-9]*/mem /proc/[0-9]*/root/*"))
        wishes_warn(round->wishes, action, path,
                    "that would give it another process's credentials");
    else if (denial->failure != ENOENT && text_equal(round->plan->backend, "landlock") &&
             text_matches(path, "/dev/shm/* /dev/ptmx"))
        wishes_warn(round->wishes, action, text_matches(path, "/dev/shm/*") ? "/dev/shm" : path,
                    "it is shared with other processes; `backend: bwrap` gives it one of its own");
    else if (path_depth(path) > 1 && is_named_in_failure(round, path) && access(path, F_OK) == 0)
        wishes_warn(round->wishes, action, path, "no policy grants the kernel's files");
}

/* What it misses in its own home, it may have meant to find in the user's. */
static void note_home_file(const struct round *round, const struct denial *denial, const char *rest)
{
    const struct veto *veto = round->wishes->veto;
    const char *home = veto->subject->home;
    const char *path = home ? path_join(round->arena, home, rest) : NULL;
    struct stat file;
    if (!path || denial->failure != ENOENT || changes(denial->need) || stat(path, &file) < 0 ||
        is_noise(round, denial->need, path))
        return;
    if (veto_is_credential(veto, path))
        wishes_warn(round->wishes, "read", path, "it is a place for credentials");
    else if (S_ISREG(file.st_mode) && !round->trial->works)
        wishes_warn(round->wishes, "read", path,
                    "it looked in a home of its own. Grant the file, and give the server its full "
                    "path or `set: {HOME: ~/}`");
}

static const char *interpreter_of(struct arena *arena, const char *script)
{
    char start[LONGEST_FIRST_LINE] = {0};
    struct stat file;
    if (stat(script, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;
    AUTO_CLOSE int fd = open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (read(fd, start, sizeof start - 1) < 0 || !text_starts_with(start, "#!"))
        return NULL;
    const char *program = start + 2 + strspn(start + 2, " \t");
    return *program == '/' ? arena_copy(arena, program, strcspn(program, " \t\n")) : NULL;
}

static void wish_to_read(const struct round *round, enum need need, const char *asked)
{
    const char *path = spelling(round, asked);
    const char *real = path_resolved(round->arena, asked);
    bool is_granted = paths_cover(round->readable, path) && paths_cover(round->readable, real);
    if (!is_granted && access(real, need == NEED_LOOK ? F_OK : R_OK) == 0)
        add_wish(round, (struct path_wish){path, need == NEED_LOOK ? WISH_LOOK : WISH_READ,
                                           .is_noise = is_noise(round, need, path)});
}

static void wish_to_write(const struct round *round, const struct denial *denial, bool new_entry)
{
    const char *path = spelling(round, denial->what);
    const char *target = new_entry ? path_dirname(round->arena, path) : path;
    const char *real = path_resolved(round->arena, target);
    if (access(real, W_OK) < 0)
        return;
    if (!paths_cover(round->writable, real) || !paths_cover(round->readable, target)) {
        add_wish(round, (struct path_wish){target, WISH_WRITE, new_entry ? path : NULL,
                                           is_noise(round, denial->need, path)});
        return;
    }
    const struct strings protected[] = {round->plan->hidden, round->plan->frozen};
    FOR_EACH_IN_TABLE (paths, protected)
        FOR_EACH (file, *paths)
            if (new_entry && denial->failure != ENOENT && path_beneath(*file, real))
                wishes_warn(round->wishes, "create", path,
                            "beside the files that the sandbox protects there, only plain files, "
                            "folders and links of other names can be created");
}

static void note_path(const struct round *round, const struct denial *denial, const char *real)
{
    enum need need = denial->need;
    bool exists = access(real, F_OK) == 0;
    const char *interpreter = need == NEED_RUN ? interpreter_of(round->arena, real) : NULL;
    if (interpreter)
        wish_to_read(round, need, interpreter);
    if (need == NEED_FOLDER && exists)
        need = NEED_LOOK;
    if (need == NEED_SOCKET) {
        if (exists && !paths_cover(round->writable, real) && !is_noise(round, need, real))
            wishes_warn(round->wishes, "connect to", real,
                        "it is the socket of a program outside the sandbox");
    } else if (!changes(need)) {
        wish_to_read(round, need, denial->what);
    } else if (exists) {
        wish_to_write(round, denial, need == NEED_ENTRY || need == NEED_REMOVE);
    } else if (need != NEED_WRITE && need != NEED_REMOVE) {
        wish_to_write(round, denial, true);
    }
}

static void note_protected(const struct round *round, enum need need, const char *real,
                           const char *reason)
{
    bool is_there = access(real, F_OK) == 0;
    if ((is_there || (changes(need) && need != NEED_REMOVE)) && !is_noise(round, need, real))
        wishes_warn(round->wishes, action_of(need), real, reason);
}

static void note_denial(const struct round *round, const struct denial *denial)
{
    const struct sandbox_plan *plan = round->plan;
    enum need need = denial->need;
    const char *plain = path_normalise(round->arena, denial->what);
    const char *real = path_resolved(round->arena, denial->what);
    bool is_granted = paths_cover(changes(need) ? round->writable : round->readable, real);
    if (text_matches(plain, kernel_files))
        note_kernel_file(round, denial, plain);
    else if (text_matches(real, kernel_files))
        note_kernel_file(round, denial, real);
    else if (path_beneath(real, plan->home))
        note_home_file(round, denial, path_beneath(real, plan->home));
    else if (path_beneath(real, plan->state)) {
        /* Its temporary folder was there, and is gone. */
        if (!is_granted && need != NEED_LOOK && need != NEED_FOLDER && access(real, F_OK) == 0)
            note_protected(round, need, real, "the homes of other servers are there");
    } else if (paths_cover(plan->hidden, real) ||
               (!is_granted && veto_is_credential(round->wishes->veto, real)))
        note_protected(round, need, real, "it is a place for credentials");
    else if (changes(need) && paths_cover(plan->frozen, real))
        note_protected(round, need, real, "what is written there acts outside the sandbox");
    else
        note_path(round, denial, real);
}

static void add_grants(struct arena *arena, struct strings *all, struct strings grants)
{
    FOR_EACH (grant, grants) {
        APPEND(arena, *all, *grant);
        APPEND(arena, *all, path_resolved(arena, *grant));
    }
}

static struct strings starts_of_searches(struct arena *arena, const struct learn_subject *subject)
{
    const struct launch *launch = subject->server->launch;
    const char *directory = path_resolved(arena, launch->directory ? launch->directory : ".");
    struct strings starts =
        text_split(arena, span_of(mcp_variable(launch->variables, "PATH")), ":");
    APPEND(arena, starts, directory);
    FOR_EACH (word, subject->wrapped.command) {
        const char *path = **word == '/' ? *word : path_join(arena, directory, *word);
        APPEND(arena, starts, path_dirname(arena, path_normalise(arena, path)));
    }
    return starts;
}

void wishes_add_paths(struct sandbox_wishes *wishes, const struct sandbox_plan *plan,
                      const struct server_trial *trial)
{
    struct arena *arena = wishes->veto->mask.arena;
    struct round round = {.wishes = wishes, .arena = arena, .plan = plan, .trial = trial};
    round.starts = starts_of_searches(arena, wishes->veto->subject);
    add_grants(arena, &round.readable, plan->read);
    add_grants(arena, &round.readable, plan->write);
    add_grants(arena, &round.writable, plan->write);
    FOR_EACH (denial, trial->denials.list)
        if (denial->need != NEED_CALL)
            note_denial(&round, denial);
}
