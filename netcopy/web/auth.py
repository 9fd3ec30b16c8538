"""Signing in and out, and the dependencies that check a role or a CSRF token."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import RedirectResponse, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from netcopy.access import logins, visibility
from netcopy.access.logins import Role, Session
from netcopy.db import Connection
from netcopy.web import invocation
from netcopy.web.services import AppServices, Services
from netcopy.web.templating import render

router = APIRouter()

FormField = Annotated[str, Form()]

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")
_bearer = HTTPBearer(
    auto_error=False, description="The operator's secret, or under web.private any role's."
)


def _session(
    request: Request,
    services: AppServices,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Session:
    session = Session()
    cookie = request.cookies.get(_cookie_name(request))
    if bearer or cookie:
        with services.read_pool.borrow() as conn:
            if cookie:
                session = logins.session_for_cookie(conn, cookie)
            # A proxy for single sign-on sends tokens of its own, which are no guesses at ours.
            if bearer and not session.role and logins.may_be_secret(bearer.credentials):
                try:
                    role = _role_for_secret(request, services, conn, bearer.credentials, "bearer")
                    session = Session(role)
                except HTTPException as too_many:
                    session = Session(refusal=too_many)
    return session


async def _viewer(
    request: Request, services: AppServices, own: Annotated[Session, Depends(_session)]
) -> Session:
    """Asynchronous, so that the route's thread inherits the context that this sets."""
    vouched = services.proxy_sign_in.session_of(request)
    role = max(own.role, vouched.role)
    return act_for(request, own._replace(role=role, user=vouched.user, groups=vouched.groups))


def act_for(request: Request, viewer: Session) -> Session:
    """From here on, the request's connections show only what this viewer may see."""
    visibility.viewers_groups.set(None if viewer.role >= Role.operator else viewer.groups)
    request.state.viewer = viewer
    return viewer


def _role_for_secret(
    request: Request, services: Services, conn: Connection, secret: str, sent_as: str
) -> Role:
    """A client that has guessed too often is not told whether this guess is right."""
    client = services.client_of(request)
    services.wrong_secrets.check(client, sent_as)
    if not (role := logins.role_for_secret(conn, secret)):
        services.wrong_secrets.take(client, sent_as)
    return role


Viewer = Annotated[Session, Depends(_viewer)]


def require(viewer: Session, role: Role) -> Session:
    if viewer.role >= role:
        return viewer
    if not viewer.role:
        raise viewer.refusal or HTTPException(
            401, "This needs a login.", {"WWW-Authenticate": "Bearer"}
        )
    if viewer.user:
        raise HTTPException(403, f"This needs a group of the {role.name}s, or their secret.")
    raise HTTPException(403, f"This needs the {role.name}'s secret. Sign out, and in with that.")


def require_reader(viewer: Session, services: Services) -> Session:
    return require(viewer, Role.reader if services.settings.web.private else Role.nobody)


async def reader(viewer: Viewer, services: AppServices) -> Session:
    return require_reader(viewer, services)


async def editor(viewer: Viewer) -> Session:
    return require(viewer, Role.editor)


async def operator(viewer: Viewer) -> Session:
    return require(viewer, Role.operator)


def sees_everything(viewer: Viewer, services: AppServices) -> bool:
    if viewer.role >= Role.operator:
        return True
    with services.read_pool.borrow() as conn:
        return visibility.sees_everything(conn)


SeesEverything = Annotated[bool, Depends(sees_everything)]


async def unrestricted(viewer: Viewer, sees_everything: SeesEverything) -> None:
    """For reports on the whole crawl."""
    if not sees_everything:
        require(viewer, Role.reader)
        raise HTTPException(403, "This covers the whole crawl, so it needs access to all of it.")


async def check_csrf_token(viewer: Viewer, token: FormField = "") -> None:
    if not viewer.has_csrf_token(token):
        raise HTTPException(403, "This form is out of date. Go back, reload and send it again.")


Reader = Annotated[Session, Depends(reader)]


@router.get("/login")
def login_page(request: Request, services: AppServices, next: str = "") -> Response:
    return _login_page(request, services, next, is_wrong=False)


def _login_page(request: Request, services: Services, next: str, *, is_wrong: bool) -> Response:
    """The command has this machine's paths in it, so it is shown only on this machine."""
    command = invocation.secret_command(services.settings) if _is_local(request) else None
    status = 403 if is_wrong else 200
    return render(request, "login.html", status, next=next, is_wrong=is_wrong, command=command)


def _is_local(request: Request) -> bool:
    ends = (request.client and request.client.host, request.base_url.hostname)
    is_proxied = any(name.startswith(("x-forwarded-", "forwarded")) for name in request.headers)
    return not is_proxied and all(end in ("127.0.0.1", "::1", "localhost") for end in ends)


@router.post("/login")
def sign_in(
    request: Request, services: AppServices, secret: FormField = "", next: FormField = ""
) -> Response:
    seconds = services.settings.web.session_length
    with services.write_pool.borrow() as conn:
        if not (role := _role_for_secret(request, services, conn, secret, "form")):
            return _login_page(request, services, next, is_wrong=True)
        cookie = logins.sign_in(conn, role, seconds)
    default_path = "/admin" if role >= Role.editor else "/"
    response = RedirectResponse(next if _LOCAL_PATH.fullmatch(next) else default_path, 303)
    secure, path = request.scope["scheme"] == "https", _cookie_path(request)
    response.set_cookie(
        _cookie_name(request), cookie, int(seconds), path=path, httponly=True, secure=secure
    )
    return response


@router.post("/logout")
def sign_out(request: Request, services: AppServices) -> Response:
    """It takes no CSRF token, as an old tab has an earlier session's. The origin is checked."""
    response = RedirectResponse("/", 303)
    if cookie := request.cookies.get(_cookie_name(request)):
        with services.write_pool.borrow() as conn:
            logins.sign_out(conn, cookie)
        response.delete_cookie(_cookie_name(request), _cookie_path(request))
    return response


def request_target(request: Request) -> str:
    """The path and query, exactly as they were sent, less web.base_path."""
    path = request.scope["raw_path"].removeprefix(request.scope["root_path"].encode())
    query = request.scope["query_string"]
    return str((path + b"?" + query if query else path).decode(errors="replace"))


def _cookie_path(request: Request) -> str:
    return request.scope["root_path"] or "/"


def _cookie_name(request: Request) -> str:
    # Browsers share cookies among a host's ports, and so among the homes on one machine.
    return f"netcopy{request.base_url.port or ''}"
