#include "formats/credentials.h"

#include "formats/credentials_shapes.h"
#include "formats/credentials_words.h"
#include "formats/encoding.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char HIDDEN[] = "[hidden]";

/* One pass over a text, which meets shapes and NAME=VALUE pairs in their order. */
struct search {
    struct detector *detector;
    struct arena *arena;
    struct span text;
    struct credentials *found;

    struct span variable; /* if the text is one's value: it names the first find, the only one */
    bool netrc;           /* "password VALUE" is a pair */
    size_t line;          /* of `counted`; 0 outside a file */
    size_t counted;

    bool done;
    bool in_comment;          /* where "password: ..." is prose, but PASSWORD=... still counts */
    bool in_xml_comment;      /* where an element is a sample */
    struct shape_match shape; /* the next one */
    struct span name;         /* of the latest pair */
    size_t value_start;
};

static int byte_at(const struct search *search, size_t at)
{
    return at < search->text.size ? (unsigned char)search->text.data[at] : 0;
}

static bool is_at(const struct search *search, size_t at, const char *set)
{
    return byte_at(search, at) && strchr(set, byte_at(search, at));
}

static size_t skip_over(const struct search *search, size_t at, const char *set)
{
    while (is_at(search, at, set))
        at++;
    return at;
}

static size_t skip_until(const struct search *search, size_t at, const char *set)
{
    while (byte_at(search, at) && !is_at(search, at, set))
        at++;
    return at;
}

static struct span between(const struct search *search, size_t start, size_t end)
{
    return (struct span){search->text.data + start, end - start};
}

static size_t line_of(struct search *search, const char *place)
{
    for (; search->line > 0 && search->text.data + search->counted < place; search->counted++)
        search->line += search->text.data[search->counted] == '\n';
    return search->line;
}

/* Names are printed, so one that gives away a secret yields to the kind. */
static const char *safe_name(const struct search *search, struct span name,
                             const struct credential *credential)
{
    if (name.size > 0 && name.size <= MAX_NAME_SIZE &&
        !shape_find(search->detector, name, 0).kind && !span_contains(name, credential->value))
        return arena_copy(search->arena, name.data, name.size);
    return strstr(credential->kind, credential->value) ? HIDDEN : credential->kind;
}

static void report(struct search *search, struct span name, const char *kind, struct span secret)
{
    if (search->found->count >= MAX_CREDENTIALS) {
        search->found->truncated = search->done = true;
        return;
    }
    struct credential credential = {.kind = kind, .line = line_of(search, secret.data)};
    credential.value = arena_copy(search->arena, secret.data, secret.size);
    credential.name =
        safe_name(search, search->variable.data ? search->variable : name, &credential);
    APPEND(search->arena, *search->found, credential);
    search->done = search->variable.data != NULL;
}

static bool report_by_evidence(struct search *search, struct span name, enum name_evidence evidence,
                               struct span value)
{
    if (option_names_a_secret(name, value))
        return false;
    struct span secret = value_secret(evidence, value);
    if (secret.size > 0)
        report(search, name, evidence == NAME_PASSWORD ? "password" : "secret", secret);
    return secret.size > 0;
}

static bool report_by_name(struct search *search, struct span name, struct span value)
{
    return report_by_evidence(search, name, name_evidence(name), value);
}

/* A shape takes the name of the pair in whose value it stands: after a quote, "Bearer" or a URL's
 * scheme, but not after anything that ends a value. */
static void report_shapes_before(struct search *search, size_t end)
{
    enum { LONGEST_LEAD_IN = 32 };
    while (!search->done && search->shape.kind && search->shape.start < end) {
        bool named = search->shape.start >= search->value_start &&
                     search->shape.start - search->value_start <= LONGEST_LEAD_IN;
        for (size_t at = search->value_start; named && at < search->shape.start; at++)
            named = !is_at(search, at, "\n,;");
        report(search, named ? search->name : span_of(NULL), search->shape.kind,
               search->shape.secret);
        search->shape = shape_find(search->detector, search->text, search->shape.end);
    }
}

static bool is_name_byte(int byte)
{
    return isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

/* How the text around a name is written, which tells where its value ends. */
enum syntax {
    NO_PAIR,
    SHELL,     /* NAME=VALUE, --name VALUE */
    QUERY,     /* ?name=VALUE& and Name=VALUE; */
    PHRASE,    /* name: VALUE, name = VALUE */
    EXPANSION, /* ${NAME:-VALUE} */
    ELEMENT,   /* <name>VALUE</name> */
};

/* Sets `*value` to where the value of the name between `start` and `end` starts. */
static enum syntax find_value(const struct search *search, size_t start, size_t end, size_t *value)
{
    if (start >= 2 && is_at(search, start - 2, "$") && is_at(search, start - 1, "{")) {
        *value = end + 2;
        return is_at(search, end, ":") && is_at(search, end + 1, "-=") ? EXPANSION : NO_PAIR;
    }
    if (start > 0 && is_at(search, start - 1, "<") && is_at(search, end, ">")) {
        *value = end + 1;
        size_t closing = skip_until(search, *value, "<\n");
        bool closed = is_at(search, closing, "<") && is_at(search, closing + 1, "/");
        return closed && !search->in_xml_comment ? ELEMENT : NO_PAIR;
    }
    size_t sign = skip_over(search, skip_over(search, end, "\\\"'"), " \t");
    if (is_at(search, sign, ":=") && !(is_at(search, sign, ":") && is_at(search, sign + 1, "/:"))) {
        *value = skip_over(search, sign + 1, " \t");
        if (is_at(search, end, "=") && *value > end + 1)
            return NO_PAIR; /* an empty value, and then a command */
        if (!is_at(search, end, "="))
            return PHRASE;
        return start > 0 && is_at(search, start - 1, "?&;") ? QUERY : SHELL;
    }
    bool option = is_at(search, start, "-") && is_at(search, start + 1, "-");
    bool netrc =
        search->netrc && end - start == 8 && memcmp(search->text.data + start, "password", 8) == 0;
    *value = skip_over(search, end, " \t");
    if (option && is_at(search, end, "\"") && is_at(search, end + 1, ","))
        *value = skip_over(search, end + 2, " \t\r\n");
    bool follows = *value > end && !is_at(search, *value, "-");
    return follows && (option || netrc) ? SHELL : NO_PAIR;
}

/* Starts at the opening quote, which is \" in a string within a string. */
static struct span quoted_value(const struct search *search, size_t at)
{
    if (is_at(search, at, "\\"))
        return between(search, at + 2, skip_until(search, at + 2, "\\\"\n"));
    size_t end = at + 1;
    for (; byte_at(search, end) && !is_at(search, end, "\n"); end++) {
        if (byte_at(search, end) == byte_at(search, at))
            break;
        if (is_at(search, at, "\"") && is_at(search, end, "\\") && is_at(search, end + 1, "\\\""))
            end++;
    }
    return between(search, at + 1, end);
}

static struct span value_at(const struct search *search, size_t at, enum syntax syntax)
{
    static const char *const ends[] = {
        [SHELL] = " \t\r\n\"'",  [QUERY] = " \t\r\n\"'&;#", [PHRASE] = "\r\n\"',",
        [EXPANSION] = "\r\n\"}", [ELEMENT] = "<",
    };
    if (is_at(search, at + is_at(search, at, "\\"), "\"'"))
        return quoted_value(search, at);
    /* A map or a list: the pairs inside it are judged on their own. */
    if (syntax == PHRASE && is_at(search, at, "{["))
        return between(search, at, at);
    bool substitution = is_at(search, at, "$") && is_at(search, at + 1, "(");
    size_t end = at;
    for (; !substitution && byte_at(search, end) && !is_at(search, end, ends[syntax]); end++)
        if (is_at(search, end, " \t") && is_at(search, end + 1, "#"))
            break;
    while (syntax == PHRASE && end > at && !is_at(search, at, "$") && is_at(search, end - 1, "}] "))
        end--;
    return between(search, at, end);
}

/* Returns where the search goes on. */
static size_t judge_pair(struct search *search, size_t start, size_t end)
{
    size_t value_start = 0;
    enum syntax syntax = find_value(search, start, end, &value_start);
    if (syntax == NO_PAIR)
        return end;
    search->name = between(search, start, end);
    search->value_start = value_start;
    /* Elsewhere a bare "key" is the key of a map. */
    bool url_key = syntax == QUERY && end - start == 3 && !strncasecmp(search->name.data, "key", 3);
    enum name_evidence evidence = url_key ? NAME_HINTS : name_evidence(search->name);
    if ((search->in_comment && syntax == PHRASE) || evidence == NAME_ORDINARY)
        return end;

    struct span value = value_at(search, value_start, syntax);
    size_t value_end = (size_t)(value.data + value.size - search->text.data);
    bool in_sentence = syntax == PHRASE && start >= 2 && is_at(search, start - 1, " ") &&
                       islower(byte_at(search, start - 2)) && memchr(value.data, ' ', value.size) &&
                       evidence == NAME_PASSWORD;
    if (search->shape.start >= value_end && !in_sentence)
        report_by_evidence(search, search->name, evidence, value);
    return value_end;
}

static void search_text(struct search *search)
{
    for (size_t at = 0; at < search->text.size && !search->done;) {
        size_t end = at;
        while (is_name_byte(byte_at(search, end)))
            end++;
        if (end == at) {
            if (at == 0 || is_at(search, at - 1, "\n") || is_at(search, at, "\n"))
                search->in_comment = is_at(search, at, "#");
            if (at > 0 && is_at(search, at, "!") && is_at(search, at - 1, "<"))
                search->in_xml_comment = is_at(search, at + 1, "-");
            if (at > 0 && is_at(search, at, ">") && is_at(search, at - 1, "-"))
                search->in_xml_comment = false;
            at++;
        } else if (search->shape.start < end) {
            at = search->shape.end;
            report_shapes_before(search, search->shape.start + 1);
        } else {
            at = judge_pair(search, at, end);
        }
    }
    report_shapes_before(search, search->text.size);
}

static struct search search_start(struct detector *detector, struct arena *arena, struct span text,
                                  struct credentials *found)
{
    return (struct search){.detector = detector,
                           .arena = arena,
                           .text = text,
                           .found = found,
                           .shape = shape_find(detector, text, 0)};
}

void detect_in_variable(struct detector *detector, struct arena *arena, const char *name,
                        const char *value, struct credentials *found)
{
    struct search search = search_start(detector, arena, span_of(value), found);
    search.variable = span_of(name);
    report_shapes_before(&search, search.text.size);
    if (!search.done && !report_by_name(&search, search.variable, search.text))
        search_text(&search);
}

static bool is_bare_option(const char *argument)
{
    return argument && *argument == '-' && !strpbrk(argument, "= ") &&
           !text_starts_with(argument, "--no-");
}

/* curl's -u NAME:PASSWORD. To docker the same option means USER:GROUP. */
static struct span password_of_user(const char *option, const char *argument)
{
    const char *colon = strchr(argument, ':');
    if (!colon || !text_matches(option, "-u --user --proxy-user"))
        return span_of(NULL);
    return value_secret(NAME_HINTS, span_of(colon + 1));
}

void detect_in_argument(struct detector *detector, struct arena *arena, const char *previous,
                        const char *argument, struct credentials *found)
{
    struct search search = search_start(detector, arena, span_of(argument), found);
    if (is_bare_option(previous) && !text_starts_with(argument, "-")) {
        search.name = span_of(previous);
        struct span password = password_of_user(previous, argument);
        if (!search.shape.kind && password.size > 0) {
            report(&search, search.name, "password", password);
            return;
        }
        if (!search.shape.kind && report_by_name(&search, search.name, search.text))
            return;
    }

    /* No shell is left to split NAME=VALUE, so the value is all the rest. */
    size_t end = 0;
    while (is_name_byte(byte_at(&search, end)))
        end++;
    if (!search.shape.kind && is_at(&search, end, "=") &&
        report_by_name(&search, between(&search, 0, end), span_of(argument + end + 1)))
        return;
    search_text(&search);
}

void detect_in_arguments(struct detector *detector, struct arena *arena, struct strings arguments,
                         struct credentials *found)
{
    for (size_t i = 0; i < arguments.count; i++)
        detect_in_argument(detector, arena, i > 0 ? arguments.items[i - 1] : NULL,
                           arguments.items[i], found);
}

/* Whether the first word outside a comment opens a netrc entry. */
static bool is_netrc(const struct search *search)
{
    size_t at = skip_over(search, 0, " \t\r\n");
    while (is_at(search, at, "#"))
        at = skip_over(search, skip_until(search, at, "\n"), " \t\r\n");
    const char *word = search->text.data + at;
    return is_at(search, at + 7, " \t\r\n") &&
           (memcmp(word, "machine", 7) == 0 || memcmp(word, "default", 7) == 0);
}

/* Lines of HOST:PORT:DATABASE:USER:PASSWORD, up to the first that is something else. */
static void search_pgpass(struct search *search)
{
    for (size_t at = 0, end = 0; byte_at(search, at); at = skip_over(search, end, "\r\n")) {
        end = skip_until(search, at, "\r\n");
        if (at == end || is_at(search, at, "#"))
            continue;
        for (int field = 0; field < 4; field++) {
            size_t colon = field == 1 ? skip_over(search, at, "*0123456789")
                                      : skip_until(search, at, ": \"=/\r\n");
            if (colon == at || !is_at(search, colon, ":"))
                return;
            at = colon + 1;
        }
        struct span secret = value_secret(NAME_PASSWORD, between(search, at, end));
        if (secret.size > 0)
            report(search, span_of(NULL), "password", secret);
    }
}

void detect_in_file(struct detector *detector, struct arena *arena, struct span text,
                    struct credentials *found)
{
    struct search search = search_start(detector, arena, encoding_to_utf8(arena, text), found);
    search.line = 1;
    search.netrc = is_netrc(&search);
    struct search by_position = search;
    search_pgpass(&by_position);
    search_text(&search);
}

const char *detector_mask(struct detector *detector, struct arena *arena, const char *text)
{
    struct span whole = span_of(text);
    struct shape_match match = shape_find(detector, whole, 0);
    if (!match.kind)
        return text;
    CLEANUP(buffer_free) struct buffer masked = {0};
    const char *rest = text;
    while (match.kind) {
        buffer_append(&masked, rest, (size_t)(match.secret.data - rest));
        buffer_append_text(&masked, HIDDEN);
        rest = match.secret.data + match.secret.size;
        match = shape_find(detector, whole, match.end);
    }
    buffer_append_text(&masked, rest);
    return arena_strdup(arena, buffer_text(&masked));
}
