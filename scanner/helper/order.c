#include "scanner/helper/order.h"

#include "formats/json_values.h"

static json_t *list_to_json(struct egress_list list)
{
    return list.set ? json_text_array(list.entries) : json_null();
}

static struct egress_list list_at(struct arena *arena, const json_t *order, const char *path)
{
    return (struct egress_list){json_is_array(json_at(order, path)),
                                json_strings_at(arena, order, path)};
}

bool helper_can_scan(const char *target)
{
    return !target_is_path(target) && !text_matches(target, "self pid:* image:*");
}

json_t *order_for(const struct target *target)
{
    const struct egress_settings *egress = target->egress;
    const struct target_options *options = &target->options;
    return must_have(json_pack(
        "{ss so s{sb sb so so sb} s{so so so so}}", "version", MCPAUDIT_VERSION, "target",
        json_text(target->name), "options", "loaded_seccomp", options->loaded_seccomp, "all",
        options->all, "names", json_text_array(options->filter.names), "labels",
        json_text_array(options->filter.labels), "agents", options->filter.agents, "egress",
        "metadata", list_to_json(egress->metadata), "private", list_to_json(egress->private_ranges),
        "internet", list_to_json(egress->internet), "allowed", list_to_json(egress->allowed)));
}

int order_read(struct arena *arena, const json_t *order, struct target *target,
               struct egress_settings *egress, struct error *error)
{
    if (!text_equal(json_text_at(order, "version"), MCPAUDIT_VERSION))
        return error_set(error, "the helper's collector is version " MCPAUDIT_VERSION
                                ", and mcpaudit is not; name an image of the same version");
    *egress = (struct egress_settings){.metadata = list_at(arena, order, "egress.metadata"),
                                       .private_ranges = list_at(arena, order, "egress.private"),
                                       .internet = list_at(arena, order, "egress.internet"),
                                       .allowed = list_at(arena, order, "egress.allowed")};
    *target = (struct target){.name = json_text_at(order, "target"), .egress = egress};
    target->options.loaded_seccomp = json_is_true(json_at(order, "options.loaded_seccomp"));
    target->options.all = json_is_true(json_at(order, "options.all"));
    target->options.filter =
        (struct host_filter){.names = json_strings_at(arena, order, "options.names"),
                             .labels = json_strings_at(arena, order, "options.labels"),
                             .agents = json_is_true(json_at(order, "options.agents")),
                             .helper = json_text_at(order, "helper")};
    if (!target->name || !helper_can_scan(target->name))
        return error_set(error, "the order names no container");
    return 0;
}
