"""Splits a page into sentences, each in a zone: title, heading, prose, boilerplate and so on.

A heading, a table row or a short paragraph counts as one sentence. The names (title, headings,
defined terms) come first, then the prose, then the boilerplate.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import attrgetter, iadd

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from netcopy.indexer.analysis import boilerplate
from netcopy.indexer.arrays import Flags, Ints
from netcopy.parse import tokenizer
from netcopy.parse.page import Block, Page

# Where a heading stops naming and starts to explain: "open(file, mode)", "os — Interfaces".
_END_OF_NAME = re.compile(r"\s[-–—]\s|\s?[(\[<=]|:\s")
_SENTENCE = re.compile(
    r".{60,240}?(?:[.!?;] |[。！？])|.{1,240}(?: |$|(?<=[、，]))|.{1,240}(?<=\W)|.{1,240}"
)
_SNIPPET_CHARACTERS = 240
_MAX_SNIPPET_CHARACTERS = 600
_MAX_NAME_CHARACTERS = 300
_MAX_NAME_TOKENS = 100
_MIN_LINK_DENSITY = 0.8  # of a list of links


class Zone:
    """Plain numbers, as NumPy is slow to compare an array with an enum's member."""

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


# How much a name that matches the query is worth, in percent.
NAME_WEIGHTS = {
    Zone.TITLE: 100,
    Zone.H1: 100,
    Zone.URL: 100,
    Zone.H2: 85,
    Zone.DEFINED: 85,
    Zone.H3: 80,
    Zone.MINOR_HEADING: 70,
}


class _Sentence(Struct, gc=False):
    zone: int
    tokens: list[str]
    offset: int = 0
    snippet_length: int = 0
    continues: bool = False
    name_span: int = 0
    name_size: int = 0


@dataclass
class Layout:
    """The arrays run parallel to the sentences."""

    zones: Ints
    sizes: Ints  # in tokens
    offsets: Ints  # in the page's text
    snippet_lengths: Ints
    continues: Flags  # a phrase may run into it from the sentence before
    name_spans: list[int]  # only for the names, which come first: the tokens that do the naming,
    name_sizes: list[int]  # and how many of those are not numbering
    site_words: list[int]  # the title's tokens that many of the site's titles have, by index
    anchors: list[tuple[int, str]]  # each from an offset on
    own_title: str  # without the site's name
    own_text: str  # all but the boilerplate

    @cached_property
    def token_zones(self) -> Ints:
        return np.repeat(self.zones, self.sizes)

    @cached_property
    def lead_sentence(self) -> int | None:
        """The sentence that stands for the page: its first sentence, or whatever may be shown."""
        showable = np.flatnonzero(self.snippet_lengths)
        prose = showable[self.zones[showable] >= Zone.PROSE][:10]
        return next(map(int, chain(prose[self.sizes[prose] >= 5], prose, showable)), None)


def lay_out(
    page: Page, checksums: list[int | None], template: Container[int], url_name: list[str]
) -> tuple[Layout, list[str], list[str]]:
    """The layout, the tokens of all its sentences in a row, and those that are bold.

    `checksums` are those of the page's blocks, and `template` those that are boilerplate.
    """
    link_texts = {text for link in page.links for text in link.texts}
    zones = [
        Zone.BOILERPLATE if each is None or each in template else _zone_of(block, link_texts)
        for block, each in zip(page.blocks, checksums, strict=True)
    ]
    sentences, anchors = _split_page(page, zones)
    sentences = [*_title_sentences(page.title, template), *sentences]
    sentences += _url_sentence(url_name, sentences)
    names = [each for each in sentences if each.zone < Zone.PROSE and each.tokens]
    others = [each for each in sentences if each.zone >= Zone.PROSE and each.tokens]
    sentences = names + sorted(others, key=attrgetter("zone"))
    title = names[0].tokens if names and names[0].zone == Zone.TITLE else []
    zoned = list(zip(page.blocks, zones, strict=True))
    layout = Layout(
        zones=np.array([sentence.zone for sentence in sentences], np.int8),
        sizes=np.array([len(sentence.tokens) for sentence in sentences], np.int64),
        offsets=np.array([sentence.offset for sentence in sentences], np.int32),
        snippet_lengths=np.array([sentence.snippet_length for sentence in sentences], np.int16),
        continues=np.array([sentence.continues for sentence in sentences], bool),
        name_spans=[name.name_span for name in names],
        name_sizes=[name.name_size for name in names],
        site_words=[
            n for n, token in enumerate(title) if boilerplate.title_word(token) in template
        ],
        anchors=anchors,
        own_title=" ".join(
            part for part, each in boilerplate.title_segments(page.title) if each not in template
        ),
        own_text="\n".join([block.text for block, zone in zoned if zone != Zone.BOILERPLATE]),
    )
    bold = " ".join([block.bold for block, zone in zoned if block.bold and zone == Zone.PROSE])
    tokens: list[str] = reduce(iadd, [sentence.tokens for sentence in sentences], [])
    return layout, tokens, tokenizer.tokens(bold)


def _split_page(page: Page, zones: list[int]) -> tuple[list[_Sentence], list[tuple[int, str]]]:
    """The sentences in the page's own order, and the anchors."""
    # A page of nothing but links or boilerplate has nothing better to show.
    last_shown = min((zone for zone in set(zones) if zone >= Zone.PROSE), default=Zone.PROSE)
    sentences, anchors = [], [(0, "")]
    text, offset, run_end = " ".join([block.text for block in page.blocks]), 0, -1
    for number, (block, zone) in enumerate(zip(page.blocks, zones, strict=True)):
        if zone > last_shown:
            sentences.append(_Sentence(zone, tokenizer.tokens(block.text), offset))
        else:
            if offset > run_end:
                run_end = _end_of_run(page.blocks, zones, number, offset, last_shown)
            repeats_title = zone < Zone.DEFINED and page.title.startswith(block.text)
            is_forbidden = page.directives.nosnippet or block.nosnippet
            snippet_end = 0 if repeats_title or is_forbidden else run_end
            sentences += _split_block(block, zone, offset, text, snippet_end)
        if block.anchor != anchors[-1][1] and not block.nosnippet:  # its text labels the link
            anchors.append((offset, block.anchor))
        offset += len(block.text) + 1
    return sentences, anchors


def _zone_of(block: Block, link_texts: Container[str]) -> int:
    if block.heading:
        if block.linked and block.text in link_texts:  # it names another page
            return Zone.LINK_LIST
        if len(block.text) <= _MAX_NAME_CHARACTERS:
            return block.heading if block.heading <= 3 else Zone.MINOR_HEADING
    if block.defines:
        return Zone.DEFINED
    return Zone.LINK_LIST if block.linked >= _MIN_LINK_DENSITY * len(block.text) else Zone.PROSE


def _title_sentences(title: str, template: Container[int]) -> Iterator[_Sentence]:
    """The site's own name, repeated in every title, is boilerplate."""
    for segment, checksum in boilerplate.title_segments(title):
        if checksum in template:
            yield _Sentence(Zone.BOILERPLATE, tokenizer.tokens(segment))
        else:
            yield _as_name(
                _Sentence(Zone.TITLE, tokenizer.tokens(segment), continues=True), segment
            )


def _url_sentence(url_name: list[str], sentences: list[_Sentence]) -> list[_Sentence]:
    """The URL's last segment is a name only if the page's own text has all its words."""
    missing = {token.lower() for token in url_name}
    own = [sentence.tokens for sentence in sentences if sentence.zone <= Zone.PROSE]
    for some in (own[:5], own[5:]):  # the title and first heading mostly settle it
        said = f" {' '.join(map(' '.join, some))} ".lower()
        if not (missing := {word for word in missing if f" {word} " not in said}):
            return [_Sentence(Zone.URL, url_name, name_span=len(url_name), name_size=len(url_name))]
    return []


def _end_of_run(
    blocks: list[Block], zones: list[int], first: int, end: int, last_shown: int
) -> int:
    """The offset at which the blocks that a snippet may show, from `first` on, end."""
    for number in range(first, len(blocks)):
        if zones[number] > last_shown or blocks[number].nosnippet:
            break
        end += len(blocks[number].text) + 1
    return end - 1


def _split_block(
    block: Block, zone: int, offset: int, text: str, snippet_end: int
) -> list[_Sentence]:
    """A block's sentences. Their snippets may run up to the offset `snippet_end`; 0 forbids any."""
    if zone == Zone.PROSE and len(block.text) > _SNIPPET_CHARACTERS:
        sentences: list[_Sentence] = []
        for piece in _SENTENCE.findall(block.text):
            length = snippet_end and _snippet_length(text, offset, len(piece.rstrip()), snippet_end)
            tokens = tokenizer.tokens(piece)
            sentences.append(_Sentence(zone, tokens, offset, length, continues=bool(sentences)))
            offset += len(piece)
        return sentences
    length = snippet_end and _snippet_length(text, offset, len(block.text), snippet_end)
    sentence = _Sentence(zone, tokenizer.tokens(block.text), offset, length)
    if zone == Zone.DEFINED:
        return list(_split_definition(sentence, block))
    return [sentence if zone >= Zone.PROSE else _as_name(sentence, block.text)]


def _split_definition(sentence: _Sentence, block: Block) -> Iterator[_Sentence]:
    """Of a signature only the name is prominent; its arguments are prose."""
    _as_name(sentence, block.text)
    name, rest = sentence.tokens[: sentence.name_span], sentence.tokens[sentence.name_span :]
    yield replace(sentence, tokens=name)
    yield _Sentence(Zone.PROSE, rest, sentence.offset, sentence.snippet_length)
    # Reference manuals show `filter()`, and give its full name only as the anchor.
    qualified = tokenizer.tokens(block.anchor)
    if len(qualified) == 1 and qualified[0] not in name and block.anchor.rpartition(".")[2] in name:
        yield replace(sentence, tokens=qualified, name_span=1, name_size=1)


def _as_name(sentence: _Sentence, text: str) -> _Sentence:
    """Marks how much of the sentence is a name."""
    end = _END_OF_NAME.search(text, 1)
    named = (tokenizer.tokens(text[: end.start()]) if end else sentence.tokens)[:_MAX_NAME_TOKENS]
    numbering = sum(token.replace(".", "").isdigit() for token in named)
    sentence.name_span, sentence.name_size = len(named), max(len(named) - numbering, 1)
    return sentence


def _snippet_length(text: str, offset: int, minimum: int, snippet_end: int) -> int:
    """The whole sentence, and what follows up to the usual length or the next boilerplate."""
    maximum = _SNIPPET_CHARACTERS
    if minimum > maximum:
        minimum = maximum = min(minimum, _MAX_SNIPPET_CHARACTERS)
    if snippet_end <= offset + maximum:
        return snippet_end - offset
    cut = text.rfind(" ", offset + minimum, offset + maximum + 1)
    return cut - offset if cut > 0 else minimum
