"""The archive's front page: recent changes on one site or all, as HTML and as an Atom feed."""

from datetime import UTC, datetime

from fastapi import APIRouter, Depends, Request
from fastapi.responses import RedirectResponse, Response

from netcopy.parse import urls
from netcopy.reports.archive import recent_changes, resolve_site
from netcopy.reports.search_results import get_coverage
from netcopy.web import archive_paths, auth
from netcopy.web.services import AppServices
from netcopy.web.templating import render

router = APIRouter(dependencies=[Depends(auth.reader)])


@router.get("/web/")
def archive_home(request: Request, services: AppServices, url: str = "") -> Response:
    if url.strip():
        return RedirectResponse(archive_paths.timeline_path(urls.page_from_user(url)), 303)
    return changes_page(request, services, None)


@router.get("/changes/{site}")
def changes_page(request: Request, services: AppServices, site: str | None) -> Response:
    with services.read_pool.borrow() as conn:
        site = site and resolve_site(conn, site)
        changes, coverage = recent_changes(conn, site), get_coverage(conn)
    return render(request, "archive/changes.html", site=site, changes=changes, coverage=coverage)


@router.get("/changes.atom")
@router.get("/changes/{site}/feed.atom")
def feed(request: Request, services: AppServices, site: str | None = None) -> Response:
    with services.read_pool.borrow() as conn:
        site = site and resolve_site(conn, site)
        changes = recent_changes(conn, site, limit=200)
    updated = changes[0].fetched_at if changes else datetime.now(UTC)
    atom = "application/atom+xml"
    return render(
        request, "archive/feed.xml", mime=atom, site=site, changes=changes, updated=updated
    )
