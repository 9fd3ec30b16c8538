"""A page as blocks of Markdown under headings: its outline, sections, parts and passages."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile
from urllib.parse import unquote

from netcopy.parse.page import Directives

BYTES_PER_TOKEN = 4  # of UTF-8; each model has its own tokenizer, so sizes are estimates
TERM = 7  # the level of a defined term, plus one for each definition around it

_FENCED = re.compile(r"(?s)((`{3,})[^\n]*\n)(.*)\n\2")
_TABLE = re.compile(r"(?s)(\|[^\n]*\n\|[ :|-]+\n)(.*)")
# Where a long block is cut, in order of preference: before a list's item, after a line or a word.
_BREAKS = (r"\n(?=\S)", r"\n", r"[.!?。] ", " ")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_PROBE_LETTERS = 60


@dataclass(eq=False, slots=True)
class Heading:
    level: int
    text: str
    anchor: str
    nosnippet: bool


@dataclass(slots=True)
class MarkdownBlock:
    markdown: str
    path: tuple[Heading, ...] = ()  # the headings and terms that it is under, or is itself
    is_heading: bool = False
    text: str = ""
    anchors: set[str] = field(default_factory=set)
    nosnippet: bool = False


@dataclass
class MarkdownPage:
    title: str
    blocks: list[MarkdownBlock]
    directives: Directives = field(default_factory=Directives)

    def section(self, anchor: str) -> list[MarkdownBlock]:
        """The innermost section that has the anchor, with its subsections. Empty if none has."""
        if (start := self._index_of(anchor)) is None:
            return []
        path = self.blocks[start].path
        if not path:
            return [block for block in self.blocks if not block.path]
        return [block for block in self.blocks if path[-1] in block.path]

    def passage(self, anchor: str | None, snippet: str, max_bytes: int) -> list[MarkdownBlock]:
        """What follows a result's snippet, or all from its heading on if that leaves it room."""
        at = self._locate(snippet, (anchor and self._index_of(anchor)) or 0)
        if at is None:
            return []
        path, start = self.blocks[at].path, at
        while start and self.blocks[start - 1].path == path:
            start -= 1
        if size_of(join(self.blocks[start:at])) > max_bytes / 3:
            start = at
        blocks = takewhile(
            lambda block: not block.nosnippet and block.path[: len(path)] == path,
            self.blocks[at if any(b.nosnippet for b in self.blocks[start:at]) else start :],
        )
        pieces = [*_first_pieces(blocks, max_bytes, _letters(snippet)[:_PROBE_LETTERS])]
        while pieces[1:] and pieces[-1].is_heading:
            pieces.pop()
        return pieces

    def _index_of(self, anchor: str) -> int | None:
        names = {anchor, unquote(anchor)}
        numbered = list(enumerate(self.blocks))
        exact = (n for n, b in numbered if b.is_heading and b.path[-1].anchor in names)
        return next(exact, next((n for n, b in numbered if b.anchors & names), None))

    def _locate(self, snippet: str, first: int) -> int | None:
        """The block in which a snippet starts, from the `first` on if it is there."""
        if not self.blocks:
            return None
        letters = [_letters(block.text) for block in self.blocks]
        starts, whole = [0, *accumulate(map(len, letters))], "".join(letters)
        probe = _letters(snippet)[:_PROBE_LETTERS]
        found = whole.find(probe, starts[first])
        found = whole.find(probe) if found < 0 else found
        return first if found < 0 or not probe else bisect_right(starts, found) - 1


def size_of(text: str) -> int:
    return len(text.encode())


def join(blocks: Iterable[MarkdownBlock]) -> str:
    return "\n\n".join(block.markdown for block in blocks)


def into_parts(blocks: Sequence[MarkdownBlock], max_bytes: int) -> list[list[MarkdownBlock]]:
    """A part ends before a heading where it can. Only a block that is too long by itself is cut."""
    parts: list[list[MarkdownBlock]] = [[]]
    size = 0
    for block in _in_pieces(blocks, max_bytes):
        needed = size_of(block.markdown) + 2
        if size + needed > max_bytes + 2 and parts[-1]:
            end = _best_end(parts[-1], min(max_bytes // 3, max_bytes - needed))
            parts[-1:] = parts[-1][:end], parts[-1][end:]
            size = sum(size_of(each.markdown) + 2 for each in parts[-1])
        parts[-1].append(block)
        size += needed
    return parts


def _in_pieces(blocks: Sequence[MarkdownBlock], max_bytes: int) -> Iterator[MarkdownBlock]:
    """A block that must be cut leaves room for its headings."""
    headings = 0
    for block in blocks:
        size = size_of(block.markdown)
        yield from _pieces(block, max(max_bytes - headings * (size > max_bytes), max_bytes // 2))
        headings = headings + size + 2 if block.is_heading else 0


def _best_end(part: list[MarkdownBlock], max_moved: int) -> int:
    """Before the highest heading near the end."""
    ends, moved = {}, 0
    for at in range(len(part) - 1, 0, -1):
        if (moved := moved + size_of(part[at].markdown) + 2) > max_moved:
            break
        if part[at].is_heading and not part[at - 1].is_heading:
            ends[at] = part[at].path[-1].level
    return min(ends, key=ends.__getitem__, default=len(part))


def _first_pieces(
    blocks: Iterable[MarkdownBlock], max_bytes: int, probe: str
) -> Iterator[MarkdownBlock]:
    """As many as fit. Of a long block with the probe, such as a table, the piece that has it."""
    room = max_bytes
    for block in blocks:
        if size_of(block.markdown) > room:
            if room > max_bytes / 3:
                pieces = list(_pieces(block, room))
                having = (each for each in pieces if probe[:25] in _letters(each.markdown))
                yield next(having, pieces[0])
            return
        yield block
        room -= size_of(block.markdown) + 2


def _pieces(block: MarkdownBlock, max_bytes: int) -> Iterator[MarkdownBlock]:
    """Each piece of a listing is fenced, and each of a table has its header."""
    head, body, tail = "", block.markdown, ""
    if size_of(body) <= max_bytes:
        yield block
        return
    if fenced := _FENCED.fullmatch(body):
        head, body, tail = fenced[1], fenced[3], f"\n{fenced[2]}"
    elif table := _TABLE.fullmatch(body):
        head, body = table.groups()
    if size_of(head + tail) > max_bytes / 2:
        head, body, tail = "", block.markdown, ""
    for number, piece in enumerate(_cut(body, max_bytes - size_of(head + tail))):
        is_heading = block.is_heading and not number
        yield replace(block, markdown=head + piece + tail, is_heading=is_heading)


def _cut(text: str, max_bytes: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + max_bytes].encode()[:max_bytes].decode(errors="ignore")
        piece = piece or text[start]
        if start + len(piece) < len(text):
            ends = ([found.end() for found in re.finditer(each, piece)] for each in _BREAKS)
            piece = piece[: next((e[-1] for e in ends if e and e[-1] > len(piece) / 4), None)]
        start += len(piece)
        yield piece.removesuffix("\n")


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).lower()
