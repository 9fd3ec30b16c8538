"""Handles the desk's forms: add or remove seeds, recrawl, save a page, and judge a trap."""

import re
import threading
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel, Field, ValidationError

from netcopy.crawler.folders.seeds import check_allowed
from netcopy.crawler.seed import ScopeKind
from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.errors import InputError, NetcopyError
from netcopy.parse import urls
from netcopy.parse.url_lists.cells import read_url
from netcopy.reports import trap_warnings
from netcopy.settings import Settings
from netcopy.warc.save_page import save_page
from netcopy.web import archive_paths, auth, validation
from netcopy.web.admin import dashboard, notices
from netcopy.web.auth import FormField
from netcopy.web.services import AppServices
from netcopy.web.templating import counted

router = APIRouter(
    prefix="/admin", dependencies=[Depends(auth.editor), Depends(auth.check_csrf_token)]
)

_OPERATOR_ONLY = [Depends(auth.operator)]
_URL_WITH_CREDENTIALS = re.compile(r"\W*\w+://[^/?#]*@|[^/?#]*:[^/?#]*@")
_FOLDER = re.compile(r"(?i)/(?!/)|file:")
_SAVE_SECONDS = 50  # proxies give up on an answer after a minute
_saving = threading.Semaphore(3)  # each holds a thread and two connections
_LABELS = {
    "scope": "Scope",
    "delay": "Delay in seconds",
    "max_pages": "Most pages",
    "assets": "Styles and images",
}


class _SeedOptions(BaseModel):
    """An empty field keeps the seed's current value."""

    scope: ScopeKind | None = None
    delay: float | None = Field(None, ge=0, le=86400, allow_inf_nan=False)
    max_pages: int | None = Field(None, ge=1, le=2**53)
    assets: bool | None = None


@router.post("/seeds", dependencies=_OPERATOR_ONLY)
def add_seeds(
    request: Request,
    services: AppServices,
    urls: FormField = "",
    scope: FormField = "",
    delay: FormField = "",
    max_pages: FormField = "",
    assets: FormField = "",
) -> Response:
    form = {"scope": scope, "delay": delay, "max_pages": max_pages, "assets": assets}
    try:
        seed_urls, options = _parse_urls(urls, services.settings), _parse_options(form)
        with services.write_pool.borrow() as conn:
            added = manage.add(conn, services.settings, seed_urls, options)
    except NetcopyError as error:
        return dashboard.seeds_page(request, services, error=str(error), form=form | {"urls": urls})
    if len(added) > 1:
        return notices.redirect("/admin/seeds", f"Added {counted(len(added), 'seed')}.")
    return notices.redirect(
        "/admin/seeds", f"Added {added[0].url}; scope: {added[0].scope_in_words}"
    )


@router.post("/seeds/remove", dependencies=_OPERATOR_ONLY)
def remove_seed(services: AppServices, url: FormField) -> Response:
    url = urls.page_from_user(url)
    with services.write_pool.borrow() as conn:
        # After a double click or in an old tab, the URL would be taken for a folder.
        if not manage.is_seed(conn, url):
            return notices.redirect("/admin/seeds", f"{url} is no longer a seed.")
        removed = manage.remove(conn, services.settings, url)
    names = ", ".join(seed.url for seed in removed.seeds) or url
    notice = f"Removed {names} and took {counted(removed.pages, 'page')} out of search."
    if removed.spared:
        notice += f" Kept {counted(len(removed.spared), 'seed')} under it."
    return notices.redirect("/admin/seeds", notice)


@router.post("/recrawl", dependencies=_OPERATOR_ONLY)
def recrawl(services: AppServices, url: FormField) -> Response:
    url = urls.page_from_user(url)
    why = f"/admin/why?{urlencode({'url': url})}"
    with services.write_pool.borrow() as conn:
        if not manage.can_recrawl(conn, url):
            return notices.redirect(why, "It cannot be crawled, for the reason below.", "warn")
        pages = manage.recrawl(conn, services.settings, url)
    return notices.redirect(why, f"{counted(pages, 'page')} due now.")


@router.post("/save", dependencies=_OPERATOR_ONLY)
def save(services: AppServices, url: FormField) -> Response:
    if not _saving.acquire(blocking=False):
        raise HTTPException(429, "Other pages are being saved. Try again in a minute.")
    try:
        saved = save_page(services.settings, urls.page_from_user(url), seconds=_SAVE_SECONDS)
    finally:
        _saving.release()
    return RedirectResponse(archive_paths.memento_path(saved.url), 303)


@router.post("/traps")
def set_verdict(
    services: AppServices,
    site: FormField,
    verdict: Annotated[Literal["mark", "dismiss", "unmark"], Form()],
) -> Response:
    # The port is part of a site's name, so use a scheme for which it is not the default.
    url = f"{'https' if site.endswith(':80') else 'http'}://{site}/"
    try:
        with services.write_pool.borrow() as conn, suppress(trappers.NotMarkedError):
            trappers.set_verdict(conn, url, verdict)
    except NetcopyError as error:  # the page was out of date
        return notices.redirect("/admin/traps", f"Nothing was changed: {error}.", "warn")
    return notices.redirect("/admin/traps", f"{site} {trap_warnings.OUTCOMES[verdict]}.")


def _parse_urls(text: str, settings: Settings) -> list[str]:
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not lines:
        raise InputError("Give a URL to start from.")
    if any(_URL_WITH_CREDENTIALS.match(line) and not _FOLDER.match(line) for line in lines):
        raise InputError("A seed that needs a login is added with `netcopy add --auth`.")
    return [_folder(line, settings) if _FOLDER.match(line) else read_url(line) for line in lines]


def _folder(line: str, settings: Settings) -> str:
    return check_allowed(
        urls.page_from_user(urls.of_path(line) if line[0] == "/" else line), settings
    )


def _parse_options(form: dict[str, str]) -> dict[str, Any]:
    try:
        options = _SeedOptions.model_validate({name: text for name, text in form.items() if text})
    except ValidationError as error:
        first = error.errors()[0]
        label = _LABELS[validation.name_of(first)]
        raise InputError(f"“{label}” {validation.requirement_of(first)}.") from None
    return options.model_dump(exclude_none=True)
