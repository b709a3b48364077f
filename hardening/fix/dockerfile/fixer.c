/* The fixer for Dockerfiles. Credentials go from where they stand; all else is added at the end of
 * the last stage, where no later step can undo it. */
#include "base/buffer.h"
#include "base/file.h"
#include "formats/wrapped_command.h"
#include "hardening/fix/dockerfile/baked.h"
#include "hardening/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct chart {
    struct arena *arena;
    const struct fix_options *options;
    struct dockerfile_survey survey;
    struct context context;
    struct baked baked;
    bool needs_launcher, sets_entrypoint;
};

static const char NO_SHELL[] = "the image has no shell to do that with; change the step itself";

/* What a step that needs root and the usual tools may meet, or NULL. */
static const char *risk_of_step(const struct chart *chart)
{
    if (chart->survey.user_may_differ)
        return "its USER is said again at the end, where the variable in it may have another value";
    if (chart->survey.has_tools)
        return NULL;
    return arena_printf(chart->arena,
                        "the build fails unless the base image %s has sh, find and sed%s",
                        chart->survey.base, chart->survey.user ? "" : ", and starts as root");
}

static void examine_user(struct chart *chart, struct repair *repair)
{
    const struct dockerfile_survey *survey = &chart->survey;
    if (!repair->failing)
        return;
    repair->summary = arena_printf(chart->arena, "Run as the user %s",
                                   survey->other_user ? survey->other_user : UNPRIVILEGED_USER);
    repair->risk = survey->entrypoint.count > 0 && survey->own_entrypoint
                       ? "an entrypoint that prepares things as root fails, and so does writing to "
                         "root's files and volumes"
                       : "root's files and volumes can no longer be written, nor /root be read";
}

/* Whether a step that takes privileges away is called for. The base image may bring what the file
 * does not show, so it is unless it is there. */
static bool lacks_step(const struct chart *chart, struct repair *repair, const char *mark)
{
    const struct setting *step = survey_find(&chart->survey, "RUN", mark);
    bool undone = false;
    FOR_EACH (result, repair->results)
        undone |= step && result->status == STATUS_FAIL && (size_t)result->line > step->line;
    bool lacks = chart->survey.has_shell != NO && (!step || undone);
    if (!lacks && repair->failing)
        repair->obstacle = step ? "the step that would do it is there already; change the step "
                                  "that the finding names"
                                : NO_SHELL;
    return lacks;
}

static void examine_sudo(struct chart *chart, struct repair *repair)
{
    if (!lacks_step(chart, repair, SUDO_STEP_MARK))
        return;
    repair->summary = "Close sudo to all but root";
    bool wanted = repair->failing ||
                  survey_find(&chart->survey, "RUN COPY CMD ENTRYPOINT", "sudo") ||
                  strstr(chart->survey.base, "devcontainer");
    repair->risk = wanted ? "whatever calls sudo in the container fails" : risk_of_step(chart);
}

static void examine_setuid(struct chart *chart, struct repair *repair)
{
    if (!lacks_step(chart, repair, SETUID_STEP_MARK))
        return;
    repair->summary = "Take the setuid and setgid bits off programs";
    repair->risk = repair->failing ? "A program that the build gives privileges may need them"
                                   : risk_of_step(chart);
}

static bool is_another_file(const char *path, const char *launcher)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span theirs;
    struct span ours;
    struct error error;
    if (file_read(&arena, AT_FDCWD, path, LARGEST_LAUNCHER, &theirs, &error) < 0)
        return error.code != ENOENT;
    return file_read(&arena, AT_FDCWD, launcher, LARGEST_LAUNCHER, &ours, &error) < 0 ||
           ours.size != theirs.size || memcmp(ours.data, theirs.data, ours.size) != 0;
}

static const char *launcher_copy(const struct chart *chart)
{
    const char *path = path_join(chart->arena, chart->context.folder, LAUNCHER_NAME);
    return path + (text_starts_with(path, "./") ? 2 : 0);
}

static const char *why_entrypoint_stays(const struct chart *chart)
{
    const struct dockerfile_survey *survey = &chart->survey;
    if (!survey->knows_entrypoint || !survey->knows_command)
        return arena_printf(chart->arena,
                            "harden-run is not made the entrypoint, since the file does not show "
                            "the %s of the base image %s. Write that into it%s, or fix the built "
                            "image",
                            survey->knows_entrypoint ? "CMD" : "ENTRYPOINT", survey->base,
                            survey->knows_entrypoint ? "" : " (ENTRYPOINT [] for none)");
    if (survey->entrypoint.count + survey->command.count == 0)
        return "harden-run is not made the entrypoint, since the image has no command";
    return NULL;
}

static void examine_sandbox(struct chart *chart, struct repair *repair)
{
    const struct dockerfile_survey *survey = &chart->survey;
    if (names_launcher(survey->entrypoint))
        return;
    const char *why_not = why_entrypoint_stays(chart);
    chart->sets_entrypoint = !why_not;
    chart->needs_launcher = !survey_find(survey, "COPY ADD", LAUNCHER_PATH);
    if (!chart->needs_launcher)
        repair->obstacle = why_not;
    else if (!chart->options->launcher)
        repair->obstacle = "harden-run is not installed on this machine";
    else if (is_another_file(launcher_copy(chart), chart->options->launcher))
        repair->obstacle = arena_printf(chart->arena, "%s is there, and is not this machine's",
                                        launcher_copy(chart));
    if (repair->obstacle) {
        repair->summary = "Make harden-run the entrypoint";
        return;
    }
    bool shell = survey->has_shell != NO;
    repair->summary =
        arena_printf(chart->arena, "Install harden-run%s%s", why_not ? "" : " as the entrypoint",
                     shell ? ", with bubblewrap" : "");
    repair->risk = why_not ? "the build needs root, and may have to fetch bubblewrap"
                           : "the command loses every capability and cannot gain privileges, so "
                             "gosu, su and sudo fail; the build may have to fetch bubblewrap";
    repair->advice = arena_printf(
        chart->arena, "Build from the folder with %s, which is for this machine's processor%s%s%s",
        launcher_copy(chart),
        shell ? "" : ". With no shell to install bubblewrap, sandboxes will need Landlock",
        why_not ? ". " : "", why_not ? why_not : "");
}

static const char *secret_path(const struct chart *chart, const struct baked_secret *secret)
{
    return path_join(chart->arena, chart->options->secrets_folder, secret->id);
}

static const char *advise_on_secrets(const struct chart *chart)
{
    struct arena *arena = chart->arena;
    CLEANUP(buffer_free) struct buffer text = {0};
    FOR_EACH (secret, chart->baked.secrets) {
        const char *path = shell_word(arena, secret_path(chart, secret));
        if (secret->for_build)
            buffer_printf(&text, "Build with --secret id=%s,src=%s. ", secret->id, path);
        FOR_EACH (variable, secret->variables)
            buffer_printf(&text, "Start it as %s=\"$(cat %s)\" docker run -e %s. ", *variable, path,
                          *variable);
        if (!secret->for_build && secret->variables.count == 0)
            buffer_printf(&text, "%s is kept in %s. ", secret->id, path);
    }
    FOR_EACH (file, chart->baked.env_files)
        buffer_printf(&text, "Start it with --env-file %s. ", *file);
    FOR_EACH (reason, chart->baked.left)
        buffer_printf(&text, "One is left, since %s. ", *reason);
    return arena_printf(arena,
                        "%sRotate each value: git's history and earlier images still have it",
                        buffer_text(&text));
}

static void examine_secrets(struct chart *chart, struct repair *repair)
{
    const struct baked *baked = &chart->baked;
    repair->summary = repair->failing ? "Keep credentials out of the image" : NULL;
    struct strings names = {0};
    FOR_EACH (secret, baked->secrets)
        APPEND(chart->arena, names, secret->id);
    FOR_EACH (file, baked->env_files)
        APPEND(chart->arena, names, *file);
    if (names.count > 0) {
        repair->summary = arena_printf(chart->arena, "Keep %s out of the image",
                                       text_join(chart->arena, names, ", "));
        repair->risk = "the build or the container must then be given each value";
        repair->advice = advise_on_secrets(chart);
    } else if (baked->left.count > 0) {
        repair->obstacle = arena_printf(chart->arena, "A credential is left, since %s",
                                        text_join(chart->arena, baked->left, "; "));
    } else if (repair->failing) {
        repair->obstacle = "the credential is in a form that cannot be moved as it is";
    }
}

static const struct {
    const char *remedy;
    void (*examine)(struct chart *chart, struct repair *repair);
} examiners[] = {
    {"non-root-user", examine_user}, {"no-sudo", examine_sudo},    {"no-setuid", examine_setuid},
    {"sandbox", examine_sandbox},    {"secrets", examine_secrets},
};

/* Whatever was added would become part of the last instruction. */
static int check_ending(struct arena *arena, const struct dockerfile_survey *survey,
                        struct error *error)
{
    struct instructions longer;
    if (instructions_parse(arena, span_of(arena_printf(arena, "%s\nUSER 0", survey->text.data)),
                           &longer, error) < 0)
        return -1;
    if (longer.count == survey->instructions.count)
        return error_set(error, "line %zu: the last instruction ends in a %c, but nothing follows",
                         longer.items[longer.count - 1].line, survey->dialect.escape);
    return 0;
}

static int examine(struct arena *arena, struct patient *patient, struct error *error)
{
    struct chart *chart = patient->detail = arena_alloc(arena, sizeof *chart);
    *chart = (struct chart){arena, .options = patient->options};
    if (survey_read(arena, patient->text, &chart->survey, error) < 0 ||
        check_ending(arena, &chart->survey, error) < 0 ||
        context_find(arena, patient->path, &chart->survey, &chart->context, error) < 0)
        return -1;
    if (chart->survey.is_windows)
        return error_set(error, "line %zu: only images for Linux can be fixed",
                         chart->survey.stage_line);
    chart->baked =
        baked_find(arena, &chart->survey, &chart->context, patient->options->secrets_folder);
    FOR_EACH (repair, patient->repairs)
        FOR_EACH_IN_TABLE (examiner, examiners)
            if (text_equal(repair->remedy, examiner->remedy))
                examiner->examine(chart, repair);
    return 0;
}

static struct recipe recipe_of(struct arena *arena, const struct patient *patient)
{
    const struct chart *chart = patient->detail;
    const struct dockerfile_survey *survey = &chart->survey;
    struct recipe recipe = {.user = survey->user,
                            .closes_sudo = repairs_any_chosen(patient->repairs, "no-sudo"),
                            .strips_setuid = repairs_any_chosen(patient->repairs, "no-setuid")};
    FOR_EACH (repair, patient->repairs)
        if (repair->chosen && text_matches(repair->remedy, "no-sudo no-setuid"))
            recipe_add_programs(arena, &recipe, repair);
    if (repairs_any_chosen(patient->repairs, "non-root-user")) {
        recipe.user = survey->other_user ? survey->other_user : UNPRIVILEGED_USER;
        recipe.changes_user = true;
        recipe.adds_account = !survey->other_user && survey->has_shell != NO;
        recipe.workspace = is_workspace(survey->directory) ? survey->directory : NULL;
    }
    if (!repairs_any_chosen(patient->repairs, "sandbox"))
        return recipe;
    recipe.copies_launcher = chart->needs_launcher;
    recipe.installs_bubblewrap = chart->needs_launcher && survey->has_shell != NO;
    if (chart->sets_entrypoint && !survey->own_entrypoint) {
        recipe.entrypoint = launched(arena, survey->entrypoint);
        recipe.command = survey->inherits_command ? survey->command : (struct strings){0};
    }
    return recipe;
}

static struct splices splices_of(struct arena *arena, const struct patient *patient)
{
    const struct chart *chart = patient->detail;
    const struct dockerfile_survey *survey = &chart->survey;
    const char *newline = survey->dialect.newline;
    const struct instruction *entrypoint = survey->own_entrypoint;
    struct splices splices = {0};
    if (repairs_any_chosen(patient->repairs, "secrets"))
        FOR_EACH (splice, chart->baked.splices)
            APPEND(arena, splices, *splice);
    if (repairs_any_chosen(patient->repairs, "sandbox") && chart->sets_entrypoint && entrypoint)
        APPEND(arena, splices,
               {entrypoint->start, entrypoint->end,
                arena_printf(arena, "ENTRYPOINT %s%s",
                             exec_form(arena, launched(arena, survey->entrypoint)), newline)});
    bool ends_line = survey->text.data[survey->text.size - 1] == '\n';
    FOR_EACH (splice, splices)
        ends_line |= splice->end == survey->text.size && text_ends_with(splice->text, "\n");
    struct recipe recipe = recipe_of(arena, patient);
    const char *ending = recipe_text(arena, &recipe, survey->dialect);
    if (*ending)
        APPEND(arena, splices,
               {survey->text.size, survey->text.size,
                arena_printf(arena, "%s%s# Hardening. Keep this last in the stage.%s%s",
                             ends_line ? "" : newline, newline, newline, ending)});
    FOR_EACH (splice, splices) {
        splice->start += survey->mark_size;
        splice->end += survey->mark_size;
    }
    return splices;
}

static int edit(struct arena *arena, const struct patient *patient, struct edits *edits,
                struct error *error)
{
    (void)error;
    const struct chart *chart = patient->detail;
    struct splices splices = splices_of(arena, patient);
    if (splices.count > 0)
        APPEND(arena, *edits,
               {EDIT_CHANGE, patient->path, patient->text, splices, .hidden = chart->baked.hidden});
    struct strings ignored = {0};
    if (repairs_any_chosen(patient->repairs, "secrets")) {
        FOR_EACH (secret, chart->baked.secrets)
            APPEND(arena, *edits,
                   edit_of_new_file(arena, EDIT_SECRET, secret_path(chart, secret), secret->value));
        FOR_EACH (file, chart->baked.env_files)
            APPEND(arena, ignored, *file);
    }
    if (repairs_any_chosen(patient->repairs, "sandbox") && chart->needs_launcher) {
        APPEND(arena, *edits,
               {EDIT_COPY, launcher_copy(chart), .source = chart->options->launcher});
        if (context_ignores(arena, &chart->context, LAUNCHER_NAME) != NO)
            APPEND(arena, ignored, "!" LAUNCHER_NAME);
    }
    context_edit(arena, &chart->context, ignored, edits);
    return 0;
}

static bool same_words(struct arena *arena, struct strings a, struct strings b)
{
    return text_equal(exec_form(arena, a), exec_form(arena, b));
}

/* The image must start what it started before. */
static int check(struct arena *arena, const struct patient *patient, struct edits edits,
                 struct error *error)
{
    const struct chart *chart = patient->detail;
    struct strings entrypoint = chart->survey.entrypoint;
    if (repairs_any_chosen(patient->repairs, "sandbox") && chart->sets_entrypoint)
        entrypoint = launched(arena, entrypoint);
    FOR_EACH (change, edits) {
        struct span text;
        struct dockerfile_survey after;
        if (!text_equal(change->path, patient->path))
            continue;
        if (splices_apply(arena, change->before, change->splices, &text, error) < 0 ||
            survey_read(arena, text, &after, error) < 0)
            return -1;
        if (!same_words(arena, after.entrypoint, entrypoint) ||
            !same_words(arena, after.command, chart->survey.command))
            return error_set(error, "line %zu: the edit would change the image's command",
                             chart->survey.stage_line);
    }
    return 0;
}

const struct fixer dockerfile_fixer = {"dockerfile", examine, edit, check};
