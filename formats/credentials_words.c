#include "formats/credentials_words.h"

#include "formats/placeholder.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Lists of words in lower case, each with a space after it. One that starts with * may be the end
 * of a longer word, as in PGPASSWORD. */
static const char PASSWORD_WORDS[] =
    "*password *passwd passphrase pass pwd pw sshpass requirepass ";
static const char TOKEN_WORDS[] = "*token *secret *apikey *secretkey *accesskey *privatekey "
                                  "accountkey masterkey authkey appkey ";
static const char HINT_WORDS[] = "key auth authorization bearer credential credentials creds pat "
                                 "cookie apikeys secrets ";

/* Before "key", these make it a secret one. */
static const char SECRET_KEY_WORDS[] = "api access secret private auth signing encryption master "
                                       "license app client service admin session subscription "
                                       "account ";

/* Before "key" or "token", these make it public, or no credential at all. */
static const char PUBLIC_WORDS[] = "public pub publishable site gpg pgp host cache sort partition "
                                   "primary foreign idempotency routing object project page "
                                   "continuation cancellation eos bos pad unk ";

/* After any of them, these make the name one of something about the credential. */
static const char ABOUT_WORDS[] =
    "file filename path dir directory url uri endpoint host server port sock socket domain "
    "name names id ids uuid arn ref user username email type kind method mode provider scheme "
    "format algorithm encryption encoding header prefix suffix field param env var variable "
    "helper command cmd program store storage backend source manager stdin fd descriptor prompt "
    "hint label description message length size count limit max min budget usage ttl timeout "
    "lifetime age expiry expires expiration at date time ms interval version policy pattern regex "
    "enabled required scope scopes audience issuer region hash sha digest fingerprint checksum ";

static const char SETTING_VALUES[] =
    "true false yes no on off none null nil undefined unset empty enabled disabled required "
    "optional default auto always never prompt ask string boolean inherit include "
    "unused not-used not-needed not-required not-a-key ignored harden-proxy via-proxy socket once ";

static const char PLACEHOLDER_WORDS[] = "your here placeholder changeme changeit replace replaceme "
                                        "insert redacted hidden masked todo dummy *example "
                                        "*examplekey ";

static const char AUTHORIZATION_SCHEMES[] = "bearer basic token apikey bot ";
static const char FILE_EXTENSIONS[] = "json yaml yml toml pem key crt p12 txt env conf sh ";

static bool word_in(struct span word, const char *list)
{
    for (const char *end = NULL; (end = strchr(list, ' ')); list = end + 1) {
        bool ending = *list == '*';
        size_t length = (size_t)(end - list) - ending;
        if ((length == word.size || (ending && length < word.size)) &&
            strncasecmp(word.data + word.size - length, list + ending, length) == 0)
            return true;
    }
    return false;
}

static int byte_at(struct span text, size_t at)
{
    return at < text.size ? (unsigned char)text.data[at] : 0;
}

static struct span skip(struct span text, size_t count)
{
    return (struct span){text.data + count, text.size - count};
}

static bool starts_with(struct span text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* How many bytes at the start are in `set`. */
static size_t run_of(struct span text, const char *set)
{
    size_t length = 0;
    while (byte_at(text, length) && strchr(set, text.data[length]))
        length++;
    return length;
}

/* Takes the next run of letters and digits off `rest`. Empty at the end. */
static struct span next_run(struct span *rest)
{
    while (rest->size > 0 && !isalnum(byte_at(*rest, 0)))
        *rest = skip(*rest, 1);
    struct span run = {rest->data, 0};
    while (isalnum(byte_at(*rest, run.size)))
        run.size++;
    *rest = skip(*rest, run.size);
    return run;
}

/* The same for the words of snake_case, kebab-case, camelCase and APIKey, without numbers. */
static struct span next_word(struct span *rest)
{
    while (rest->size > 0 && !isalpha(byte_at(*rest, 0)))
        *rest = skip(*rest, 1);
    struct span word = {rest->data, rest->size > 0};
    for (; isalpha(byte_at(*rest, word.size)); word.size++)
        if (isupper(byte_at(*rest, word.size)) &&
            (islower(byte_at(*rest, word.size - 1)) || islower(byte_at(*rest, word.size + 1))))
            break;
    *rest = skip(*rest, word.size);
    return word;
}

static enum name_evidence word_evidence(struct span previous, struct span word)
{
    /* sudo's NOPASSWD and adduser's --disabled-password say that there is none. */
    if (word_in(word, PASSWORD_WORDS))
        return word_in(word, "nopasswd ") || word_in(previous, "disabled ") ? NAME_ORDINARY
                                                                            : NAME_PASSWORD;
    bool key = word_in(word, "key ");
    if (word_in(word, TOKEN_WORDS) || (key && word_in(previous, SECRET_KEY_WORDS)))
        return NAME_TOKEN;
    /* On its own, "key" is the key of a map. */
    return word_in(word, HINT_WORDS) && (!key || previous.size > 0) ? NAME_HINTS : NAME_ORDINARY;
}

enum name_evidence name_evidence(struct span name)
{
    if (name.size == strlen("--key") && starts_with(name, "--key"))
        return NAME_HINTS;
    if (name.size > MAX_NAME_SIZE)
        name = skip(name, name.size - MAX_NAME_SIZE);
    enum name_evidence evidence = NAME_ORDINARY;
    struct span previous = {name.data, 0};
    struct span before_previous = previous;
    for (struct span word; (word = next_word(&name)).size > 0; previous = word) {
        enum name_evidence own = word_evidence(previous, word);
        if (own != NAME_ORDINARY) {
            bool is_public = word_in(word, "key token ") && (word_in(previous, PUBLIC_WORDS) ||
                                                             word_in(before_previous, "public "));
            evidence = is_public ? NAME_ORDINARY : own;
        } else if (evidence != NAME_ORDINARY) {
            evidence = word_in(word, ABOUT_WORDS) ? NAME_ORDINARY : NAME_HINTS;
        }
        before_previous = previous;
    }
    return evidence;
}

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_reference(struct span value)
{
    static const char *const openings[] = {"${", "$(", "{{", "{env:", "{file:"};
    FOR_EACH_IN_TABLE (opening, openings)
        if (span_contains(value, *opening) && strchr(")}", value.data[value.size - 1]))
            return true;
    int first = byte_at(value, 0);
    int last = byte_at(value, value.size - 1);
    if (first == '$')
        return byte_at(value, 1) == '{' || run_of(value, "$_" UPPER DIGITS) == value.size ||
               run_of(value, "$_" LOWER) == value.size;
    return (first == '%' && last == '%') || (first == '<' && last == '>') ||
           (first == '{' && last == '}');
}

static bool is_from_launcher(struct span value)
{
    char text[128] = {0};
    memcpy(text, value.data, value.size < sizeof text ? value.size : 0);
    return is_placeholder_for_secret(text);
}

static bool is_placeholder(struct span value)
{
    if (span_contains(value, "...") || span_contains(value, "***") ||
        span_contains(value, "xxxxxxxx") || span_contains(value, "XXXXXXXX") ||
        is_from_launcher(value))
        return true;
    /* Much of a generated value is long runs, in which a short word can stand by chance. */
    bool has_word = false;
    for (struct span run; (run = next_run(&value)).size > 0;) {
        if (word_in(run, PLACEHOLDER_WORDS) || (run.size >= 3 && run_of(run, "xX") == run.size))
            has_word = true;
        else if (run.size >= 16)
            return false;
    }
    return has_word;
}

struct span value_literal(struct span value)
{
    enum { MAX_NESTED_DEFAULTS = 8 };
    for (int i = 0; i < MAX_NESTED_DEFAULTS && starts_with(value, "${"); i++) {
        struct span rest = skip(value, 2 + run_of(skip(value, 2), "_" UPPER LOWER DIGITS));
        rest = skip(rest, starts_with(rest, ":"));
        if (!run_of(rest, "-=") || value.data[value.size - 1] != '}')
            break;
        value = (struct span){rest.data + 1, rest.size - 2};
    }
    if (value.size == 0 || is_reference(value) || is_placeholder(value))
        value.size = 0;
    return value;
}

static int class_of(int byte)
{
    return isdigit(byte) ? 1 : islower(byte) ? 2 : isupper(byte) ? 3 : 0;
}

/* How often a digit, a small letter or a capital follows another of the three. */
static size_t class_changes(struct span value)
{
    size_t changes = 0;
    for (size_t i = 1; i < value.size; i++) {
        int before = class_of(byte_at(value, i - 1));
        int here = class_of(byte_at(value, i));
        changes += before && here && before != here;
    }
    return changes;
}

static bool looks_generated(struct span value)
{
    return value.size >= 12 && class_changes(value) >= 4;
}

bool value_is_random(struct span value)
{
    enum { FEWEST_DISTINCT = 10 };
    size_t distinct = 0;
    bool has_digit = false;
    bool seen[256] = {0};
    for (size_t i = 0; i < value.size; i++) {
        distinct += !seen[byte_at(value, i)];
        seen[byte_at(value, i)] = true;
        has_digit |= isdigit(byte_at(value, i)) != 0;
    }
    return has_digit && distinct >= FEWEST_DISTINCT;
}

bool value_is_textbook_password(struct span value)
{
    return run_of(value, "-._~!*%+=&" UPPER LOWER DIGITS) < value.size ||
           span_contains(value, "%s") || value.size < 4 || run_of(value, "_" UPPER) == value.size ||
           word_in(value, PASSWORD_WORDS) || word_in(value, TOKEN_WORDS);
}

/* One base64 secret in 64 starts with a slash. */
static bool is_path(struct span value)
{
    if (starts_with(value, "/"))
        return value.size < 20 || run_of(value, "/+=" UPPER LOWER DIGITS) < value.size ||
               class_changes(value) < value.size / 4;
    const char *dot = memrchr(value.data, '.', value.size);
    return starts_with(value, "./") || starts_with(value, "../") || starts_with(value, "~/") ||
           (starts_with(value, "$") && starts_with(skip(value, run_of(value, "$_" UPPER)), "/")) ||
           (isalpha(byte_at(value, 0)) && starts_with(skip(value, 1), ":\\")) ||
           (dot && word_in(skip(value, (size_t)(dot + 1 - value.data)), FILE_EXTENSIONS));
}

/* 3.1.4-r1, ^9.0.0, 1:4.13+dfsg1 */
static bool is_version(struct span value)
{
    value = skip(value, run_of(value, "^~<>=v"));
    size_t major = run_of(value, DIGITS);
    size_t numbers = run_of(value, ".:" DIGITS);
    return major > 0 && major <= 4 && numbers >= major + 2 && value.size <= 32 &&
           (numbers == value.size || run_of(skip(value, numbers), "+~-") > 0);
}

/* Whether the value says where the credential is, or is about something else. */
static bool is_other_text(struct span value)
{
    static const char *const openings[] = {"arn:",     "ssh-",         "ecdsa-",
                                           "pk_live_", "pk_test_",     "ENC[",
                                           "!secret ", "process.env.", "os.environ"};
    FOR_EACH_IN_TABLE (opening, openings)
        if (starts_with(value, *opening))
            return true;
    bool names_a_variable = run_of(value, "_" UPPER) == value.size && span_contains(value, "_");
    return word_in(value, SETTING_VALUES) || names_a_variable || is_path(value) ||
           is_version(value) || span_contains(value, "://");
}

bool option_names_a_secret(struct span option, struct span value)
{
    if (!word_in(option, "--secret --print-secret "))
        return false;
    size_t name = run_of(value, "_" UPPER LOWER DIGITS);
    if (name < value.size)
        return word_in(skip(value, name), ":socket :once ");
    return run_of(value, "_" UPPER DIGITS) == name &&
           (span_contains(value, "_") || name_evidence(value) != NAME_ORDINARY);
}

static struct span trim(struct span value)
{
    value = skip(value, run_of(value, " \t\r\n"));
    while (value.size > 0 && isspace(byte_at(value, value.size - 1)))
        value.size--;
    /* `docker run --env-file` leaves the quotes in. */
    if (value.size >= 2 && run_of(value, "\"'") && value.data[0] == value.data[value.size - 1])
        return (struct span){value.data + 1, value.size - 2};
    return value;
}

struct span value_secret(enum name_evidence evidence, struct span value)
{
    enum { SHORTEST_PASSWORD = 3, SHORTEST_PIN = 4, SHORTEST_TOKEN = 8, LONGEST_COUNTER = 15 };
    const struct span nothing = {value.data, 0};
    if (evidence == NAME_ORDINARY)
        return nothing;
    value = trim(value);
    struct span scheme = {value.data, run_of(value, UPPER LOWER)};
    if (byte_at(value, scheme.size) == ' ' && word_in(scheme, AUTHORIZATION_SCHEMES)) {
        value = trim(skip(value, scheme.size));
        evidence = NAME_TOKEN;
    }
    value = value_literal(value);
    if (value.size < SHORTEST_PASSWORD || is_other_text(value))
        return nothing;

    bool number = run_of(value, "-" DIGITS) == value.size;
    if (evidence == NAME_PASSWORD)
        return number && value.size < SHORTEST_PIN ? nothing : value;
    if (value.size < SHORTEST_TOKEN || span_contains(value, " ") ||
        (number && value.size <= LONGEST_COUNTER))
        return nothing;
    return evidence == NAME_TOKEN || looks_generated(value) ? value : nothing;
}
