#!/usr/bin/env bash
# make_root.sh FOLDER: writes root.cpio there, all the files of ci/vm's machine. It has the tests in
# /mcpaudit, and the root filesystem of their containers in /rootfs.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
set -e

# What busybox lacks, or has without an option that the tests use.
TOOLS=(bash diff env install ip nsenter runc setpriv strace unshare)

make_container_root() {
    make_rootfs "$1"
    add_auditor "$1"
    cc -static -D_GNU_SOURCE -o "$1/usr/local/bin/pose" "$ROOT/tests/fixtures/pose.c"
}

add_tools() {
    local tool jq
    for tool in "${TOOLS[@]}"; do
        install "$(command -v "$tool")" "$1/usr/bin/"
        add_libraries "$1" "$1/usr/bin/$tool"
    done
    install "$2/apparmor/sbin/apparmor_parser" "$1/usr/bin/"
    # Debian 12's takes a second to start there.
    jq=$(PATH=$ROOT/build-tools/jq/bin:$PATH command -v jq)
    add_program "$1" "$(realpath "$jq")"
    [ -e "$1/usr/bin/jq" ] || ln -s "$(realpath "$jq")" "$1/usr/bin/jq"
}

# With just the modules that tests/servers/attempts.py loads.
add_python() {
    local modules
    mapfile -t modules < <(/usr/bin/python3 -ISc 'import ctypes, resource, socket, sys, encodings.idna
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", ""), getattr(module, "__cached__", None) or "", sep="\n")' |
        grep '^/' | sort -u)
    tar -chf - -C / "${modules[@]#/}" | tar -x -C "$1"
    add_program "$1" /usr/bin/python3
    mapfile -t modules < <(printf '%s\n' "${modules[@]}" | grep '\.so$')
    add_libraries "$1" "${modules[@]}"
}

add_tests() {
    mkdir -p "$1/mcpaudit/build-test"
    (cd "$ROOT" && cp -r --parents -t "$1/mcpaudit" ci/sealed tests/{vm,containers,servers})
    cp -r "$BUILD/bin" "$1/mcpaudit/build-test/"
    add_libraries "$1" "$BUILD"/bin/{mcpaudit,harden}
    secilc -o "$1/etc/selinux.policy" -f /dev/null "$ROOT/tests/vm/policy.cil"
    cp "$ROOT/tests/vm/init" "$1/init"
}

make_rootfs "$WORK/root"
make_container_root "$WORK/root/rootfs"
add_tools "$WORK/root" "$1"
add_python "$WORK/root"
add_tests "$WORK/root"
(cd root && find . | busybox cpio -o -H newc 2>/dev/null) >"$1/root.cpio"
