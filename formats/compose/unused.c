#include "formats/compose/unused.h"

#include "formats/json_values.h"

#include <string.h>

struct noted_value {
    const char *service; /* or NULL */
    struct setting setting;
};

static void note(struct project *project, const struct origin *origin, const char *service,
                 const struct yaml *node)
{
    FOR_EACH (child, node->children)
        note(project, origin, service, child);
    const char *name = node->key;
    const char *value = node->text;
    const char *equals = !name && value ? strchr(value, '=') : NULL;
    if (equals) {
        name = arena_printf(project->arena, "%.*s", (int)(equals - value), value);
        value = equals + 1;
    }
    if (name && value && !text_matches(name, "*[!A-Za-z0-9_]*") && !strchr(value, ' '))
        APPEND(project->arena, project->noted,
               {service,
                {SETTING_TEXT, name, .options = "unused value", .written = value,
                 .path = origin->path, .line = node->line}});
}

void compose_note_values(struct project *project, const struct origin *origin,
                         const struct yaml *document)
{
    FOR_EACH (member, document->children) {
        if (text_matches(member->key, "x-*"))
            note(project, origin, NULL, member);
        if (!text_equal(member->key, "services"))
            continue;
        FOR_EACH (service, member->children)
            if (yaml_member(service, "environment"))
                note(project, origin, service->key, yaml_member(service, "environment"));
    }
}

static struct workload *workload_of(struct reading *reading, const char *service)
{
    FOR_EACH (workload, reading->workloads)
        if (text_equal(workload->name, service))
            return workload;
    return reading->workloads.items;
}

void compose_add_unused_values(struct project *project)
{
    struct reading *reading = project->reading;
    json_auto_t *seen = must_have(json_object());
    FOR_EACH (workload, reading->workloads)
        FOR_EACH (setting, workload->settings)
            if (setting->written)
                json_set_add(seen, setting->written);
    FOR_EACH (noted, project->noted) {
        if (reading->workloads.count == 0 || !json_set_add(seen, noted->setting.written))
            continue;
        struct workload *workload = workload_of(reading, noted->service);
        APPEND(project->arena, workload->settings, noted->setting);
    }
}
