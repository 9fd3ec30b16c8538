"""A page's login form, as a browser would send it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from netcopy.parse import urls
from netcopy.parse.headers import Headers
from netcopy.parse.html.parser import Element, decode_source, whole_tree
from netcopy.parse.page import UnreadableError

_PASSWORD_INPUT = re.compile(rb"""(?i)type\s*=\s*["']?password""")


class Form(NamedTuple):
    action: str
    names: list[str]  # of the fields that a person fills in
    values: dict[str, str]  # what it sends untouched, such as a CSRF token


def login_form(url: str, body: bytes, headers: Headers, names: Collection[str]) -> Form | None:
    """Of the forms with a password, the one that has most of these fields."""
    with suppress(UnreadableError):
        if _PASSWORD_INPUT.search(body):
            forms = _forms_with_password(url, whole_tree(decode_source(body, headers).utf8))
            return max(forms, key=lambda form: len({*names} & {*form.names}), default=None)
    return None


def _forms_with_password(url: str, tree: Element) -> Iterator[Form]:
    base = next((each.get("href") for each in tree.iter("base") if each.get("href")), None)
    for form in tree.iter("form"):
        fields = [each for each in form.iter("input", "button", "select") if each.get("name")]
        kinds = [
            (each.get("type") or ("submit" if each.tag == "button" else "text")).lower()
            for each in fields
        ]
        if "password" not in kinds:
            continue
        names, values, has_button = [], {}, False
        for field, kind in zip(fields, kinds, strict=True):
            name, is_choice = field.get("name", ""), kind in ("checkbox", "radio")
            names += [name] * (kind not in ("hidden", "submit", "button", "reset", "image"))
            if is_choice and field.get("checked") is not None:
                values[name] = field.get("value", "on")
            elif field.tag == "select":
                values[name] = next(iter(_selected(field)), "")
            elif kind == "submit" and not has_button:  # Enter presses the first
                values[name], has_button = field.get("value", ""), True
            elif not is_choice and kind not in ("submit", "button", "reset", "image"):
                values[name] = field.get("value", "")
        action = (form.get("action") or "").strip()
        resolved = (
            urls.resolve(action, (base and urls.resolve(base, url)) or url) if action else url
        )
        yield Form(resolved or url, names, values)


def _selected(select: Element) -> list[str]:
    options = sorted(select.iter("option"), key=lambda option: option.get("selected") is None)
    return [option.get("value", option.text or "") for option in options]
