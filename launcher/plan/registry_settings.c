#include "launcher/plan/registry_settings.h"

#include "base/file.h"
#include "formats/encoding.h"
#include "formats/toml.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

struct assignment {
    const char *name, *value;
};

struct assignments {
    struct assignment *items;
    size_t count;
};

static const char *first_set(struct arena *arena, const char *names)
{
    struct strings list = text_split(arena, span_of(names), " ");
    FOR_EACH (name, list) {
        const char *value = getenv(*name);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* Empty if there is no such file. */
static struct span read_settings(struct draft *draft, const char *written)
{
    const char *path = draft_expand(draft, draft->sandbox->directory, written);
    struct span text;
    struct error absent;
    strings_add_once(draft->arena, &draft->consulted, path);
    if (!path || file_read(draft->arena, AT_FDCWD, path, MIB, &text, &absent) < 0)
        return span_of("");
    return encoding_to_utf8(draft->arena, text);
}

/* The first word, without quotes. ${NAME} is replaced only if it is the whole: elsewhere in a URL
 * it is likely to be a token. */
static const char *plain_value(struct arena *arena, const char *text)
{
    struct strings words = text_split(arena, span_of(text), " \t\"';#");
    const char *value = words.count > 0 ? words.items[0] : "";
    if (!text_starts_with(value, "${") || strcspn(value, "}") != strlen(value) - 1)
        return value;
    return first_set(arena, arena_copy(arena, value + 2, strlen(value) - 3));
}

/* Of an INI file, the last first. */
static void read_assignments(struct draft *draft, const char *path, struct assignments *all)
{
    struct arena *arena = draft->arena;
    struct strings lines = text_split(arena, read_settings(draft, path), "\r\n");
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        const char *value = strchr(line, '=') ? plain_value(arena, strchr(line, '=') + 1) : NULL;
        if (value && *value && !strchr("#;", *line))
            APPEND(arena, *all,
                   (struct assignment){arena_copy(arena, line, strcspn(line, " \t=")), value});
    }
}

struct registries registries_of_npm(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const char *own_file = first_set(arena, "npm_config_userconfig NPM_CONFIG_USERCONFIG");
    struct assignments settings = {0};
    read_assignments(draft, ".npmrc", &settings);
    read_assignments(draft, own_file ? own_file : "~/.npmrc", &settings);

    struct registries found = {
        .main = first_set(arena, "npm_config_registry NPM_CONFIG_REGISTRY BUN_CONFIG_REGISTRY")};
    struct strings scopes = {0};
    FOR_EACH (setting, settings) {
        if (text_equal(setting->name, "registry") && !found.main)
            found.main = setting->value;
        if (text_matches(setting->name, "//*:_auth* //*:_password"))
            APPEND(arena, found.logins, setting->name);
        if (text_matches(setting->name, "@*:registry") && !strings_contain(scopes, setting->name)) {
            APPEND(arena, scopes, setting->name);
            APPEND(arena, found.others,
                   arena_printf(arena, "%s=%s", setting->name, setting->value));
        }
    }
    return found;
}

static int read_uv_file(struct draft *draft, const char *path, struct registries *found)
{
    const struct jsonc *file = toml_parse(draft->arena, read_settings(draft, path), draft->error);
    if (!file)
        return error_wrap(draft->error, "%s", path);
    const struct jsonc *indexes = jsonc_member(file, "index");
    for (size_t i = 0; indexes && i < indexes->children.count; i++) {
        const struct jsonc *index = &indexes->children.items[i];
        if (text_equal(jsonc_member_text(index, "default"), "true"))
            found->main = found->main ? found->main : jsonc_member_text(index, "url");
        else if (!text_equal(jsonc_member_text(index, "explicit"), "true"))
            strings_add_once(draft->arena, &found->others, jsonc_member_text(index, "url"));
    }
    const struct jsonc *extra = jsonc_member(file, "extra-index-url");
    for (size_t i = 0; extra && i < extra->children.count; i++)
        strings_add_once(draft->arena, &found->others, extra->children.items[i].text);
    found->main = found->main ? found->main : jsonc_member_text(file, "index-url");
    return 0;
}

static const char *index_of_pip(struct draft *draft)
{
    static const char *const files[] = {"$PIP_CONFIG_FILE", "~/.config/pip/pip.conf",
                                        "~/.pip/pip.conf", "/etc/pip.conf"};
    struct assignments settings = {0};
    FOR_EACH_IN_TABLE (file, files)
        read_assignments(draft, *file, &settings);
    FOR_EACH (setting, settings)
        if (text_matches(setting->name, "index[-_]url"))
            return setting->value;
    return NULL;
}

int registries_of_uv(struct draft *draft, struct registries *registries)
{
    struct arena *arena = draft->arena;
    *registries = (struct registries){.main = first_set(arena, "UV_DEFAULT_INDEX UV_INDEX_URL")};
    const char *extra = first_set(arena, "UV_INDEX UV_EXTRA_INDEX_URL");
    struct strings named = text_split(arena, span_of(extra ? extra : ""), " ");
    FOR_EACH (index, named)
        APPEND(arena, registries->others,
               strstr(*index, "=http") ? strchr(*index, '=') + 1 : *index);

    const char *own_file = first_set(arena, "UV_CONFIG_FILE");
    const char *usual =
        getenv("XDG_CONFIG_HOME") ? "$XDG_CONFIG_HOME/uv/uv.toml" : "~/.config/uv/uv.toml";
    if (read_uv_file(draft, own_file ? own_file : usual, registries) < 0 ||
        (!own_file && read_uv_file(draft, "/etc/uv/uv.toml", registries) < 0))
        return -1;
    if (!registries->main)
        registries->main = first_set(arena, "PIP_INDEX_URL");
    if (!registries->main)
        registries->main = index_of_pip(draft);
    return 0;
}
