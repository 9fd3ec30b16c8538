"""Response headers as they arrive: in order, names in any case, values decoded as Latin-1."""

from collections.abc import Sequence

Headers = Sequence[tuple[str, str]]

# Cookies that a server hands to a logged-in crawler are credentials, and some echo the request's.
_CREDENTIALS = {"set-cookie", "set-cookie2", "cookie", "authorization", "proxy-authorization"}


def header_values(headers: Headers, name: str) -> list[str]:
    """Every value of the header with this lower-case name."""
    return [value for key, value in headers if key.lower() == name]


def without_credentials(headers: Headers) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _CREDENTIALS]


def content_language(headers: Headers) -> str:
    return next(map(primary_language, header_values(headers, "content-language")), "")


def primary_language(tag: str) -> str:
    """`pt` for `pt-BR`. Empty for junk, and for a list of languages, which names no one."""
    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    plausible = 2 <= len(primary) <= 3 and primary.isascii() and primary.isalpha()
    return primary if plausible and "," not in tag and primary != "und" else ""
