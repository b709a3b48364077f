#!/usr/bin/env bash
# sudo ci/sealed tests/browser/picture.sh
#
# Makes docs/report.png from an audit of three made-up containers. Needs what ci/test installs and
# builds, and the packages pngquant and fonts-liberation.
# shellcheck source=tests/browser/fleet.sh
. "$(dirname "$0")/fleet.sh"
set -e
trap stop_engines EXIT

start_host
start_agent support-agent
start indexer --user 1000
start web "${HARDENED[@]}" --memory 64m --pids-limit 64 --cpus 1
mcpaudit -o report.html support-agent indexer web >/dev/null || [ $? -eq 1 ]
in_browser picture.cjs report.html full.png
pngquant --nofs --strip --force --output "$ROOT/docs/report.png" 64 full.png
