"""Checks every request (Host, origin and size of a form), and adds security and CORS headers."""

import contextlib
import ipaddress
import re

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from netcopy.errors import NetcopyError
from netcopy.parse import urls
from netcopy.settings import WebSettings
from netcopy.web.base_path import BasePathMiddleware, route_path

_HOST = re.compile(r"(?a)(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::(\d{1,5}))?")
MAX_BODY_BYTES = 250_000
_DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",  # a result's site does not learn the query
    "Cache-Control": "private, no-cache",
}


def install(app: Starlette, settings: WebSettings) -> None:
    """Parses the settings now, since Starlette instantiates middleware only when it starts."""
    hosts = {"localhost", settings.address.lower(), *map(_parse_host, settings.hosts)}
    app.add_middleware(_SecurityMiddleware, hosts, [*map(_parse_origin, settings.cors_origins)])
    app.add_middleware(BasePathMiddleware, settings.root_path)


class _SecurityMiddleware:
    def __init__(self, app: ASGIApp, allowed_hosts: set[str], cors_origins: list[str]) -> None:
        self._app = app
        self._allowed_hosts = allowed_hosts
        self._app_with_cors = CORSMiddleware(app, cors_origins, allow_headers=["Authorization"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                response_headers = MutableHeaders(scope=message)
                if (viewer := scope["state"].get("viewer")) and viewer.role:
                    # Back shows a stored page without asking, even after signing out.
                    response_headers.setdefault("Cache-Control", "no-store")
                for name, value in _DEFAULT_HEADERS.items():
                    response_headers.setdefault(name, value)
            await send(message)

        headers, scope = Headers(scope=scope), {"state": {}, **scope}
        if scope["method"] == "HEAD":  # the server leaves the body out
            scope["method"] = "GET"
        # A client that forges this header affects only its own links and cookie.
        if headers.get("x-forwarded-proto", "").lower().startswith("https"):
            scope["scheme"] = "https"
        is_api = route_path(scope).startswith(("/api/", "/openapi.json"))
        app = self._rejection(scope, headers) or (self._app_with_cors if is_api else self._app)
        return await app(scope, receive, send_with_headers)

    def _rejection(self, scope: Scope, headers: Headers) -> Response | None:
        if not self._is_allowed_host(headers.get("host", "")):
            return PlainTextResponse("This host name is not in the setting web.hosts.\n", 400)
        if scope["method"] in ("GET", "OPTIONS"):
            return None
        if not _is_same_origin(headers):
            return PlainTextResponse("This form was sent from another site.\n", 403)
        length = headers.get("content-length", "0")
        is_unbounded = "transfer-encoding" in headers and route_path(scope) != "/mcp"  # it counts
        if is_unbounded or int(length) > MAX_BODY_BYTES:
            return PlainTextResponse("This form is too large; `netcopy add` takes files.\n", 413)
        return None

    def _is_allowed_host(self, host: str) -> bool:
        """Prevents DNS rebinding. That needs a host name, so any IP address is allowed."""
        if not (match := _HOST.fullmatch(host.lower())) or int(match[3] or 0) > 65535:
            return False
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(match[1] or match[2]).version == (6 if match[1] else 4)
        return match[2] in self._allowed_hosts


def _is_same_origin(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or headers["origin"].partition("://")[2] == headers["host"]


def _parse_host(value: str) -> str:
    url = urls.resolve(value if "://" in value else f"http://{value}")
    if url is None or "*" in url or urls.target(url) != "/":
        raise NetcopyError(f"invalid setting web.hosts: {value!r} is not a host name")
    return urls.host(url).removesuffix(".")


def _parse_origin(value: str) -> str:
    if value == "*":
        return value
    url = urls.resolve(value)
    if url is None or "*" in url or urls.target(url) != "/":
        raise NetcopyError(
            f"invalid setting web.cors_origins: {value!r} is not an origin, "
            "such as https://www.example.org"
        )
    return urls.origin(url)
