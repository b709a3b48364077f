#include "scanner/privilege/accounts.h"

#include "formats/json_values.h"
#include "scanner/declared.h"
#include "scanner/image/facts.h"

#include <string.h>

enum { MAX_ENTRIES = 20000 };

/* In the jail: one array of fields for each line. The second field may be a password's hash, so
 * only whether it is empty comes back. */
static json_t *parse_colon_file(struct arena *arena, struct span text, struct error *error)
{
    if (text_count_lines(text) > MAX_ENTRIES) {
        error_set(error, "more than the limit of %d entries", MAX_ENTRIES);
        return NULL;
    }
    json_t *entries = must_have(json_array());
    const char *end = text.data + text.size;
    for (const char *line = text.data, *next = NULL; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next : end;
        json_t *fields = must_have(json_array());
        for (char *rest = arena_copy(arena, line, strcspn(line, "\r\n"));
             rest && json_array_size(fields) < 7;) {
            const char *field = strsep(&rest, ":");
            json_array_append_new(fields,
                                  json_text(json_array_size(fields) == 1 && *field ? "x" : field));
        }
        json_array_append_new(entries, fields);
    }
    return entries;
}

static json_t *read_entries(struct scan *scan, const char *path, const char **unreadable)
{
    struct error error;
    json_t *entries =
        parser_jail_parse_path(&scan->jail, scan->root, path, parse_colon_file, &error);
    if (!entries && !root_is_absent(&error))
        *unreadable = arena_strdup(scan->arena, error.message);
    return entries;
}

static const char *field(const json_t *entry, size_t index)
{
    const char *text = json_string_value(json_array_get(entry, index));
    return text ? text : "";
}

static bool id_field(const json_t *entry, size_t index, uint32_t *id)
{
    uint64_t number = 0;
    bool valid = text_to_number(field(entry, index), 10, &number) && number < UINT32_MAX;
    *id = (uint32_t)number;
    return valid && field(entry, 0)[0] != '#';
}

struct accounts accounts_read(struct scan *scan)
{
    struct accounts accounts = {0};
    if (!root_is_open(scan->root))
        return accounts;
    struct arena *arena = scan->arena;
    json_auto_t *passwd = read_entries(scan, "/etc/passwd", &accounts.unreadable);
    json_auto_t *groups = read_entries(scan, "/etc/group", &accounts.unreadable);
    json_auto_t *shadow = read_entries(scan, "/etc/shadow", &accounts.shadow_unreadable);

    json_auto_t *without_password = must_have(json_object());
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (shadow, index, entry)
        if (json_array_size(entry) > 2 && !*field(entry, 1))
            json_object_set_new(without_password, field(entry, 0),
                                json_integer((json_int_t)index + 1));
    json_array_foreach (passwd, index, entry) {
        json_int_t shadow_line =
            json_integer_value(json_object_get(without_password, field(entry, 0)));
        struct user user = {.name = arena_strdup(arena, field(entry, 0)),
                            .home = arena_strdup(arena, field(entry, 5)),
                            .empty_password = !*field(entry, 1) || shadow_line > 0,
                            .line = index + 1,
                            .shadow_line = (size_t)shadow_line};
        if (id_field(entry, 2, &user.uid) && id_field(entry, 3, &user.gid))
            APPEND(arena, accounts.users, user);
    }
    json_array_foreach (groups, index, entry) {
        struct user_group group = {.name = arena_strdup(arena, field(entry, 0)),
                                   .members = text_split(arena, span_of(field(entry, 3)), ", "),
                                   .line = index + 1};
        if (id_field(entry, 2, &group.gid))
            APPEND(arena, accounts.groups, group);
    }
    return accounts;
}

static void record_account(struct scan *scan, const char *kind, const char *name, uint32_t id,
                           bool empty_password, const char *path, size_t line)
{
    ADD_ROW(scan->snapshot, "accounts", text_column("kind", kind), text_column("name", name),
            number_column("id", id), bool_column("empty_password", empty_password),
            text_column("origin", layer_note(scan, path)), text_column("path", path),
            number_column("line", (int64_t)line), text_column("basis", "observed"));
}

void record_accounts(struct scan *scan, const struct accounts *accounts)
{
    scan_begin_files(scan, "accounts");
    scan_begin_files(scan, "passwords");
    if (accounts->unreadable) {
        scan_doubt(scan, "accounts", "%s", accounts->unreadable);
        scan_doubt(scan, "passwords", "%s", accounts->unreadable);
    }
    if (accounts->shadow_unreadable)
        scan_doubt(scan, "passwords", "%s", accounts->shadow_unreadable);
    FOR_EACH (user, accounts->users)
        record_account(scan, "user", user->name, user->uid, user->empty_password,
                       user->shadow_line > 0 ? "/etc/shadow" : "/etc/passwd",
                       user->shadow_line > 0 ? user->shadow_line : user->line);
    FOR_EACH (group, accounts->groups)
        record_account(scan, "group", group->name, group->gid, false, "/etc/group", group->line);
}

static const struct user *find_user_named(const struct accounts *accounts, const char *name)
{
    FOR_EACH (user, accounts->users)
        if (text_equal(user->name, name))
            return user;
    return NULL;
}

static uint32_t gid_named(const struct accounts *accounts, const char *name)
{
    uint64_t number = 0;
    if (text_to_number(name, 10, &number) && number < UNRESOLVED_ID)
        return (uint32_t)number;
    FOR_EACH (group, accounts->groups)
        if (text_equal(group->name, name))
            return group->gid;
    return UNRESOLVED_ID;
}

void accounts_add_groups(struct arena *arena, const struct accounts *accounts,
                         const struct user *user, struct identity *identity)
{
    FOR_EACH (group, accounts->groups)
        if (strings_contain(group->members, user->name))
            APPEND(arena, identity->groups, (uint32_t)id_to_outside(identity->gid_map, group->gid));
}

/* As runc does it: a uid with no entry is in group 0, and a group that is named is the only one. */
void accounts_resolve_user(struct scan *scan, const struct accounts *accounts)
{
    struct identity *identity = &scan->processes.items[0].identity;
    char *group_name =
        arena_strdup(scan->arena, workload_value(&scan->workload, SETTING_USER, NULL));
    const char *name = strsep(&group_name, ":");
    uint32_t uid = identity->uid.real;
    const struct user *user = uid == NON_ROOT_ID || text_equal(name, "root")
                                  ? find_user_named(accounts, name)
                                  : accounts_find_user(accounts, uid);
    if (user || uid == NON_ROOT_ID)
        uid = user ? user->uid : UNRESOLVED_ID;
    uint32_t gid = user ? user->gid : 0;
    bool names_group = group_name && *group_name;
    if (names_group)
        gid = gid_named(accounts, group_name);
    else if (user)
        accounts_add_groups(scan->arena, accounts, user, identity);

    identity->uid = (struct ids){uid, uid, uid, uid};
    identity->gid = (struct ids){gid, gid, gid, gid};
    struct capability_sets *sets = &identity->capabilities;
    sets->permitted = sets->effective = uid == 0 ? sets->bounding : 0;
    if (uid == UNRESOLVED_ID)
        scan_doubt(scan, "escalations", "The image's user has no entry in /etc/passwd");
}

const struct user *accounts_find_user(const struct accounts *accounts, int64_t uid)
{
    FOR_EACH (user, accounts->users)
        if (user->uid == uid)
            return user;
    return NULL;
}

struct account accounts_describe(struct arena *arena, const struct accounts *accounts,
                                 const struct identity *identity)
{
    struct account account = {.uid = (uint32_t)id_to_inside(identity->uid_map, identity->uid.real)};
    const struct user *user = accounts_find_user(accounts, account.uid);
    if (user) {
        account.name = user->name;
        account.empty_password = user->empty_password;
        APPEND(arena, account.gids, user->gid);
    }
    FOR_EACH (gid, identity->groups)
        APPEND(arena, account.gids, (uint32_t)id_to_inside(identity->gid_map, *gid));
    FOR_EACH (group, accounts->groups) {
        bool listed =
            user && (user->gid == group->gid || strings_contain(group->members, user->name));
        if (listed ||
            identity_in_group(identity, (uint32_t)id_to_outside(identity->gid_map, group->gid))) {
            APPEND(arena, account.group_names, group->name);
            APPEND(arena, account.gids, group->gid);
        }
    }
    return account;
}

struct identity identity_of_user(const struct identity *like, const struct user *user)
{
    uint32_t uid = (uint32_t)id_to_outside(like->uid_map, user->uid);
    uint32_t gid = (uint32_t)id_to_outside(like->gid_map, user->gid);
    struct identity identity = *like;
    identity.uid = (struct ids){uid, uid, uid, uid};
    identity.gid = (struct ids){gid, gid, gid, gid};
    identity.groups = (struct identity){0}.groups;
    identity.capabilities = (struct capability_sets){.bounding = like->capabilities.bounding};
    return identity;
}
