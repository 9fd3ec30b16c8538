"""Turns an exception into a response: JSON for programs, an error page for people."""

from urllib.parse import urlencode

import psycopg
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from netcopy.errors import InputError, NetcopyError
from netcopy.reports.archive import MovedError, NotArchivedError, WithheldError
from netcopy.reports.failures import public_message
from netcopy.search.remote import SearchUnavailableError
from netcopy.store.errors import NotKeptError, StoreError
from netcopy.web import auth, validation
from netcopy.web.archive_paths import timeline_path
from netcopy.web.base_path import route_path
from netcopy.web.templating import render

HANDLED = (HTTPException, RequestValidationError, NetcopyError, psycopg.OperationalError)

_TITLES = {
    400: "That cannot be right",
    403: "This is not available",
    404: "Nothing is here",
    429: "Too many requests",
    500: "Something is damaged",
    503: "Try again in a moment",
}
_STATUSES = (
    (psycopg.OperationalError, 503),
    (SearchUnavailableError, 503),
    (NotKeptError, 404),
    (StoreError, 500),
    (InputError, 400),
    (WithheldError, 403),
    (NotArchivedError, 404),
)
_JSON_PATHS = ("/api/", "/mcp", "/openapi.json", "/metrics", "/healthz")


def respond(request: Request, error: Exception) -> Response:
    if isinstance(error, MovedError):
        return RedirectResponse(timeline_path(error.target), 302)
    status, message = _status_and_message(error)
    headers = dict(getattr(error, "headers", None) or {})
    if status == 503:
        headers["Retry-After"] = "5"
    accepts_html = "text/html" in request.headers.get("accept", "")
    if route_path(request.scope).startswith(_JSON_PATHS) or (status == 401 and not accepts_html):
        return JSONResponse({"detail": message}, status, headers)
    if status == 401:
        next_path = auth.request_target(request) if request.method == "GET" else "/admin"
        return RedirectResponse(f"/login?{urlencode({'next': next_path})}", 303)
    heading, url = _TITLES.get(status, _TITLES[400]), getattr(request.state, "url", None)
    response = render(request, "error.html", status, heading=heading, message=message, url=url)
    response.headers.update(headers)
    return response


def _status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "There is no page at this address."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 400, " ".join(dict.fromkeys(map(validation.sentence_for, error.errors())))
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 409)
    return status, public_message(error)
