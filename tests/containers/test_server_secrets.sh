#!/usr/bin/env bash
# `secrets` in a policy: a sandboxed server calls its API, and never holds the key.
# shellcheck disable=SC2016 # the servers' own shells expand these
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"
# shellcheck source=tests/containers/verifying.sh
. "$ROOT/tests/containers/verifying.sh"
# shellcheck source=tests/containers/apis.sh
. "$ROOT/tests/containers/apis.sh"

GITHUB=https://api.github.com/search/repositories
PLACEHOLDER='harden-placeholder-[0-9a-f]{32}'
# A server that calls each URL on its input, and prints the answer and its status on a line.
CALLER='while read -r url; do
    curl -sS -H "Authorization: Bearer $KEY" -w " status %{http_code}" "$url" 2>&1 | tr -d "\n"; echo
done'

setup() {
    set_up_apis
    install "$BUILD/bin/harden-proxy" "$SANDBOX_BIN/"
    install "$ROOT"/tests/servers/{search.cjs,tiny.sh,errand.sh} "$SANDBOX_BIN/"
}

# new_home: for a test that needs no particular back end.
new_home() {
    make_home
    trust_stand_ins
}

trust_stand_ins() {
    AS_USER+=("SSL_CERT_FILE=$AUTHORITY")
    : >"$WORK/requests"
}

# policy SECRET [KEY...]: the server "s" has that secret, named KEY.
policy() {
    printf '%s\n' servers: "  s:" "    secrets: {KEY: $1}" "${@:2}" | sed '4,$s/^/    /' |
        plant harden.yaml
}

# serve BACKEND [NAME=VALUE...] [OPTION...] -- COMMAND...
serve() {
    local backend=$1 variables=()
    shift
    while [[ $1 == [A-Z]*=* ]]; do variables+=("$1") && shift; done
    capture sandboxed "$backend" "${variables[@]}" --policy harden.yaml --server s "$@"
}

# expect_refusal TEXT...: the last `serve` started nothing.
expect_refusal() {
    local text
    expect_status 125
    for text in "$@"; do expect_text errors "$text"; done
    expect_equal "$(cat report "$WORK/requests")" "" "output and requests"
    wait_for user_has_no_process
}

# start_caller BACKEND [NAME=VALUE...]: $LAUNCHER is its pid.
start_caller() {
    mkfifo urls answers
    "${AS_USER[@]}" "${@:2}" harden-run --backend "$1" --policy harden.yaml --server s \
        -- sh -c "$CALLER" <urls >answers 2>errors &
    LAUNCHER=$!
    exec 5>urls 6<answers
}

# call URL TEXT: whether the answer has that text.
call() {
    echo "$1" >&5
    read -r answer <&6 && [[ $answer == *"$2"* ]]
}

# call_carries KEY
call_carries() {
    call "$GITHUB" "status 200" && [[ $(tail -n 1 "$WORK/requests") == *" $1" ]]
}

stop_caller() {
    exec 5>&- 6<&-
    status=0
    wait "$LAUNCHER" || status=$?
    if grep -rq "$TOKEN_MARK" errors "$USER_HOME/.local/state"; then fail "a value is in a log"; fi
    wait_for user_has_no_process
}

# prepare_search: the key was made in this test, so it can be only in the files beneath /run.
prepare_search() {
    SEARCH=$USER_HOME/search
    rev <<<"$TOKEN_MARK" | plant "$SEARCH/backwards"
    find /run -xdev -type f -size -1000k | plant "$SEARCH/files"
}

expect_search_found_nothing() {
    expect_equal "$(cat "$SEARCH/found")" "" "places with the key"
    [ "$(cat "$SEARCH/read")" -gt 10 ] || fail "the search read next to nothing"
}

github_never_holds_its_key() {
    local key search=("SEARCH=$USER_HOME/search" "NODE_OPTIONS=--require=$SANDBOX_BIN/search.cjs")
    key=$(token github)
    trust_stand_ins
    configure github "GITHUB_PERSONAL_ACCESS_TOKEN=$key" "GH_TOKEN=$key" "${search[@]}" \
        node "$NAMED/@modelcontextprotocol/server-github/dist/index.js"
    prepare_search
    wrap_and_verify 0 "$1" github <<END
secrets: {GITHUB_PERSONAL_ACCESS_TOKEN: {hosts: [api.github.com]}}
read: [., $SANDBOX_BIN/search.cjs]
write: [$SEARCH]
checks: [{tool: search_repositories, arguments: {query: tea}, expect: "4217"}]
END
    expect_request api.github.com GET /search/repositories "$key"
    expect_search_found_nothing
    expect_equal "$(field github '.containment.probes[] | select(.name == "secret") | .result')" blocked
    expect_text "$USER_HOME/.local/state/harden/secrets.log" GITHUB_PERSONAL_ACCESS_TOKEN

    [ "$1" = landlock ] || return 0
    as_user "GH_TOKEN=$key" "${search[@]}" node -e 0
    for place in GH_TOKEN /environ "$PROJECT/.mcp.json"; do expect_text "$SEARCH/found" "$place"; done
}

test_github_searches_with_a_key_that_it_cannot_find() {
    on_each_backend github_never_holds_its_key
}

slack_never_holds_its_key() {
    local key
    key=xoxb-$(token plain)
    trust_stand_ins
    plant slack-key "$key"
    configure slack SLACK_TEAM_ID=T1 "SEARCH=$USER_HOME/search" \
        "NODE_OPTIONS=--require=$SANDBOX_BIN/search.cjs" "$NAMED/.bin/mcp-server-slack"
    prepare_search
    wrap_and_verify 0 "$1" slack <<END
secrets: {SLACK_BOT_TOKEN: {hosts: [slack.com], file: $PROJECT/slack-key}}
read: [., $SANDBOX_BIN/search.cjs]
write: [$SEARCH]
checks: [{tool: slack_post_message, arguments: {channel_id: C1, text: tea}, expect: "004217"}]
END
    expect_request slack.com POST /api/chat.postMessage "$key"
    expect_search_found_nothing
    expect_entry slack ok "keep it outside what is granted"
    expect_equal "$(field slack '.containment.probes[] | select(.name == "read-secret") | .result')" blocked
}

test_slack_posts_with_a_key_from_a_file_that_it_cannot_read() {
    on_each_backend slack_never_holds_its_key
}

only_the_named_host_gets_the_key() {
    local key
    key=$(token github)
    trust_stand_ins
    policy '{hosts: [api.github.com, "http://shop.example:80"]}' 'egress: [slack.com, "slack.com:80"]'
    serve "$1" "KEY=$key" -- /usr/bin/python3 -ISc '
import http.client, os, ssl
context = ssl.create_default_context()
for host in "api.github.com", "slack.com":
    link = http.client.HTTPSConnection(host, context=context)
    link.connect()
    print(host, "real" if link.sock.getpeercert()["subject"] == ((("commonName", "apis"),),) else "proxy")
    link.request("GET", "/tls", headers={"Authorization": "Bearer " + os.environ["KEY"]})
    link.getresponse()
for host in "shop.example", "slack.com":
    link = http.client.HTTPConnection(host)
    link.request("GET", "/plain", headers={"Authorization": "Bearer " + os.environ["KEY"]})
    link.getresponse()'
    expect_status 0
    expect_equal "$(xargs <report)" "api.github.com proxy slack.com real" "whose certificate it saw"
    expect_equal "$(sed -E "s/$key/key/; s/ghp_$PLACEHOLDER/placeholder/" "$WORK/requests" | xargs)" \
        "api.github.com GET /tls key slack.com GET /tls placeholder \
shop.example GET /plain key slack.com GET /plain placeholder"
}

test_another_allowed_host_is_an_opaque_tunnel_and_gets_the_placeholder() {
    on_each_backend only_the_named_host_gets_the_key
}

test_each_start_has_its_own_placeholder_and_an_authority_that_no_other_trusts() {
    new_home
    policy '{hosts: [api.github.com], placeholder_prefix: xoxb-}' 'write: [out]'
    plant out/.keep ""
    serve landlock "KEY=$(token plain)" -- sh -c 'echo "$KEY"; cp "$SSL_CERT_FILE" out/earlier.pem'
    grep -qxE "xoxb-$PLACEHOLDER" report || fail "no placeholder: $(cat report)"
    cp report earlier
    expect_equal "$(grep -c BEGIN "$PROJECT/out/earlier.pem")" 2 "the authority and the user's own"
    expect_equal "$(find "$USER_HOME/.local" -name '*.pem')" "" "what is left of the authority"
    serve landlock "KEY=$(token plain)" -- sh -c 'echo "$KEY"
        for trust in out/earlier.pem "$2" "$CURL_CA_BUNDLE"; do
            curl -so /dev/null --cacert "$trust" "$1"; echo $?
        done' sh "$GITHUB" "$AUTHORITY"
    expect_equal "$(tail -n 3 report | xargs)" "60 60 0" "curl's statuses"
    [ "$(head -n 1 report)" != "$(cat earlier)" ] || fail "the placeholder is the same again"
}

test_the_key_goes_through_a_corporate_proxy_and_to_a_plain_address() {
    local key
    key=$(token github)
    new_home
    policy "{hosts: [api.github.com, 'http://$API_ADDRESS:80']}"
    serve bwrap "KEY=$key" "HTTPS_PROXY=http://$API_ADDRESS:80" "NO_PROXY=$API_ADDRESS" -- sh -c '
        curl -sH "Authorization: Bearer $KEY" "$1"
        curl -sH "Authorization: Bearer $KEY" -H "Host: $2" "http://[::ffff:$2]/mapped"
    ' sh "$GITHUB" "$API_ADDRESS"
    expect_equal "$(sed "s/$key/key/" "$WORK/requests" | xargs)" "CONNECT api.github.com:443 \
api.github.com GET /search/repositories key $API_ADDRESS GET /mapped key" "requests ($(cat errors))"
}

test_a_server_that_listens_under_the_name_of_its_host_gets_only_the_placeholder() {
    new_home
    policy '{hosts: ["http://localhost:8080"]}'
    serve bwrap "KEY=$(token plain)" -- /usr/bin/python3 -ISc '
import os, socket
listener = socket.create_server(("127.0.0.1", 8080))
caller = socket.create_connection(("localhost", 8080))
caller.sendall(b"GET / HTTP/1.1\r\nHost: localhost:8080\r\nX-Api-Key: %s\r\n\r\n" % os.environb[b"KEY"])
print(listener.accept()[0].recv(1000))'
    expect_text report "X-Api-Key: harden-placeholder-"
}

# memory_has_key PID
memory_has_key() {
    /usr/bin/python3 -ISc '
import sys
pid, mark = sys.argv[1], input().encode()
with open(f"/proc/{pid}/mem", "rb", 0) as memory:
    for line in open(f"/proc/{pid}/maps"):
        start, end = (int(number, 16) for number in line.split()[0].split("-"))
        if line.split()[1].startswith("rw") and memory.seek(start) and mark in memory.read(end - start):
            sys.exit(0)
sys.exit(3)' "$1" <<<"$TOKEN_MARK" || { [ "$?" -eq 3 ] || fail "cannot read the memory of $1"; return 1; }
}

test_the_launcher_wipes_the_key_and_the_proxy_is_closed_to_its_user() {
    local key pid proxy
    key=$(token github)
    new_home
    policy '{hosts: [api.github.com]}' 'env: [HEADERS]'
    start_caller bwrap "KEY=$key" "HEADERS={\"Authorization\": \"Bearer $key\"}" "UNDECLARED=$key"
    call_carries "$key" || fail "$answer"
    proxy=$(pgrep -P "$LAUNCHER" -x harden-proxy)
    expect_equal "$(stat -c %u "/proc/$proxy/environ")" 0 "the owner of an undumpable process's files"
    for pid in $(user_processes); do
        if [ "$pid" != "$proxy" ] && memory_has_key "$pid"; then fail "$(ps "$pid") has the key"; fi
    done
    stop_caller

    plant harden.yaml 'servers: {s: {}}' && rm urls answers
    start_caller landlock "KEY=$key"
    call file:///dev/null status
    memory_has_key "$LAUNCHER" || fail "without \`secrets\` the search should find it"
    expect_equal "$(pgrep -c harden-proxy)" 0 "proxies for a server with no secrets"
    stop_caller
}

server_ends_with_its_proxy() {
    trust_stand_ins
    policy '{hosts: [api.github.com]}'
    start_caller "$1" "KEY=$(token github)"
    call "$GITHUB" 4217 || fail "$answer"
    kill -TERM "$(pgrep -P "$LAUNCHER" -x harden-proxy)"
    call "$GITHUB" 4217 || fail "after TERM: $answer"
    kill -KILL "$(pgrep -P "$LAUNCHER" -x harden-proxy)"
    wait_for user_has_no_process
    stop_caller
    expect_status 125
    expect_text errors "s: harden-proxy has ended, so the server was ended too"
}

test_a_server_ends_with_its_proxy() {
    on_each_backend server_ends_with_its_proxy
}

file_is_renewed() {
    local first second
    first=$(token plain) second=$(token plain)
    trust_stand_ins
    plant ../key "$first"
    policy "{hosts: [api.github.com], file: $USER_HOME/key}"
    start_caller "$1"
    call_carries "$first" || fail "$answer"
    plant ../new "$second" && mv "$USER_HOME/new" "$USER_HOME/key"
    call_carries "$second" || fail "$answer"
    rm "$USER_HOME/key"
    call "$GITHUB" "the secret KEY has no value" || fail "$answer"
    expect_equal "$(wc -l <"$WORK/requests")" 2 "requests"
    stop_caller
}

test_a_renewed_file_is_used_with_no_restart() {
    on_each_backend file_is_renewed
}

test_a_command_renews_its_token_with_no_restart_and_an_expired_one_is_not_sent() {
    local first second requests
    first=$(token plain) second=$(token plain)
    new_home
    plant ../key "$first"
    policy "{hosts: [api.github.com], command: [sh, -c, 'cat \$HOME/key | tee /dev/stderr | grep .'],
        lifetime: 2s}"
    start_caller landlock
    wait_for call_carries "$first"
    plant ../new "$second" && mv "$USER_HOME/new" "$USER_HOME/key"
    wait_for call_carries "$second"
    rm "$USER_HOME/key"
    wait_for grep -q "the secret KEY was not refreshed" errors
    wait_for call "$GITHUB" "the secret KEY has expired"
    requests=$(wc -l <"$WORK/requests")
    call "$GITHUB" "it ended with status 1" || fail "$answer"
    expect_equal "$(wc -l <"$WORK/requests")" "$requests" "requests"
    plant ../key "$first"
    wait_for call_carries "$first"
    stop_caller
}

test_the_entrypoints_file_and_socket_are_sources() {
    local form key
    key=$(token github)
    new_home
    policy '{hosts: [api.github.com]}'
    for form in KEY KEY:once; do
        : >"$WORK/requests"
        install -d -o "$SANDBOX_UID" /run/secrets
        capture as_user "KEY=$key" harden-run --entrypoint --secret "$form" -- env 'KEY=${KEY}' \
            harden-run --policy harden.yaml --server s -- sh -c "cat /run/secrets/KEY; $CALLER" <<<"$GITHUB"
        rm -r /run/secrets
        expect_status 0
        expect_request api.github.com GET /search/repositories "$key"
    done
}

test_a_host_with_a_bad_certificate_gets_no_request() {
    new_home
    policy '{hosts: [stranger.example]}'
    serve landlock "KEY=$(token github)" -- sh -c "$CALLER" <<<https://stranger.example/
    expect_text report "status 502"
    expect_text errors certificate
    expect_equal "$(cat "$WORK/requests")" "" "requests"
}

test_a_secret_with_no_usable_value_stops_the_start() {
    new_home
    policy '{hosts: [api.github.com]}'
    serve landlock -- echo started
    expect_refusal "the secret KEY has no value: the variable KEY is not set" /run/secrets/KEY
    serve landlock "KEY=$(token plain)"$'\r\nHost: other' -- echo started
    expect_refusal "cannot go in a header"
    policy "{hosts: [api.github.com], command: [sh, -c, 'echo \$X; echo \$X >&2; exit 3'], lifetime: 1m}"
    serve landlock "X=$(token plain)" -- echo started
    expect_refusal "it ended with status 3"
    policy '{hosts: [api.github.com], command: [no-such-vault], lifetime: 1m}'
    serve landlock -- echo started
    expect_refusal "harden.yaml: line 3: the secret KEY: cannot run 'no-such-vault'"
}

test_the_value_reaches_a_server_by_no_other_way() {
    local key
    key=$(token github)
    new_home
    policy '{hosts: [api.github.com], env: SOURCE}' 'env: [SOURCE, HEADERS]'
    serve landlock "SOURCE=$key" "HEADERS=Bearer $key;" -- sh -c 'echo "$KEY $SOURCE $HEADERS"'
    grep -qxE "(ghp_$PLACEHOLDER) \1 Bearer \1;" report || fail "not replaced: $(cat report errors)"
    serve landlock "SOURCE=$key" -- echo "--token=$key"
    expect_refusal "the server's command line holds the value of the secret KEY"

    policy '{hosts: [api.github.com]}' "set: {COPY: $key}"
    serve landlock "KEY=$key" --canary -- true
    expect_equal "$(jq -r '.probes[] | select(.result == "open") | .what' report)" \
        "see the real value of KEY" "what the canary can do"

    plant ../key "$key"
    policy "{hosts: [api.github.com], file: $USER_HOME/key}" 'env: [COPY]'
    serve landlock "COPY=$key" -- printenv COPY
    expect_refusal "the server's variable COPY holds the value of the secret KEY"
}

sources_are_closed_off() {
    trust_stand_ins
    plant tools/get-key $'#!/bin/sh\ncat "$1"' && chmod +x "$PROJECT/tools/get-key"
    plant tools/stored "$(token plain)"
    install -o "$SANDBOX_UID" "$HARDEN_RUN" "$SANDBOX_BIN/harden-proxy" "$PROJECT/tools/"
    policy "{hosts: [a.example], command: [$PROJECT/tools/get-key, $PROJECT/tools/stored], lifetime: 1m}" \
        'write: [tools]' 'read: [tools/stored]'
    install -o "$SANDBOX_UID" "$AUTHORITY" "$PROJECT/tools/trusted"
    HARDEN_RUN=$PROJECT/tools/harden-run serve "$1" "NODE_EXTRA_CA_CERTS=$PROJECT/tools/trusted" -- sh -c 'cd tools; cat stored
        for name in get-key harden-proxy stored trusted other; do
            touch new && mv new "$name" && echo "$name"
        done'
    expect_equal "$(cat report)" other "what it could replace ($(cat errors))"
}

test_a_server_can_neither_read_a_source_nor_change_what_holds_the_value() {
    on_each_backend sources_are_closed_off
}

test_what_cannot_keep_a_secret_is_refused() {
    new_home
    AS_USER+=("KEY=$(token github)")
    policy '{hosts: [api.github.com]}' 'sandbox: off' 'reason: it needs all'
    serve landlock -- printenv KEY
    expect_refusal "harden.yaml: line 3: 'secrets' needs the sandbox, which is off"
    policy '{hosts: [api.github.com]}'
    install -D /bin/echo "$PROJECT/bin/docker"
    serve landlock -- bin/docker run -i -e KEY image
    expect_refusal "line 3: \`secrets\` cannot be carried out for a server in a container"
    install "$HARDEN_RUN" "$PROJECT/bin/"
    HARDEN_RUN=$PROJECT/bin/harden-run serve landlock -- printenv KEY
    expect_refusal "needs $PROJECT/bin/harden-proxy, installed beside harden-run"
}

test_explain_names_each_secret_and_asks_no_source() {
    new_home
    policy "{hosts: [API.example., 'http://192.0.2.1:81'], headers: [X-Token], lifetime: 1m,
        command: [/usr/bin/touch, $PROJECT/asked]}"
    serve landlock --explain -- true
    expect_equal "$(jq -c '.secrets[], .egress' report)" \
        '{"name":"KEY","source":"the command /usr/bin/touch","hosts":["https://api.example:443","http://192.0.2.1:81"],"headers":["x-token"]}
["api.example:443","192.0.2.1:81"]'
    [ ! -e "$PROJECT/asked" ] || fail "the command ran"
}

test_verify_fails_a_server_that_starts_without_the_secrets_of_its_policy() {
    new_home
    configure s "KEY=$(token github)" tiny.sh
    policy '{hosts: [api.github.com]}'
    capture as_user harden verify .mcp.json -f json
    expect_status 1
    expect_entry s failed "NOT KEPT FROM IT: its policy has KEY under" "run harden wrap"
    configure s "KEY=$(token github)" harden-run --env KEY -- tiny.sh
    capture as_user harden verify .mcp.json -f json
    expect_entry s failed "contained by" "NOT KEPT FROM IT"
}

test_learn_and_doctor_see_what_the_server_lacks_and_not_what_its_source_reads() {
    new_home
    plant ../vault/key "$(token plain)" && plant ../notes/today tea
    # The server waits until the command has run again, now that the sandbox is made.
    configure s errand.sh "cat $USER_HOME/notes/today && : >out/runs && until [ -s out/runs ]; do sleep 0.05; done"
    plant out/runs ""
    policy "{hosts: [api.github.com], lifetime: 2s,
        command: [sh, -c, 'cd; ls vault >&2; cat vault/key; echo >>project/out/runs']}" \
        'backend: landlock' 'write: [out]' 'checks: [{tool: run}]'
    capture as_user harden learn .mcp.json
    expect_status 0
    expect_text report "read: [~/notes/today]"
    if grep -q vault report; then fail "it speaks of the source's files: $(cat report)"; fi
    policy "{hosts: [api.github.com], file: $USER_HOME/vault/gone}"
    capture as_user harden doctor .mcp.json
    expect_status 1
    expect_text report "the secret KEY has no value"
}

run_tests "$@"
