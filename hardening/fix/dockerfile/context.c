#include "hardening/fix/dockerfile/context.h"

#include "base/file.h"
#include "formats/credentials_files.h"
#include "formats/encoding.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_LEVELS_UP = 3, MAX_DEPTH = 3, MAX_ENTRIES = 20000, MAX_FILE_SIZE = 1024 * 1024 };

struct strings context_sources(struct arena *arena, const struct instruction *instruction)
{
    struct strings sources = {0};
    if (instruction->deferred || !text_matches(instruction->name, "ADD COPY"))
        return sources;
    FOR_EACH (flag, instruction->flags)
        if (text_starts_with(flag->text, "--from="))
            return sources;
    size_t count = instruction->is_list ? instruction->list.count : instruction->words.count;
    for (size_t i = 0; i + 1 < count; i++) {
        const char *word =
            instruction->is_list ? instruction->list.items[i] : instruction->words.items[i].text;
        const char *path = path_normalise(arena, path_join(arena, "/", word)) + 1;
        if (!text_matches(word, "<<* *://* git@* *[$\"']*"))
            APPEND(arena, sources, *path ? path : ".");
    }
    return sources;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static size_t count_present(struct arena *arena, const char *folder,
                            const struct dockerfile_survey *survey)
{
    size_t count = 0;
    FOR_EACH (instruction, survey->instructions) {
        struct strings sources = context_sources(arena, instruction);
        FOR_EACH (source, sources)
            count += exists(path_join(arena, folder, *source));
    }
    return count;
}

static const char *find_folder(struct arena *arena, const char *dockerfile,
                               const struct dockerfile_survey *survey)
{
    const char *folder = path_dirname(arena, dockerfile);
    const char *best = folder;
    size_t most = count_present(arena, folder, survey);
    for (int level = 0; level < MAX_LEVELS_UP && !exists(path_join(arena, folder, ".git"));
         level++) {
        bool named = !text_matches(path_basename(folder), ". ..");
        folder = named ? path_dirname(arena, folder) : path_join(arena, folder, "..");
        size_t count = count_present(arena, folder, survey);
        best = count > most ? folder : best;
        most = count > most ? count : most;
    }
    return best;
}

static int add_ignore_file(struct arena *arena, const char *path, struct context *context,
                           struct error *error)
{
    struct ignore_file file = {.path = path + (text_starts_with(path, "./") ? 2 : 0)};
    if (exists(path) && file_read(arena, AT_FDCWD, path, MAX_FILE_SIZE, &file.text, error) < 0)
        return -1;
    APPEND(arena, context->ignore_files, file);
    return 0;
}

int context_open(struct arena *arena, const char *dockerfile, const char *folder,
                 struct context *context, struct error *error)
{
    const char *own = arena_printf(arena, "%s.dockerignore", dockerfile);
    const char *podmans = path_join(arena, folder, ".containerignore");
    *context = (struct context){.folder = folder};
    if (exists(own))
        return add_ignore_file(arena, own, context, error);
    /* Podman prefers this one, and Docker never reads it. */
    if (exists(podmans) && add_ignore_file(arena, podmans, context, error) < 0)
        return -1;
    return add_ignore_file(arena, path_join(arena, folder, ".dockerignore"), context, error);
}

int context_find(struct arena *arena, const char *dockerfile,
                 const struct dockerfile_survey *survey, struct context *context,
                 struct error *error)
{
    return context_open(arena, dockerfile, find_folder(arena, dockerfile, survey), context, error);
}

/* Whether the pattern matches the path or a folder above it. */
static bool covers(struct strings pattern, struct strings path)
{
    bool reached[MAX_DEPTH * 8] = {true};
    size_t last = path.count < COUNT_OF(reached) ? path.count : COUNT_OF(reached) - 1;
    FOR_EACH (part, pattern) {
        if (text_equal(*part, "**")) {
            for (size_t i = 1; i <= last; i++)
                reached[i] |= reached[i - 1];
            continue;
        }
        for (size_t i = last; i > 0; i--)
            reached[i] = reached[i - 1] && fnmatch(*part, path.items[i - 1], 0) == 0;
        reached[0] = false;
    }
    return memchr(reached + 1, true, last) != NULL;
}

/* Unlike git's, each pattern starts at the top, and an exception counts within an ignored folder.
 */
static bool file_ignores(struct arena *arena, const struct ignore_file *file, const char *path)
{
    if (!file->text.data)
        return false;
    struct strings parts = text_split(arena, span_of(path), "/");
    struct strings lines = text_split(arena, encoding_to_utf8(arena, file->text), "\r\n");
    bool ignored = false;
    FOR_EACH (line, lines) {
        const char *rule = text_join(arena, text_split(arena, span_of(*line), " \t"), " ");
        const char *pattern = path_normalise(arena, path_join(arena, "/", rule + (*rule == '!')));
        if (**line != '#' && covers(text_split(arena, span_of(pattern), "/"), parts))
            ignored = *rule != '!';
    }
    return ignored;
}

enum tristate context_ignores(struct arena *arena, const struct context *context, const char *path)
{
    size_t count = 0;
    FOR_EACH (file, context->ignore_files)
        count += file_ignores(arena, file, path);
    return count == 0 || count == context->ignore_files.count ? known(count > 0) : UNKNOWN;
}

static bool holds_credential(const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct credentials found = {0};
    struct span text;
    struct error ignored;
    if (file_read(&arena, AT_FDCWD, path, MAX_FILE_SIZE, &text, &ignored) == 0)
        detect_in_file(detector, &arena, encoding_to_utf8(&arena, text), &found);
    return found.count > 0;
}

static void add_entries(struct arena *arena, const struct context *context, const char *folder,
                        const char *pattern, struct strings *paths)
{
    struct strings names = {0};
    struct error ignored;
    if (file_list(arena, AT_FDCWD, path_join(arena, context->folder, folder), MAX_ENTRIES, &names,
                  &ignored) < 0)
        return;
    FOR_EACH (name, names)
        if (paths->count < MAX_ENTRIES && fnmatch(pattern, *name, 0) == 0 &&
            !text_matches(*name, ".git node_modules .venv"))
            APPEND(arena, *paths,
                   text_equal(folder, ".") ? *name : path_join(arena, folder, *name));
}

struct strings context_env_files(struct arena *arena, const struct context *context,
                                 const char *source)
{
    struct strings paths = {0};
    struct strings found = {0};
    add_entries(arena, context, path_dirname(arena, source),
                text_equal(source, ".") ? "*" : path_basename(source), &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const char *file = path_join(arena, context->folder, path);
        struct stat status;
        if (lstat(file, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode) && path_depth(path_join(arena, "/", path)) < MAX_DEPTH)
            add_entries(arena, context, path, "*", &paths);
        else if (S_ISREG(status.st_mode) && text_matches(path_basename(path), env_files) &&
                 !text_matches(path_join(arena, "/", path), example_files) && is_plain_word(path) &&
                 context_ignores(arena, context, path) != YES && holds_credential(file))
            APPEND(arena, found, path);
    }
    return found;
}

static void append_lines(struct arena *arena, const struct ignore_file *file, struct strings lines,
                         struct edits *edits)
{
    struct span text = file->text.data ? file->text : span_of("");
    const char *newline = strstr(text.data, "\r\n") ? "\r\n" : "\n";
    bool ends_line = text.size == 0 || text.data[text.size - 1] == '\n';
    struct edit edit = {file->text.data ? EDIT_CHANGE : EDIT_CREATE, file->path, .before = text};
    APPEND(arena, edit.splices,
           {text.size, text.size,
            arena_printf(arena, "%s%s%s", ends_line ? "" : newline,
                         text_join(arena, lines, newline), newline)});
    APPEND(arena, *edits, edit);
}

void context_edit(struct arena *arena, const struct context *context, struct strings lines,
                  struct edits *edits)
{
    if (lines.count > 0)
        FOR_EACH (file, context->ignore_files)
            append_lines(arena, file, lines, edits);
}
