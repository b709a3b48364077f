#!/usr/bin/env bash
# ci/sealed tests/kubernetes/admission.sh FOLDER [COUNT] [--record]
#
# Holds pss-baseline and pss-restricted against the admission check of a real API server, by dry
# runs of COUNT generated pods. FOLDER has etcd, kube-apiserver and kubectl. --record writes the
# server's verdicts to verdicts.tsv, which ci/test checks without a server.
PATH=$(realpath "$1"):$PATH
count=${2:-1500}
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
# shellcheck source=tests/kubernetes/verdicts.sh
. "$ROOT/tests/kubernetes/verdicts.sh"
# shellcheck source=tests/kubernetes/server.sh
. "$ROOT/tests/kubernetes/server.sh"
set -e

# server_verdicts LEVEL: a line for each valid pod, with the controls that it breaks.
server_verdicts() {
    kubectl create namespace "$1" >/dev/null
    kubectl label namespace "$1" "pod-security.kubernetes.io/enforce=$1" >/dev/null
    kubectl create -n "$1" --dry-run=server --validate=false -f pods.json >"$1.out" 2>&1 || true
    jq -Rr '{"privileged": "privileged", "hostProcess": "host-process", "hostPort": "host-ports",
             "host namespaces": "host-namespaces", "capabilities": "capabilities",
             "hostPath volumes": "host-path", "probe or lifecycle host": "probe-host",
             "AppArmor profiles?": "apparmor", "seLinuxOptions": "selinux", "sysctls": "sysctls",
             "procMount": "proc-mount", "seccompProfile": "seccomp", "runAsUser=0": "run-as-user",
             "restricted volume types": "volume-types", "runAsNonRoot != true": "run-as-non-root",
             "allowPrivilegeEscalation != false": "privilege-escalation"} as $controls
        | select(test("created|violates PodSecurity")) | . as $line
        | [$controls | to_entries[] | select(.key as $key | $line | test(" \($key) \\(")).value]
        | [($line | match("pod-[0-9]+").string), if . == [] then "-" else sort | join(",") end]
        | @tsv' "$1.out" | sort
}

# Where the server is expected to differ: it turns each port of a pod on the host's network into a
# hostPort, which changes no verdict; and before v1.35 the gate allowed an unmasked /proc under
# restricted too.
comparable_pods() {
    jq -r --argjson old "$(is_before_1_35 && echo true || echo false)" '.items[]
        | select(.spec | .containers[0] as $app
            | (.hostNetwork and $app.ports) or ($old and $app.securityContext.procMount == "Unmasked")
            | not).metadata.name' pods.json | sort
}

generate_pods "$count" >pods.json
start_server >/dev/null
server_verdicts baseline >baseline.tsv &
server_verdicts restricted >restricted.tsv
wait "$!"
join -t $'\t' baseline.tsv restricted.tsv | join -t $'\t' - <(comparable_pods) | sort -V >server.tsv
[ -s server.tsv ] || fail "the server judged no pod: $(head baseline.out)"
[ "${3:-}" != --record ] || cp server.tsv "$ROOT/tests/kubernetes/verdicts.tsv"

our_verdicts pods.json >ours.tsv
grep -wFf <(cut -f 1 server.tsv) ours.tsv | diff server.tsv - || fail "< is the server, > is mcpaudit"
echo "$(kube-apiserver --version) agrees on $(wc -l <server.tsv) of $count pods;" \
    "$((count - $(wc -l <baseline.tsv))) are invalid, and the rest were left out." \
    "Baseline admits $(cut -f 2 server.tsv | grep -cx -- -), restricted $(cut -f 3 server.tsv | grep -cx -- -)."
