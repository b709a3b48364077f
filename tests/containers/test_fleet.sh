#!/usr/bin/env bash
# --all, on containers that are made by hand: what is found, what is left out, and what goes wrong.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/tasks.sh
. "$ROOT/tests/containers/tasks.sh"

setup() {
    make_rootfs rootfs
    printf '#!/bin/sh\nsleep 1000\n' >rootfs/bin/claude
    chmod +x rootfs/bin/claude
}

fact() {
    jq -r --arg name "$1" ".targets[] | select(.name == \$name) | $2" report
}

# isolate_idle STEP...: one small process that waits, after these steps of `pose`.
isolate_idle() {
    isolate /usr/local/bin/pose "$@" wait
    wait_for test ! -e "/proc/$first/fd/0"
}

test_pods_are_named_and_only_an_annotation_makes_a_pause_container() {
    trap end_isolated EXIT
    fake_task k8s.io one "$(in_pod team api-7c9d8f6b54-x2k4p app)"
    isolate_idle ids=65535:65535:0
    write_bundle k8s.io two "$first" "$(in_pod team api-7c9d8f6b54-x2k4p POD sandbox)"
    fake_task k8s.io three "$(in_pod team db-0 pause)"
    fake_task default pause
    NODE_NAME=node-7 audit --all
    expect_equal "$(names_in_report)" "pause team/api-7c9d8f6b54-x2k4p/app team/db-0/pause"
    expect_equal "$(fact team/api-7c9d8f6b54-x2k4p/app \
        '[.node, .engine, .pod_namespace, .pod, .container_name, .workload, .id] | join(" ")')" \
        "node-7 containerd team api-7c9d8f6b54-x2k4p app api one"

    local before
    before=$(fact team/api-7c9d8f6b54-x2k4p/app '.results[].fingerprint')
    end_isolated
    fake_task k8s.io four "$(in_pod team api-5f6d7b8c9-qrstv app)"
    audit container:team/api-5f6d7b8c9-qrstv/app
    expect_equal "$(jq -r '.targets[0].results[].fingerprint' report)" "$before" "the next pod's"
}

test_a_container_that_does_something_cannot_pose_as_a_pause_container() {
    trap end_isolated EXIT
    local plain=(/usr/local/bin/pose ids=0:0:400 exec)
    isolate "${plain[@]}" claude
    wait_for grep -q . "/proc/$first/task/$first/children"
    write_bundle default parent "$first" "$(in_pod team a POD sandbox)"
    # shellcheck disable=SC2016
    isolate "${plain[@]}" sh -c 'x=$(printf %3000000s x); mkfifo /f; read -r x </f'
    wait_for test -p "$WORK/rootfs/f"
    write_bundle default large "$first" "$(in_pod team b POD sandbox)"
    isolate "${plain[@]}" nc -l -p 80
    wait_for grep -qs :0050 "/proc/$first/net/tcp" "/proc/$first/net/tcp6"
    write_bundle default listener "$first" "$(in_pod team c POD sandbox)"
    audit --all
    expect_equal "$(names_in_report)" "team/a/POD team/b/POD team/c/POD"
}

test_an_idle_container_with_more_than_the_defaults_is_no_pause_container() {
    trap end_isolated EXIT
    isolate_idle
    write_bundle default capable "$first" "$(in_pod team a POD sandbox)"
    isolate_idle ids=65535:65535:0
    nsenter -t "$first" -m /bin/mount --bind /etc /root
    write_bundle default mounted "$first" "$(in_pod team b POD sandbox)"
    isolate_idle ids=65535:65535:0
    nsenter -t "$first" -m /bin/sh -c 'mount -t tmpfs tmpfs /dev && mknod /dev/fuse c 10 229'
    write_bundle default device "$first" "$(in_pod team c POD sandbox)"
    isolate_idle ids=65535:65535:0
    nsenter -t "$first" -m /bin/sh -c 'mkdir -p /dev/x && mount -t proc proc /dev/x'
    write_bundle default proc "$first" "$(in_pod team d POD sandbox)"
    isolate_idle ids=65535:65535:0
    nsenter -t "$first" -m /bin/sh -c 'touch /etc/hosts && mount --bind /bin/busybox /etc/hosts'
    write_bundle default file "$first" "$(in_pod team e POD sandbox)"
    audit --all
    expect_equal "$(names_in_report)" "team/a/POD team/b/POD team/c/POD team/d/POD team/e/POD"
}

test_processes_that_run_other_programs_have_other_fingerprints() {
    trap end_isolated EXIT
    local script pids=()
    for script in a b a; do
        echo 'sleep 1000; :' >"$WORK/rootfs/$script.sh"
        isolate sh "/$script.sh" "$RANDOM"
        wait_for grep -q . "/proc/$first/task/$first/children"
        pids+=("pid:$first")
    done
    audit "${pids[0]}"
    mv report baseline.json
    expect_equal "$(jq -r '.targets[0].command' baseline.json)" "sh /a.sh"
    audit --baseline baseline.json "${pids[1]}"
    expect_status 1
    expect_equal "$(jq '.changes.fixed | length' report)" 0 "fixed in another program"
    audit --baseline baseline.json "${pids[2]}"
    expect_status 0
}

test_filters_choose_by_name_label_and_agent() {
    trap end_isolated EXIT
    fake_task default web '"tier": "front"'
    fake_task default db '"tier": "back"'
    isolate claude
    write_bundle default coder "$first"
    audit --all --name 'w*' --name db
    expect_equal "$(names_in_report)" "db web"
    audit --all --agents
    expect_equal "$(names_in_report)" coder
    # containerd's labels are out of reach, so the lack of one rules nothing out.
    audit --all --label tier=front
    expect_equal "$(names_in_report)" "coder web"
    expect_text errors "labels of 1 container, so the filter lets it through"
    capture mcpaudit --all --name wbe
    expect_status 2
    expect_text errors "no running container fits"
}

test_the_text_report_opens_with_a_table_worst_first() {
    trap end_isolated EXIT
    fake_task default a
    fake_task default c
    variables=("ANTHROPIC_API_KEY=$(token anthropic)")
    fake_task default b
    capture mcpaudit --all -o all.snapshot
    expect_status 1
    expect_equal "$(head -n 4 report | awk '{ print $1, $NF }' | xargs)" \
        "VERDICT CONTAINER FAIL b FAIL a FAIL c"
    mv report live
    capture mcpaudit all.snapshot
    cmp report live
}

test_a_container_that_no_engine_owns_is_audited() {
    trap end_isolated EXIT
    # A container that has entered the host's mounts hides no other.
    sleep 1000 &
    local visitor=$!
    write_bundle default visitor "$visitor"
    isolate sleep 1000
    capture mcpaudit --all --name 'pid:*' -f json
    kill "$visitor"
    expect_equal "$(names_in_report)" "pid:$first"
    expect_status 1
}

test_a_stale_pid_file_does_not_claim_the_next_owner_of_the_pid() {
    trap end_isolated EXIT
    fake_task default gone
    touch -d '1 minute ago' "$TASKS/default/gone/init.pid"
    local heir=$first
    fake_task default here
    audit --all
    expect_equal "$(names_in_report)" "here pid:$heir"
}

test_a_workload_cannot_pose_as_a_runtime() {
    trap end_isolated EXIT
    printf '#!/bin/sh\nsleep 1000\n' | tee "$WORK/rootfs/bin/"{conmon,'runc:[2:INIT]'} >/dev/null
    chmod +x "$WORK/rootfs/bin/"{conmon,'runc:[2:INIT]'}
    isolate 'runc:[2:INIT]'
    write_bundle default one "$first"
    isolate conmon -c two -n two-infra -b /
    write_bundle default two "$first"
    audit --all
    expect_equal "$(names_in_report)" "one two"
}

test_what_cannot_be_seen_is_no_pass() {
    trap end_isolated EXIT
    rm -rf /run/containerd
    capture mcpaudit --all
    expect_status 2
    expect_text errors "found no sign of Docker, Podman or containerd"

    fake_task default web
    DOCKER_HOST=unix://$PWD/dead.sock capture mcpaudit --all -f json
    expect_status 2
    expect_text errors dead.sock
    expect_equal "$(jq -r '.errors[].target' report)" "some containers"
    expect_equal "$(names_in_report)" web

    capture unshare --pid --fork --mount-proc mcpaudit --all
    expect_status 2
    expect_text errors hostPID
}

test_options_that_do_not_go_with_all_are_refused() {
    local options
    for options in '--all --fix' '--all --start' '--all web' '--all --label =x' '--agents web'; do
        # shellcheck disable=SC2086
        capture mcpaudit $options
        expect_status 2
        grep -q -e --all -e --label errors || fail "$options: $(cat errors)"
    done
}

# Each container lives for a moment, holds a secret that is named after it, and leaves its pid file
# behind. The next is given the same pid whenever that is free.
churn() {
    local number=$1
    while [ ! -e enough ]; do
        number=$((number + 2))
        variables=("C${number}_TOKEN=$secret")
        echo "$(($1 * 100 + 20000))" >/proc/sys/kernel/ns_last_pid
        fake_task default "c$number"
        sleep "0.$((RANDOM % 4))5"
        kill -KILL "$first"
        wait
    done
}

test_under_churn_no_container_gets_the_facts_of_another() {
    trap 'touch enough; wait "${churners[@]}"; end_isolated' EXIT
    churners=()
    secret=$(token github)
    variables=("STEADY_TOKEN=$secret")
    fake_task default steady
    churn 1 2>/dev/null &
    churners+=($!)
    churn 2 2>/dev/null &
    churners+=($!)
    for _ in $(seq "${CHURN_ROUNDS:-6}"); do
        capture mcpaudit --all --name 'c*' --name steady -f json --query \
            "SELECT t.name, (SELECT group_concat(DISTINCT name) FROM secrets) AS held FROM target t
             WHERE kind = 'container'"
        expect_status 0
        expect_equal "$(jq -c 'map(select(.held != (.name | ascii_upcase) + "_TOKEN"))' report)" "[]"
        expect_text report steady
        cat report errors
    done
}

# A stopped worker stands for one that waits for a dead file server.
test_a_scan_that_hangs_costs_its_own_result() {
    slow
    trap end_isolated EXIT
    fake_task default a
    fake_task default b
    fake_task default c
    capture strace -f -o /dev/null -P "/proc/$first/environ" -e trace=read \
        -e inject=read:signal=STOP env ASAN_OPTIONS=detect_leaks=0 mcpaudit --all -f json
    expect_status 2
    expect_text errors "cannot audit 'c': the scan took over 20 s"
    expect_equal "$(names_in_report)" "a b"
}

run_tests "$@"
