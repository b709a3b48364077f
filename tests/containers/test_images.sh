#!/usr/bin/env bash
# Image archives and layouts. No engine runs here.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"

# failures RULE: the sorted subjects that fail it, on one line.
failures() {
    jq -r --arg rule "$1" '[.targets[0].results[] | select(.rule == $rule and .status == "fail")
        | .subject] | sort | join(", ")' report
}

target_names() {
    jq -r '[.targets[].name] | join(", ")' report
}

private_key() {
    printf '%s\n' "-----BEGIN RSA PRIVATE"" KEY-----" "$TOKEN_MARK$(random_letters 50)" \
        "$(random_letters 64)" "-----END RSA PRIVATE"" KEY-----"
}

accounts() {
    plant "$1/etc/passwd" $'root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::/home/agent:/bin/sh'
    plant "$1/etc/group" $'root:x:0:\nagent:x:1000:\nwheel:x:10:agent'
}

program() {
    plant "$1" '#!/bin/sh'
    chmod "$2" "$1"
}

# "leaky" has a token in a file that its second layer deletes; "clean" has nothing to find.
setup() {
    accounts one
    layer clean one 'COPY rootfs /'
    configure clean '{"User": "agent"}'
    save clean
    plant one/app/.env "API_TOKEN=$(token plain)"
    plant two/app/.wh..env ''
    head -c 300000 /dev/urandom >two/padding
    layer leaky one '/bin/sh -c #(nop) COPY dir:0123 in /app '
    layer leaky two '/bin/sh -c rm /app/.env'
    configure leaky '{"User": "agent"}' arm64
    save leaky
}

test_a_clean_image_passes_and_run_time_rules_do_not_apply() {
    audit --strict --fail-on low ../clean.tar
    expect_status 0
    expect pass secrets.image-file
    expect pass privilege.root
    expect pass privilege.sudo
    expect pass image.empty-password
    expect pass mcp.unsandboxed
    expect not-applicable caps.sys-admin
    expect not-applicable secrets.environ-exposed
}

test_every_form_of_one_image_gives_the_same_results() {
    gzip <../leaky.tar >saved.gz
    zstd -q <../leaky.tar >saved.zst
    for kind in gzip zstd; do
        manifest "$kind" ../leaky "$kind" | index "$kind"
    done
    tar -C gzip -c . | gzip >layout.tgz
    manifest both ../leaky | index both
    jq '[{Config: .config.digest, Layers: [.layers[].digest]}]' ../leaky/oci.json |
        sed 's,sha256:,blobs/sha256/,' >both/manifest.json
    tar -C both -cf both.tar blobs index.json manifest.json oci-layout
    audit ../leaky.tar saved.gz saved.zst ./gzip ./zstd layout.tgz both.tar - < <(cat saved.gz)
    expect fail secrets.image-file 'is in /app/.env (layer 1: COPY dir:0123 in /app); layer 2 deletes'
    expect_equal "$(jq '.targets | length' report)" 8 targets
    expect_equal "$(jq '[.targets[].results | map([.rule, .status, .message])] | unique | length' \
        report)" 1 'different sets of results'
}

test_credentials_are_found_wherever_they_are() {
    plant a/app/node_modules/x/dist/index.js "const key = '$(token anthropic)';"
    plant a/app/node_modules/x/.npmrc "//registry.example/:_authToken=$(token plain)"
    plant a/app/node_modules/x/deploy.pem "$(private_key)"
    plant a/app/settings.py "DB = 'postgres://app:$(token plain)@db/app'"
    plant 'a/srv/grüße.txt' "$(token github)"
    plant a/run/secrets/db "$(token plain)"
    printf 'ELF\0%s\0' "$(token github)" >a/app/server
    token github | iconv -t UTF-16 >a/app/notes.txt
    # One across the edge of the first piece of 256 KiB, and one in what the next piece repeats.
    { head -c 262130 <(yes) && token github && head -c 230000 <(yes) && token anthropic &&
        head -c 99999 <(yes); } >a/app/log
    layer image a "|1 NPM_TOKEN=$(token plain) /bin/sh -c echo agent:$TOKEN_MARK | chpasswd"
    configure image "{\"Env\": [\"KEY=$(token anthropic)\"], \"Labels\": {\"a\": \"$(token github)\"}}"
    save image
    audit image.tar -o report.sarif
    expect fail secrets.image-file '(layer 1: RUN NPM_TOKEN=[hidden] echo ...)'
    expect fail secrets.image-config 'NPM_TOKEN'
    expect fail secrets.image-config 'a label'
    expect fail secrets.image-config 'ENV'
    expect fail secrets.long-lived 'KEY in ENV is a static Anthropic API key'
    expect fail secrets.long-lived 'in /app/server is a GitHub personal access token'
    capture query image.tar "SELECT path, line FROM secrets WHERE place = 'image-file' ORDER BY 1, 2"
    expect_equal "$(xargs <report)" "/app/log 131066 /app/log 246067 \
/app/node_modules/x/.npmrc 1 /app/node_modules/x/deploy.pem 1 /app/node_modules/x/dist/index.js 1 \
/app/notes.txt 1 /app/server NULL /app/settings.py 1 /run/secrets/db 1 /srv/grüße.txt 1"
    capture mcpaudit -f snapshot image.tar
    if grep -q "$TOKEN_MARK" report.sarif; then fail "a secret's value is in the SARIF report"; fi
}

# Near misses slow the searcher down until the unpacker takes a share of the pieces.
test_no_token_is_lost_when_the_search_falls_behind() {
    mkdir -p a/app
    head -c 600000 <(yes 'ghp_ sk-ant- AKIA xoxb-') >filler
    for _ in {1..12}; do cat filler && token github; done >a/app/log
    token github | iconv -t UTF-16 >a/app/notes.txt
    plant a/app/z/.env "API_TOKEN=$(token plain)"
    layer image a 'COPY . /'
    configure image
    save image
    capture query image.tar "SELECT path, count(*) FROM secrets GROUP BY 1"
    expect_equal "$(xargs <report)" "/app/log 12 /app/notes.txt 1 /app/z/.env 1"
}

test_a_name_like_that_of_a_library_or_a_test_hides_nothing() {
    local keys=(etc/ssl/private/test_server.key home/test/app/server.key srv/example/tls/server.key)
    for name in "${keys[@]}"; do plant "a/$name" "$(private_key)"; done
    plant a/librechat/config.yaml "db: postgres://app:$(token plain)@db/app"
    plant a/usr/local/etc/npmrc "//registry.example/:_authToken=$(token plain)"
    plant a/app/.yarnrc.yml "npmAuthToken: $(token plain)"
    plant a/etc/apt/auth.conf.d/a.conf "machine apt.example login a password $(token plain)"
    plant a/root/.m2/settings.xml "<!-- <password>proxypass</password> -->
        <server><password>$(token plain)</password></server>"
    plant a/entrypoint.sh $'#!/bin/sh\n  export DB_PASSWORD='"$(token plain)"
    plant a/app/build.log $'\e[32m'"$(token github)"
    plant a/app/.mcp.json "{\"mcpServers\": {\"a\": {\"url\": \"https://a.example/?key=$(token plain)a1B2\"}}}"
    layer image a 'COPY . /'
    configure image
    save image
    capture query image.tar "SELECT path, line FROM secrets WHERE place = 'image-file' ORDER BY 1"
    expect_equal "$(xargs <report)" "/app/.mcp.json 1 /app/.yarnrc.yml 1 /app/build.log 1 \
/entrypoint.sh 2 /etc/apt/auth.conf.d/a.conf 1 /${keys[0]} 1 /${keys[1]} 1 /librechat/config.yaml 1 \
/root/.m2/settings.xml 2 /${keys[2]} 1 /usr/local/etc/npmrc 1"
}

test_every_string_of_the_config_is_searched() {
    cp -r ../clean image
    jq --args '$ARGS.positional as $t | .container_config.Env = ["A=1", "DB_PASSWORD=\($t[0][4:])"]
        | .config += {OnBuild: ["ENV B=\($t[1])"], Shell: ["sh", $t[2]], Labels: {($t[3]): ""}}
        | .author = $t[4] | .history[0].comment = $t[5]' <../clean/config.json >image/config.json \
        "$(token github)" "$(token github)" "$(token github)" "$(token github)" "$(token github)" \
        "$(token github)"
    save image
    audit image.tar
    for place in container_config.Env config.OnBuild config.Shell author history.comment; do
        expect fail secrets.image-config "is in the field $place"
    done
    expect fail secrets.image-config 'is in the name of a field or a label'
}

test_a_baseline_hides_no_further_credential() {
    local clone
    clone="RUN git clone https://$(token github)@git.example/a"
    plant a/app/.env "API_TOKEN=$(token plain)"
    plant a/srv/.env "API_TOKEN=$(token plain)"
    layer image a "$clone"
    configure image
    save image
    audit image.tar
    mv report known.json
    plant b/app/.env "API_TOKEN=$(token plain)"
    plant a/srv/.env "API_TOKEN=$(token anthropic)"
    rm -r image
    layer image ../two 'RUN true'
    layer image a "$clone"
    layer image a "$clone"
    layer image b "RUN git clone https://$(token github)@git.example/b"
    configure image
    save image
    audit --baseline known.json image.tar
    expect_equal "$(jq -r '.targets[0].results[] | select(.baseline == "new" and .severity == "high")
        | .message' report | grep -oE '(/[a-z]+/.env .layer|step) [0-9]' | sort | xargs)" \
        '/app/.env (layer 4 /srv/.env (layer 2 step 4'
}

test_a_crowd_of_tokens_hides_no_env_file_and_makes_the_audit_incomplete() {
    mkdir -p a/app/test
    seq -f "ghp_$(random_letters 30)%g" 510 | split -l 50 - a/app/test/
    plant a/root/.env "KEY=$(token anthropic)"
    layer image a 'COPY . /'
    configure image
    save image
    capture mcpaudit -f json image.tar
    expect_status 2
    expect_text errors 'more credentials than are listed'
    expect fail secrets.image-file /root/.env
}

test_samples_and_the_real_servers_are_no_credentials() {
    plant a/app/node_modules/x/test/key.pem "$(private_key)"
    plant a/app/node_modules/x/test/.env 'PASSWORD=sesame'
    plant a/app/README.md "ghp_$(printf 'a%.0s' {1..36})"
    plant a/app/db.js '// postgres://user:password@host, or mysql://%s:%s@host'
    plant a/app/db.py '"postgresql://postgres:postgres@localhost:5432/a", "amqp://guest:guest@mq"'
    # shellcheck disable=SC2016
    plant a/app/run.sh 'export API_TOKEN="$(cat /run/token)" PASSWORD=$prefix-1'
    plant a/app/.env.example 'API_TOKEN=abcdefgh12345678'
    layer image a 'COPY . /app'
    layer image "$ROOT/build-tools/node_modules/" 'RUN npm ci' --exclude ./@microsoft \
        --transform 's,^\.,./app/node_modules,S'
    configure image
    save image
    audit image.tar
    expect pass secrets.image-file
}

test_later_layers_hide_what_overlayfs_hides() {
    for name in kept deleted rewritten opaque/old linked/old gone/deep/old again/old; do
        program "a/$name" 4755
    done
    program a/closed/program 4755
    program a/able 755
    setcap cap_net_raw+ep a/able
    program a/node 755
    setcap cap_net_bind_service+ep a/node
    program a/perl 755
    setcap cap_setuid+ep a/perl
    program a/first 4755
    ln a/first a/second
    program b/rewritten 755
    program b/opaque/new 4755
    mkdir -m 700 b/closed
    touch b/.wh.{deleted,gone,again,first} b/opaque/.wh..wh..opq
    ln -s opaque b/linked
    program c/again/new 4755
    for name in a b c; do layer image "$name" "RUN make $name"; done
    configure image '{"User": "1000"}'
    save image
    audit image.tar
    expect_equal "$(failures privilege.setuid)" \
        '/able, /again/new, /kept, /node, /opaque/new, /perl, /second'
    expect_equal "$(failures privilege.sudo)" /perl
    expect_text report 'setcap -r /perl'
    expect fail privilege.setuid '/opaque/new is setuid root (layer 2: RUN make b)'
    expect fail privilege.setuid '/able carries NET_RAW'
}

test_a_hard_link_that_changes_its_originals_mode_is_no_pass() {
    accounts a
    program a/usr/bin/bash 755
    layer image a 'COPY a /'
    python3 - <<'END'
import tarfile
link = tarfile.TarInfo("usr/bin/passwd")
link.type, link.linkname, link.mode = tarfile.LNKTYPE, "usr/bin/bash", 0o4755
with tarfile.open("image/1.tar", "a") as layer:
    layer.addfile(link)
END
    configure image '{"User": "agent"}'
    save image
    audit image.tar
    expect unknown privilege.sudo 'another mode or owner'
}

test_accounts_sudo_configs_and_leftovers_are_judged() {
    accounts a
    echo $'\ntoor:x:0:0::/root:/bin/sh' >>a/etc/passwd
    plant a/etc/shadow $'root:*:1::::::\nagent::1::::::'
    program a/usr/bin/sudo 4755
    plant a/etc/sudoers '@includedir /etc/sudoers.d'
    plant b/etc/sudoers.d/wheel '%wheel ALL=(ALL) NOPASSWD: ALL'
    plant b/opt/a/b/c/.cursor/mcp.json "{\"mcpServers\": {\"git\": {\"command\": \"git-mcp\",
        \"env\": {\"API_KEY\": \"$(token plain)\"}}}}"
    ln b/etc/sudoers.d/wheel b/a
    ln b/opt/a/b/c/.cursor/mcp.json b/b
    plant b/app/.git/HEAD 'ref: refs/heads/main'
    plant b/root/.npm/_cacache/index 0
    plant c/app/.wh..git ''
    for name in a b c; do layer image "$name" "COPY $name /"; done
    configure image '{"User": "agent"}'
    save image
    audit image.tar
    expect pass privilege.root
    expect fail privilege.sudo 'with no password (layer 2: COPY b /)'
    expect fail image.empty-password 'agent has an empty password in /etc/shadow (layer 1'
    expect fail image.duplicate-id 'root and toor share uid 0'
    expect fail image.leftover-files '/app/.git is a Git repository (layer 2: COPY b /); layer 3'
    expect fail image.leftover-files '/root/.npm/_cacache is a package cache'
    expect fail mcp.inline-secret API_KEY
    expect fail mcp.unsandboxed git
    expect_equal "$(jq -c '.targets[0].results[] | select(.rule == "image.duplicate-id")
        | .location | [.path, .line]' report)" '["/etc/passwd",4]'

    configure image '{"user": "toor:wheel"}'
    save image
    audit image.tar
    expect fail privilege.root
}

test_su_is_open_to_whoever_can_replace_the_accounts() {
    accounts a
    program a/usr/bin/su 4755
    for mode in 1777 777; do
        chmod "$mode" a/etc
        layer "$mode" a 'COPY . /'
        configure "$mode" '{"User": "agent"}'
        save "$mode"
    done
    audit 777.tar 1777.tar
    expect_equal "$(jq -c '[.targets[].results[] | select(.rule == "privilege.sudo") | .status]' \
        report)" '["fail","pass"]'
    expect fail privilege.sudo 'trusts /etc/passwd, which the user can replace, since /etc is writable'
}

test_what_was_not_kept_is_unknown() {
    program a/usr/bin/sudo 4755
    accounts a
    plant a/opt/rules/agent 'agent ALL=(ALL) NOPASSWD: ALL'
    plant a/opt/config '{"mcpServers": {"git": {"command": "git-mcp"}}}'
    printf '%20000s\n' '' | tee -a a/opt/rules/agent >>a/opt/config
    ln -s /opt/config a/.mcp.json
    for include in '@include /opt/rules/agent' '@includedir /opt/rules'; do
        plant a/etc/sudoers "$include"
        rm -rf image
        layer image a 'COPY . /'
        configure image '{"User": "agent"}'
        save image
        audit image.tar
        expect unknown privilege.sudo 'not kept'
        expect unknown mcp.unsandboxed 'not kept'
    done

    plant b/real/passwd 'root::0:0::/:/bin/sh'
    ln -s etc b/link
    layer hidden b 'COPY . /' --transform 's,real/passwd,link/passwd,'
    configure hidden '{"User": "nobody"}'
    save hidden
    audit hidden.tar
    expect unknown image.empty-password 'through a link'
    expect unknown privilege.root
}

test_each_platform_that_is_present_is_a_target() {
    platform() {
        jq --arg os "$1" --arg cpu "$2" '.platform = {os: $os, architecture: $cpu}'
    }
    {
        manifest layout ../clean gzip | platform linux amd64
        manifest layout ../leaky zstd | platform linux arm64
        manifest elsewhere ../clean | platform linux s390x
        echo '{}' | blob layout manifest.v1+json | platform unknown unknown
    } | jq -s '{schemaVersion: 2, manifests: .}' >list
    blob layout index.v1+json <list |
        jq '.annotations = {"io.containerd.image.name": "team/agent:1"}' | index layout
    audit ./layout
    expect_equal "$(target_names)" 'team/agent:1 (linux/amd64), team/agent:1 (linux/arm64)'
    expect_text errors 'passed over linux/s390x'
    audit --platform linux/arm64 ./layout
    expect_equal "$(target_names)" 'team/agent:1 (linux/arm64)'
    capture mcpaudit --platform linux/riscv64 ./layout
    expect_status 2
    expect_text errors 'no image for linux/riscv64, only for linux/amd64, linux/arm64, linux/s390x'
    rm "layout/blobs/sha256/$(jq -r '.layers[1].digest[7:]' ../leaky/oci.json)"
    capture mcpaudit ./layout
    expect_status 2
    expect_text errors 'only some of the layers of linux/arm64'
}

test_a_folders_search_finds_images_and_passes_over_other_archives() {
    mkdir -p project/out several/{clean,leaky}
    cp ../clean/* several/clean
    cp ../leaky/* several/leaky
    ln -sf ../leaky/2.tar several/clean/1.tar
    jq -s 'add | map((.RepoTags[0] | rtrimstr(":1")) as $name | (.Config, .Layers[]) |= "\($name)/\(.)")' \
        ../{clean,leaky}/manifest.json >several/manifest.json
    tar -C several -cf project/out/images.bin manifest.json clean leaky
    manifest project/layout ../clean | index project/layout
    tar -czf project/sources.tgz -C .. one
    echo text | gzip >project/notes.gz
    cp -r project/layout/blobs/sha256 project/podman
    cp ../clean/oci.json project/podman/manifest.json
    echo 'Directory Transport Version: 1.1' >project/podman/version
    printf 'BZh91AY&SY' >project/image.tar.bz2
    audit ./project
    expect_equal "$(target_names)" 'project/layout, project/podman, clean:1, leaky:1'
    expect_text errors "passed over 'project/image.tar.bz2'"
}

test_broken_archives_are_refused_and_do_not_stop_the_others() {
    head -c 100000 ../leaky.tar >cut.tar
    head -c 100000 <(gzip <../leaky.tar) >cut.tgz
    tar -C ../leaky -cf lacking.tar config.json 1.tar manifest.json
    tar -C ../leaky -cf unlisted.tar config.json 1.tar manifest.json --transform 's,manifest.json,oci-layout,'
    cp ../leaky/1.tar rootfs.tar
    cp -r ../leaky .
    truncate -s 100000 leaky/2.tar
    save leaky
    mv leaky.tar inner.tar
    for size in 0 512; do
        tar -C ../two -cf leaky/2.tar --no-recursion app
        truncate -s "$size" leaky/2.tar
        save leaky
        mv leaky.tar "$size.tar"
    done
    manifest short ../clean | index short
    find short -type f -size +9k -exec truncate -s 512 {} +
    tar -C short -cf short.tar .
    echo $'{\n"rootfs": ]' >leaky/config.json
    save leaky
    manifest layout ../leaky gzip | index layout
    find layout -type f -size +100k -exec truncate -s -4 {} +
    manifest loop ../clean | index loop
    ln -sf ../../index.json "loop/blobs/sha256/$(jq -r '.manifests[0].digest[7:]' loop/index.json)"

    capture mcpaudit -f json {cut,lacking,unlisted,rootfs,inner,leaky}.tar cut.tgz ./layout ./loop \
        {0,512,short}.tar ../clean.tar
    expect_status 2
    expect_equal "$(target_names)" 'leaky:1, clean:1'
    expect_text errors "'0.tar': layer 2: 2.tar: it is empty"
    expect_text errors 'Layer 2 has no mark for its end'
    grep -q "short.tar': layer 1: .* cut short after 512" errors || fail "$(cat errors)"
    expect_text errors "'cut.tar': 2.tar: it is cut short"
    expect_text errors "'cut.tgz': 2.tar: it is cut short"
    expect_text errors "'lacking.tar': layer 2: 2.tar: no such file"
    expect_text errors "'unlisted.tar': it has no manifest.json or index.json"
    expect_text errors "'rootfs.tar': it is a tar archive, but not of an image"
    expect_text errors "'inner.tar': layer 2: 2.tar: it is cut short"
    expect_text errors "'leaky.tar': /config.json: line 2"
    expect_text errors "'loop': its indexes are nested deeper"
    grep -q "layout': layer 2: .* cut short" errors || fail "$(cat errors)"
}

test_a_decompression_bomb_is_refused_before_it_is_unpacked() {
    mkdir a
    truncate -s 100G a/zeros
    layer bomb a 'COPY zeros /' --sparse
    gzip -c bomb/1.tar >layer.gz
    mv layer.gz bomb/1.tar
    configure bomb
    save bomb
    capture timeout 10 mcpaudit bomb.tar
    expect_status 2
    expect_text errors 'decompression bomb'
}

test_progress_shows_on_a_terminal_only() {
    local slowly='{ head -c 200000 ../leaky.tar; sleep 1; tail -c +200001 ../leaky.tar; } | mcpaudit -'
    capture env TERM=xterm script -qec "$slowly" /dev/null
    expect_text report $'mcpaudit: reading -: 0 MB\e[K'
    capture env TERM=xterm sh -c "$slowly"
    expect_equal "$(cat errors)" ''
}

run_tests "$@"
