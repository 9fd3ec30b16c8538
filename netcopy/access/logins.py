"""Secrets and sessions. Both are too long to guess, so attempts need no limit."""

import hashlib
import hmac
import secrets
from enum import IntEnum
from typing import NamedTuple

from netcopy.db import Connection, Queries

_queries = Queries.beside(__file__)


class Role(IntEnum):
    """Each may do what those before it may."""

    nobody = 0
    reader = 1  # search and the archive, where those are private
    editor = 2  # the desk, and verdicts on traps
    operator = 3  # seeds


class Session(NamedTuple):
    role: Role = Role.nobody
    ticket: str = ""
    form_token: str = ""

    def sent(self, form_token: str) -> bool:
        """Whether a form came from one of this session's own pages."""
        return bool(self.form_token) and _same(form_token, self.form_token)


def secret_of(conn: Connection, role: Role, *, renew: bool = False) -> str:
    """Made when first asked for, so a role that nobody wanted has no way in.

    Renewing it ends the role's sessions.
    """
    with conn.transaction():
        if renew:
            conn.execute(_queries.forget_secret, (role.name,))
        row = conn.execute(_queries.keep_secret, (role.name, secrets.token_hex(16))).fetchall()[0]
    return str(row.secret)


def role_of(conn: Connection, secret: str) -> Role:
    rows = conn.execute(_queries.secrets)
    return next((Role[row.role] for row in rows if _same(secret.strip(), row.secret)), Role.nobody)


def sign_in(conn: Connection, secret: str, seconds: float) -> str | None:
    """A new session's cookie, unless the secret is wrong."""
    if not (role := role_of(conn, secret)):
        return None
    cookie = secrets.token_urlsafe(32)
    conn.execute(_queries.sign_in, (_digest(cookie), secrets.token_hex(16), role.name, seconds))
    return cookie


def sign_out(conn: Connection, cookie: str) -> None:
    conn.execute(_queries.sign_out, (_digest(cookie),))


def session_of(conn: Connection, cookie: str) -> Session:
    row = conn.execute(_queries.session, (_digest(cookie),)).fetchone()
    if row is None:
        return Session()
    return Session(
        Role[row.role], row.ticket, hmac.digest(cookie.encode(), b"form", "sha256").hex()
    )


def ticket_holder(conn: Connection, ticket: str) -> Session:
    """The session behind a ticket, without the means to send a form."""
    row = conn.execute(_queries.ticket, (ticket,)).fetchone()
    return Session(Role[row.role], ticket) if row else Session()


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(_digest(one), _digest(other))
