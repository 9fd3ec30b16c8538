"""The crawler's quick reading of an HTML page.

libxml2 builds the tree without holding the GIL, and Python meets only the elements that matter.
"""

from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple, cast

from lxml import etree

from netcopy.parse.headers import Headers
from netcopy.parse.html.markup import (
    HEADINGS,
    LINK_ATTRIBUTES,
    Attributes,
    Markup,
    is_permalink_sign,
    prepare,
)
from netcopy.parse.html.metadata import METADATA_TAGS, Metadata
from netcopy.parse.html.walk import walk
from netcopy.parse.links import Resolver, is_endorsed
from netcopy.parse.page import Skim
from netcopy.parse.text import as_title, tidy

_SMALL_PAGE = 30_000  # bytes; in a larger one, keeping elements' words apart costs too much
_FEW = 20  # bounds the search for a title, since one unclosed heading may hold the whole page


class _Findings(NamedTuple):
    title: str
    heading: str
    text: str
    references: list[str]
    metadata: Metadata


def skim_html(url: str, body: bytes, headers: Headers) -> Skim:
    markup = prepare(body, headers)
    found = _from_tree(markup, headers) or _from_walk(url, markup, headers)
    resolver = Resolver(url, found.metadata.base, markup.encoding)
    directives = found.metadata.directives()
    refresh, refresh_delay = found.metadata.refresh(resolver)
    return Skim(
        title=found.title,
        heading=found.heading,
        text=found.text,
        links=[] if directives.nofollow else resolver.targets(found.references),
        listings=resolver.targets(found.metadata.listings),
        refresh=refresh,
        refresh_delay=refresh_delay,
        directives=directives,
    )


def _from_tree(markup: Markup, headers: Headers) -> _Findings | None:
    """None when the tree does not hold the whole page."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(markup.utf8, parser)
    if root is None or parser.error_log.filter_from_fatals():  # empty, or too deep
        return None
    if any(len(after) or _line(after) for after in root.itersiblings()):  # what follows </html>
        return None
    if any("shadowrootmode" in template.attrib for template in root.iter("template")):
        return None
    etree.strip_elements(root, "script", "style", "template", "noframes", with_tail=False)
    metadata = Metadata(headers)
    for element in root.iter(*METADATA_TAGS):
        metadata.add(element.tag, cast(Attributes, element.attrib))
    return _Findings(
        title=_title(root),
        heading=next(map(_line, root.iter("h1")), ""),
        text=tidy(_spaced_text(root) if len(markup.utf8) < _SMALL_PAGE else _text(root)),
        references=[
            reference
            for link in root.iter(*LINK_ATTRIBUTES)
            if (reference := link.get(LINK_ATTRIBUTES[link.tag])) and is_endorsed(link.get("rel"))
        ],
        metadata=metadata,
    )


def _from_walk(url: str, markup: Markup, headers: Headers) -> _Findings:
    seen = walk(url, markup, headers)
    headings = [block for block in seen.blocks if block.heading]
    return _Findings(
        title=seen.title or next((as_title(block.text) for block in headings), ""),
        heading=next((as_title(block.text) for block in headings if block.heading == 1), ""),
        text=" ".join(block.text for block in seen.blocks),
        references=[mention.reference for mention in seen.mentions if mention.follow],
        metadata=seen.metadata,
    )


def _title(root: etree._Element) -> str:
    titles = (
        title
        for title in islice(root.iter("title"), _FEW)
        if next(title.iterancestors("svg"), None) is None
    )
    headings = islice(root.iter(*HEADINGS), _FEW)
    return next(filter(None, map(_line, chain(titles, headings))), "")


def _text(element: etree._Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def _spaced_text(root: etree._Element) -> str:
    return " ".join(cast(Iterable[str], root.itertext()))


def _line(element: etree._Element) -> str:
    for link in islice(element.iter("a"), _FEW):
        if is_permalink_sign(link.text or "") and link.get("href", "").startswith("#"):
            link.text = None
    return as_title(_text(element))
