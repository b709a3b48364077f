/* Fixes an MCP client's config: servers wrapped, secrets moved to files, packages pinned. */
#include "formats/encoding.h"
#include "formats/policy.h"
#include "formats/wrapped_command.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/mcp/config.h"
#include "hardening/wrap/entry.h"
#include "hardening/wrap/places.h"

#include <string.h>
#include <unistd.h>

#define SANDBOX_RISK                                                                               \
    "a wrapped server gets only the files and hosts that its profile and its policy grant; "       \
    "'harden learn' proposes the rest"

struct exam {
    struct config_file file;
    struct wrap_request request; /* without choices */
    const char *policy;          /* its place on this machine */
    bool *exposed;               /* for each server: the sandbox's repair wraps it */
    struct rewrites secrets, pins;
};

static bool is_wrapped(struct arena *arena, const struct mcp_server_entry *entry)
{
    return names_launcher(mcp_entry_words(arena, entry));
}

static const char *sentence_of(struct arena *arena, const char *lead, struct strings items)
{
    return items.count > 0 ? arena_printf(arena, "%s%s", lead, text_join(arena, items, "; "))
                           : NULL;
}

/* `exposed` and `secrets` may each be NULL. */
static int wrap_chosen(struct arena *arena, const struct exam *exam, const bool *exposed,
                       const struct rewrites *secrets, struct wrap_result *result,
                       struct error *error)
{
    const struct destiny *destiny = &exam->file.destiny;
    size_t count = exam->file.config.servers.count;
    struct wrap_choice *choices = arena_alloc(arena, (count + 1) * sizeof *choices);
    bool any = false;
    for (size_t i = 0; exposed && i < count; i++)
        any |= choices[i].wraps = exposed[i];
    for (size_t i = 0; secrets && i < secrets->count; i++) {
        const struct rewrite *secret = &secrets->items[i];
        if (!secret->stored)
            continue;
        any = choices[secret->server].wraps = true;
        APPEND(arena, choices[secret->server].stored, secret->stored);
    }
    *result = (struct wrap_result){0};
    if (!any)
        return 0;
    if (!destiny->carrier && access(destiny->launcher, X_OK) < 0)
        return error_set(error, LAUNCHER_NAME " is not installed beside mcpaudit");
    if (strchr(destiny->config, '$') && destiny->carrier)
        return error_set(error, "a variable decides where %s puts it; use 'harden wrap -' there",
                         path_basename(destiny->carrier));
    FOR_EACH (entry, exam->file.config.servers)
        if (destiny->carrier && choices[entry - exam->file.config.servers.items].wraps &&
            text_starts_with(entry->environment_file, "/"))
            return error_set(
                error, "line %zu: its envFile is a path in the container; use 'harden wrap' there",
                entry->line);
    struct wrap_request request = exam->request;
    request.choices = choices;
    bool missing = false;
    if (wrap_text(arena, &request, exam->file.patient->text, result, error) < 0)
        return -1;
    return result->uses_policy && request.policy
               ? wrap_policy_check(arena, exam->policy, &missing, error)
               : 0;
}

static bool fails_for(struct arena *arena, const struct repair *repair, const char *server)
{
    FOR_EACH (result, repair->results)
        if (result->status == STATUS_FAIL &&
            text_equal(result->subject, text_escape(arena, span_of(server))))
            return true;
    return false;
}

static void answer_sandbox(struct arena *arena, struct exam *exam, struct repair *repair)
{
    const struct destiny *destiny = &exam->file.destiny;
    size_t count = 0;
    FOR_EACH (entry, exam->file.config.servers) {
        bool wraps = entry->command.count > 0 && !entry->disabled && !is_wrapped(arena, entry) &&
                     fails_for(arena, repair, entry->name);
        exam->exposed[entry - exam->file.config.servers.items] = wraps;
        count += wraps;
    }
    struct wrap_result result;
    struct error error;
    repair->spares_waived = true;
    if (count == 0) {
        repair->obstacle =
            repair->failing ? "it is wrapped already; mend what the finding names" : NULL;
        return;
    }
    repair->summary = arena_printf(arena, "Start %zu server%s through %s", count,
                                   count == 1 ? "" : "s", destiny->launcher);
    if (destiny->service)
        repair->summary = arena_printf(arena, "%s in the service '%s', which has this file as %s",
                                       repair->summary, destiny->service, destiny->config);
    repair->risk = destiny->carrier ? SANDBOX_RISK ". The image must have " LAUNCHER_NAME
                                                   ", which the fix of its Dockerfile adds"
                                    : SANDBOX_RISK;
    repair->advice = destiny->carrier ? "Build the image again" : "Restart the client";
    if (wrap_chosen(arena, exam, exam->exposed, NULL, &result, &error) < 0)
        repair->obstacle = arena_strdup(arena, error.message);
    FOR_EACH (note, result.notes)
        repair->advice = arena_printf(arena, "%s; %s", repair->advice, *note);
}

static const char *risk_of_secrets(struct arena *arena, const struct exam *exam)
{
    struct strings risks = {0};
    FOR_EACH (secret, exam->secrets) {
        if (secret->stored && !is_wrapped(arena, &exam->file.config.servers.items[secret->server]))
            strings_add_once(arena, &risks,
                             LAUNCHER_NAME " hands the value over, and " SANDBOX_RISK);
        if (secret->member)
            strings_add_once(arena, &risks,
                             "the header comes from a headersHelper, which only Claude Code runs, "
                             "and in a project only once that is trusted");
    }
    return sentence_of(arena, "", risks);
}

static void answer_secrets(struct arena *arena, struct exam *exam, struct repair *repair)
{
    struct rewrites *secrets = &exam->secrets;
    struct wrap_result result;
    struct error error;
    *secrets = secrets_plan(&exam->file);
    if (secrets->count == 0) {
        repair->obstacle = sentence_of(arena, "", secrets->left);
        return;
    }
    const char *left = sentence_of(arena, ". Left as it is: ", secrets->left);
    repair->summary =
        arena_printf(arena, "Move %zu secret%s to %s", secrets->count,
                     secrets->count == 1 ? "" : "s", exam->file.patient->options->secrets_folder);
    repair->risk = risk_of_secrets(arena, exam);
    repair->advice = arena_printf(arena,
                                  "Rotate each value, since git's history and old copies still "
                                  "have it; whoever shares this config needs such a file too%s",
                                  left ? left : "");
    if (wrap_chosen(arena, exam, NULL, secrets, &result, &error) < 0)
        repair->obstacle = arena_strdup(arena, error.message);
}

static void answer_pins(struct arena *arena, struct exam *exam, struct repair *repair)
{
    struct strings names = {0};
    exam->pins = pins_plan(&exam->file);
    FOR_EACH (pin, exam->pins)
        strings_add_once(arena, &names, pin->name);
    if (names.count == 0) {
        repair->obstacle = sentence_of(arena, "", exam->pins.left);
        return;
    }
    repair->summary = arena_printf(arena, "Pin %s", text_join(arena, names, ", "));
    repair->advice = sentence_of(arena, "Left as it is: ", exam->pins.left);
}

static int examine(struct arena *arena, struct patient *patient, struct error *error)
{
    static const struct {
        const char *remedy;
        void (*answer)(struct arena *arena, struct exam *exam, struct repair *repair);
    } remedies[] = {
        {"sandbox", answer_sandbox}, {"secrets", answer_secrets}, {"pin-packages", answer_pins}};
    struct exam *exam = patient->detail = arena_alloc(arena, sizeof *exam);
    struct config_file *file = &exam->file;
    struct span text = patient->text;
    if (encoding_to_utf8(arena, text).data != text.data + encoding_mark_size(text))
        return error_set(error, "line 1: the file is UTF-16; save it as UTF-8");
    struct wrap_places places = {"/" LAUNCHER_NAME, patient->path, .has_file = true};
    if (wrap_places_resolve(arena, places, &exam->request, error) < 0)
        return -1;
    *file = (struct config_file){arena, patient, .path = exam->request.config};
    if (mcp_config_read(arena, file->path, text, &file->config, error) < 0 ||
        destiny_find(file, error) < 0)
        return -1;
    exam->policy = exam->request.policy;
    exam->request.launcher = file->destiny.launcher;
    exam->request.config = file->destiny.config;
    exam->request.policy = file->destiny.policy;
    exam->exposed = arena_alloc(arena, (file->config.servers.count + 1) * sizeof(bool));
    FOR_EACH (repair, patient->repairs)
        FOR_EACH_IN_TABLE (known, remedies)
            if (text_equal(repair->remedy, known->remedy) && repair->failing)
                known->answer(arena, exam, repair);
    return 0;
}

/* In front of the entry's first member, and on a line of its own if that has one. */
static struct splice new_member(struct arena *arena, const struct exam *exam,
                                const struct rewrite *rewrite)
{
    const char *text = exam->file.patient->text.data;
    const struct jsonc *entry = exam->file.config.servers.items[rewrite->server].node;
    size_t blanks = strspn(text + entry->start + 1, " \t\r\n");
    size_t at = entry->start + 1 + blanks;
    return (struct splice){
        at, at,
        arena_printf(arena, "%s,%s", rewrite->member,
                     blanks ? arena_copy(arena, text + at - blanks, blanks) : " ")};
}

static void add_rewrites(struct arena *arena, const struct exam *exam, struct rewrites rewrites,
                         struct edit *change, struct edits *edits)
{
    FOR_EACH (rewrite, rewrites) {
        APPEND(arena, change->splices,
               {rewrite->string->start, rewrite->string->end, word_quoted(arena, rewrite->text)});
        if (rewrite->member)
            APPEND(arena, change->splices, new_member(arena, exam, rewrite));
        if (rewrite->file)
            APPEND(arena, *edits,
                   edit_of_new_file(arena, EDIT_SECRET, rewrite->file, rewrite->content));
    }
}

/* One that an earlier fix made is named again, so that undoing that fix leaves it. */
static void add_policy(struct arena *arena, const char *path, struct edits *edits)
{
    struct user_file policy;
    struct error absent;
    if (user_file_read(arena, path, MIB, &policy, &absent) < 0 ||
        text_equal(policy.text.data, wrap_minimal_policy))
        APPEND(arena, *edits, edit_of_new_file(arena, EDIT_CREATE, path, wrap_minimal_policy));
}

/* Also as they are spelled, which may be with escapes; and those that stay. */
static struct strings values_to_hide(struct arena *arena, const struct exam *exam)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct strings values = {0};
    FOR_EACH (entry, exam->file.config.servers) {
        struct credentials found = {0};
        mcp_entry_credentials(detector, arena, entry, &found);
        FOR_EACH (credential, found)
            APPEND(arena, values, credential->value);
    }
    const char *text = exam->file.patient->text.data;
    FOR_EACH (secret, exam->secrets) {
        const struct jsonc *string = secret->string;
        const char *spelled = arena_copy(arena, text + string->start, string->end - string->start);
        if (!strstr(spelled, secret->value))
            APPEND(arena, values, spelled);
    }
    return values;
}

static int edit(struct arena *arena, const struct patient *patient, struct edits *edits,
                struct error *error)
{
    const struct exam *exam = patient->detail;
    bool moves_secrets = repairs_any_chosen(patient->repairs, "secrets");
    struct wrap_result wrapped;
    if (wrap_chosen(arena, exam,
                    repairs_any_chosen(patient->repairs, "sandbox") ? exam->exposed : NULL,
                    moves_secrets ? &exam->secrets : NULL, &wrapped, error) < 0)
        return -1;
    struct edit change = {EDIT_CHANGE, patient->path, patient->text, .splices = wrapped.splices};
    if (moves_secrets)
        add_rewrites(arena, exam, exam->secrets, &change, edits);
    if (repairs_any_chosen(patient->repairs, "pin-packages"))
        add_rewrites(arena, exam, exam->pins, &change, edits);
    if (wrapped.uses_policy && exam->request.policy)
        add_policy(arena, path_join(arena, path_dirname(arena, patient->path), POLICY_FILE_NAME),
                   edits);
    change.hidden = values_to_hide(arena, exam);
    if (change.splices.count > 0)
        APPEND(arena, *edits, change);
    return 0;
}

static bool has_string(const struct jsonc *value, const struct rewrite *rewrite)
{
    FOR_EACH (child, value->children)
        if (has_string(child, rewrite))
            return true;
    return text_equal(value->text, rewrite->text) &&
           (!rewrite->string->key || text_equal(value->key, rewrite->string->key));
}

static int check_rewrites(const struct mcp_config *after, struct rewrites rewrites,
                          struct error *error)
{
    FOR_EACH (rewrite, rewrites)
        if (!has_string(after->servers.items[rewrite->server].node, rewrite))
            return error_set(error, "line %zu: this form cannot be edited safely; quote the value",
                             rewrite->string->line);
    return 0;
}

static int check(struct arena *arena, const struct patient *patient, struct edits edits,
                 struct error *error)
{
    const struct exam *exam = patient->detail;
    FOR_EACH (change, edits) {
        struct span text;
        struct mcp_config after;
        if (change->kind != EDIT_CHANGE || !text_equal(change->path, patient->path))
            continue;
        if (splices_apply(arena, change->before, change->splices, &text, error) < 0)
            return -1;
        if (mcp_config_read(arena, exam->file.path, text, &after, error) < 0 ||
            after.servers.count != exam->file.config.servers.count)
            return error_set(error, "its form cannot be edited safely; quote its values");
        if ((repairs_any_chosen(patient->repairs, "secrets") &&
             check_rewrites(&after, exam->secrets, error) < 0) ||
            (repairs_any_chosen(patient->repairs, "pin-packages") &&
             check_rewrites(&after, exam->pins, error) < 0))
            return -1;
    }
    return 0;
}

const struct fixer mcp_fixer = {"mcp-config", examine, edit, check};
