#include "hardening/container/residents.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "formats/proxy_orders.h"
#include "hardening/verify/census.h"
#include "scanner/members.h"
#include "scanner/runtime.h"

#include <unistd.h>

enum { STARTUP_SECONDS = 30 };

static const char starters[] = "init *-init tini* catatonit su sudo runuser sh bash dash *.sh";

struct residents residents_find(struct arena *arena, const struct container *container)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct residents residents = {0};
    struct census_entry first;
    pid_t pid = (pid_t)json_integer_at(container->inspect, "State.Pid");
    AUTO_CLOSE int fd = census_open(&scratch, pid);
    if (fd < 0 || !process_is_of_container(fd, container->id) || !census_read(&scratch, fd, &first))
        return residents;

    uint64_t latest = first.started + STARTUP_SECONDS * (uint64_t)sysconf(_SC_CLK_TCK);
    struct strings users = {0};
    const char *proxy_user = NULL;
    struct census census = census_take(&scratch);
    FOR_EACH (entry, census) {
        CLEANUP(process_close) struct process process = {.fd = -1};
        struct error ignored;
        if (entry->session != first.session || entry->started > latest ||
            process_open(&scratch, entry->pid, &process, &ignored) < 0 ||
            process_read(&scratch, &process, &ignored) < 0)
            continue;
        if (runtime_of_process(&process) != RUNTIME_NATIVE)
            return (struct residents){0};
        const struct identity *identity = &process.identity;
        long long uid = id_to_inside(identity->uid_map, identity->uid.effective);
        long long gid = id_to_inside(identity->gid_map, identity->gid.effective);
        const char *name = text_escape(&scratch, span_of(process.name));
        strings_add_once(arena, &residents.names, arena_printf(arena, "%s (uid %lld)", name, uid));
        const char *user = arena_printf(arena, "%lld:%lld", uid, gid);
        if (text_equal(name, PROXY_PROGRAM))
            proxy_user = user;
        else if (uid != 0 || !text_matches(name, starters))
            strings_add_once(arena, &users, user);
    }
    if (proxy_user && users.count == 0)
        APPEND(arena, users, proxy_user);
    if (users.count == 1 && !text_starts_with(users.items[0], "0:"))
        residents.user = users.items[0];
    residents.proxy_apart = residents.user && proxy_user && !text_equal(proxy_user, residents.user);
    return residents;
}
