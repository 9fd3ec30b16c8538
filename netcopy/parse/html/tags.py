"""Cuts HTML into its text and the few tags that a crawler needs, without building a tree.

One regular expression does the work, in time linear in the page. A tree costs three times as much,
and most of its elements are only there to colour a word.
"""

import html
import re
from functools import lru_cache
from html.entities import html5
from typing import NamedTuple

from netcopy.parse.html.markup import Attributes

_LONGEST_CACHED = 300
_OF_INTEREST = "a | area | base | frame | html | link | meta | /?h[1-6] | /?svg"
# A quotation mark opens a value only after an equals sign.
_TO_ITS_END = r"""[^>=]*+ (?: = \s*+ (?: "[^"]*+"? | '[^']*+'? | ) [^>=]*+ )*+ >?"""


def _with_contents(*names: str) -> str:
    """Within these elements, what looks like a tag is none."""
    contents = r"{0} (?=[\s/>]) {1} (?: (?<=/>) | (?: [^<]++ | <(?!/{0}[\s/>]) )*+ )"
    return "|".join(contents.format(name, _TO_ITS_END) for name in names)


_MARKUP = re.compile(
    rf"""(?asx) < (?:
        /(?![hH][1-6]|svg) [^>]*+ >?
      | (?: span | code | div | em | p | li | d[dt] | t[dr] ) (?=[ >]) {_TO_ITS_END}  # a short cut
      | ((?i: (?: {_OF_INTEREST} ) (?=[\s/>]) {_TO_ITS_END} | {_with_contents("title", "iframe")} ))
      | (?i: {_with_contents("script", "style", "textarea", "xmp", "noframes", "noembed")} )
      | (?i: (?!template [^>]*shadowrootmode) {_with_contents("template")} )
      | /?[a-zA-Z] {_TO_ITS_END}
      | !-- (?: -?> | .*? (?: --!?> | \Z ) )
      | [!?] [^>]*+ >?
    )"""
)
_TAG = re.compile(rf"(?asx) (/?[^\s/>]*+) ({_TO_ITS_END}) (.*)")
_ATTRIBUTE = re.compile(
    r"""(?ax) ([^\s/>][^\s/>=]*+) (?: \s*+=\s*+ (?: "([^"]*+) "? | '([^']*+) '? | ([^\s>]*+) ) )?"""
)
_REFERENCE = re.compile(r"&(?:#[xX]?[0-9a-fA-F]{1,20}+;?|([a-zA-Z0-9]++)(;|(?!=)))")


class Pieces(NamedTuple):
    """`tags[n]` stands between `texts[n]` and `texts[n + 1]`, and is None if of no interest."""

    texts: list[str]  # still escaped
    tags: list[str | None]  # without the opening bracket


class Tag(NamedTuple):
    name: str
    attributes: Attributes
    contents: str  # of a title


def cut(source: str) -> Pieces:
    pieces = _MARKUP.split(source)
    return Pieces(pieces[::2], pieces[1::2])


def parse(tag: str) -> Tag:
    return _parse_cached(tag) if len(tag) <= _LONGEST_CACHED else _parse(tag)


def _parse(tag: str) -> Tag:
    name, written, contents = _TAG.findall(tag)[0]
    attributes = {
        key.lower(): unescape(double or single or bare)
        for key, double, single, bare in reversed(_ATTRIBUTE.findall(written))  # the first counts
    }
    return Tag(name.lower(), attributes, contents)


_parse_cached = lru_cache(maxsize=4096)(_parse)  # a site's pages share most of their heads


def unescape(text: str) -> str:
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    """`&copy=1` and `&copyright` are left alone, as in a browser's attributes."""
    name = reference[1]
    return html5.get(name + reference[2], reference[0]) if name else html.unescape(reference[0])
