/* The instructions that harden an image once all else is in it. They end a fixed Dockerfile, and
 * are the whole of the one that builds a derivative. */
#pragma once

#include "formats/launcher_note.h"
#include "hardening/fix/repair.h"

#define LARGEST_LAUNCHER (64 * MIB)
#define UNPRIVILEGED_USER "1000:1000"

/* Each of these is in one step only, and so tells that the step is there. */
#define SUDO_STEP_MARK "s/NOPASSWD/PASSWD/g"
#define SETUID_STEP_MARK "-perm /6000 ! -name"

struct dialect {
    char escape;
    const char *newline;
    bool foreign_shell; /* SHELL names one that is not POSIX's */
};

struct recipe {
    bool installs_bubblewrap, copies_launcher;
    bool adds_account;     /* for UNPRIVILEGED_USER */
    const char *workspace; /* a folder that it is given, or NULL */
    bool closes_sudo, strips_setuid;
    struct strings setuid_files, capability_files; /* that lose those, by name */

    const char *user; /* to end with; NULL to run every step as the image's own */
    bool changes_user;
    struct strings entrypoint, command; /* each left as it is if empty */
};

/* "" if there is nothing to do. */
const char *recipe_text(struct arena *arena, const struct recipe *recipe, struct dialect dialect);

/* Adds the programs that a repair's failures name. */
void recipe_add_programs(struct arena *arena, struct recipe *recipe, const struct repair *repair);

/* Whether a working folder is one to hand to the user. */
bool is_workspace(const char *folder);

/* `entrypoint` behind harden-run. */
struct strings launched(struct arena *arena, struct strings entrypoint);

/* As a JSON array. */
const char *exec_form(struct arena *arena, struct strings words);

/* Whether it needs no quotes, in a Dockerfile or a shell. */
bool is_plain_word(const char *text);
