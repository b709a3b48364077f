#!/usr/bin/env bash
# The measurements of `ci/bench scaling`: what ten times as much of each input costs.
# With arguments, only of the kinds that have one of them in their names.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/containers/lib.sh"
set -e
PATTERNS=("$@")

# Ten times each size is at or below the limit.
WRITTEN=(compose-services:100 compose-variables:5000 compose-volumes:1000 env-file-variables:2000
    waiver-comments:100 dockerfile-steps:999 dockerfile-variables:999 dockerfile-stages:100
    kubernetes-pods:100 kubernetes-variables:2000 mcp-servers:100 mcp-variables:5000 mcp-credentials:100
    mcp-credentials-in-facts:100 toml-keys:10000 seccomp-rules:2000 folder-files:1000 ignore-patterns:1000
    image-files:5000 image-bytes:10000000 image-layers:25 image-accounts:2000
    snapshot-targets:100 snapshot-processes:2000 merged-targets:100 history-findings:10000
    history-of-one-fingerprint:3000 settings-waivers:1000 rules:400 query-rows:20000
    fix-compose-services:20 fix-dockerfile-steps:999 fix-kubernetes-pods:20 fix-mcp-servers:100
    wrap-servers:200 wrap-variables:100 verify-tools:1000
    policy-paths:100 policy-hosts:100 granted-folders:1900 granted-secrets:300 granted-hooks:300)
RUNNING=(processes:100 mounts:200 variables:2000 firewall-rules:500)

# cost_of_written KIND SIZE
cost_of_written() (
    cd "$(mktemp -d -p .)"
    eval "python3 '$ROOT/tests/sizes/cpu_time.py' $(python3 "$ROOT/tests/sizes/inputs.py" "$1" "$2")"
    rm -rf "$PWD"
)

# cost_of_running KIND SIZE
cost_of_running() {
    case $1 in
    processes)
        run agent base sh -c "for _ in \$(seq $2); do sleep 1000 & done; touch /ready; wait"
        wait_for docker exec agent test -e /ready
        ;;
    mounts) mapfile -t options < <(seq -f '--tmpfs=/in/%g' "$2") && start agent "${options[@]}" ;;
    variables) start agent --env-file <(seq -f 'V%g=a' "$2") ;;
    firewall-rules)
        start agent --network bridge
        { echo 'table ip t { chain c { type filter hook output priority 0;' &&
            seq -f 'ip daddr 203.0.113.1 tcp dport %g drop' "$2" && printf '}\n}\n'; } |
            nsenter -t "$(pid_of agent)" -n nft -f -
        ;;
    esac
    python3 "$ROOT/tests/sizes/cpu_time.py" mcpaudit --fail-on never agent
    remove_containers
}

# measure FUNCTION KIND:SIZE...: the ratio leaves out what a size of 1 costs, which would hide growth.
measure() {
    local entry kind size
    for entry in "${@:2}"; do
        kind=${entry%:*} size=${entry#*:}
        [ "${#PATTERNS[@]}" -eq 0 ] || grep -qF -f <(printf '%s\n' "${PATTERNS[@]}") <<<"$kind" || continue
        [ "$1$DOCKER_PID" != cost_of_running ] || { start_docker && make_base_image; }
        echo "$kind $size $("$1" "$kind" 1) $("$1" "$kind" "$size") $("$1" "$kind" $((10 * size)))" | awk '{
            ratio = NF < 5 ? "failed" : $4 - $3 < 2 ? "-" : sprintf("%.0f", ($5 - $3) / ($4 - $3))
            printf "%-28s %9d %7.0f %7.0f %7.0f %6s\n", $1, $2, $3, $4, $5, ratio }'
    done
}

trap stop_engines EXIT
printf '%-28s %9s %7s %7s %7s %6s\n' 'ms of CPU' N 'at 1' 'at N' 'at 10 N' ratio
measure cost_of_written "${WRITTEN[@]}"
measure cost_of_running "${RUNNING[@]}"
