#include "hardening/fix/dockerfile/recipe.h"

#include "base/buffer.h"

#include <jansson.h>
#include <string.h>

/* A line feed in these is where the instruction continues on the next line. */
static const char INSTALL_BUBBLEWRAP[] =
    "if command -v bwrap; then :;\n"
    "elif command -v apt-get; then apt-get update\n"
    "  && apt-get install -y --no-install-recommends bubblewrap && rm -rf /var/lib/apt/lists/*;\n"
    "elif command -v apk; then apk add --no-cache bubblewrap;\n"
    "elif command -v dnf; then dnf install -y bubblewrap && dnf clean all;\n"
    "elif command -v microdnf; then microdnf install -y bubblewrap && microdnf clean all;\n"
    "else echo 'No apt, apk or dnf for bubblewrap: sandboxes will need Landlock' >&2; fi";

static const char ADD_ACCOUNT[] =
    "{ grep -qs '^[^:]*:[^:]*:1000:' /etc/group || echo 'unprivileged:x:1000:' >>/etc/group; }\n"
    "&& { grep -qs '^[^:]*:[^:]*:1000:' /etc/passwd || {\n"
    "  echo 'unprivileged:x:1000:1000::/home/unprivileged:/bin/sh' >>/etc/passwd\n"
    "  && mkdir -p /home/unprivileged && chown 1000:1000 /home/unprivileged; }; }";

/* The bit goes too, since an empty password or an exempt group opens sudo as well. Root needs
 * neither, so an entrypoint's `sudo -u` keeps working. */
static const char CLOSE_SUDO[] =
    "find /etc -type f -path '/etc/sudoers*'\n"
    "  -exec sed -i '" SUDO_STEP_MARK "; s/!authenticate/authenticate/g' {} +\n"
    "&& find / -xdev -type f -perm -4000 -name 'sudo*' -exec chmod u-s {} +";

static const char STRIP_SETUID[] =
    "find / -xdev -type f " SETUID_STEP_MARK " 'sudo*' -exec chmod ug-s {} +";

bool is_plain_word(const char *text)
{
    return text && *text && !text_matches(text, "*[!A-Za-z0-9/._+:@-]*");
}

bool is_workspace(const char *folder)
{
    return is_plain_word(folder) && !strstr(folder, "..") &&
           text_matches(folder, "/app* /code* /data* /home/?* /opt/?* /project* /src* /srv/?* "
                                "/usr/src/?* /work*");
}

const char *exec_form(struct arena *arena, struct strings words)
{
    json_auto_t *list = must_have(json_array());
    FOR_EACH (word, words)
        json_array_append_new(list, json_string_nocheck(*word));
    AUTO_FREE char *text = json_dumps(list, 0);
    return arena_strdup(arena, text ? text : "[\"(not UTF-8)\"]");
}

struct strings launched(struct arena *arena, struct strings entrypoint)
{
    struct strings words = text_split(arena, span_of(LAUNCHER_PATH " --entrypoint --"), " ");
    FOR_EACH (word, entrypoint)
        APPEND(arena, words, *word);
    return words;
}

void recipe_add_programs(struct arena *arena, struct recipe *recipe, const struct repair *repair)
{
    FOR_EACH (result, repair->results) {
        if (result->status != STATUS_FAIL || *result->subject != '/' ||
            !is_plain_word(result->subject))
            continue;
        if (!text_matches(result->message + strlen(result->subject), "?is?*setuid*") ||
            text_matches(result->message + strlen(result->subject), "?is?given*"))
            strings_add_once(arena, &recipe->capability_files, result->subject);
        else if (text_equal(repair->remedy, "no-sudo"))
            strings_add_once(arena, &recipe->setuid_files, result->subject);
    }
}

static void add_run(struct arena *arena, struct buffer *text, const char *script,
                    struct dialect dialect)
{
    const char *words[] = {"/bin/sh", "-c", text_replace(arena, script, "\n", " ")};
    buffer_printf(
        text, "RUN %s\n",
        dialect.foreign_shell
            ? exec_form(arena, (struct strings){words, COUNT_OF(words)})
            : text_replace(arena, script, "\n", arena_printf(arena, " %c\n    ", dialect.escape)));
}

static struct strings scripts_of(struct arena *arena, const struct recipe *recipe)
{
    struct strings scripts = {0};
    if (recipe->installs_bubblewrap)
        APPEND(arena, scripts, INSTALL_BUBBLEWRAP);
    if (recipe->adds_account)
        APPEND(arena, scripts,
               recipe->workspace ? arena_printf(arena, "%s\n&& chown " UNPRIVILEGED_USER " %s",
                                                ADD_ACCOUNT, recipe->workspace)
                                 : ADD_ACCOUNT);
    if (recipe->closes_sudo)
        APPEND(arena, scripts, CLOSE_SUDO);
    if (recipe->strips_setuid)
        APPEND(arena, scripts, STRIP_SETUID);
    else if (recipe->setuid_files.count > 0)
        APPEND(arena, scripts,
               arena_printf(arena, "chmod u-s %s", text_join(arena, recipe->setuid_files, " ")));
    /* The kernel drops a file's capabilities at any chown, for an image that has no setcap. */
    FOR_EACH (file, recipe->capability_files)
        APPEND(arena, scripts,
               arena_printf(arena, "setcap -r %s\n|| chown \"$(stat -Lc %%u %s)\" %s", *file, *file,
                            *file));
    return scripts;
}

const char *recipe_text(struct arena *arena, const struct recipe *recipe, struct dialect dialect)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct strings scripts = scripts_of(arena, recipe);
    if (recipe->user && scripts.count > 0)
        buffer_append_text(&text, "USER 0:0\n");
    FOR_EACH (script, scripts)
        add_run(arena, &text, *script, dialect);
    if (recipe->copies_launcher)
        buffer_append_text(&text, "COPY " LAUNCHER_NAME " " LAUNCHER_PATH "\n");
    if (recipe->user && (scripts.count > 0 || recipe->changes_user))
        buffer_printf(&text, "USER %s\n", recipe->user);
    if (recipe->entrypoint.count > 0)
        buffer_printf(&text, "ENTRYPOINT %s\n", exec_form(arena, recipe->entrypoint));
    if (recipe->command.count > 0)
        buffer_printf(&text, "CMD %s\n", exec_form(arena, recipe->command));
    return text_replace(arena, arena_strdup(arena, buffer_text(&text)), "\n", dialect.newline);
}
