/* The container's own users and groups, from its /etc/passwd, group and shadow. */
#pragma once

#include "scanner/privilege/sudo.h"
#include "scanner/scan.h"

struct user {
    const char *name, *home;
    uint32_t uid, gid;
    bool empty_password;
    size_t line, shadow_line; /* the second only if that has the empty password */
};

struct user_group {
    const char *name;
    uint32_t gid;
    struct strings members;
    size_t line;
};

struct accounts {
    ARRAY_OF(struct user) users;
    ARRAY_OF(struct user_group) groups;
    const char *unreadable;        /* why passwd or group could not be read, or NULL */
    const char *shadow_unreadable; /* likewise */
};

struct accounts accounts_read(struct scan *scan);

void record_accounts(struct scan *scan, const struct accounts *accounts);

/* Gives an image's declared process the ids that an engine would find for its USER. */
void accounts_resolve_user(struct scan *scan, const struct accounts *accounts);

/* Those that list the user as a member. */
void accounts_add_groups(struct arena *arena, const struct accounts *accounts,
                         const struct user *user, struct identity *identity);

/* NULL if it has no entry. */
const struct user *accounts_find_user(const struct accounts *accounts, int64_t uid);

/* As sudo sees it: with the groups of the files and those that the process has. */
struct account accounts_describe(struct arena *arena, const struct accounts *accounts,
                                 const struct identity *identity);

/* `like`, had it been started as this user, with no supplementary group. */
struct identity identity_of_user(const struct identity *like, const struct user *user);
