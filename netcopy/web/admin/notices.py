"""Flash messages: a cookie carries a form's result to the page that it redirects to."""

from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from fastapi import Request
from fastapi.responses import RedirectResponse, Response

_COOKIE = "netcopy_notice"
_MAX_LENGTH = 400  # a cookie holds 4,096 bytes


class Notice(NamedTuple):
    tone: str
    text: str


def redirect(path: str, text: str, tone: Literal["good", "warn"] = "good") -> Response:
    response = RedirectResponse(path, 303)
    value = quote(f"{tone} {text[:_MAX_LENGTH]}", "")
    response.set_cookie(_COOKIE, value, 60, path="/admin", httponly=True)
    return response


def pending(request: Request) -> Notice | None:
    """The overview's refresh in another tab must not take it."""
    tone, _, text = unquote(request.cookies.get(_COOKIE, "")).partition(" ")
    return Notice(tone, text) if text and request.url.path != "/admin" else None


def clear(response: Response) -> None:
    response.delete_cookie(_COOKIE, "/admin")
