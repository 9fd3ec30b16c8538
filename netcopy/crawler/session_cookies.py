"""Keeps up with a server that renews the cookies which the operator or a login form gave a seed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from netcopy.crawler.seed import Seed
from netcopy.db import Connection, Queries
from netcopy.fetch import Response
from netcopy.fetch.cookies import cookie_header, merged_header, updated_cookies
from netcopy.parse import urls

_queries = Queries.beside(__file__)


class RenewedCookies(NamedTuple):
    """Values of a Cookie header."""

    seed_id: int
    old: str
    new: str


@dataclass
class SessionCookies:
    """For one lease. The next one reads them from the database."""

    report: Callable[[RenewedCookies], None]
    _renewed: dict[int, str] = field(default_factory=dict)

    def apply_to(self, seed: Seed) -> Seed:
        if seed.id not in self._renewed:
            return seed
        return replace(
            seed, secret_headers=seed.secret_headers | {"Cookie": self._renewed[seed.id]}
        )

    def update(self, seed: Seed, response: Response) -> None:
        old = self.apply_to(seed).headers_for(response.url).get("Cookie")
        if not (old and response.header("set-cookie")):
            return
        received = updated_cookies((), response, urls.domain(response.url))
        new = merged_header(old, cookie_header(received, seed.url), add=bool(seed.login_form))
        if new != old:
            self.renew(seed, new)

    def renew(self, seed: Seed, cookies: str) -> Seed:
        old = self.apply_to(seed).secret_headers.get("Cookie", "")
        self._renewed[seed.id] = cookies
        self.report(RenewedCookies(seed.id, old, cookies))
        return self.apply_to(seed)


def save(conn: Connection, cookies: RenewedCookies) -> None:
    conn.execute(_queries.renew, cookies._asdict())
