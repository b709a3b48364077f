#!/usr/bin/env bash
# What is installed and packaged: the programs' build flags, man pages, completions and the .deb.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"

PATH=$ROOT/build-tools/actionlint/bin:$PATH
RELEASE=$ROOT/build-package

needs_release() {
    slow
    [ -e "$RELEASE/dist/SHA256SUMS" ] || fail "there is no $RELEASE/dist; ci/package makes it"
}

# expect_hardened BUILD_FOLDER SYMBOL_PATTERN...: each program also calls such functions.
expect_hardened() {
    local program pattern
    for program in "$1"/bin/*; do
        readelf -W -l -d "$program" >elf
        for pattern in 'FLAGS_1.* PIE' GNU_RELRO 'FLAGS.* BIND_NOW' 'GNU_STACK.* RW  '; do
            grep -q "$pattern" elf || fail "$program lacks $pattern"
        done
        ! grep -E 'TEXTREL|RPATH|RUNPATH| RWE ' elf || fail "$program has the above"
        # A static program is stripped, and its C library has these in any case.
        if grep -q NEEDED elf; then
            nm -Du "$program"
        else
            find "$1/CMakeFiles/${program##*/}.dir" -name '*.o' -exec nm -u {} +
        fi >symbols
        for pattern in "${@:2}"; do
            grep -qE "$pattern" symbols || fail "$program calls no $pattern"
        done
    done
}

test_the_programs_are_built_with_the_hardening_flags() {
    expect_hardened "$BUILD" __stack_chk_fail
}

test_the_released_programs_are_fortified_too() {
    needs_release
    expect_hardened "$RELEASE" __stack_chk_fail '__[a-z]+_chk(@|$)'
}

# Commands that share a table of options refuse those that are not theirs.
test_each_option_that_a_parser_takes_is_in_its_help() {
    local source command option options
    while read -r source command; do
        echo "$source" >>sources
        if [ -x "$BUILD/bin/${command%% *}" ]; then
            $command --help
        else
            # A sanitized build has no collector.
            grep '\\n"' "$ROOT/$source"
        fi >usage
        options=$(grep -oP '\{"\K--[a-z-]+(?=", (\x27.\x27, )?\.)' "$ROOT/$source")
        for option in $options; do
            ! grep -qE -- "$option([^a-z-]|$)" usage || continue
            # shellcheck disable=SC2086
            capture $command "$option"
            grep -q 'unknown option' errors || fail "the help of $command lacks $option"
        done
    done <<'END'
cli/harden_container.c harden container
cli/harden_container.c harden minimize
cli/harden_undo.c harden undo
cli/harden_doctor.c harden doctor
cli/harden_egress.c harden egress
cli/harden_learn.c harden learn
cli/harden_proxy_main.c harden proxy
cli/harden_verify.c harden verify
cli/harden_wrap.c harden wrap
cli/options.c mcpaudit
collector/collect_main.c mcpaudit-collect
launcher/options.c harden-run
END
    expect_equal "$(cd "$ROOT" && grep -rl '{"--help",' cli collector launcher | sort)" "$(sort -u sources)"
}

test_an_installation_has_programs_pages_schemas_and_units() {
    local file page
    DESTDIR=$PWD cmake --install "$BUILD" --prefix /opt >/dev/null
    for file in bin/{mcpaudit,harden,harden-run,harden-proxy} lib/systemd/system/mcpaudit.timer \
        share/man/man1/{mcpaudit,harden,harden-{run,proxy,wrap,undo}}.1 \
        share/doc/mcpaudit/{README.md,LICENSE,docs/install.md} \
        share/mcpaudit/schemas/{report,settings,policy}.schema.json \
        share/{bash-completion/completions/harden,zsh/site-functions/_harden} \
        share/fish/vendor_completions.d/harden.fish; do
        [ -s "opt/$file" ] || fail "there is no $file"
    done
    expect_text opt/lib/systemd/system/mcpaudit.service 'ExecStart=/opt/bin/mcpaudit '
    for page in opt/share/man/man1/*; do
        groff -man -ww -Tascii -P-cbou -rLL=500n "$page" >"${page##*/}" 2>warnings
        expect_equal "$(cat warnings)" "" "groff on $page"
    done
    expect_text harden-wrap.1 'harden-wrap - put each local server of a client config into a sandbox'
    expect_equal "$(comm -23 <(mcpaudit --help | tr -s ' :' '\n' | sort -u) \
        <(tr -s ' :' '\n' <mcpaudit.1 | sort -u) | xargs)" Usage "words that the page lacks"
}

# expect_completions COMPLETER: it prints what a shell offers for a line.
expect_completions() {
    expect_equal "$("$1" 'mcpaudit --fai')" --fail-on
    expect_equal "$("$1" 'mcpaudit -f sa')" sarif
    expect_equal "$("$1" 'harden mi')" minimize
    expect_equal "$("$1" 'harden egress --exc')" --except
    expect_equal "$("$1" 'harden verify --exc')" ''
    expect_equal "$("$1" 'harden-run --entr')" --entrypoint
    expect_equal "$("$1" 'harden-proxy --li')" --listen
}

bash_offers() {
    read -ra COMP_WORDS <<<"$1"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    # shellcheck source=/dev/null
    . "$BUILD/manuals/bash/${COMP_WORDS[0]}"
    "$(complete -p "${COMP_WORDS[0]}" | awk '{print $(NF - 1)}')" "${COMP_WORDS[0]}" \
        "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

fish_offers() {
    fish --no-config -c "source $BUILD/manuals/fish/${1%% *}.fish; complete -C '$1'" | cut -f 1
}

# zsh completes only at a terminal. This types the line and a tab, and prints the last word if it grew.
zsh_offers() {
    cat >.zshrc <<END
fpath=($BUILD/manuals/zsh \$fpath)
autoload compinit && compinit -u
finish() { print -r -- \${\${(z)BUFFER}[-1]} >word; exit }
zle -N finish && bindkey '^B' finish
zle-line-init() { print ready }
zle -N zle-line-init
END
    # shellcheck disable=SC2016
    ZDOTDIR=$PWD TERM=xterm timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -di
        zpty -r shell seen "*ready*"; zpty -wn shell "$1"; zpty -r shell >/dev/null' - "$1"$'\t\002'
    grep -vxF -- "${1##* }" word || true
}

test_bash_completes() {
    expect_completions bash_offers
}

test_fish_and_zsh_complete() {
    slow
    expect_completions fish_offers
    expect_completions zsh_offers
}

test_the_release_workflow_passes_actionlint() {
    command -v actionlint >/dev/null || skip "needs actionlint, or micromamba for ci/test to get it"
    actionlint "$ROOT"/.github/workflows/*.yml
}

test_lintian_accepts_the_package() {
    needs_release
    lintian --allow-root --fail-on error,warning "$RELEASE"/dist/*.deb
}

test_the_tarballs_programs_run_with_no_other_file() {
    needs_release
    (cd "$RELEASE/dist" && sha256sum --check SHA256SUMS)
    tar -xf "$RELEASE"/dist/*.tar.gz --strip-components 1
    for program in harden-run mcpaudit-collect; do
        chroot . "/bin/$program" --version | grep "^$program [0-9]"
    done
}

# add_dependencies ROOT: this machine's libraries from the packages that the .deb depends on.
add_dependencies() {
    dpkg-deb -f "$RELEASE"/dist/*.deb Depends | sed 's/([^)]*)//g; s/[,|]/ /g' |
        xargs apt-cache depends --recurse --installed --important | grep '^[a-z]' |
        { xargs dpkg-query -L 2>/dev/null || true; } | grep -E '^(/usr)?/lib(64|/[^/]+)?/[^/]+\.so[.0-9]*$' |
        sort -u | xargs cp -L --parents -t "$1"
}

# audits_and_hardens PROGRAMS: in ./root, which has neither the checkout nor any other library.
audits_and_hardens() {
    local inside=(bwrap --bind root / --bind /proc /proc --ro-bind /sys /sys --dev /dev
        --bind /run /run --tmpfs /tmp --cap-add ALL --setenv PATH "$1")
    add_dependencies root
    start_docker
    trap stop_engines EXIT
    make_agent_image
    start_agent --cap-add SYS_ADMIN
    capture "${inside[@]}" mcpaudit -f json agent
    expect_status 1
    expect fail caps.not-dropped
    capture "${inside[@]}" harden container agent
    expect_status 0
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1"
    capture "${inside[@]}" mcpaudit -f json agent image:agent
    expect pass caps.not-dropped
    expect_equal "$(jq -c '[(.targets | length), .errors]' report)" '[2,[]]'
}

test_it_works_from_the_package() {
    needs_release
    dpkg-deb -x "$RELEASE"/dist/*.deb root
    expect_text root/usr/lib/systemd/system/mcpaudit.service 'ExecStart=/usr/bin/mcpaudit '
    audits_and_hardens /usr/bin
}

test_it_works_from_cmake_install() {
    needs_release
    DESTDIR=$PWD/root cmake --install "$RELEASE" --prefix /usr/local >/dev/null
    audits_and_hardens /usr/local/bin
}

run_tests "$@"
