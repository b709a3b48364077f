#include "formats/image_json.h"

#include "base/buffer.h"
#include "formats/credentials.h"
#include "formats/history.h"
#include "formats/json_values.h"
#include "formats/jsonc.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_INSTRUCTION = 100, MOST_HIDDEN = 20, LONGEST_KEY = 24 };

/* Engines are written in Go, whose JSON reader takes a key in any letter case. In Unicode, the long
 * s and the sign for kelvin are cases of s and k. */
static bool is_key(const char *written, const char *key)
{
    for (; *key; key++) {
        int letter = tolower((unsigned char)*key);
        const char *odd = letter == 's' ? "\u017f" : letter == 'k' ? "\u212a" : NULL;
        if (odd && text_starts_with(written, odd))
            written += strlen(odd);
        else if (tolower((unsigned char)*written++) != letter)
            return false;
    }
    return *written == '\0';
}

/* The last in the text counts, which a repeated key need not be among the children. Never NULL. */
static const struct jsonc *member(const struct jsonc *object, const char *key)
{
    static const struct jsonc nothing = {.type = JSONC_NULL};
    const struct jsonc *last = &nothing;
    FOR_EACH (child, object->children)
        if (child->key && child->start > last->start && is_key(child->key, key))
            last = child;
    return last;
}

/* NULL for an empty one too. */
static const char *text_at(const struct jsonc *object, const char *key)
{
    const struct jsonc *value = member(object, key);
    return value->type == JSONC_STRING && *value->text ? value->text : NULL;
}

static json_t *platform_of(struct arena *arena, const struct jsonc *object)
{
    const char *system = text_at(object, "os");
    const char *architecture = text_at(object, "architecture");
    const char *variant = text_at(object, "variant");
    if (!system || !architecture)
        return json_null();
    return json_text(arena_printf(arena, "%s/%s%s%s", system, architecture, variant ? "/" : "",
                                  variant ? variant : ""));
}

static json_t *blob_path(struct arena *arena, const struct jsonc *descriptor)
{
    const char *digest = text_at(descriptor, "digest");
    const char *colon = digest ? strchr(digest, ':') : NULL;
    if (!colon || strchr(digest, '/'))
        return json_null();
    return json_text(
        arena_printf(arena, "blobs/%.*s/%s", (int)(colon - digest), digest, colon + 1));
}

static json_t *saved_image(const struct jsonc *entry)
{
    json_t *layers = must_have(json_array());
    FOR_EACH (layer, member(entry, "Layers")->children)
        json_array_append_new(layers, json_pack("{so}", "path", json_text(layer->text)));
    const struct jsonc *tags = member(entry, "RepoTags");
    return json_pack("{so so so}", "name",
                     json_text(tags->children.count > 0 ? tags->children.items[0].text : NULL),
                     "config", json_text(text_at(entry, "Config")), "layers", layers);
}

static json_t *manifest_image(struct arena *arena, const struct jsonc *manifest)
{
    json_t *layers = must_have(json_array());
    FOR_EACH (layer, member(manifest, "layers")->children) {
        uint64_t size = 0;
        bool sized = text_to_number(member(layer, "size")->text, 10, &size);
        json_array_append_new(layers, json_pack("{so sI}", "path", blob_path(arena, layer), "size",
                                                (json_int_t)(sized ? size : 0)));
    }
    return json_pack("{so so}", "config", blob_path(arena, member(manifest, "config")), "layers",
                     layers);
}

static bool describes_an_image(const struct jsonc *manifest)
{
    const struct jsonc *config = member(manifest, "config");
    const char *type = text_at(config, "mediaType");
    const struct jsonc *layers = member(manifest, "layers");
    bool only_statements = layers->children.count > 0; /* as in a signature or an attestation */
    FOR_EACH (layer, layers->children)
        only_statements &= text_ends_with(text_at(layer, "mediaType"), "+json");
    return !only_statements && config->type == JSONC_OBJECT &&
           (!type || text_matches(type, "*.image.config.* *.container.image.*"));
}

static json_t *index_entry(struct arena *arena, const struct jsonc *descriptor)
{
    const struct jsonc *annotations = member(descriptor, "annotations");
    const char *name = text_at(annotations, "io.containerd.image.name");
    const char *type = text_at(descriptor, "mediaType");
    if ((type && !text_matches(type, "*.manifest.* *.image.index.*")) ||
        text_equal(text_at(member(descriptor, "platform"), "os"), "unknown"))
        return NULL;
    return json_pack(
        "{so so so}", "path", blob_path(arena, descriptor), "name",
        json_text(name ? name : text_at(annotations, "org.opencontainers.image.ref.name")),
        "platform", platform_of(arena, member(descriptor, "platform")));
}

json_t *image_listing_parse(struct arena *arena, struct span text, struct error *error)
{
    const struct jsonc *root = jsonc_parse(arena, text, error);
    if (!root)
        return NULL;
    json_t *images = must_have(json_array());
    json_t *manifests = must_have(json_array());
    if (root->type == JSONC_ARRAY)
        FOR_EACH (entry, root->children)
            json_array_append_new(images, saved_image(entry));
    if (describes_an_image(root))
        json_array_append_new(images, manifest_image(arena, root));
    FOR_EACH (descriptor, member(root, "manifests")->children)
        json_array_append_new(manifests, index_entry(arena, descriptor));
    return must_have(json_pack("{so so}", "images", images, "manifests", manifests));
}

static void add_words(struct arena *arena, const struct jsonc *words, struct workload *workload)
{
    if (words->type == JSONC_STRING)
        APPEND(arena, workload->settings, {SETTING_ARGUMENT, .value = words->text});
    FOR_EACH (word, words->children)
        if (word->text)
            APPEND(arena, workload->settings, {SETTING_ARGUMENT, .value = word->text});
}

static void add_variables(struct arena *arena, const struct jsonc *list, struct workload *workload)
{
    FOR_EACH (variable, list->children) {
        const char *equals = variable->text ? strchr(variable->text, '=') : NULL;
        if (equals)
            APPEND(arena, workload->settings,
                   {SETTING_VARIABLE,
                    .name = arena_copy(arena, variable->text, (size_t)(equals - variable->text)),
                    .value = equals + 1});
        else if (variable->text)
            APPEND(arena, workload->settings,
                   {SETTING_TEXT, .value = variable->text, .options = "ENV"});
    }
}

static void add_healthcheck(struct arena *arena, const struct jsonc *test,
                            struct workload *workload)
{
    bool checks = test->children.count > 0 && text_starts_with(test->children.items[0].text, "CMD");
    APPEND(arena, workload->settings, {SETTING_HEALTHCHECK, .value = checks ? "true" : "false"});
    add_words(arena, test, workload);
}

static struct workload read_config(struct arena *arena, const struct jsonc *config)
{
    struct workload workload = {.kind = "image"};
    const char *user = text_at(config, "User");
    APPEND(arena, workload.settings, {SETTING_USER, .value = user ? user : "0"});
    if (text_at(config, "WorkingDir"))
        APPEND(arena, workload.settings,
               {SETTING_DIRECTORY, .value = text_at(config, "WorkingDir")});
    add_words(arena, member(config, "Entrypoint"), &workload);
    add_words(arena, member(config, "Cmd"), &workload);
    add_variables(arena, member(config, "Env"), &workload);
    add_healthcheck(arena, member(member(config, "Healthcheck"), "Test"), &workload);
    FOR_EACH (label, member(config, "Labels")->children)
        if (label->key && label->text)
            APPEND(arena, workload.settings,
                   {SETTING_TEXT, .name = label->key, .value = label->text, .options = "label"});
    FOR_EACH (volume, member(config, "Volumes")->children)
        if (volume->key)
            APPEND(arena, workload.settings,
                   {SETTING_MOUNT, .name = volume->key, .options = "volume"});
    return workload;
}

static const char *hide_credentials(struct arena *arena, struct detector *detector,
                                    const char *text)
{
    struct credentials found = {0};
    detect_in_file(detector, arena, span_of(text), &found);
    detect_in_arguments(detector, arena, text_split(arena, span_of(text), " \t\r\n\"'"), &found);
    if (found.count > MOST_HIDDEN)
        return "...";
    FOR_EACH (credential, found)
        text = text_replace(arena, text, credential->value, "[hidden]");
    return text;
}

/* Whole words only: a part of a credential could no longer be recognised, and hidden. */
static const char *brief_instruction(struct arena *arena, struct detector *detector,
                                     struct setting step)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    CLEANUP(buffer_free) struct buffer brief = {0};
    const char *text = hide_credentials(&scratch, detector, step.value);
    /* What is piped into these is a password, whatever it looks like. */
    bool pipes_password = text_matches(text, "*chpasswd* *|*passwd* *|*login*");
    struct strings words = text_split(&scratch, span_of(text), " \t\r\n");
    buffer_append_text(&brief, step.name);
    FOR_EACH (word, words) {
        if (brief.size + strlen(*word) > LONGEST_INSTRUCTION ||
            (pipes_password &&
             (text_matches(brief.data, "*echo *printf") || strstr(*word, "<<")))) {
            buffer_append_text(&brief, " ...");
            break;
        }
        buffer_join(&brief, " ", *word);
    }
    return arena_strdup(arena, brief.data);
}

/* Returns an instruction for each entry that made a layer. */
static struct strings read_history(struct arena *arena, const struct jsonc *history,
                                   struct workload *workload)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct strings instructions = {0};
    FOR_EACH (entry, history->children) {
        const char *text = text_at(entry, "created_by");
        struct setting step = history_step(arena, text ? text : "");
        APPEND(arena, workload->settings, step);
        if (!text_equal(member(entry, "empty_layer")->text, "true"))
            APPEND(arena, instructions, text ? brief_instruction(arena, detector, step) : NULL);
    }
    return instructions;
}

/* What no setting holds yet: `docker commit` copies a container's whole config, for one. */
struct rest {
    struct arena *arena;
    struct workload *workload;
    struct buffer keys;
};

static void add_text(struct rest *rest, const char *name, const char *text, const char *place)
{
    if (*text)
        APPEND(rest->arena, rest->workload->settings,
               {SETTING_TEXT, .name = name, .value = arena_strdup(rest->arena, text),
                .options = place});
}

/* A list of strings is variables, or else the words of a command. */
static void add_list(struct rest *rest, const struct jsonc *list, const char *place)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    FOR_EACH (item, list->children)
        if (item->type == JSONC_STRING)
            buffer_printf(&text, "%s%c", item->text, text_equal(list->key, "Env") ? '\n' : ' ');
    if (text.size > 0)
        buffer_append_text(&text, "\n");
    add_text(rest, "", buffer_text(&text), place);
}

/* A place is named by the first two keys on the way to it. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by JSONC_MAX_DEPTH
static void add_rest(struct rest *rest, const struct jsonc *value, const char *place, int depth)
{
    static const char read_already[] = "config.Env config.Cmd config.Entrypoint history.created_by";
    if (value->key) {
        buffer_printf(&rest->keys, "%s\n", value->key);
        if (++depth <= 2 && strlen(value->key) <= LONGEST_KEY)
            place = arena_printf(rest->arena, "%s%c%s", place, depth == 1 ? ' ' : '.', value->key);
    }
    const char *path = depth >= 2 ? strrchr(place, ' ') + 1 : "";
    if (text_matches(path, read_already))
        return;
    if (value->type == JSONC_STRING && !text_equal(path, "config.Labels"))
        add_text(rest, value->key ? value->key : "", value->text, place);
    if (value->type == JSONC_ARRAY)
        add_list(rest, value, place);
    FOR_EACH (child, value->children)
        if (value->type == JSONC_OBJECT || child->type != JSONC_STRING)
            add_rest(rest, child, place, depth);
}

static void read_rest(struct arena *arena, const struct jsonc *root, struct workload *workload)
{
    struct rest rest = {arena, workload, {0}};
    add_rest(&rest, root, "the field", 0);
    add_text(&rest, "", buffer_text(&rest.keys), "the name of a field or a label");
    buffer_free(&rest.keys);
}

json_t *image_config_parse(struct arena *arena, struct span text, struct error *error)
{
    const struct jsonc *root = jsonc_parse(arena, text, error);
    if (!root)
        return NULL;
    if (member(root, "rootfs")->type != JSONC_OBJECT) {
        error_set(error, "line %zu: it has no rootfs, so it is no image's config", root->line);
        return NULL;
    }
    struct workload workload = read_config(arena, member(root, "config"));
    struct strings instructions = read_history(arena, member(root, "history"), &workload);
    read_rest(arena, root, &workload);
    const struct jsonc *digests = member(member(root, "rootfs"), "diff_ids");
    bool in_step = instructions.count == digests->children.count;
    json_t *layers = must_have(json_array());
    for (size_t i = 0; i < digests->children.count; i++)
        json_array_append_new(
            layers, json_pack("{so so}", "digest", json_text(digests->children.items[i].text),
                              "instruction", json_text(in_step ? instructions.items[i] : NULL)));
    return must_have(json_pack("{so so so}", "workload", workload_to_json(&workload), "platform",
                               platform_of(arena, root), "layers", layers));
}
