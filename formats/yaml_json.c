#include "formats/yaml_json.h"

/* As YAML 1.2 reads a scalar: what looks like JSON's number or boolean is one, unless quoted. */
static json_t *scalar_to_json(const struct yaml *node)
{
    if (node->plain && text_matches(node->text, "true True TRUE false False FALSE"))
        return json_boolean(text_matches(node->text, "[tT]*"));
    json_auto_t *number = node->plain ? json_loads(node->text, JSON_DECODE_ANY, NULL) : NULL;
    return json_is_number(number) ? json_incref(number) : must_have(json_string(node->text));
}

json_t *yaml_to_json(const struct yaml *node)
{
    if (node->kind == YAML_KIND_NULL)
        return json_null();
    if (node->kind == YAML_KIND_SCALAR)
        return scalar_to_json(node);
    json_t *value = must_have(node->kind == YAML_KIND_MAP ? json_object() : json_array());
    FOR_EACH (child, node->children) {
        if (node->kind == YAML_KIND_MAP)
            json_object_set_new(value, child->key, yaml_to_json(child));
        else
            json_array_append_new(value, yaml_to_json(child));
    }
    return value;
}
