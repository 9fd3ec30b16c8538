"""The desk's pages of curated results and of queries, and their forms. Editors may use them."""

from collections.abc import Callable

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from netcopy.access import visibility
from netcopy.curation import boosts, pins, query_log, synonyms
from netcopy.db import Connection
from netcopy.errors import InputError, NetcopyError
from netcopy.parse import urls
from netcopy.web import auth
from netcopy.web.admin import notices
from netcopy.web.admin.dashboard import render_desk
from netcopy.web.auth import FormField
from netcopy.web.services import AppServices, Services

router = APIRouter(prefix="/admin", dependencies=[Depends(auth.editor)])

_FORM = [Depends(auth.check_csrf_token)]
_BOOST_FORM = [*_FORM, Depends(auth.unrestricted)]  # a path may cover restricted pages
_DAYS, _QUERIES_SHOWN = 30, 25


@router.get("/curation")
def curation(
    request: Request, services: AppServices, query: str = "", url: str = "", phrases: str = ""
) -> Response:
    """The lists of queries and the results lead here, with a form filled in."""
    return _page(request, services, {"query": query, "url": url, "phrases": phrases})


@router.get("/queries")
def queries(request: Request, services: AppServices) -> Response:
    with services.read_pool.borrow() as conn:
        lists = {
            kind: query_log.find(conn, kind, _DAYS, _QUERIES_SHOWN) for kind in query_log.KINDS
        }
        shown = {"lists": lists, "is_restricted": not visibility.sees_everything(conn)}
    is_on = services.settings.search.log_queries
    return render_desk(request, "queries", days=_DAYS, is_on=is_on, **shown)


@router.post("/pins", dependencies=_FORM)
def add_pin(
    request: Request, services: AppServices, query: FormField = "", url: FormField = ""
) -> Response:
    def change(conn: Connection) -> str:
        added = pins.add(conn, query, urls.page_from_user(url))
        return f"Pinned {added.url}{'' if added.in_search else ', which is not in search now'}."

    return _submit(request, services, change, {"query": query, "url": url})


@router.post("/pins/remove", dependencies=_FORM)
def remove_pin(request: Request, services: AppServices, pin: FormField) -> Response:
    url, _, query = pin.partition(" ")

    def change(conn: Connection) -> str:
        pins.remove(conn, query, urls.page_from_user(url))
        return f"{url} is no longer pinned."

    return _submit(request, services, change)


@router.post("/synonyms", dependencies=_FORM)
def add_synonyms(request: Request, services: AppServices, phrases: FormField = "") -> Response:
    def change(conn: Connection) -> str:
        return f"Each now finds the others: {', '.join(synonyms.add(conn, [phrases]))}."

    return _submit(request, services, change, {"phrases": phrases})


@router.post("/synonyms/remove", dependencies=_FORM)
def remove_synonyms(request: Request, services: AppServices, first: FormField) -> Response:
    def change(conn: Connection) -> str:
        synonyms.remove_set(conn, first)
        return "Those are no longer synonyms."

    return _submit(request, services, change)


@router.post("/boosts", dependencies=_BOOST_FORM)
def add_boost(
    request: Request, services: AppServices, prefix: FormField = "", factor: FormField = ""
) -> Response:
    def change(conn: Connection) -> str:
        try:
            number = float(factor.replace(",", "."))
        except ValueError:
            raise InputError("the factor must be a number, such as 2 or 0.5") from None
        boosts.set_factor(conn, url := urls.page_from_user(prefix), number)
        return f"Set the boost of {url}."

    return _submit(request, services, change, {"prefix": prefix, "factor": factor})


@router.post("/boosts/remove", dependencies=_BOOST_FORM)
def remove_boost(request: Request, services: AppServices, prefix: FormField) -> Response:
    def change(conn: Connection) -> str:
        boosts.set_factor(conn, urls.page_from_user(prefix), None)
        return f"{prefix} no longer has a boost."

    return _submit(request, services, change)


def _submit(
    request: Request,
    services: Services,
    change: Callable[[Connection], str],
    form: dict[str, str] | None = None,
) -> Response:
    try:
        with services.write_pool.borrow() as conn:
            return notices.redirect("/admin/curation", change(conn))
    except NetcopyError as error:
        return _page(request, services, form or {}, str(error))


def _page(request: Request, services: Services, form: dict[str, str], error: str = "") -> Response:
    with services.read_pool.borrow() as conn:
        listed: dict[str, object] = {"pins": pins.find(conn), "sets": synonyms.find(conn)}
        listed["is_restricted"] = not visibility.sees_everything(conn)
        listed["boosts"] = [] if listed["is_restricted"] else boosts.find(conn)
    return render_desk(request, "curation", 400 if error else 200, form=form, error=error, **listed)
