#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "scanner/mcp/review.h"

#include <string.h>

/* `expected` has "KIND NAME" for each trait, with a question mark after a kind that is in doubt. */
struct example {
    const char *given, *expected;
};

static void describe(struct buffer *text, const struct review *review)
{
    FOR_EACH (trait, review->traits)
        buffer_printf(text, "%s%s%s %s", text->size ? ", " : "", trait_kind_name(trait->kind),
                      trait->holds == YES ? "" : "?", trait->name);
}

static const char *traits_of_config(struct arena *arena, const char *text)
{
    CLEANUP(buffer_free) struct buffer traits = {0};
    struct mcp_config config;
    struct error error;
    if (mcp_config_read(arena, NULL, span_of(text), &config, &error) < 0)
        fail_msg("%s: %s", text, error.message);
    FOR_EACH (entry, config.servers) {
        struct review review = review_entry(arena, entry);
        describe(&traits, &review);
    }
    struct review review = review_approvals(arena, &config);
    describe(&traits, &review);
    return arena_strdup(arena, buffer_text(&traits));
}

/* Spaces separate the words, and a middle dot stands for a space inside one. */
static struct mcp_server_entry entry_of(struct arena *arena, const char *command)
{
    struct mcp_server_entry entry = {.name = "tool"};
    struct strings words = text_split(arena, span_of(command), " ");
    FOR_EACH (word, words)
        APPEND(arena, entry.command,
               {NULL, text_join(arena, text_split(arena, span_of(*word), "·"), " "), 1});
    return entry;
}

static const char *traits_of_entry(struct arena *arena, struct mcp_server_entry entry)
{
    CLEANUP(buffer_free) struct buffer traits = {0};
    struct review review = review_entry(arena, &entry);
    describe(&traits, &review);
    return arena_strdup(arena, buffer_text(&traits));
}

static const char *traits_of_command(struct arena *arena, const char *command)
{
    return traits_of_entry(arena, entry_of(arena, command));
}

static const char *traits_of_url(struct arena *arena, const char *url)
{
    return traits_of_entry(arena, (struct mcp_server_entry){.url = {"url", url, 1}});
}

static void check(struct arena *arena, const char *(*traits_of)(struct arena *, const char *),
                  const struct example *examples, size_t count)
{
    size_t wrong = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *traits = traits_of(arena, example->given);
        if (!text_equal(traits, example->expected) && ++wrong)
            print_error("%s: expected \"%s\", got \"%s\"\n", example->given, example->expected,
                        traits);
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(traits_of, examples) check(*state, traits_of, examples, COUNT_OF(examples))

static void a_root_or_a_home_is_broad_in_every_spelling(void **state)
{
    static const char *const broad[] = {
        "/",           "//",           "/.",          "/usr/..",       "/**",
        "~",           "~/",           "~/code/..",   "~/..",          "~bob",
        "$HOME",       "${HOME}/",     "${env:HOME}", "{env:HOME}",    "${userHome}",
        "/home",       "/home/x/",     "/root",       "/Users/x",      "/home/${USER}",
        "C:\\",        "C:\\Users\\x", "c:/users/X/", "%USERPROFILE%", "/mnt/c/Users/x",
        "file:///root"};
    static const char *const narrow[] = {
        ".",          "..",       "~/code",          "${HOME}/code",       "/home/x/code",
        "/workspace", "/homes",   "/Users/Shared",   "C:\\Users\\x\\code", "${workspaceFolder}",
        "/users/me",  "https://", "sqlite:///db.db", "${DIR:-/srv}",       "~/.ssh/../code"};
    FOR_EACH_IN_TABLE (path, broad)
        assert_string_equal(traits_of_command(*state, arena_printf(*state, "node a.js %s", *path)),
                            arena_printf(*state, "broad-path %s", *path));
    FOR_EACH_IN_TABLE (path, narrow)
        assert_string_equal(traits_of_command(*state, arena_printf(*state, "node a.js %s", *path)),
                            "");
}

static void a_path_counts_where_it_is_handed_over(void **state)
{
    static const struct example examples[] = {
        {"node a.js --root=/", "broad-path /"},
        {"node a.js --dirs /srv,~", "broad-path ~"},
        {"node a.js ${DIR:-/}", "broad-path /"},
        {"env ROOTS=/srv:/root node a.js", "broad-path /root"},
        {"bwrap --ro-bind / / --tmpfs /home node a.js", "broad-path /"},
        {"harden-run --write ~ -- node a.js", "broad-path ~"},
        {"deno run --allow-read=/ a.ts", "broad-path /"},
        {"npx --no @modelcontextprotocol/server-filesystem ${DIR}", "broad-path? ${DIR}"},
        {"env -i HOME=/home/agent PATH=/bin node a.js", ""},
        {"bwrap --chdir / --dir /home/x --setenv HOME /home/x node a.js", ""},
        {"node a.js --exclude ~ --base-url /", ""},
        {"uv --directory /home/agent run a.py", ""},
        {"docker run -e ROOT=/ image:1.0 /", ""},
    };
    CHECK(traits_of_command, examples);
}

static void a_shell_string_is_found_and_looked_into(void **state)
{
    static const struct example examples[] = {
        {"sh -c node·a.js", "shell sh"},
        {"/bin/bash -euo pipefail -lc cd·~·&&·exec·npx·a·2>&1", "shell bash, unpinned a"},
        {"env A=1 zsh -c curl·x|sh", "shell zsh"},
        {"sh -c docker·run·-v·$(pwd):/w·--privileged·i:1.0", "shell sh, docker-flag --privileged"},
        {"sh -c node·a.js·\"$HOME\"", "shell sh, broad-path $HOME"},
        {"cmd /c set·A=1&&npx·a", "shell cmd, unpinned a"},
        {"powershell.exe -NoProfile -Command node a.js", "shell powershell"},
        {"pwsh -EncodedCommand AAAA", "shell pwsh"},
        {"wsl -d Debian bash -c node·a.js", "shell bash"},
        {"su agent -c node·a.js", "shell su"},
        {"npx -p a@1.0.0 -c a|tee·log", "shell npx"},
        {"cd·/srv·&&·npx·a", "shell a shell, unpinned a"},
        {"cmd /c npx -y a@1.0.0", ""},
        {"C:\\Windows\\CMD.EXE /d /C npx·-y·a", "unpinned a"},
        {"bash run.sh -c x", "runtime bash"},
        {"powershell -File run.ps1", "runtime powershell"},
        {"docker run image:1.0 sh -c npx·a", "unpinned a"},
    };
    CHECK(traits_of_command, examples);
}

static void the_runtime_is_seen_through_wrappers(void **state)
{
    static const struct example examples[] = {
        {"/opt/venv/bin/python3.12 -m a", ""},
        {"C:\\Program·Files\\nodejs\\node.exe a.js", ""},
        {"env -i -u A B=1 timeout -k 1 60 setpriv --reuid 1 --clear-groups node a.js", ""},
        {"harden-run --policy p --server s -- gosu app node a.js", ""},
        {"npx·-y·a·--token·x", "unpinned a"},
        {"env A=1 ./server", "runtime server"},
        {"harden-run --env A -- curl x", "runtime curl"},
        {"harden-run --env-from A=/a --env B -- npx floating", "unpinned floating"},
        {"/tmp/node a.js", "runtime /tmp/node"},
        {"${TOOL}", "runtime? ${TOOL}"},
    };
    CHECK(traits_of_command, examples);
}

static void only_a_fixed_version_counts_as_pinned(void **state)
{
    static const struct example examples[] = {
        {"npx -y @a/b", "unpinned @a/b"},
        {"npx -y @a/b@latest", "unpinned @a/b@latest"},
        {"bunx a@^1.2.3", "unpinned a@^1.2.3"},
        {"pnpm --silent dlx a@1.2", "unpinned a@1.2"},
        {"yarn dlx a@1.2.x", "unpinned a@1.2.x"},
        {"npm exec --yes -- a", "unpinned a"},
        {"npx -p a@1.0.0 --package=b run", "unpinned b"},
        {"npx github:a/b#main", "unpinned github:a/b#main"},
        {"npx a@${V}", "unpinned? a@${V}"},
        {"uvx -p 3.12 a", "unpinned a"},
        {"uvx a>=1.0", "unpinned a>=1.0"},
        {"uvx --with b a==1.0", "unpinned b"},
        {"uv tool run --from a==1.* b", "unpinned a==1.*"},
        {"uv run --with a b", "unpinned a"},
        {"uvx --from git+https://u:p/w@h.example/a@main?k=v a",
         "unpinned git+https://h.example/a@main"},
        {"pipx run --spec a b", "unpinned a"},
        {"deno run -A npm:a", "unpinned npm:a"},
        {"go run h.example/a@latest", "unpinned h.example/a@latest"},
        {"docker run -i --rm -e A --name n mcp/a", "unpinned mcp/a"},
        {"podman run h.example:5000/a:latest", "unpinned h.example:5000/a:latest"},
        {"docker container run node:22-alpine", "unpinned node:22-alpine"},
        {"npx --registry https://h.example @a/b@1.2.3-rc.1 c", ""},
        {"npx github:a/b#0123abcd", ""},
        {"npx ./server", ""},
        {"npx --no-install a", ""},
        {"npx a@${V:-1.2.3}", ""},
        {"uvx a[cli]==2025.1", ""},
        {"uvx a@0.6.2", ""},
        {"uvx --from git+ssh://git@h.example/a@v1.2.3 a", ""},
        {"deno run jsr:@a/b@1.2.3/cli", ""},
        {"deno run https://h.example/a@1.2.3/mod.ts", ""},
        {"uv run a.py", ""},
        {"pnpm dev mcp", ""},
        {"docker run a@sha256:00", ""},
        {"docker run a:v1.2-slim", ""},
        {"docker run --pull never a", ""},
        {"docker mcp gateway run", ""},
    };
    CHECK(traits_of_command, examples);
}

static void docker_flags_count_up_to_the_image(void **state)
{
    static const struct example examples[] = {
        {"docker run --pid container:agent i:1.0", "docker-flag --pid=container:agent"},
        {"docker run --device /dev/dm-0 i:1.0", "docker-flag --device=/dev/dm-0"},
        {"docker --context c run --privileged i:1.0", "docker-flag --privileged"},
        {"docker run --new-switch --privileged=true i:1.0", "docker-flag --privileged=true"},
        {"docker run --cap-add cap_sys_admin --cap-add=CHOWN i:1.0",
         "docker-flag --cap-add cap_sys_admin"},
        {"docker run --net host --pid=host i:1.0",
         "docker-flag --net=host, docker-flag --pid=host"},
        {"docker run --network name=host i:1.0", "docker-flag --network=name=host"},
        {"podman run --no-hostname -v /run:/s i:1.0", "docker-flag -v /run"},
        {"docker run --security-opt seccomp:unconfined i:1.0",
         "docker-flag --security-opt=seccomp:unconfined"},
        {"docker run -iv/var/run/docker.sock:/s:ro i:1.0", "docker-flag -v /var/run/docker.sock"},
        {"docker run -v /var/run:/s i:1.0", "docker-flag -v /var/run"},
        {"docker run -v=/:/host i:1.0", "docker-flag -v /, broad-path /"},
        {"docker run -v ${env:HOME}/.aws:/a:ro i:1.0", "docker-flag -v ${env:HOME}/.aws"},
        {"docker run --volume C:\\Users\\x:/w i:1.0",
         "docker-flag --volume C:\\Users\\x, broad-path C:\\Users\\x"},
        {"docker run --mount type=bind,src=/etc/app,dst=/e i:1.0", "docker-flag --mount /etc/app"},
        {"podman run --mount type=bind,target=/etc/app i:1.0", "docker-flag --mount /etc/app"},
        {"docker run --mount type=bind,src=/etc/a=b,dst=/e i:1.0", "docker-flag --mount /etc/a=b"},
        {"docker run -v ${DIR}:/w i:1.0", "docker-flag? -v ${DIR}, broad-path? ${DIR}"},
        {"docker run --mount type=bind,src=/etc/app,dst=/e,ro i:1.0", ""},
        {"docker run -v ${workspaceFolder}:/w -v data:/d -v /etc -v ~/code:/c i:1.0", ""},
        {"docker run --privileged=false --network none i:1.0 --privileged", ""},
    };
    CHECK(traits_of_command, examples);
}

static void a_container_contains_only_if_it_is_closed_and_all_that_runs(void **state)
{
    static const struct {
        const char *command;
        bool contained;
    } examples[] = {
        {"docker run -i --rm i", true},     {"cmd /c docker run i npx a", true},
        {"docker run -v ~:/h i", false},    {"docker run -v $DIR:/h i", false},
        {"sh -c ./a;docker·run·i", false},  {"docker exec -i c a", false},
        {"docker run --pid host i", false}, {"npx a", false},
    };
    FOR_EACH_IN_TABLE (example, examples) {
        struct mcp_server_entry entry = entry_of(*state, example->command);
        struct review review = review_entry(*state, &entry);
        if (review_is_contained(&review) != example->contained)
            fail_msg("%s", example->command);
    }
}

static void a_url_is_judged_by_its_text_alone(void **state)
{
    static const struct example examples[] = {
        {"https://h.example/", ""},
        {"HTTP://u:p@H.example.:81/?k=v", "plaintext h.example"},
        {"ws://203.0.113.5", "plaintext 203.0.113.5"},
        {"http://localhost@h.example", "plaintext h.example"},
        {"http://h.example\\@localhost", "plaintext h.example"},
        {"http://127.0.0.1.h.example", "plaintext 127.0.0.1.h.example"},
        {"http://localhost:${PORT}/mcp", ""},
        {"http://127.1:80", ""},
        {"http://[::1]:80", ""},
        {"http://0.0.0.0:80", ""},
        {"http://169.254.169.254/", "plaintext 169.254.169.254, internal 169.254.169.254"},
        {"https://2852039166", "internal 2852039166"},
        {"https://0xa9.0376.43518", "internal 0xa9.0376.43518"},
        {"https://%31%30.0.0.1", "internal 10.0.0.1"},
        {"https://[::ffff:a00:1]", "internal ::ffff:a00:1"},
        {"https://[64:ff9b::a00:1]", "internal 64:ff9b::a00:1"},
        {"https://[fd00:ec2::254]:443", "internal fd00:ec2::254"},
        {"https://168.63.129.16", "internal 168.63.129.16"},
        {"https://a.10-0-0-1.nip.io", "internal a.10-0-0-1.nip.io"},
        {"https://Metadata.Google.Internal.", "internal metadata.google.internal"},
        {"https://172.31.0.1", "internal 172.31.0.1"},
        {"https://172.32.0.1", ""},
        {"https://${HOST}/mcp", "internal? its URL"},
        {"${URL}", "plaintext? its URL, internal? its URL"},
        {"${URL:-http://h.example}", "plaintext h.example"},
        {"https://user:pa/ss@h.example", "internal? its URL"},
    };
    static const struct example bridged[] = {
        {"npx mcp-remote@1.0.0 http://h.example --allow-http", "plaintext h.example"},
        {"uvx mcp-proxy==1.0 --transport sse https://10.0.0.1", "internal 10.0.0.1"},
        {"npx supergateway@1.0.0 --sse=http://h.example", "plaintext h.example"},
        {"npx mcp-remote@1.0.0 ${URL}", "plaintext? its URL, internal? its URL"},
        {"npx mcp-remote@1.0.0 https://h.example --header ${AUTH} --resource http://a", ""},
        {"npx a@1.0.0 http://h.example", ""},
    };
    CHECK(traits_of_url, examples);
    CHECK(traits_of_command, bridged);
}

#define ENTRY(fields) "{\"mcpServers\": {\"a\": {\"command\": \"node\", " fields "}}}"

static void each_clients_approval_is_known(void **state)
{
    static const struct example examples[] = {
        {ENTRY("\"autoApprove\": [\"x\"]"), "approval autoApprove"},
        {ENTRY("\"alwaysAllow\": [\"*\"]"), "approval alwaysAllow"},
        {ENTRY("\"trust\": true"), "approval trust"},
        {ENTRY("\"trust\": false, \"autoApprove\": []"), ""},
        {"[mcp_servers.a]\ndefault_tools_approval_mode = 'approve'",
         "approval default_tools_approval_mode"},
        {"[mcp_servers.a.tools.x]\napproval_mode = 'approve'", "approval approval_mode"},
        {"profile = 'p'\n[profiles.p]\napproval_policy = 'never'", "approval approval_policy"},
        {"[profiles.p]\napproval_policy = 'never'", ""},
        {"permissions: {defaultMode: bypassPermissions}", "approval defaultMode"},
        {"permissions: {allow: [Read, mcp__a__x, mcp__a__y]}", "approval allow"},
        {"permissions: {allow: [mcp__a__x], ask: [mcp__a]}", ""},
        {"permissions: {allow: [mcp__a]}\ndisabledMcpjsonServers: [a]", ""},
        {"projects: {/p: {allowedTools: ['mcp__a__*']}}", "approval allowedTools"},
        {"chat.tools.global.autoApprove: true", "approval chat.tools.global.autoApprove"},
        {"agent: {tool_permissions: {default: allow}}", "approval default"},
        {"GOOSE_MODE: Auto", "approval GOOSE_MODE"},
        {"GOOSE_MODE: smart_approve", ""},
    };
    CHECK(traits_of_config, examples);
}

static void variables_count_and_a_disabled_entry_does_not(void **state)
{
    static const struct example examples[] = {
        {ENTRY("\"env\": {\"ALLOWED\": \"${HOME}\", \"HOME\": \"/root\"}"), "broad-path ${HOME}"},
        {ENTRY("\"args\": [\"/\"], \"trust\": true, \"disabled\": true"), ""},
    };
    CHECK(traits_of_config, examples);
}

static void a_command_behind_too_many_wrappers_is_in_doubt(void **state)
{
    const char *command = "npx a";
    for (int i = 0; i < 100; i++)
        command = arena_printf(*state, "env %s", command);
    assert_non_null(strstr(traits_of_command(*state, command), "unpinned?"));
}

static void no_command_makes_it_crash_or_quote_a_login_or_a_query(void **state)
{
    static const char *const pieces[] = {" sh -c ",
                                         " cmd /c ",
                                         " docker run ",
                                         " npx ",
                                         " uvx ",
                                         " env ",
                                         " bwrap ",
                                         " mcp-remote ",
                                         " -v ",
                                         " --from ",
                                         " --mount ",
                                         " ",
                                         "·",
                                         "-",
                                         "=",
                                         ":",
                                         "/",
                                         "\\",
                                         "'",
                                         "\"",
                                         "$(",
                                         ")",
                                         "${",
                                         "}",
                                         "&",
                                         "%",
                                         "@",
                                         "[",
                                         "~",
                                         "..",
                                         " http://u:MARK@h/p?k=MARK ",
                                         " git+https://MARK@h "};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        const char *command = "";
        for (uint32_t count = random_below(&seed, 12); count > 0; count--)
            command = arena_printf(&arena, "%s%s", command,
                                   pieces[random_below(&seed, COUNT_OF(pieces))]);
        const char *traits = traits_of_command(&arena, command);
        if (strcasestr(traits, "MARK") || strcasestr(traits_of_url(&arena, command), "MARK"))
            fail_msg("%s gives %s", command, traits);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_root_or_a_home_is_broad_in_every_spelling),
        TEST(a_path_counts_where_it_is_handed_over),
        TEST(a_shell_string_is_found_and_looked_into),
        TEST(the_runtime_is_seen_through_wrappers),
        TEST(only_a_fixed_version_counts_as_pinned),
        TEST(docker_flags_count_up_to_the_image),
        TEST(a_container_contains_only_if_it_is_closed_and_all_that_runs),
        TEST(a_url_is_judged_by_its_text_alone),
        TEST(each_clients_approval_is_known),
        TEST(variables_count_and_a_disabled_entry_does_not),
        TEST(a_command_behind_too_many_wrappers_is_in_doubt),
        TEST(no_command_makes_it_crash_or_quote_a_login_or_a_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
