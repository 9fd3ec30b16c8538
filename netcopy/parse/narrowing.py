"""A page as a seed's `--keep` and `--drop` selectors leave it."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from lxml import etree

from netcopy.parse.headers import Headers
from netcopy.parse.html.parser import Element, decode_source, whole_tree
from netcopy.parse.html.selectors import compile_selector
from netcopy.parse.html.visibility import LEFT_OUT
from netcopy.parse.media_types import HTML, XHTML, media_type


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
    return Narrowed(
        markup, [*others, ("Content-Type", "text/html; charset=utf-8")], bool(keep and not kept)
    )
