#!/usr/bin/env bash
# harden verify with real servers, on this machine and in a container.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/servers.sh
. "$ROOT/tests/containers/servers.sh"
# shellcheck source=tests/containers/verifying.sh
. "$ROOT/tests/containers/verifying.sh"

SERVERS=$WORK/servers/opt/servers

setup() {
    start_docker && make_servers_image
}

expect_all_five_work() {
    expect_equal "$(jq -r '.servers[] | "\(.name) \(.protocol) \(.calls)"' report | xargs)" \
        "filesystem 2025-11-25 2 everything 2025-11-25 1 memory 2025-11-25 2 \
python 2025-11-25 1 newest 2026-07-28 1"
    expect_equal "$(field everything '.resources > 0 and .prompts > 0')" true
    expect_entry files ok
    expect_entry terminal ok
}

test_real_servers_work_on_this_machine() {
    servers_config "$SERVERS" "$PWD" "$TOOLS/python/bin/python" >.mcp.json
    servers_policy "$PWD" >harden.yaml
    verify 0 .mcp.json --timeout 120
    expect_all_five_work
    expect_text note.txt "written by a tool"
}

test_real_servers_work_over_http() {
    local everything=$SERVERS/$NPM_SERVERS/server-everything/dist/index.js port
    PORT=3001 node "$everything" streamableHttp &
    PORT=3002 node "$everything" sse &
    node "$SERVERS/newest.mjs" 3003 &
    "$TOOLS/python/bin/python" "$SERVERS/adder.py" 3004 &
    trap 'jobs -p | xargs kill' EXIT
    for port in 3001 3002 3003 3004; do wait_for listens "$port"; done
    write_config <<'END'
{"everything": {"type": "http", "url": "http://127.0.0.1:3001/mcp"},
 "sse": {"type": "sse", "url": "http://127.0.0.1:3002/sse"},
 "guessed": {"type": "http", "url": "http://127.0.0.1:3002/sse"},
 "newest": {"type": "http", "url": "http://127.0.0.1:3003/mcp"},
 "python": {"type": "http", "url": "http://127.0.0.1:3004/mcp/"}}
END
    cat >harden.yaml <<'END'
servers:
  everything: &echo {checks: [{tool: echo, arguments: {message: hello}, expect: hello}]}
  sse: *echo
  guessed: *echo
  newest: {checks: [{tool: greet, arguments: {name: Zoë}, expect: "Hello, Zoë"}]}
  python: {checks: [{tool: add, arguments: {a: 20, b: 3}, expect: "23"}]}
END
    verify 0 --timeout 120
    expect_equal "$(jq -r '.servers[] | "\(.transport) \(.protocol) \(.calls)"' report | xargs)" \
        "http 2025-11-25 1 sse 2025-11-25 1 sse 2025-11-25 1 http 2026-07-28 1 http 2025-11-25 1"
}

test_real_servers_work_in_a_container_and_a_read_only_root_breaks_two() {
    servers_policy /home/agent >harden.yaml
    run agent -u agent --cap-drop all --security-opt no-new-privileges "${WITH_SERVERS[@]}" servers sleep 1000
    verify 0 --container agent --record before.json --timeout 120
    expect_all_five_work
    expect_equal "$(docker exec agent stat -c %U /home/agent/note.txt)" agent
    expect_equal "$(docker top agent | tail -n +2 | wc -l)" 1 "processes left"

    run frozen -u agent --read-only "${WITH_SERVERS[@]}" servers sleep 1000
    verify 1 --container frozen --against before.json --timeout 120
    expect_entry filesystem failed "tools/call write_file" "likely cause: it writes to a read-only"
    expect_equal "$(jq -r '.changes[] | "\(.change) \(.subject)"' report | tr -d "'" | xargs)" \
        "broke the server filesystem broke the server memory broke the check files"
}

run_tests "$@"
