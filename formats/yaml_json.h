/* A YAML tree as JSON values. */
#pragma once

#include "formats/yaml.h"

#include <jansson.h>

json_t *yaml_to_json(const struct yaml *node);
