"""A URL's history: the timeline of its versions, and the diff between two."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response

from netcopy.access.logins import Role, Session
from netcopy.db import Connection
from netcopy.parse import reader, urls
from netcopy.parse.page import UnreadableError
from netcopy.parse.text_diff import build_diff
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports.archive import Timeline
from netcopy.web import auth
from netcopy.web.services import AppServices, Services
from netcopy.web.templating import paginate, render

router = APIRouter(dependencies=[Depends(auth.reader)])

_PAGE_SIZE = 100


def load_timeline(conn: Connection, services: Services, viewer: Session, url: str) -> Timeline:
    return Timeline(conn, services.store, url, as_editor=viewer.role >= Role.editor)


def timeline_page(request: Request, timeline: Timeline, page: int = 1) -> Response:
    rows = timeline.events[::-1][(page - 1) * _PAGE_SIZE :]
    shown = paginate(rows, page, _PAGE_SIZE)
    return render(request, "archive/timeline.html", timeline=timeline, **shown)


@router.get("/history")
def history(
    request: Request,
    services: AppServices,
    viewer: auth.Reader,
    url: str,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    """A timeline's later pages, since under /web/ a query belongs to the archived URL."""
    request.state.url = url = urls.page_from_user(url)
    with services.read_pool.borrow() as conn:
        timeline = load_timeline(conn, services, viewer, url)
    return timeline_page(request, timeline, page)


@router.get("/diff")
def diff_page(
    request: Request,
    services: AppServices,
    viewer: auth.Reader,
    url: str,
    since: Annotated[str, Query(alias="from")] = "",
    to: str = "",
) -> Response:
    request.state.url = url = urls.page_from_user(url)
    with services.read_pool.borrow() as conn:
        timeline = load_timeline(conn, services, viewer, url)
        new = timeline.fetched_at(parse_timestamp(to)) if to else timeline.at(None)
        old = timeline.at(parse_timestamp(since)) if since else timeline.around(new)[0] or new
        old, new = sorted((old, new), key=lambda copy: copy.at)
        versions = [(*timeline.read(copy), timeline.recognized(copy)) for copy in (old, new)]
    try:
        diff = build_diff(*(reader.read(*each).lines for each in versions))
    except UnreadableError:
        diff = None
    return render(request, "archive/diff.html", timeline=timeline, old=old, new=new, diff=diff)
