"""Splits a page's text into blocks, with their bold words and amount of link text."""

import re
from bisect import bisect_right
from itertools import pairwise

from netcopy.parse.cleaning import clean_text
from netcopy.parse.html.fragments import FragmentPicker
from netcopy.parse.page import Block

# Chinese, Japanese and Thai put no spaces between words, so a bold run of them stands as it is.
_LETTERS = r"[^\W\u0e00-\u0e7f\u3040-\u9fff]"
_LEADING_LETTERS = re.compile(f"{_LETTERS}*")
_RECENT_PIECES = 50


class BlockBuilder:
    """The parser appends to `pieces`; a position is an index into it."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.blocks: list[Block] = []
        self.fragments = FragmentPicker()
        self.heading = 0
        self.in_term = False
        self._block_start = 0
        self._bold_depth = 0
        self._bold_edges: list[int] = []  # where bold starts, ends, starts...
        self._link_start: int | None = None
        self._linked = 0
        self._ends: list[int] = []  # of the blocks
        self._nosnippet = False

    def since(self, position: int) -> str:
        return "".join(self.pieces[position:])

    def block_length(self) -> int:
        return sum(map(len, self.pieces[self._block_start :]))

    def last_block_with_text(self) -> int:
        """Its number. That may be the block which has yet to end."""
        positions = range(len(self.pieces) - 1, self._block_start - 1, -1)
        recent = (self.pieces[position] for position in positions[:_RECENT_PIECES])
        return len(self.blocks) - (not any(map(str.strip, recent)))

    def start_bold(self) -> None:
        self._bold_depth += 1
        if self._bold_depth == 1:
            self._toggle_bold()

    def end_bold(self) -> None:
        self._bold_depth -= 1
        if self._bold_depth == 0:
            self._toggle_bold()

    def start_link(self) -> None:
        self._link_start = len(self.pieces)

    def end_link(self) -> str:
        """Returns the link's text."""
        start, self._link_start = self._link_start or 0, None
        text = clean_text(self.since(start))
        self._linked += len(
            text if start >= self._block_start else clean_text(self.since(self._block_start))
        )
        return text

    def erase_link(self, start: int, text: str) -> None:
        if start >= self._block_start:
            self.pieces[start:] = [""] * (len(self.pieces) - start)  # positions stay valid
            self._linked -= len(text)

    def forbid_snippets(self, start: int) -> None:
        """In each block that has text from this position on."""
        self._nosnippet |= bool(self.since(max(start, self._block_start)).strip())
        for block in self.blocks[bisect_right(self._ends, start) :]:
            block.nosnippet = True

    def end_block(self) -> None:
        pieces = self.pieces
        if not (own := pieces[self._block_start :]):
            return
        if not (raw := "".join(own)).isspace():
            if text := clean_text(raw):
                self.blocks.append(self._block(text))
                self._nosnippet = False
                self._ends.append(len(pieces))
            pieces.append(" ")  # for the text of a link that runs on
        self._block_start = len(pieces)
        self._linked = 0
        if self._bold_edges:
            self._bold_edges = [self._block_start] if self._bold_depth else []

    def _block(self, text: str) -> Block:
        fragments, defines = self.fragments, False
        if self.heading or self.in_term:
            defines = fragments.pick_for_heading() and self.in_term
        elif fragments.candidates:
            fragments.pick_for_text(self._last_text())
        linked = self._linked
        if self._link_start is not None:
            linked += len(clean_text(self.since(max(self._link_start, self._block_start))))
        bold = self._bold_words() if self._bold_edges else ""
        linked = linked and min(linked, len(text))
        return Block(
            text, self.heading, bold, fragments.current, defines, False, linked, self._nosnippet
        )

    def _last_text(self) -> int:
        position = len(self.pieces) - 1
        while not self.pieces[position].strip():
            position -= 1
        return position

    def _toggle_bold(self) -> None:
        position = len(self.pieces)
        if self._bold_edges and self._bold_edges[-1] >= position:
            self._bold_edges.pop()  # an empty run, or two that touch
        else:
            self._bold_edges.append(position)

    def _bold_words(self) -> str:
        """A word that is only partly bold, like `<b>me</b>lon`, is not a bold word."""
        edges = [self._block_start, *self._bold_edges, len(self.pieces)]
        runs = ["".join(self.pieces[start:end]) for start, end in pairwise(edges)] + [""]
        words = []
        for before, bold, after in zip(runs[::2], runs[1::2], runs[2::2], strict=False):
            start = _leading_letters(bold) if _leading_letters(before[-1:]) else 0
            cut = _leading_letters(bold[::-1]) if _leading_letters(after[:1]) else 0
            words.append(bold[start : len(bold) - cut])
        return clean_text(" ".join(words))


def _leading_letters(text: str) -> int:
    letters = _LEADING_LETTERS.match(text)
    return letters.end() if letters else 0
