"""Roles, their secrets and sessions."""

import hashlib
import hmac
import re
import secrets
from enum import IntEnum
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_mapping, fetch_optional, fetch_value

_queries = Queries.beside(__file__)

_SECRET = re.compile("[0-9a-f]{32}")


class Role(IntEnum):
    """Each role includes the rights of those before it."""

    nobody = 0
    reader = 1  # search and the archive, where those are private
    editor = 2  # the admin pages, and verdicts on traps
    operator = 3  # seeds


class Session(NamedTuple):
    role: Role = Role.nobody
    ticket: str = ""  # replaces the cookie in the URLs of an archived page's frames and assets
    csrf_token: str = ""
    refusal: Exception | None = None  # why its secret was not checked; raised if a role is needed
    user: str = ""  # as a proxy names them
    groups: tuple[str, ...] = ()

    def has_csrf_token(self, token: str) -> bool:
        """A proxy's user has no session of ours. The check of the form's origin protects them."""
        if self.user:
            return True
        return bool(self.csrf_token) and _constant_time_equal(token, self.csrf_token)


class _SessionRow(NamedTuple):
    role: str
    ticket: str
    groups: list[str]


def get_secret(conn: Connection, role: Role, *, renew: bool = False) -> str:
    """Generated on first use, so nobody can sign in to a role that was never set up.

    Renewing it ends the role's sessions.
    """
    with conn.transaction():
        if renew:
            conn.execute(_queries.delete_secret, (role.name,))
        return fetch_value(conn, str, _queries.upsert_secret, (role.name, secrets.token_hex(16)))


def may_be_secret(text: str) -> bool:
    """Whether it has the form that all secrets have."""
    return bool(_SECRET.fullmatch(text.strip()))


def role_for_secret(conn: Connection, secret: str) -> Role:
    for role, expected in fetch_mapping(conn, str, str, _queries.secrets).items():
        if _constant_time_equal(secret.strip(), expected):
            return Role[role]
    return Role.nobody


def sign_in(conn: Connection, role: Role, seconds: float) -> str:
    """A new session's cookie."""
    cookie = secrets.token_urlsafe(32)
    conn.execute(_queries.sign_in, (_digest(cookie), secrets.token_hex(16), role.name, seconds))
    return cookie


def sign_out(conn: Connection, cookie: str) -> None:
    conn.execute(_queries.sign_out, (_digest(cookie),))


def session_for_cookie(conn: Connection, cookie: str) -> Session:
    row = fetch_optional(conn, _SessionRow, _queries.session_by_digest, (_digest(cookie),))
    if row is None:
        return Session()
    csrf_token = hmac.digest(cookie.encode(), b"form", "sha256").hex()
    return Session(Role[row.role], row.ticket, csrf_token)


def session_for_ticket(conn: Connection, ticket: str) -> Session:
    """It has no CSRF token, so a ticket cannot submit a form."""
    row = fetch_optional(conn, _SessionRow, _queries.session_by_ticket, {"ticket": ticket})
    return Session(Role[row.role], ticket, groups=tuple(row.groups)) if row else Session()


def issue_ticket(conn: Connection, viewer: Session) -> str:
    """For a proxy's user. It is short-lived, as nothing tells us when they leave a group."""
    rights = {"role": viewer.role.name, "groups": list(viewer.groups)}
    return fetch_value(conn, str, _queries.issue_ticket, rights | {"new": secrets.token_hex(16)})


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _constant_time_equal(one: str, other: str) -> bool:
    return hmac.compare_digest(_digest(one), _digest(other))
