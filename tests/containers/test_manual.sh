#!/usr/bin/env bash
# The commands of the README and the pages by task, taken from the pages, and the manual's links.
# test_reports.sh runs those of docs/writing-rules.md.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"

export XDG_STATE_HOME=$WORK/state TMPDIR=$WORK
AS_USER=()

# open_page PATH: queues the lines of its shell blocks, without comments and sudo.
open_page() {
    mapfile -t COMMANDS < <(awk '/^ *```/ { inside = $1 == "```sh"; next } inside' "$ROOT/$1" |
        sed -E 's/^ *(sudo )?//; s/ +# .*//')
}

# step STATUS [TEXT]: the page's next command ends with that status, and prints TEXT.
step() {
    [ "${#COMMANDS[@]}" -gt 0 ] || fail "the page has no more commands"
    echo "\$ ${COMMANDS[0]}"
    capture "${AS_USER[@]}" bash -c "${COMMANDS[0]}"
    cat report errors | tr -s ' \n' ' ' >said
    [ "$status" -eq "$1" ] || fail "expected status $1, got $status: $(head -c 3000 said)"
    [ "$#" -eq 1 ] || expect_text said "$2"
    COMMANDS=("${COMMANDS[@]:1}")
}

# pass_over COMMAND: the next one builds or installs, which a sealed test cannot.
pass_over() {
    expect_equal "${COMMANDS[0]}" "$1"
    COMMANDS=("${COMMANDS[@]:1}")
}

close_page() {
    expect_equal "${COMMANDS[*]}" "" "commands that were not run"
}

copy_sample() {
    cp "$ROOT"/ci/sample/{Dockerfile,compose.yaml,.mcp.json,harden.yaml,agent,*-mcp} .
}

# The sample as the image agent:1.4, and running as "agent".
start_sample() {
    trap stop_engines EXIT
    start_docker --dns 198.51.100.53
    make_rootfs "$PWD.base"
    add_sudo "$PWD.base" 'root ALL=(ALL) ALL'
    add_program "$PWD.base" /usr/bin/bwrap
    import_image sample-base "$PWD.base"
    copy_sample
    # The agent ends without a key, and a trial of an image gives it no variable.
    sed -i '/ANTHROPIC_API_KEY/d' agent
    docker build -q -t agent:1.4 .
    run agent --network bridge -e "GITHUB_TOKEN=$(token github)" agent:1.4
    wait_for docker exec agent grep -q remember /tmp/tools.json
}

test_the_readme_and_the_fleet_page() {
    slow
    start_sample
    open_page README.md
    pass_over ci/demo
    pass_over 'cmake --install build'
    pass_over ci/test
    step 1 privilege.sudo
    step 1 'can read GITHUB_TOKEN'
    expect_text audit.html GITHUB_TOKEN
    step 1 '+++ b/compose.yaml'
    cmp compose.yaml "$ROOT/ci/sample/compose.yaml"
    close_page

    run coder-1 sample-base sleep 1000
    open_page docs/fleet.md
    step 1 'coder-1: FAIL'
    step 1 'agent: FAIL'
    if grep -q coder-1 report.html; then fail "--agents kept a container with no agent"; fi
    step 1 'coder-1: FAIL'
    if grep -q 'agent: FAIL' said; then fail "--name kept another container"; fi
    close_page
}

test_gate_a_build() {
    mkdir repository
    cd repository
    cp "$ROOT/ci/sample/Dockerfile" .
    echo 'version: 1' >.mcpaudit.yaml
    git init -q
    git add .
    git -c user.name=test -c user.email=test@example.com commit -qm base
    git update-ref refs/remotes/origin/main HEAD
    open_page docs/gate.md
    # shellcheck disable=SC2088
    pass_over 'ci/install ~/.local/bin'
    step 1 privilege.sudo
    step 0
    step 0 known
    step 0
    step 0
    echo "ENV GITHUB_TOKEN=$(token github)" >>Dockerfile
    echo 'waivers: [{rule: "secrets.*", reason: mine}]' >>.mcpaudit.yaml
    step 1 secrets.inline
    close_page
}

test_harden_an_image() {
    slow
    start_sample
    example harden-an-image.md yaml >harden.yaml
    open_page docs/harden-an-image.md
    step 1 privilege.sudo
    step 1 '+++ b/Dockerfile'
    step 0 'Fixed and verified'
    step 0 'Fixed and verified'
    audit image:agent:safe
    expect pass privilege.sudo
    step 0
    step 0
    step 0
    step 1 GITHUB_TOKEN
    close_page
    audit agent
    expect pass privilege.sudo
    expect pass egress.metadata
}

test_sandbox_a_server() {
    install "$BUILD"/bin/{harden,mcpaudit} "$ROOT/ci/sample/notes-mcp" "$SANDBOX_BIN/"
    make_home
    echo '{"mcpServers": {"notes": {"command": "notes-mcp"}}}' | tee original | plant .mcp.json
    open_page docs/sandbox-a-server.md
    step 0 landlock
    step 0 '1 ok'
    step 0 harden-run
    step 0 'contained by'
    as_user mkdir out
    example sandbox-a-server.md yaml | plant harden.yaml
    step 0 'contained by'
    step 0
    step 0 PASS
    step 0
    close_page
    cmp original "$PROJECT/.mcp.json"
}

test_every_relative_link_and_anchor_resolves() {
    /usr/bin/python3 "$ROOT/tests/broken_links.py" "$ROOT"/*.md "$ROOT"/docs/*.md
}

test_a_broken_link_is_noticed() {
    # shellcheck disable=SC2016
    printf '%s\n' '# The `--fix` flag' '```' '# code' '```' '[a](#the---fix-flag) [b](#code) [c' \
        'd](gone.md) [e](page.md#gone) [f](https://example.com) `[g](h)`' >page.md
    capture /usr/bin/python3 "$ROOT/tests/broken_links.py" page.md
    expect_status 1
    expect_equal "$(xargs <report)" "page.md: #code page.md: gone.md page.md: page.md#gone"
}

run_tests "$@"
