"""Sign-in by a reverse proxy, which names the user and their groups in headers."""

from fastapi import Request

from netcopy.access.logins import Role, Session
from netcopy.access.restrictions import split_groups
from netcopy.ip.client_ip import in_networks, networks, parse_address
from netcopy.settings import WebSettings


class ProxySignIn:
    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._proxies = networks(settings.trusted_proxies, "web.trusted_proxies")

    def session_of(self, request: Request) -> Session:
        """Only the peer itself counts. X-Forwarded-For could be forged along with the rest."""
        settings = self._settings
        peer = parse_address(request.client.host) if request.client else None
        if not (peer and in_networks(peer, self._proxies)):
            return Session()
        users = _values(request, settings.user_header)
        groups = split_groups(_values(request, settings.groups_header))
        # Two users mean a proxy that adds to the client's headers, and so vouches for none.
        if len(users) != 1 if settings.user_header else not groups:
            return Session()
        is_operator = not set(groups).isdisjoint(settings.operator_groups)
        is_editor = not set(groups).isdisjoint(settings.editor_groups)
        role = Role.operator if is_operator else Role.editor if is_editor else Role.reader
        return Session(role, user=users[0] if users else role.name, groups=groups)


def _values(request: Request, header: str) -> list[str]:
    """Starlette reads headers as Latin-1, and proxies send names in UTF-8."""
    values = request.headers.getlist(header)
    return [each.encode("latin-1").decode(errors="replace") for each in values if each]
