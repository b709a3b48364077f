#include "launcher/handout/print.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* RFC 9110, section 5.6.2. */
static const char TOKEN_CHARACTERS[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";

/* By hand, since jansson would leave copies that nobody wipes. Printable ASCII has two escapes. */
static const char *as_header(struct arena *arena, const char *header, const char *value)
{
    const char *escaped =
        text_replace(arena, text_replace(arena, value, "\\", "\\\\"), "\"", "\\\"");
    return arena_printf(arena, "{\"%s\": \"%s\"}", header, escaped);
}

int print_secret(const struct launcher_options *options, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *header = options->header, *name = options->printed_secret;
    if (header && (!*header || header[strspn(header, TOKEN_CHARACTERS)]))
        return error_set(error, "--header takes a header's name alone, such as Authorization");
    const char *path = handout_path(&arena, name, error);
    if (!path)
        return error_wrap(error, "--print-secret");
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_errno(error, "cannot close this process to others");

    const char *text = handout_read(&arena, path, error);
    if (!text && error->code == ENOENT)
        return error_set(error, "there is no %s; start with harden-run --entrypoint --secret %s",
                         path, name);
    if (!text)
        return -1;
    if (header) {
        text = arena_printf(&arena, "%s%s", options->prefix ? options->prefix : "", text);
        if (!text_is_printable(text))
            return error_set(error, "%s or --prefix has a character that no header can carry",
                             name);
        text = as_header(&arena, header, text);
    }
    if (file_write_fd(STDOUT_FILENO, span_of(arena_printf(&arena, "%s\n", text)), error) < 0)
        return error_wrap(error, "standard output");
    return 0;
}
