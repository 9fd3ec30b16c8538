"""The HTML parser, lxml, in two forms: a tree, and a stream of events.

Its libxml2 tokenizes as HTML5 does, but repairs bad nesting by older rules of its own.
"""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from lxml import etree

from netcopy.parse.charset import decode_with_encoding
from netcopy.parse.headers import Headers, header_values
from netcopy.parse.html.elements import RAW_TEXT, Attributes
from netcopy.parse.page import UnreadableError

Element = etree._Element

MAX_DEPTH = 2048  # libxml2 stops building a tree there
# A tree takes up to fifty times the page's size in memory, and time that is quadratic in the
# number of one element's attributes. Events take neither.
_MAX_WHOLE_TREE_BYTES = 8_000_000

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# Browsers ignore </body> and </html>, and separate words at </br> and at a stray </p>.
_MISREAD_END_TAG = re.compile(rb"</(?:[pP]|[bB][rR]|(?i:body|html))\s*>")
_END_TAG_FIXES = {b"</p": b" </p>", b"</br": b"<br>"}
_ATTRIBUTES = rb"""[^>=]*+ (?: = \s*+ (?:"[^"]*+"|'[^']*+'|) [^>=]*+ |(?!))*+"""
# The text up to the next tag, and that tag. A comment, or raw text with its tags, is one too.
# libxml2 takes `<script />` for a whole element.
_TO_END_OF_TAG = rb"""(?isx:
    [^<]*+ < (?:
        !-- (?: -?> | .*? (?:--!?>|\Z) )
      | (?P<raw>%(raw_text)s) (?=[\s>]) %(attributes)s
        (?<!/) .*? (?:</(?P=raw)|\Z)
      | script (?=[\s>]) %(attributes)s (?<!/) (?:
            [^<]++  # after `<!--`, a second `<script>` takes the next end tag for itself
          | <!-- (?: <script[\s/>] .*? (?:</script|(?=-->)|\Z) | (?!-->|</script). |(?!))*+
          | (?!</script).
        |(?!))*+ (?:</script|)
      | [a-z] %(attributes)s
      |
    )
)""" % {b"attributes": _ATTRIBUTES, b"raw_text": "|".join(sorted(RAW_TEXT - {"script"})).encode()}


class Source(NamedTuple):
    utf8: bytes
    encoding: str  # the one it was served in


def decode_source(body: bytes, headers: Headers) -> Source:
    text, encoding = decode_with_encoding(body, headers)
    if any("xhtml+xml" in each.lower() for each in header_values(headers, "content-type")[-1:]):
        text = _CDATA.sub(lambda section: html.escape(section[1]), text)
    return Source(text.encode().replace(b"\0", b""), encoding)


def whole_tree(utf8: bytes) -> Element:
    """For what cannot do without a tree. Raises UnreadableError."""
    if len(utf8) > _MAX_WHOLE_TREE_BYTES:
        raise UnreadableError(f"a selector needs a page of {_MAX_WHOLE_TREE_BYTES:,} bytes at most")
    root = etree.fromstring(_fix_end_tags(utf8), _parser(remove_comments=True, collect_ids=False))
    return etree.Element("html") if root is None else root


class TooDeepError(Exception):
    pass


class Target:
    """Receives lxml's events. A subclass has a `data` method too, if it wants the text."""

    def __init__(self) -> None:
        # For each open element, what is left to do at its end.
        self._on_end: list[Callable[[], object] | None] = []

    def open(self, tag: str, attributes: Attributes) -> Callable[[], object] | None:
        """Handles the start of an element, and returns what to call at its end."""
        raise NotImplementedError

    def start(self, tag: str, attributes: Attributes) -> None:
        if len(self._on_end) > MAX_DEPTH:
            raise TooDeepError
        self._on_end.append(self.open(tag, attributes or {}))

    def end(self, tag: str) -> None:
        if on_end := self._on_end.pop():
            on_end()

    def close(self) -> None:
        while self._on_end:
            self.end("")


T = TypeVar("T", bound=Target)


def parse_events(utf8: bytes, new_target: Callable[[], T]) -> T:
    """A target that has been sent the whole page, whatever its size and depth."""
    utf8 = _fix_end_tags(utf8)
    try:
        etree.fromstring(utf8, _parser(target=(target := new_target())))
    except TooDeepError:
        # libxml2 searches all open elements at each stray end tag, which could take hours.
        target = new_target()
        for part in slices(utf8, MAX_DEPTH // 2):
            etree.fromstring(part, _parser(target=target))
    return target


def _parser(**options: Any) -> etree.HTMLParser:
    return etree.HTMLParser(encoding="utf-8", huge_tree=True, **options)


def _fix_end_tags(utf8: bytes) -> bytes:
    return _MISREAD_END_TAG.sub(
        lambda tag: _END_TAG_FIXES.get(tag[0][:-1].rstrip().lower(), b""), utf8
    )


def slices(utf8: bytes, tags: int) -> Iterator[bytes]:
    """Cuts before a tag, after every so many, but never in a comment, a tag or raw text.

    Should a parser see tags where this sees raw text, a slice still has four times as many at most.
    """
    for found in re.finditer(rb"(?>%s){0,%d}[^<]*+" % (_TO_END_OF_TAG, tags), utf8):
        if found[0].count(b"<") > 4 * tags:
            yield re.sub(_TO_END_OF_TAG, _without_inner_tags, found[0])
        elif found[0]:
            yield found[0]


def _without_inner_tags(piece: re.Match[bytes]) -> bytes:
    text, start, rest = piece[0].partition(b"<")
    inner, end, end_tag = rest.rpartition(b"<")
    return text + start + inner.replace(b"<", b" ") + end + end_tag
