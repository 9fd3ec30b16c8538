"""Flat records out of XML that may not be well formed, in linear time and without a tree.

A strict parser stops at the first bare `&`, and libxml2's recovery drops it with the text that
follows, which turns one URL into another. This reader knows no DTD, so it has no entity to expand
or to fetch.
"""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

_MOST_TAGS = 4_000_000  # more than 50 MB of any real listing holds
_MOST_CHILDREN = 2000
_MOST_ATTRIBUTES = 100
_LONGEST_TEXT = 16_384

_MARKUP = re.compile(
    r"""(?sx)
      <!\[CDATA\[ (?P<cdata> .*? ) (?: \]\]> | \Z )
    | <!-- .*? (?: --> | \Z )
    | <[!?] [^<>]*+ >?
    | < (?P<closes> /? ) (?P<name> [^\W\d][\w.:-]*+ )
        (?P<attributes> \s (?: [^<>"']++ | "[^<"]*+" | '[^<']*+' | (?!))*+ | /? ) >
    """
)
_ATTRIBUTE = re.compile(r"""(?<![\w.:-])([\w.:-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|\S++)""")
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,8})|#[xX]([0-9a-fA-F]{1,8}));")
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


@dataclass(slots=True)
class Element:
    """Names are in lower case. Prefixes are not looked up: files often get namespaces wrong."""

    prefix: str
    name: str
    raw_attributes: str = ""
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def attribute(self, name: str) -> str:
        """The value under any prefix, or an empty string."""
        for found in islice(_ATTRIBUTE.finditer(self.raw_attributes), _MOST_ATTRIBUTES):
            if found[1].lower().rpartition(":")[2] == name:
                value = found[2]
                return _unescape(value[1:-1] if value[0] in "\"'" else value).strip()
        return ""

    def child_text(self, *names: str) -> str:
        """The first text under any of the names, tried in order, or an empty string."""
        for name in names:
            for child in self.children:
                if child.name == name and (text := child.text.strip()):
                    return text
        return ""


class Document:
    """Its records can be read once; `complete` then says whether the root was closed."""

    def __init__(self, root: Element, rest: Iterator["_Token"]) -> None:
        self.root = root
        self.complete = root.raw_attributes.endswith("/")
        self._tokens = rest

    def records(self, names: Collection[str]) -> Iterator[Element]:
        """Each complete element of these names, with its children but not theirs."""
        record: Element | None = None
        child: Element | None = None
        for before, closes, tag in self._tokens:
            if record:
                _add_text(child or record, before)
            if tag is None:
                continue
            if closes and _same_name(tag, self.root):
                self.complete = True
                if record:
                    yield record
                record = child = None
            elif record is None:
                if not closes and tag.name in names:
                    record, self.complete = tag, False
                    if _is_empty(tag):
                        yield tag
                        record = None
            elif _same_name(tag, record) and (closes or child is None):
                yield record
                # A second start tag means that the end tag was forgotten.
                record, child = None if closes else tag, None
            else:
                child = _open_child(record, child, tag, closes)


# The text before a tag, whether the tag is an end tag, and the tag. CDATA comes as text alone.
_Token = tuple[str, bool, Element | None]


def find_document(text: str, roots: Collection[str]) -> Document | None:
    """The document with one of these roots, even behind a script's warnings, but not in a page."""
    if not re.match(r"[\s\ufeff]*<", text) and "<?xml" not in text[:4096]:
        return None
    tokens = _tokens(text)
    for _, closes, tag in islice(tokens, 100):
        if tag and tag.name in ("html", "head", "body"):
            return None
        if tag and not closes and tag.name in roots:
            return Document(tag, tokens)
    return None


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    for markup in islice(_MARKUP.finditer(text), _MOST_TAGS):
        before = _unescape(text[position : markup.start()])
        position = markup.end()
        cdata, closes, name, attributes = markup.groups()
        if name is None:
            yield before + (cdata or ""), False, None
        else:
            prefix, _, name = name.lower().rpartition(":")
            yield before, bool(closes), Element(prefix, name, attributes)


def _open_child(
    record: Element, child: Element | None, tag: Element, closes: bool
) -> Element | None:
    """Note a tag inside a record, and return the child that is open after it."""
    if child:
        return None if closes and _same_name(tag, child) else child
    if closes:
        return None
    if len(record.children) < _MOST_CHILDREN:
        record.children.append(tag)
    return None if _is_empty(tag) else tag


def _add_text(element: Element, text: str) -> None:
    if text and len(element.text) < _LONGEST_TEXT:
        element.text += text if element.text else text.lstrip()


def _same_name(one: Element, other: Element) -> bool:
    return one.name == other.name and one.prefix == other.prefix


def _is_empty(tag: Element) -> bool:
    return tag.raw_attributes.endswith("/")


def _unescape(text: str) -> str:
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    name, decimal, hexadecimal = reference.groups()
    if name:
        return _PREDEFINED[name]
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if 0 < code <= sys.maxunicode else "\ufffd"
