"""Who may use the web pages: a generated secret for each role, and the sessions that they open."""

from netcopy.access.logins import (
    Role,
    Session,
    role_of,
    secret_of,
    session_of,
    sign_in,
    sign_out,
    ticket_holder,
)

__all__ = [
    "Role",
    "Session",
    "role_of",
    "secret_of",
    "session_of",
    "sign_in",
    "sign_out",
    "ticket_holder",
]
