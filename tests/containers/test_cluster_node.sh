#!/usr/bin/env bash
# The DaemonSet on a real cluster of one node. The tests share the node and its agents' pods.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"
# shellcheck source=tests/containers/kubelet.sh
. "$ROOT/tests/containers/kubelet.sh"
# shellcheck source=tests/containers/cluster.sh
. "$ROOT/tests/containers/cluster.sh"
# shellcheck source=tests/kubernetes/server.sh
. "$ROOT/tests/kubernetes/server.sh"
PATH=$ROOT/build-tools/kubernetes/bin:$PATH

REPORT=/var/lib/mcpaudit/report.json
METRICS=/var/lib/node_exporter/textfile_collector/mcpaudit.prom

setup() {
    if [ -n "${SKIP_SLOW:-}" ] || ! command -v kubelet >/dev/null; then return; fi
    start_node
    audit --all --name 'agents/*'
    verdicts report >as-root
}

needs_node() {
    slow
    command -v kubelet >/dev/null || skip "the kubelet comes from conda-forge"
}

test_a_daemonset_reports_what_root_finds_on_the_node() {
    needs_node
    kubectl apply -k "$WORK/overlay"
    wait_for_scan mcpaudit
    expect_text /var/log/pods/mcpaudit_mcpaudit-*/scanner/0.log "ended with status 0"
    kubectl -n mcpaudit rollout status daemonset/mcpaudit --timeout 60s
    sed -n '/^mkdir -m 700 nodes/,/^mcpaudit --merge/p' "$ROOT/docs/cluster.md" >collect.sh
    capture bash -e collect.sh
    expect_status 1
    expect_text cluster.html agents/exposed
    cat nodes/*.json >node.json
    expect_equal "$(jq -r '.targets[] | select(.pod_namespace == "agents") | "\(.node) \(.name)"' node.json | sort)" \
        "$(printf 'node agents/%s-node/agent\n' exposed hardened plain)"
    expect_equal "$(jq '[.targets[] | select(.container_name | IN("agent", "scanner") | not)]' node.json)" '[]'
    verdicts node.json >in-pod
    grep -qP '^mcpaudit/mcpaudit-.*/scanner\tcaps.sys-admin\t.*\tfail' in-pod ||
        fail "the scanner leaves itself out"
    grep ^agents/ in-pod | diff "$WORK/as-root" - || fail "< is root, > is the pod"

    # Each of these needs something of the node's that the pod has no mount or namespace for.
    jq '.targets |= map(select(.name == "agents/hardened-node/agent"))' node.json >report
    expect pass egress.metadata
    expect pass egress.private
    expect fail egress.unrestricted
    expect pass limits.memory
    expect pass seccomp.permissive
    jq '.targets |= map(select(.name == "agents/exposed-node/agent"))' node.json >report
    expect fail mounts.runtime-socket /run/containerd/containerd.sock

    expect_text "$METRICS" 'mcpaudit_target_findings{target="agents/exposed/agent",severity="critical"}'
    expect_equal "$(stat -c %a "$METRICS" "${REPORT%/*}" | xargs)" "644 700"
    if grep -rq "$TOKEN_MARK" "$REPORT" "$METRICS" /var/log/pods; then fail "a secret's value got out"; fi
}

test_the_pod_scans_again_and_keeps_its_history() {
    needs_node
    local report=$PWD/reports/report.json
    scanner_pod | keep_results_in "$PWD" | jq '.spec.containers[0].env[0].value = "1"' | add_pod often
    wait_for_scan often
    agent_pod '{}' '{}' | jq '.metadata.namespace = "later"' | add_pod late
    wait_for grep -q later/late-node/agent "$report"
    rm "$WORK"/pods/{often,late}.json
    jq -r '.targets[].results[] | select(.rule == "secrets.environ" and .status == "fail").first_seen' \
        "$report" | sort -u >dates
    expect_equal "$(wc -l <dates)" 2 "times at which a finding was first seen"
}

test_without_the_nodes_processes_the_scan_is_an_error() {
    needs_node
    scanner_pod | keep_results_in "$PWD" | jq '.spec.hostPID = false' | add_pod blind
    wait_for_scan blind
    expect_text /var/log/pods/mcpaudit_blind-*/scanner/0.log "ended with status 2"
}

# Each is needed, and without it the scanner says that it does not know.
test_no_capability_can_go_and_none_gives_a_false_pass() {
    needs_node
    local right name names=()
    for right in $(scanner_pod | jq -r '.spec.containers[0].securityContext.capabilities.add[]'); do
        name=$(tr 'A-Z_' 'a-z-' <<<"no-$right")
        names+=("$name")
        scanner_pod | keep_results_in "$PWD/$name" |
            jq --arg right "$right" '.spec.containers[0].securityContext.capabilities.add -= [$right]' |
            add_pod "$name"
    done
    for name in "${names[@]}"; do
        wait_for_scan "$name"
        verdicts "$name/reports/report.json" | sed -n '/^agents\//p' >without
        if cmp -s <(not_crossing without) <(not_crossing "$WORK/as-root"); then
            fail "$name: nothing is lost"
        fi
        expect_equal "$(comm -13 <(passes "$WORK/as-root") <(passes without))" "" "new passes with $name"
    done
}

# The scanners that run side by side here can each read the agents' secrets.
not_crossing() {
    grep -v secrets.cross-container "$1"
}

passes() {
    awk -F '\t' '$4 == "pass" { print $1, $2 }' "$1" | sort -u
}

run_tests "$@"
