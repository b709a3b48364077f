#!/usr/bin/env bash
# harden minimize, on real containers.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"

setup() {
    start_docker
    start_podman
    make_agent_image
    import_image agent "$WORK/agent" podman
}

test_each_capability_that_stays_has_its_reason() {
    local since=$EPOCHREALTIME
    run agent --stop-timeout 0 agent su agent -c 'sleep 1000'
    ORIGINAL=$(id_of agent)
    policy ownership 'mktemp | xargs chown other'
    hardens 0 minimize agent --user 0
    expect_text report "CHOWN is needed by the check 'ownership'"
    expect_text report "SETUID is needed by the container's main process"
    expect_equal "$(tail -n 1 report | xargs)" \
        "--cap-drop ALL --cap-add CHOWN --cap-add SETGID --cap-add SETUID"
    expect_as_before
    expect_equal "$(docker events --since "$since" --until "$EPOCHREALTIME" -f event=start | wc -l)" \
        11 "starts, with the original's"
}

# copies_have_their_own_files ENGINE
copies_have_their_own_files() {
    install -d -o 1000 -m 700 bound
    touch single
    "$1" run -d --name agent --network none --stop-timeout 0 -u agent -v /home/other -v named:/tmp \
        -v "$PWD/bound:/bound" -v "$PWD/single:/single" agent sleep 1000
    "$1" exec -u 0 agent chown agent /home/other
    # shellcheck disable=SC2016
    "$1" exec agent sh -c 'for d in /home/other /tmp /bound ~; do echo seed >$d/log; done'
    # shellcheck disable=SC2016
    policy appends 'set -e; for d in /home/other /tmp /bound ~; do grep seed $d/log; echo ran >>$d/log; done'
    "$1" volume ls -q | sort >volumes
    hardens 0 minimize agent
    expect_text report "works with no capabilities"
    expect_equal "$("$1" exec agent cat /{home/other,tmp,bound}/log | grep -c ran)" 3 \
        "writes, which only the original's own check may make"
    "$1" volume ls -q | sort | diff volumes -
}

test_copies_cannot_write_to_the_originals_volumes() {
    copies_have_their_own_files docker
}

test_nor_can_podmans() {
    slow
    copies_have_their_own_files podman
    expect_text report "Podman gives the top folder"
}

test_a_copied_folder_keeps_its_owner_and_the_mounts_in_it() {
    slow
    install -d -o 1000 -m 755 project
    touch project/.env
    run agent --stop-timeout 0 --read-only --cap-drop ALL \
        --cap-add DAC_OVERRIDE -v "$PWD/project:/project" -v "$PWD/project/.env:/project/.env:ro" \
        agent sleep 1000
    policy writes 'mktemp -p /project'
    hardens 0 minimize agent
    expect_text report "DAC_OVERRIDE is needed by the check 'writes'"
}

test_a_copy_takes_no_port_address_or_alias() {
    docker network create --subnet 198.51.100.0/28 front
    start_agent --network front --ip 198.51.100.5 --network-alias api -p 127.0.0.1:8080:80
    policy alias '! nslookup -type=a api. | grep -v "198.51.100.5$" | grep 198.51.100'
    hardens 0 minimize agent
    expect_text report "works with no capabilities"
}

test_a_copy_that_never_works_is_no_minimum() {
    start_agent
    docker exec agent touch /dev/shm/only-here
    policy state 'test -e /dev/shm/only-here'
    hardens 1 minimize agent
    expect_text report "even with every capability"
    expect_as_before
}

test_a_killed_search_leaves_no_copy() {
    start_agent
    docker exec agent touch /tmp/file
    harden minimize agent >report &
    wait_for sh -c 'docker ps | grep -q agent-trial'
    kill -9 $!
    wait_for is_as_before
}

run_tests "$@"
