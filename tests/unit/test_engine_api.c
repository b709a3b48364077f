/* What Docker and Podman say of a container, in the shapes that their sources give it. */
#include "engine/endpoint.h"
#include "engine/go_json.h"
#include "formats/inspect.h"
#include "hardening/container/definition.h"
#include "tests/unit/composing.h"
#include "tests/unit/json.h"

#define HOST(members) "{'HostConfig': {" members "}}"
#define PODMAN(members) HOST("'Runtime': 'oci', " members)

static void check_descriptions(struct arena *arena, const struct example *examples, size_t count)
{
    size_t wrong = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        struct reading reading = {arena, "i.json",
                                  .text = span_of(json_spelled(arena, example->project))};
        struct error error;
        assert_int_equal(inspect_read(&reading, &error), 0);
        CLEANUP(buffer_free) struct buffer found = {0};
        FOR_EACH (setting, reading.workloads.items[0].settings)
            if (text_matches(setting_kind_name(setting->kind), example->kinds))
                describe(setting, &found);
        if (!text_equal(buffer_text(&found), example->expected) && ++wrong)
            print_error("%s\n   found: %s\n", example->project, buffer_text(&found));
    }
    assert_int_equal(wrong, 0);
}

static void dockers_description_hides_nothing_that_it_asks_for(void **state)
{
    static const struct example examples[] = {
        {HOST("'SecurityOpt': ['seccomp={}']"), "seccomp", "seccomp=unconfined"},
        {HOST("'MaskedPaths': ['/proc/kcore'], 'ReadonlyPaths': ['/proc/sys']"), "unmasked", ""},
        {HOST("'MaskedPaths': ['/proc/kcore'], 'ReadonlyPaths': []"), "unmasked", "unmasked=true"},
        {HOST("'MaskedPaths': ['/x'], 'ReadonlyPaths': null"), "unmasked", "unmasked=true"},
        {HOST("'DeviceRequests': [{'Count': -1}, {'Driver': 'cdi', 'DeviceIDs': ['a/b=c']}]"),
         "device", "device gpu; device a/b=c"},
        {HOST("'PortBindings': {'1/tcp': []}"), "port", "port 1/tcp="},
        {"{'Config': {'ExposedPorts': {'1/tcp': {}, '2/tcp': {}}}, 'HostConfig': {"
         "'PublishAllPorts': true, 'PortBindings': {'1/tcp': [{'HostIp': '::1'}]}}}",
         "port", "port 1/tcp= (::1); port 2/tcp="},
        {HOST("'Tmpfs': {'/t': 'suid'}"), "mount", "mount /t (tmpfs,noexec,nodev)"},
        {"{'Mounts': [{'Type': 'tmpfs', 'Destination': '/t', 'RW': true}], 'HostConfig': {"
         "'Mounts': [{'Target': '/t/', 'TmpfsOptions': {'Options': [['exec']]}}]}}",
         "mount", "mount /t (tmpfs,nosuid,nodev)"},
        {"{'Mounts': [{'Type': 'volume', 'Source': '/v', 'Destination': '/d'}], 'HostConfig': {"
         "'Mounts': [{'Target': '/d', 'VolumeOptions': {'DriverConfig': {"
         "'Options': {'o': 'bind,ro', 'device': '/etc'}}}}]}}",
         "mount", "mount /d=/etc (bind,ro)"},
        {"{'Mounts': [{'Type': 'volume', 'Source': '/v', 'Destination': '/d'}], 'HostConfig': {"
         "'Mounts': [{'Target': '/d', 'VolumeOptions': {'Subpath': 'u/.ssh', 'DriverConfig': {"
         "'Options': {'o': 'bind', 'device': '/home'}}}}]}}",
         "mount", "mount /d=/home/u/.ssh (bind)"},
        {"{'Mounts': [{'Type': 'image', 'Destination': '/i', 'RW': false}], 'HostConfig': {}}",
         "mount", "mount /i (volume,ro)"},
    };
    check_descriptions(*state, examples, COUNT_OF(examples));
}

static void podmans_description_is_not_read_with_dockers_defaults(void **state)
{
    static const struct example examples[] = {
        {PODMAN("'Tmpfs': {'/t': 'rw,rprivate,nosuid,nodev,tmpcopyup'}"), "mount",
         "mount /t (tmpfs,nosuid,nodev)"},
        {PODMAN("'SecurityOpt': []"), "seccomp", "seccomp (profile) ?"},
        {PODMAN("'SecurityOpt': ['seccomp=unconfined']"), "seccomp", "seccomp=unconfined"},
        {PODMAN("'SecurityOpt': ['label=level:s0:c1,c2,label=disable']"), "selinux",
         "selinux level=s0:c1,c2; selinux disable="},
        {"{'BoundingCaps': null, 'HostConfig': {'CapDrop': ['CAP_KILL']}}", "cap-*",
         "cap-drop ALL"},
        {"{'BoundingCaps': ['CAP_KILL'], 'HostConfig': {}}", "cap-*", "cap-drop ALL; cap-add KILL"},
        {"{'OCIRuntime': 'runsc', 'HostConfig': {'Runtime': 'oci'}}", "runtime",
         "runtime=oci; runtime=runsc"},
    };
    check_descriptions(*state, examples, COUNT_OF(examples));
}

static void hardening_gives_podman_no_capability_that_only_docker_has(void **state)
{
    CLEANUP(container_close)
    struct container container = {.inspect = json_of(*state, PODMAN("'CapAdd': ['MKNOD']"))};
    capability_set given = plan_given_capabilities(&container);
    assert_true(capability_in(given, CAP_MKNOD) && capability_in(given, CAP_KILL));
    assert_false(capability_in(given, CAP_NET_RAW) || capability_in(given, CAP_AUDIT_WRITE));
}

static void a_mac_address_carries_over_unless_it_is_made_of_the_ip_address(void **state)
{
    CLEANUP(container_close)
    struct container container = {
        .inspect = json_of(
            *state,
            "{'Config': {}, 'HostConfig': {'NetworkMode': 'a'}, 'NetworkSettings': {'Networks': {"
            "'a': {'IPAddress': '192.0.2.2', 'MacAddress': '00:00:5e:00:53:01'},"
            "'b': {'IPAddress': '192.0.2.3', 'MacAddress': '02:42:c0:00:02:03'}}}}")};
    CLEANUP(definition_close) struct definition definition = {0};
    struct error error;
    assert_int_equal(definition_of(&container, "i", &(struct plan){0}, &definition, &error), 0);
    assert_true(
        text_equal(json_text_at(definition.body, "NetworkingConfig.EndpointsConfig.a.MacAddress"),
                   "00:00:5e:00:53:01"));
    assert_null(json_at(definition.networks, "b.MacAddress"));
}

static void an_address_has_the_defaults_of_dockers_client(void **state)
{
    static const char *const cases[][2] = {
        {"unix://", "/var/run/docker.sock"},
        {"tcp://:1", "http://localhost:1"},
        {"tcp://[::1]", "http://[::1]:2375"},
    };
    clearenv();
    FOR_EACH_IN_TABLE (one, cases) {
        struct engine_endpoints endpoints;
        struct error error;
        setenv("DOCKER_HOST", (*one)[0], 1);
        assert_int_equal(endpoints_find(*state, &endpoints, &error), 0);
        assert_string_equal(endpoints.items[0].name, (*one)[1]);
    }
}

static void a_number_near_2_to_the_64_is_negative_and_nothing_else_changes(void **state)
{
    static const char *const examples[][2] = {
        {"{'limit':18446744073709551615,'user':18446744073709550616}", "{'limit':-1,'user':-1000}"},
        {"[9223372036854775807,9223372036854775808]", "[9223372036854775807,-9223372036854775808]"},
        {"['\\'18446744073709551615\\\\',18446744073709551615,true,-2,0.5]",
         "['\\'18446744073709551615\\\\',-1,true,-2,0.5]"},
        {"[18446744073709551616]", "refused"},
        {"[-18446744073709551615]", "refused"},
        {"[18446744073709551615,'\\", "refused"},
    };
    FOR_EACH_IN_TABLE (example, examples) {
        json_auto_t *value = go_json_parse(span_of(json_spelled(*state, (*example)[0])));
        AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
        assert_string_equal(text ? text : "refused", json_spelled(*state, (*example)[1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(dockers_description_hides_nothing_that_it_asks_for),
        TEST(podmans_description_is_not_read_with_dockers_defaults),
        TEST(hardening_gives_podman_no_capability_that_only_docker_has),
        TEST(a_mac_address_carries_over_unless_it_is_made_of_the_ip_address),
        TEST(an_address_has_the_defaults_of_dockers_client),
        TEST(a_number_near_2_to_the_64_is_negative_and_nothing_else_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
