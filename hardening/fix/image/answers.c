#include "hardening/fix/image/answers.h"

struct repair *repair_for(struct arena *arena, struct repairs *repairs, const char *remedy)
{
    struct repair *repair = repairs_find(*repairs, remedy);
    if (repair)
        return repair;
    struct repair *blank = arena_alloc(arena, sizeof *blank);
    blank->remedy = remedy;
    return blank;
}

struct strings repair_failing_paths(struct arena *arena, const struct repair *repair)
{
    struct strings paths = {0};
    FOR_EACH (result, repair->results)
        if (result->status == STATUS_FAIL)
            strings_add_once(arena, &paths, result->path);
    return paths;
}

void answer_setuid(struct arena *arena, struct repair *repair, size_t count, struct strings unusual)
{
    if (count == 0)
        return;
    repair->summary = "Take setuid and setgid bits and file capabilities off programs";
    if (unusual.count > 0)
        repair->risk =
            arena_printf(arena, "These may need them: %.300s", text_join(arena, unusual, ", "));
}

void answer_sudo(struct repair *repair)
{
    repair->summary = "Close sudo to all but root";
    repair->risk = "whatever calls sudo in the container fails";
}

bool is_sudo(const char *path)
{
    return text_starts_with(path_basename(path), "sudo");
}
