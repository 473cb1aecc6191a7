"""A loopback server that hooks deliver to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from django.db.models import F

from coverage_hub.events.models import Delivery, Hook, LastResult

PRIVATE_WORDS = "what the receiver said"


class Request(NamedTuple):
    path: str
    headers: object
    body: bytes
    status: int


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server.receiver, self.rfile.read(int(self.headers["Content-Length"]))
        status = receiver.status
        receiver.requests.append(Request(self.path, self.headers, body, status))
        if callable(status):
            status(self.wfile)
            return
        answer = f"HTTP/1.1 {status} {PRIVATE_WORDS}\r\nLocation: {receiver.url}/moved\r\n\r\n{PRIVATE_WORDS}"
        self.wfile.write(answer.encode())


class Receiver:
    """It answers with `status`, or lets that function write the answer. Stopped, it still holds its port."""

    def __init__(self, tls=None):
        self.requests, self.status, self._tls = [], 200, tls
        self._bind(0)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def start(self):
        self._server.server_activate()
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.__exit__()
        self._bind(self.port)

    def _bind(self, port):
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler, bind_and_activate=False)
        self._server.receiver = self
        self._server.server_bind()

    def taken(self, path="/hook"):
        """The bodies that it has accepted at this path since it was last asked."""
        ours = [each for each in self.requests if each.path == path]
        self.requests = [each for each in self.requests if each.path != path]
        return [json.loads(each.body) for each in ours if each.status == 200]

    def heard(self, path="/hook"):
        """The same, each as its type, the outcome that it replaces and its own."""
        events = [(each["type"], each["data"]) for each in self.taken(path)]
        return [f"{kind} {(data['previous'] or {}).get('outcome')} > {data['outcome']}" for kind, data in events]


def let_pass(hub, time):
    """As if everything had happened this much earlier."""
    Hook.objects.update(paused_until=F("paused_until") - time)
    Delivery.objects.update(due_at=F("due_at") - time, created_at=F("created_at") - time)
    LastResult.objects.update(due_at=F("due_at") - time)
    hub.let_pass(time)
