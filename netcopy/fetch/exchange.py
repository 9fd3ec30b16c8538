"""The state of one request and its response."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from netcopy.fetch.deadline import Deadline
from netcopy.fetch.request import Origin, Request


@dataclass
class Exchange:
    request: Request
    origin: Origin
    target: str
    """What the request line asks for."""
    deadline: Deadline
    addresses: list[str]
    """Those that may be connected to: the server's, or the proxy's."""
    proxy_url: str | None = None

    intermediates: str = ""
    """Certificates that the server is known to leave out."""
    unverified_certificate: str = ""
    """The last that the server sent, if its issuer was not found."""
    certificate_expires_at: float | None = None
    address: str = ""
    opened_connection: bool = False
    bytes_received: int = 0
    response_headers: list[tuple[str, str]] = field(default_factory=list)


# requests and urllib3 pass nothing of the caller's down to a connection or its socket.
current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")
