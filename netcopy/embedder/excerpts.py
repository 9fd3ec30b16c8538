"""What the model reads of a page: its title and opening, and the starts of some of its passages.

The model's time goes by the token. For the same time, several short excerpts from all over a page
describe it better than a few whole passages. The lead, which is the title and the first words,
often says what a page is for, so it is read once more by itself.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netcopy.embedder.model import Model, Vectors, unit

_OPENING_TOKENS, _LEAD_TOKENS, _EXCERPT_TOKENS = 128, 32, 48
_CHARACTERS_PER_TOKEN = 8  # at most, so that enough text is at hand
_MAX_EXCERPTS = 6
_LEAD_WEIGHT = 0.5  # the opening weighs 1, and so do the other excerpts together
_MAX_HEADING = 100  # characters


class OutlinedText(NamedTuple):
    """A document's text, with its row of the table `outline`."""

    own_title: str
    text: str
    passage_starts: list[int]
    name_sentences: list[int]
    sentence_offsets: list[int]


class Excerpts(NamedTuple):
    opening: str
    others: list[str]


def pick(page: OutlinedText) -> Excerpts:
    first = page.passage_starts[1]  # after the title
    headings = sorted({each for each in page.name_sentences if each >= first})
    opening = _prose_from(page, first, headings, _OPENING_TOKENS)
    later = page.passage_starts[2:-1]
    count = min(len(later), _MAX_EXCERPTS)
    others = []
    for start in (later[(2 * n + 1) * len(later) // (2 * count)] for n in range(count)):
        above = headings[: bisect_left(headings, start + 1)][-1:]
        heading = [_sentence(page, each)[:_MAX_HEADING] for each in above]
        others.append(". ".join([*heading, _prose_from(page, start, headings, _EXCERPT_TOKENS)]))
    return Excerpts(f"{page.own_title}. {opening}", others)


def page_vectors(model: Model, pages: Sequence[Excerpts]) -> Vectors:
    openings = [page.opening for page in pages]
    whole, lead = (model.embed(openings, tokens) for tokens in (_OPENING_TOKENS, _LEAD_TOKENS))
    rest = np.zeros_like(whole)
    if others := [text for page in pages for text in page.others]:
        owners = np.repeat(np.arange(len(pages)), [len(page.others) for page in pages])
        np.add.at(rest, owners, model.embed(others, _EXCERPT_TOKENS))
    return unit(whole + _LEAD_WEIGHT * lead + unit(rest))


def _prose_from(page: OutlinedText, start: int, headings: list[int], tokens: int) -> str:
    prose, skipped = "", set(headings)
    for number in range(max(start, 1), len(page.sentence_offsets) + 1):
        if len(prose) > _CHARACTERS_PER_TOKEN * tokens:
            break
        if number not in skipped:
            prose += _sentence(page, number) + " "
    return prose


def _sentence(page: OutlinedText, number: int) -> str:
    """It runs to the next one, or to the end of its block."""
    start, *following = page.sentence_offsets[number - 1 : number + 1]
    end = following[0] if following and following[0] > start else start + 1000
    return page.text[start : min(end, start + 1000)].partition("\n")[0].strip()
