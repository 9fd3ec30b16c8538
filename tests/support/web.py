"""Real HTTP servers on loopback, which keep a log of what they were asked."""

import itertools
import os
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    path: str
    headers: Message
    at: float
    body: bytes = b""
    method: str = "GET"


def redirect(location, status=301, **headers):
    return Reply("", status, {"Location": location, **headers})


def html(title, body="", links=()):
    anchors = "".join(f'<li><a href="{escape(link)}">more</a>' for link in links)
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><p>{body}<ul>{anchors}</ul>"


_networks = itertools.count()


def new_network():
    """The first three numbers of a loopback /24 that no other test uses."""
    number = next(_networks)
    return f"127.{100 + os.getpid() % 30 * 5 + number // 250 % 5}.{number % 250}"


class Site:
    """Serves `pages`: path to text, bytes, a Reply, or a function from a Hit to one of those.

    `fallback` is such a function for every other path; None from it means 404.
    """

    def __init__(self, pages=None, *, fallback=None, address=None, port=0, tls=None):
        self.pages = dict(pages or {})
        self.fallback = fallback
        self.hits = []
        self._server = _Server((address or f"{new_network()}.1", port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address, self.port = self._server.server_address
        self.name = f"{self.address}:{self.port}"
        self.origin = f"{'https' if tls else 'http'}://{self.name}"
        self.closed = False
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        return [hit.path for hit in self.hits]

    def close(self):
        if not self.closed:
            self.closed = True
            self._server.shutdown()
            self._server.server_close()

    def answer(self, hit):
        self.hits.append(hit)
        found = self.pages.get(hit.path, self.fallback)
        if callable(found):
            found = found(hit)
        if found is None:
            return Reply("no such page", 404)
        return found if isinstance(found, Reply) else Reply(found)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # HTTPServer's own would ask DNS for the address's name.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.server.site.closed:
            self.close_connection = True
            return
        path = self.requestline.split()[1]
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hit = Hit(path, self.headers, time.monotonic(), sent, self.command)
        reply = self.server.site.answer(hit)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html", "Content-Length": len(body), **reply.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if reply.status != 304 and self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_PUT = do_HEAD = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
