"""Parses a URL or path argument, without echoing a password in it."""

import os
import re
from pathlib import Path

from netcopy.errors import InputError
from netcopy.parse import urls

_UP_TO_AT_SIGN = re.compile(r"(\w+://)?.*@", re.DOTALL)
_PATH = re.compile(r"/(?!/)|(?:\.\.?|~)(?:/|\Z)")


def parse_url_argument(text: str) -> str:
    """An argument as a URL. The error for a bad one leaves out what may be a password."""
    try:
        return urls.from_user(text)
    except InputError:
        if not (login := _UP_TO_AT_SIGN.match(text)):
            raise
    shown = f"{login[1] or ''}***@{text[login.end() :]}"
    raise InputError(f"{shown!r} is not an http or https URL; a login is best given with --auth")


def parse_page_argument(text: str) -> str:
    """Like `parse_url_argument`, where a folder or a file in one may be meant too."""
    if text.lower().startswith("file:"):
        return urls.page_from_user(text)
    if not (names_folder(text) or os.path.isfile(text) or _PATH.match(text)):  # noqa: PTH113
        return parse_url_argument(text)
    path = Path(text).expanduser()
    if os.path.isdir(path) or text.endswith("/"):  # noqa: PTH112 - it raises for no name
        return urls.of_path(f"{path.resolve()}/".replace("//", "/"))
    return urls.of_path(str(path.parent.resolve() / path.name))


def names_folder(text: str) -> bool:
    """`example.org` is a site even beside a folder of that name, such as wget leaves."""
    could_be_site = "." in text.partition("/")[0] and not _PATH.match(text)
    return not could_be_site and os.path.isdir(os.path.expanduser(text))  # noqa: PTH111, PTH112
