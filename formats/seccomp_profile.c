#include "formats/seccomp_profile.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    uint32_t action;
    bool takes_errno;
} actions[] = {
    {"SCMP_ACT_KILL", SCMP_ACT_KILL, false},
    {"SCMP_ACT_KILL_THREAD", SCMP_ACT_KILL_THREAD, false},
    {"SCMP_ACT_KILL_PROCESS", SCMP_ACT_KILL_PROCESS, false},
    {"SCMP_ACT_TRAP", SCMP_ACT_TRAP, false},
    {"SCMP_ACT_ERRNO", SCMP_ACT_ERRNO(0), true},
    {"SCMP_ACT_NOTIFY", SCMP_ACT_NOTIFY, false},
    {"SCMP_ACT_TRACE", SCMP_ACT_TRACE(0), true},
    {"SCMP_ACT_LOG", SCMP_ACT_LOG, false},
    {"SCMP_ACT_ALLOW", SCMP_ACT_ALLOW, false},
};

static const struct {
    const char *name;
    enum scmp_compare comparison;
} comparisons[] = {
    {"SCMP_CMP_NE", SCMP_CMP_NE},
    {"SCMP_CMP_LT", SCMP_CMP_LT},
    {"SCMP_CMP_LE", SCMP_CMP_LE},
    {"SCMP_CMP_EQ", SCMP_CMP_EQ},
    {"SCMP_CMP_GE", SCMP_CMP_GE},
    {"SCMP_CMP_GT", SCMP_CMP_GT},
    {"SCMP_CMP_MASKED_EQ", SCMP_CMP_MASKED_EQ},
};

const char *seccomp_native_architecture(void)
{
    static const struct {
        uint32_t token;
        const char *name;
    } architectures[] = {
        {SCMP_ARCH_X86_64, "amd64"},    {SCMP_ARCH_AARCH64, "arm64"},   {SCMP_ARCH_X86, "x86"},
        {SCMP_ARCH_ARM, "arm"},         {SCMP_ARCH_PPC64LE, "ppc64le"}, {SCMP_ARCH_S390X, "s390x"},
        {SCMP_ARCH_RISCV64, "riscv64"},
    };
    FOR_EACH_IN_TABLE (architecture, architectures)
        if (architecture->token == seccomp_arch_native())
            return architecture->name;
    return NULL;
}

/* The engines decode with Go, which takes a key in any letter case and null as absent. */
static json_t *member(json_t *object, const char *wanted)
{
    json_t *found = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (strcasecmp(key, wanted) == 0 && !json_is_null(value))
            found = value;
    return found;
}

static const char *text_member(json_t *object, const char *key)
{
    return json_string_value(member(object, key));
}

/* Leaves `*number` alone if the key is absent. */
static int read_number(json_t *object, const char *key, uint64_t *number, struct error *error)
{
    json_t *value = member(object, key);
    if (!value)
        return 0;
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return error_set(error, "%s is not an unsigned integer", key);
    *number = (uint64_t)json_integer_value(value);
    return 0;
}

static int read_list(json_t *object, const char *key, json_t **list, struct error *error)
{
    *list = member(object, key);
    return !*list || json_is_array(*list) ? 0 : error_set(error, "%s is not a list", key);
}

static int read_strings(struct arena *arena, json_t *object, const char *key,
                        struct strings *strings, struct error *error)
{
    json_t *list;
    if (read_list(object, key, &list, error) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text)
            return error_set(error, "%s holds something that is not a string", key);
        APPEND(arena, *strings, text);
    }
    return 0;
}

static int read_action(json_t *object, const char *key, const char *errno_key, uint32_t *action,
                       struct error *error)
{
    uint64_t code = EPERM;
    if (read_number(object, errno_key, &code, error) < 0)
        return -1;
    const char *name = text_member(object, key);
    FOR_EACH_IN_TABLE (entry, actions) {
        if (text_equal(entry->name, name)) {
            *action = entry->action | (entry->takes_errno ? (uint16_t)code : 0U);
            return 0;
        }
    }
    return error_set(error, "%s is missing or not a known action", key);
}

static int read_condition(json_t *object, struct scmp_arg_cmp *condition, struct error *error)
{
    uint64_t index = 0;
    if (read_number(object, "index", &index, error) < 0 ||
        read_number(object, "value", &condition->datum_a, error) < 0 ||
        read_number(object, "valueTwo", &condition->datum_b, error) < 0)
        return -1;
    if (index >= SYSCALL_ARGUMENT_COUNT)
        return error_set(error, "index is above %d", SYSCALL_ARGUMENT_COUNT - 1);
    condition->arg = (unsigned)index;
    FOR_EACH_IN_TABLE (entry, comparisons) {
        if (text_equal(entry->name, text_member(object, "op"))) {
            condition->op = entry->comparison;
            return 0;
        }
    }
    return error_set(error, "op is missing or not a known comparison");
}

json_t *seccomp_condition_json(const struct scmp_arg_cmp *condition)
{
    const char *name = NULL;
    FOR_EACH_IN_TABLE (entry, comparisons)
        if (entry->comparison == condition->op)
            name = entry->name;
    return must_have(json_pack("{s:i, s:s, s:I, s:I}", "index", (int)condition->arg, "op", name,
                               "value", (json_int_t)condition->datum_a, "valueTwo",
                               (json_int_t)condition->datum_b));
}

static int read_rule(struct arena *arena, json_t *object, struct seccomp_rule *rule,
                     struct error *error)
{
    json_t *conditions;
    if (read_action(object, "action", "errnoRet", &rule->action, error) < 0 ||
        read_strings(arena, object, "names", &rule->names, error) < 0 ||
        read_list(object, "args", &conditions, error) < 0)
        return -1;
    /* Profiles from before Docker 1.13 have one name in each rule. */
    strings_add_once(arena, &rule->names, text_member(object, "name"));
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        struct scmp_arg_cmp condition = {0};
        if (read_condition(json_array_get(conditions, i), &condition, error) < 0)
            return error_wrap(error, "args[%zu]", i);
        APPEND(arena, rule->conditions, condition);
    }
    return 0;
}

/* How many of the requirements in an `includes` or `excludes` the host meets and misses. */
struct tally {
    size_t met, missed;
};

static void count(struct tally *tally, bool met)
{
    tally->met += met;
    tally->missed += !met;
}

static int tally_requirements(struct arena *arena, json_t *object, const struct seccomp_host *host,
                              struct tally *tally, struct error *error)
{
    struct strings capabilities = {0};
    struct strings architectures = {0};
    if (read_strings(arena, object, "caps", &capabilities, error) < 0 ||
        read_strings(arena, object, "arches", &architectures, error) < 0)
        return -1;
    FOR_EACH (name, capabilities) {
        /* The engines compare the spelling, so "SYS_ADMIN" matches nothing. */
        bool canonical = text_starts_with(*name, "CAP_") &&
                         !strpbrk(*name, "abcdefghijklmnopqrstuvwxyz") &&
                         !text_equal(*name, "CAP_ALL");
        count(tally, canonical && (capability_parse(*name) & host->bounding_set));
    }
    if (architectures.count > 0)
        count(tally, strings_contain(architectures, host->architecture));
    const char *oldest_kernel = text_member(object, "minKernel");
    if (oldest_kernel)
        count(tally, !host->kernel || strverscmp(host->kernel, oldest_kernel) >= 0);
    return 0;
}

static int add_rule(struct arena *arena, json_t *object, const struct seccomp_host *host,
                    struct seccomp_profile *profile, struct error *error)
{
    struct seccomp_rule rule = {0};
    struct tally includes = {0};
    struct tally excludes = {0};
    if (read_rule(arena, object, &rule, error) < 0 ||
        tally_requirements(arena, member(object, "includes"), host, &includes, error) < 0 ||
        tally_requirements(arena, member(object, "excludes"), host, &excludes, error) < 0)
        return -1;
    if (includes.missed == 0 && excludes.met == 0)
        APPEND(arena, profile->rules, rule);
    return 0;
}

bool seccomp_profile_is_empty(json_t *document)
{
    return (json_is_object(document) || json_is_null(document)) &&
           json_string_length(member(document, "defaultAction")) == 0 &&
           json_array_size(member(document, "syscalls")) == 0;
}

int seccomp_profile_read(struct arena *arena, json_t *document, const struct seccomp_host *host,
                         struct seccomp_profile *profile, struct error *error)
{
    *profile = (struct seccomp_profile){0};
    json_t *rules;
    uint32_t *fallback = &profile->default_action;
    if (read_action(document, "defaultAction", "defaultErrnoRet", fallback, error) < 0 ||
        read_list(document, "syscalls", &rules, error) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (add_rule(arena, json_array_get(rules, i), host, profile, error) < 0)
            return error_wrap(error, "syscalls[%zu]", i);
    return 0;
}

bool seccomp_rule_repeats_an_argument(const struct seccomp_rule *rule)
{
    unsigned seen = 0;
    FOR_EACH (condition, rule->conditions) {
        if (seen & 1U << condition->arg)
            return true;
        seen |= 1U << condition->arg;
    }
    return false;
}

int seccomp_profile_add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule, int number)
{
    if (!seccomp_rule_repeats_an_argument(rule))
        return seccomp_rule_add_array(context, rule->action, number,
                                      (unsigned)rule->conditions.count, rule->conditions.items);
    /* libseccomp takes one condition for each argument. Given more, the runtimes make a rule of
     * each, so that any one of them is enough. */
    int result = 0;
    FOR_EACH (condition, rule->conditions)
        if (result == 0)
            result = seccomp_rule_add_array(context, rule->action, number, 1, condition);
    return result;
}

bool seccomp_action_allows(uint32_t action)
{
    return action == SCMP_ACT_ALLOW || action == SCMP_ACT_LOG;
}
