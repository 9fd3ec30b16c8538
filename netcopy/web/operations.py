"""What the desk's forms and the write API share: checks of new seeds, and saving a page."""

import re
import threading
from collections.abc import Iterable

from fastapi import HTTPException
from pydantic import BaseModel, Field

from netcopy.crawler.folders.seeds import check_allowed
from netcopy.crawler.seed import ScopeKind
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.parse.url_lists.cells import read_url
from netcopy.settings import Settings
from netcopy.warc.save_page import Saved, save_page

_URL_WITH_CREDENTIALS = re.compile(r"\W*\w+://[^/?#]*@|[^/?#]*:[^/?#]*@")
_FOLDER = re.compile(r"(?i)/(?!/)|file:")
_SAVE_SECONDS = 50  # proxies give up on an answer after a minute
_saving = threading.Semaphore(3)  # each holds a thread and two connections


class SeedOptions(BaseModel):
    """One that is left out keeps the seed's current value."""

    scope: ScopeKind | None = None
    delay: float | None = Field(None, ge=0, le=86400, allow_inf_nan=False)
    max_pages: int | None = Field(None, ge=1, le=2**53)
    assets: bool | None = None
    boost: float | None = None
    keep: tuple[str, ...] | None = None
    drop: tuple[str, ...] | None = None
    collections: tuple[str, ...] | None = None


def seed_urls(typed: Iterable[str], settings: Settings) -> list[str]:
    lines = [line for line in map(str.strip, typed) if line]
    if not lines:
        raise InputError("Give a URL to start from.")
    if any(_URL_WITH_CREDENTIALS.match(line) and not _FOLDER.match(line) for line in lines):
        raise InputError("A seed that needs a login is added with `netcopy add --auth`.")
    return [_folder(line, settings) if _FOLDER.match(line) else read_url(line) for line in lines]


def _folder(line: str, settings: Settings) -> str:
    return check_allowed(
        urls.page_from_user(urls.of_path(line) if line[0] == "/" else line), settings
    )


def save_now(settings: Settings, url: str, *, render: bool = False) -> Saved:
    if not _saving.acquire(blocking=False):
        raise HTTPException(429, "Other pages are being saved. Try again in a minute.")
    try:
        return save_page(settings, urls.page_from_user(url), render=render, seconds=_SAVE_SECONDS)
    finally:
        _saving.release()
