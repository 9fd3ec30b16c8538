"""The requests session, and the urllib3 connections under it."""

import logging
import ssl
from http.client import HTTPException
from typing import Any, cast

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar
from urllib3.connection import HTTPConnection, HTTPSConnection

from netcopy.fetch import proxy, sockets, tls
from netcopy.fetch.exchange import current_exchange
from netcopy.fetch.fetch_error import FetchError
from netcopy.fetch.lenient_response import LenientResponse

# Enough for a host's http and https sides. Hundreds of clients share one limit on open files.
_MAX_IDLE_CONNECTIONS = 2

# It warns of every sloppy server, which is nothing that an operator can act on.
logging.getLogger("urllib3").setLevel(logging.ERROR)


class Session(requests.Session):
    """Follows no redirects, keeps no cookies and takes nothing from the environment."""

    def __init__(self, ca_file: str, proxy_headers: dict[str, str]) -> None:
        super().__init__()
        self.trust_env = False
        self.cookies = _NoCookies()
        adapter = _Adapter(ca_file, proxy_headers)
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even with `allow_redirects=False`, requests would read a redirect's body, unbounded."""


class _NoCookies(RequestsCookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        pass


class _Connection(HTTPConnection):
    response_class = LenientResponse
    _address = ""

    def _new_conn(self) -> Any:
        """Connect to an address that the guard has passed, with no second DNS lookup."""
        exchange = current_exchange.get()
        exchange.opened_connection = True
        try:
            sock, self._address = sockets.connect(exchange.addresses, self.port, exchange.deadline)
        except FetchError as error:
            raise proxy.unreachable(error) if self.proxy else error from error.__cause__
        return sock

    @property
    def is_connected(self) -> bool:
        """The pool replaces an idle connection of which this is false."""
        return self._address in current_exchange.get().addresses and super().is_connected

    def putrequest(self, method: str, url: str, *args: bool, **kwargs: bool) -> None:
        # requests and urllib3 both re-quote the URL, and servers tell `%7e` from `~`.
        super().putrequest(method, current_exchange.get().target, *args, **kwargs)

    def getresponse(self) -> Any:
        exchange = current_exchange.get()
        exchange.address = self._address
        if exchange.request.on_sent:
            exchange.request.on_sent()
        response = super().getresponse()
        # urllib3's own copy groups the headers by name, which loses their order.
        exchange.response_headers = cast(Any, response)._original_response.getheaders()
        return response


class _TlsConnection(_Connection, HTTPSConnection):
    def connect(self) -> None:
        try:
            super().connect()
        except (OSError, ValueError) as error:
            raise tls.failure(error) from error
        expiry = cast(Any, self.sock).getpeercert()["notAfter"]
        current_exchange.get().certificate_expires_at = ssl.cert_time_to_seconds(expiry)

    def _tunnel(self) -> None:
        try:
            super()._tunnel()
        except (OSError, HTTPException, FetchError) as error:
            raise proxy.tunnel_failure(error) from error.__cause__


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = cast(Any, _Connection)


class _TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = cast(Any, _TlsConnection)


class _Adapter(HTTPAdapter):
    def __init__(self, ca_file: str, proxy_headers: dict[str, str]) -> None:
        super().__init__(pool_connections=_MAX_IDLE_CONNECTIONS, pool_maxsize=1)
        self._ca_file = ca_file
        self._proxy_headers = proxy_headers
        _use_our_pools(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        return _use_our_pools(super().proxy_manager_for(proxy, **kwargs))

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        return self._proxy_headers

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        origin, options = super().build_connection_pool_key_attributes(*args, **kwargs)
        if origin["scheme"] == "https":
            options["ssl_context"] = tls.context(
                self._ca_file,
                sockets.DeadlineTlsSocket,
                origin["host"],
                current_exchange.get().intermediates,
            )
        return origin, options

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The shared context verifies. requests would reload its CA bundle for each connection."""

    def build_response(self, req: requests.PreparedRequest, resp: Any) -> requests.Response:
        """Saves parsing the cookies and the charset, which the client does not use."""
        response = requests.Response()
        response.status_code, response.raw = resp.status, resp
        return response


def _use_our_pools(manager: urllib3.PoolManager) -> urllib3.PoolManager:
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
    manager.pools.dispose_func = lambda pool: pool.close()  # now, not at garbage collection
    return manager
