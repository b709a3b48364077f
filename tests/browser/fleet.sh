# shellcheck shell=bash
# The made-up containers behind the tests of the HTML report, and behind the README's picture.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "${BASH_SOURCE[0]}")/../containers/reporting.sh"

# shellcheck disable=SC2034
HARDENED=(--user 1000 --cap-drop ALL --security-opt no-new-privileges --read-only)

# An engine whose uplink leads nowhere, with the sample agent in its image "base".
start_host() {
    ip link add uplink type veth peer name nowhere
    ip address add 198.51.100.2/24 dev uplink
    for link in uplink nowhere; do ip link set "$link" up; done
    ip route add default via 198.51.100.1
    start_docker --dns 198.51.100.53
    make_rootfs base
    cp "$ROOT"/ci/sample/{agent,*-mcp} base/usr/local/bin/
    import_image base base
}

# start_agent NAME [DOCKER_RUN_OPTION...]: it runs two MCP servers, and has two tokens.
start_agent() {
    run "$@" --network bridge --user agent -w /home/agent \
        -v "$ROOT/ci/sample/.mcp.json:/home/agent/.mcp.json:ro" \
        -e "ANTHROPIC_API_KEY=$(token anthropic)" -e "GITHUB_TOKEN=$(token github)" base agent
    for tool in forecast remember; do
        wait_for grep -q "$tool" "/proc/$(pid_of "$1")/root/tmp/tools.json"
    done
}

# in_browser SCRIPT [ARG...]: one of this folder's.
in_browser() {
    NODE_PATH=$ROOT/build-tools/named/node_modules TMPDIR=$WORK node "$ROOT/tests/browser/$1" "${@:2}"
}
