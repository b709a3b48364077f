#include "scanner/secrets/lifetimes.h"

#include "formats/credentials_lifetimes.h"
#include "formats/json_values.h"

#define SEARCHES                                                                                   \
    "SELECT coalesce(reason, '') FROM sources JOIN known_sources USING (name) "                    \
    "WHERE fills LIKE '%secrets%' "

void record_lifetime(struct scan *scan, const struct credential *credential,
                     struct whereabouts whereabouts)
{
    struct lifetime lifetime = credential_lifetime(scan->arena, credential, time(NULL));
    if (!lifetime.what || json_object_get(scan->long_lived.values, credential->value))
        return;
    if (json_object_size(scan->long_lived.values) == MAX_CREDENTIALS) {
        scan->long_lived.truncated = true;
        return;
    }
    json_set_add(scan->long_lived.values, credential->value);
    json_t *counts = scan->long_lived.count_by_name;
    int64_t ordinal = json_integer_value(json_object_get(counts, credential->name)) + 1;
    json_object_set_new_nocheck(counts, credential->name, json_integer(ordinal));
    ADD_ROW(scan->snapshot, "long_lived", text_column("name", credential->name),
            number_column("ordinal", ordinal), text_column("kind", credential->kind),
            text_column("what", lifetime.what), text_column("alternative", lifetime.alternative),
            text_column("place", whereabouts.phrase), text_column("path", whereabouts.path),
            optional_column("line", whereabouts.line > 0 ? whereabouts.line : -1),
            text_column("basis", whereabouts.basis));
}

void settle_lifetimes(struct scan *scan)
{
    if (!snapshot_value(scan->snapshot, scan->arena, SEARCHES "AND status <> 'not-applicable'"))
        return;
    const char *doubt = scan->long_lived.truncated
                            ? "There are more than the limit of 1000 credentials"
                            : snapshot_value(scan->snapshot, scan->arena,
                                             SEARCHES "AND status IN ('partial', 'failed')");
    snapshot_set_source(scan->snapshot, "lifetimes", doubt ? SOURCE_PARTIAL : SOURCE_READ, doubt);
}
