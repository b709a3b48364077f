#include "formats/run_options.h"

#include "formats/seccomp_profile.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CPU = 1 << 20 };

const char *capability_spelling(struct arena *arena, const char *name)
{
    char *upper = arena_strdup(arena, name);
    for (char *c = upper; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return text_starts_with(upper, "CAP_") ? upper + strlen("CAP_") : upper;
}

bool security_option_read(struct arena *arena, const char *option, struct setting *setting)
{
    size_t length = strcspn(option, ":=");
    const char *key = arena_copy(arena, option, length);
    const char *value = option + length + (option[length] != '\0');
    if (text_equal(key, "no-new-privileges")) {
        *setting = (struct setting){SETTING_NO_NEW_PRIVS,
                                    .value = text_matches(value, "[0fF]*") ? "false" : "true"};
    } else if (text_equal(key, "seccomp")) {
        *setting = (struct setting){SETTING_SECCOMP, .value = text_equal(value, "builtin")
                                                                  ? "default"
                                                                  : seccomp_option_value(value)};
    } else if (text_equal(key, "apparmor")) {
        *setting = (struct setting){SETTING_APPARMOR, .value = value};
    } else if (text_matches(key, "label disable")) {
        length = strcspn(value, ":");
        *setting = (struct setting){SETTING_SELINUX,
                                    .name = *value ? arena_copy(arena, value, length) : key,
                                    .value = value + length + (value[length] != '\0')};
    } else if (text_matches(key, "systempaths unmask")) {
        *setting = (struct setting){SETTING_UNMASKED, .value = "true"};
    } else {
        return false;
    }
    return true;
}

const char *seccomp_option_value(const char *profile)
{
    json_auto_t *document = json_loads(profile, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    return seccomp_profile_is_empty(document) ? "unconfined" : profile;
}

const char *published_address(struct arena *arena, const char *address)
{
    if (text_matches(address, "[[]*]"))
        address = arena_copy(arena, address + 1, strlen(address) - 2);
    if (!address || text_equal(address, "0.0.0.0"))
        return "";
    /* "::" has many spellings, and to Go ::ffff:0.0.0.0 is 0.0.0.0. */
    struct in6_addr number;
    bool is_any = inet_pton(AF_INET6, address, &number) == 1 &&
                  (IN6_IS_ADDR_UNSPECIFIED(&number) ||
                   (IN6_IS_ADDR_V4MAPPED(&number) && number.s6_addr32[3] == 0));
    return is_any ? "" : address;
}

int64_t cpu_list_count(const char *list)
{
    CLEANUP(arena_free) struct arena arena = {0};
    int64_t count = 0;
    struct strings ranges = text_split(&arena, span_of(list), ",");
    FOR_EACH (range, ranges) {
        char *end = NULL;
        unsigned long first = strtoul(*range, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
        count += first <= last && last < MAX_CPU ? (int64_t)(last - first) + 1 : 0;
    }
    return count;
}
