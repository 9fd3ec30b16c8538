"""Which elements a visitor never gets to see."""

import re

from netcopy.parse.html.elements import UNKNOWN_VOID, Attributes, names

LEFT_OUT = "by-selector"  # as the value of `hidden`, it holds for any element
# A script unhides the whole page, where it is hidden at all.
_NEVER_HIDDEN = UNKNOWN_VOID | names("html head body")
_DISPLAY_NONE = re.compile(r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;|$)", re.I)
_TAB_PANEL = re.compile(r"(?i)(?<![a-z])(tab(s|bed)?|accordion)[-_]{0,2}(panel?|content|block)")
# React streams late content in hidden elements, and a script moves it into place.
_STREAMED_ID = re.compile(r"(?:.*\W)?S:[0-9a-f]+")
_STREAMED_ROWS = re.compile(
    rb"""<table hidden(?:="")?>(?=(?:<(?:tbody|tr|colgroup)>){0,2}<\w+ id="[^"<>]*S:)"""
)
# role=tab, or Bootstrap's data-toggle. A pattern that starts with a literal is found fastest.
_TAB = re.compile(rb"""le(?:(?<=role)|(?<=toggle))=["']?(?:tab|pill)["'\s>]""")
_PANEL_OF_TAB = re.compile(
    rb"""\s(?:aria-controls=["']?|(?:href|data-(?:bs-)?target)=["']?#)([^"'\s<>]+)"""
)
_MAX_TAG_BYTES = 2000


def is_hidden(tag: str, attributes: Attributes, tab_panels: set[str]) -> bool:
    if attributes.get("hidden") == LEFT_OUT:
        return True
    hidden = "hidden" in attributes and attributes["hidden"].lower() != "until-found"
    undisplayed = "style" in attributes and bool(_DISPLAY_NONE.search(attributes["style"]))
    if not (hidden or undisplayed) or tag in _NEVER_HIDDEN:
        return False
    return not (attributes.get("id") in tab_panels or _is_shown_later(attributes))


def tab_panels(utf8: bytes) -> set[str]:
    """The ids that tabs name. They are read ahead, since a tab may come after its panel."""
    found: set[str] = set()
    for tab in _TAB.finditer(utf8):
        at = tab.start()
        before = utf8[max(at - _MAX_TAG_BYTES, 0) : at].rpartition(b"<")[2]
        tag = before + utf8[at : at + _MAX_TAG_BYTES].partition(b">")[0]
        found.update(each.decode(errors="replace") for each in _PANEL_OF_TAB.findall(tag))
    return found


def with_streamed_rows_shown(utf8: bytes) -> bytes:
    """Of a table's streamed rows, the wrapper is hidden and the id is on its child."""
    return _STREAMED_ROWS.sub(b"<table>", utf8)


def _is_shown_later(attributes: Attributes) -> bool:
    """Another tab, an accordion's closed panel, or streamed content."""
    role = attributes.get("role", "").lower()
    return bool(
        _TAB_PANEL.search(f"{role} {attributes.get('class', '')}")
        or (role == "region" and "aria-labelledby" in attributes)
        or _STREAMED_ID.fullmatch(attributes.get("id", "")[:100])
    )
