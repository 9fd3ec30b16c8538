"""Sockets that keep to the current exchange's deadline, and raise only FetchError.

A socket's own timeout starts anew at every byte, so it cannot stop a server that drips.
"""

import errno
import os
import socket
import ssl
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from urllib3.util import wait_for_write

from netcopy.fetch import tls
from netcopy.fetch.deadline import POLL_SECONDS, Deadline
from netcopy.fetch.exchange import current_exchange
from netcopy.fetch.fetch_error import Cause, FetchError, describe_os_error

T = TypeVar("T")


class DeadlineSocket(socket.socket):
    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        count = _within_deadline(super().recv_into, *args, **kwargs)
        current_exchange.get().bytes_received += count
        return count

    def sendall(self, data: Any, flags: int = 0) -> None:
        exchange = current_exchange.get()
        if exchange.request.before_sending:
            exchange.deadline.stop_during(exchange.request.before_sending)
        while data:
            data = data[_within_deadline(self.send, data, flags) :]


class DeadlineTlsSocket(DeadlineSocket, ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        try:
            current_exchange.get().deadline.poll(super().do_handshake)
        except FetchError:
            self.close()  # ssl does so only for an OSError
            raise
        except ssl.SSLError as error:
            # Public from Python 3.13 on.
            chain = tls.lacks_issuer(error) and cast(Any, self)._sslobj.get_unverified_chain()
            current_exchange.get().unverified_certificate = (
                chain[-1].public_bytes() if chain else ""
            )
            raise


def connect(addresses: Sequence[str], port: int, deadline: Deadline) -> tuple[socket.socket, str]:
    """Connect to the first address that accepts. A silent one gets only its share of the time."""
    failures = []
    for tried, address in enumerate(addresses):
        share = deadline.within(deadline.remaining / (len(addresses) - tried))
        try:
            return _connect(address, port, share), address
        except ConnectionRefusedError:
            failures.append(FetchError(Cause.REFUSED, "connection refused"))
        except TimeoutError:
            failures.append(FetchError(Cause.TIMEOUT, "connection timed out"))
        except OSError as error:
            failures.append(FetchError(Cause.UNREACHABLE, describe_os_error(error)))
        except FetchError as error:
            deadline.check()
            failures.append(error)
    # The last is often an IPv6 address, which says more about our network than about the site.
    raise failures[0]


def _connect(address: str, port: int, deadline: Deadline) -> socket.socket:
    """Unlike `socket.create_connection`, this can be aborted."""
    deadline.check()
    sock = DeadlineSocket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        sock.setblocking(False)
        code = sock.connect_ex((address, port))
        if code == errno.EINPROGRESS:
            while not wait_for_write(sock, POLL_SECONDS):
                deadline.check()
            code = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if code:
            raise OSError(code, os.strerror(code))
        sock.settimeout(POLL_SECONDS)
    except BaseException:
        sock.close()
        raise
    return sock


def _within_deadline(call: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    try:
        return current_exchange.get().deadline.poll(lambda: call(*args, **kwargs))
    except ssl.SSLError as error:
        raise tls.failure(error) from error
    except OSError as error:
        raise FetchError(Cause.BROKEN, describe_os_error(error)) from error
