# shellcheck shell=bash
# Snapshots of a cluster's pods, made from one that a real container gave.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "${BASH_SOURCE[0]}")/reporting.sh"

# pod WORKLOAD POD NODE [JQ_FILTER]: the filter changes its tables.
pod() {
    jq -c --arg workload "$1" --arg pod "$2" --arg node "$3" '.targets[0] |= (.target[0] += {
        name: "prod/\($pod)/app", id: $pod, $node, $pod, $workload, pod_namespace: "prod",
        container_name: "app"} | '"${4:-.})" "$ROOT/tests/fixtures/version-1.snapshot"
}

# shellcheck disable=SC2034
AS_ROOT='.processes[0] += {uid: 0, root: 1}'
# shellcheck disable=SC2034
ONLINE='.destinations[] |= (.reachable = 1 | .predicted = 1)
    | .sources += [{name: "server-access", status: "read"}]
    | .server_access = ([{kind: "inherited", asset: "ANTHROPIC_API_KEY"},
        {kind: "network", asset: "internet"}]
        | map(. + {server: "github", holds: 1, direct: 1, reason: "it may", basis: "inferred"}))'

# findings RULE FILTER [FILE]: that filter, of each of the rule's results.
findings() {
    jq -c --arg rule "$1" "[.targets[].results[] | select(.rule == \$rule) | $2]" "${3:-report}"
}

# night DAY STATUS ARG...: an audit on that day of January 2027, with its history in last.json.
night() {
    SOURCE_DATE_EPOCH=$(date -ud "2027-01-01 + $(($1 - 1)) days" +%s) \
        expect_exit "$2" --fail-on never --history last.json -o last.json "${@:3}"
}
