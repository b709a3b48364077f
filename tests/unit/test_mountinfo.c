#include "base/buffer.h"
#include "scanner/mounts/mountinfo.h"
#include "tests/unit/unit.h"

#include <string.h>

static const char host[] = "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                           "21 20 0:30 /@home /home rw shared:2 master:9 - btrfs /dev/sdb rw\n"
                           "22 20 0:40 / /my\\040disk ro - tmpfs  rw\n"
                           "23 22 0:41 / /my\\040disk rw - tmpfs tmpfs rw\n";

static struct mount_table parse(struct arena *arena, const char *text)
{
    struct mount_table table;
    struct error error;
    if (mountinfo_parse(arena, span_of(text), &table, &error) < 0)
        fail_msg("%s", error.message);
    return table;
}

static void reads_escapes_optional_fields_and_an_empty_source(void **state)
{
    struct mount_table table = parse(*state, host);
    assert_int_equal(table.count, 4);
    assert_string_equal(table.items[1].peer_group, "shared:2");
    assert_string_equal(table.items[1].type, "btrfs");
    assert_string_equal(table.items[2].mount_point, "/my disk");
    assert_string_equal(table.items[2].filesystem_options, "rw");
    assert_null(table.items[2].peer_group);
    assert_true(table.items[2].is_covered);
    assert_false(table.items[3].is_covered);
}

static void traces_a_bind_to_its_place_on_the_host(void **state)
{
    struct mount_table inside = parse(*state, "90 80 0:30 /@home/dev /a rw - btrfs /dev/sdb rw\n"
                                              "91 80 8:1 /etc /b rw - ext4 /dev/sda1 rw\n"
                                              "92 80 0:77 / /c rw - tmpfs tmpfs rw\n");
    struct mount_table outside = parse(*state, host);
    assert_string_equal(mount_path_in(*state, outside, &inside.items[0]), "/home/dev");
    assert_string_equal(mount_path_in(*state, outside, &inside.items[1]), "/etc");
    assert_null(mount_path_in(*state, outside, &inside.items[2]));
}

static void damaged_text_gives_whole_entries_or_an_error(void **state)
{
    static const char bytes[] = " \n\\-7\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char *text = arena_copy(*state, host, 1 + random_below(&seed, sizeof host - 1));
        text[random_below(&seed, strlen(text))] = bytes[random_below(&seed, sizeof bytes - 1)];
        struct mount_table table;
        struct error error;
        if (mountinfo_parse(*state, span_of(text), &table, &error) < 0) {
            assert_non_null(strstr(error.message, "line"));
            continue;
        }
        FOR_EACH (entry, table)
            assert_true(entry->root && entry->mount_point && entry->options && entry->type &&
                        entry->filesystem_options);
    }
}

static void mounts_have_a_limit(void **state)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (int id = 2; id < 20002; id++)
        buffer_printf(&text, "%d 1 0:40 / /in/%d rw - tmpfs tmpfs rw\n", id, id);
    assert_int_equal(parse(*state, text.data).count, 20000);

    buffer_append_text(&text, "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n");
    struct mount_table table;
    struct error error;
    assert_int_equal(mountinfo_parse(*state, span_of(text.data), &table, &error), -1);
    assert_non_null(strstr(error.message, "limit of 20000 mounts"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_escapes_optional_fields_and_an_empty_source),
        TEST(traces_a_bind_to_its_place_on_the_host),
        TEST(damaged_text_gives_whole_entries_or_an_error),
        TEST(mounts_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
