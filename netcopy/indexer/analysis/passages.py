"""Groups a page's sentences into passages, and writes them as a token stream.

A passage is a section or, of a long one, a part of about `_PASSAGE_TOKENS` words. In the stream
each word is one character, so that search can find words and phrases by substring search.
search/passages.sql describes the stream, and reads it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netcopy.indexer.analysis.lexicon import Occurrences
from netcopy.indexer.analysis.zones import NAME_WEIGHTS, Layout, Zone
from netcopy.indexer.arrays import Flags, Ints, is_first

_PASSAGE_TOKENS = 120
_SHORT_TITLE_WEIGHT = 95  # of the title without the words that the site's titles share
_MIN_HEADINGS, _COMMON_SHARE = 4, 0.6  # of one level, that share a word which names none of them

# How deep a name of each zone lies in the heading path.
_DEPTHS = {Zone.H1: 1, Zone.H2: 2, Zone.H3: 3, Zone.MINOR_HEADING: 4, Zone.DEFINED: 5}


class Name(NamedTuple):
    symbols: bytes  # of its words, a full stop, and the symbols of their parts
    weight: int
    size: int
    sentence: int


class Passages(NamedTuple):
    """As in the tables `token_stream` and `outline`."""

    stream: bytes
    bounds: Ints
    contexts: list[bytes]
    names: list[Name]
    lead_sentence: int | None
    starts: Ints
    sentence_ends: Ints
    sentence_offsets: Ints
    snippet_lengths: Ints


def encode(layout: Layout, text: Occurrences, symbols: Ints) -> Passages:
    """`symbols` has one for each occurrence."""
    words, parts, keywords = _symbols_by_sentence(layout, text, symbols)
    title = np.flatnonzero(layout.zones == Zone.TITLE)
    is_body = (layout.zones > Zone.TITLE) & (layout.zones <= Zone.PROSE)
    body = np.flatnonzero(is_body & (layout.zones != Zone.URL))
    body = body[np.argsort(layout.offsets[body], kind="stable")]
    rest = np.flatnonzero(layout.zones > Zone.PROSE)
    starts = len(title) + np.flatnonzero(_starts_passage(layout.zones[body], layout.sizes[body]))
    scored = np.concatenate((title, body))
    bounds = [0, *starts.tolist(), len(scored)]

    order = np.concatenate((scored, rest))
    stops = np.where(np.append(layout.continues[order[1:]], False), "", ".").tolist()
    sentences = [(words[n] + stop).encode() for n, stop in zip(order.tolist(), stops, strict=False)]
    their_parts = [parts[n] + "." for n in scored.tolist()]
    paths = _heading_paths(scored.tolist(), layout.zones[scored].tolist(), bounds, keywords)
    offsets = np.cumsum([0, *map(len, sentences)], dtype=np.int32)
    ends = offsets[1 : len(scored) + 1] - np.repeat(offsets[bounds[:-1]], np.diff(bounds))

    # The lead of a page that has nothing but links lies past the passages that are scored.
    lead = layout.lead_sentence
    number = np.zeros(len(layout.zones), np.int32)
    number[order] = np.arange(1, len(order) + 1)
    shown = order[: max(len(scored), 0 if lead is None else number[lead])]
    return Passages(
        stream=b"".join(sentences),
        bounds=offsets[[*bounds, -1]],
        contexts=[
            ("".join(their_parts[start:end]) + path).encode()
            for (start, end), path in zip(pairwise(bounds), paths, strict=True)
        ],
        names=_names(layout, words, parts, number.tolist()),
        lead_sentence=None if lead is None else int(number[lead]),
        starts=np.array(bounds, np.int32) + 1,
        sentence_ends=np.minimum(ends, 2**15 - 1).astype(np.int16),
        sentence_offsets=layout.offsets[shown],
        snippet_lengths=layout.snippet_lengths[shown],
    )


def _symbols_by_sentence(
    layout: Layout, text: Occurrences, symbols: Ints
) -> tuple[list[str], list[str], list[str]]:
    """The symbols of each sentence's words and of their parts, and of each name's keywords."""
    sentence = np.arange(len(layout.sizes)).repeat(layout.sizes)[text.token]

    def strings(chosen: Flags, count: int) -> list[str]:
        """Each symbol moves right by the NULs that end the sentences before it."""
        lines = sentence[chosen]
        codes = np.zeros(len(lines) + count, "<u4")
        codes[np.arange(len(lines)) + lines] = symbols[chosen]
        return codes.tobytes().decode("utf-32-le").split("\0")

    names = len(layout.name_spans)
    return (
        strings(~text.is_part, len(layout.sizes)),
        strings(text.is_part, len(layout.sizes)),
        strings(~text.stopword & (sentence < names), names),
    )


def _starts_passage(zones: Ints, sizes: Ints) -> Flags:
    """A section starts at a name that follows prose, and is cut into parts of like size."""
    is_name = zones < Zone.PROSE
    starts_section = is_name & is_first(is_name.astype(int))
    starts_section[:1] = True
    section = np.cumsum(starts_section) - 1
    before = np.cumsum(sizes) - sizes
    into_section = before - before[starts_section][section]
    section_size = np.bincount(section, sizes)[section]
    parts = np.maximum(np.round(section_size / _PASSAGE_TOKENS), 1)
    starts: Flags = starts_section | is_first((into_section * parts / section_size).astype(int))
    return starts


def _heading_paths(
    sentences: list[int], zones: list[int], bounds: list[int], keywords: list[str]
) -> list[str]:
    """For each passage, the keywords of the headings above its prose, less those of the title.

    The title's are the path of the first passage, which is the title, and search adds them to all.
    """
    paths: list[str] = []
    above = [""] * (1 + len(_DEPTHS))
    for start, end in pairwise(bounds):
        if len(paths) > 1 and zones[start] >= Zone.PROSE:
            paths.append(paths[-1])  # a further part of its section
            continue
        for sentence, zone in zip(sentences[start:end], zones[start:end], strict=True):
            if zone >= Zone.PROSE:
                break
            depth = _DEPTHS.get(zone, 0)
            # The segments of a title add up, as do terms that share a definition.
            if depth not in (0, len(_DEPTHS)) or sentence == sentences[start]:
                above[depth:] = [""] * (len(above) - depth)
            above[depth] += keywords[sentence]
        path = dict.fromkeys("".join(above))
        paths.append("".join(path)[len(paths[0]) if paths else 0 :])
    return paths


def _names(layout: Layout, words: list[str], parts: list[str], numbers: list[int]) -> list[Name]:
    zones, spans, sizes = layout.zones.tolist(), layout.name_spans, layout.name_sizes
    names = [
        Name(f"{words[n][:span]}.{parts[n]}".encode(), NAME_WEIGHTS[zones[n]], sizes[n], numbers[n])
        for n, span in enumerate(spans)
    ]
    names += list(_without_common_words(names, zones))
    if shared := {words[0][n] for n in layout.site_words if n < spans[0]}:
        own = "".join(symbol for symbol in words[0][: spans[0]] if symbol not in shared)
        size = max(sizes[0] - len(shared), 1)
        names += [Name(f"{own}.".encode(), _SHORT_TITLE_WEIGHT, size, numbers[0])] if own else []
    return names


def _without_common_words(names: list[Name], zones: list[int]) -> Iterator[Name]:
    """Where most headings of a level go "Redirect Directive", each is also named "Redirect"."""
    levels = defaultdict(list)
    for name, zone in zip(names, zones, strict=False):
        if zone in (Zone.H2, Zone.H3, Zone.MINOR_HEADING):
            levels[zone].append((name, name.symbols.decode().partition(".")[0]))
    for level in (level for level in levels.values() if len(level) >= _MIN_HEADINGS):
        counts = Counter(symbol for _, words in level for symbol in set(words))
        least = max(_MIN_HEADINGS, _COMMON_SHARE * len(level))
        for name, words in level:
            own = "".join(symbol for symbol in words if counts[symbol] < least)
            if 0 < (size := name.size - len(words) + len(own)) < name.size and size <= 2:
                yield name._replace(symbols=f"{own}.".encode(), size=size)
