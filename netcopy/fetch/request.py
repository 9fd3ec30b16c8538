"""What a caller asks for, and the headers that go out with it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from netcopy import __version__
from netcopy.fetch.content_encoding import ACCEPT_ENCODING
from netcopy.fetch.fetch_error import Cause, FetchError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n\0]")
# Who we are, where the request goes and how bytes are framed are not the caller's to choose.
_RESERVED_HEADERS = re.compile(
    r"(?i)host|user-agent|proxy-authorization|connection|content-length|(accept|transfer)-encoding"
)


@dataclass(frozen=True)
class Request:
    url: str
    """Normalised already: its path and query are sent exactly as written."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    address: str | None = None
    """Connect here, not to what DNS says. Host, SNI and the certificate still go by the name.
    A proxy chooses the address itself."""
    allow_private: bool = False
    max_bytes: int | None = None
    """Of the decoded body. The default is `crawler.max_page_bytes`."""
    truncate: bool = False
    """Keep the first `max_bytes` of a longer body, in place of failing."""
    wants: Callable[[str], bool] | None = None
    """Given the media type of a 2xx response, says whether to download its body."""
    before_sending: Callable[[], None] | None = None
    """Called once connected, at the last moment before each write. It may wait, or raise."""
    on_sent: Callable[[], None] | None = None
    """Called once the request is written, and again if it is repeated on a new connection."""
    bytes_per_second: float | None = None
    """Time spent holding to this rate does not count against the deadline."""
    form: bytes | None = field(default=None, repr=False)
    """URL-encoded fields, which make it a POST."""


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def authority(self) -> str:
        return self.host if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"


def user_agent(contact: str) -> str:
    product = f"netcopy/{__version__}"
    return f"{product} (+{contact})" if contact else product


def split(url: str) -> tuple[Origin, str]:
    """A URL's origin, and its path and query. (`urlsplit` would lose a bare `?`.)"""
    scheme, _, rest = url.partition("#")[0].partition("://")
    authority, _, target = rest.partition("/")
    host, colon, port = authority.rpartition(":")
    if colon and port.isdigit():
        return Origin(scheme, host, int(port)), f"/{target}"
    return Origin(scheme, authority, _DEFAULT_PORTS[scheme]), f"/{target}"


def headers_for(origin: Origin, contact: str, extra: Mapping[str, str]) -> dict[str, str]:
    headers = {
        "Host": origin.authority,
        "User-Agent": user_agent(contact),
        "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
        "Accept-Encoding": ACCEPT_ENCODING,
    }
    for name, value in extra.items():
        if not _HEADER_NAME.fullmatch(name) or _LINE_BREAK.search(value):
            raise FetchError(Cause.BROKEN, "a request header holds a character that HTTP forbids")
        if not _RESERVED_HEADERS.fullmatch(name):
            headers[name] = _as_latin1(value)
    return headers


def _as_latin1(value: str) -> str:
    """A validator goes back as the bytes that it came as. Text beyond Latin-1 goes as UTF-8."""
    fits = max(value, default="") <= "\xff"
    return value if fits else value.encode(errors="replace").decode("latin-1")
