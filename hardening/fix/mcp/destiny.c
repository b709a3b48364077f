/* Whether a Dockerfile beside a config, or a little above it, copies it into an image; and if so,
 * the paths that it and its policy have there. */
#include "hardening/fix/mcp/config.h"

#include "base/file.h"
#include "formats/dockerfile/instructions.h"
#include "formats/launcher_note.h"
#include "formats/policy.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/dockerfile/context.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#define DOCKERFILE_NAMES "Dockerfile Containerfile Dockerfile.* *.Dockerfile"

#define AGENT_MARKS "*mcp* *claude* *codex* *gemini* *opencode* *goose* *agent* *harden-run*"

enum { FOLDERS_SEARCHED = 3, MOST_NAMES = 100000 };

struct build {
    struct arena *arena;
    struct context context;
    struct instructions instructions;
    bool is_agents;
};

bool mentions_an_agent(struct arena *arena, const char *text)
{
    return text_matches(text_lower(arena, text), AGENT_MARKS);
}

static struct strings operands_of(struct arena *arena, const struct instruction *instruction)
{
    return instruction->is_list ? instruction->list
                                : text_split(arena, span_of(instruction->rest), " \t\"");
}

/* Where one COPY puts the file, or NULL. */
static const char *copy_target(const struct build *build, const struct instruction *copy,
                               const char *directory, const char *path)
{
    struct arena *arena = build->arena;
    struct strings operands = operands_of(arena, copy);
    FOR_EACH (flag, copy->flags)
        if (text_starts_with(flag->text, "--from"))
            return NULL;
    for (size_t i = 0; i + 1 < operands.count; i++) {
        const char *written = operands.items[operands.count - 1];
        const char *target = *written == '/' ? written : path_join(arena, directory, written);
        const char *source =
            path_normalise(arena, path_join(arena, build->context.folder, operands.items[i]));
        if (text_equal(source, path) || fnmatch(source, path, FNM_PATHNAME) == 0) {
            bool into_folder = text_matches(written, "*/ . */.") || operands.count > 2 ||
                               text_equal(target, directory);
            return into_folder ? path_join(arena, target, path_basename(path)) : target;
        }
        if (build->is_agents && path_beneath(path, source))
            return path_join(arena, target, path_beneath(path, source));
    }
    return NULL;
}

static const char *path_in_image(const struct build *build, const char *path)
{
    struct arena *arena = build->arena;
    const char *relative = path_beneath(path, build->context.folder);
    const char *directory = "/";
    const char *found = NULL;
    if (!relative || context_ignores(arena, &build->context, relative) == YES)
        return NULL;
    FOR_EACH (instruction, build->instructions) {
        struct strings operands = operands_of(arena, instruction);
        if (instruction->deferred || operands.count == 0)
            continue;
        if (text_equal(instruction->name, "FROM"))
            directory = "/";
        if (text_equal(instruction->name, "WORKDIR"))
            directory = *operands.items[0] == '/' ? operands.items[0]
                                                  : path_join(arena, directory, operands.items[0]);
        const char *target = text_matches(instruction->name, "COPY ADD")
                                 ? copy_target(build, instruction, directory, path)
                                 : NULL;
        found = target ? path_normalise(arena, target) : found;
    }
    return found;
}

static bool try_build(struct config_file *file, const char *path, const char *policy)
{
    struct arena *arena = file->arena;
    struct build build = {.arena = arena};
    struct user_file text;
    struct error unreadable;
    if (user_file_read(arena, path, DOCKERFILE_MAX_SIZE, &text, &unreadable) < 0 ||
        instructions_parse(arena, text.text, &build.instructions, &unreadable) < 0 ||
        context_open(arena, path, path_dirname(arena, path), &build.context, &unreadable) < 0)
        return false;
    build.is_agents = mentions_an_agent(arena, text.text.data);
    const char *config = path_in_image(&build, file->path);
    if (!config)
        return false;
    const char *copied = path_in_image(&build, policy);
    file->destiny = (struct destiny){path, NULL, text.text, LAUNCHER_PATH, config, copied};
    return true;
}

int destiny_find(struct config_file *file, struct error *error)
{
    struct arena *arena = file->arena;
    const char *folder = path_dirname(arena, file->path);
    const char *policy = path_join(arena, folder, POLICY_FILE_NAME);
    file->destiny = (struct destiny){
        .launcher = file->patient->options->launcher, .config = file->path, .policy = policy};
    for (int level = 0; level < FOLDERS_SEARCHED; level++) {
        struct strings names = {0};
        if (file_list(arena, AT_FDCWD, folder, MOST_NAMES, &names, error) < 0)
            return level == 0 ? error_wrap(error, "its folder") : 0;
        if (destiny_find_mount(file, folder, policy))
            return 0;
        FOR_EACH (name, names)
            if (text_matches(*name, DOCKERFILE_NAMES) &&
                try_build(file, path_join(arena, folder, *name), policy))
                return 0;
        folder = path_dirname(arena, folder);
    }
    return 0;
}
