# shellcheck shell=bash
# A real API server, from the etcd, kube-apiserver and kubectl on PATH.

# Everything ends with the seal. The gate turns on what v1.35 made of hostUsers: false.
start_server() {
    local key gates=()
    key=$(token plain)
    echo "$key,admin,1,system:masters" >tokens.csv
    openssl genrsa -out signing.key 2048 2>/dev/null
    if is_before_1_35; then gates=(--feature-gates UserNamespacesPodSecurityStandards=true); fi
    etcd --data-dir etcd >etcd.log 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
        --advertise-address 192.0.2.1 --endpoint-reconciler-type none --cert-dir certificates \
        --service-cluster-ip-range 198.51.100.0/24 --token-auth-file tokens.csv --allow-privileged \
        --service-account-key-file signing.key --service-account-signing-key-file signing.key \
        --service-account-issuer https://issuer.example --disable-admission-plugins ServiceAccount \
        "${gates[@]}" >server.log 2>&1 &
    kubectl config set-cluster test --server https://127.0.0.1:6443 --insecure-skip-tls-verify
    kubectl config set-credentials admin --token "$key"
    kubectl config set-context test --cluster test --user admin
    kubectl config use-context test
    wait_for grep -q 'Serving securely' server.log
    wait_for kubectl get --raw /readyz
}

is_before_1_35() {
    kube-apiserver --version | grep -qE 'v1\.3[0-4]\.'
}
