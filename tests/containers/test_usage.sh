#!/usr/bin/env bash
# The same mistakes on each program's command line, and output that has nowhere to go.
# shellcheck disable=SC2086
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

CONFIG='{"mcpServers": {"a": {"command": "true"}}}'

# expect_complaint COMMAND TEXT: that program's status for an error, and one last line in its name.
expect_complaint() {
    local program=${1%% *}
    expect_status "$([ "$program" = harden-run ] && echo 125 || echo 2)"
    [[ $(tail -n 1 errors) == "$program: "*"$2"* ]] || fail "$1: expected \"$2\", got: $(cat errors)"
}

# Each line of standard input is COMMAND|TEXT.
expect_refusals() {
    local command message
    while IFS='|' read -r command message; do
        capture $command </dev/null
        expect_complaint "$command" "$message"
    done
}

test_each_program_answers_the_same_mistakes_alike() {
    local command
    for command in mcpaudit "harden verify" harden-run harden-proxy; do
        expect_refusals <<END
$command --polcy x|unknown option --polcy; the nearest is --policy
$command -z|unknown option -z; see --help
$command --policy|--policy needs a value
END
        capture $command --policy absent -h a b
        expect_status 0
        expect_text report "Usage: "
    done
    for command in mcpaudit harden harden-run; do
        capture $command
        expect_complaint $command ""
        expect_text errors "Usage: $command"
    done
}

test_a_mistake_is_named_with_its_way_out() {
    expect_refusals <<'END'
harden --policy=x verify|name a command before the option --policy;
harden verify -f jsno|unknown format 'jsno'; use text or json
harden egress x --backend nft|unknown back end 'nft'; use nftables or iptables
harden-run --backend bwarp true|unknown back end 'bwarp'; use auto, bwrap or landlock
harden-run --canary --explain true|--explain does not go with --canary
harden verify a.json --against=|a file with an empty name
harden doctor --seccomp=|a file with an empty name
harden undo|name one container, file or ./FOLDER
harden undo ./absent --policy x|no fix of it on record
END
    capture harden help verify
    expect_text report "Usage: harden verify"
}

test_an_option_is_not_taken_for_a_missing_value() {
    echo "$CONFIG" >config.json
    expect_refusals <<'END'
mcpaudit config.json --history --strict|--history needs a value, and is followed by the option --strict
mcpaudit config.json --history --fail-on=low|followed by the option --fail-on
harden wrap config.json --policy --dry-run|--policy needs a value
END
    expect_equal "$(cat config.json)" "$CONFIG"
    audit config.json --history=--strict
}

test_output_that_is_lost_is_an_error() {
    local command
    echo "$CONFIG" >config.json
    for command in "mcpaudit -h" "harden -h" "harden-run -h" "harden-proxy -h" "harden wrap config.json"; do
        status=0
        $command >/dev/full 2>errors || status=$?
        expect_complaint "$command" "standard output: cannot be written"
    done
    expect_equal "$(cat config.json)" "$CONFIG"
}

test_a_reader_that_has_left_is_no_error() {
    mkfifo pipe
    # shellcheck disable=SC2094
    exec 3<>pipe 4>pipe 3<&-
    mcpaudit -h >&4
    harden -h >&4
}

test_only_a_regular_file_is_replaced() {
    echo "$CONFIG" >config.json
    mkfifo fifo.json
    expect_refusals <<'END'
harden doctor --seccomp fifo.json|not a regular file
mcpaudit config.json -o fifo.json|not a regular file
END
    [ -p fifo.json ]
}

run_tests "$@"
