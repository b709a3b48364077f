# shellcheck shell=bash
# The scanner's image and pod on a real kubelet, beside pods to audit. The seal is the node.

# The Dockerfile's last stage, over the programs of this build.
make_scanner_image() {
    "$ROOT/ci/image/stage" "$BUILD/bin" context/image
    sed -n '/^FROM scratch/,$ {s/--from=build //; p}' "$ROOT/ci/image/Dockerfile" >context/Dockerfile
    start_podman
    podman build -q -t mcpaudit:test context >/dev/null
    podman save -q -o mcpaudit.tar mcpaudit:test
    podman rmi -a >/dev/null
    stop_engines
    rm -rf context /run/podman
}

# The base with an overlay, as a user has it.
render_manifests() {
    mkdir -p overlay
    cp -r "$ROOT/ci/kubernetes" overlay/base
    jq -n '{resources: ["base"], images: [{name: "mcpaudit", newName: "localhost/mcpaudit", newTag: "test"}]}' \
        >overlay/kustomization.yaml
    kubectl kustomize overlay >"$WORK/manifests.yaml"
}

# add_pod NAME: the kubelet runs the pod on standard input, as NAME-node.
add_pod() {
    jq --arg name "$1" '{apiVersion: "v1", kind: "Pod"} + . | .metadata.name = $name' >new-pod
    mv new-pod "$WORK/pods/$1.json"
}

# The DaemonSet's pod, for a test to change.
scanner_pod() {
    /usr/bin/python3 -c 'import json, sys, yaml; json.dump(list(yaml.safe_load_all(sys.stdin)), sys.stdout)' \
        <"$WORK/manifests.yaml" | jq '.[] | select(.kind == "DaemonSet")
        | .spec.template + {metadata: {namespace: .metadata.namespace}}'
}

# keep_results_in FOLDER: changes the pod on standard input, so that it can run beside another.
keep_results_in() {
    jq --arg folder "$1" '.spec.volumes[] |= (.hostPath.path = "\($folder)/\(.name)")'
}

# agent_pod SPEC CONTAINER: a pod in the namespace "agents" whose first process has a token and
# starts a server.
agent_pod() {
    jq -n --arg token "$(token anthropic)" "{metadata: {namespace: \"agents\"}, spec: ($1 + {containers: [{
        name: \"agent\", image: \"agent:1\", imagePullPolicy: \"Never\",
        env: [{name: \"ANTHROPIC_API_KEY\", value: \$token}],
        command: [\"sh\", \"-c\", \"env -i sh /bin/mcp-server-files & wait\"]} + $2]})}"
}

add_agent_pods() {
    agent_pod '{}' '{}' | add_pod plain
    agent_pod '{volumes: [{name: "engine", hostPath: {path: "/run/containerd/containerd.sock"}}]}' \
        '{volumeMounts: [{name: "engine", mountPath: "/tmp/renamed"}],
          securityContext: {capabilities: {add: ["SYS_PTRACE"]}}}' | add_pod exposed
    agent_pod '{securityContext: {runAsUser: 1000, runAsGroup: 1000, seccompProfile: {type: "RuntimeDefault"}}}' \
        '{resources: {limits: {cpu: "500m", memory: "64Mi"}}, securityContext: {capabilities: {drop: ["ALL"]},
          allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}}' | add_pod hardened
    wait_for has_lines 3 grep -r serving /var/log/pods
}

has_lines() {
    [ "$("${@:2}" | wc -l)" -eq "$1" ]
}

# Each of the kernel's two firewalls decides one verdict.
raise_node_firewall() {
    ip link add uplink type veth peer name beyond
    ip link set beyond up
    ip link set uplink up
    ip address add 203.0.113.2/24 dev uplink
    ip route add default via 203.0.113.1
    nft 'add table ip node; add chain ip node forward { type filter hook forward priority 0; }
         add rule ip node forward ip daddr { 169.254.0.0/16, 100.64.0.0/10, 168.63.129.16, 192.0.0.192 } drop'
    iptables-legacy -A FORWARD -d 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16 -j DROP
}

# Enough to turn a DaemonSet into a pod. Everything ends with the seal.
start_control_plane() {
    export KUBECONFIG=$WORK/kubeconfig
    local options=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
    start_server >/dev/null
    kube-controller-manager "${options[@]}" --controllers daemonset >controller.log 2>&1 &
    kube-scheduler "${options[@]}" >scheduler.log 2>&1 &
}

start_node() {
    make_scanner_image
    render_manifests
    make_rootfs root
    echo 'echo serving; sleep 1000; exit' >root/bin/mcp-server-files
    token github | install -m 600 -o 1000 /dev/stdin root/home/agent/.git-credentials
    layer agent root "COPY root"
    configure agent '{"Cmd": ["sleep", "1000"], "Env": ["PATH=/bin"]}'
    save agent
    mkdir pods
    hide_directories /var/lib
    # No name is looked up anywhere else.
    echo '127.0.0.1 localhost node' >hosts
    mount --bind hosts /etc/hosts
    echo 'nameserver 127.0.0.1' >resolv.conf
    mount --bind resolv.conf /etc/resolv.conf
    raise_node_firewall
    start_control_plane
    start_kubelet agent.tar pods --kubeconfig "$KUBECONFIG" --node-ip 203.0.113.2 \
        --enable-server --address 127.0.0.1 --anonymous-auth
    ctr -n k8s.io images import --snapshotter native mcpaudit.tar >/dev/null
    add_agent_pods
}

# wait_for_scan POD
wait_for_scan() {
    wait_for bash -c "grep 'ended with' /var/log/pods/mcpaudit_$1-*/scanner/*.log"
}

# verdicts REPORT: a line for each result.
verdicts() {
    jq -r '.targets[] | .name as $name | .results[]
        | [$name, .rule, .subject, .status, .severity, .basis] | @tsv' "$1" | sort
}
