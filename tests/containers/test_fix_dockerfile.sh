#!/bin/bash
# --fix on Dockerfiles, as text. test_fix_image.sh builds and runs what it writes.
# shellcheck disable=SC2016 source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

export XDG_STATE_HOME=$WORK/state
LAUNCHED='ENTRYPOINT ["/usr/local/bin/harden-run", "--entrypoint", "--"'

# fix OPTION [FILE]
fix() {
    capture mcpaudit "$1" "${2:-Dockerfile}"
    [ "$status" -le 1 ] || fail "status $status: $(cat errors)"
    cat report errors | tr -s ' \n' ' ' >said
}

# expect_lines PATTERN LINE...: just these lines of the Dockerfile match.
expect_lines() {
    expect_equal "$(grep -E "$1" Dockerfile)" "$(printf '%s\n' "${@:2}")"
}

expect_settled() {
    cp Dockerfile once
    fix --fix=all
    cmp once Dockerfile || fail "a second run changed it: $(diff once Dockerfile)"
}

kept() {
    cat "$(grep -o "$XDG_STATE_HOME/[^ ]*/$1" said | head -n 1)"
}

test_plain_fix_leaves_what_is_risky_and_all_settles_the_audit() {
    cat >Dockerfile <<'EOF'
FROM debian:12
RUN useradd app && echo 'app ALL=(ALL) NOPASSWD:ALL' >>/etc/sudoers
CMD ["agent"]
EOF
    cp Dockerfile before
    fix --fix
    expect_text Dockerfile 'chmod ug-s'
    expect_lines '^(USER|ENTRYPOINT)|s/NOPASSWD'
    expect_text said 'whatever calls sudo'
    audit Dockerfile
    expect fail privilege.sudo
    harden undo ./Dockerfile >/dev/null
    cmp before Dockerfile

    echo 'RUN chmod u+s /bin/bash && setcap cap_net_raw+ep /bin/tool' >>Dockerfile
    fix --fix=all
    expect_lines '^(USER|ENTRYPOINT|CMD)' 'CMD ["agent"]' 'USER 0:0' 'USER 1000:1000' "$LAUNCHED]"
    cmp harden-run "$BUILD/bin/harden-run"
    audit Dockerfile
    expect pass privilege.root
    expect not-applicable privilege.sudo
    expect not-applicable privilege.setuid
    expect_settled
}

test_a_find_that_names_sudo_excuses_no_other_setuid_program() {
    printf '%s\n' 'FROM debian:12' 'RUN chmod u+s /bin/bash' \
        "RUN find / -name 'sudo*' -exec chmod u-s {} +" >Dockerfile
    audit Dockerfile
    expect fail privilege.setuid /bin/bash
}

test_the_command_is_kept_in_every_form() {
    printf '%s\n' 'FROM custom AS a' 'ENTRYPOINT ["init", "--"]' 'CMD serve "$PORT"' 'FROM a' \
        'USER app' >Dockerfile
    fix --fix=all
    expect_lines '^(USER|ENTRYPOINT|CMD)' 'ENTRYPOINT ["init", "--"]' 'CMD serve "$PORT"' \
        'USER app' 'USER 0:0' 'USER app' "$LAUNCHED"', "init", "--"]' \
        'CMD ["/bin/sh", "-c", "serve \"$PORT\""]'

    printf '%s\n' 'FROM custom' 'SHELL ["bash", "-c"]' "ENTRYPOINT exec \\" ' agent' >Dockerfile
    fix --fix=all
    expect_lines '^(ENTRYPOINT|CMD| agent)' "$LAUNCHED"', "bash", "-c", "exec  agent"]'

    printf '%s\n' 'FROM node:22' 'CMD ["index.js"]' >Dockerfile
    fix --fix=all
    expect_lines '^ENTRYPOINT' "$LAUNCHED"', "docker-entrypoint.sh"]'
}

test_an_unseen_entrypoint_is_not_replaced() {
    printf '%s\n' 'FROM postgres:16' 'CMD ["postgres"]' >Dockerfile
    fix --fix=all
    expect_lines '^(ENTRYPOINT|COPY)' 'COPY harden-run /usr/local/bin/harden-run'
    expect_text said 'does not show the ENTRYPOINT of the base image postgres:16'
    expect_settled
}

test_a_plain_fix_repeats_no_user_that_could_become_root() {
    printf '%s\n' 'FROM debian:12' 'ARG WHO=app' 'USER $WHO' 'ARG WHO=root' >Dockerfile
    fix --fix
    expect_lines '^(USER|RUN)' 'USER $WHO'
}

test_no_patch_shows_a_value_that_is_written_in_pieces() {
    local first second
    first=$(token plain) second=$(token plain)
    printf '%s\n' 'FROM debian:12' "ENV API_TOKEN=\"$first\\" "$second\"" >Dockerfile
    printf '%s\n' 'services:' '  app:' '    image: app' '    environment:' \
        "      API_SECRET: 'x''$second'" >compose.yaml
    capture mcpaudit --fix=all --dry-run Dockerfile compose.yaml
    expect_text report "API_SECRET: '[hidden]'"
}

test_an_image_with_no_shell_gets_no_run() {
    printf '%s\n' 'FROM golang:1.22 AS build' 'RUN go build' 'FROM gcr.io/distroless/static' \
        'COPY --from=build /app /app' 'ENTRYPOINT ["/app"]' >Dockerfile
    echo '*' >.dockerignore
    fix --fix=all
    expect_lines '^(RUN|USER|ENTRYPOINT)' 'RUN go build' "$LAUNCHED"', "/app"]' 'USER 1000:1000'
    expect_equal "$(cat .dockerignore)" $'*\n!harden-run'
}

test_marks_line_ends_and_the_escape_directive_are_followed() {
    printf '\xef\xbb\xbf# escape=`\r\nFROM alpine:3\r\nENV A=1 `\r\n  GITHUB_TOKEN=%s\r\n%s' \
        "$(token github)" $'RUN <<END\r\nUSER x\r\nEND\r\nCMD ["sh"]' >Dockerfile
    fix --fix=all
    expect_equal "$(head -n 7 Dockerfile)" \
        $'\xef\xbb\xbf# escape=`\r\nFROM alpine:3\r\nENV A=1\r\nRUN <<END\r\nUSER x\r\nEND\r\nCMD ["sh"]\r'
    expect_equal "$(grep -c -v $'\r$' Dockerfile) $(grep -c $'\\\\\r$' Dockerfile)" "0 0"
    expect_settled
}

test_credentials_leave_and_their_values_are_kept() {
    local key npm header
    key=$(token anthropic) npm=$(token plain) header=$(token github)
    cat >Dockerfile <<EOF
FROM debian:12
ARG SHOP_TOKEN=$npm
ENV ANTHROPIC_API_KEY="$key" \\
    MODE=agent
RUN install --token "\$SHOP_TOKEN"
RUN curl -H 'Authorization: Bearer $header' https://example.com/a
COPY . /app
EOF
    mkdir api
    echo "GITHUB_TOKEN=$(token github)" | tee .env >api/.env
    echo 'MODE=plain' >.env.local
    capture mcpaudit --fix=all --dry-run Dockerfile
    fix --fix=all
    local mount='RUN --mount=type=secret,id=%s,required=true,mode=0444 %s\n'
    # shellcheck disable=SC2059
    expect_equal "$(sed -n 2,5p Dockerfile)" "$(
        printf '%s\n' 'ARG SHOP_TOKEN' 'ENV MODE=agent'
        printf "$mount" SHOP_TOKEN \
            'export SHOP_TOKEN="$(cat /run/secrets/SHOP_TOKEN)"; install --token "$SHOP_TOKEN"' \
            Authorization "curl -H 'Authorization: Bearer '\"\$(cat /run/secrets/Authorization)\"'' \
https://example.com/a"
    )"
    expect_equal "$(kept ANTHROPIC_API_KEY) $(kept SHOP_TOKEN) $(kept Authorization)" \
        "$key $npm $header"
    expect_equal "$(cat .dockerignore)" $'.env\napi/.env'
    expect_text said Rotate
    audit Dockerfile
    expect pass secrets.inline
    expect_settled
}

test_a_second_value_of_one_name_does_not_replace_the_first() {
    local first second
    first=$(token github) second=$(token github)
    printf '%s\n' 'FROM scratch' "ENV GITHUB_TOKEN $first" >Dockerfile
    fix --fix=all
    printf '%s\n' 'FROM scratch' "ARG GITHUB_TOKEN=$second" 'ENV GH=${GITHUB_TOKEN}' >Dockerfile
    fix --fix=all
    expect_text said 'docker run -e GH'
    expect_equal "$(kept GITHUB_TOKEN) $(kept GITHUB_TOKEN_2)" "$first $second"
}

test_a_value_is_followed_into_other_variables_and_to_package_managers() {
    printf '%s\n' 'FROM debian:12' "ARG GITHUB_TOKEN=$(token github)" 'ENV GH="$GITHUB_TOKEN"' \
        'RUN true' 'RUN fetch "$GH"' >Dockerfile
    fix --fix=all
    expect_equal "$(grep -o 'export.*' Dockerfile)" \
        'export GH="$(cat /run/secrets/GITHUB_TOKEN)"; fetch "$GH"'

    printf '%s\n' 'FROM debian:12 AS base' "ENV PIP_INDEX_URL=https://ci:$(token plain)@example.com" \
        'FROM debian:12' 'RUN other' 'FROM base' 'RUN pip install ours' >Dockerfile
    fix --fix=all
    expect_equal "$(grep -o 'export.*' Dockerfile)" \
        'export PIP_INDEX_URL="$(cat /run/secrets/PIP_INDEX_URL)"; pip install ours'
}

test_a_value_that_is_a_part_of_another_is_left() {
    local use
    for use in 'ENV REPO=https://x:${GITHUB_TOKEN}@example.com' 'ADD https://$GITHUB_TOKEN@example.com/a /'; do
        printf '%s\n' 'FROM debian:12' "ARG GITHUB_TOKEN=$(token github)" "$use" >Dockerfile
        fix --fix=all
        expect_text said 'line 3 makes it a part of something else'
        expect_text Dockerfile 'ARG GITHUB_TOKEN='
    done
}

test_an_env_file_is_kept_from_docker_and_podman_alike() {
    printf '%s\n' 'FROM debian:12' 'COPY . /app' >Dockerfile
    echo "GITHUB_TOKEN=$(token github)" >.env
    echo node_modules >.containerignore
    fix --fix=all
    expect_equal "$(cat .containerignore .dockerignore)" $'node_modules\n.env\n.env'
}

test_a_credential_that_a_step_stores_is_left_and_still_fails() {
    printf '%s\n' 'FROM debian:12' "ARG GITHUB_TOKEN=$(token github)" \
        'RUN echo "$GITHUB_TOKEN" >/etc/token' >Dockerfile
    fix --fix=all
    expect_text said 'line 3 stores it in the image'
    audit Dockerfile
    expect fail secrets.inline
}

test_what_cannot_be_edited_safely_is_left_alone() {
    printf '%s\n' 'FROM debian:12' "RUN true \\" >Dockerfile
    cp Dockerfile before
    fix --fix=all
    cmp before Dockerfile
    expect_text said 'line 2: the last instruction ends in a'

    printf '%s\n' 'FROM debian:12' 'CMD ["sh"]' >Dockerfile
    echo mine >harden-run
    fix --fix=all
    expect_lines harden-run
    expect_equal "$(cat harden-run)" mine
}

test_the_launcher_goes_into_the_folder_that_the_file_copies_from() {
    mkdir docker
    touch package.json
    printf '%s\n' 'FROM debian:12' 'COPY package.json /' 'CMD ["sh"]' >docker/Dockerfile
    fix --fix=all docker/Dockerfile
    expect_equal "$(find . -name harden-run)" ./harden-run
}

run_tests "$@"
