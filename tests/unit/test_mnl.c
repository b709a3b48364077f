/* The collector's stand-in for libmnl, against the real library. */
#include "collector/mnl.c" // NOLINT(bugprone-suspicious-include)

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(*state, #function))

union message {
    struct nlmsghdr header;
    unsigned char bytes[256];
};

static int open_library(void **state)
{
    *state = dlopen("libmnl.so.0", RTLD_NOW);
    return *state ? 0 : -1;
}

static void test_it_writes_the_same_bytes(void **state)
{
    union message ours = {0};
    union message theirs = {0};
    assert_ptr_not_equal(REAL(mnl_attr_put), mnl_attr_put);
#define BOTH(function, ...)                                                                        \
    (function(&ours.header, __VA_ARGS__), REAL(function)(&theirs.header, __VA_ARGS__))
    mnl_nlmsg_put_header(&ours);
    REAL(mnl_nlmsg_put_header)(&theirs);
    BOTH(mnl_nlmsg_put_extra_header, 5);
    BOTH(mnl_attr_put_u8, 1, 0x12);
    BOTH(mnl_attr_put_u16, 2, 0x1234);
    BOTH(mnl_attr_put_u32, 3, 0x12345678);
    BOTH(mnl_attr_put_u64, 4, 0x123456789abcdef);
    for (size_t room = 60; room < 120; room++) {
        BOTH(mnl_attr_put_strz_check, room, 5, "name");
        assert_memory_equal(&ours, &theirs, sizeof ours);
    }
}

static int add_up(const struct nlattr *attribute, void *sum)
{
    *(unsigned *)sum = *(unsigned *)sum * 31 + attribute->nla_len;
    return attribute->nla_type % 7 < 2 ? -(attribute->nla_type % 7) : MNL_CB_OK;
}

static void test_it_reads_any_bytes_alike(void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        union message message;
        for (size_t i = 0; i < sizeof message; i++)
            message.bytes[i] = (unsigned char)(i % 2 ? 0 : rand_r(&seed) % 24);
        message.header.nlmsg_len = (uint32_t)rand_r(&seed) % 200;
        struct nlattr *first = mnl_nlmsg_get_payload(&message.header);
        first->nla_type |= round % 2 ? NLA_F_NESTED : 0;
        int size = rand_r(&seed) % 200;
#define SAME(function, ...) assert_int_equal(function(__VA_ARGS__), REAL(function)(__VA_ARGS__))
        SAME(mnl_nlmsg_ok, &message.header, size);
        SAME(mnl_attr_ok, first, size % 30);
        if (!mnl_attr_ok(first, size))
            continue;
        SAME(mnl_attr_get_type, first);
        SAME(mnl_attr_get_u64, first);
        SAME(mnl_attr_type_valid, first, 11);
        for (enum mnl_attr_data_type type = 0; type < MNL_TYPE_MAX; type++)
            SAME(mnl_attr_validate, first, type);
        unsigned sums[2] = {0};
        assert_int_equal(mnl_attr_parse(&message.header, 3, add_up, sums),
                         REAL(mnl_attr_parse)(&message.header, 3, add_up, sums + 1));
        assert_int_equal(mnl_attr_parse_nested(first, add_up, sums),
                         REAL(mnl_attr_parse_nested)(first, add_up, sums + 1));
        assert_int_equal(sums[0], sums[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_writes_the_same_bytes),
        cmocka_unit_test(test_it_reads_any_bytes_alike),
    };
    return cmocka_run_group_tests(tests, open_library, NULL);
}
