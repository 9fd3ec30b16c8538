"""The archive's front page: recent changes on one site or all, and the Atom feeds."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response

from netcopy.parse import urls
from netcopy.reports.changes import recent_changes, resolve_site
from netcopy.reports.search_results import get_coverage
from netcopy.watches import manage as watches
from netcopy.web import archive_paths, auth
from netcopy.web.services import AppServices
from netcopy.web.templating import paginate, render

router = APIRouter(dependencies=[Depends(auth.reader)])

_PAGE_SIZE = 50
_FEED_SIZE = 200
_ATOM = "application/atom+xml"

PageNumber = Annotated[int, Query(ge=1, le=100_000)]


@router.get("/web/")
def archive_home(
    request: Request, services: AppServices, url: str = "", page: PageNumber = 1
) -> Response:
    if url.strip():
        return RedirectResponse(archive_paths.timeline_path(urls.page_from_user(url)), 303)
    return changes_page(request, services, None, page)


@router.get("/changes")
@router.get("/changes/{site}")
def changes_page(
    request: Request, services: AppServices, site: str | None = None, page: PageNumber = 1
) -> Response:
    with services.read_pool.borrow() as conn:
        site = site and resolve_site(conn, site)
        changes = recent_changes(conn, site, _PAGE_SIZE + 1, (page - 1) * _PAGE_SIZE)
        coverage = get_coverage(conn)
    shown = paginate(changes, page, _PAGE_SIZE)
    return render(request, "archive/changes.html", site=site, coverage=coverage, **shown)


@router.get("/changes.atom")
@router.get("/changes/{site}/feed.atom")
def feed(request: Request, services: AppServices, site: str | None = None) -> Response:
    with services.read_pool.borrow() as conn:
        site = site and resolve_site(conn, site)
        changes = recent_changes(conn, site, _FEED_SIZE)
    updated = changes[0].fetched_at if changes else datetime.now(UTC)
    return render(
        request, "archive/feed.xml", mime=_ATOM, site=site, changes=changes, updated=updated
    )


@router.get("/watches/{token}/feed.atom")
def watch_feed(request: Request, services: AppServices, token: UUID) -> Response:
    with services.write_pool.borrow() as conn:  # the readers' role sees nothing of watches' events
        found = watches.feed(conn, token, _FEED_SIZE)
    if found is None:
        raise HTTPException(404, "No watch has this feed.")
    watch, events = found
    return render(
        request, "archive/watch_feed.xml", mime=_ATOM, token=token, watch=watch, events=events
    )
