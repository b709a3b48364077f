#include "hardening/learn/advice.h"

#include "base/buffer.h"
#include "hardening/learn/lines.h"

#include <string.h>
#include <unistd.h>

struct page {
    struct arena *arena;
    struct buffer text;
};

static const char *finish(struct page *page)
{
    const char *text = arena_strdup(page->arena, buffer_text(&page->text));
    buffer_free(&page->text);
    return text;
}

/* One line under a server's heading. */
static PRINTF_LIKE(2) void say(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(page->arena, format, arguments);
    va_end(arguments);
    buffer_printf(&page->text, "  %s\n", text_escape(page->arena, span_of(line)));
}

static void head(struct page *page, const struct lesson *lesson, const char *verdict)
{
    buffer_printf(&page->text, "%s: %s", lesson->subject.server->label, verdict);
    if (lesson->backend && !lesson->problem)
        buffer_printf(&page->text, " (%s, %zu round%s)", lesson->backend, lesson->rounds,
                      lesson->rounds == 1 ? "" : "s");
    buffer_append_text(&page->text, "\n");
}

/* verify's guess at the cause knows nothing of sandboxes, and misleads where one is the cause. */
static void quote_failure(struct page *page, const struct server_trial *trial, bool with_guess)
{
    struct strings lines = text_split(page->arena, span_of(trial->message), "\n");
    FOR_EACH (line, lines)
        if (with_guess || !text_starts_with(*line, "likely cause: "))
            say(page, "| %s", *line);
}

static bool lacks_launcher(const struct learn_subject *subject)
{
    return text_starts_with(subject->own_launcher, "/") && access(subject->own_launcher, X_OK) < 0;
}

bool lesson_is_healthy(const struct lesson *lesson)
{
    return lesson->first.works && !lacks_launcher(&lesson->subject);
}

/* The ways in which a sandbox breaks a server that no grant mends. The first that fits is taken. */
static const char *other_way_out(const struct lesson *lesson)
{
    static const struct {
        const char *words, *way_out;
    } symptoms[] = {
        {"*ENOTCACHED* *network?was?disabled*",
         "In its sandbox it has a package cache of its own, which starts empty. Start it once "
         "without --offline, or install the package in the project."},
        {"*[Dd]enied*[/'].env* *EACCES*[/'].env*",
         "It loads the .env of its working folder, which the sandbox keeps closed. Start it in "
         "another folder, or use `backend: bwrap`."},
    };
    FOR_EACH_IN_TABLE (symptom, symptoms)
        if (!lesson->last.works && text_matches(lesson->last.message, symptom->words))
            return symptom->way_out;
    return NULL;
}

static void add_remarks(struct page *page, const struct lesson *lesson)
{
    const struct learn_subject *subject = &lesson->subject;
    if (other_way_out(lesson))
        say(page, "%s", other_way_out(lesson));
    FOR_EACH (warning, lesson->warnings)
        say(page, "warning: %s", *warning);
    if (lacks_launcher(subject))
        say(page, "warning: its entry names %s, which cannot be run; run `harden wrap` again",
            subject->own_launcher);
    if (lesson->rounds == 0)
        return;
    if (!subject->own_launcher)
        say(page, "note: it was wrapped for this run alone; `harden wrap` does it in the config");
    if (!subject->reads_policy)
        say(page, "note: its entry has no --policy; `harden wrap` adds one");
    if (subject->server->policy->calls.count == 0 && lesson->last.works)
        say(page, "note: it has no check, and listing its tools proves little; name real calls "
                  "under `checks:` in the policy");
}

static const char *summarise(const struct lesson *lesson)
{
    if (allowance_count(lesson->needs) == 0)
        return lesson->last.works ? "works, and needs no path or host" : "FAILS";
    if (!lesson->needs_were_tried)
        return lesson->last.works ? "works, and asks for more; the proposal was not tried"
                                  : "FAILS; the proposal was not tried, and more may be missing";
    if (!lesson->last.works)
        return "FAILS, with the proposal too";
    return lesson->first.works ? "works, with the proposal or without" : "works with the proposal";
}

const char *advice_summary(struct arena *arena, const struct lesson *lesson)
{
    struct page page = {.arena = arena};
    if (lesson->skipped)
        head(&page, lesson, arena_printf(arena, "skipped: %s", lesson->skipped));
    else if (lesson->problem)
        head(&page, lesson, arena_printf(arena, "CANNOT START: %s", lesson->problem));
    else
        head(&page, lesson, summarise(lesson));
    if (lesson->rounds > 0 && !lesson->problem && !lesson->last.works)
        quote_failure(&page, &lesson->last, false);
    if (lesson->variables.count > 0)
        say(&page, "note: `env` is proposed from its error text, and was not tried");
    if (lesson->calls.count > 0)
        say(&page,
            "warning: the filter refused it system calls; not granted: `calls: [%s]` would "
            "weaken the sandbox",
            text_join(arena, lesson->calls, ", "));
    add_remarks(&page, lesson);
    return finish(&page);
}

/* Two projects of one config may each have a server of that name, which share a policy's entry. */
static struct lesson merge_namesakes(struct arena *arena, struct lessons lessons,
                                     const struct lesson *first)
{
    struct lesson merged = {.subject = first->subject};
    FOR_EACH (lesson, lessons) {
        if (!text_equal(lesson->subject.server->launch->name, first->subject.server->launch->name))
            continue;
        if (lesson < first && lesson->rounds > 0)
            return (struct lesson){.subject = first->subject};
        const struct strings from[] = {lesson->needs.read, lesson->needs.write,
                                       lesson->needs.egress, lesson->variables};
        struct strings *to[] = {&merged.needs.read, &merged.needs.write, &merged.needs.egress,
                                &merged.variables};
        for (size_t i = 0; i < COUNT_OF(from); i++)
            strings_add_each_once(arena, to[i], from[i]);
    }
    return merged;
}

const char *advice_proposal(struct arena *arena, struct lessons lessons)
{
    struct page page = {.arena = arena};
    const char *last_file = NULL;
    FOR_EACH (lesson, lessons) {
        struct lesson merged = merge_namesakes(arena, lessons, lesson);
        struct policy_lines lines = policy_lines_of(arena, &merged);
        if (lesson->rounds == 0 || lines.count == 0)
            continue;
        if (!text_equal(last_file, lesson->subject.policy_path))
            say(&page, "# For %s. Each line takes the place of the one with its key.",
                policy_quote(arena, text_escape(arena, span_of(lesson->subject.policy_path))));
        last_file = lesson->subject.policy_path;
        say(&page, "%s:", lines.server);
        FOR_EACH (line, lines)
            say(&page, "  %s", line->text);
    }
    return arena_printf(arena, "version: 1\nservers:%s\n%s", last_file ? "" : " {}", finish(&page));
}

static void show_lines(struct page *page, const struct lesson *lesson, struct policy_lines lines)
{
    static const char *const remarks[] = {
        [LINE_GRANT] = "",
        [LINE_VARIABLE] = " # its error names this; not tried",
        [LINE_WEAKENS] = " # this weakens the sandbox; not tried",
    };
    const char *file = lesson->subject.policy_path;
    if (lines.server_line > 0)
        say(page, "In %s, under %s (line %zu), put:", file, lines.server, lines.server_line);
    else if (lines.has_file)
        say(page, "In %s, under servers, put:", file);
    else
        say(page, "Create %s with:", file);
    if (!lines.has_file)
        say(page, "  servers:");
    const char *indent = lines.has_file ? "" : "  ";
    if (lines.server_line == 0)
        say(page, "%s  %s:", indent, lines.server);
    FOR_EACH (line, lines)
        say(page, "%s    %s%s%s", indent, line->text, remarks[line->kind],
            line->replaces ? arena_printf(page->arena, " # in place of line %zu", line->replaces)
                           : "");
}

static void prescribe(struct page *page, const struct lesson *lesson)
{
    struct lesson needed = *lesson;
    if (lesson->last.works)
        needed.calls = (struct strings){0};
    struct policy_lines lines = policy_lines_of(page->arena, &needed);
    bool is_blameless = lines.count == 0 && lesson->warnings.count == 0 && !other_way_out(lesson);
    quote_failure(page, &lesson->first, is_blameless);
    if (is_blameless)
        say(page, "The sandbox does not seem to be the cause: it denied no path, host or system "
                  "call that the server could use without it.");
    else if (lines.count > 0)
        show_lines(page, lesson, lines);
    else if (!other_way_out(lesson))
        say(page, "No line is proposed. What follows may be the cause; if you mean the server to "
                  "have it, add it by hand.");
    if (allowance_count(lesson->needs) == 0)
        return;
    if (!lesson->needs_were_tried) {
        say(page, "That was not tried, and one refusal can hide the next.");
    } else if (lesson->last.works) {
        say(page, "Confirmed: with that, it works.");
    } else {
        say(page, "With those paths and hosts it still fails, so they are not the whole cause:");
        quote_failure(page, &lesson->last, true);
    }
}

const char *advice_diagnosis(struct arena *arena, const struct lesson *lesson)
{
    struct page page = {.arena = arena};
    if (lesson->skipped) {
        head(&page, lesson, arena_printf(arena, "skipped: %s", lesson->skipped));
    } else if (lesson->problem) {
        head(&page, lesson, "CANNOT START");
        say(&page, "| %s", lesson->problem);
        if (lesson->accepted.count > 0)
            show_lines(&page, lesson, policy_lines_of(arena, lesson));
    } else if (lesson->first.works) {
        head(&page, lesson, lesson_is_healthy(lesson) ? "works in its sandbox" : "CANNOT START");
    } else {
        head(&page, lesson, "FAILS");
        prescribe(&page, lesson);
    }
    add_remarks(&page, lesson);
    return finish(&page);
}
