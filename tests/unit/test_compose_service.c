#include "tests/unit/composing.h"

static void every_spelling_of_a_privilege_gives_one_setting(void **state)
{
    static const struct example examples[] = {
        {SERVICE("privileged: 'Yes'"), "privileged", "privileged=true"},
        {SERVICE("healthcheck: {test: []}"), "healthcheck", ""},
        {SERVICE("read_only: off"), "read-only", "read-only=false"},
        {SERVICE("cap_add: [cap_sys_admin, SYS_ADMIN, Net_Raw]\n    cap_drop: [all]"), "cap-*",
         "cap-add SYS_ADMIN; cap-add NET_RAW; cap-drop ALL"},
        {SERVICE("security_opt: [no-new-privileges, 'no-new-privileges:0', no-new-privileges=T]"),
         "no-new-*", "no-new-privileges=true; no-new-privileges=false; no-new-privileges=true"},
        {SERVICE("security_opt: ['seccomp:unconfined', seccomp=builtin, apparmor=unconfined]"),
         "seccomp apparmor", "seccomp=unconfined; seccomp=default; apparmor=unconfined"},
        {SERVICE("security_opt: ['label:disable', 'label=level:s0:c1', systempaths=unconfined]"),
         "selinux unmasked", "selinux disable=; selinux level=s0:c1; unmasked=true"},
        {SERVICE("security_opt: [seccomp=./s.json]") "== s.json\n{\"defaultAction\":\"x\"}",
         "seccomp", "seccomp={\"defaultAction\":\"x\"}"},
        {SERVICE("security_opt: [seccomp=./s.json]") "== s.json\n{\"default_action\":\"x\"}",
         "seccomp", "seccomp=unconfined"},
        {SERVICE("security_opt: [seccomp=./s.json]"), "seccomp", "seccomp ?"},
        {SERVICE("post_start: [{command: x, privileged: true}]"), "cap-* privileged",
         "cap-add ALL"},
        {SERVICE("pre_start: [{command: x, privileged: true}]"), "privileged", "privileged=true"},
        {SERVICE("sysctls: [net/ipv4/ip_forward=1]"), "sysctl", "sysctl net.ipv4.ip_forward=1"},
        {SERVICE("user: 0\n    group_add: [docker, 999]"), "user group",
         "group=docker; group=999; user=0"},
        {SERVICE("devices: ['/dev/mem:/dev/x:r', {source: /dev/kvm, target: /dev/kvm}]\n"
                 "    device_cgroup_rules: ['b *:* rwm']\n    gpus: all"),
         "device",
         "device /dev/x=/dev/mem; device /dev/kvm=/dev/kvm; device b *:* rwm (rule); device gpu"},
        {SERVICE("gpus: []\n    deploy: {resources: {reservations: {devices: [{count: 1}]}}}"),
         "device", "device gpu"},
    };
    CHECK(examples);
}

static void whatever_mounts_something_is_a_mount(void **state)
{
    static const struct example examples[] = {
        {SERVICE("volumes: ['./d/../e:/e/:ro,z', '~/.ssh:/k:rshared', 'n:/n', /anonymous]"),
         "mount",
         "mount /e=/p/e (bind,ro); mount /k=~/.ssh (bind,shared); mount /n=n (volume); "
         "mount /anonymous (volume)"},
        {SERVICE("volumes: ['${HOME}/.ssh:/k:ro', '$PWD:/w', '~/../../etc:/e']"), "mount",
         "mount /k=~/.ssh (bind,ro); mount /w=/p (bind); mount /e=/etc (bind)"},
        {SERVICE("volumes: [{type: bind, source: d, target: /d, read_only: 'true'},"
                 " {type: tmpfs, target: /t}, {type: image, source: i, target: /i}]"),
         "mount",
         "mount /d=/p/d (bind,ro); mount /t (tmpfs,noexec,nosuid,nodev); mount /i=i (volume,ro)"},
        {SERVICE("tmpfs: /t:exec,size=1m"), "mount", "mount /t (tmpfs,nosuid,nodev)"},
        {SERVICE("volumes: ['C:\\d:/d:ro']"), "mount", "mount /d (bind,ro) ?"},
        {SERVICE("volumes: ['n:/n']") "volumes: {n: {driver_opts: {o: 'ro,bind', device: /etc}}}",
         "mount", "mount /n=/etc (bind,ro)"},
        {SERVICE("volumes: [{type: volume, source: n, target: /n, volume: {subpath: .ssh}}]") //
         "volumes: {n: {driver_opts: {o: bind, device: /srv/ci}}}",
         "mount", "mount /n=/srv/ci/.ssh (bind)"},
        {SERVICE("volumes: ['n:/n']") "volumes: {n: {driver_opts: {type: ext4, device: /dev/sda}}}",
         "mount", "mount /n (bind) ?"},
        {SERVICE("volumes: ['n:/n']") "volumes: {n: {driver_opts: {type: nfs, device: ':/x'}}}",
         "mount", "mount /n=n (volume)"},
        {SERVICE("volumes_from: ['b:ro', 'container:c']") "  b: {image: i, volumes: ['/:/h']}",
         "mount", "mount (bind) ?; mount /h=/ (bind,ro)"},
        {SERVICE("secrets: [s, e]\n    configs: [{source: c, target: /c}]") //
         "secrets: {s: {file: ./s}, e: {environment: SET}}\nconfigs: {c: {file: /etc/shadow}}",
         "mount", "mount /run/secrets/s=/p/s (bind,ro); mount /c=/etc/shadow (bind,ro)"},
        {SERVICE("use_api_socket: true"), "mount",
         "mount /var/run/docker.sock=/var/run/docker.sock (bind)"},
    };
    CHECK(examples);
}

static void namespaces_and_networks_follow_the_service_that_is_joined(void **state)
{
    static const char kinds[] = "namespace network";
    static const struct example examples[] = {
        {SERVICE("init: true"), kinds, "network default=routed"},
        {SERVICE("init: true") "networks: {default: {internal: true}}", kinds,
         "network default=internal"},
        {SERVICE("networks: [i, e]") "networks: {i: {internal: yes}, e: {external: true}}", kinds,
         "network i=internal; network e ?"},
        {SERVICE("networks: {h: }") "networks: {h: {external: true, name: host}}", kinds,
         "namespace net=host"},
        {SERVICE("init: true") "networks: {default: {name: host}}", kinds, "namespace net=host"},
        {SERVICE("init: true") "networks: {default: {name: bridge, internal: true}}", kinds,
         "network bridge=default-bridge"},
        {SERVICE("ports: ['[::0]:1:1', '[::ffff:0.0.0.0]:2:2']"), "port",
         "port 1/tcp=1; port 2/tcp=2"},
        {SERVICE("x-a: [&n private, {&n host: 1}]\n    pid: *n"), "namespace",
         "namespace pid=host"},
        {SERVICE("network_mode: none"), kinds, "namespace net=private; network none=none"},
        {SERVICE("network_mode: bridge"), "network", "network bridge=default-bridge"},
        {SERVICE("network_mode: service:b") "  b: {image: i, network_mode: host}", kinds,
         "namespace net=host"},
        {SERVICE("network_mode: service:b") "  b: {image: i}", kinds,
         "namespace net=shared (the service b); network default=routed"},
        {SERVICE("network_mode: container:b"), kinds,
         "namespace net=shared (the container b); network ?"},
        {SERVICE("pid: host\n    ipc: shareable\n    uts: host\n    userns_mode: host"),
         "namespace",
         "namespace pid=host; namespace ipc=private; namespace uts=host; namespace user=host"},
        {SERVICE("ports: [22, '0.0.0.0:80:8/UDP', '[::1]:81:9', '127.0.0.1::7', {target: 22}]"),
         "port", "port 22/tcp=; port 8/udp=80; port 9/tcp=81 (::1); port 7/tcp= (127.0.0.1)"},
        {SERVICE("ports: ['90-91:80-81', '1000-2000:1000-2000']"), "port",
         "port 80/tcp=90; port 81/tcp=91; port 1000-2000/tcp=1000-2000"},
    };
    CHECK(examples);
}

static void every_spelling_of_a_limit_gives_one_number(void **state)
{
    static const struct example examples[] = {
        {SERVICE("mem_limit: 1.5GiB\n    cpus: '0.5'\n    pids_limit: 99"), "limit",
         "limit memory=1610612736; limit cpu=500; limit pids=99"},
        {SERVICE("mem_limit: -1\n    cpu_quota: -1\n    pids_limit: -1"), "limit",
         "limit memory=0; limit cpu=0; limit pids=0"},
        {SERVICE("deploy: {resources: {limits: {memory: 2K, cpus: 2, pids: 5}}}"), "limit",
         "limit memory=2048; limit cpu=2000; limit pids=5"},
        {SERVICE("deploy: {resources: {reservations: {memory: 2K}}}\n    cpu_shares: 2"), "limit",
         ""},
        {SERVICE("cpu_quota: 25000\n    cpu_period: 50000"), "limit", "limit cpu=500"},
        {SERVICE("cpuset: 0-1,4\n    cpus: 8"), "limit", "limit cpu=3000"},
        {SERVICE("ulimits: {nproc: 5, nofile: {soft: 1, hard: 2}}"), "ulimit",
         "ulimit nproc=5:5; ulimit nofile=1:2"},
        {SERVICE("restart: no"), "restart", "restart=no"},
        {SERVICE("restart: always\n    deploy: {restart_policy: {condition: on-failure, "
                 "max_attempts: 3}}"),
         "restart", "restart=on-failure:3"},
        {SERVICE("healthcheck: {test: [NONE]}"), "healthcheck", "healthcheck=false"},
        {SERVICE("healthcheck: {test: x, disable: true}"), "healthcheck", "healthcheck=false"},
        {SERVICE("healthcheck: {test: x}"), "healthcheck", "healthcheck=true"},
    };
    CHECK(examples);
}

static void text_that_may_hold_a_credential_is_passed_on(void **state)
{
    static const struct example examples[] = {
        {SERVICE("entrypoint: [e]\n    command: sh -c 'a  b' c\\ d"), "argument",
         "argument=e; argument=sh; argument=-c; argument=a  b; argument=c d"},
        {SERVICE("labels: [l=1]\n    healthcheck: {test: [CMD, x, -p]}\n"
                 "    logging: {options: {o: 2}}\n    configs: [c]") "configs: {c: {content: t}}",
         "text",
         "text l=1 (label); text test=CMD x -p (health check); text o=2 (logging option); "
         "text c=t (config)"},
        {SERVICE("build: {context: app, dockerfile: ../D, target: t, args: [A=1]}"),
         "dockerfile text", "dockerfile t=D; text A=1 (build argument)"},
        {SERVICE("build: ../app"), "dockerfile", "dockerfile=../app/Dockerfile"},
        {SERVICE("build: https://example.com/r.git"), "dockerfile", "dockerfile ?"},
        {SERVICE("user: $OUTER") "== .env\nINNER=i\nOUTER=o$INNER\nUNUSED=u", "text",
         "text OUTER=oi (substituted); text INNER=i (substituted)"},
    };
    CHECK(examples);
}

static void only_what_a_compose_file_spells_counts_as_written(void **state)
{
    struct reading reading;
    struct error error;
    const char *project =
        SERVICE("environment: [A=x$SET, SET]\n    env_file: e\n    command: c $SET") "== e\nB=b";
    assert_int_equal(read_project(*state, project, &reading, &error), 0);
    const struct workload *workload = reading.workloads.items;
    assert_string_equal(workload_find(workload, SETTING_VARIABLE, "A")->written, "x$SET");
    assert_string_equal(workload_find(workload, SETTING_ARGUMENT, NULL)->written, "$SET");
    assert_null(workload_find(workload, SETTING_VARIABLE, "SET")->written);
    assert_null(workload_find(workload, SETTING_VARIABLE, "B")->written);
    assert_null(workload_find(workload, SETTING_TEXT, "SET")->written);
}

static void variables_are_put_in_as_compose_does(void **state)
{
    static const struct example examples[] = {
        {SERVICE("user: $SET.${SET}.$$SET.$.$1"), "user", "user=value.value.$SET.$.$1"},
        {SERVICE("user: ${NO:-a}${NO-b}${EMPTY:-c}${EMPTY-d}${SET:-e}"), "user", "user=abcvalue"},
        {SERVICE("user: ${NO:+a}${NO+b}${EMPTY:+c}${EMPTY+d}${SET:+e}"), "user", "user=de"},
        {SERVICE("user: ${NO:-${NO:-{$SET}}}${SET:?m}${EMPTY?m}"), "user", "user={value}value"},
        {SERVICE("user: $SET$A") "== .env\nSET=ignored\nA=$SET", "user", "user=valuevalue"},
        {SERVICE("env_file: [e, {path: r, format: raw}, {path: gone, required: false}]\n"
                 "    environment: {C: own}") "== e\nA=1\nB=$A$C\nC=3\n== r\nA='$A' #",
         "variable", "variable A='$A' #; variable B=1own; variable C=own"},
    };
    CHECK(examples);
}

static void a_missing_variable_puts_only_what_depends_on_it_in_doubt(void **state)
{
    static const struct example examples[] = {
        {SERVICE("user: ${NO:?set it}\n    privileged: $NO\n    read_only: true"),
         "user privileged read-only", "user ?; privileged ?; read-only=true"},
        {SERVICE("user: 0:$NO"), "user group", "group ?; user=0"},
        {SERVICE("tmpfs: /t:$NO"), "mount", "mount /t (tmpfs) ?"},
        {SERVICE("user: ${COMPOSE_PROJECT_NAME:-1}\n    privileged: ${COMPOSE_PROJECT_NAME:+true}"),
         "user privileged", "user ?; privileged=true"},
        {SERVICE("user: ${EMPTY:?}"), "user", "user ?"},
        {SERVICE("user: $A") "== .env\nA=$NO", "user", "user ?"},
        {SERVICE(
             "volumes: ['$NO/docker.sock:/x:ro', '${NO}:/var/run/docker.sock', $NO, '/a:/b:$NO']"),
         "mount",
         "mount /x (bind,ro) ?; mount /var/run/docker.sock (bind) ?; mount (bind) ?; "
         "mount /b=/a (bind) ?"},
        {SERVICE("ports: ['127.0.0.1:$NO:80', '$NO:81:81']"), "port",
         "port 80/tcp (127.0.0.1) ?; port 81/tcp=81 ?"},
        {SERVICE("cap_add: [$NO, KILL]"), "cap-add", "cap-add ?; cap-add KILL"},
        {SERVICE("security_opt: [seccomp=$NO]"), "seccomp apparmor", "seccomp ?"},
        {SERVICE("security_opt: [$NO]"), "seccomp apparmor no-new-* unmasked",
         "no-new-privileges ?; seccomp ?; apparmor ?; unmasked ?"},
        {SERVICE("mem_limit: ${NO}m\n    cpus: 1"), "limit", "limit memory ?; limit cpu=1000"},
        {SERVICE("network_mode: $NO"), "namespace network", "namespace net ?; network ?"},
        {SERVICE("env_file: gone\n    environment: [A=$NO, NO, B=1]"), "variable",
         "variable ?; variable A ?; variable NO ?; variable B=1"},
    };
    CHECK(examples);
}

static void what_compose_or_the_engine_refuses_is_an_error(void **state)
{
    static const struct example examples[] = {
        {SERVICE("priviledged: true"), "",
         "line 4: unknown key 'priviledged', which Compose refuses; the nearest known key is "
         "'privileged'"},
        {SERVICE("privileged: maybe"), "", "line 4: 'privileged' takes true or false"},
        {SERVICE("privileged: [true]"), "", "line 4: 'privileged' takes one value"},
        {SERVICE("cap_add: SYS_ADMIN"), "", "line 4: 'cap_add' takes a list"},
        {SERVICE("cap_drop: [AL]"), "", "line 4: an entry of 'cap_drop' names no capability"},
        {SERVICE("security_opt: [no-new-privileges:yes]"), "",
         "line 4: the engine refuses this security_opt; it takes no-new-privileges:true, seccomp=, "
         "apparmor=, label= and systempaths=unconfined"},
        {SERVICE("pid: !!binary aG9zdA=="), "", "line 4: 'pid' takes plain text, not !!binary"},
        {SERVICE("volumes: [~]"), "", "line 4: an entry of 'volumes' is empty"},
        {SERVICE("volumes: [{source: /}]"), "", "line 4: the entry has no 'target'"},
        {SERVICE("mem_limit: 1x"), "", "line 4: 'mem_limit' takes a size such as 512m"},
        {SERVICE("ports: [70000]"), "",
         "line 4: a port is a number up to 65535, or a range of them"},
        {SERVICE("user: ${A"), "", "line 4: a ${...} is malformed; write $$ for a dollar sign"},
        {SERVICE("pid: service:a"), "", "line 4: 'pid' goes round in a loop"},
        {SERVICE("volumes_from: [a]"), "", "line 4: 'volumes_from' goes round in a loop"},
        {SERVICE("env_file: e") "== e\nA=1\nB='x", "", "e: line 2: a quote is never closed"},
    };
    CHECK(examples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_spelling_of_a_privilege_gives_one_setting),
        TEST(whatever_mounts_something_is_a_mount),
        TEST(namespaces_and_networks_follow_the_service_that_is_joined),
        TEST(every_spelling_of_a_limit_gives_one_number),
        TEST(text_that_may_hold_a_credential_is_passed_on),
        TEST(only_what_a_compose_file_spells_counts_as_written),
        TEST(variables_are_put_in_as_compose_does),
        TEST(a_missing_variable_puts_only_what_depends_on_it_in_doubt),
        TEST(what_compose_or_the_engine_refuses_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
