#!/usr/bin/env python3
"""A scripted MCP server: mock.py REVISION [HABIT[=VALUE]]...

It speaks over stdio, or with http=PORT or sse=PORT over HTTP. It is strict about what it is sent,
and with log=FILE writes each message there, with the revision whose schema must accept it.
"""
import base64
import json
import os
import queue
import signal
import sys
import time

REVISION = sys.argv[1]
HABITS = dict((habit.split("=", 1) + [""])[:2] for habit in sys.argv[2:])
STATELESS = REVISION >= "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
TOOLS = HABITS.get("tools", "echo,fail,variable,later,question").split(",")
SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "x-mcp-header": "Text"}}}


class Refusal(Exception):
    """The arguments are a JSON-RPC error's code, message and data."""


def log(entry):
    if "log" in HABITS:
        with open(HABITS["log"], "a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)


def log_message(message):
    params = message.get("params", {})
    claimed = params.get("protocolVersion") or params.get("_meta", {}).get(VERSION_KEY)
    log({"revision": claimed or REVISION, "message": message})


def initialize(params):
    if STATELESS or ("picky" in HABITS and params["protocolVersion"] != REVISION):
        raise Refusal(-32022, "Unsupported protocol version", {"supported": [REVISION]})
    return {"protocolVersion": REVISION, "serverInfo": {"name": "mock", "version": "1"},
            "capabilities": {"tools": {}, "resources": {}, "prompts": {}}}


def discover(_):
    return {"supportedVersions": [REVISION],
            "capabilities": {"tools": {}, "resources": {}, "prompts": {}}}


def list_tools(params):
    tools = [{"name": name, "description": HABITS.get("description", "A tool."),
              "inputSchema": SCHEMA} for name in TOOLS]
    if "odd-json" in HABITS:
        tools[0].update(description="cut \ud83d", inputSchema={"maximum": 2**64 - 1})
    if "endless" in HABITS:
        return {"tools": [], "nextCursor": "again"}
    if "pages" not in HABITS:
        return {"tools": tools}
    page = len(params["cursor"]) + 1 if "cursor" in params else 0  # the first cursor is empty
    more = {"nextCursor": "x" * page} if page + 1 < len(tools) else {}
    return {"tools": [tools[page]], **more}


def call_tool(params):
    name, arguments = params["name"], params["arguments"]
    if name == "question":
        return {"resultType": "input_required", "inputRequests": {"a": {"method": "roots/list"}}}
    if name == "later" and params.get("requestState") != "ready":
        return {"resultType": "input_required", "requestState": "ready"}
    text = json.dumps(arguments, ensure_ascii=False)
    if name == "variable":
        text = "<" + os.environ.get(arguments["name"], "unset") + ">"
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


METHODS = {
    "server/discover": discover,
    "initialize": initialize,
    "tools/list": list_tools,
    "tools/call": call_tool,
    "resources/list": lambda _: {"resources": [{"uri": "mock://one", "name": "one"}]},
    "prompts/list": lambda _: {"prompts": [{"name": "one"}, {"name": "two"}]},
}


def respond(request):
    response = {"jsonrpc": "2.0", "id": request["id"]}
    method, params = request["method"], request.get("params", {})
    try:
        if STATELESS and method != "initialize" and params["_meta"][VERSION_KEY] != REVISION:
            raise Refusal(-32022, "Unsupported protocol version", {"supported": [REVISION]})
        return {**response, "result": {"resultType": "complete", **METHODS[method](params)}}
    except Refusal as refusal:
        return {**response, "error": dict(zip(("code", "message", "data"), refusal.args))}


def converse(request, send, receive):
    """Answers one request, after any questions of the server's own."""
    if "pings" in HABITS and request["method"] == "initialize":
        send({"jsonrpc": "2.0", "id": "early", "method": "ping"})
        assert receive()["result"] == {}
    if "pings" in HABITS and request["method"] == "tools/list":
        send({"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "hello"}})
        send({"jsonrpc": "2.0", "id": request["id"], "method": "ping"})
        assert receive() == {"jsonrpc": "2.0", "id": request["id"], "result": {}}
        send({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"})
        assert receive()["error"]["code"] == -32601
        send({"jsonrpc": "2.0", "id": 4711, "result": {"tools": []}})
    send([respond(request)] if "batch" in HABITS else respond(request))


def idle():
    while True:
        time.sleep(1000)


def leave_children():
    """One stays in the session, one leaves it as an orphan, and one also has no variables."""
    for kind in ("plain", "orphan", "bare"):
        if os.fork() == 0:
            if kind != "plain":
                os.setsid()
            if kind == "orphan" and os.fork() != 0:
                os._exit(0)
            os.execve("/bin/sleep", ["sleep", "4711"], {} if kind == "bare" else os.environ)


def misbehave():
    if "ignore-term" in HABITS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "fork" in HABITS:
        leave_children()
    if "meet" in HABITS:  # until that many servers are running
        folder, count = HABITS["meet"].split(":")
        os.mkdir(f"{folder}/{os.getpid()}")
        while len(os.listdir(folder)) < int(count):
            time.sleep(0.01)
    while "flood" in HABITS:
        kinds = {"line": "x", "lines": "x" * 99 + "\n", "errors": "x\n",
                 "pings": '{"jsonrpc":"2.0","id":1,"method":"ping"}\n'}
        stream = sys.stderr if HABITS["flood"] == "errors" else sys.stdout
        stream.write(kinds[HABITS["flood"]] * 65536)
    if "hang" in HABITS:
        idle()


def serve_stdio():
    def receive():
        line = sys.stdin.readline()
        if line:
            log_message(json.loads(line))
        return json.loads(line) if line else None

    def send(message):
        if "stray" in HABITS:
            sys.stdout.buffer.write(b'Listening...\n\n{"level":"info"}\n[1]\n\xff\x00{"jsonrpc\n')
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\r\n")
        sys.stdout.flush()

    misbehave()
    ready = STATELESS
    for message in iter(receive, None):
        ready = ready or message["method"] == "notifications/initialized"
        if not ready and message["method"] != "initialize":
            sys.exit("a request came before the handshake was over")
        if "id" in message:
            converse(message, send, receive)
    if "linger" in HABITS:
        idle()


def decode(value):
    return base64.b64decode(value[9:-2]).decode() if value.startswith("=?base64?") else value


def check_headers(headers, message):
    assert {"application/json", "text/event-stream"} <= set(headers["Accept"].split(", "))
    if message.get("method") == "initialize":
        return
    assert headers["MCP-Protocol-Version"] == (None if message.get("id") == "early" else REVISION)
    assert headers["Mcp-Session-Id"] == (None if STATELESS else "session-1")
    if STATELESS:
        assert headers["Mcp-Method"] == message["method"]
    if STATELESS and message["method"] == "tools/call":
        assert decode(headers["Mcp-Name"]) == message["params"]["name"]
        text = message["params"]["arguments"].get("text", "none")
        assert decode(headers.get("Mcp-Param-Text", "none")) == text


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    replies, requests = queue.Queue(), queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def begin(self, status, kind=None, **headers):
            self.send_response(status)
            if kind:
                self.send_header("Content-Type", kind)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()

        def event(self, message):
            lines = "".join(f"data: {line}\r\n" for line in json.dumps(message, indent=1).split("\n"))
            self.wfile.write(f": a comment\r\nevent: message\r\n{lines}\r\n".encode())

        def do_GET(self):
            if "resume" in HABITS and self.headers["Last-Event-ID"] == "7":
                self.begin(200, "text/event-stream")
                return converse(requests.get(), self.event, replies.get)
            if "sse" not in HABITS:
                return self.begin(405)
            self.begin(200, "text/event-stream")
            self.wfile.write(f"event: endpoint\ndata: {HABITS.get('endpoint', '/post')}\n\n".encode())
            while True:
                converse(requests.get(), self.event, replies.get)

        def do_DELETE(self):
            log({"event": "deleted " + self.headers["Mcp-Session-Id"]})
            self.begin(200)

        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "redirect" in HABITS and self.path == "/mcp":
                return self.begin(307, Location=HABITS["redirect"])
            if "token" in HABITS and self.headers["Authorization"] != "Bearer " + HABITS["token"]:
                self.begin(401, "text/plain")
                return self.wfile.write(f"not {self.headers['Authorization']}".encode())
            if "sse" in HABITS and self.path != "/post":
                return self.begin(404)
            log_message(message)
            if "sse" not in HABITS:
                check_headers(self.headers, message)
            if "method" not in message:
                replies.put(message)
            elif "id" in message and "sse" in HABITS:
                requests.put(message)
            elif "id" in message:
                return self.answer(message)
            return self.begin(202)

        def answer(self, request):
            session = {} if STATELESS else {"Mcp_Session_Id": "session-1"}
            if not HABITS.keys() & {"pings", "resume", "hang", "flood"}:
                response = respond(request)
                self.begin(400 if "error" in response else 200, "application/json", **session)
                return self.wfile.write(json.dumps(response).encode())
            self.begin(200, "text/event-stream", **session)
            while "flood" in HABITS:
                self.wfile.write(b"data: " + b"x" * 65536 + b"\n")
            if "hang" in HABITS:
                idle()
            if "resume" in HABITS:
                requests.put(request)
                return self.wfile.write(b"id: 7\nretry: 1\ndata:\n\n")
            return converse(request, self.event, replies.get)

    port = int(HABITS.get("http") or HABITS["sse"])
    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()


if HABITS.keys() & {"http", "sse"}:
    serve_http()
else:
    serve_stdio()
