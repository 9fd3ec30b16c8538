"""Flash messages: a cookie carries a form's result to the page that it redirects to."""

from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from fastapi import Request
from fastapi.responses import RedirectResponse, Response
from starlette.types import Receive, Scope, Send

_COOKIE = "netcopy_notice"
_MAX_LENGTH = 400  # a cookie holds 4,096 bytes


class Notice(NamedTuple):
    tone: str
    text: str


def redirect(path: str, text: str, tone: Literal["good", "warn"] = "good") -> Response:
    return _RedirectWithNotice(path, quote(f"{tone} {text[:_MAX_LENGTH]}", ""))


class _RedirectWithNotice(RedirectResponse):
    def __init__(self, path: str, value: str) -> None:
        super().__init__(path, 303)
        self._value = value

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.set_cookie(_COOKIE, self._value, 60, path=_desk_path(scope), httponly=True)
        await super().__call__(scope, receive, send)


def pending(request: Request) -> Notice | None:
    """The overview's refresh in another tab must not take it."""
    tone, _, text = unquote(request.cookies.get(_COOKIE, "")).partition(" ")
    return Notice(tone, text) if text and request.url.path != _desk_path(request.scope) else None


def clear(request: Request, response: Response) -> None:
    response.delete_cookie(_COOKIE, _desk_path(request.scope))


def _desk_path(scope: Scope) -> str:
    return f"{scope['root_path']}/admin"
