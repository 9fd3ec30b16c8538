"""Opens the listening socket. This comes first, so that a port in use is reported early."""

import errno
import ipaddress
import os
import socket

from netcopy.errors import NetcopyError
from netcopy.settings import WebSettings

DEFAULT_PORT = 8400

_ANY_PORT = 0
_BACKLOG = 1024


def listen(settings: WebSettings, port: int | None) -> socket.socket:
    """On the given port, or else the first free default one, since other homes may hold some."""
    port = settings.port if port is None else port
    candidates = [*range(DEFAULT_PORT, DEFAULT_PORT + 20), _ANY_PORT] if port is None else [port]
    for candidate in candidates:
        try:
            return _open(settings.address, candidate)
        except (socket.gaierror, UnicodeError):
            raise NetcopyError(f"web.address: {settings.address!r} is not an address") from None
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                where = settings.address + (f", port {port}" if port else "")
                cause = os.strerror(error.errno or 0)
                raise NetcopyError(f"cannot listen on {where} (web.address): {cause}") from None
    raise NetcopyError(f"port {candidate} is in use; choose another with --port")


def base_url(listener: socket.socket) -> str:
    return _url(*listener.getsockname()[:2])


def expected_url(settings: WebSettings) -> str:
    """Where a server would answer, if its first port is free."""
    return _url(settings.address, settings.port or DEFAULT_PORT)


def _url(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _open(host: str, port: int) -> socket.socket:
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    dual_stack = address[0] == "::" and socket.has_dualstack_ipv6()
    listener = socket.create_server(
        address, family=family, backlog=_BACKLOG, dualstack_ipv6=dual_stack
    )
    # Connections inherit this. asyncio sets it only on sockets that it opened itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
