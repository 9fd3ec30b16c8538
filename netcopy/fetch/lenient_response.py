"""A response's head, read as a browser reads it.

`http.client` takes "103 Early Hints" for the answer and a truncated head for a whole one, refuses
a 101st header, drops every header after a malformed line, and parses the rest with `email`, which
is slow.
"""

import http.client
import re
from collections.abc import Iterable, Iterator
from io import BufferedIOBase

from netcopy.fetch.fetch_error import HUNG_UP, NOT_HTTP, Cause, FetchError

MAX_HEAD_BYTES = 256 * 1024
MAX_HEAD_LINES = 1000

_STATUS_LINE = re.compile(r"(?a)\s*HTTP/(0\.9|1\.\S*)\s+([1-9]\d\d)(?:\s+(.*))?")
_FIELD = re.compile(r"([!-9;-~]+)[ \t]*:(.*)")
_WITHOUT_BODY = (204, 304)


class LenientResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        lines = _lines(self.fp)
        self.status = 0
        while self.status < 200:
            self.version, self.status, self.reason = _status(next(filter(None, lines)))
            self._fields = _fields(lines)
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in self._fields:
            self.headers.set_raw(name, value)
        self._find_framing()

    def getheaders(self) -> list[tuple[str, str]]:
        """In the order received, each unfolded and trimmed."""
        return self._fields

    def _find_framing(self) -> None:
        """Where the body ends, and whether the connection outlasts it (RFC 9112, 6.3 and 9.3)."""
        lengths, options = self._items("content-length"), self._items("connection")
        has_body = self.status not in _WITHOUT_BODY
        self.chunked = has_body and "chunked" in self._items("transfer-encoding")
        self.chunk_left = None
        self.length = None if has_body else 0
        if has_body and not self.chunked and len(set(lengths)) == 1 and _is_length(lengths[0]):
            self.length = int(lengths[0])
        # urllib3 refuses two lengths, which must not hide a 429 or a redirect.
        if self.status >= 300 and len(set(lengths)) > 1:
            del self.headers["content-length"]
        is_persistent = "keep-alive" in options if self.version == 10 else "close" not in options
        self.will_close = not (is_persistent and (self.chunked or self.length is not None))

    def _items(self, wanted: str) -> list[str]:
        return list_items(value for name, value in self._fields if name.lower() == wanted)


def list_items(values: Iterable[str]) -> list[str]:
    """The items of a comma-separated header, in lower case."""
    items = (item.strip().lower() for value in values for item in value.split(","))
    return [item for item in items if item]


def _is_length(text: str) -> bool:
    return text.isdecimal() and len(text) < 20


def _status(line: str) -> tuple[int, int, str]:
    if not (found := _STATUS_LINE.fullmatch(line)):
        raise FetchError(Cause.BROKEN, NOT_HTTP)
    return 10 if found[1] in ("0.9", "1.0") else 11, int(found[2]), found[3] or ""


def _fields(lines: Iterator[str]) -> list[tuple[str, str]]:
    """Up to the empty line. A malformed line is skipped, with those that continue it."""
    fields: list[tuple[str, str]] = []
    in_field = False
    while line := next(lines):
        if field := _FIELD.fullmatch(line):
            in_field = True
            fields.append((field[1], field[2].strip(" \t")))
        elif in_field := in_field and line.startswith((" ", "\t")):
            name, value = fields.pop()
            fields.append((name, " ".join((value, line.strip(" \t"))).strip(" ")))
    return fields


def _lines(stream: BufferedIOBase) -> Iterator[str]:
    """Ends only by raising. Interim (1xx) heads count towards the limits."""
    remaining = MAX_HEAD_BYTES
    for _ in range(MAX_HEAD_LINES):
        line = stream.readline(remaining)
        remaining -= len(line)
        if line.endswith(b"\n"):
            yield line.rstrip(b"\r\n").replace(b"\r", b" ").replace(b"\0", b"").decode("latin-1")
        elif remaining == 0:
            break
        else:
            raise FetchError(Cause.BROKEN, HUNG_UP)
    raise FetchError(Cause.TOO_LARGE, "the headers are too large")
