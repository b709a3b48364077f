# shellcheck shell=bash
# Shared by the tests that ci/vm runs. runc starts their containers, as it would for an engine.

if [ ! -d /rootfs ] || [ "$ROOT" != /mcpaudit ]; then
    echo "run me with ci/vm" >&2
    exit 2
fi

ID=$(printf 'a1%.0s' {1..32})
SCOPE=/system.slice/docker-$ID.scope
(cd "$WORK" && runc spec)

# contain [JQ_FILTER]: starts the container, in place of the last. $AGENT is its first process.
contain() {
    end_container
    jq --arg scope "$SCOPE" '.root = {path: "/rootfs"} | .linux.cgroupsPath = $scope
        | .process += {terminal: false, args: ["pose", "wait"], noNewPrivileges: false}
        | .process.capabilities |= {bounding: ["CAP_CHOWN"], permitted: ["CAP_CHOWN"],
            effective: ["CAP_CHOWN"]} | '"${1:-.}" "$WORK/config.json" >config.json
    runc run -d --pid-file pid agent
    AGENT=$(cat pid)
}

end_container() {
    [ ! -d /run/runc/agent ] || runc delete -f agent
}

# inside [RUNC_EXEC_OPTION...] -- COMMAND...
inside() {
    local options=()
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    runc exec "${options[@]}" agent "${@:2}"
}

audit_from_inside() {
    capture inside -- mcpaudit -f json self
    # shellcheck disable=SC2154
    [ "$status" -le 1 ] || fail "mcpaudit self gave status $status: $(cat errors)"
}

# expect_recorded MODULE MODE DECISION: the container's label, what the kernel says to a chown that
# no test policy allows, and the audit's verdict are a line of labels.tsv.
expect_recorded() {
    local label answer=denied line
    label=$(tr -d '\0' <"/proc/$AGENT/attr/current")
    if inside -- sh -c 'touch /dev/shm/file && echo ready && chown 1000 /dev/shm/file' >out; then
        answer=allowed
    fi
    expect_text out ready
    audit "pid:$AGENT"
    line=$(printf '%s\t' "$1" "$2" "$label" "$3" "$answer")
    line+=$(jq -r '.targets[0].results[] | select(.rule == "lsm.unconfined").status' report)
    [[ $line != *$'allowed\tpass' && $line != *$'denied\tfail' ]] || fail "a wrong verdict: $line"
    grep -qxF "$line" "$ROOT/tests/vm/labels.tsv" || fail "not in labels.tsv: $line"
}
