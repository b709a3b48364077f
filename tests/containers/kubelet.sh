# shellcheck shell=bash
# A real kubelet and containerd with no API server, for static pods. It needs the kubelet on PATH,
# and Debian's containernetworking-plugins.

KUBELET_STATE=/run/kubelet-test

# The kubelet would rewrite these settings of the whole machine. It is shown the values that it
# wants, in this mount namespace only.
shield_kernel_settings() {
    local setting file
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        file=$KUBELET_STATE/$(basename "${setting%=*}")
        echo "${setting#*=}" >"$file"
        mount --bind "$file" "/proc/sys/${setting%=*}"
    done
}

# configure_kubelet PAUSE_IMAGE PODS_FOLDER
configure_kubelet() {
    cat >"$KUBELET_STATE/cni/10-test.conflist" <<END
{"cniVersion": "0.4.0", "name": "test", "plugins": [{"type": "bridge", "bridge": "cni0",
 "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}]}
END
    cat >"$KUBELET_STATE/containerd.toml" <<END
version = 2
root = "$KUBELET_STATE/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$1"
restrict_oom_score_adj = true
containerd = {snapshotter = "native"}
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$KUBELET_STATE/cni"}
END
    cat >"$KUBELET_STATE/kubelet.yaml" <<END
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
staticPodPath: $2
failSwapOn: false
cgroupsPerQOS: false
enforceNodeAllocatable: []
enableServer: false
resolvConf: ""
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
END
}

# start_kubelet IMAGE.tar PODS_FOLDER [KUBELET_OPTION...]: that is the only image, and the pause
# image too, so its command must sleep. Pods need `imagePullPolicy: Never`, and their output is in
# /var/log/pods. Both daemons end with the test.
start_kubelet() {
    local folder
    mkdir -p "$KUBELET_STATE/cni"
    for folder in /var/log /var/lib/kubelet /var/lib/cni; do
        mkdir -p "$folder"
        mount -t tmpfs tmpfs "$folder"
    done
    mount --make-rshared /
    shield_kernel_settings
    configure_kubelet "$(tar -xOf "$1" manifest.json | jq -r '.[0].RepoTags[0]')" "$(realpath "$2")"
    containerd -c "$KUBELET_STATE/containerd.toml" >containerd.log 2>&1 &
    CONTAINERD=$!
    wait_for ctr version
    ctr -n k8s.io images import --snapshotter native "$1" >/dev/null
    kubelet --config "$KUBELET_STATE/kubelet.yaml" --hostname-override node "${@:3}" \
        >kubelet.log 2>&1 &
    KUBELET=$!
    trap stop_kubelet EXIT
}

stop_kubelet() {
    kill "$KUBELET" || true
    ctr -n k8s.io task ls -q | xargs -r ctr -n k8s.io task rm -f >/dev/null 2>&1 || true
    kill "$CONTAINERD" || true
}
