#!/usr/bin/env bash
# The measurements of `ci/bench merge`.
# shellcheck source=tests/containers/fleet_data.sh
. "$(dirname "$0")/containers/fleet_data.sh"
set -e

# measure SNAPSHOTS WORKLOADS: they arrive on standard input, from 100 nodes.
measure() {
    pod @WORKLOAD@ @POD@ @NODE@ "$AS_ROOT | $ONLINE" | awk -F @ -v count="$1" -v workloads="$2" '{
        for (i = 0; i < count; i++) {
            name["WORKLOAD"] = "w" i % workloads; name["POD"] = "p" i; name["NODE"] = "n" i % 100
            for (part = 1; part <= NF; part++) printf "%s", $part in name ? name[$part] : $part
        }
    }' | /usr/bin/time -o usage -f '%U %S %M' mcpaudit --merge --fail-on never -f json - | wc -c >size
    awk -v what="$1 snapshots of $2 workloads" -v size="$(cat size)" '{
        printf "%s: %.1f s of CPU, %d MB of memory, a report of %d MB\n", what, $1 + $2,
            $3 * 1024 / 1e6, size / 1e6 }' usage
}

measure 2000 2000
measure 10000 1000
measure 10000 10000
