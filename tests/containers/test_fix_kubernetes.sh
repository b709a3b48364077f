#!/usr/bin/env bash
# --fix on Kubernetes manifests. The results are read with PyYAML, which shares no code with it.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"
# shellcheck source=tests/containers/kubelet.sh
. "$ROOT/tests/containers/kubelet.sh"
# shellcheck source=tests/kubernetes/server.sh
. "$ROOT/tests/kubernetes/server.sh"

export XDG_STATE_HOME=/run/fix-state
PATH=$PATH:$ROOT/build-tools/kubernetes/bin

fix() {
    capture mcpaudit "$@"
    [ "$status" -le 1 ] || fail "mcpaudit $* gave status $status: $(cat errors)"
}

# expect_value FILE FILTER JSON: the filter gets a list of the documents.
expect_value() {
    expect_equal "$(/usr/bin/python3 -c 'import json, sys, yaml
print(json.dumps(list(yaml.safe_load_all(sys.stdin))))' <"$1" | jq -cS "$2")" "$3" "$2"
}

write_workloads() {
    cat >app.yaml <<END
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent}
spec:
  selector:
    matchLabels: &labels
      app: agent # as the Service has it
  template:
    metadata:
      labels: *labels
    spec:
      securityContext: {runAsUser: 0, seccompProfile: {type: Unconfined}}
      initContainers:
      - {name: prepare, image: "busybox:1", securityContext: {privileged: true, procMount: Default}}
      containers:
      - name: app
        image: agent:1
        ports: [{containerPort: 80}]
        resources: {requests: {memory: 3Gi}}
        env:
        - name: GITHUB_TOKEN
          value: $1
---
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: nightly}
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: "job:1"}]}}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: windows}
  spec:
    os: {name: windows}
    containers: [{name: app, image: "agent:1"}]
END
}

test_all_fixes_meet_the_restricted_standard_and_lose_nothing() {
    local key pod='.[0].spec.template'
    key=$(token github)
    write_workloads "$key"
    fix --fix=all --dry-run app.yaml
    fix --fix=all --runtime gvisor app.yaml
    audit --profile pss-restricted app.yaml
    expect_equal "$(jq '[.targets[].results[] | select(.status == "fail")] | length' report)" 0
    expect_text app.yaml "app: agent # as the Service has it"
    if grep -q "$key" app.yaml; then fail "the value is still in the manifest"; fi
    expect_value "$(grep -rl '^kind: Secret' "$XDG_STATE_HOME/mcpaudit/secrets")" .[0].stringData \
        "{\"GITHUB_TOKEN\":\"$key\"}"
    expect_value app.yaml "[.[0].spec.selector.matchLabels, ($pod.spec | .runtimeClassName,
            (.containers[0] | .resources.limits, .securityContext.capabilities.add))]" \
        '[{"app":"agent"},"gvisor",{"cpu":"2","memory":"16384Mi"},["NET_BIND_SERVICE"]]'
    expect_value app.yaml "[length, .[2].spec.podSelector.matchLabels == ($pod.metadata.labels | del(.app)),
        ([.[2].spec.egress[0].to[].ipBlock.except[]]
            | contains([\"10.0.0.0/8\", \"169.254.0.0/16\", \"fc00::/7\"])),
        .[1].items[1].spec.containers[0].securityContext]" '[5,true,true,{"runAsNonRoot":true}]'

    cp app.yaml once
    fix --fix=all --runtime gvisor app.yaml
    cmp once app.yaml
}

test_a_plain_fix_makes_only_the_harmless_edits_and_json_stays_json() {
    echo '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "n"},
        "spec": {"containers": [{"name": "a", "image": "i:1"}]}}' >pod.json
    fix --fix pod.json
    expect_equal "$(jq -cS .spec.containers[0].securityContext pod.json)" \
        '{"allowPrivilegeEscalation":false,"seccompProfile":{"type":"RuntimeDefault"}}'
    fix --fix=all pod.json
    expect_value p-*-egress.yaml '.[0] | [.metadata.namespace, .spec.podSelector.matchLabels]' \
        "$(jq -c '["n", .metadata.labels]' pod.json)"
}

test_a_plain_fix_spares_sudo_and_another_runtime_class() {
    echo '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {
        "runtimeClassName": "nvidia", "securityContext": {"runAsUser": 1000},
        "containers": [{"name": "a", "image": "i:1", "args": ["sh", "-c", "sudo setup"]}]}}' >pod.json
    fix --fix --runtime gvisor pod.json
    expect_equal "$(jq -c '.spec | [.runtimeClassName, (.containers[0].securityContext | keys)]' pod.json)" \
        '["nvidia",["runAsNonRoot","seccompProfile"]]'
}

test_what_cannot_be_fixed_is_named() {
    local pod='{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, image: i}]'
    echo "$pod, volumes: [{name: v, hostPath: {path: /srv}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny},
 spec: {podSelector: {}, policyTypes: [Egress]}}" >node.yaml
    echo "${pod/name: p/name: \"{{ .Release.Name \}\}\"}}}" | tee before >chart.yaml
    fix --fix=all -f json node.yaml chart.yaml
    expect_text report "the hostPath volume on line 1"
    expect_text report "could open what the one on line 3 closes"
    expect_text report "it is a Helm template"
    cmp before chart.yaml
    expect_equal "$(echo ./*.yaml)" "./chart.yaml ./node.yaml"
}

test_no_patch_shows_a_value_that_cannot_move_or_that_a_secret_has() {
    local key
    key=$(token plain)
    cat >app.yaml <<END
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  containers:
  - {name: a, image: a, env: [{name: DB_PASSWORD, value: "\\x41$key\$\$"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: s}
data:
  connection: B$key
END
    fix --fix=all --dry-run app.yaml
    expect_text report "value: [hidden]"
    expect_text report NetworkPolicy
    if grep "$key" report errors; then fail "a value is shown"; fi
}

test_a_waived_capability_outlasts_every_round() {
    local uid
    for uid in 0 1000; do
        cat >"$uid.yaml" <<END
apiVersion: v1
kind: Pod
metadata: {name: tunnel}
spec:
  containers:
  - name: app
    image: app:1
    securityContext:
      runAsUser: $uid
      capabilities:
        add:
        - NET_ADMIN # mcpaudit:waive caps.dangerous reason="sets up the tunnel"
END
    done
    fix --fix=all .
    expect_text report "what caps.dangerous is waived for"
    local kept='.[0].spec.containers[0].securityContext
        | [.capabilities.add, .runAsUser, .allowPrivilegeEscalation, .readOnlyRootFilesystem]'
    expect_value 0.yaml "$kept" '[["NET_ADMIN"],0,false,true]'
    expect_value 1000.yaml "$kept" '[["NET_ADMIN"],1000,null,true]'
}

test_a_custom_kind_is_restricted_and_a_patch_is_left_alone() {
    cat >rollout.yaml <<END
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  template:
    spec:
      securityContext: {seLinuxOptions: {type: spc_t}, appArmorProfile: {type: Unconfined}}
      containers:
      - {name: app, image: "app:1", securityContext: {procMount: Unmasked}}
END
    mkdir overlay
    sed 's/argoproj.*/apps\/v1/; s/Rollout/Deployment/' rollout.yaml | tee ../patch >overlay/patch.yaml
    echo 'patches: [{path: patch.yaml}]' >overlay/kustomization.yaml
    fix --fix=all .
    cmp ../patch overlay/patch.yaml
    expect_equal "$(grep -c -e spc_t -e Unconfined -e Unmasked rollout.yaml)" 0
    fix --profile pss-restricted rollout.yaml
    expect_status 0
}

test_the_api_server_admits_what_is_fixed_as_restricted() {
    slow
    command -v kube-apiserver >/dev/null || skip "kube-apiserver comes from conda-forge"
    export KUBECONFIG=$PWD/kubeconfig
    write_workloads "$(token github)"
    start_server >/dev/null
    kubectl create namespace strict
    kubectl label namespace strict pod-security.kubernetes.io/{enforce,warn}=restricted
    local create=(kubectl create -n strict --dry-run=server --warnings-as-errors -f)
    if "${create[@]}" app.yaml 2>refusal; then fail "it is admitted before the fix"; fi
    expect_text refusal "violate PodSecurity"
    XDG_STATE_HOME=/run/fix-state-server fix --fix=all app.yaml
    "${create[@]}" app.yaml -f /run/fix-state-server/mcpaudit/secrets/*/ >created
    expect_equal "$(wc -l <created)" 7
}

test_a_fixed_pod_runs_on_the_kubelet() {
    slow
    command -v kubelet >/dev/null || skip "the kubelet comes from conda-forge"
    mkdir -p root/bin pods
    cp "$(command -v busybox)" root/bin/
    layer agent root "COPY busybox"
    configure agent '{"Cmd": ["/bin/busybox", "sleep", "600"]}'
    save agent
    cat >pod.yaml <<'END'
apiVersion: v1
kind: Pod
metadata: {name: agent}
spec:
  initContainers:
  - {name: prepare, image: "agent:1", imagePullPolicy: Never, command: [/bin/busybox, touch, /tmp/a]}
  containers:
  - name: app
    image: agent:1
    imagePullPolicy: Never
    command: [/bin/busybox, sh, -c]
    args:
    - |
      echo >/tmp/a && echo scratch works
      echo >/a
      /bin/busybox cat /proc/self/status
      echo finished; exec /bin/busybox sleep 600
END
    fix --fix=all pod.yaml
    sed '/^---/,$d' pod.yaml >pods/agent.yaml
    start_kubelet agent.tar pods
    wait_for grep -rq finished /var/log/pods
    cat /var/log/pods/*/app/0.log >said
    for line in "scratch works" "Read-only file system" $'Uid:\t1000' $'CapBnd:\t0000000000000000' \
        $'NoNewPrivs:\t1' $'Seccomp:\t2'; do
        expect_text said "$line"
    done
}

run_tests "$@"
