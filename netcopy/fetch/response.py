"""What a server answered."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

_HIGH_BYTE = re.compile("[\x80-\xff]")
_FOREVER = 2.0**31  # seconds; what RFC 9111 reads an overflowing delay as


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: list[tuple[str, str]] = field(repr=False)
    """In the order received, as Latin-1, without NULs."""
    body: bytes | None = field(repr=False)
    """Without transfer and content encodings. None if unwanted, or if the status is not 2xx."""
    address: str
    """The address connected to, which is the proxy's when there is one."""
    latency: float
    """Seconds until the headers were in."""
    wire_bytes: int
    """Bytes read, headers included, before decoding."""
    certificate_expires_at: float | None = None
    """In Unix time, if a TLS connection was opened for this request."""

    def header(self, name: str) -> str | None:
        """The first header of this name, in any case."""
        name = name.lower()
        return next((value for key, value in self.headers if key.lower() == name), None)

    @property
    def location(self) -> str | None:
        """As in a browser, raw bytes are percent-encoded, whether or not they are UTF-8."""
        value = self.header("location")
        return _HIGH_BYTE.sub(lambda byte: f"%{ord(byte[0]):02X}", value) if value else None

    @property
    def retry_after(self) -> float | None:
        """Seconds to wait. A date is measured by the server's own clock, if it tells us that."""
        value = self.header("retry-after") or ""
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return min(float(value), _FOREVER)
        if then := _parse_date(value):
            now = _parse_date(self.header("date") or "") or datetime.now(UTC)
            return min(max((then - now).total_seconds(), 0.0), _FOREVER)
        return None


def status_in_words(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def _parse_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
