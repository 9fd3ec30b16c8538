"""What the routes share for the life of the server."""

from typing import Annotated

from fastapi import Depends, Request

from netcopy.db.pool import Pool
from netcopy.settings import Settings

_DESK_CONNECTIONS = 3


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        web = settings.web
        self.readers = Pool(settings, web.connections, read_seconds=web.timeout)
        # Apart from the readers, so that an operator gets through a flood of searches.
        self.desk = Pool(settings, _DESK_CONNECTIONS)

    def region_of(self, request: Request) -> str | None:
        return None

    def close(self) -> None:
        self.readers.close()
        self.desk.close()


async def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared = Annotated[Services, Depends(services_of)]
