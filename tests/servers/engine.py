"""engine.py SOCKET REAL_SOCKET [live]: passes on a real engine's answers, and spoils some.

./fault holds "PATTERN KIND [FIELD]". An answer whose path matches is spoilt, and ./spoilt is made.
Each GET is asked once and remembered. With "live", every request is carried out, and only the
first answer that matches is spoilt.
"""
import contextlib
import json
import pathlib
import re
import socket
import socketserver
import sys
import threading
import time

HEAD = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"


def whole(body):
    return HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body


def retyped(body, field):
    document = parent = json.loads(body)
    *parents, last = [int(key) if key.isdigit() else key for key in field.split(".")]
    for key in parents:
        parent = parent[key]
    parent[last] = 7 if isinstance(parent[last], str) else "seven"
    return json.dumps(document).encode()


def slow(body):
    answer = whole(body)
    step = len(answer) // 20 + 1
    for start in range(0, len(answer), step):
        time.sleep(0.005)
        yield answer[start:start + step]


def endless(_):
    yield HEAD + b"\r\n["
    while True:
        yield b"1," * 65536


def silent(_):
    time.sleep(1000)
    return []


FAULTS = {
    "none": lambda body: [whole(body)],
    "slow": slow,
    "endless": endless,
    "silent": silent,
    "closed": lambda body: [],
    "not-http": lambda body: [b"\0\1\2 hello\n"],
    "refused": lambda body: [whole(b'{"message": "no"}').replace(b"200 OK", b"500 No")],
    "empty": lambda body: [whole(b"")],
    "null": lambda body: [whole(b"null")],
    "object": lambda body: [whole(b"{}")],
    "numbers": lambda body: [whole(b"[1, 2]")],
    "deep": lambda body: [whole(b"[" * 100000)],
    "cut": lambda body: [whole(body)[:-len(body) // 2]],
    "half": lambda body: [whole(body[:len(body) // 2])],
    "huge": lambda body: [HEAD + b"Content-Length: %d\r\n\r\n" % 2**60 + body[:100]],
    "retyped": lambda body, field: [whole(retyped(body, field))],
}


def ask(path):
    with socket.socket(socket.AF_UNIX) as real:
        real.connect(sys.argv[2])
        real.sendall(b"GET %s HTTP/1.0\r\n\r\n" % path.encode())
        return real.makefile("rb").read()


class Handler(socketserver.StreamRequestHandler):
    answers = {}

    def handle(self):
        path = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        if path not in self.answers:
            self.answers[path] = ask(path)
        pieces = [self.answers[path]]
        pattern, kind, *field = pathlib.Path("fault").read_text().split()
        if re.search(pattern, path):
            pathlib.Path("spoilt").touch()
            pieces = FAULTS[kind](pieces[0].partition(b"\r\n\r\n")[2], *field)
        try:
            for piece in pieces:
                self.wfile.write(piece)
        except ConnectionError:
            pass


def copy(source, destination):
    with contextlib.suppress(OSError):
        while piece := source.recv(65536):
            destination.sendall(piece)
        destination.shutdown(socket.SHUT_WR)


class LiveHandler(socketserver.BaseRequestHandler):
    def handle(self):
        path = self.request.recv(4096, socket.MSG_PEEK).split()[1].decode()
        pattern, kind = pathlib.Path("fault").read_text().split()
        with socket.socket(socket.AF_UNIX) as real:
            real.connect(sys.argv[2])
            threading.Thread(target=copy, args=(self.request, real), daemon=True).start()
            if kind == "none" or not re.search(pattern, path) or pathlib.Path("spoilt").exists():
                copy(real, self.request)
                return
            pathlib.Path("spoilt").touch()
            for piece in FAULTS[kind](real.recv(65536).partition(b"\r\n\r\n")[2]):
                self.request.sendall(piece)


handler = LiveHandler if sys.argv[3:] == ["live"] else Handler
socketserver.ThreadingUnixStreamServer(sys.argv[1], handler).serve_forever()
