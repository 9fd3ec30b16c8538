"""A page as a row of passages: its names first, then its prose, then its boilerplate.

That order lets a search read the first few places of a common word and still see every heading.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import chain
from zlib import crc32

from netcopy.parse import words
from netcopy.parse.page import Block, Page

_TITLE_SEPARATOR = re.compile(r"\s+(?:[-|–—·•»«]+|::)\s+")
# Where a heading stops naming and starts to explain: "open(file, mode)", "os — Interfaces".
_END_OF_NAME = re.compile(r"\s[-–—]\s|\s?[(\[<=]|:\s")
_SENTENCE = re.compile(
    r".{60,240}?(?:[.!?;] |[。！？])|.{1,240}(?: |$|(?<=[、，]))|.{1,240}(?<=\W)|.{1,240}"
)
_SNIPPET_CHARACTERS = 240
_LONGEST_SNIPPET = 600
_LONGEST_NAME = 300
_MOSTLY_LINKS = 0.8


class Place(IntEnum):
    TITLE = 0
    H1 = 1
    H2 = 2
    H3 = 3
    DEFINED = 4  # a term that can be linked to
    MINOR_HEADING = 5
    URL = 6  # its last segment, if the page says those words too
    PROSE = 7
    LINK_LIST = 8
    BOILERPLATE = 9


@dataclass(slots=True)
class Passage:
    place: Place
    tokens: list[str]
    offset: int = 0  # in the page's text
    snippet_length: int = 0
    size: int = 0  # in tokens
    continues: bool = False  # a phrase may run into it from the passage before
    name_span: int = 0
    name_size: int = 0


@dataclass
class Layout:
    passages: list[Passage]
    lead: int | None  # the passage that best stands for the page
    anchors: list[tuple[int, str]] = field(default_factory=list)  # each from an offset on


def checksum(text: str) -> int:
    return crc32(text.encode()) >> 1


def block_checksum(block: Block) -> int:
    """Negative for a word or two, which pages can share by chance."""
    value = checksum(f"{block.heading}{block.text}")
    return value if block.text.count(" ") >= 2 or len(block.text) > 30 else ~value


def repeatable_blocks(page: Page) -> set[int]:
    """Checksums of what could be a site's template."""
    blocks = {block_checksum(block) for block in page.blocks if not block.navigation}
    segments = _TITLE_SEPARATOR.split(page.title)
    return blocks | {checksum(f"<title>{segment}") for segment in segments if len(segments) > 1}


def heading_checksum(page: Page) -> int:
    """Of the title and the first headings, since some sites give all their pages one title."""
    own = [block for block in page.blocks if not block.navigation]
    first = [block for block in own if block.heading][:3] or own[:1]
    return checksum("\n".join([page.title, *(block.text for block in first)]))


def prose_checksum(page: Page) -> int:
    """Of the sentences, leaving out headings, dates and other scraps."""
    own = (block.text for block in page.blocks if not (block.navigation or block.heading))
    return checksum("\n".join(text for text in own if len(text) > 20))


def lay_out(
    page: Page, template: Container[int], url_name: list[str]
) -> tuple[Layout, list[str], list[str]]:
    """The layout, the tokens of all its passages in a row, and those that are bold."""
    link_texts = {text for link in page.links for text in link.texts}
    places = [_place_of(block, template, link_texts) for block in page.blocks]
    # A page of nothing but links or boilerplate has nothing better to show.
    shown = min((place for place in places if place >= Place.PROSE), default=Place.PROSE)
    passages = list(_title(page.title, template))
    bold: list[str] = []
    anchors = [(0, "")]
    text, offset, run_end = page.text, 0, -1
    for number, (block, place) in enumerate(zip(page.blocks, places, strict=True)):
        if place <= shown and offset > run_end:
            run_end = _end_of_run(page.blocks, places, number, offset, shown)
        repeats_title = place < Place.DEFINED and page.title.startswith(block.text)
        hidden = place > shown or repeats_title or page.directives.nosnippet
        reach = 0 if hidden else run_end
        passages += _passages(block, place, offset, text, reach)
        if place == Place.PROSE and block.bold:
            bold += words.tokens(block.bold)
        if block.anchor != anchors[-1][1]:
            anchors.append((offset, block.anchor))
        offset += len(block.text) + 1
    passages += _confirmed(url_name, passages)
    passages = [passage for passage in passages if passage.tokens]
    passages.sort(key=lambda passage: _section(passage.place))
    tokens: list[str] = []
    for passage in passages:  # a batch's layouts are kept for long, and its tokens are not
        tokens += passage.tokens
        passage.size, passage.tokens = len(passage.tokens), []
    return Layout(passages, _lead(passages), anchors), tokens, bold


def _section(place: Place) -> int:
    return 0 if place < Place.PROSE else place


def _place_of(block: Block, template: Container[int], link_texts: Container[str]) -> Place:
    if block.navigation or block_checksum(block) in template:
        return Place.BOILERPLATE
    if block.heading and block.linked and block.text in link_texts:  # it names another page
        return Place.LINK_LIST
    if block.heading and len(block.text) <= _LONGEST_NAME:
        return Place(block.heading) if block.heading <= 3 else Place.MINOR_HEADING
    if block.defines:
        return Place.DEFINED
    return Place.LINK_LIST if block.linked >= _MOSTLY_LINKS * len(block.text) else Place.PROSE


def _title(title: str, template: Container[int]) -> Iterator[Passage]:
    """The site's own name, repeated in every title, is boilerplate."""
    for segment in _TITLE_SEPARATOR.split(title):
        if checksum(f"<title>{segment}") in template:
            yield Passage(Place.BOILERPLATE, words.tokens(segment))
        else:
            yield _name(Passage(Place.TITLE, words.tokens(segment), continues=True), segment)


def _confirmed(url_name: list[str], passages: list[Passage]) -> list[Passage]:
    missing = {token.lower() for token in url_name}
    for passage in passages:
        if passage.place <= Place.PROSE:
            missing.difference_update(map(str.lower, passage.tokens))
        if not missing:
            return [Passage(Place.URL, url_name, name_span=len(url_name), name_size=len(url_name))]
    return []


def _end_of_run(
    blocks: list[Block], places: list[Place], first: int, end: int, shown: Place
) -> int:
    for number in range(first, len(blocks)):
        if places[number] > shown:
            break
        end += len(blocks[number].text) + 1
    return end - 1


def _passages(block: Block, place: Place, offset: int, text: str, reach: int) -> Iterator[Passage]:
    whole = len(block.text) <= _SNIPPET_CHARACTERS or place != Place.PROSE
    for nth, piece in enumerate([block.text] if whole else _SENTENCE.findall(block.text)):
        passage = Passage(place, words.tokens(piece), offset, continues=nth > 0)
        if reach:
            passage.snippet_length = _snippet_length(text, offset, len(piece.rstrip()), reach)
        if place == Place.DEFINED:
            yield from _definition(passage, block)
        else:
            yield _name(passage, piece) if place < Place.PROSE else passage
        offset += len(piece)


def _definition(passage: Passage, block: Block) -> Iterator[Passage]:
    """Of a signature only the name is prominent; its arguments are prose."""
    _name(passage, block.text)
    name, rest = passage.tokens[: passage.name_span], passage.tokens[passage.name_span :]
    yield replace(passage, tokens=name)
    yield Passage(Place.PROSE, rest, passage.offset, passage.snippet_length)
    # Reference manuals show `filter()`, and give its full name only as the anchor.
    qualified = words.tokens(block.anchor)
    if len(qualified) == 1 and qualified[0] not in name and block.anchor.rpartition(".")[2] in name:
        yield replace(passage, tokens=qualified, name_span=1, name_size=1)


def _name(passage: Passage, text: str) -> Passage:
    end = _END_OF_NAME.search(text, 1)
    named = words.tokens(text[: end.start()])[:100] if end else passage.tokens[:100]
    numbering = sum(token.replace(".", "").isdigit() for token in named)
    passage.name_span, passage.name_size = len(named), max(len(named) - numbering, 1)
    return passage


def _snippet_length(text: str, offset: int, least: int, reach: int) -> int:
    """The whole passage, and what follows up to the usual length or the next boilerplate."""
    least = min(least, _LONGEST_SNIPPET)
    most = offset + max(least, _SNIPPET_CHARACTERS)
    if reach <= most:
        return reach - offset
    cut = max(text.rfind(" ", offset + least, most + 1), text.rfind("\n", offset + least, most + 1))
    return cut - offset if cut > 0 else least


def _lead(passages: list[Passage]) -> int | None:
    """The first real sentence, or else whatever may be shown."""
    showable = [n for n, passage in enumerate(passages) if passage.snippet_length]
    prose = [n for n in showable if passages[n].place >= Place.PROSE]
    sentences = (n for n in prose[:10] if passages[n].size >= 5)
    return next(chain(sentences, prose, showable), None)
