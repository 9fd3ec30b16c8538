"""The part of a page that a CSS selector picks."""

from functools import lru_cache
from html import escape
from typing import cast

from cssselect import SelectorError
from lxml import etree
from lxml.cssselect import CSSSelector

from netcopy.errors import InputError
from netcopy.parse.headers import Headers
from netcopy.parse.html.extractor import read_html
from netcopy.parse.html.parser import Element, decode_source, whole_tree

_MAX_LENGTH = 1000
_VALUES = ("content", "value", "alt", "src", "href")  # what an element without text stands for
_UTF8 = [("Content-Type", "text/html; charset=utf-8")]


@lru_cache(maxsize=256)
def compile_selector(text: str) -> CSSSelector:
    if len(text) > _MAX_LENGTH:
        raise InputError(f"a selector can have {_MAX_LENGTH:,} characters at most")
    if not text.isprintable():
        raise InputError("a selector must be one line of printable characters")
    try:
        selector = CSSSelector(text, translator="html")
        selector(etree.Element("html"))  # an unknown namespace fails only now
    except (SelectorError, etree.XPathError, ValueError, RecursionError) as error:
        raise InputError(f"{text!r} is not a CSS selector that netcopy can use: {error}") from None
    return selector


def selected_lines(url: str, body: bytes, headers: Headers, selector: str) -> list[str] | None:
    """A line for each block of what is selected, or None if nothing is. Raises UnreadableError."""
    tree = whole_tree(decode_source(body, headers).utf8)
    matches = cast(list[Element], compile_selector(selector)(tree))
    chosen = set(matches)
    outermost = [each for each in matches if chosen.isdisjoint(each.iterancestors())]
    part = "<body>" + "".join(f"<div>{_markup(each)}</div>" for each in outermost)
    return (
        [block.text for block in read_html(url, part.encode(), _UTF8).blocks] if matches else None
    )


def _markup(element: Element) -> str:
    text = "".join(map(str, element.itertext()))
    if element.tag in ("title", "script"):
        return escape(text)
    if not text.strip():
        return escape(next(filter(None, map(element.get, _VALUES)), ""))
    return etree.tostring(element, encoding="unicode", method="html", with_tail=False)
