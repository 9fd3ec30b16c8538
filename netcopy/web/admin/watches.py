"""The desk's page of watches, and its forms."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import Response
from pydantic import BaseModel

from netcopy.errors import InputError, NetcopyError
from netcopy.parse import urls
from netcopy.parse.durations import parse_duration
from netcopy.watches import manage
from netcopy.watches.manage import Topic, Wish
from netcopy.web import auth
from netcopy.web.admin import notices
from netcopy.web.admin.dashboard import WHOLE_CRAWL, render_desk
from netcopy.web.services import AppServices, Services

router = APIRouter(prefix="/admin/watches", dependencies=WHOLE_CRAWL)

_OPERATORS_FORM = [Depends(auth.operator), Depends(auth.check_csrf_token)]


class _WatchForm(BaseModel):
    url: str = ""
    query: str = ""
    one_page: bool = False
    topics: list[Topic] = []
    notify: str = ""
    selector: str = ""
    ignore: str = ""
    every: str = ""

    def as_wish(self) -> Wish:
        return Wish(
            url=urls.page_from_user(self.url) if self.url.strip() else None,
            query=self.query,
            notify=self.notify.split(),
            topics=self.topics,
            selector=self.selector,
            ignore=self.ignore.splitlines(),
            every=parse_duration(self.every) if self.every.strip() else None,
            one_page=self.one_page,
        )


@router.get("")
def watches(request: Request, services: AppServices, url: str = "", query: str = "") -> Response:
    """The Watch buttons lead here, with their page or query."""
    form = _WatchForm(url=url, query=query, one_page=bool(url), topics=["changes"])
    return _page(request, services, form)


@router.post("", dependencies=_OPERATORS_FORM)
def add(request: Request, services: AppServices, form: Annotated[_WatchForm, Form()]) -> Response:
    try:
        wish = form.as_wish()
        _check_for_desk(wish)
        with services.write_pool.borrow() as conn:
            added = manage.add(conn, services.settings, wish, adds_folders=False)
    except NetcopyError as error:
        return _page(request, services, form, str(error))
    text = ". ".join([f"Watching {added.watch.subject}", *added.remarks])
    return notices.redirect("/admin/watches", text, "warn" if "Warning" in text else "good")


@router.post("/remove", dependencies=_OPERATORS_FORM)
def remove(services: AppServices, watch: Annotated[int, Form()]) -> Response:
    try:
        with services.write_pool.borrow() as conn:
            text = f"Removed the watch of {manage.remove(conn, watch).subject}"
    except NetcopyError:  # after a double click, or in an old tab
        text = "That watch is gone already."
    return notices.redirect("/admin/watches", text)


def _check_for_desk(wish: Wish) -> None:
    """Whoever has the desk's secret does not thereby have the machine's files."""
    from netcopy.notifier import channels

    if any(map(channels.may_name_file, wish.notify)):
        raise InputError("a notification URL that names a file is added with `netcopy watch`")


def _page(request: Request, services: Services, form: _WatchForm, error: str = "") -> Response:
    with services.write_pool.borrow() as conn:
        rows, failing = manage.find(conn), manage.failing_deliveries(conn)
    status = 400 if error else 200
    return render_desk(
        request, "watches", status, rows=rows, failing=failing, form=form, error=error
    )
