/* A report as text, and as a file. */
#include "hardening/verify/verify.h"

#include "base/buffer.h"
#include "base/file.h"
#include "formats/json_values.h"

#include <fcntl.h>

#define MAX_RECORD_SIZE (64 * MIB)

static const char *const sections[] = {"servers", "checks"};

static size_t count_in(const json_t *report, const char *list, const char *status)
{
    size_t count = 0;
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach (json_at(report, list), index, entry)
        count += text_equal(json_text_at(entry, "status"), status);
    return count;
}

size_t verify_count(const json_t *report, const char *status)
{
    size_t count = 0;
    FOR_EACH_IN_TABLE (section, sections)
        count += count_in(report, *section, status);
    return count;
}

size_t count_working(const json_t *report, const char *list)
{
    return count_in(report, list, "ok");
}

static void describe_entry(struct arena *arena, const json_t *entry, const char *kind,
                           struct buffer *text)
{
    const char *status = json_text_at(entry, "status");
    const char *protocol = json_text_at(entry, "protocol");
    buffer_printf(text, "%-8s %s %s", text_equal(status, "failed") ? "FAILED" : status, kind,
                  text_escape(arena, span_of(json_text_at(entry, "name"))));
    if (protocol)
        buffer_printf(text, " (%s, %s)", json_text_at(entry, "transport"), protocol);
    struct strings lines = text_split(arena, span_of(json_text_at(entry, "message")), "\n");
    FOR_EACH (line, lines)
        buffer_printf(text, "%s%s", line == lines.items ? ": " : "\n           ",
                      text_escape(arena, span_of(*line)));
    buffer_append_text(text, "\n");
}

const char *verify_describe(struct arena *arena, const json_t *report)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t only_listed = 0;
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach (json_at(report, "servers"), index, entry) {
        describe_entry(arena, entry, "server", &text);
        only_listed +=
            text_equal(json_text_at(entry, "status"), "ok") && json_integer_at(entry, "calls") == 0;
    }
    json_array_foreach (json_at(report, "checks"), index, entry)
        describe_entry(arena, entry, "check", &text);

    buffer_printf(&text, "\n%zu ok, %zu failed, %zu skipped.", verify_count(report, "ok"),
                  verify_count(report, "failed"), verify_count(report, "skipped"));
    if (only_listed > 0)
        buffer_printf(&text, " %zu only listed: name tool calls in harden.yaml to prove more.",
                      only_listed);
    return arena_printf(arena, "%s\n", text.data);
}

int verify_record_write(const char *path, const json_t *report, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_FREE char *text = must_have(json_dumps(report, JSON_INDENT(2)));
    return file_replace(path, span_of(arena_printf(&arena, "%s\n", text)), error);
}

static bool is_well_formed(const json_t *record)
{
    size_t index = 0;
    const json_t *entry = NULL;
    FOR_EACH_IN_TABLE (section, sections) {
        if (!json_is_array(json_at(record, *section)))
            return false;
        json_array_foreach (json_at(record, *section), index, entry)
            if (!json_text_at(entry, "name") ||
                !text_matches(json_text_at(entry, "status"), "ok failed skipped"))
                return false;
    }
    return true;
}

json_t *verify_record_read(const char *path, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text;
    if (file_read(&arena, AT_FDCWD, path, MAX_RECORD_SIZE, &text, error) < 0)
        return NULL;
    json_auto_t *record = json_loadb(text.data, text.size, 0, NULL);
    json_int_t version = json_integer_at(record, "schema_version");
    if (version > VERIFY_SCHEMA_VERSION)
        error_set(error, "%s: a record of version %lld, which needs a newer harden", path, version);
    else if (version < 1 || !is_well_formed(record))
        error_set(error, "%s: not a record; make one with harden verify --record", path);
    else
        return json_incref(record);
    return NULL;
}
