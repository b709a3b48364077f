#include "scanner/neighbours/promotion.h"

#include "scanner/privilege/privilege.h"

#include <fcntl.h>
#include <stdio.h>

bool promotion_ceiling(const struct identity *from, struct identity *ceiling)
{
    *ceiling = *from;
    ceiling->capabilities.permitted |= from->capabilities.bounding;
    int64_t root = id_to_outside(from->uid_map, 0);
    if (root >= 0)
        ceiling->uid.effective = (uint32_t)root;
    return from->no_new_privs != YES &&
           (ceiling->uid.effective != from->uid.effective ||
            ceiling->capabilities.permitted != from->capabilities.permitted);
}

const struct promotion *promotion_find(struct scan *scan, const struct visitor *visitor,
                                       const struct process *process)
{
    struct promotion *promotion = visitor->promotion;
    if (promotion->known)
        return promotion;

    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(scan_close) struct scan theirs;
    scan_open(&theirs, &arena, NULL);
    theirs.running = true;
    theirs.first = theirs.main = process;
    theirs.root.fd = openat(process->fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    theirs.jail = scan->jail;
    struct accounts accounts = accounts_read(&theirs);
    struct reach reach =
        escalations_reach(escalations_find(&theirs, &accounts), &process->identity);
    scan->jail = theirs.jail;
    theirs.jail = (struct parser_jail){0};

    promotion->possible = reach.can_escalate;
    promotion->uid = reach.escalated.uid;
    promotion->capabilities = reach.escalated.capabilities;
    snprintf(promotion->means, sizeof promotion->means, "%s", reach.means ? reach.means : "");
    promotion->known = !process_has_exited(process);
    return promotion;
}
