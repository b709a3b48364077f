# shellcheck shell=bash
# A sanitized build has no static collector, so its tests take that of a plain build.

COLLECTOR=$BUILD/bin/mcpaudit-collect
[ -x "$COLLECTOR" ] || COLLECTOR=$ROOT/build-clang/bin/mcpaudit-collect
[ -x "$COLLECTOR" ] || fail "there is no $COLLECTOR; ci/test builds it"
PATH=$PATH:$(dirname "$COLLECTOR")

# findings: every result in ./report, with all that it says.
findings() {
    jq -r '.targets[] | .name as $name | .results[]
        | [$name, .rule, .status, .severity, .basis, .subject, .message] | @tsv' report | sort
}
