"""The write API, for the operator's secret: seeds, recrawls, and saving a page now."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from netcopy import reports
from netcopy.crawler.seeds import manage
from netcopy.db import Connection
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.parse.durations import parse_duration
from netcopy.settings import Settings
from netcopy.web import archive_paths, auth, operations
from netcopy.web.api.endpoints import FAILURES
from netcopy.web.services import AppServices
from netcopy.web.templating import request_origin

router = APIRouter(prefix="/api", dependencies=[Depends(auth.operator)], responses=FAILURES)

Globs = tuple[Annotated[str, StringConstraints(max_length=1000, pattern=r"^\P{C}+$")], ...]


class NewSeed(operations.SeedOptions):
    """The options are those of `netcopy add`. One that is left out keeps its value."""

    model_config = ConfigDict(extra="forbid")

    url: str
    include: Globs | None = None
    exclude: Globs | None = None
    max_depth: int | None = Field(None, ge=0, le=10**6)
    every: str | None = Field(None, max_length=100, description="Such as `15m`, `1h` or `7d`.")
    render: bool | None = None


class Target(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str


class PageToSave(Target):
    render: bool = False


class Seed(BaseModel):
    url: str
    scope: str = Field(description="In words.")
    options: list[str] = Field(description="As `netcopy add` takes them.")
    pages: int
    trouble: str | None = Field(description="What keeps its start from being fetched.")
    has_credentials: bool


class Seeds(BaseModel):
    seeds: list[Seed]


class Removed(BaseModel):
    url: str
    pages: int = Field(description="Those that were taken out of search. Their copies are kept.")


class Due(BaseModel):
    url: str
    pages: int = Field(description="Those that are due now.")


class Saved(BaseModel):
    url: str = Field(description="Where its redirects ended.")
    changed: bool = Field(description="A new version was stored.")
    cached_url: str
    assets: int
    missing: dict[str, str] = Field(description="The assets that were not kept, and why.")


@router.get("/seeds", operation_id="list_seeds")
def list_seeds(services: AppServices) -> Seeds:
    """All the seeds, in the order in which they were added."""
    with services.read_pool.borrow() as conn:
        return Seeds(seeds=_seeds(conn, services.settings))


@router.post("/seeds", operation_id="add_seed")
def add_seed(services: AppServices, new: NewSeed) -> Seed:
    """Adds a seed, or changes its options. A running crawler starts on it at once."""
    options = new.model_dump(exclude_none=True, exclude={"url"})
    if new.every is not None:
        options["every"] = parse_duration(new.every)
    seed_urls = operations.seed_urls([new.url], services.settings)
    with services.write_pool.borrow() as conn:
        (added,) = manage.add(conn, services.settings, seed_urls, options)
        return next(seed for seed in _seeds(conn, services.settings) if seed.url == added.url)


@router.delete("/seeds", operation_id="remove_seed")
def remove_seed(
    services: AppServices,
    url: Annotated[str, Query(description="The seed's. It may be in the body instead.")] = "",
    target: Target | None = None,
) -> Removed:
    """Stops crawling a seed, and takes its pages out of search. Seeds under it stay."""
    url = _url_of(target, url)
    with services.write_pool.borrow() as conn:
        if not manage.is_seed(conn, url):
            raise HTTPException(404, f"{url} is not a seed.")
        return Removed(url=url, pages=manage.remove(conn, services.settings, url).pages)


@router.post("/recrawl", operation_id="recrawl")
def recrawl(services: AppServices, url: str = "", target: Target | None = None) -> Due:
    """Makes a seed, a folder (its URL ends in a slash) or one page due now."""
    url = _url_of(target, url)
    with services.write_pool.borrow() as conn:
        return Due(url=url, pages=manage.recrawl(conn, services.settings, url))


@router.post("/save", operation_id="save_page")
def save(
    request: Request, services: AppServices, url: str = "", page: PageToSave | None = None
) -> Saved:
    """Fetches one page now, with its styles and images. It needs no seed, and adds none."""
    render = bool(page and page.render)
    saved = operations.save_now(services.settings, _url_of(page, url), render=render)
    return Saved(
        url=saved.url,
        changed=saved.is_new,
        cached_url=request_origin(request) + archive_paths.memento_path(saved.url),
        assets=saved.assets,
        missing=saved.missing,
    )


def _url_of(body: Target | None, parameter: str) -> str:
    if not (url := body.url if body else parameter):
        raise InputError("The parameter `url` is missing.")
    return urls.page_from_user(url)


def _seeds(conn: Connection, settings: Settings) -> list[Seed]:
    known = reports.seeds(conn, settings)
    return [Seed.model_validate(each, from_attributes=True) for each in known]
