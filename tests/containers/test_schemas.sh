#!/usr/bin/env bash
# The JSON Schemas of the settings and the policy agree with the manual and with the programs.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

# refused_by SCHEMA FILE...: the names of those that it refuses.
refused_by() {
    /usr/bin/python3 - "$ROOT/docs/$1.schema.json" "${@:2}" <<'END'
import json, sys, jsonschema, yaml
schema = json.load(open(sys.argv[1]))
jsonschema.Draft202012Validator.check_schema(schema)
for path in sys.argv[2:]:
    # A date is text in YAML 1.2.
    document = json.loads(json.dumps(yaml.safe_load(open(path)), default=str))
    if not jsonschema.Draft202012Validator(schema).is_valid(document):
        print(path)
END
}

# agree SCHEMA READER: each line of input is "good" or "bad" and a file's text.
agree() {
    local verdict text number=100 bad=() refused
    while read -r verdict text; do
        number=$((number + 1))
        echo "$text" >"$number.yaml"
        "$2" "$number.yaml" </dev/null
        if [ "$verdict" = bad ]; then
            bad+=("$number.yaml")
            grep -q "$number.yaml: line 1" errors || fail "the program takes $text: $(cat errors)"
        else
            [ "$status" -le 1 ] || fail "the program refuses $text: $(cat errors)"
        fi
    done
    refused=$(refused_by "$1" ./*.yaml)
    expect_equal "$(xargs <<<"${refused//.\//}")" "${bad[*]}" "what the schema refuses"
}

read_settings() {
    capture mcpaudit --config "$1" --query 'SELECT 1' "$ROOT/ci/sample/.mcp.json"
}

read_policy() {
    capture harden-run --explain --policy "$1" --server s -- true
}

# A good policy gets as far as the key, which is not there.
read_routes() {
    capture harden-proxy --policy "$1"
    ! grep -q ABSENT errors || status=0
}

test_the_manuals_examples_fit() {
    local kind keys files refused
    awk '/^```/ { file = $0 == "```yaml" ? ++count ".yaml" : ""; next } file { print >file }' \
        "$ROOT"/README.md "$ROOT"/docs/*.md
    cp "$ROOT/ci/sample/harden.yaml" sample.yaml
    for kind in 'settings fail_on|waivers|ignore|egress|mcp' 'policy servers|checks|profiles|proxy'; do
        read -r kind keys <<<"$kind"
        mapfile -t files < <(grep -lE "^($keys):" ./*.yaml)
        [ "${#files[@]}" -ge 4 ] || fail "only ${#files[@]} examples of the $kind"
        refused=$(refused_by "$kind" "${files[@]}")
        expect_equal "$(xargs -r cat <<<"$refused")" "" "examples that the $kind schema refuses"
    done
}

test_the_settings_schema_agrees_with_mcpaudit() {
    agree settings read_settings <<'END'
good
good {version: 1, fail_on: never, ignore: a/, waivers: , mcp: {runtimes: [a]}}
good egress: {metadata: [], private: 192.0.2.0/24, internet: [], allowed: ["192.0.2.1:443"]}
good waivers: [{rule: "caps.*", target: a, subject: 1, path: b, reason: c, expires: 2099-01-31}]
bad version: 2
bad fail-on: high
bad fail_on: severe
bad ignore: {a: b}
bad waivers: [{rule: caps.net-raw}]
bad waivers: [{rule: caps.net-raw, reason: a, expires: soon}]
bad egress: {public: []}
bad mcp: {runtimes: [[a]]}
END
}

test_the_policy_schema_agrees_with_harden_run() {
    agree policy read_policy <<'END'
good {version: 1, servers: {s: }, checks: , profiles: }
good servers: {s: {read: /usr, write: [], hide: [], egress: [a.example], env: [A], set: {B: 1}, calls: [keyctl]}}
good servers: {s: {backend: auto, accept: [], limits: {memory: 512M, processes: 9, open_files: 99, cpu_seconds: 9}}}
good servers: {s: {sandbox: off, reason: a, checks: [{tool: a, arguments: {b: 1}, expect: c}]}}
good checks: [{name: a, run: [tty], terminal: true, expect: b}]
good {profiles: {p: {extends: node, runs: script, packages: ["npm:a"], read: []}}, servers: {s: {profile: p}}}
bad version: 2
bad server: {}
bad servers: {s: {reads: []}}
bad servers: {s: {read: [""]}}
bad servers: {s: {env: [A=b]}}
bad servers: {s: {backend: chroot}}
bad servers: {s: {sandbox: off}}
bad servers: {s: {limits: {memory: 512}}}
bad servers: {s: {limits: {processes: 0}}}
bad servers: {s: {checks: [{expect: a}]}}
bad servers: {s: {secrets: {A: {}}}}
bad servers: {s: {secrets: {A: {hosts: a.example, value: b}}}}
bad servers: {s: {secrets: {A: {hosts: a.example, env: B, file: /c}}}}
bad servers: {s: {secrets: {A: {hosts: a.example, command: [b]}}}}
bad checks: [{name: a, run: tty}]
bad {profiles: {p: {packages: [a]}}, servers: {s: {profile: p}}}
bad {profiles: {p: {backend: auto}}, servers: {s: {profile: p}}}
END
}

test_the_policy_schema_agrees_with_harden_proxy() {
    agree policy read_routes <<'END'
good proxy: {routes: {a: {url: "https://a.example", header: b, prefix: c, secret: {env: ABSENT}}}}
bad proxy: {listen: "127.0.0.1:8787"}
bad proxy: {routes: {a: {url: a.example, header: b, secret: {env: C}}}}
bad proxy: {routes: {a: {url: "https://a.example", secret: {env: C}}}}
bad proxy: {routes: {a: {url: "https://a.example", header: b, secret: {}}}}
END
}

run_tests "$@"
