"""Handles the desk's forms: add or remove seeds, recrawl, save a page, and judge a trap."""

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import ValidationError

from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.errors import InputError, NetcopyError
from netcopy.parse import urls
from netcopy.reports import trap_warnings
from netcopy.web import archive_paths, auth, operations, validation
from netcopy.web.admin import dashboard, notices
from netcopy.web.auth import FormField
from netcopy.web.services import AppServices
from netcopy.web.templating import counted

router = APIRouter(
    prefix="/admin", dependencies=[*dashboard.WHOLE_CRAWL, Depends(auth.check_csrf_token)]
)

_OPERATOR_ONLY = [Depends(auth.operator)]
_LISTS = ("keep", "drop", "collections")
_LABELS = {
    "scope": "Scope",
    "delay": "Delay in seconds",
    "max_pages": "Most pages",
    "assets": "Styles and images",
    "boost": "Boost",
}


@router.post("/seeds", dependencies=_OPERATOR_ONLY)
def add_seeds(
    request: Request,
    services: AppServices,
    urls: FormField = "",
    scope: FormField = "",
    delay: FormField = "",
    max_pages: FormField = "",
    assets: FormField = "",
    boost: FormField = "",
    keep: FormField = "",
    drop: FormField = "",
    collections: FormField = "",
) -> Response:
    form = {"scope": scope, "delay": delay, "max_pages": max_pages, "assets": assets}
    form |= {"boost": boost, "keep": keep, "drop": drop, "collections": collections}
    try:
        seed_urls = operations.seed_urls(urls.splitlines(), services.settings)
        options = _parse_options(form)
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
    saved = operations.save_now(services.settings, url)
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


def _parse_options(form: dict[str, str]) -> dict[str, Any]:
    try:
        given = {name: [text] if name in _LISTS else text for name, text in form.items() if text}
        options = operations.SeedOptions.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        label = _LABELS[validation.name_of(first)]
        raise InputError(f"“{label}” {validation.requirement_of(first)}.") from None
    return options.model_dump(exclude_none=True)
