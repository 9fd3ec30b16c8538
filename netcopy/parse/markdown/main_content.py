"""The tree of a page's main content: what is left without menus, banners and hidden elements.

The indexer's extractor sees the same events, and decides. So what search finds can be read.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from netcopy.parse.headers import Headers
from netcopy.parse.html import elements, visibility
from netcopy.parse.html.elements import Attributes, names
from netcopy.parse.html.extractor import Extractor, OnEnd
from netcopy.parse.html.parser import Target, decode_source, parse_events
from netcopy.parse.links import LinkResolver
from netcopy.parse.page import Block, Directives

IsTemplate = Callable[[Block], bool]  # whether many of the site's pages repeat it

_MAX_DEPTH = 100  # deeper elements only part their text, so that the tree can be walked recursively
_LINE_NUMBERS = names("linenos linenodiv lineno lnt ln gutter rouge-gutter line-numbers-rows")
_ZERO_WIDTH_SPACE = "\u200b"  # the text of a permalink whose sign is drawn by CSS
_CONTROLS = names("button select")
_EXPANDS = names("aria-controls aria-expanded aria-selected")  # such a button labels some content


class Text(NamedTuple):
    text: str
    block: int  # the number of the extractor's block that it is in


@dataclass(slots=True)
class Node:
    tag: str
    attributes: Attributes = field(default_factory=dict)
    children: "list[Node | Text]" = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    @property
    def elements(self) -> "list[Node]":
        return [child for child in self.children if isinstance(child, Node)]

    def number(self, attribute: str) -> int | None:
        value = self.attributes.get(attribute, "").strip()
        return int(value) if value.isascii() and value.isdigit() and len(value) < 10 else None

    def own_anchors(self) -> Iterator[str]:
        given = (self.attributes.get("id"), self.tag == "a" and self.attributes.get("name"))
        return (each for each in given if each)

    def anchors(self) -> Iterator[str]:
        return (
            name for each in self.walk() if isinstance(each, Node) for name in each.own_anchors()
        )

    def walk(self) -> "Iterator[Node | Text]":
        """Itself and all below it, in the page's order."""
        waiting: list[Node | Text] = [self]
        while waiting:
            yield (each := waiting.pop())
            if isinstance(each, Node):
                waiting += reversed(each.children)

    def texts(self) -> Iterator[Text]:
        return (each for each in self.walk() if isinstance(each, Text))

    def text(self) -> str:
        return "".join(each.text for each in self.texts())


class MainContent(NamedTuple):
    root: Node
    blocks: list[Block]  # the extractor's, which `Text.block` counts
    title: str
    directives: Directives
    resolver: LinkResolver


def main_content(url: str, body: bytes, headers: Headers, is_template: IsTemplate) -> MainContent:
    utf8, encoding = decode_source(body, headers)
    utf8 = visibility.with_streamed_rows_shown(utf8)
    builder = parse_events(utf8, partial(_TreeBuilder, url, headers, visibility.tab_panels(utf8)))
    page, blocks = builder.extractor, builder.extractor.blocks
    page.finish()  # marks the menus, and leaves a consent banner out of its own list
    shown = set(map(id, page.blocks))
    own = [n for n, block in enumerate(blocks) if id(block) in shown and not block.navigation]
    if own := _trim(own, blocks, builder.in_code_or_table, is_template):
        _prune(builder.root, set(own), range(own[0], own[-1] + 2))
    metadata = page.metadata
    resolver = metadata.resolver(url, encoding)
    return MainContent(builder.root, blocks, page.best_title(), metadata.directives(), resolver)


class _TreeBuilder(Target):
    def __init__(self, url: str, headers: Headers, tab_panels: set[str]) -> None:
        super().__init__()
        self.extractor = Extractor(url, headers, False, tab_panels)
        self.root = Node("div")
        self.in_code_or_table: set[int] = set()
        self._open = [self.root]
        self._verbatim = 0

    def open(self, tag: str, attributes: Attributes) -> OnEnd:
        self.extractor.start(tag, attributes)
        if self.extractor.is_hidden:
            return partial(self.extractor.end, tag)
        self._open[-1].children.append(node := Node(tag, attributes))
        if tag in ("img", "br"):  # no text tells which block they are in
            node.children.append(Text("", len(self.extractor.blocks)))
        if len(self._open) > _MAX_DEPTH + (tag == "pre"):
            return partial(self.extractor.end, tag)
        self._open.append(node)
        self._verbatim += tag in ("pre", "th")
        return self._close

    def data(self, text: str) -> None:
        self.extractor.data(text)
        if not self.extractor.is_hidden:
            self._open[-1].children.append(Text(text, len(self.extractor.blocks)))
            if self._verbatim:
                self.in_code_or_table.add(len(self.extractor.blocks))

    def _close(self) -> None:
        node = self._open.pop()
        self.extractor.end(node.tag)
        self._verbatim -= node.tag in ("pre", "th")
        if _is_decoration(node, self._open[-1]):
            node.tag, node.children = "span", []  # its id may still be an anchor


def _is_decoration(node: Node, parent: Node) -> bool:
    """A permalink sign, a listing's line numbers, or a control such as "Copy"."""
    if node.tag == "a":
        is_local = "#" in node.attributes.get("href", "") and len(node.children) == 1
        sign = node.text().strip()
        return is_local and (sign == _ZERO_WIDTH_SPACE or elements.is_permalink_sign(sign))
    if node.tag in _CONTROLS:
        return parent.tag not in elements.HEADINGS and _EXPANDS.isdisjoint(node.attributes)
    return not _LINE_NUMBERS.isdisjoint(node.classes) and not any(map(str.isalpha, node.text()))


def _trim(
    own: list[int], blocks: list[Block], kept: set[int], is_template: IsTemplate
) -> list[int]:
    """Less the template's blocks at both ends. Those between, such as "Parameters", have a use."""
    particular = [at for at, n in enumerate(own) if n in kept or not is_template(blocks[n])]
    if not particular:
        return own
    first, last = particular[0], particular[-1]
    if first and blocks[own[first - 1]].heading and not blocks[own[first]].heading:
        first -= 1
    return own[first : last + 1]


def _prune(node: Node, kept: set[int], with_images: range) -> bool | None:
    """Removes the elements that have only unwanted text. Says whether any is wanted, or None."""
    children: list[Node | Text] = []
    verdicts = set()
    for child in node.children:
        if isinstance(child, Text):
            verdict = child.block in kept if child.text.strip() else None
        elif child.tag == "img":
            is_within = all(text.block in with_images for text in child.texts())
            verdict = None if is_within else False
        else:
            verdict = _prune(child, kept, with_images)
        verdicts.add(verdict)
        if verdict is not False:
            children.append(child)
        elif isinstance(child, Node) and child.tag in ("td", "th"):
            children.append(Node(child.tag))  # or the next cells would shift
    node.children = children
    return True if True in verdicts else False if False in verdicts else None
