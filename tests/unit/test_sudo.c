/* With no argument, the model alone. With a root filesystem that holds sudo, as
 * tests/containers/test_sudo_policy.sh makes one, the model against that sudo. */
#include "base/buffer.h"
#include "base/file.h"
#include "formats/sudoers.h"
#include "scanner/privilege/sudo.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRANT "agent ALL=(ALL) NOPASSWD: ALL\n"
#define DENY "agent ALL=(ALL) !ALL\n"
#define EMPTY_PASSWORD "# empty password\n"
#define ASK "agent ALL=(ALL) ALL\n"

/* `files` is /etc/sudoers, then "\fNAME\n" and the text of each further file under /etc.
 * A first line of EMPTY_PASSWORD gives the account one. */
static const struct policy_case {
    enum tristate expected;
    const char *files;
} cases[] = {
    {NO, ""},
    {YES, GRANT},
    {NO, ASK},
    {NO, "# " GRANT},
    {YES, "agent ALL=NOPASSWD:ALL"},
    {YES, "\tagent  ALL = ( ALL : ALL )  NOPASSWD : SETENV: ALL  # why\r\n"},
    {YES, "agent \\\n ALL = (root) \\  \n NOPASSWD: /bin/false, \\\n /bin/sh\n"},
    {YES, "# a comment does not continue \\\n" GRANT},
    {NO, "other ALL=(ALL) NOPASSWD: ALL\n"},

    {YES, "%staff ALL=NOPASSWD: ALL\n"},
    {YES, "%agent ALL=NOPASSWD: ALL\n"},
    {NO, "%other ALL=NOPASSWD: ALL\n"},
    {YES, "#1000 ALL=NOPASSWD: ALL\n"},
    {NO, "#100 ALL=NOPASSWD: ALL\n"},
    {YES, "%#50 ALL=NOPASSWD: ALL\n"},
    {YES, "\"%staff\" ALL=NOPASSWD: ALL\n"},
    {YES, "\\x61gent ALL=NOPASSWD: ALL\n"},
    {NO, "\"\\x61gent\" ALL=NOPASSWD: ALL\n"},
    {NO, "\xef\xbb\xbf" GRANT},
    {NO, "\"ALL\" ALL=NOPASSWD: ALL\n"},
    {NO, "ALL, !agent ALL=NOPASSWD: ALL\n"},
    {YES, "!agent, ALL ALL=NOPASSWD: ALL\n"},
    {NO, "!other ALL=NOPASSWD: ALL\n"},
    {YES, "!!agent ALL=NOPASSWD: ALL\n"},
    {UNKNOWN, "+admins ALL=NOPASSWD: ALL\n"},
    {UNKNOWN, "Agent ALL=NOPASSWD: ALL\n"},

    {YES, "User_Alias A = other : B = A, %staff\nB ALL=NOPASSWD: ALL\n"},
    {YES, "A H=(R) NOPASSWD: C\nUser_Alias A=agent\nHost_Alias H=ALL\nRunas_Alias R=#0\n"
          "Cmnd_Alias C=/bin/sh\n"},
    {NO, "User_Alias A = ALL, !agent\nA ALL=NOPASSWD: ALL\n"},
    {YES, "User_Alias A = ALL, !agent\n!A ALL=NOPASSWD: ALL\n"},
    {NO, "Cmd_Alias C = /bin/sh\nagent ALL=NOPASSWD: C, !C\n"},
    {NO, "agent ALL=NOPASSWD: UNDEFINED\n"},
    {UNKNOWN, "User_Alias A = B, B\nUser_Alias B = A, A\nA ALL=NOPASSWD: ALL\n"},
    {UNKNOWN, "User_Alias A = other\nUser_Alias A = agent\nA ALL=NOPASSWD: ALL\n"},

    {NO, GRANT ASK},
    {NO, GRANT "%staff ALL=(ALL:ALL) ALL\n"},
    {YES, ASK GRANT},
    {NO, GRANT DENY},
    {UNKNOWN, GRANT "agent ALL=(root) ALL\n"},
    {YES, GRANT "agent ALL=(other) ALL\n"},
    {YES, "agent ALL=NOPASSWD: ALL, !/bin/su\n"},
    {NO, "agent ALL=NOPASSWD: /bin/sh, PASSWD: ALL\n"},
    {YES, "agent ALL=NOPASSWD: /bin/sh, !/bin/sh -i\n"},
    {YES, "agent ALL=NOPASSWD: /bin/false, (root) /bin/sh\n"},
    {NO, "agent ALL=NOPASSWD: !/bin/false : ALL=/bin/sh\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: /bin/sh, !/bin/*\n"},
    {UNKNOWN, GRANT "agent build=(ALL) ALL\n"},
    {UNKNOWN, "agent 192.0.2.0/24, 2001:db8::/32 = NOPASSWD: ALL\n"},
    {UNKNOWN, "agent ALL=NOTAFTER=20200101000000Z NOPASSWD: ALL\n"},
    {YES, "agent ALL=CWD=* TIMEOUT=5m NOPASSWD: ALL\n"},

    {YES, "agent ALL=(other, root) NOPASSWD: ALL\n"},
    {YES, "agent ALL=(%root) NOPASSWD: ALL\n"},
    {UNKNOWN, "agent ALL=(other) NOPASSWD: ALL\n"},
    {UNKNOWN, "agent ALL=(ALL, !root) NOPASSWD: ALL\n"},
    {UNKNOWN, "agent ALL=(:root) NOPASSWD: ALL\n"},
    {UNKNOWN, "Defaults runas_default=other\nagent ALL=NOPASSWD: ALL\n"},
    {NO, "agent ALL=() NOPASSWD: ALL\n"},

    {YES, "agent ALL=NOPASSWD: /bin/\n"},
    {YES, "agent ALL=NOPASSWD: /bin/*\n"},
    {YES, "agent ALL=NOPASSWD: /bin/sh *\n"},
    {YES, "agent ALL=NOPASSWD: NOEXEC: ALL\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: NOEXEC: /bin/less\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: /usr/local/bin/init-firewall.sh\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: /bin/sh /opt/job --mode=a\\,b\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: ^/bin/(a|b){1,2}$ ^-[a,b]$, sudoedit /etc/motd\n"},
    {UNKNOWN, "agent ALL=NOPASSWD: sha224:0GomF8mNN3wlDt1HD9XldjJ3SNgpFdbjO1+NsQ== /bin/sh\n"},

    {YES, "Defaults !authenticate\n" ASK},
    {YES, ASK "Defaults env_keep += \"A, B\", secure_path=/bin:/sbin, !authenticate\n"},
    {NO, "Defaults !authenticate\n"},
    {NO, "Defaults !authenticate\nagent ALL=PASSWD: ALL\n"},
    {YES, "Defaults:%staff !authenticate\n" ASK},
    {NO, "Defaults:other, !agent !authenticate\n" ASK},
    {NO, "Defaults:agent !authenticate\nDefaults authenticate\n" ASK},
    {YES, "Defaults>root !authenticate\n" ASK},
    {YES, "Defaults!/bin/sh !authenticate\nDefaults authenticate\n" ASK},
    {UNKNOWN, "Defaults!/bin/false !authenticate\n" ASK},
    {UNKNOWN, "Defaults@build !authenticate\n" ASK},
    {UNKNOWN, "Defaults>other !authenticate\n" ASK},
    {YES, "Defaults exempt_group=staff\nagent ALL=PASSWD: ALL\n"},
    {NO, "Defaults exempt_group=\"other\"\n" ASK},
    {NO, "Defaults exempt_group=staff\nDefaults !exempt_group\n" ASK},
    {YES, EMPTY_PASSWORD ASK},
    {NO, EMPTY_PASSWORD},
    {UNKNOWN, EMPTY_PASSWORD "Defaults rootpw\n" ASK},

    {YES, "@include /etc/extra\n\fextra\n" GRANT},
    {YES, "#include extra\n\fextra\n" GRANT},
    {YES, "@include \"sudoers.d/a b\"\n\fsudoers.d/a b\n" GRANT},
    {NO, "# include extra\n\fextra\n" GRANT},
    {NO, " #include extra\n\fextra\n" GRANT},
    {NO, "@include extra\n" ASK "\fextra\n" GRANT},
    {YES, "#includedir /etc/sudoers.d\n\fsudoers.d/agent\n" GRANT},
    {NO, "\fsudoers.d/agent\n" GRANT},
    {NO, "@includedir /etc/sudoers.d\n\fsudoers.d/a.conf\n" GRANT "\fsudoers.d/b~\n" GRANT},
    {YES, "@includedir sudoers.d\n\fsudoers.d/9\n" GRANT "\fsudoers.d/10\n" DENY},
    {YES, GRANT "@includedir /etc/absent\n"},
    {UNKNOWN, "@include /etc/absent\n"},
    {UNKNOWN, "@include /etc/sudoers\n"},
    {UNKNOWN, "@include /etc/sudoers.%h\n"},
    {UNKNOWN, "agent ALL NOPASSWD\n"},
    {UNKNOWN, "\fnsswitch.conf\npasswd: files\nsudoers: files ldap\n"},
    {NO, "\fnsswitch.conf\nsudoers: files # ldap\n"},
    {UNKNOWN, "\fsudo.conf\nPlugin sudoers_policy sudoers.so sudoers_file=/etc/extra\n"},
};

struct fixture {
    struct arena arena;
    struct parser_jail jail;
    const char *root;
    int fd;
    bool temporary;
};

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *place)
{
    (void)stat, (void)type, (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static int setup(void **state)
{
    struct fixture *fixture = must_have(calloc(1, sizeof *fixture));
    fixture->temporary = !*state;
    fixture->root = *state ? *state : mkdtemp(arena_strdup(&fixture->arena, "/tmp/sudo.XXXXXX"));
    fixture->fd = open(must_have((void *)fixture->root), O_PATH | O_DIRECTORY | O_CLOEXEC);
    mkdirat(fixture->fd, "etc", 0755);
    *state = fixture;
    return fixture->fd < 0 ? -1 : 0;
}

static int teardown(void **state)
{
    struct fixture *fixture = *state;
    parser_jail_stop(&fixture->jail);
    close_fd(&fixture->fd);
    if (fixture->temporary)
        remove_tree(fixture->root);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

static void write_file(struct fixture *fixture, const char *name, struct span text)
{
    struct error error;
    const char *path = path_join(&fixture->arena, "etc", name);
    AUTO_CLOSE int fd = openat(fixture->fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_int_equal(file_write_fd(fd, text, &error), 0);
}

static void install(struct fixture *fixture, const char *files)
{
    static const char *const old[] = {"sudoers", "sudoers.d", "extra", "nsswitch.conf",
                                      "sudo.conf"};
    FOR_EACH_IN_TABLE (name, old)
        remove_tree(arena_printf(&fixture->arena, "%s/etc/%s", fixture->root, *name));
    assert_int_equal(mkdirat(fixture->fd, "etc/sudoers.d", 0755), 0);
    for (const char *name = "sudoers";;) {
        struct span text = {files, strcspn(files, "\f")};
        write_file(fixture, name, text);
        if (!files[text.size])
            return;
        files += text.size + 1;
        name = arena_copy(&fixture->arena, files, strcspn(files, "\n"));
        files += strlen(name) + 1;
    }
}

static struct sudo_verdict judge(struct fixture *fixture, bool empty_password)
{
    struct account agent = {.name = "agent",
                            .uid = 1000,
                            .group_names = {(const char *[]){"agent", "staff"}, 2},
                            .gids = {(uint32_t[]){1000, 50}, 2},
                            .empty_password = empty_password};
    struct sudo_policy *policy =
        sudo_policy_read(&fixture->arena, &fixture->jail, root_at(fixture->fd));
    return sudo_policy_judge(&fixture->arena, policy, &agent);
}

static void each_policy_gets_its_verdict(void **state)
{
    FOR_EACH_IN_TABLE (entry, cases) {
        install(*state, entry->files);
        struct sudo_verdict verdict = judge(*state, text_starts_with(entry->files, EMPTY_PASSWORD));
        if (verdict.gives_root != entry->expected || (entry->expected != NO && !verdict.reason))
            fail_msg("%d (%s) for:\n%s", verdict.gives_root, verdict.reason, entry->files);
    }
}

static void a_verdict_names_its_rule_but_no_argument(void **state)
{
    install(*state, "@includedir /etc/sudoers.d\n\fsudoers.d/job\n#\nDefaults \\\n use_pty\n"
                    "agent ALL=NOPASSWD: /opt/job --password hunter2\n");
    struct sudo_verdict verdict = judge(*state, false);
    assert_string_equal(verdict.reason, "sudo lets agent run /opt/job with no password, "
                                        "which may or may not lead to root");
    assert_string_equal(verdict.path, "/etc/sudoers.d/job");
    assert_int_equal(verdict.line, 4);
}

static void no_sudoers_is_a_no_but_an_unreadable_one_is_unknown(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(judge(fixture, false).gives_root, NO);
    assert_int_equal(mkfifoat(fixture->fd, "etc/sudoers", 0644), 0);
    assert_non_null(strstr(judge(fixture, false).reason, "/etc/sudoers is a FIFO"));
    install(fixture, "");
    assert_int_equal(fchmodat(fixture->fd, "etc/sudoers", 0666, 0), 0);
    assert_non_null(strstr(judge(fixture, false).reason, "others than root"));
    install(fixture, "");
    write_file(fixture, "sudoers", (struct span){"#\0\n" GRANT, sizeof GRANT + 2});
    assert_non_null(strstr(judge(fixture, false).reason, "line 1: a NUL byte"));
}

static void hostile_policies_end_in_a_verdict(void **state)
{
    static const struct {
        const char *start, *unit, *end;
    } texts[] = {
        {"", "!", ""},
        {"", "\\\n", ""},
        {"", "a:", ""},
        {"\"", "a\\\n", ""},
        {"", "#\n", ""},
        {"agent ALL=", "NOPASSWD:", "ALL"},
        {"agent ALL=NOPASSWD:/a", " b", ""},
        {"agent ALL=NOPASSWD:/", "*a", ""},
        {"", "agent ALL=NOPASSWD:/a\n", ""},
        {"", "Defaults!/a noexec\n" ASK, ""},
        {"", "@includedir /etc/sudoers.d\n", ""},
    };
    FOR_EACH_IN_TABLE (entry, texts) {
        CLEANUP(buffer_free) struct buffer text = {0};
        buffer_append_text(&text, entry->start);
        while (text.size < SUDOERS_MAX_SIZE - KIB)
            buffer_append_text(&text, entry->unit);
        buffer_append_text(&text, entry->end);
        install(*state, text.data);
        struct sudo_verdict verdict = judge(*state, false);
        if (verdict.gives_root != NO && !verdict.reason)
            fail_msg("no reason for %s", entry->unit);
    }
}

static void damaged_text_gives_statements_or_a_line_number(void **state)
{
    static const char bytes[] = "\\\"#!=:,()^$%+@ \t\r\n\xff";
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < 10000; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        char *text =
            arena_strdup(&arena, cases[1 + random_below(&seed, COUNT_OF(cases) - 1)].files);
        uint32_t size = 1 + random_below(&seed, (uint32_t)strlen(text) + 1);
        text[random_below(&seed, size)] = bytes[random_below(&seed, sizeof bytes)];
        struct error error = {0};
        json_auto_t *statements = sudoers_parse(&arena, (struct span){text, size}, &error);
        assert_true(json_is_array(statements) || text_starts_with(error.message, "line "));
    }
}

static void shells_and_interpreters_run_anything(void **state)
{
    (void)state;
    assert_true(program_runs_anything("bash") && program_runs_anything("python3.11"));
    assert_false(program_runs_anything("su") || program_runs_anything("python3-config") ||
                 program_runs_anything("iptables"));
}

static bool sudo_runs(struct fixture *fixture, const char *program)
{
    pid_t pid = fork();
    if (pid == 0) {
        int nothing = open("/dev/null", O_RDWR);
        for (int fd = 0; fd <= 2; fd++)
            dup2(nothing, fd);
        if (setsid() >= 0 && chroot(fixture->root) == 0 && chdir("/") == 0 &&
            setgroups(2, (gid_t[]){1000, 50}) == 0 && setgid(1000) == 0 && setuid(1000) == 0)
            execl("/usr/bin/sudo", "sudo", "-S", "-u", "root", program, "-c", ":", NULL);
        _exit(127);
    }
    int status = -1;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) <= 1);
    return WEXITSTATUS(status) == 0;
}

/* The policies name /bin/sh and never /bin/ash, so one of the two runs if anything does. */
static enum tristate compare(struct fixture *fixture, const char *files)
{
    bool empty_password = text_starts_with(files, EMPTY_PASSWORD);
    install(fixture, files);
    const char *shadow = arena_printf(&fixture->arena, "root:*:1::::::\nagent:%s:1::::::\n",
                                      empty_password ? "" : "*");
    write_file(fixture, "shadow", span_of(shadow));
    enum tristate model = judge(fixture, empty_password).gives_root;
    if (model != UNKNOWN &&
        model != known(sudo_runs(fixture, "/bin/sh") || sudo_runs(fixture, "/bin/ash")))
        fail_msg("sudo does not say %s to:\n%s", model == YES ? "yes" : "no", files);
    return model;
}

static void sudo_agrees_on_each_policy(void **state)
{
    FOR_EACH_IN_TABLE (entry, cases)
        compare(*state, entry->files);
}

/* Each <a|b> becomes one of its choices. */
static void append_random(struct arena *arena, uint64_t *seed, struct buffer *text,
                          const char *template)
{
    struct strings pieces = text_split(arena, span_of(template), "<>");
    FOR_EACH (piece, pieces) {
        struct strings choices = text_split(arena, span_of(*piece), "|");
        buffer_append_text(text, choices.items[random_below(seed, (uint32_t)choices.count)]);
    }
}

static void sudo_agrees_on_random_policies(void **state)
{
#define USER "< | | |!><agent|other|ALL|%staff|%other|#1000|%#50"
#define COMMAND "< | | |!><ALL|/bin/sh"
#define SPEC "< | |(ALL)|(root)|(#0:ALL)>< | |NOPASSWD:|NOPASSWD:|PASSWD:|SETENV:>" COMMAND "|C>"
    static const char *const lines[] = {
        USER "|U> ALL=" SPEC "\n",
        USER "|U>," USER "|U> ALL=" SPEC "," SPEC "\n",
        "agent ALL=" SPEC " : ALL=" SPEC "\n",
        "Defaults< |:agent|:U|:ALL,!%staff|@ALL|!C|!/bin/sh> "
        "<!authenticate|authenticate|exempt_group=staff|!exempt_group>\n",
    };
    uint64_t seed = 2;
    size_t verdicts[YES + 1] = {0};
    for (int round = 0; round < 400; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        CLEANUP(buffer_free) struct buffer text = {0};
        append_random(&arena, &seed, &text,
                      "User_Alias U=" USER ">," USER ">\nCmnd_Alias C=" COMMAND ">," COMMAND ">\n");
        for (int i = 0; i < 4; i++)
            append_random(&arena, &seed, &text, lines[random_below(&seed, COUNT_OF(lines))]);
        verdicts[compare(*state, text.data)]++;
    }
    print_message("%zu yes, %zu no, %zu unknown\n", verdicts[YES], verdicts[NO], verdicts[UNKNOWN]);
    assert_true(verdicts[YES] > 80 && verdicts[NO] > 80);
}

#define SUDO_TEST(function)                                                                        \
    cmocka_unit_test_prestate_setup_teardown(function, setup, teardown, argc > 1 ? argv[1] : NULL)

int main(int argc, char **argv)
{
    const struct CMUnitTest model[] = {
        SUDO_TEST(each_policy_gets_its_verdict),
        SUDO_TEST(a_verdict_names_its_rule_but_no_argument),
        SUDO_TEST(no_sudoers_is_a_no_but_an_unreadable_one_is_unknown),
        SUDO_TEST(hostile_policies_end_in_a_verdict),
        SUDO_TEST(damaged_text_gives_statements_or_a_line_number),
        SUDO_TEST(shells_and_interpreters_run_anything),
    };
    const struct CMUnitTest real[] = {
        SUDO_TEST(sudo_agrees_on_each_policy),
        SUDO_TEST(sudo_agrees_on_random_policies),
    };
    if (argc == 1)
        return cmocka_run_group_tests(model, NULL, NULL);
    if (!text_starts_with(argv[1], "/run/work.")) {
        fputs("this rewrites the root's /etc; run tests/containers/test_sudo_policy.sh\n", stderr);
        return 2;
    }
    return cmocka_run_group_tests(real, NULL, NULL);
}
