# shellcheck shell=bash
# Real MCP servers, from what ci/test installs in build-tools/: the filesystem, everything and
# memory servers from npm, a Python server, and one that speaks only the newest revision.

TOOLS=$ROOT/build-tools
NPM_SERVERS=node_modules/@modelcontextprotocol

# add_python DIRECTORY: /usr/bin/python3, with the mcp package.
add_python() {
    local program library packages prefix=$1/opt/python
    read -r program library packages < <("$TOOLS/python/bin/python" -c 'import os, sys, sysconfig
print(os.path.realpath(sys.executable), *map(sysconfig.get_path, ("stdlib", "purelib")))')
    install -D "$program" "$prefix/bin/python3"
    mkdir -p "$prefix/lib" "$prefix/packages"
    tar -C "${library%/*}" --exclude={site-packages,test,idlelib,ensurepip,'config-*'} \
        -c "${library##*/}" | tar -C "$prefix/lib" -x
    tar -C "$packages" --exclude={pip,setuptools} -c . | tar -C "$prefix/packages" -x
    find "$program" "$library/lib-dynload" "$packages" \( -name '*.so' -o -path "$program" \) \
        -exec ldd {} + 2>/dev/null | awk '$2 == "=>" && $3 ~ /^\// {print $3}' |
        xargs realpath -s | sort -u | xargs cp -Ln -t "$prefix/lib"
    add_libraries "$1" /bin/sh
    printf '%s\n' '#!/bin/sh' 'export PYTHONPATH=/opt/python/packages' \
        'LD_LIBRARY_PATH=/opt/python/lib exec /opt/python/bin/python3 "$@"' >"$1/usr/bin/python3"
    chmod 755 "$1/usr/bin/python3"
}

# copy_servers DIRECTORY: the servers' own files, those of tests/servers among them.
copy_servers() {
    mkdir -p "$1"
    tar -C "$TOOLS" --exclude={@microsoft,'*.map','*.d.*ts'} -c node_modules | tar -C "$1" -x
    cp "$ROOT"/tests/servers/* "$1"
}

# add_servers DIRECTORY: node, python3, and the servers in /opt/servers.
add_servers() {
    install -D "$(command -v node)" "$1/usr/bin/node"
    add_libraries "$1" "$1/usr/bin/node"
    [ ! -d /usr/share/nodejs ] || tar -C / -c usr/share/nodejs | tar -C "$1" -x
    add_python "$1"
    copy_servers "$1/opt/servers"
}

# servers_config SERVERS_FOLDER DATA_FOLDER [PYTHON]: a Claude Code config with all five.
servers_config() {
    jq -n --arg at "$1" --arg npm "$1/$NPM_SERVERS" --arg data "$2" --arg python "${3:-python3}" '{
        mcpServers: {
            filesystem: {command: "node", args: ["\($npm)/server-filesystem/dist/index.js", $data]},
            everything: {command: "node", args: ["\($npm)/server-everything/dist/index.js"]},
            memory: {command: "node", args: ["\($npm)/server-memory/dist/index.js"],
                     env: {MEMORY_FILE_PATH: "\($data)/memory.jsonl"}},
            python: {command: $python, args: ["\($at)/adder.py"]},
            newest: {command: "node", args: ["\($at)/newest.mjs"]}}}'
}

# servers_policy DATA_FOLDER: real calls to all five, file operations, and a terminal.
servers_policy() {
    cat <<END
version: 1
servers:
  filesystem:
    checks:
      - {tool: write_file, arguments: {path: $1/note.txt, content: written by a tool}}
      - {tool: read_text_file, arguments: {path: $1/note.txt}, expect: written by a tool}
  everything:
    checks: [{tool: get-sum, arguments: {a: 2, b: 40}, expect: "42"}]
  memory:
    checks:
      - tool: create_entities
        arguments: {entities: [{name: Ada, entityType: person, observations: []}]}
      - {tool: read_graph, expect: Ada}
  python:
    checks: [{tool: add, arguments: {a: 20, b: 3}, expect: "23"}]
  newest:
    checks: [{tool: greet, arguments: {name: Zoë}, expect: "Hello, Zoë"}]
checks:
  - {name: files, run: [sh, -c, "cd $1 && mkdir d && echo x >d/f && mv d/f d/g && rm -r d"]}
  - {name: terminal, run: [tty], terminal: true, expect: /dev/pts/}
END
}

# make_servers_image: the image "servers", from $WORK/servers, with a config of the five in
# /home/agent/.mcp.json. They keep their data in /home/agent too. Run it with $WITH_SERVERS, which
# mounts the 250 MB that would take seconds to import.
make_servers_image() {
    make_rootfs "$WORK/servers" && add_servers "$WORK/servers" &&
        servers_config /opt/servers /home/agent >"$WORK/servers/home/agent/.mcp.json" &&
        tar -C "$WORK/servers" --exclude={./opt,./usr/bin/node} -c . | docker import - servers >/dev/null
}

# shellcheck disable=SC2034
WITH_SERVERS=(-v "$WORK/servers/opt:/opt:ro" -v "$WORK/servers/usr/bin/node:/usr/bin/node:ro")
