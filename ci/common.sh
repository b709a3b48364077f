# shellcheck shell=bash
# Shared by the scripts in ci/: installing packages, building, and becoming root.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$ROOT"

# shellcheck disable=SC2034
BUILD_PACKAGES=(build-essential cmake ninja-build pkg-config libarchive-dev libc-ares-dev libcap-dev
    libcurl4-openssl-dev libjansson-dev libmd-dev libmnl-dev libnftnl-dev libpcre2-dev libproc2-dev
    libseccomp-dev libsqlite3-dev libssl-dev libyaml-dev llhttp)

# The seconds after which a test file is stopped.
HANG=600

SARIF_VALIDATOR=@microsoft/sarif-multitool-linux@5.7.0
NPM_PACKAGES=("$SARIF_VALIDATOR" @modelcontextprotocol/server@2.6.0 @hono/node-server@2.1.13
    zod@4.6.7 @modelcontextprotocol/server-{everything,filesystem,memory}@2026.8.31)
# Those with a ready-made policy. They are large, so they stay apart from what goes into images.
# shellcheck disable=SC2034
NAMED_SERVERS=(@upstash/context7-mcp@4.7.1 @playwright/mcp@0.0.86 @dguido/google-workspace-mcp@3.4.4
    @modelcontextprotocol/server-{github@2025.4.8,slack@2025.4.25})
# The client's own program, without the package that would choose one for the platform.
# shellcheck disable=SC2034
CLAUDE_CODE=@anthropic-ai/claude-code-linux-$(arch | sed 's/x86_64/x64/; s/aarch/arm/')@2.1.358

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# A release that has no package of the library has its C sources in Node's.
llhttp_package() {
    if apt-cache show libllhttp-dev 2>/dev/null | grep '^Version' >/dev/null; then
        echo libllhttp-dev
    else
        echo node-llhttp
    fi
}

# install_packages NAME...: those that are missing, from Debian or Ubuntu. "llhttp" stands for
# whichever package has it.
install_packages() {
    local missing=() name log
    for name in "$@"; do
        if [ "$name" = llhttp ] && { is_installed libllhttp-dev || is_installed node-llhttp; }; then
            continue
        fi
        is_installed "$name" || missing+=("$name")
    done
    [ "${#missing[@]}" -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    log=$(as_root apt-get update -qq 2>&1) || echo "$log" >&2
    missing=("${missing[@]/#llhttp/$(llhttp_package)}")
    if ! log=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        --no-install-recommends "${missing[@]}" 2>&1); then
        echo "$log" >&2
        return 1
    fi
}

# An engine from Docker's own packages will do, and Debian's would replace it.
install_docker() {
    PATH=$PATH:/usr/sbin command -v dockerd >/dev/null || install_packages docker.io
    command -v docker >/dev/null || install_packages docker-cli
}

# That of the tests, the user's, or else the system's: Ubuntu has two, and the newer is a plugin.
install_compose() {
    PATH=$ROOT/build-tools/compose/bin:$PATH
    if command -v docker-compose >/dev/null || docker compose version >/dev/null 2>&1; then
        return
    fi
    install_packages docker-compose-v2 2>/dev/null || install_packages docker-compose
}

# install_once NAME INSTALLER PACKAGE...: unless build-tools/ has just those already.
install_once() {
    local stamp=build-tools/$1.installed
    [ "$(cat "$stamp" 2>/dev/null)" != "${*:3}" ] || return 0
    "${@:2}"
    echo "${*:3}" >"$stamp"
}

install_npm_packages() {
    command -v npm >/dev/null || install_packages npm
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix build-tools "$@"
}

# install_from_conda_forge FOLDER NAME=VERSION...: into that folder of build-tools/.
install_from_conda_forge() {
    rm -rf "build-tools/$1"
    micromamba create -qy -p "$ROOT/build-tools/$1" --override-channels -c conda-forge "${@:2}" \
        >/dev/null
}

# install_conda_tools FOLDER NAME=VERSION...: the same, unless it has just those already.
install_conda_tools() {
    install_once "$1" install_from_conda_forge "$@"
}

install_named_servers() {
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix build-tools/named "$@"
}

install_claude_code() {
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix build-tools/claude "$@"
}

install_npm_tools() {
    install_once npm install_npm_packages "${NPM_PACKAGES[@]}"
}

# build FOLDER [CMAKE_OPTION...]: prints nothing unless it fails. $BUILD_ONLY names one target.
build() {
    local log
    if ! log=$(cmake -S . -G Ninja -B "$@" 2>&1 && cmake --build "$1" -t "${BUILD_ONLY:-all}" 2>&1); then
        grep -v '^\[[0-9/]*\] ' <<<"$log" >&2
        return 1
    fi
}

# sealed BUILD_FOLDER COMMAND...: as root under ci/sealed, with $BUILD set.
sealed() {
    as_root env SEALED_KEEP="BUILD NO_COLOR SKIP_SLOW" BUILD="$ROOT/$1" NO_COLOR="${NO_COLOR:-}" \
        SKIP_SLOW="${SKIP_SLOW:-}" ci/sealed "${@:2}"
}

# run_unit_tests BUILD_FOLDER [COMMAND...]: each sealed, and behind COMMAND if there is one.
run_unit_tests() {
    local source log=$1/unit.out one=$1/one.out failed=0 skipped
    : >"$log"
    for source in tests/unit/test_*.c; do
        sealed "$1" timeout "$HANG" "${@:2}" "$1/tests/$(basename "$source" .c)" >"$one" 2>&1 ||
            { failed=$((failed + 1)) && cat "$one"; }
        cat "$one" >>"$log"
    done
    skipped=$(grep '^\[  SKIPPED \] [a-z0-9_]*$' "$log" | sort -u || true)
    [ -z "$skipped" ] || echo "$skipped"
    echo "unit: $(grep -c '^\[       OK \]' "$log") passed, $failed failed," \
        "$(grep -c . <<<"$skipped") skipped"
    [ "$failed" -eq 0 ]
}
