"""One request at a time, from the address guard to the last byte of the body."""

import re
import time
from contextlib import AbstractContextManager, suppress
from threading import Event, Lock

import requests
import urllib3
from cachetools import FIFOCache
from requests.structures import CaseInsensitiveDict

from netcopy.fetch import proxy, tls
from netcopy.fetch.address_guard import check_for_proxy, permitted_addresses
from netcopy.fetch.body import drain, read_body
from netcopy.fetch.deadline import POLL_SECONDS, Deadline
from netcopy.fetch.dns_cache import Resolver
from netcopy.fetch.exchange import Exchange, current_exchange
from netcopy.fetch.fetch_error import Cause, FetchError
from netcopy.fetch.http_session import Session
from netcopy.fetch.lenient_response import list_items
from netcopy.fetch.request import Origin, Request, headers_for, split, user_agent
from netcopy.fetch.response import Response
from netcopy.fetch.sockets import DeadlineTlsSocket
from netcopy.settings import CrawlerSettings

_MEDIA_TYPE = re.compile(r"([a-z0-9.+_-]+/[a-z0-9.+_-]+)(?:[;\s]|\Z)")

_MAX_CERTIFICATE_BYTES = 100_000
_shared_resolver = Resolver()
_intermediates: FIFOCache[Origin, str] = FIFOCache(1000)  # of the servers that leave them out
_intermediates_lock = Lock()


class Client(AbstractContextManager["Client"]):
    """For one thread at a time. It follows no redirects and keeps no cookies."""

    def __init__(self, settings: CrawlerSettings, resolver: Resolver | None = None) -> None:
        self._settings = settings
        self._resolver = resolver or _shared_resolver
        self._proxy = proxy.Proxy.parse(settings.proxy) if settings.proxy else None
        if settings.ca_file:  # A bad file is reported now, not at the first https URL.
            tls.context(settings.ca_file, DeadlineTlsSocket)
        login = self._proxy.login_headers if self._proxy else {}
        self._session = Session(
            settings.ca_file, proxy_headers={"User-Agent": user_agent(settings.contact), **login}
        )
        self._aborted = Event()

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def abort(self) -> None:
        """From any thread: fail the request in flight, and all later ones, so none slips by."""
        self._aborted.set()

    def uses_proxy(self, url: str) -> bool:
        """Whether `crawler.proxy` is set, and NO_PROXY does not exempt this URL."""
        return self._proxy is not None and not proxy.is_bypassed(url)

    def get(self, request: Request) -> Response:
        """Any status is a Response. Without a status, or a wanted body whole, it is FetchError."""
        began = time.monotonic()
        origin, target = split(request.url)
        headers = headers_for(origin, self._settings.contact, request.headers)
        exchange = self._route(request, origin, target)
        with _intermediates_lock:
            exchange.intermediates = _intermediates.get(origin, "")
        token = current_exchange.set(exchange)
        try:
            with self._send(exchange, headers) as response:
                latency, status = time.monotonic() - began, response.status_code
                is_forwarded = exchange.proxy_url and origin.scheme == "http"
                if is_forwarded and status == proxy.LOGIN_REQUIRED:
                    raise proxy.refusal(status)
                body = self._read(exchange, response)
        finally:
            current_exchange.reset(token)
        head, received = exchange.response_headers, exchange.bytes_received
        expiry = exchange.certificate_expires_at
        return Response(
            request.url, status, head, body, exchange.address, latency, received, expiry
        )

    def _route(self, request: Request, origin: Origin, target: str) -> Exchange:
        """Start the clock, and choose the addresses that may be connected to."""
        deadline = Deadline(self._settings.timeout, self._aborted)
        deadline.check()
        if not (self._proxy and self.uses_proxy(request.url)):
            addresses = permitted_addresses(request, origin.host, self._resolver, deadline)
            return Exchange(request, origin, target, deadline, addresses)

        check_for_proxy(request, origin.host, self._resolver, deadline)
        try:
            addresses = self._resolver.addresses(self._proxy.host, deadline)
        except FetchError as error:
            raise proxy.unreachable(error) from None
        if origin.scheme == "http":
            target = request.url.partition("#")[0]
        return Exchange(request, origin, target, deadline, addresses, self._proxy.url)

    def _send(self, exchange: Exchange, headers: dict[str, str]) -> requests.Response:
        # requests is told only the origin. The connection writes the target, without re-quoting.
        prepared, origin = requests.PreparedRequest(), exchange.origin
        prepared.method, prepared.url = "GET", f"{origin.scheme}://{origin.authority}/"
        prepared.headers = CaseInsensitiveDict(headers)
        if (form := exchange.request.form) is not None:
            prepared.method = "POST"
            prepared.headers["Content-Type"] = "application/x-www-form-urlencoded"
            prepared.prepare_body(form, None)
        proxies = {"all": exchange.proxy_url} if exchange.proxy_url else {}
        try:
            return self._session.send(
                prepared, proxies=proxies, timeout=POLL_SECONDS, stream=True, allow_redirects=False
            )
        except FetchError as error:
            was_stale = not (exchange.opened_connection or exchange.bytes_received)
            if was_stale and error.cause in (Cause.BROKEN, Cause.TLS):
                # The server closed an idle connection just as we used it. The pool has no other.
                return self._send(exchange, headers)
            if exchange.unverified_certificate and self._complete_chain(exchange):
                return self._send(exchange, headers)
            raise
        except requests.exceptions.InvalidHeader as error:
            message = "the headers disagree about the body's length"
            raise FetchError(Cause.BROKEN, message) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise FetchError(Cause.BROKEN, "the request could not be sent") from error

    def _complete_chain(self, exchange: Exchange) -> bool:
        """Whether intermediates were found that have not been tried yet."""
        from netcopy.fetch import intermediates  # cryptography is slow to import

        def download(url: str) -> bytes:
            url = url if url.count("/") > 2 else f"{url}/"
            if not (url.isascii() and url.isprintable()):
                return b""
            is_named = exchange.request.allow_private and split(url)[0].host == exchange.origin.host
            with suppress(FetchError):
                asked = Request(url, allow_private=is_named, max_bytes=_MAX_CERTIFICATE_BYTES)
                return self.get(asked).body or b""
            return b""

        sent, exchange.unverified_certificate = exchange.unverified_certificate, ""
        found = intermediates.find_missing(sent, tls.context(self._settings.ca_file), download)
        if not found or found in exchange.intermediates:
            return False
        exchange.intermediates += found
        with _intermediates_lock:
            _intermediates[exchange.origin] = found
        return True

    def _read(self, exchange: Exchange, response: requests.Response) -> bytes | None:
        request, raw = exchange.request, response.raw
        if response.status_code >= 300:
            drain(raw, exchange)
            return None
        if request.wants and not request.wants(_media_type(raw.headers.getlist("content-type"))):
            return None
        limit = self._settings.max_page_bytes if request.max_bytes is None else request.max_bytes
        return read_body(raw, exchange, limit)


def _media_type(content_types: list[str]) -> str:
    """Of several, the last that is well formed counts."""
    found = filter(None, map(_MEDIA_TYPE.match, reversed(list_items(content_types))))
    return next((match[1] for match in found), "")
