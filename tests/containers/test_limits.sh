#!/usr/bin/env bash
# Each kind of input, past its limit in docs/limits.md: a clear refusal, in bounded memory and time.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/collecting.sh
. "$ROOT/tests/containers/collecting.sh"

# The sanitizers reserve terabytes of addresses.
PATH=$(dirname "$COLLECTOR"):$PATH
KIB=1024 MIB=$((1024 * KIB)) GIB=$((1024 * MIB))
CAPPED=(timeout 120 prlimit "--as=$GIB" --cpu=30)

# refuses STATUS KIND SIZE TEXT: KIND is one of tests/sizes/inputs.py.
refuses() {
    mkdir "$2" && cd "$2"
    eval "capture ${CAPPED[*]} $(python3 "$ROOT/tests/sizes/inputs.py" "$2" "$3")"
    cat errors report >said
    { [ "$status" -eq "$1" ] && grep -qF -- "$4" said; } ||
        echo "$2: expected $1 and \"$4\", got $status: $(head -c 300 said)" >>../wrong
    cd .. && rm -rf "$2"
}

expect_all_refused() {
    [ ! -e wrong ] || fail "$(cat wrong)"
}

test_config_files_have_limits() {
    refuses 2 compose-bytes $((8 * MIB + 1)) "limit of 8 MiB"
    refuses 2 compose-depth 100000 "limit of 64 levels"
    refuses 2 compose-aliases 60 "limit of 200000 values"
    refuses 2 env-file-variables 20001 "limit of 20000 variables"
    refuses 2 waiver-comments 1001 "limit of 1000 waivers"
    refuses 2 dockerfile-bytes $((256 * KIB)) "256 KiB"
    refuses 2 dockerfile-steps 10001 "more than 10000 instructions"
    refuses 2 dockerfile-stages 1001 "more than 1000 stages"
    refuses 2 kubernetes-pods 2001 "limit of 2000 containers"
    refuses 2 mcp-servers 2001 "limit of 2000 servers"
    refuses 2 mcp-depth 100000 "levels"
    refuses 2 toml-keys 200001 "limit of 200000 values"
    refuses 2 folder-depth 65 "limit of 64"
    refuses 2 ignore-patterns 10001 "limit of 10000 patterns"
    expect_all_refused
}

test_images_and_stored_results_have_limits() {
    refuses 2 image-layers 257 "limit of 256 layers"
    refuses 2 image-depth 121 "120 parts"
    refuses 2 snapshot-bytes $((50 * GIB)) "limit of 64 MiB"
    refuses 2 history-target-bytes $((64 * MIB)) "limit of 64 MiB"
    expect_all_refused
}

test_what_is_merged_has_limits() {
    refuses 2 merged-depth 9 "limit of 8 folders"
    refuses 2 merged-servers 10001 "limit of 10000 servers"
    refuses 2 merged-results 100001 "or 100000 results"
    refuses 2 merged-replica-results 20000000 "limit of 20000000 results"
    expect_all_refused
}

test_settings_and_rules_have_limits() {
    refuses 2 settings-bytes $((50 * GIB)) "limit of 1024 KiB"
    refuses 2 engine-settings-bytes $((50 * GIB)) "limit of 16384 KiB"
    refuses 2 rules 5001 "limit of 5000 rules"
    refuses 2 query-rows 1000000000 "limit of 200000 rows"
    expect_all_refused
}

test_the_other_programs_inputs_have_limits() {
    refuses 2 wrap-bytes $((50 * GIB)) "limit of 16384 KiB"
    refuses 2 wrap-servers 2001 "limit of 2000 servers"
    refuses 2 wrap-variables 1001 "limit of 1000 variables"
    refuses 1 verify-tools 10001 "more than 10000"
    refuses 2 verify-record-bytes $((50 * GIB)) "limit of 65536 KiB"
    refuses 125 policy-bytes $((50 * GIB)) "limit of 1024 KiB"
    refuses 125 policy-hosts 1001 "limit of 1000 entries"
    refuses 125 granted-folders 20001 "after 20000 folders"
    refuses 125 stored-value-bytes $((64 * KIB + 1)) "limit of 64 KiB"
    refuses 125 entrypoint-profile-bytes $((50 * GIB)) "limit of 1024 KiB"
    refuses 2 proxy-policy-bytes $((50 * GIB)) "limit of 1024 KiB"
    expect_all_refused
}

test_the_limits_that_are_costly_to_reach_hold_too() {
    slow
    refuses 2 compose-services 2001 "2000"
    refuses 2 snapshot-targets 2001 "2000"
    refuses 2 history-findings 1000001 "limit of 1000000 findings"
    refuses 2 collector-order-bytes $((50 * GIB)) "limit of 128 MiB"
    expect_all_refused
}

test_the_costly_limits_of_merging_and_images_hold() {
    slow
    refuses 2 merged-files 200001 "limit of 200000 entries"
    refuses 2 merged-target-bytes $((64 * MIB)) "limit of 64 MiB"
    refuses 2 merged-workload-results 100001 "100000 results for one workload"
    refuses 2 image-implied-folders 2500000 "limit of 2500000 files"
    expect_all_refused
}

# Each level shows the one below it twice, which takes far less memory than a million files.
test_a_folder_of_over_a_million_files_is_refused() {
    slow
    mkdir 0
    touch 0/{1..1000}
    for level in {1..10}; do
        mkdir -p "$level"/{a,b}
        for name in a b; do mount --rbind $((level - 1)) "$level/$name"; done
    done
    capture "${CAPPED[@]}" mcpaudit ./10
    umount --lazy {1..10}/{a,b}
    expect_status 2
    expect_text errors "limit of 1000000 files"
}

run_tests "$@"
