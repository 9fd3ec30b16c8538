"""The admin pages: overview, seeds, sites, traps and why. `forms` handles their POST requests."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import Response

from netcopy import reports
from netcopy.crawler.seeds import manage
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.reports import activity, broken_links, sites, trap_warnings
from netcopy.reports.metrics import collect_metrics
from netcopy.reports.search_results import get_coverage
from netcopy.web import auth
from netcopy.web.admin import notices
from netcopy.web.base_path import route_path
from netcopy.web.services import AppServices, Services
from netcopy.web.templating import paginate, render


async def _whole_crawl(request: Request, sees_everything: auth.SeesEverything) -> None:
    """An editor who may not see every page can still curate, and is led there."""
    if not sees_everything and route_path(request.scope) == "/admin":
        raise HTTPException(303, "See the curation.", {"Location": "/admin/curation"})


WHOLE_CRAWL = [Depends(auth.editor), Depends(_whole_crawl), Depends(auth.unrestricted)]
router = APIRouter(prefix="/admin", dependencies=WHOLE_CRAWL)

_PAGE_SIZE = 50

Page = Annotated[int, Query(ge=1, le=10**6)]


@router.get("")
def overview(
    request: Request, services: AppServices, span: Literal["hour", "day", "week"] = "hour"
) -> Response:
    with services.write_pool.borrow() as conn:
        return render_desk(
            request,
            "overview",
            status=reports.status(conn, services.settings),
            metrics=collect_metrics(conn, services.store),
            coverage=get_coverage(conn),
            points=activity.time_series(conn, span),
            span=span,
        )


@router.get("/seeds")
def seeds(request: Request, services: AppServices, q: str = "", page: Page = 1) -> Response:
    return seeds_page(request, services, q, page)


def seeds_page(
    request: Request, services: Services, q: str = "", page: int = 1, **rejected_form: Any
) -> Response:
    with services.write_pool.borrow() as conn:
        rows = reports.seeds(conn, services.settings)
    matching = [seed for seed in reversed(rows) if q.strip().lower() in seed.url.lower()]
    shown = paginate(matching[(page - 1) * _PAGE_SIZE :], page, _PAGE_SIZE)
    status = 400 if rejected_form else 200
    return render_desk(request, "seeds", status, q=q, total=len(rows), **shown, **rejected_form)


@router.get("/sites")
def site_list(request: Request, services: AppServices, q: str = "", page: Page = 1) -> Response:
    return render_desk(request, "sites", q=q, **_page_of(services, page, sites.find, q.strip()))


@router.get("/sites/{name}")
def site(request: Request, services: AppServices, name: str) -> Response:
    with services.write_pool.borrow() as conn:
        return render_desk(request, "site", site=sites.report(conn, name))


@router.get("/sites/{name}/pages")
def site_pages(
    request: Request, services: AppServices, name: str, state: str, page: Page = 1
) -> Response:
    shown = _page_of(services, page, sites.pages, name, state)
    return render_desk(request, "site_pages", name=name, state=state, **shown)


@router.get("/sites/{name}/broken")
def broken(
    request: Request,
    services: AppServices,
    name: str,
    page: Page = 1,
    verdict: broken_links.Verdict = "broken",
) -> Response:
    shown = _page_of(services, page, broken_links.find, name, verdict)
    return render_desk(request, "broken_links", name=name, verdict=verdict, **shown)


@router.get("/traps")
def traps(request: Request, services: AppServices, page: Page = 1) -> Response:
    return render_desk(request, "traps", **_page_of(services, page, trap_warnings.suspects))


@router.get("/why")
def why(request: Request, services: AppServices, url: str = "") -> Response:
    try:
        normalized = urls.page_from_user(url) if url.strip() else None
    except InputError as error:
        return render_desk(request, "why", 400, url=url, error=str(error))
    with services.write_pool.borrow() as conn:
        answers = reports.why(conn, services.settings, normalized) if normalized else []
        crawlable = {answer.url for answer in answers if manage.can_recrawl(conn, answer.url)}
    return render_desk(request, "why", url=url, answers=answers, crawlable=crawlable)


def _page_of(services: Services, page: int, find: Callable[..., Any], *of: str) -> dict[str, Any]:
    with services.write_pool.borrow() as conn:
        rows = find(conn, *of, limit=_PAGE_SIZE + 1, skip=(page - 1) * _PAGE_SIZE)
    return paginate(rows, page, _PAGE_SIZE)


def render_desk(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    notice = notices.pending(request)
    response = render(request, f"admin/{template}.html", status, notice=notice, **values)
    if notice:
        notices.clear(request, response)
    return response
