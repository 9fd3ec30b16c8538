"""Wayback-style replay: routes /web/…/URL to a memento, the TimeGate, TimeMap or timeline."""

import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Request
from fastapi.responses import PlainTextResponse, RedirectResponse, Response

from netcopy.access import logins
from netcopy.access.logins import Session
from netcopy.errors import NetcopyError
from netcopy.parse import urls
from netcopy.parse.media_types import HTML
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports.archive import (
    MovedError,
    NotArchivedError,
    Timeline,
    WithheldError,
    capture_in_second,
)
from netcopy.store.versions import Version
from netcopy.web import archive_paths, auth
from netcopy.web.archive import memento, sandbox
from netcopy.web.archive.history import load_timeline, timeline_page
from netcopy.web.services import AppServices, Services
from netcopy.web.templating import request_origin

router = APIRouter()

# A sandboxed page has an opaque origin, so the browser sends no cookie for its frames and assets.
# Where those need a login, their paths carry the session's ticket.
_PATH = re.compile(
    r"""(?asx) (?P<prefix> /web/ (?:
        (?: (?P<listing> \d* (?: \* | %2[aA] ) | timemap/link )
          | (?P<stamp> \d{4,14} | \d{4} (?: -\d\d ){1,2} (?: T [\d:]+ Z? )? )
            (?: (?P<mode> id_ ) | (?P<embed> if_ | im_ | cs_ ) (?P<ticket> [0-9a-f]{32} )? )?
        ) (?: / | \Z ) )? )
    (?P<url> .* )"""
)
_ESCAPED_URL = re.compile(
    r"(?i)(?:https?|file)%3a"
)  # as a client that fills in a template sends it


@router.get("/web/{_:path}")
def replay(
    request: Request,
    services: AppServices,
    viewer: auth.Viewer,
    accept_datetime: Annotated[str | None, Header()] = None,
) -> Response:
    parsed = _PATH.fullmatch(auth.request_target(request))
    if parsed is None:
        raise NotArchivedError("There is no page at this address.")
    if parsed["ticket"]:
        with services.read_pool.borrow() as conn:
            ticketed = logins.session_for_ticket(conn, parsed["ticket"])
        viewer = auth.act_for(request, ticketed)
    auth.require_reader(viewer, services)
    if not (raw_url := parsed["url"]):
        return RedirectResponse(archive_paths.changes_path(None), 302)
    unescaped = unquote(raw_url) if _ESCAPED_URL.match(raw_url) else raw_url
    url = urls.page_from_user(archive_paths.with_route(unescaped))
    request.state.url = url  # the error page links to it
    if parsed["stamp"]:
        moment: datetime | None = parse_timestamp(parsed["stamp"])
    else:
        moment = memento.parse_accept_datetime(accept_datetime)
    try:
        return _respond(request, services, viewer, parsed, url, moment)
    except MovedError as moved:
        return RedirectResponse(parsed["prefix"] + moved.target, 302)
    except (NotArchivedError, WithheldError) as error:
        if not parsed["embed"]:
            raise
        status = 404 if isinstance(error, NotArchivedError) else 403
        return PlainTextResponse("Not in the archive.", status, sandbox.HEADERS)


def _respond(
    request: Request,
    services: Services,
    viewer: Session,
    parsed: re.Match[str],
    url: str,
    moment: datetime | None,
) -> Response:
    origin, mode = request_origin(request), parsed["mode"] or parsed["embed"] or ""
    with services.read_pool.borrow() as conn:
        timeline = load_timeline(conn, services, viewer, url)
        if parsed["listing"] == "timemap/link":
            return Response(memento.timemap(origin, timeline), media_type=memento.LINK_FORMAT)
        if parsed["listing"]:
            return timeline_page(request, timeline)
        if moment is None or not parsed["stamp"]:
            return _timegate(request, timeline, moment)
        # A copy's links carry its time. That stays in the address, so that the next links keep it.
        is_full = len(parsed["stamp"]) == 14 and parsed["stamp"].isdigit()
        linked_from = capture_in_second(conn, moment) if is_full and mode != "id_" else None
        is_linked = bool(linked_from or parsed["embed"])
        copy = timeline.in_crawl(linked_from or moment) if is_linked else timeline.at(moment)
        is_exact = parsed["stamp"] == archive_paths.timestamp(copy.at)
        if not (is_exact or is_linked):
            exact_path = archive_paths.memento_path(timeline.url, copy.at, mode)
            return RedirectResponse(exact_path, 302, {"Link": f'<{timeline.url}>; rel="original"'})
        version = timeline.read(copy, as_served=mode in sandbox.RAW_MODES)
        recognized = {} if mode in sandbox.RAW_MODES else timeline.recognized(copy)
    ticket = parsed["ticket"] or _ticket(services, viewer, timeline)
    # A style sheet's images are those of the time of the page that asked for it.
    prefixes = sandbox.link_prefixes(services.settings.web.root_path, parsed["stamp"], ticket)
    read_asset = partial(_read_asset, services, viewer, linked_from or moment)
    shown = sandbox.Shown(timeline, copy, version, recognized, read_asset)
    response = sandbox.respond(request, shown, mode, prefixes)
    if not is_exact:
        response.headers["Content-Location"] = archive_paths.memento_path(
            timeline.url, copy.at, mode
        )
    response.headers.update(memento.memento_headers(origin, timeline, copy))
    if viewer.role:  # by a cookie or by a ticket
        response.headers["Cache-Control"] = "no-store"
    return response


def _ticket(services: Services, viewer: Session, timeline: Timeline) -> str:
    """Empty if the page's assets need none. A proxy's own cookie is not sent for them either."""
    if viewer.user:
        with services.write_pool.borrow() as conn:
            return logins.issue_ticket(conn, viewer)
    page = timeline.page
    needs_one = services.settings.web.private or page.withheld or page.is_restricted
    return viewer.ticket if needs_one else ""


def _timegate(request: Request, timeline: Timeline, moment: datetime | None) -> Response:
    """A browser that asks for the latest copy gets it with the latest styles and images."""
    copy = timeline.at(moment)
    wants_look = moment is None and HTML in request.headers.get("accept", "")
    path = archive_paths.memento_path(
        timeline.url, timeline.latest_look() if wants_look else copy.at
    )
    return RedirectResponse(
        path, 302, memento.timegate_headers(request_origin(request), timeline, copy)
    )


def _read_asset(services: Services, viewer: Session, moment: datetime, url: str) -> Version | None:
    with services.read_pool.borrow() as conn, suppress(NetcopyError):
        try:
            timeline = load_timeline(conn, services, viewer, url)
            copy = timeline.in_crawl(moment)
        except MovedError as moved:
            timeline = load_timeline(conn, services, viewer, moved.target)
            copy = timeline.in_crawl(moment)
        return timeline.read(copy, as_served=True)
    return None
