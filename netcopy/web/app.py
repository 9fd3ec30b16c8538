"""Assembles the ASGI application."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from netcopy import __version__
from netcopy.settings import Settings
from netcopy.web import auth, error_responses, middleware
from netcopy.web.admin import curation, dashboard, forms, watches
from netcopy.web.api import assistants, endpoints, monitoring, pages, writing
from netcopy.web.archive import changes, history, replay
from netcopy.web.search import results_page
from netcopy.web.services import Services

_DESCRIBED = (endpoints, pages, writing)  # in /openapi.json
# A path is matched in this order, so `changes` takes /web/ before `replay` takes all below it.
_MODULES = (
    *_DESCRIBED,
    assistants,
    results_page,
    changes,
    history,
    replay,
    auth,
    dashboard,
    forms,
    watches,
    curation,
    monitoring,
)
ROUTERS = [module.router for module in _MODULES]


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with contextlib.closing(app.state.services):
        yield


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(
        title="netcopy",
        summary="Search and read the pages that this netcopy has crawled, and manage its seeds.",
        version=__version__,
        docs_url=None,  # these two pages load scripts from another host
        redoc_url=None,
        lifespan=_lifespan,
    )
    middleware.install(app, settings.web)
    app.state.services = Services(settings)
    for module in _MODULES:
        app.include_router(module.router, include_in_schema=module in _DESCRIBED)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for error_type in error_responses.HANDLED:
        app.add_exception_handler(error_type, error_responses.respond)
    return app
