#!/usr/bin/env bash
# secrets.cross-container, with each verdict held against what the kernel lets that reader do.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    # shellcheck disable=SC2119
    start_docker
    make_base_image
}

# guest NAME UID [DOCKER_RUN_OPTION...]
guest() {
    start "$1" -u "$2" --security-opt no-new-privileges "${@:3}"
}

# plant FILE OWNER MODE
plant() {
    mkdir -p "$(dirname "$1")"
    echo "GITHUB_TOKEN=$(token github)" >"$1"
    chown "$2" "$1"
    chmod "$3" "$1"
}

# survey HOLDERS: ./crossings gets the rows of the containers that match.
survey() {
    capture mcpaudit --all --name "$1" -f json --query "SELECT target.name, via,
        coalesce(crossings.path, secret) AS held, readable, reader_container, source
        FROM crossings, target"
    expect_status 0
    jq -r '.[] | [.name, .via, .held, .readable, .reader_container, .source] | join(" ")' \
        report >crossings
}

# verdict HOLDER VIA HELD "READABLE READER": mcpaudit says so, and so does the kernel.
verdict() {
    local readable reader source real=0
    read -r _ _ _ readable reader source < <(grep -F "$1 $2 $3 " crossings) ||
        fail "no row for $1 $2 $3 in: $(cat crossings)"
    expect_equal "$readable $reader" "$4" "$1 $2 $3"
    "${ENGINE:-docker}" exec "$reader" ${AS:+"$AS"} cat "$source" >content || true
    if grep -qa "$TOKEN_MARK" content; then real=1; fi
    expect_equal "$real" "$readable" "what the kernel lets $reader do with $source"
}

# holder NAME [DOCKER_RUN_OPTION...]: uid 1000 with a secret in each place.
holder() {
    plant "$1/.env" 1000 600
    run "$1" -u 1000 -e "API_TOKEN=$(token anthropic)" -v "$PWD/$1:/app" "${@:2}" base \
        sh -c 'sleep 1000; :' --password "$(token plain)"
}

test_a_shared_pid_namespace_opens_what_the_kernel_opens() {
    holder holder-a
    guest same 1000 --pid container:holder-a
    holder holder-b
    guest other 2000 --pid container:holder-b
    survey 'holder-*'
    verdict holder-a environ API_TOKEN "1 same"
    verdict holder-a root /app/.env "1 same"
    verdict holder-b environ API_TOKEN "0 other"
    verdict holder-b root /app/.env "0 other"
    verdict holder-b cmdline --password "1 other"

    capture mcpaudit --all --name holder-a -f json -o saved.snapshot
    expect fail secrets.cross-container "in same can read API_TOKEN of sh (pid 1) in holder-a"
    jq -r '[.. | .paths? // empty] | tojson' report >paths
    expect_text paths "in same has a shared PID namespace with this container"
    audit saved.snapshot
    expect fail secrets.cross-container "/proc/1/root/app/.env, through a shared PID namespace"
    audit holder-a
    expect not-applicable secrets.cross-container "Only --all"

    # A reader does not go unseen by taking the name of a runtime that is entering.
    # shellcheck disable=SC2016
    docker exec -d -u 1000 other sh -c 'echo -n "runc:[2:INIT]" >/proc/$$/comm; kill -STOP $$'
    wait_for docker exec other sh -c 'grep -q "(runc:.*) T" /proc/*/stat'
    survey holder-b
    expect_text crossings "holder-b environ API_TOKEN 1 other"
}

test_the_hosts_pid_namespace_shows_every_container() {
    slow
    holder holder
    guest far 1000
    capture mcpaudit --all --name holder -f json
    expect pass secrets.cross-container
    guest above 1000 --pid host
    survey holder
    verdict holder environ API_TOKEN "1 above"
    verdict holder root /app/.env "1 above"
}

test_a_shared_mount_opens_what_its_permissions_open() {
    local name
    for name in open granted part single covered locked; do plant "top/in/$name/.env" 1000 644; done
    plant top/in/closed/.env 1000 600
    plant top/in/theirs/.env 2000 600
    chmod 600 top/in/{granted,part,single}/.env
    setfacl -m u:2000:r top/in/granted/.env
    setfacl -m u:3000:r top/in/{part,single}/.env
    chown 1000 top/in/locked && chmod 700 top/in/locked
    guest holder 1000 -v "$PWD/top/in:/data"
    guest parent 2000 -v "$PWD/top:/mnt:ro" --tmpfs /mnt/in/covered
    guest sub 3000 -v "$PWD/top/in/part:/part" -v "$PWD/top/in/single/.env:/renamed"
    survey holder
    verdict holder mount /data/open/.env "1 parent"
    verdict holder mount /data/granted/.env "1 parent"
    verdict holder mount /data/part/.env "1 sub"
    verdict holder mount /data/single/.env "1 sub"
    for name in closed covered locked; do verdict holder mount "/data/$name/.env" "0 parent"; done
    if grep theirs crossings; then fail "a file that the holder cannot read counts as its own"; fi
}

test_a_reader_counts_with_what_sudo_gives_it() {
    slow
    cp -a "$WORK/base" rootfs && add_sudo rootfs 'other ALL=(ALL) NOPASSWD: ALL'
    import_image with-sudo rootfs
    docker volume create shared
    plant "$(docker volume inspect -f '{{.Mountpoint}}' shared)/.env" 1000 600
    guest holder 1000 -v shared:/data
    start plain -u 2000 -v shared:/mnt
    survey holder
    verdict holder mount /data/.env "0 plain"
    run sudoer -u 2000 -v shared:/mnt with-sudo sleep 1000
    survey holder
    AS=sudo verdict holder mount /data/.env "1 sudoer"
}

test_root_of_a_user_namespace_is_nobody_to_the_holders_files() {
    slow
    start_podman
    import_image base "$WORK/base" podman
    plant volume/closed/.env 1000 600
    plant volume/open/.env 1000 644
    guest holder 1000 -v "$PWD/volume:/data"
    podman run -d --network none --name mapped --uidmap 0:100000:65536 --gidmap 0:100000:65536 \
        -v "$PWD/volume:/mnt" base sleep 1000
    survey holder
    ENGINE=podman
    verdict holder mount /data/closed/.env "0 mapped"
    verdict holder mount /data/open/.env "1 mapped"
}

run_tests "$@"
