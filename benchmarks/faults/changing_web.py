"""Sites on loopback whose pages are edited, deleted and created, and which log every request."""

import hashlib
import itertools
import random
import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_SO_TIMESTAMPNS = 35  # Linux; Python does not name it
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]


class Hit(NamedTuple):
    at: float
    address: str
    path: str


class ChangingWeb:
    def __init__(self, addresses: list[str], pages: int, seed: int) -> None:
        self._random = random.Random(seed)
        self.words = ["".join(self._random.choices(_SYLLABLES, k=3)) for _ in range(1500)]
        self._odds = list(itertools.accumulate(1 / rank for rank in range(10, 1510)))
        self.hits: list[Hit] = []
        self.served: dict[str, bytes] = {}  # every body, by its SHA-256
        self._servers = [_Server((address, 0), _Handler) for address in addresses]
        self.fronts = ["http://{}:{}/".format(*server.server_address) for server in self._servers]
        self._numbers = itertools.count()
        self._pages: dict[str, list[str] | None] = {}  # paragraphs; None once deleted
        for _ in range(pages):
            self._create()
        for server, front in zip(self._servers, self.fronts, strict=True):
            server.web, server.front = self, front
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def change(self) -> None:
        live = [url for url, page in self._pages.items() if page]
        url, luck = self._random.choice(live), self._random.random()
        if luck < 0.05:
            self._create()
        elif luck < 0.1:
            self._pages[url] = None
        else:
            self._edit(url)

    def edit_every_page(self) -> None:
        for url in [url for url, page in self._pages.items() if page]:
            self._edit(url)

    def answer(self, url: str) -> tuple[int, bytes]:
        if url in self.fronts:
            mine = [each for each, page in self._pages.copy().items() if page and url in each]
            page = ["<title>Contents</title>", *(f'<a href="{each}">more</a>' for each in mine)]
        elif not (page := self._pages.get(url)):
            return (410 if url in self._pages else 404), b""
        body = "\n".join(["<!doctype html>", *page]).encode()
        self.served[hashlib.sha256(body).hexdigest()] = body
        return 200, body

    def _edit(self, url: str) -> None:
        page = list(self._pages[url])
        page[self._random.randrange(len(page))] = self._paragraph()
        self._pages[url] = page

    def _create(self) -> None:
        url = f"{self._random.choice(self.fronts)}page-{next(self._numbers)}.html"
        self._pages[url] = [f"<h1>{self._text(3)}</h1>", *(self._paragraph() for _ in range(8))]

    def _paragraph(self) -> str:
        target = self._random.choice([*self._pages] or self.fronts)
        return f'<p>{self._text(60)}. <a href="{target}">{self._text(2)}</a>'

    def _text(self, words: int) -> str:
        return " ".join(self._random.choices(self.words, cum_weights=self._odds, k=words))


class _Server(ThreadingHTTPServer):
    web: ChangingWeb
    front: str

    def server_bind(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self.socket.bind(self.server_address)  # HTTPServer's own would ask DNS for a name
        self.server_address = self.socket.getsockname()

    def handle_error(self, *_: object) -> None:
        """Clients are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self) -> None:
        # The kernel's time of arrival: on a busy machine this thread may get to it much later.
        _, notes, _, _ = self.connection.recvmsg(1, 64, socket.MSG_PEEK)
        seconds, nanoseconds = struct.unpack("ll", notes[0][2]) if notes else (time.time(), 0)
        self._arrived_at = seconds + nanoseconds / 1e9
        super().handle_one_request()

    def do_GET(self) -> None:
        web = self.server.web
        web.hits.append(Hit(self._arrived_at, self.server.server_address[0], self.path))
        status, body = web.answer(self.server.front + self.path[1:])
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
