"""The home page and the results page, and the small files that browsers and crawlers ask for."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, Query, Request
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from pydantic import StringConstraints

from netcopy.curation import query_log
from netcopy.errors import InputError
from netcopy.parse.dates import parse_date
from netcopy.reports import search_results
from netcopy.reports.search_filters import Filters, count_facets
from netcopy.reports.search_results import get_coverage
from netcopy.web import auth
from netcopy.web.services import AppServices, Services
from netcopy.web.templating import paginate, render

router = APIRouter()

# The JSON API has the same limits.
PAGE_SIZE = 10
LAST_PAGE = 100

_SITES_PER_PAGE = 200
_WIDGET = Path(__file__).parents[1] / "static/widget.js"

SiteNames = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=300)], ...],
    Query(description="Only this site, or any of these. A `site:` in `q` narrows it."),
]
CollectionName = Annotated[str, Query(max_length=100, description="As `in:`.")]
Exact = Annotated[bool, Query(description="Correct no typo.")]


async def _chosen_filters(
    site: SiteNames = (),
    filetype: Annotated[
        tuple[Annotated[str, StringConstraints(max_length=20)], ...],
        Query(description="Only this type, or any of these, as with `filetype:`."),
    ] = (),
    since: Annotated[
        str, Query(description="As `since:`. `2024`, `2024-06` or `2024-06-30`.")
    ] = "",
    before: Annotated[str, Query(description="As `before:`.")] = "",
    sort: Annotated[
        Literal["", "relevance", "date"], Query(description="`date`: newest first.")
    ] = "",
    collection: CollectionName = "",
) -> Filters:
    for name, date in (("since", since), ("before", before)):
        if date and not (re.fullmatch(r"[0-9]{4}(-[0-9]{2}){0,2}", date) and parse_date(date)):
            raise InputError(f"The parameter `{name}` must be a date such as 2024 or 2024-06-30.")
    sites, filetypes = (tuple(dict.fromkeys(filter(None, each))) for each in (site, filetype))
    return Filters(sites, filetypes, since, before, "date" if sort == "date" else "", collection)


ChosenFilters = Annotated[Filters, Depends(_chosen_filters)]


def check_query_length(query: str, services: Services) -> str:
    limit = services.settings.web.max_query_length
    if len(query) > limit:
        raise InputError(f"The query has {len(query):,} characters, and the limit is {limit:,}.")
    return query


async def limit_searches(request: Request, services: AppServices) -> None:
    """Keystrokes are counted apart, so that fast typing does not use up the searches."""
    client = services.client_of(request)
    if not services.is_unlimited(client):
        path = request.scope["path"]
        services.searches.take(client, path if path.endswith(("/suggest", "/instant")) else None)


@router.get("/", dependencies=[Depends(auth.reader), Depends(limit_searches)])
@router.get("/search", dependencies=[Depends(auth.reader), Depends(limit_searches)])
def search_page(
    request: Request,
    services: AppServices,
    tasks: BackgroundTasks,
    chosen: ChosenFilters,
    q: str = "",
    page: Annotated[int, Query(ge=1, le=LAST_PAGE)] = 1,
    exact: Exact = False,
    curating: bool = False,
) -> Response:
    """A search that an editor repeats from the list of queries is not counted again."""
    query, region = check_query_length(q, services).strip(), services.region_of(request)
    with services.search_pool.borrow() as conn:
        coverage = get_coverage(conn)
        if not query:
            return render(request, "search/home.html", coverage=coverage, chosen=chosen)
        vector = services.query_encoder.encode(conn, query)
        found = search_results.fetch_page(
            conn,
            query,
            filters=chosen,
            limit=PAGE_SIZE,
            skip=(page - 1) * PAGE_SIZE,
            region=region,
            exact=exact,
            query_vector=vector,
        )
        taken, vector = (found.corrected, None) if found.corrected else (query, vector)
        facets = count_facets(conn, taken, chosen, vector)
    if page == 1 and not (curating or found.is_restricted):
        searched = query_log.Search(
            query, bool(found.hits), found.weak, reports_clicks=True, collection=chosen.collection
        )
        services.log_search(tasks, searched)
    asked: dict[str, Any] = {"q": query, "chosen": chosen, "page": page, "region": region}
    asked["reports_clicks"] = services.settings.search.log_queries and not curating
    asked |= {"exact": 1 if exact else None, "has_next": found.has_more and page < LAST_PAGE}
    return render(
        request, "search/results.html", found=found, facets=facets, coverage=coverage, **asked
    )


@router.post("/clicked", dependencies=[Depends(auth.reader), Depends(limit_searches)])
def clicked(services: AppServices, q: auth.FormField = "") -> Response:
    with services.write_pool.borrow() as conn:
        query_log.record_click(conn, q)
    return Response(status_code=204)


@router.get("/sites", dependencies=[Depends(auth.reader)])
def choose_site(
    request: Request,
    services: AppServices,
    q: str = "",
    name: str = "",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    exact: Exact = False,
) -> Response:
    skip = (page - 1) * _SITES_PER_PAGE
    with services.search_pool.borrow() as conn:
        rows = search_results.find_sites(conn, name.strip(), limit=_SITES_PER_PAGE + 1, skip=skip)
    asked: dict[str, Any] = {"q": q, "name": name, "exact": 1 if exact else None}
    return render(request, "search/sites.html", **asked, **paginate(rows, page, _SITES_PER_PAGE))


# Browsers fetch these without cookies, and they reveal nothing about the crawl.
@router.get("/opensearch.xml")
def opensearch(request: Request) -> Response:
    return render(request, "search/opensearch.xml", mime="application/opensearchdescription+xml")


@router.get("/widget.js")
def widget() -> Response:
    headers = {
        "Cache-Control": "public, max-age=3600",
        "Access-Control-Allow-Origin": "*",  # for a script tag with `integrity`
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    return FileResponse(_WIDGET, headers=headers, media_type="text/javascript")


@router.get("/robots.txt")
def robots() -> Response:
    return PlainTextResponse("User-agent: *\nDisallow: /\n")


@router.get("/favicon.ico")
def icon() -> Response:
    return RedirectResponse("/static/icon.svg", 301)
