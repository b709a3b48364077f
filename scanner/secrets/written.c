#include "scanner/secrets/written.h"

#include "formats/credentials_words.h"
#include "scanner/image/facts.h"
#include "scanner/secrets/lifetimes.h"
#include "scanner/secrets/steps.h"

#include <string.h>

struct sighting {
    struct credential credential;
    const struct setting *setting;
    const char *doubt;
    size_t step;     /* of the build, from 1 */
    int64_t ordinal; /* 0 outside an image */
};

struct search {
    struct scan *scan;
    const char *sources; /* that it fills */
    ARRAY_OF(struct sighting) sightings;
    size_t steps; /* so far */
};

static void doubt_all(const struct search *search, const char *reason)
{
    struct strings names = text_split(search->scan->arena, span_of(search->sources), " ");
    FOR_EACH (name, names)
        snapshot_set_source(search->scan->snapshot, *name, reason ? SOURCE_PARTIAL : SOURCE_READ,
                            reason);
}

static struct credentials detect_in_text(struct scan *scan, const struct setting *setting,
                                         const char *previous, const char *text)
{
    struct credentials found = {0};
    if (setting->kind == SETTING_ARGUMENT) {
        detect_in_argument(scan->detector, scan->arena, previous, text, &found);
    } else if (setting->kind == SETTING_STEP) {
        found = detect_in_step(scan, setting->name ? setting->name : "RUN", text);
    } else if (setting->kind == SETTING_TEXT && strchr(text, '\n')) {
        detect_in_file(scan->detector, scan->arena, span_of(text), &found);
    }
    if (found.count == 0 && (setting->kind == SETTING_VARIABLE || setting->kind == SETTING_TEXT))
        detect_in_variable(scan->detector, scan->arena, setting->name ? setting->name : "", text,
                           &found);
    if (found.count == 0 && setting->kind != SETTING_STEP && setting->kind != SETTING_VARIABLE &&
        strchr(text, ' '))
        found = detect_in_command(scan, text);
    return found;
}

/* A value that is filled in elsewhere cannot be seen, so the name has to tell. */
static void guess_by_name(struct search *search, const struct setting *variable)
{
    struct scan *scan = search->scan;
    bool from_store = text_equal(variable->options, "secret");
    bool left_empty =
        text_equal(variable->value, "") && variable->written && strchr(variable->written, '$');
    /* The setting's own doubt may quote what follows a $ in a password. */
    const char *doubt = variable->doubt;
    if (variable->name && (doubt || left_empty))
        doubt = "Its value is filled in when the container starts";
    if (!from_store && !doubt)
        return;
    if (!variable->name)
        scan_doubt(scan, "environments", "%s", doubt ? doubt : "A secret store fills it");
    else if (name_evidence(span_of(variable->name)) >= (from_store ? NAME_HINTS : NAME_TOKEN))
        APPEND(scan->arena, search->sightings,
               {{variable->name, "secret", "", 0}, variable, .doubt = from_store ? NULL : doubt});
}

static void search_setting(struct search *search, const struct setting *setting,
                           const char *previous)
{
    struct scan *scan = search->scan;
    /* A Dockerfile's pairs are settings of their own. */
    if (setting->kind == SETTING_STEP && setting->written &&
        text_matches(setting->name, "ARG ENV LABEL"))
        return;
    /* Of a value in doubt, what was written may still hold a credential. */
    const char *text = setting->value ? setting->value : setting->written;
    struct credentials found = detect_in_text(scan, setting, previous, text ? text : "");
    /* "NAME: value" in a list, where "NAME=value" was meant. */
    if (setting->kind == SETTING_VARIABLE && setting->name && strchr(setting->name, ':') &&
        found.count == 0)
        detect_in_file(scan->detector, scan->arena, span_of(setting->name), &found);
    /* So may a default that was not used this time. */
    if (setting->value && setting->written && !text_equal(setting->value, setting->written)) {
        struct credentials more = detect_in_text(scan, setting, previous, setting->written);
        FOR_EACH (credential, more)
            if (!strstr(setting->value, credential->value))
                APPEND(scan->arena, found, *credential);
    }
    FOR_EACH (credential, found) {
        if (found.truncated || !scan_hide_value(scan, credential->value)) {
            scan->incomplete = "there are more than the limit of 1000 credentials";
            doubt_all(search, "There are more than the limit of 1000 credentials");
            return;
        }
        APPEND(scan->arena, search->sightings, {*credential, setting, .step = search->steps});
    }
    if (found.count == 0 && setting->kind == SETTING_VARIABLE &&
        strstr(search->sources, "environments"))
        guess_by_name(search, setting);
}

static void add_row(struct scan *scan, const struct sighting *sighting, const char *place,
                    const char *holder)
{
    const struct setting *setting = sighting->setting;
    size_t length = strlen(sighting->credential.value);
    size_t line =
        setting->line + (setting->kind == SETTING_STEP ? sighting->credential.line - 1 : 0);
    ADD_ROW(scan->snapshot, "secrets", text_column("name", sighting->credential.name),
            text_column("kind", sighting->credential.kind),
            optional_column("length", length > 0 ? (int64_t)length : -1),
            text_column("place", place), text_column("holder", holder),
            text_column("path", setting->path),
            optional_column("line", setting->line > 0 ? (int64_t)line : -1),
            optional_column("ordinal", sighting->ordinal > 0 ? sighting->ordinal : -1),
            text_column("doubt", sighting->doubt), text_column("basis", "declared"));
    const char *written_in =
        setting->path && text_equal(place, "inline") ? setting->path : "the container's config";
    record_lifetime(scan, &sighting->credential,
                    (struct whereabouts){text_equal(place, "image-config") ? holder : written_in,
                                         setting->path, setting->line > 0 ? (int64_t)line : 0,
                                         "declared"});
}

static const char *place_in_image(struct arena *arena, const struct sighting *sighting)
{
    const struct setting *setting = sighting->setting;
    if (setting->kind == SETTING_STEP)
        return arena_printf(arena, "step %zu of the history (%s)", sighting->step, setting->name);
    if (setting->kind == SETTING_TEXT)
        return text_equal(setting->options, "label") ? "a label" : setting->options;
    return setting->kind == SETTING_VARIABLE ? "ENV" : "the command";
}

static void record_sighting(const struct search *search, const struct sighting *sighting)
{
    struct scan *scan = search->scan;
    const struct setting *setting = sighting->setting;
    const char *value = sighting->credential.value;
    if (text_equal(scan->kind, "image"))
        add_row(scan, sighting, "image-config", place_in_image(scan->arena, sighting));
    else if (*value && setting->written &&
             (strstr(setting->written, value) || !strchr(setting->written, '$')))
        add_row(scan, sighting, "inline", NULL);
    if (!strstr(search->sources, "environments"))
        return;
    if (setting->kind == SETTING_VARIABLE)
        add_row(scan, sighting, "container-config", NULL);
    else if (setting->kind == SETTING_ARGUMENT)
        add_row(scan, sighting, "cmdline", "the container");
}

void record_written_secrets(struct scan *scan)
{
    static const struct {
        const char *kinds, *sources;
    } sources_by_kind[] = {
        {"compose kubernetes", "written-text environments arguments"},
        {"inspect", "environments arguments"},
        {"dockerfile data", "written-text"},
        {"image", "image-config"},
    };
    struct search search = {scan, .sources = ""};
    FOR_EACH_IN_TABLE (entry, sources_by_kind)
        search.sources = text_matches(scan->kind, entry->kinds) ? entry->sources : search.sources;
    doubt_all(&search, NULL);

    const char *previous = NULL;
    FOR_EACH (setting, scan->workload.settings) {
        search.steps += setting->kind == SETTING_STEP;
        if (setting->kind == SETTING_ARGUMENT || setting->kind == SETTING_VARIABLE ||
            setting->kind == SETTING_TEXT || setting->kind == SETTING_STEP)
            search_setting(&search, setting, previous);
        previous = setting->kind == SETTING_ARGUMENT ? setting->value : NULL;
    }
    snapshot_mask_sources(scan->snapshot);
    json_auto_t *seen = must_have(json_object());
    FOR_EACH (sighting, search.sightings) {
        if (text_equal(scan->kind, "image"))
            sighting->ordinal = credential_ordinal(seen, "", &sighting->credential);
        record_sighting(&search, sighting);
    }
}
