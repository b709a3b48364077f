#include "scanner/privilege/sudo.h"

#include "scanner/privilege/sudo_policy.h"

#include <string.h>
#include <strings.h>

enum { MAX_STEPS = 1000000, MAX_ALIAS_DEPTH = 64, MAX_COMMANDS = 20000 };

/* A command that a rule allows or forbids, with aliases resolved. */
struct entry {
    const struct sudo_rule *rule;
    const struct sudo_member *command;
    bool allowed;
    enum tristate applies; /* to this account, here and now */
    enum tristate as_root;
};

struct judge {
    struct arena *arena;
    const struct sudo_policy *policy;
    const struct account *account;
    ARRAY_OF(struct entry) entries;
    size_t steps; /* past MAX_STEPS every loop ends and the verdict is UNKNOWN */
};

static bool step(struct judge *judge)
{
    return ++judge->steps <= MAX_STEPS;
}

static bool may_descend(struct judge *judge, size_t depth)
{
    if (depth > MAX_ALIAS_DEPTH)
        judge->steps = MAX_STEPS;
    return step(judge);
}

/* The last match wins: `value` if it `matches`, or else what held `before`. */
static enum tristate override(enum tristate before, enum tristate matches, enum tristate value)
{
    if (matches == UNKNOWN)
        return before == value ? value : UNKNOWN;
    return matches == YES ? value : before;
}

/* What a list is asked about. */
struct subject {
    enum tristate (*is)(const struct subject *subject, const struct sudo_member *member);
    const struct account *account;
    const struct sudo_member *command;
};

static enum tristate fold_list(struct judge *judge, struct sudo_list list,
                               const struct subject *subject, bool negated, size_t depth,
                               enum tristate result)
{
    FOR_EACH (member, list) {
        if (!may_descend(judge, depth))
            break;
        bool flipped = negated != member->negated;
        if (member->alias && member->alias->count > 0)
            result = fold_list(judge, *member->alias, subject, flipped, depth + 1, result);
        else
            result = override(result, subject->is(subject, member), known(!flipped));
    }
    return result;
}

static enum tristate listed(struct judge *judge, struct sudo_list list, struct subject subject)
{
    return fold_list(judge, list, &subject, false, 0, NO);
}

/* Whether letter case matters is a setting, and differs between versions. */
static enum tristate same_name(const char *a, const char *b)
{
    if (!a || !b || strcasecmp(a, b) != 0)
        return NO;
    return text_equal(a, b) ? YES : UNKNOWN;
}

static enum tristate same_id(const char *text, uint32_t id)
{
    uint64_t number = 0;
    return text_to_number(text, 10, &number) ? known(number == id) : UNKNOWN;
}

static enum tristate in_group(const struct account *account, const char *group)
{
    enum tristate result = NO;
    if (*group == '#')
        FOR_EACH (gid, account->gids)
            result = either(result, same_id(group + 1, *gid));
    FOR_EACH (name, account->group_names)
        result = either(result, same_name(group, *name));
    return result;
}

static enum tristate is_user(const struct subject *subject, const struct sudo_member *member)
{
    const char *name = member->name;
    if (member->all)
        return YES;
    if (*name == '+' || text_starts_with(name, "%:"))
        return UNKNOWN;
    if (*name == '%')
        return in_group(subject->account, name + 1);
    return *name == '#' ? same_id(name + 1, subject->account->uid)
                        : same_name(name, subject->account->name);
}

static enum tristate is_root(const struct subject *subject, const struct sudo_member *member)
{
    (void)subject;
    if (member->all || text_matches(member->name, "%root %#0"))
        return YES;
    if (*member->name == '%' || *member->name == '+')
        return UNKNOWN;
    return *member->name == '#' ? same_id(member->name + 1, 0) : same_name(member->name, "root");
}

static enum tristate is_anyone_else(const struct subject *subject, const struct sudo_member *member)
{
    if (member->all)
        return YES;
    return *member->name != '%' && is_root(subject, member) == YES ? NO : UNKNOWN;
}

static enum tristate is_host(const struct subject *subject, const struct sudo_member *member)
{
    (void)subject;
    return member->all || text_equal(member->name, "*") ? YES : UNKNOWN;
}

static bool takes_any_arguments(const struct sudo_member *command)
{
    return !command->arguments || text_equal(command->arguments, "*");
}

/* Whether `member` stands for every use of the subject's command. sudo compares programs by base
 * name and inode, so two paths may be one program. */
static enum tristate covers(const struct subject *subject, const struct sudo_member *member)
{
    const struct sudo_member *command = subject->command;
    enum tristate sure = member->digest ? UNKNOWN : YES;
    if (member->all)
        return sure;
    if (command->all ||
        (!takes_any_arguments(member) && !text_equal(member->arguments, command->arguments)))
        return NO;
    if (text_equal(member->name, command->name))
        return sure;
    size_t literal = strcspn(member->name, "*?[\\^");
    if (member->name[literal] || text_ends_with(member->name, "/"))
        return strncmp(member->name, command->name, literal) == 0 ? UNKNOWN : NO;
    return text_equal(path_basename(member->name), path_basename(command->name)) ? UNKNOWN : NO;
}

static enum tristate default_applies(struct judge *judge, const struct sudo_default *setting,
                                     const struct sudo_member *command)
{
    switch (setting->scope) {
    case ':':
        return listed(judge, setting->members, (struct subject){is_user, judge->account, NULL});
    case '>': /* For a user other than root, only waiving the password matters. */
        return either(listed(judge, setting->members, (struct subject){.is = is_root}),
                      text_equal(setting->name, "authenticate") && !setting->on ? UNKNOWN : NO);
    case '@':
        return listed(judge, setting->members, (struct subject){.is = is_host});
    case '!':
        return command ? listed(judge, setting->members, (struct subject){covers, NULL, command})
                       : NO;
    default:
        return YES;
    }
}

static enum tristate default_value(const struct judge *judge, const struct sudo_default *setting)
{
    if (text_equal(setting->name, "exempt_group"))
        return setting->value ? in_group(judge->account, setting->value) : NO;
    if (text_equal(setting->name, "runas_default"))
        return known(text_matches(setting->value, "root #0"));
    return known(setting->on);
}

/* A flag; whether the account is in exempt_group; whether runas_default is root.
 * Settings for commands take effect after all others. */
static enum tristate setting(struct judge *judge, const char *name, enum tristate value,
                             const struct sudo_member *command)
{
    for (int for_commands = 0; for_commands <= 1; for_commands++)
        FOR_EACH (entry, judge->policy->defaults) {
            if (!step(judge))
                return UNKNOWN;
            if ((entry->scope == '!') == for_commands && text_equal(entry->name, name))
                value = override(value, default_applies(judge, entry, command),
                                 default_value(judge, entry));
        }
    return value;
}

static void add_entries(struct judge *judge, struct entry entry, struct sudo_list commands,
                        size_t depth)
{
    FOR_EACH (command, commands) {
        if (judge->entries.count == MAX_COMMANDS)
            judge->steps = MAX_STEPS;
        if (!may_descend(judge, depth))
            return;
        struct entry own = entry;
        own.command = command;
        own.allowed = entry.allowed != command->negated;
        if (command->alias)
            add_entries(judge, own, *command->alias, depth + 1);
        else
            APPEND(judge->arena, judge->entries, own);
    }
}

/* A rule for ALL also allows each command that has "Defaults!COMMAND" settings of its own. */
static void add_commands_with_defaults(struct judge *judge, struct entry entry)
{
    size_t first = judge->entries.count;
    FOR_EACH (line, judge->policy->defaults)
        if (step(judge) && line->scope == '!')
            add_entries(judge, entry, line->members, 0);
    for (size_t i = first; i < judge->entries.count; i++)
        judge->entries.items[i].allowed = true;
}

static bool has_all(struct judge *judge, struct sudo_list commands)
{
    static const struct sudo_member all = {.name = "ALL", .all = true};
    return listed(judge, commands, (struct subject){.is = covers, .command = &all}) != NO;
}

static void add_rule(struct judge *judge, const struct sudo_rule *rule)
{
    struct entry entry = {.rule = rule, .allowed = true};
    entry.applies =
        both(listed(judge, rule->users, (struct subject){.is = is_user, .account = judge->account}),
             listed(judge, rule->hosts, (struct subject){.is = is_host}));
    if (entry.applies == NO)
        return;
    if (rule->dated)
        entry.applies = UNKNOWN;
    entry.as_root = rule->has_runas
                        ? listed(judge, rule->runas_users, (struct subject){.is = is_root})
                        : setting(judge, "runas_default", YES, NULL);
    if (has_all(judge, rule->command))
        add_commands_with_defaults(judge, entry);
    add_entries(judge, entry, rule->command, 0);
}

static enum tristate asks_no_password(struct judge *judge, const struct sudo_rule *rule,
                                      const struct sudo_member *command)
{
    enum tristate asks = rule->password;
    if (asks == UNKNOWN)
        asks = setting(judge, "authenticate", YES, command);
    if (judge->account->uid == 0)
        return YES;
    return either(negate(asks), setting(judge, "exempt_group", NO, command));
}

static enum tristate needs_no_secret(struct judge *judge, const struct sudo_rule *rule,
                                     const struct sudo_member *command)
{
    static const char *const other_passwords[] = {"rootpw", "runaspw", "targetpw"};
    enum tristate empty = known(judge->account->empty_password);
    FOR_EACH_IN_TABLE (name, other_passwords)
        if (empty == YES && setting(judge, *name, NO, command) != NO)
            empty = UNKNOWN;
    return either(empty, asks_no_password(judge, rule, command));
}

/* Whether `later` names all besides root that an `earlier` Runas list does. */
static bool same_reach(struct judge *judge, struct sudo_list earlier, struct sudo_list later)
{
    const struct subject others = {.is = is_anyone_else};
    return listed(judge, earlier, others) == NO || listed(judge, later, others) == YES;
}

/* Whether a later rule forbids the entry's command, or asks for a password. */
static enum tristate taken_back(struct judge *judge, const struct entry *entry)
{
    const struct subject subject = {.command = entry->command};
    const struct entry *end = judge->entries.items + judge->entries.count;
    enum tristate result = NO;
    for (const struct entry *later = entry + 1; later < end && step(judge); later++) {
        enum tristate matches =
            both(both(later->applies, later->as_root), covers(&subject, later->command));
        if (matches != NO && later->allowed)
            matches = both(matches, negate(needs_no_secret(judge, later->rule, entry->command)));
        if (matches == YES &&
            !(same_reach(judge, entry->rule->runas_users, later->rule->runas_users) &&
              same_reach(judge, entry->rule->runas_groups, later->rule->runas_groups)))
            matches = UNKNOWN;
        result = either(result, matches);
    }
    return result;
}

static bool runs_anything(struct judge *judge, const struct entry *entry)
{
    const struct sudo_member *command = entry->command;
    if (command->all || command->digest)
        return !command->digest;
    enum tristate exec = entry->rule->exec;
    if (exec == UNKNOWN)
        exec = negate(setting(judge, "noexec", NO, command));
    return exec == YES && takes_any_arguments(command) && sudo_path_runs_anything(command->name);
}

/* The first reason why an entry that may need no password is no sure way to root, or NULL. */
static const char *doubt_about(struct judge *judge, const struct entry *entry, enum tristate open)
{
    if (!judge->account->name)
        return "but sudo may refuse a uid that /etc/passwd does not list";
    if (entry->applies == UNKNOWN)
        return "if the rule's hosts, users and dates match";
    if (entry->as_root != YES)
        return "as another user or group, whose own rights were not followed";
    if (open == UNKNOWN)
        return "unless a later rule or a Defaults line says otherwise";
    return runs_anything(judge, entry) ? NULL : "which may or may not lead to root";
}

/* Arguments stay out of the reason, since they can hold a password. */
static struct sudo_verdict judge_entry(struct judge *judge, const struct entry *entry)
{
    const struct sudo_rule *rule = entry->rule;
    bool as_itself = rule->has_runas && rule->runas_users.count + rule->runas_groups.count == 0;
    enum tristate open = needs_no_secret(judge, rule, entry->command);
    if (!entry->allowed || as_itself || text_equal(entry->command->name, "list"))
        open = NO;
    if (open != NO && entry->as_root != NO)
        open = both(open, negate(taken_back(judge, entry)));
    if (open == NO)
        return (struct sudo_verdict){.gives_root = NO};

    const char *doubt = doubt_about(judge, entry, open);
    bool by_empty_password =
        judge->account->empty_password && asks_no_password(judge, rule, entry->command) != YES;
    const char *who = judge->account->name;
    if (!who)
        who = arena_printf(judge->arena, "uid %u", judge->account->uid);
    const char *reason =
        arena_printf(judge->arena, "sudo lets %s run %.200s %s%s%s", who,
                     entry->command->all ? "any command" : entry->command->name,
                     by_empty_password ? "with an empty password" : "with no password",
                     doubt ? ", " : "", doubt ? doubt : "");
    return (struct sudo_verdict){doubt ? UNKNOWN : YES, reason, rule->path, rule->line};
}

static struct sudo_verdict unknown(const char *reason)
{
    return (struct sudo_verdict){.gives_root = UNKNOWN, .reason = reason};
}

struct sudo_verdict sudo_policy_judge(struct arena *arena, const struct sudo_policy *policy,
                                      const struct account *account)
{
    if (policy->problem)
        return unknown(arena_printf(arena, "cannot judge sudo's policy: %s", policy->problem));
    CLEANUP(arena_free) struct arena scratch = {0};
    struct judge judge = {.arena = &scratch, .policy = policy, .account = account};
    FOR_EACH (rule, policy->rules)
        add_rule(&judge, rule);

    struct sudo_verdict verdict = {.gives_root = NO};
    for (size_t i = judge.entries.count; i > 0 && verdict.gives_root != YES && step(&judge); i--) {
        struct sudo_verdict own = judge_entry(&judge, &judge.entries.items[i - 1]);
        if (own.gives_root == YES || verdict.gives_root == NO)
            verdict = own;
    }
    if (judge.steps > MAX_STEPS)
        return unknown("sudo's policy is too large to judge, or an alias refers to itself");
    if (verdict.gives_root == NO && policy->other_source)
        return unknown(arena_printf(arena, "%s may give sudo other rules than those of sudoers",
                                    policy->other_source));
    verdict.reason = arena_strdup(arena, verdict.reason);
    return verdict;
}
