/* What `harden learn` makes of a server's text: which hosts count as outside, and how it quotes. */
#include "tests/unit/unit.h"

#include "hardening/learn/lines.h"
#include "hardening/learn/outside.h"

#include <string.h>

static void only_plainly_outside_hosts_are_outside(void **state)
{
    static const struct {
        const char *hosts, *reason;
    } cases[] = {
        {"api.example.com x_y.example 198.51.100.7 2001:db8::1", NULL},
        {"127.0.0.1 127.9.9.9 ::1 localhost a.localhost", "this machine"},
        {"169.254.169.254 168.63.129.16 100.100.100.200 fd00:ec2::254", "metadata"},
        {"10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 169.254.1.1 0.0.0.0 224.0.0.1 :: fe80::1 "
         "fc00::1 64:ff9b::10.0.0.1 2002:a00:1::",
         "private address"},
        {"metadata.google.internal metadata db.local", "private name"},
        {"*.com 127.1 2130706433 0x7f000001 0x7f.1 a..b .a -a.b a.b. a.b,c.d 0.0.0.0/0 "
         "::ffff:127.0.0.1 198.51.100.7:22 [2001:db8::1]:22 é.example "
         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.example",
         "no host name"},
    };
    FOR_EACH_IN_TABLE (row, cases) {
        struct strings hosts = text_split(*state, span_of(row->hosts), " ");
        FOR_EACH (host, hosts) {
            const char *reason = host_why_not_outside(*state, *host);
            if (row->reason ? !reason || !strstr(reason, row->reason) : reason != NULL)
                fail_msg("%s: %s", *host, reason ? reason : "outside");
        }
    }
}

static void any_text_reads_back_and_cannot_steer_a_terminal(void **state)
{
    static const char *const pieces[] = {
        "a",
        "~",
        "/",
        "null",
        "1",
        " ",
        ": ",
        " #",
        "\"",
        "'",
        "\\",
        "[",
        "]",
        ",",
        "*",
        "&",
        "!",
        "-",
        "\n",
        "\t",
        "\x1b",
        "\x7f",
        "é",
        "\xc2\x85",
        "\xc2\x9b",
        "\xe2\x80\x8b",
        "\xe2\x80\xa8",
        "\xef\xbb\xbf",
        "\xef\xbf\xbf",
        "\xf0\x9f\x98\x80",
        "\xf3\xa0\x80\x81",
    };
    struct arena *arena = *state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        const char *text = "";
        for (uint32_t left = random_below(&seed, 6); left > 0; left--)
            text = arena_printf(arena, "%s%s", text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        const char *quoted = policy_quote(arena, text);
        assert_string_equal(text_escape(arena, span_of(quoted)), quoted);

        struct error error;
        const char *document = arena_printf(arena, "%s: [%s]\n", quoted, quoted);
        const struct yaml *list = yaml_member(yaml_parse(arena, span_of(document), &error), text);
        assert_non_null(list);
        assert_int_equal(list->children.count, 1);
        assert_string_equal(list->children.items[0].text, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_plainly_outside_hosts_are_outside),
        TEST(any_text_reads_back_and_cannot_steer_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
