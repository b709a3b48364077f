/* The target for the text files that describe a container's processes: status, stat, cgroup,
 * environ and net/tcp in /proc, and its passwd, group and shadow. The input is each of them. */
#include "tests/fuzz/targets.h"

#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/egress/listeners.h"
#include "scanner/privilege/accounts.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>

/* No descriptor has this number. Every file below it has the text `served`. */
enum { MADE_UP_FOLDER = INT_MAX };
static struct span served;

__typeof__(file_read) real_file_read __asm__("__real_file_read");
STAND_IN(file_read);
int stand_in_file_read(struct arena *arena, int directory_fd, const char *path, size_t limit,
                       struct span *content, struct error *error)
{
    if (directory_fd != MADE_UP_FOLDER)
        return real_file_read(arena, directory_fd, path, limit, content, error);
    *content = (struct span){arena_copy(arena, served.data, served.size), served.size};
    return 0;
}

STAND_IN(parser_jail_parse_path);
json_t *stand_in_parser_jail_parse_path(struct parser_jail *jail, struct root root,
                                        const char *path, file_parser parse, struct error *error)
{
    (void)jail;
    (void)root;
    (void)path;
    CLEANUP(arena_free) struct arena arena = {0};
    return parse(&arena, served, error);
}

static void check_process(struct arena *arena)
{
    struct process process = {.fd = MADE_UP_FOLDER, .pid = 1};
    struct error error;
    if (process_parse_status(arena, served, &process, &error) == 0)
        REQUIRE(!strchr(process.name, '\n') && process.nested_pids.count > 0);
    process_stat(MADE_UP_FOLDER);
    REQUIRE(process_read_strings(arena, &process, "environ", &process.environment, &error) == 0);
    FOR_EACH (entry, process.environment)
        REQUIRE(**entry);
    process_variable(&process, "HOME");
}

/* A process chooses its own name, and stat shows it as it is. */
static void check_name_forges_nothing(struct arena *arena, const char *name)
{
    served = span_of(
        arena_printf(arena, "9 (%.15s) S 7 9 9 0 -1 256 0 0 0 0 0 0 0 0 20 0 1 0 55 0\n", name));
    struct process_stat stat = process_stat(MADE_UP_FOLDER);
    REQUIRE(stat.parent == 7 && stat.flags == 256 && stat.started == 55);
    REQUIRE(strncmp(stat.name, name, sizeof stat.name - 1) == 0);
}

static void check_cgroups(struct arena *arena)
{
    const char *id = cgroup_container_id(arena, MADE_UP_FOLDER);
    bool has_nul = strlen(served.data) < served.size;
    REQUIRE(!id || has_nul || cgroup_of_container(arena, MADE_UP_FOLDER, id));
    cgroup_path(arena, MADE_UP_FOLDER, "memory");
    const char *path = cgroup_path(arena, MADE_UP_FOLDER, "");
    REQUIRE(!path || !strchr(path, '\n'));
}

static void check_accounts(struct arena *arena)
{
    struct scan scan = {.arena = arena, .root = root_at(MADE_UP_FOLDER)};
    struct accounts accounts = accounts_read(&scan);
    FOR_EACH (user, accounts.users)
        REQUIRE(accounts_find_user(&accounts, user->uid) && !strpbrk(user->name, ":\n") &&
                user->line <= text_count_lines(served) + 1);
}

void fuzz_proc(struct arena *arena, struct span input)
{
    served = input;
    check_process(arena);
    check_cgroups(arena);
    check_accounts(arena);
    check_name_forges_nothing(arena, input.data);

    struct listener listener = {0};
    uint64_t state;
    if (listener_parse(input.data, AF_INET, &listener, &state) ||
        listener_parse(input.data, AF_INET6, &listener, &state))
        REQUIRE(listener_takes(&listener, listener.address));
}
