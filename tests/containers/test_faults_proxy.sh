#!/usr/bin/env bash
# Whichever allocation fails in harden-proxy, a request goes out as it should or not at all, and
# nobody but its host sees the key.
# shellcheck disable=SC2016
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"
# shellcheck source=tests/containers/proxying.sh
. "$ROOT/tests/containers/proxying.sh"
# shellcheck source=tests/containers/faulting.sh
. "$ROOT/tests/containers/faulting.sh"

RUNS=$([ -n "${SKIP_SLOW:-}" ] && echo 8 || echo 100)
SEEN=$WORK/seen KEY=$(token anthropic) OTHER_KEY=$(token plain)

setup() {
    make_host
    /usr/bin/python3 -IS "$ROOT/tests/servers/host.py" >>"$SEEN" 2>host.log &
    install "$(command -v harden-proxy)" "$SANDBOX_BIN/plain-proxy"
    wait_for grep -q ready "$SEEN"
}

# One line for each head that the host got.
heads() {
    sed 's/ from [0-9]*$//' "$SEEN" | awk -v RS= '{gsub("\n", " | "); print}' | sort -u
}

# judge FILE...: what the client got and what the proxy said.
judge() {
    if grep -q "$TOKEN_MARK" "$@"; then wrong "a key shows"; fi
    if [ "$FAULT" = none ]; then
        heads >clean
        expect_equal "$(grep -oE -e '^GET [^ ]+' -e "$KEY" -e "$OTHER_KEY" clean | xargs)" "$EXPECTED"
    elif heads | comm -13 clean - | grep . >unexpected; then
        wrong "the host got $(cat unexpected)"
    elif grep -q 'out of memory' errors; then
        echo "$FAULT" >>refused
    else
        heads | cmp -s clean - || wrong "a request was lost, and nothing says why"
    fi
}

is_up_or_gone() {
    grep -q 'leads to' urls || ! kill -0 "$1"
}

route_and_judge() {
    : >"$SEEN"
    : >urls
    "${AS_USER[@]}" "$@" "KEY=$KEY" "OTHER_KEY=$OTHER_KEY" "SSL_CERT_FILE=$AUTHORITY" plain-proxy \
        >urls 2>errors &
    wait_for is_up_or_gone "$!"
    [ "$FAULT" != none ] || SPARED=$(($(od -An -tu8 counter) * ONCE_UP))
    curl -si --max-time 20 --path-as-is -H 'X-Api-Key: dummy' \
        http://127.0.0.1:8787/{api/a,stranger/b,misnamed/c,api/../d,plain/e} >report 2>&1 || true
    kill "$!" 2>/dev/null || true
    status=0
    wait "$!" || status=$?
    [ "$status" -eq 0 ] || [ "$status" -eq 2 ] || wrong
    judge report errors urls
}

test_a_route_sends_the_right_request_or_none() {
    make_home
    plant harden.yaml <<EOF
proxy:
  routes:
    api: {url: "https://api.example/v1", header: x-api-key, secret: {env: KEY}}
    plain: {url: "http://other.example:8080", header: x-api-key, secret: {env: OTHER_KEY}}
    stranger: {url: "https://api.example:8443", header: x-api-key, secret: {env: KEY}}
    misnamed: {url: "https://wrong.example", header: x-api-key, secret: {env: KEY}}
EOF
    EXPECTED="GET /e $OTHER_KEY GET /v1/a $KEY"
    # Most allocations are those of the start.
    ONCE_UP=0 fail_allocations $((RUNS / 4)) route_and_judge
    rm refused
    ONCE_UP=1 fail_allocations "$RUNS" route_and_judge
    expect_nothing_wrong
}

# harden-run passes no variable on to the proxy, so a script in its place sets them.
serve_and_judge() {
    : >"$SEEN"
    printf '#!/bin/sh\nexec env %s %s "$@"\n' "$*" "$SANDBOX_BIN/plain-proxy" >"$SANDBOX_BIN/harden-proxy"
    capture timeout 60 "${AS_USER[@]}" "TOKEN=$KEY" "SSL_CERT_FILE=$AUTHORITY" harden-run \
        --backend landlock --policy harden.yaml --server one -- sh -c 'env
        curl -si --max-time 20 -H "Authorization: $TOKEN" https://api.example/a \
            https://api.example:8443/b https://wrong.example/c'
    [ "$status" -ne 124 ] || wrong "it hangs"
    judge report errors
}

test_a_placeholder_becomes_the_key_at_its_host_or_nowhere() {
    make_home
    plant harden.yaml \
        'servers: {one: {secrets: {TOKEN: {hosts: [api.example, "api.example:8443", wrong.example]}}}}'
    EXPECTED="GET /a $KEY"
    fail_allocations "$RUNS" serve_and_judge
    expect_nothing_wrong
}

run_tests "$@"
