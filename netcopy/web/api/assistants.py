"""/mcp: the MCP server over streamable HTTP, behind the logins and limits of the API."""

from typing import TYPE_CHECKING

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response
from starlette.types import Receive, Scope, Send

from netcopy.web import auth
from netcopy.web.middleware import MAX_BODY_BYTES
from netcopy.web.search.results_page import limit_searches
from netcopy.web.services import AppServices

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

router = APIRouter(dependencies=[Depends(auth.reader), Depends(limit_searches)])


@router.post("/mcp")
def mcp(request: Request, services: AppServices) -> Response:
    from netcopy.mcp.server import create_server  # the SDK takes most of a second to import

    state = request.app.state
    if not hasattr(state, "mcp"):
        web, pools = services.settings.web, (services.read_pool, services.search_pool)
        state.mcp = create_server(web, *pools, services.reader, services.query_encoder)
    return _AnsweredBySdk(state.mcp)


class _AnsweredBySdk(Response):
    """No session outlasts its request, so any web server can take a client's next."""

    def __init__(self, server: "MCPServer") -> None:
        super().__init__()
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        self._server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=MAX_BODY_BYTES,
            # middleware.py has checked the host and the origin.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        manager = self._server.session_manager
        async with manager.run():
            await manager.asgi_app(scope, receive, send)
