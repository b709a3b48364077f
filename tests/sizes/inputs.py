"""inputs.py KIND SIZE: writes such an input into the working folder, and prints the command for it.

Each kind grows in one direction. Where the items can differ they do, since that is what a search
among the earlier ones is slowest for.
"""
import io
import json
import pathlib
import shlex
import sys
import tarfile

TESTS = pathlib.Path(__file__).resolve().parent.parent
AUDIT = ["mcpaudit", "--fail-on", "never"]
SERVICE = "services:\n  agent:\n    image: base\n"
KINDS = {}


def kind(function):
    KINDS[function.__name__.replace("_", "-")] = function
    return function


def write(path, content):
    path = pathlib.Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return f"./{path}"


def each(size, pattern):
    return "".join(pattern.replace("@", str(number)) for number in range(size))


def padded(path, start, size):
    """Sparse, but for as much as it takes to tell the kind of file."""
    write(path, start + " " * 65536)
    with open(path, "r+b") as file:
        file.truncate(size)
    return f"./{path}"


def token(number):
    return "ghp" + "_" + f"{number:06}" + "Zq7Kx9fT2mW8vB4nR6yH1cJ5dL3sAe"


@kind
def compose_bytes(size):
    return AUDIT + [padded("compose.yaml", SERVICE, size)]


@kind
def compose_depth(size):
    return AUDIT + [write("compose.yaml", SERVICE + "x-a: " + "[" * size + "]" * size)]


@kind
def compose_aliases(size):
    doubling = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(size))
    return AUDIT + [write("compose.yaml", SERVICE + "x-0: &a0 a\n" + doubling)]


@kind
def compose_services(size):
    return AUDIT + [write("compose.yaml", "services:\n" + each(size, "  s@:\n    image: base\n"))]


@kind
def compose_variables(size):
    return AUDIT + [write("compose.yaml", SERVICE + "    environment:\n" + each(size, "      V@: a@\n"))]


@kind
def compose_volumes(size):
    return AUDIT + [write("compose.yaml", SERVICE + "    volumes:\n" + each(size, "      - /srv/@:/in/@\n"))]


@kind
def env_file_variables(size):
    write("a.env", each(size, "V@=a@\n"))
    return AUDIT + [write("compose.yaml", SERVICE + "    env_file: a.env\n")]


@kind
def waiver_comments(size):
    lines = each(size, '      - V@=a # mcpaudit:waive caps.net-raw reason="a"\n')
    return AUDIT + [write("compose.yaml", SERVICE + "    environment:\n" + lines)]


@kind
def dockerfile_bytes(size):
    return AUDIT + [write("Dockerfile", "FROM base\n" + "#\n" * (size // 2))]


@kind
def dockerfile_steps(size):
    return AUDIT + [write("Dockerfile", "FROM base\n" + each(size, "RUN touch /@\n"))]


@kind
def dockerfile_variables(size):
    return AUDIT + [write("Dockerfile", "FROM base\n" + each(size, "ENV V@=a\n"))]


@kind
def dockerfile_stages(size):
    stages = "".join(f"FROM s{n} AS s{n + 1}\nRUN true\n" for n in range(size))
    return AUDIT + [write("Dockerfile", stages)]


def pod(name, **container):
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
                       "spec": {"containers": [{"name": "agent", "image": "base", **container}]}})


@kind
def kubernetes_pods(size):
    start = "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: p@\nspec:\n  containers:\n"
    return AUDIT + [write("pods.yaml", each(size, start + "    - name: agent\n      image: base\n"))]


@kind
def kubernetes_variables(size):
    variables = [{"name": f"V{n}", "value": "a"} for n in range(size)]
    return AUDIT + [write("pod.json", pod("agent", env=variables))]


def config(size, **entry):
    return write(".mcp.json", {"mcpServers": {
        f"s{n}": {"command": "npx", "args": [f"p{n}"], **entry} for n in range(size)}})


@kind
def mcp_servers(size):
    return AUDIT + [config(size)]


@kind
def mcp_variables(size):
    return AUDIT + [config(1, env={f"V{n}": "a" for n in range(size)})]


@kind
def mcp_credentials(size):
    return AUDIT + [config(1, env={f"TOKEN_{n}": token(n) for n in range(size)})]


@kind
def mcp_credentials_in_facts(size):
    """Each value is hidden in a fact of its own."""
    return AUDIT + [config(1, env={f"TOKEN_{token(n)}": token(n) for n in range(size)})]


@kind
def mcp_depth(size):
    return AUDIT + [write(".mcp.json", '{"mcpServers": {"a": ' + "[" * size + "]" * size + "}}")]


@kind
def toml_keys(size):
    start = '[mcp_servers.a]\ncommand = "a"\n[other]\n'
    return AUDIT + [write(".codex/config.toml", start + each(size, "k@ = 1\n"))]


@kind
def seccomp_rules(size):
    rules = [{"names": ["read"], "action": "SCMP_ACT_ALLOW",
              "args": [{"index": 0, "value": n, "op": "SCMP_CMP_EQ"}]} for n in range(size)]
    return AUDIT + [write("seccomp.json", {"defaultAction": "SCMP_ACT_ERRNO", "syscalls": rules})]


@kind
def folder_files(size):
    for number in range(size):
        write(f"project/{number % 50}/{number}.yaml", "a: b\n")
    write("project/compose.yaml", SERVICE)
    return AUDIT + ["./project"]


@kind
def folder_depth(size):
    write("project/" + "a/" * size + "compose.yaml", SERVICE)
    return AUDIT + ["./project"]


@kind
def ignore_patterns(size):
    write("project/.gitignore", each(size, "*.@\n"))
    return folder_files(20)


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def image(*layers):
    members = {f"{n}/layer.tar": archive({name: text.encode() for name, text in files.items()})
               for n, files in enumerate(layers)}
    settings = {"os": "linux", "architecture": "amd64", "config": {"User": "u0"}, "rootfs": {
        "type": "layers", "diff_ids": [f"sha256:{n:064}" for n in range(len(layers))]}}
    manifest = [{"Config": "config.json", "RepoTags": ["a:1"], "Layers": list(members)}]
    members.update({"config.json": json.dumps(settings).encode(),
                    "manifest.json": json.dumps(manifest).encode()})
    pathlib.Path("image.tar").write_bytes(archive(members))
    return AUDIT + ["./image.tar"]


@kind
def image_files(size):
    return image({f"app/{n % 50}/{n}": "" for n in range(size)})


@kind
def image_bytes(size):
    return image({"app/main.js": "let a = b + c;\n" * (size // 15)})


@kind
def image_layers(size):
    return image(*({f"app/{layer}/{n}": "" for n in range(50)} for layer in range(size)))


@kind
def image_depth(size):
    return image({"a/" * size + "b": ""})


@kind
def image_accounts(size):
    return image({"etc/passwd": each(size, "u@:x:1@:1@::/home/u@:/bin/sh\n"),
                  "etc/group": each(size, "g@:x:1@:u0\n")})


@kind
def image_implied_folders(size):
    """Each counts as a file."""
    return image({f"{n}/" + "a/" * 99 + "b": "" for n in range(size // 100)})


def snapshot(size, name=lambda number: f"c{number}"):
    document = json.loads((TESTS / "fixtures/version-1.snapshot").read_text())
    tables = document["targets"][0]
    document["targets"] = [{**tables, "target": [{**tables["target"][0], "name": name(n)}]}
                           for n in range(size)]
    return document


@kind
def snapshot_bytes(size):
    return AUDIT + [padded("a.snapshot", json.dumps(snapshot(1)), size)]


@kind
def snapshot_targets(size):
    return AUDIT + [write("a.snapshot", json.dumps(snapshot(size)))]


@kind
def snapshot_processes(size):
    document = snapshot(1)
    processes = document["targets"][0]["processes"]
    processes[:] = [{**processes[0], "pid": n + 1, "label": f"a (pid {n + 1})"} for n in range(size)]
    return AUDIT + [write("a.snapshot", json.dumps(document))]


@kind
def merged_targets(size):
    return snapshot_targets(size) + ["--merge"]


def report(path, fingerprints, message=""):
    results = [{"rule": "caps.net-raw", "status": "fail", "severity": "low", "subject": str(n),
                "basis": "observed", "message": message, "fingerprint": fingerprint}
               for n, fingerprint in enumerate(fingerprints)]
    targets = [{"kind": "container", "name": f"c{start}", "results": results[start:start + 1000]}
               for start in range(0, len(results), 1000)]
    return write(path, json.dumps({"schema_version": 1, "targets": targets}))


@kind
def history_findings(size):
    return compose_services(1) + ["--history", report("last.json", map(str, range(size)))]


@kind
def history_target_bytes(size):
    return compose_services(1) + ["--history", report("last.json", "a", "a" * size)]


@kind
def history_of_one_fingerprint(size):
    last = report("last.json", ["a" * 32] * size)
    return AUDIT + ["--merge", last, "--history", last, "--baseline", last]


def merging(*targets):
    targets = [{"kind": "container", "name": "agent", "results": [{}], **target} for target in targets]
    return AUDIT + ["--merge", write("a.json", json.dumps({"schema_version": 1, "targets": targets}))]


def findings(numbers):
    return [{"rule": "caps.net-raw", "status": "fail", "severity": "low", "subject": str(n),
             "basis": "observed", "message": "", "fingerprint": f"{n:032}"} for n in numbers]


@kind
def merged_files(size):
    for number in range(size):
        write(f"reports/{number}", "")
    return AUDIT + ["--merge", "./reports"]


@kind
def merged_depth(size):
    write("a/" * size + "a/a.json", snapshot(1))
    return AUDIT + ["--merge", "./a"]


@kind
def merged_target_bytes(size):
    return merging({"image": "a" * size})


@kind
def merged_servers(size):
    return merging({"mcp_servers": [{}] * size})


@kind
def merged_results(size):
    return merging({"results": [{}] * size})


@kind
def merged_workload_results(size):
    parts = range(0, size // 2), range(size // 2, size), [size]
    return merging(*({"results": findings(part)} for part in parts))


@kind
def merged_replica_results(size):
    return merging({"replicas": [{}] * (size // 1000), "results": findings(range(1001))})


@kind
def settings_bytes(size):
    return compose_services(1) + ["--config", padded("settings.yaml", "version: 1\n", size)]


@kind
def settings_waivers(size):
    waivers = each(size, "  - {rule: caps.net-raw, target: t@, reason: a}\n")
    return compose_services(1) + ["--config", write("settings.yaml", "version: 1\nwaivers:\n" + waivers)]


@kind
def rules(size):
    rule = "- {id: a.r@, severity: low, title: A, for: target, fail_if: 1, needs: [], message: A}\n"
    return compose_services(1) + ["--rules", write("rules.yaml", each(size, rule))]


@kind
def query_rows(size):
    rows = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {size})"
    return ["mcpaudit", "--query", rows + " SELECT i FROM n", write("compose.yaml", SERVICE)]


@kind
def engine_settings_bytes(size):
    padded("docker/config.json", "{}", size)
    return ["env", "DOCKER_CONFIG=docker", "mcpaudit", "agent"]


def fixing(audit):
    return lambda size: audit(size) + ["--fix=all", "--dry-run"]


for audited in compose_services, dockerfile_steps, kubernetes_pods, mcp_servers:
    KINDS["fix-" + audited.__name__.replace("_", "-")] = fixing(audited)


@kind
def wrap_bytes(size):
    return ["harden", "wrap", "--dry-run", padded(".mcp.json", "{}", size)]


@kind
def wrap_servers(size):
    return ["harden", "wrap", "--dry-run", config(size)]


@kind
def wrap_variables(size):
    return ["harden", "wrap", "--dry-run", config(1, env={f"V{n}": "a" for n in range(size)})]


@kind
def verify_tools(size):
    tools = [{"name": f"t{n}", "inputSchema": {"type": "object"}} for n in range(size)]
    write("tools", json.dumps(tools)[1:-1])
    script = (TESTS / "servers/tiny.sh").read_text().replace(
        '{"name":"about","inputSchema":{"type":"object"}}', "'\"$(cat tools)\"'")
    return ["harden", "verify", config(1, command="sh", args=[write("server.sh", script)])]


@kind
def verify_record_bytes(size):
    return verify_tools(1) + ["--against", padded("record.json", "{}", size)]


def sandboxed(**entry):
    policy = write("harden.yaml", {"servers": {"s": entry}})
    return ["harden-run", "--backend", "landlock", "--server", "s", "--policy", policy, "--", "true"]


@kind
def policy_bytes(size):
    command = sandboxed()
    padded("harden.yaml", "version: 1\n", size)
    return command


@kind
def policy_paths(size):
    return sandboxed(read=[write(f"project/{n}", "") for n in range(size)])


@kind
def policy_hosts(size):
    return sandboxed(egress=[f"h{n}.example.com" for n in range(size)])


@kind
def granted_folders(size):
    for number in range(size):
        pathlib.Path(f"project/{number % 50}/{number}").mkdir(parents=True)
    return sandboxed(read=["project"])


@kind
def granted_secrets(size):
    for number in range(size):
        write(f"project/{number % 50}/{number}/.env", "")
    return sandboxed(read=["project"])


@kind
def granted_hooks(size):
    for number in range(size):
        write(f"project/{number}/.husky/pre-commit", "")
    return sandboxed(write=["project"])


@kind
def stored_value_bytes(size):
    value = pathlib.Path(write("value", "a" * size)).resolve()
    return ["harden-run", "--env-from", f"A={value}", "--", "true"]


@kind
def entrypoint_profile_bytes(size):
    return ["harden-run", "--entrypoint", "--seccomp", padded("seccomp.json", "{}", size), "--", "true"]


@kind
def proxy_policy_bytes(size):
    return ["harden-proxy", "--policy", padded("harden.yaml", "version: 1\n", size)]


@kind
def collector_order_bytes(size):
    return ["sh", "-c", f"yes '' | head -c {size} | mcpaudit-collect --serve"]


print(shlex.join(KINDS[sys.argv[1]](int(sys.argv[2]))))
