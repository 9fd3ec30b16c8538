"""Serves the application under web.base_path, whether or not the proxy strips that."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class BasePathMiddleware:
    """Routes redirect to paths from the application's root, and this puts the base before them."""

    def __init__(self, app: ASGIApp, base: str) -> None:
        self._app, self._base = app, base

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not self._base:
            return await self._app(scope, receive, send)

        async def send_under_base(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name in ("location", "content-location"):
                    if headers.get(name, "").startswith("/"):
                        headers[name] = self._base + headers[name]
            await send(message)

        path, raw_path, raw_base = scope["path"], scope["raw_path"], self._base.encode()
        if path == self._base:
            path, raw_path = f"{path}/", raw_base + b"/"
        elif not path.startswith(f"{self._base}/"):
            path, raw_path = self._base + path, raw_base + raw_path
        scope = {**scope, "root_path": self._base, "path": path, "raw_path": raw_path}
        return await self._app(scope, receive, send_under_base)


def route_path(scope: Scope) -> str:
    """The path that routes are matched with."""
    return str(scope["path"].removeprefix(scope["root_path"]))
