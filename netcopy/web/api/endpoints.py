"""The JSON API. Its docstrings and descriptions become /openapi.json."""

from datetime import datetime
from html import escape
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, Query, Request
from pydantic import BaseModel, Field

from netcopy.curation import query_log
from netcopy.reports import autocomplete, instant_results, search_results
from netcopy.web import archive_paths, auth
from netcopy.web.search.results_page import (
    LAST_PAGE,
    PAGE_SIZE,
    ChosenFilters,
    CollectionName,
    Exact,
    SiteNames,
    check_query_length,
    limit_searches,
)
from netcopy.web.services import AppServices
from netcopy.web.templating import link_to, request_origin


class Failure(BaseModel):
    detail: str


class OtherVersion(BaseModel):
    version: str
    url: str


class Result(BaseModel):
    rank: int
    url: str
    title: str = Field(description="Plain text.")
    snippet: str = Field(description="Plain text, with matches ⟦like this⟧.")
    snippet_html: str = Field(description="The same, escaped, with matches in mark elements.")
    score: float
    explanation: dict[str, float] = Field(description="The parts that add up to the score.")
    anchor: str | None = Field(description="The fragment that leads to the snippet's section.")
    section: str | None = Field(description="That section's first words, as plain text.")
    site: str
    changed_at: datetime
    cached_url: str | None = Field(description="The last copy. Null under noarchive.")
    history_url: str | None = Field(description="Its timeline. Null under noarchive.")
    weak: bool = Field(description="As for the results as a whole.")
    filetype: str | None = Field(description="As `filetype:` takes it.")
    published_at: datetime | None = Field(description="As the page or a feed says.")
    other_versions: list[OtherVersion] | None = Field(description="In versioned docs.")


class Results(BaseModel):
    query: str
    corrected: str | None = Field(description="The query as it was taken, if a typo was mended.")
    did_you_mean: str | None
    region: str | None
    next_skip: int | None = Field(description="The `skip` of the next page. Null on the last.")
    results: list[Result]
    weak: bool = Field(description="The results are only loosely related to the query.")


class InstantSection(BaseModel):
    link: str = Field(description="With its fragment. For a file in a folder, its stored copy.")
    heading: str | None = Field(description="Plain text, maybe with matches ⟦like this⟧.")
    snippet: str = Field(description="Likewise. Only a page's first section has one.")


class InstantResult(BaseModel):
    url: str
    site: str
    title: str
    sections: list[InstantSection]
    other_versions: list[OtherVersion]


class InstantResults(BaseModel):
    query: str = Field(description="As it was searched, with the star of a prefix.")
    corrected: str | None
    weak: bool
    results: list[InstantResult]
    logs_queries: bool = Field(description="If so, send the last query again with `ended`.")


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request is refused, and `detail` says why"},
    503: {"model": Failure, "description": "The database is away, or the query timed out"},
}

router = APIRouter(
    prefix="/api", dependencies=[Depends(auth.reader), Depends(limit_searches)], responses=FAILURES
)

_MAX_SKIP = PAGE_SIZE * LAST_PAGE


@router.get("/search", operation_id="search")
def search(
    request: Request,
    services: AppServices,
    tasks: BackgroundTasks,
    chosen: ChosenFilters,
    q: Annotated[str, Query(description='Words, "a phrase", -without, OR, site:, intitle:, …')],
    limit: Annotated[int, Query(ge=1, le=100)] = PAGE_SIZE,
    skip: Annotated[int, Query(ge=0, le=_MAX_SKIP)] = 0,
    region: Annotated[
        str, Query(max_length=200, description="`FR` or `FR/Paris`. By default, the caller's.")
    ] = "",
    exact: Exact = False,
) -> Results:
    """Ranked results: those of the SQL function `search()`, given the query's vector."""
    query = check_query_length(q, services)
    searcher_region = region or services.region_of(request)
    with services.search_pool.borrow() as conn:
        vector = services.query_encoder.encode(conn, query)
        found = search_results.fetch_page(
            conn,
            query,
            filters=chosen,
            limit=limit,
            skip=skip,
            region=searcher_region,
            exact=exact,
            query_vector=vector,
        )
    if not (skip or found.is_restricted):
        searched = query_log.Search(
            query, bool(found.hits), found.weak, collection=chosen.collection
        )
        services.log_search(tasks, searched)
    return Results(
        query=query,
        corrected=found.corrected,
        did_you_mean=found.did_you_mean,
        region=searcher_region,
        next_skip=skip + limit if found.has_more and skip + limit <= _MAX_SKIP else None,
        results=[_to_result(hit, request_origin(request)) for hit in found.hits],
        weak=found.weak,
    )


@router.get("/instant", operation_id="instant")
def instant(
    request: Request,
    services: AppServices,
    tasks: BackgroundTasks,
    chosen: ChosenFilters,
    q: str,
    ended: Annotated[
        Literal["", "clicked", "closed"], Query(description="Counts this query as a search.")
    ] = "",
) -> InstantResults:
    """A few results for a query that is being typed, whose last word matches as a prefix."""
    query, origin = check_query_length(q, services), request_origin(request)
    with services.search_pool.borrow() as conn:
        found = instant_results.find(conn, query, chosen, services.region_of(request))
    corrected = found[0].result.corrected if found else None
    weak = bool(found) and found[0].result.weak
    if ended and not any(hit.is_restricted for hit in found):
        searched = query_log.Search(
            query, bool(found), weak, True, bool(found) and ended == "clicked", chosen.collection
        )
        services.log_search(tasks, searched)
    return InstantResults(
        logs_queries=services.settings.search.log_queries,
        query=instant_results.with_prefix(query),
        corrected=corrected and chosen.strip_from(corrected).removesuffix("*"),
        weak=weak,
        results=[_to_instant_result(hit, origin) for hit in found],
    )


@router.get("/suggest", operation_id="suggest")
def suggest(
    services: AppServices, q: str, site: SiteNames = (), collection: CollectionName = ""
) -> tuple[str, list[str]]:
    """The query and its completions, in the form of OpenSearch Suggestions."""
    check_query_length(q, services)
    with services.search_pool.borrow() as conn:
        return q, autocomplete.completions(conn, q, sites=site, collection=collection)


def _to_result(hit: search_results.Hit, origin: str) -> Result:
    result = hit.result
    marked = (
        f"<mark>{escape(piece)}</mark>" if matches else escape(piece)
        for piece, matches in result.snippet_pieces
    )
    return Result(
        **result._asdict(),
        snippet_html="".join(marked),
        section=hit.section,
        cached_url=origin + archive_paths.memento_path(result.url) if hit.has_copy else None,
        history_url=origin + archive_paths.timeline_path(result.url) if hit.has_copy else None,
    )


def _to_instant_result(hit: instant_results.InstantHit, origin: str) -> InstantResult:
    url = hit.result.url
    return InstantResult(
        url=url,
        site=hit.result.site,
        title=hit.result.title,
        sections=[
            InstantSection(link=link_to(url, anchor, origin), heading=heading, snippet=snippet)
            for anchor, heading, snippet in hit.sections
        ],
        other_versions=[
            OtherVersion(version=each["version"], url=link_to(each["url"], None, origin))
            for each in hit.result.other_versions or ()
        ],
    )
