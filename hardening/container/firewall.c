#include "hardening/container/firewall.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/edit/state.h"
#include "hardening/egress/enforce.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STOPPED_PAUSE_MS = 100, RUNNING_PAUSE_MS = 2000 };

const struct egress_order *firewall_of(const struct journal *journal, const char *id)
{
    for (size_t i = journal->changes.count; i-- > 0;) {
        const struct change *change = &journal->changes.items[i];
        if (change->firewall && text_equal(change->original, id))
            return change->firewall;
        if (text_equal(change->replacement, id))
            id = change->original;
    }
    return NULL;
}

/* 1 if it runs, 0 if it is stopped or gone. */
static int find_running(struct arena *arena, const char *id, struct container *container,
                        struct error *error)
{
    if (container_inspect(arena, id, container, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    return json_integer_at(container->inspect, "State.Pid") > 0;
}

int firewall_renew(const struct journal *journal, const struct endpoint *engine, const char *id,
                   struct error *error)
{
    const struct egress_order *order = firewall_of(journal, id);
    CLEANUP(container_close) struct container container = {.engine = *engine};
    int running = order ? find_running(journal->arena, id, &container, error) : 0;
    if (running > 0 && egress_enforce(&container, order, error) < 0)
        return error_wrap(error, "its egress rules are not in force");
    return running < 0 ? -1 : 0;
}

int firewall_take_back(const struct journal *journal, struct error *error)
{
    const struct change *change = journal_latest(journal);
    CLEANUP(container_close) struct container container = {.engine = change->engine};
    int running = find_running(journal->arena, change->original, &container, error);
    if (running <= 0)
        return running;
    struct journal earlier = *journal;
    earlier.changes.count--;
    const struct egress_order *before = firewall_of(&earlier, container.id);
    if (before && egress_enforce(&container, before, error) < 0)
        return -1;
    if (before && text_equal(before->backend, change->firewall->backend))
        return 0;
    return egress_lift(&container, change->firewall->backend, error);
}

static const struct change *latest_firewall(const struct journal *journal)
{
    const struct change *latest = NULL;
    FOR_EACH (change, journal->changes)
        if (change->firewall)
            latest = change;
    return latest;
}

/* The rules pass to a new container of the name, and leave no older ones for undo to go back to. */
static int adopt(struct journal *journal, const struct container *container, struct error *error)
{
    struct change adopted = *latest_firewall(journal);
    adopted.original = container->id;
    if (egress_check_possible(container, error) < 0)
        return -1;
    size_t kept = 0;
    FOR_EACH (change, journal->changes)
        if (!change->firewall)
            journal->changes.items[kept++] = *change;
    journal->changes.items[kept] = adopted;
    journal->changes.count = kept + 1;
    return journal_save(journal, error);
}

/* One look. `*seen` is the process whose namespace has the rules, or 0. */
static int look(struct arena *arena, const char *name, json_int_t *seen, struct error *error)
{
    CLEANUP(journal_close) struct journal journal = {.lock_fd = -1};
    if (journal_open(arena, name, &journal, error) < 0)
        return -1;
    const struct change *change = latest_firewall(&journal);
    if (!change)
        return error_set(error, "%s has no rules; run 'harden egress %s'", journal.path, name);
    CLEANUP(container_close) struct container container = {.engine = change->engine};
    int running = find_running(arena, name, &container, error);
    json_int_t pid = running > 0 ? json_integer_at(container.inspect, "State.Pid") : 0;
    if (pid != 0 && pid != *seen &&
        ((!firewall_of(&journal, container.id) && adopt(&journal, &container, error) < 0) ||
         egress_enforce(&container, firewall_of(&journal, container.id), error) < 0))
        return -1;
    *seen = pid;
    return running < 0 ? -1 : 0;
}

int firewall_watch(const char *name, void (*say)(const char *text), struct error *error)
{
    if (!container_name_is_valid(name) || !journal_exists(name))
        return error_set(error, "there is no record of its rules; run 'harden egress' first");
    struct error last = {0};
    for (json_int_t seen = 0;;) {
        CLEANUP(arena_free) struct arena arena = {0};
        json_int_t before = seen;
        bool failed = look(&arena, name, &seen, error) < 0;
        if (failed && !text_equal(error->message, last.message))
            say(arena_printf(&arena, "Warning: %s", text_escape(&arena, span_of(error->message))));
        else if (!failed && seen != 0 && seen != before)
            say(arena_printf(&arena, "The rules of '%s' are in force.", name));
        last = failed ? *error : (struct error){0};
        /* It is readable once the process has ended; without one, poll only pauses. */
        AUTO_CLOSE int process = failed ? -1 : (int)syscall(SYS_pidfd_open, (pid_t)seen, 0);
        if (process < 0 || poll(&(struct pollfd){process, POLLIN, 0}, 1, RUNNING_PAUSE_MS) != 0)
            poll(NULL, 0, STOPPED_PAUSE_MS);
    }
}

const char *firewall_unit(struct arena *arena, const char *name, struct error *error)
{
    const char *state = state_folder(arena, error);
    const char *program = file_read_link(arena, AT_FDCWD, "/proc/self/exe");
    if (!state)
        return NULL;
    const char *both = arena_printf(arena, "%s%s", state, program ? program : "\n");
    if (!container_name_is_valid(name) || !text_is_printable(both) || strpbrk(both, "\"\\%$")) {
        error_set(error, "a unit cannot name the container, this program or %s", state);
        return NULL;
    }
    return arena_printf(arena,
                        "[Unit]\n"
                        "Description=Egress rules for the container %s\n"
                        "Before=docker.service podman-restart.service\n\n"
                        "[Service]\n"
                        "Environment=\"XDG_STATE_HOME=%s\"\n"
                        "ExecStart=\"%s\" egress %s --watch\n"
                        "Restart=always\n"
                        "RestartSec=1\n\n"
                        "[Install]\n"
                        "WantedBy=multi-user.target",
                        name, path_dirname(arena, state), program, name);
}

const char *firewall_advice(struct arena *arena, const char *name)
{
    return text_replace(
        arena,
        "The rules are lost when the container restarts, as at a reboot. To have them put back a "
        "moment after each start, run as root: 'harden egress NAME --unit "
        ">/etc/systemd/system/harden-egress-NAME.service && systemctl enable --now "
        "harden-egress-NAME'",
        "NAME", name);
}
