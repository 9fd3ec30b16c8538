"""The part of a page that CSS selectors pick, for watches and for `--keep` and `--drop`."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple, cast

from cssselect import SelectorError
from lxml import etree
from lxml.cssselect import CSSSelector

from netcopy.errors import InputError
from netcopy.parse.headers import Headers
from netcopy.parse.html.extractor import read_html
from netcopy.parse.html.parser import Element, decode_source, whole_tree
from netcopy.parse.html.visibility import LEFT_OUT
from netcopy.parse.media_types import HTML, XHTML, media_type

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


class Narrowed(NamedTuple):
    body: bytes
    headers: Headers
    is_missed: bool = False  # nothing on the page is to be kept, so all of it is


def narrow(
    url: str, body: bytes, headers: Headers, keep: Sequence[str] = (), drop: Sequence[str] = ()
) -> Narrowed:
    """Hides the rest of a page, so that its links and metadata stay. Raises UnreadableError."""
    if not (keep or drop) or media_type(body, headers, url) not in (HTML, XHTML):
        return Narrowed(body, headers)
    tree = whole_tree(decode_source(body, headers).utf8)
    kept, dropped = (
        {match for each in selectors for match in cast(list[Element], compile_selector(each)(tree))}
        for selectors in (keep, drop)
    )
    outermost = (each for each in kept if kept.isdisjoint(each.iterancestors()))
    around = {ancestor for each in outermost for ancestor in each.iterancestors()}
    for ancestor in around:
        ancestor.text = None
        for child in ancestor:
            child.tail = " "
            if child not in around and child not in kept and child.tag != "head":
                dropped.add(child)
    for each in dropped:
        each.set("hidden", LEFT_OUT)
    others = [(name, value) for name, value in headers if name.lower() != "content-type"]
    markup = etree.tostring(tree, encoding="utf-8", method="html")
    return Narrowed(markup, [*others, *_UTF8], bool(keep and not kept))


def _markup(element: Element) -> str:
    text = "".join(map(str, element.itertext()))
    if element.tag in ("title", "script"):
        return escape(text)
    if not text.strip():
        return escape(next(filter(None, map(element.get, _VALUES)), ""))
    return etree.tostring(element, encoding="unicode", method="html", with_tail=False)
