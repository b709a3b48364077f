#!/usr/bin/env bash
# The container image and the manifests, and the scanner with only the DaemonSet's rights.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"
# shellcheck source=tests/containers/cluster.sh
. "$ROOT/tests/containers/cluster.sh"
# shellcheck source=tests/kubernetes/server.sh
. "$ROOT/tests/kubernetes/server.sh"
PATH=$ROOT/build-tools/kubernetes/bin:$PATH

failed_rules() {
    jq -r '[.targets[].results[] | select(.status == "fail").rule] | unique | join(" ")' report
}

test_the_manifests_ask_for_no_more_than_they_explain() {
    audit "$ROOT/ci/kubernetes/daemonset.yaml"
    expect_equal "$(failed_rules)" "$(echo caps.{dangerous,not-dropped,sys-admin,sys-ptrace} \
        lsm.{selinux-custom,unconfined} mounts.{host-path,writable-exec} namespaces.host-pid \
        privilege.{non-root-not-enforced,root} runtime.shared-kernel seccomp.permissive)"
}

# With cgroup v2 a pod has a cgroup namespace, from which other containers' paths start with "/..".
# The target has capabilities that the scanner lacks, which must not make it look undumpable.
test_a_scanner_in_a_container_finds_what_root_finds() {
    local target rights
    make_rootfs agent
    echo 'echo >/tmp/serving; sleep 1000; exit' >agent/bin/mcp-server-files
    mkdir -p scanner/usr/bin
    add_auditor scanner
    start_podman
    podman run -d --name agent --network none --memory 64m -e "ANTHROPIC_API_KEY=$(token anthropic)" \
        --rootfs "$PWD/agent" sh -c 'env -i sh /bin/mcp-server-files & wait' >/dev/null
    wait_for test -e agent/tmp/serving
    target=pid:$(podman inspect -f '{{.State.Pid}}' agent)
    audit "$target"
    expect pass limits.memory
    expect fail secrets.environ-exposed
    verdicts report >as-root
    rights=$(sed -n 's/^ *- \([A-Z_]*\)$/\1/p' "$ROOT/ci/kubernetes/daemonset.yaml" | paste -sd ,)
    capture podman run --rm --pid host --network none --cgroupns private --read-only --cap-drop all \
        --cap-add "$rights" --security-opt apparmor=unconfined --rootfs "$PWD/scanner" \
        /usr/bin/mcpaudit -f json "$target"
    expect_status 1
    verdicts report | diff as-root - || fail "< is root, > is the scanner in a container"
    podman rm -f -t 0 agent >/dev/null
    stop_engines
}

test_the_image_passes_its_own_audit() {
    slow
    make_scanner_image
    audit mcpaudit.tar "$ROOT/ci/image/Dockerfile"
    expect_equal "$(jq '.targets | length' report)" 2
    expect_equal "$(failed_rules)" ""
}

test_the_api_server_accepts_the_manifests() {
    slow
    command -v kube-apiserver >/dev/null || skip "kube-apiserver comes from conda-forge"
    export KUBECONFIG=$PWD/kubeconfig
    render_manifests
    start_server >/dev/null
    kubectl apply --validate=strict --warnings-as-errors -f "$WORK/manifests.yaml" >applied
    expect_equal "$(grep -c created applied)" 3
    scanner_pod | jq '{apiVersion: "v1", kind: "Pod"} + . | .metadata.name = "one"' >pod.json
    kubectl create --dry-run=server --warnings-as-errors -f pod.json
    kubectl label --overwrite namespace mcpaudit pod-security.kubernetes.io/enforce=baseline
    wait_for bash -c 'kubectl create --dry-run=server -f pod.json 2>&1 | grep "violates PodSecurity"'
}

run_tests "$@"
