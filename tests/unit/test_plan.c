/* The plan of a sandbox. Nothing is started. */
#include "base/embedded.h"
#include "launcher/plan/invocation.h"
#include "launcher/plan/profiles.h"
#include "tests/unit/planning.h"

extern const struct embedded_file builtin_profiles[];

static void expect_found_by(struct bench *bench, const struct yaml *profile, const char *key)
{
    struct strings entries = {0};
    assert_int_equal(yaml_get_list(&bench->arena, profile, key, &entries, &bench->error), 0);
    FOR_EACH (entry, entries) {
        struct catalogue catalogue = catalogue_open(&bench->arena, NULL, &(struct policy){0});
        assert_true(text_equal(catalogue_find(&catalogue, key, *entry), profile->key));
    }
}

static void every_built_in_profile_loads_and_is_found(void **state)
{
    struct bench *bench = *state;
    for (const struct embedded_file *file = builtin_profiles; file->name; file++) {
        const struct yaml *map = yaml_parse(&bench->arena, span_of(file->text), &bench->error);
        assert_non_null(map);
        FOR_EACH (node, map->children) {
            struct catalogue catalogue = catalogue_open(&bench->arena, NULL, &(struct policy){0});
            struct profile profile = {0};
            if (catalogue_load(&catalogue, (struct policy_item){node->key, ""}, &profile,
                               &bench->error) < 0)
                fail_msg("%s", bench->error.message);
            expect_found_by(bench, node, "commands");
            expect_found_by(bench, node, "packages");
        }
    }
}

static void only_declared_variables_pass(void **state)
{
    struct bench *bench = *state;
    const char *const names[] = {"ONE", "TWO", "AGENT_KEY", "HTTPS_PROXY", "LANG"};
    FOR_EACH_IN_TABLE (name, names)
        setenv(*name, "x", true);
    policy(bench, "env: [TWO, UNSET], set: {DATA: <home>/data}");
    const struct sandbox *sandbox = plan(bench, POLICY "--env ONE --env HOME -- tool");
    assert_string_equal(
        listed(bench, sandbox->environment),
        text_replace(&bench->arena,
                     arena_printf(&bench->arena,
                                  "DATA=%s/data GIT_CONFIG_NOSYSTEM=1 HOME=%s LANG=x ONE=x "
                                  "PATH=~/bin TMPDIR=%s TWO=x",
                                  sandbox->home, sandbox->home, sandbox->temporary),
                     bench->home, "~"));
    assert_string_equal(listed(bench, sandbox->proxy_setting), "HTTPS_PROXY=x");
}

static void paths_start_from_the_home_the_policy_or_the_working_directory(void **state)
{
    struct bench *bench = *state;
    touch(bench, "~/a ~/etc/b ~/project/b ~/project/c ~/d");
    put(bench, "~/etc/p.yaml", "servers: {s: {read: [~/a, b, absent], write: [$PLACE/d]}}");
    setenv("PLACE", bench->home, true);
    plan(bench, "--policy ../etc/p.yaml --server s --read c -- tool b");
    assert_string_equal(granted(bench, false), "~/a ~/project/../etc/b ~/project/c");
    assert_string_equal(granted(bench, true), "~/d");
    assert_non_null(strstr(listed(bench, bench->plan.notes), "p.yaml: line 1: there is no"));
}

static void no_two_servers_share_a_home(void **state)
{
    struct bench *bench = *state;
    const char *const lines[] = {
        "--server a -- tool",   "--server b -- tool",        "--server a --config x -- tool",
        "--server a/b -- tool", "--server a_b -- tool",      "-- tool one",
        "-- tool two",          "--server a -- npx -y left", "--server a -- npx -y right",
    };
    struct strings homes = {0};
    FOR_EACH_IN_TABLE (line, lines)
        strings_add_once(&bench->arena, &homes, plan(bench, *line)->home);
    assert_int_equal(homes.count, COUNT_OF(lines));
    assert_string_equal(plan(bench, "--server a -- npx -y right@2")->home,
                        homes.items[homes.count - 1]);
    assert_int_equal(chdir(bench->home), 0);
    assert_false(strings_contain(homes, plan(bench, lines[0])->home));
}

static void secrets_beneath_a_grant_are_hidden_unless_named(void **state)
{
    struct bench *bench = *state;
    touch(bench, ".env .env.example a/b/c/.env.local a/prod.env a/.cursor/mcp.json odd.json "
                 "py/.env/pyvenv.cfg keys/aws/credentials node_modules/x/.env named/.env mine");
    link_to(bench, "~/.aws", "project/keys/aws");
    policy(bench, "read: [., named/.env, odd.json], hide: [mine]");
    assert_string_equal(
        listed(bench, plan(bench, POLICY "--config odd.json -- tool")->hidden),
        "~/project/.env ~/project/a/.cursor ~/project/a/b/c/.env.local "
        "~/project/a/prod.env ~/project/keys/aws ~/project/mine ~/project/odd.json");
    assert_string_equal(listed(bench, plan(bench, "--read ~/.aws -- tool")->hidden), "");

    link_to(bench, "~/docs", ".aws");
    assert_string_equal(listed(bench, plan(bench, "--read ~/docs -- tool")->hidden),
                        "~/project/keys/aws");

    touch(bench, "~/o/.env-example ~/o/.env-prod ~/o/.env_old ~/o/.mcp.json.bak ~/o/mcp.jsonl");
    assert_string_equal(listed(bench, plan(bench, "--read ~/o -- tool")->hidden),
                        "~/o/.env-prod ~/o/.env_old ~/o/.mcp.json.bak");
}

static void a_granted_home_shows_no_dot_file_and_no_other_server(void **state)
{
    struct bench *bench = *state;
    touch(bench, "~/.anything ~/notes");
    assert_string_equal(listed(bench, plan(bench, "--read ~ -- tool")->hidden),
                        "~/.anything ~/.local ~/.local/state/harden");
    assert_string_equal(listed(bench, plan(bench, "--read ~/.local -- tool")->hidden),
                        "~/.local/state/harden");
    expect_refusal(bench, "--read ~/.local/state/harden/homes -- tool", "own homes");

    const struct sandbox *sandbox = plan(bench, "--write ~ -- tool");
    assert_true(strings_contain(sandbox->frozen, at(bench, "~/.bashrc")));
    assert_true(strings_contain(sandbox->frozen, at(bench, "~/bin")));
}

static void too_large_a_grant_is_refused_unless_accepted(void **state)
{
    struct bench *bench = *state;
    for (int i = 0; i < 20000; i++)
        assert_int_equal(mkdir(arena_printf(&bench->arena, "%d", i), S_IRWXU), 0);
    expect_refusal(bench, "--read . -- tool", "accept: [deep-secrets]");
    policy(bench, "read: [.], accept: [deep-secrets]");
    plan(bench, POLICY "-- tool");
    assert_string_equal(bench->plan.gaps.items[0].name, "deep-secrets");
}

static void what_starts_next_is_frozen(void **state)
{
    struct bench *bench = *state;
    touch(bench, ".git/config server.js node_modules/x/y out/file");
    put(bench, "real/policy", "servers: {s: {write: [.], accept: [new-configs]}, t: {write: [.]}}");
    link_to(bench, "link", "real/policy");
    assert_string_equal(
        listed(bench, plan(bench, "--policy link --server s node server.js")->frozen),
        "~/project/.git ~/project/harden.yaml ~/project/link ~/project/node_modules "
        "~/project/real/policy ~/project/server.js");
    assert_true(strings_contain(plan(bench, "--policy link --server t -- tool")->frozen,
                                at(bench, "~/project/.mcp.json")));
    assert_int_equal(plan(bench, "--write out --write .git -- tool")->frozen.count, 0);

    assert_int_equal(chdir("out"), 0);
    assert_string_equal(listed(bench, plan(bench, "--write . node start")->frozen),
                        "~/project/out/start");
    assert_string_equal(listed(bench, plan(bench, "--write . npx x")->frozen),
                        "~/project/out/.npmrc ~/project/out/node_modules");

    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    const char *line = arena_printf(&bench->arena, "--write %s -- tool", self);
    assert_true(strings_contain(plan(bench, line)->frozen, self));
}

static void dangerous_grants_are_refused(void **state)
{
    struct bench *bench = *state;
    touch(bench, "engine/docker.sock engine/other ~/private/file");
    link_to(bench, "kernel", "/proc");
    setenv("DOCKER_HOST", at(bench, "unix://~/project/engine/other"), true);
    struct strings paths =
        split(bench, "/ /proc/self /sys /dev/null kernel /usr/../dev /run engine/docker.sock "
                     "engine/other");
    FOR_EACH (path, paths)
        expect_refusal(bench, arena_printf(&bench->arena, "--read %s -- tool", *path),
                       "--read: cannot grant");
    link_to(bench, "docs", "~/private");
    expect_refusal(bench, "--write . --read docs -- tool", "could have made the link");

    touch(bench, ".claude/settings.json");
    link_to(bench, "inner", ".claude/settings.json");
    expect_refusal(bench, "--write . --read inner -- tool", "could have made the link");

    touch(bench, "server.js");
    link_to(bench, "node_modules", "~/private");
    plan(bench, "--write . -- node server.js");
    assert_string_equal(granted(bench, false), "~/project/server.js");
}

static void a_bad_policy_is_refused_with_its_line(void **state)
{
    struct bench *bench = *state;
    const char *const cases[][2] = {
        {"sandbox: off", "needs a 'reason'"},
        {"secrets: {A: {}}", "'hosts' must say where"},
        {"raed: [x]", "read"},
        {"profile: npz", "the nearest is 'npx'"},
        {"egress: ['https://a.example/']", "with no scheme"},
        {"hide: ['*.pem']", "cannot tell which path"},
        {"limits: {memory: lots}", "takes a size"},
        {"limits: {memory: 512}", "give a unit"},
        {"read: [~]", "a lone ~ needs quotes"},
    };
    FOR_EACH_IN_TABLE (row, cases) {
        policy(bench, (*row)[0]);
        expect_refusal(bench, POLICY "-- tool", (*row)[1]);
        expect_refusal(bench, POLICY "-- tool", "harden.yaml: line 2: ");
    }
    expect_refusal(bench, "--policy absent.yaml --server s -- tool", "absent.yaml");
}

static void users_extend_profiles(void **state)
{
    struct bench *bench = *state;
    put(bench, "harden.yaml",
        "servers: {s: {limits: {processes: 7}}}\n"
        "profiles:\n"
        "  node: {egress: [all.example]}\n"
        "  base: {egress: [base.example], limits: {processes: 5, memory: 2048K}}\n"
        "  mine: {extends: base, packages: ['npm:mine']}\n"
        "  loop: {extends: loop}\n");
    touch(bench, "node_modules/mine/index.js");
    const struct sandbox *sandbox = plan(bench, POLICY "-- node node_modules/mine/index.js");
    assert_string_equal(listed(bench, bench->plan.profiles), "base mine node system");
    assert_string_equal(listed(bench, sandbox->egress), "all.example base.example");
    assert_int_equal(sandbox->limits.processes, 7);
    assert_int_equal(sandbox->limits.memory, 2 * MIB);
    expect_refusal(bench, POLICY "--profile loop -- tool", "in a circle");
}

#define FILES "@modelcontextprotocol/server-filesystem"

static void only_the_very_package_gets_its_ready_made_policy(void **state)
{
    struct bench *bench = *state;
    touch(bench, "~/data/file node_modules/" FILES "/node_modules/other/index.js "
                 "node_modules/other/node_modules/" FILES "/index.js "
                 "node_modules/.pnpm/x/node_modules/" FILES "/index.js");
    link_to(bench, "node_modules/.bin/other", "../other/node_modules/" FILES "/index.js");
    const struct {
        const char *command;
        bool matches;
    } cases[] = {
        {"npx -y " FILES, true},
        {"npx --yes -- " FILES "@^1.2", true},
        {"npx --package=" FILES "@latest mcp-server-filesystem", true},
        {"npx " FILES "-pro", false},
        {"npx " FILES "@npm:other", false},
        {"npx " FILES "@someone/fork", false},
        {"npx " FILES "@other.tgz", false},
        {"npx " FILES "@..", false},
        {"npx -p other " FILES, false},
        {"npx -p other -p " FILES " other", false},
        {"npx --unknown " FILES " other", false},
        {"npx other " FILES, false},
        {"uvx " FILES, false},
        {"node node_modules/" FILES "/node_modules/other/index.js", false},
        {"node_modules/.bin/other", false},
        {"node node_modules/.pnpm/x/node_modules/" FILES "/index.js", true},
    };
    FOR_EACH_IN_TABLE (row, cases) {
        plan(bench, arena_printf(&bench->arena, "-- %s ~/data", row->command));
        if (!text_equal(granted(bench, true), row->matches ? "~/data" : ""))
            fail_msg("%s may write to \"%s\"", row->command, granted(bench, true));
    }
    assert_string_equal(plan(bench, "-- npx " FILES " ~/data")->command[2], at(bench, "~/data"));

    touch(bench, "github-mcp-server github-mcp-server2 node_modules/other/github-mcp-server");
    assert_true(strings_contain(plan(bench, "./github-mcp-server")->egress, "api.github.com"));
    assert_int_equal(plan(bench, "./github-mcp-server2")->egress.count, 0);
    assert_int_equal(plan(bench, "node_modules/other/github-mcp-server")->egress.count, 0);
}

static void a_script_gets_its_package_but_not_the_project(void **state)
{
    struct bench *bench = *state;
    touch(bench, "package.json tools/a.js dist/b.js ~/tool/package.json ~/tool/lib/c.js "
                 "~/tool/.env ~/loose/d.py ~/requirements.txt");
    const char *const cases[][2] = {
        {"node tools/a.js ~/loose/d.py", "~/project/package.json ~/project/tools/a.js"},
        {"node dist/b.js", "~/project/dist ~/project/dist/b.js ~/project/package.json"},
        {"python3 -W ignore ../loose/d.py", "~/project/../loose/d.py"},
        {"python3 -m tool ../loose/d.py", ""},
        {"node ../tool", "~/tool ~/tool/package.json"},
    };
    FOR_EACH_IN_TABLE (row, cases) {
        plan(bench, (*row)[0]);
        assert_string_equal(granted(bench, false), (*row)[1]);
    }
    assert_string_equal(listed(bench, bench->plan.sandbox.hidden), "~/tool/.env");
}

static void a_virtual_environment_leads_to_its_python(void **state)
{
    struct bench *bench = *state;
    touch(bench, "~/py/bin/python3.12 ~/py/lib/python3.12/os.py ~/py/share/x bin/python lib/x");
    link_to(bench, "~/py/bin/python3", "python3.12");
    put(bench, "pyvenv.cfg", at(bench, "home = ~/py/bin\r\n"));
    plan(bench, "bin/python");
    assert_string_equal(granted(bench, false), "~/project/bin ~/project/bin/python ~/project/lib "
                                               "~/project/pyvenv.cfg ~/py/bin ~/py/lib");
}

static void the_registry_is_opened_without_its_login(void **state)
{
    struct bench *bench = *state;
    put(bench, "~/.npmrc",
        "\xef\xbb\xbfregistry = \"https://me:word@a.example:8443/npm/\" ; ours\r\n"
        "# registry=https://old.example\r\n@x:registry=http://x.example\r\n"
        "@y:registry=https://y.example/${TOKEN}/\r\n");
    assert_string_equal(listed(bench, plan(bench, "npx x")->egress), "a.example:8443 x.example:80");
    assert_true(sets(bench, "npm_config_registry=https://a.example:8443/npm/"));
    assert_true(sets(bench, "npm_config_@x:registry=http://x.example"));
    assert_non_null(strstr(listed(bench, bench->plan.notes), "login to a.example:8443 is not"));
    assert_int_equal(plan(bench, "npx --offline x")->egress.count, 0);
    assert_int_equal(plan(bench, "node x")->egress.count, 0);

    put(bench, "~/.pip/pip.conf", "[global]\nindex-url = https://pip.example/simple\n");
    assert_string_equal(listed(bench, plan(bench, "uvx x")->egress), "pip.example");
    setenv("UV_DEFAULT_INDEX", "https://uv.example/simple?key=word", true);
    assert_string_equal(listed(bench, plan(bench, "uvx x")->egress), "uv.example");
    assert_true(sets(bench, "UV_DEFAULT_INDEX=https://uv.example/simple"));
}

static void docker_is_refused_what_opens_the_machine(void **state)
{
    struct bench *bench = *state;
    touch(bench, "docker.sock secret/.env plain/file");
    const char *const cases[][2] = {
        {"run --privileged", "--privileged is not among"},
        {"run -i --cap-add SYS_ADMIN", "--cap-add is not among"},
        {"run -itd", "-d is not among"},
        {"run --pid=host", "--pid is not among"},
        {"run --net host", "use of --net"},
        {"run --network=container:agent", "use of --network"},
        {"run --security-opt seccomp=unconfined", "use of --security-opt"},
        {"run --mount type=volume,dst=/x,volume-opt=device=/", "use of --mount"},
        {"run --mount type=bind,src=/,dst=/x\n,src=./plain", "use of --mount"},
        {"run --mount type=bind,target=/etc", "use of --mount"},
        {"run -v /~/..:/x", "cannot grant /:"},
        {"run -v ./plain:/x:O,upperdir=/etc", "use of -v"},
        {"run -v volume:/x:O,upperdir=/etc", "use of -v"},
        {"run -iv/:/host", "cannot grant /"},
        {"run --mount src=./docker.sock,type=bind,dst=/x", "socket"},
        {"run --mount type=bind,src=/etc/../proc,dst=/x", "cannot grant /proc"},
        {"run -v ./secret:/x:ro", "accept: [mounted-secrets]"},
        {"run -v ./absent:/x", "create it"},
        {"run -p 80:80", "accept: [open-network]"},
        {"exec -i", "only a plain `run`"},
        {"-H tcp://192.0.2.1 run", "only a plain `run`"},
    };
    FOR_EACH_IN_TABLE (row, cases)
        expect_refusal(bench, arena_printf(&bench->arena, "docker %s image", (*row)[0]), (*row)[1]);
    touch(bench, "own/docker");
    expect_refusal(bench, "own/docker run -v ./own:/x image", "accept: [mounted-secrets]");
    expect_refusal(bench, "--egress a.example docker run image", "accept: [open-network]");

    policy(bench, "accept: [open-network], limits: {memory: 1G}");
    struct strings words = {0};
    for (char **word = plan(bench, POLICY "docker run -v ./plain:/x image --privileged")->command;
         *word; word++)
        if (!text_starts_with(*word, "--cidfile="))
            APPEND(&bench->arena, words, *word);
    assert_string_equal(text_join(&bench->arena, words, " "),
                        "docker run --rm --cap-drop=ALL --security-opt=no-new-privileges "
                        "--pids-limit=1024 --memory=1073741824 -v ./plain:/x image --privileged");
}

static void any_command_line_is_read_within_its_bounds(void **state)
{
    struct bench *bench = *state;
    struct strings pieces = split(bench, "- -- -p -y -c --package = @ a / [ ] : npm: . --from");
    struct strings names = split(bench, "npx uvx docker deno python");
    uint64_t seed = 5;
    FOR_EACH (name, names) {
        struct catalogue catalogue = catalogue_open(&bench->arena, NULL, &(struct policy){0});
        struct profile profile = {0};
        assert_int_equal(
            catalogue_load(&catalogue, (struct policy_item){*name, ""}, &profile, &bench->error),
            0);
        for (int round = 0; round < 500; round++) {
            char *words[5] = {0};
            uint32_t count = random_below(&seed, COUNT_OF(words));
            for (uint32_t i = 0; i < count; i++) {
                words[i] = "";
                for (uint32_t left = random_below(&seed, 4); left > 0; left--)
                    words[i] =
                        arena_printf(&bench->arena, "%s%s", words[i],
                                     pieces.items[random_below(&seed, (uint32_t)pieces.count)]);
            }
            struct invocation read = invocation_read(&bench->arena, &profile.merged, words);
            assert_in_range(read.arguments - words, 0, count);
            assert_false(text_matches(read.package, "npm:*:* pypi:*[:/@]*"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH(every_built_in_profile_loads_and_is_found),
        BENCH(only_declared_variables_pass),
        BENCH(paths_start_from_the_home_the_policy_or_the_working_directory),
        BENCH(no_two_servers_share_a_home),
        BENCH(secrets_beneath_a_grant_are_hidden_unless_named),
        BENCH(a_granted_home_shows_no_dot_file_and_no_other_server),
        BENCH(too_large_a_grant_is_refused_unless_accepted),
        BENCH(what_starts_next_is_frozen),
        BENCH(dangerous_grants_are_refused),
        BENCH(a_bad_policy_is_refused_with_its_line),
        BENCH(users_extend_profiles),
        BENCH(only_the_very_package_gets_its_ready_made_policy),
        BENCH(a_script_gets_its_package_but_not_the_project),
        BENCH(a_virtual_environment_leads_to_its_python),
        BENCH(the_registry_is_opened_without_its_login),
        BENCH(docker_is_refused_what_opens_the_machine),
        BENCH(any_command_line_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
