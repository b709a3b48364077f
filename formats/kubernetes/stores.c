#include "formats/kubernetes/stores.h"

#include "formats/credentials.h"
#include "formats/encoding.h"
#include "formats/kubernetes/schema.h"

#include <string.h>

/* Text that is not base64 stays as it is: whoever forgot to encode a token has still written it
 * down. A NUL would hide what follows, and becomes a line break. */
static const char *decode_base64(struct arena *arena, const char *text)
{
    const char *joined = text_join(arena, text_split(arena, span_of(text), "\r\n"), "");
    const char *padding = joined + strspn(joined, BASE64_DIGITS);
    if (padding[strspn(padding, "=")] != '\0' || strlen(joined) % 4 != 0)
        return text;
    struct span bytes = encoding_decode_base64(arena, joined, BASE64_DIGITS);
    char *decoded = arena_copy(arena, bytes.data, bytes.size);
    for (size_t i = 0; i < bytes.size; i++)
        if (decoded[i] == '\0')
            decoded[i] = '\n';
    /* As `echo TOKEN | base64` leaves it. */
    if (text_ends_with(decoded, "\n"))
        decoded[bytes.size - 1] = '\0';
    return decoded;
}

bool is_store(const struct object *object)
{
    return text_matches(object->kind, "Secret ConfigMap ServiceAccount") &&
           (!object->api_version || text_equal(object->api_version, "v1"));
}

static struct fields read_entries(struct arena *arena, const struct object *object,
                                  const struct field *store)
{
    if (text_equal(object->kind, "ServiceAccount"))
        return store->children;
    bool is_secret = text_equal(object->kind, "Secret");
    struct fields entries = {0};
    /* In this order, since stringData replaces an entry of data. */
    static const char *const maps[] = {"data", "binaryData", "stringData"};
    FOR_EACH_IN_TABLE (map, maps) {
        struct fields written = field_children(store, *map);
        FOR_EACH (entry, written) {
            struct field decoded = *entry;
            if (text_starts_with(entry->text, "ENC[")) /* by SOPS */
                decoded.text = NULL;
            else if (text_equal(*map, is_secret ? "data" : "binaryData"))
                decoded.text = decode_base64(arena, entry->text);
            APPEND(arena, entries, decoded);
        }
    }
    return entries;
}

static void remember(struct manifest *manifest, const struct object *object, struct fields entries)
{
    json_t *store = must_have(json_object());
    FOR_EACH (entry, entries) {
        json_object_set_new_nocheck(store, entry->key,
                                    json_integer((json_int_t)manifest->entries.count));
        APPEND(manifest->arena, manifest->entries, entry);
    }
    json_object_set_new_nocheck(manifest->stores, object->label, store);
}

static bool holds_credential(struct detector *detector, const struct field *entry)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct credentials found = {0};
    if (!entry->text)
        return false;
    detect_in_variable(detector, &arena, entry->key, entry->text, &found);
    if (strchr(entry->text, '\n'))
        detect_in_file(detector, &arena, span_of(entry->text), &found);
    return found.count > 0;
}

static void add_credentials(struct manifest *manifest, const struct object *object,
                            struct fields entries, const char *what, struct workload **workload)
{
    FOR_EACH (entry, entries) {
        if (!holds_credential(manifest->detector, entry))
            continue;
        if (!*workload)
            *workload =
                manifest_start_workload(manifest, "data", object->label, object->node->line);
        manifest_add(manifest, *workload,
                     (struct setting){.kind = SETTING_TEXT,
                                      .name = entry->key,
                                      .value = entry->text,
                                      .written = entry->text,
                                      .options = what,
                                      .line = entry->line});
    }
}

int store_read(struct manifest *manifest, struct object *object, struct error *error)
{
    struct arena *arena = manifest->arena;
    bool is_account = text_equal(object->kind, "ServiceAccount");
    const struct field *store = fields_decode(
        arena, object->node, is_account ? service_account_schema : store_schema, error);
    if (!store || object_read_metadata(arena, object, error) < 0)
        return -1;
    struct fields entries = read_entries(arena, object, store);
    remember(manifest, object, entries);

    struct workload *workload = NULL;
    add_credentials(manifest, object, entries, "entry", &workload);
    add_credentials(manifest, object, field_children(object->metadata, "annotations"), "annotation",
                    &workload);
    return manifest_check_limits(manifest, object->node->line, error);
}

json_t *store_find(const struct container *container, const char *kind, const char *name)
{
    return json_object_get(container->manifest->stores,
                           object_label(container->arena, container->pod->object, kind, name));
}

const struct field *store_entry(const struct manifest *manifest, const json_t *store,
                                const char *key)
{
    const json_t *index = json_object_get(store, key);
    return index ? manifest->entries.items[json_integer_value(index)] : NULL;
}
