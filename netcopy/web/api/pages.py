"""/api/page: a stored page as Markdown."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from netcopy.access.logins import Role
from netcopy.parse import urls
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports.reading import MAX_TOKENS, MIN_TOKENS, split_anchor
from netcopy.web import auth
from netcopy.web.api.endpoints import FAILURES
from netcopy.web.search.results_page import limit_searches
from netcopy.web.services import AppServices

router = APIRouter(
    prefix="/api", dependencies=[Depends(auth.reader), Depends(limit_searches)], responses=FAILURES
)


class OutlineEntry(BaseModel):
    depth: int = Field(description="From 1.")
    heading: str = Field(description="Plain text.")
    anchor: str
    part: int


class Page(BaseModel):
    url: str = Field(description="Where the URL's redirects end.")
    title: str = Field(description="Plain text.")
    anchor: str | None = Field(description="That of the section, if one was asked for.")
    fetched_at: datetime = Field(description="When this version was first fetched.")
    deleted: bool = Field(description="The page has been deleted since.")
    part: int
    parts: int
    outline: list[OutlineEntry] = Field(description="The headings and terms of all the parts.")
    markdown: str


@router.get("/page", operation_id="read_page")
def page(
    services: AppServices,
    viewer: auth.Reader,
    url: Annotated[str, Query(description="With `#anchor`, only that section is given.")],
    anchor: Annotated[str, Query(description="The same as `#anchor` in `url`.")] = "",
    at: Annotated[str, Query(description="As it was then: `2024-03-09`, `20240309143000`.")] = "",
    part: Annotated[int, Query(ge=1)] = 1,
    max_tokens: Annotated[
        int, Query(ge=MIN_TOKENS, le=MAX_TOKENS, description="A part's size, at 4 bytes a token.")
    ] = 10_000,
) -> Page:
    """The main text of a stored page or document, as Markdown."""
    url, in_url = split_anchor(url)
    with services.read_pool.borrow() as conn:
        reading = services.reader.read(
            conn,
            urls.page_from_user(url),
            anchor.removeprefix("#") or in_url,
            at=parse_timestamp(at) if at else None,
            part=part,
            max_tokens=max_tokens,
            as_editor=viewer.role >= Role.editor,
        )
    return Page.model_validate(reading, from_attributes=True)
