#!/usr/bin/env bash
# Targets that are missing, changing or hostile: a clear message or `unknown`, and nothing worse.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    start_docker && make_base_image
}

# refused TEXT ARG...
refused() {
    capture mcpaudit "${@:2}"
    expect_status 2
    expect_text errors "$1"
}

# "agent", whose home folder is ./home.
start_with_home() {
    install -d -o 1000 home
    start agent -u agent -v "$PWD/home:/home/agent"
}

test_a_missing_container_or_engine_is_named() {
    refused "cannot audit 'ghost': no such container" ghost
    DOCKER_HOST=unix:///run/nothing.sock refused "cannot reach the engine at /run/nothing.sock" ghost
    DOCKER_HOST=ftp://engine/ refused "DOCKER_HOST must be" ghost
    capture unshare -m sh -c 'mount -t tmpfs tmpfs /run && mcpaudit ghost'
    expect_text errors "no Docker or Podman engine is listening"
    refused "no container name" 'x?all=1'
    refused Usage
}

test_the_current_docker_context_names_the_engine() {
    export DOCKER_CONFIG=$PWD
    docker context create other --docker host=unix:///run/other.sock
    docker context use other
    refused "cannot reach the engine at /run/other.sock" ghost
}

test_a_bad_pid_is_refused() {
    for pid in 0 -1 x 1x 99999999999 ''; do refused "a pid is a whole number" "pid:$pid"; done
    refused 4000000 pid:4000000
}

test_a_stopped_container_is_refused() {
    docker create --name agent --network none base true
    refused "it is not running (its status is created)" agent
    docker start -a agent
    refused "its status is exited" agent
}

test_processes_that_come_and_go_cost_nothing() {
    run agent -u agent -e "API_TOKEN=$(token plain)" --init base \
        sh -c 'while :; do /bin/true & /bin/true & /bin/sleep 0.001; done'
    for _ in $(seq 20); do
        audit agent
        expect fail secrets.environ-exposed
        expect pass privilege.exec
    done
}

test_a_container_that_stops_in_mid_scan_never_passes() {
    for _ in 1 2 3; do
        run agent -e "API_TOKEN=$(token plain)" base sleep 0.5
        for status in 1 $(seq 500); do
            capture mcpaudit -f json agent
            [ "$status" -eq 1 ] || break
            expect fail secrets.environ-exposed
        done
        expect_status 2
        docker rm -f agent
    done
}

test_names_stay_text_in_every_format() {
    local name=$'a\e[2J\xff\n) R\xe2\x80\xae'
    mkdir "data$name"
    cp "$BUILD/fixtures/pose" "data$name/$name"
    echo "API_TOKEN=$(token plain)" >"data$name/.env"
    printf '%s' '{"mcpServers": {"\u001b[2J\u202e": {"command": "x"}}}' >"data$name/.mcp.json"
    run agent -v "$PWD:/work" base sh -c 'cd /work/data* && exec ./a* wait'
    wait_for sh -c "docker exec agent grep -q wait.\$ /proc/1/cmdline"
    for format in text sarif snapshot json; do
        capture mcpaudit -v -f "$format" agent
        expect_status 1
        iconv -f UTF-8 -t UTF-8 report >/dev/null
        expect_equal "$(grep -c -e $'\e' -e $'\xe2\x80\xae' -e '[^\\]\\u001[bB]' report)" 0 "$format"
    done
    expect fail privilege.root 'a\x1b[2J\xff'
    expect fail secrets.file-exposed
    expect fail mcp.unsandboxed
}

test_a_credential_at_the_end_of_a_2_mb_environment_is_found() {
    local filler
    filler=$(head -c 100000 /dev/zero | tr '\0' x)
    start agent
    (
        ulimit -s 16384 2>/dev/null || true
        nsenter -t "$(pid_of agent)" -m -p -r -w env -i FILL_{1..20}="$filler" \
            "LINES=one"$'\n'"two" "LAST_TOKEN=$(token github)" /usr/local/bin/pose stay
    )
    audit agent
    expect fail secrets.environ LAST_TOKEN
}

test_fifos_and_devices_are_never_opened() {
    start_with_home
    mkfifo home/.env home/.mcp.json "/proc/$(pid_of agent)/root/etc/sudoers"
    mknod home/.netrc c 1 5
    rm "/proc/$(pid_of agent)/root/etc/passwd"
    mkfifo "/proc/$(pid_of agent)/root/etc/passwd"
    sh -c 'exec 3>home/.env; touch opened' &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    audit agent
    expect unknown secrets.file-exposed /home/agent/.
    expect unknown mcp.unsandboxed /home/agent/.mcp.json
    [ ! -e opened ] || fail "the FIFO was opened"
}

test_no_link_leads_out_of_the_containers_root() {
    start_with_home
    echo "OUTSIDE_TOKEN=$(token github)" >outside.env
    echo '{"mcpServers": {"OUTSIDE": {"command": "x"}}}' >outside.json
    ln -s "$PWD/outside.env" home/.env
    ln -s "../../../../../../..$PWD/outside.env" home/.env.local
    ln -s ../outside.env home/.env.beside
    ln -s "/proc/1/root$PWD/outside.env" home/.env.magic
    ln -s "/proc/self/root$PWD/outside.env" home/.env.self
    ln -s "$PWD/outside.json" home/.mcp.json
    ln -s .env.loop home/.env.loop
    capture mcpaudit -f snapshot agent
    expect_status 0
    expect_equal "$(grep -c OUTSIDE report)" 0
}

test_a_link_inside_the_container_is_followed() {
    start_with_home
    docker exec agent sh -c "echo API_TOKEN=$(token plain) >/tmp/keys; ln -s /tmp/keys ~/.env"
    audit agent
    expect fail secrets.file-exposed /tmp/keys
}

test_a_broken_config_is_unknown_with_its_line() {
    start_with_home
    printf '{"mcpServers": {\n  "a": {"command": "%s" "x"}}}' "$(token github)" >home/.mcp.json
    audit agent
    expect unknown mcp.unsandboxed "/home/agent/.mcp.json"
    expect unknown mcp.inline-secret "line 2"
    capture mcpaudit --strict agent
    expect_status 1
}

test_huge_and_deep_files_are_refused() {
    start_with_home
    truncate -s 50G home/.env
    head -c 200000 /dev/zero | tr '\0' '[' >home/.mcp.json
    audit agent
    expect unknown secrets.file-exposed limit
    expect unknown mcp.unsandboxed nest
}

run_tests "$@"
