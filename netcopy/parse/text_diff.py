"""Compares two texts line by line, or word by word.

difflib alone takes quadratic time or worse, so it gets only short ranges. Long ones are first
split at the items that occur once on each side, as in patience diff.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple, get_args

Kind = Literal["same", "removed", "added"]

_MAX_PAIRS = 40_000  # of items, that difflib is asked to compare at once
_MAX_DEPTH = 8  # of recursive splitting
# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\s|\S")


class Run(NamedTuple):
    kind: Kind
    items: list[str]


class Section(NamedTuple):
    """Unchanged lines, or one change: lines removed, lines added, or both."""

    same: list[str]
    removed: list[str]
    added: list[str]
    after_change: bool
    before_change: bool


class Diff(NamedTuple):
    sections: list[tuple[Section, list[Run]]]  # each with the words of its change
    words: Counter[Kind]


def compare(old: Sequence[str], new: Sequence[str]) -> list[Run]:
    """Without the added runs they make up `old`, and without the removed ones `new`."""
    runs = []
    tagged = _diff(old, new, _MAX_DEPTH)
    for is_same, group in groupby(tagged, key=lambda pair: pair[0] == "same"):
        pairs = list(group)
        kinds: tuple[Kind, ...] = ("same",) if is_same else ("removed", "added")
        runs += [Run(kind, [item for mark, item in pairs if mark == kind]) for kind in kinds]
    return [run for run in runs if run.items]


def compare_words(old: Sequence[str], new: Sequence[str]) -> list[Run]:
    """Compares lines by their words. The items include the spaces and line ends."""
    return compare(_WORD.findall("\n".join(old)), _WORD.findall("\n".join(new)))


def sections(runs: Sequence[Run]) -> Iterator[Section]:
    groups = [dict(group) for _, group in groupby(runs, key=lambda run: run.kind == "same")]
    for number, group in enumerate(groups):
        same, removed, added = (group.get(kind, []) for kind in get_args(Kind))
        yield Section(same, removed, added, number > 0, number < len(groups) - 1)


def build_diff(old: Sequence[str], new: Sequence[str]) -> Diff:
    """Compares lines, and then the words within each change."""
    diff = Diff([], Counter())
    for section in sections(compare(old, new)):
        runs = compare_words(section.removed, section.added)
        diff.sections.append((section, runs))
        for run in runs:
            diff.words[run.kind] += len("".join(run.items).split())
    return diff


def _diff(old: Sequence[str], new: Sequence[str], depth: int) -> Iterator[tuple[Kind, str]]:
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    yield from _tag("same", old[:start])
    yield from _diff_middle(old[start : len(old) - end], new[start : len(new) - end], depth)
    yield from _tag("same", old[len(old) - end :])


def _diff_middle(old: Sequence[str], new: Sequence[str], depth: int) -> Iterator[tuple[Kind, str]]:
    if len(old) * len(new) <= _MAX_PAIRS:
        opcodes = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
        for tag, old_from, old_to, new_from, new_to in opcodes:
            yield from _tag("same" if tag == "equal" else "removed", old[old_from:old_to])
            yield from _tag("added", () if tag == "equal" else new[new_from:new_to])
    elif depth and (anchors := _anchors(old, new)):
        old_from = new_from = 0
        for old_at, new_at in anchors:
            yield from _diff(old[old_from : old_at + 1], new[new_from : new_at + 1], depth - 1)
            old_from, new_from = old_at + 1, new_at + 1
        yield from _diff(old[old_from:], new[new_from:], depth - 1)
    else:
        yield from _tag("removed", old)
        yield from _tag("added", new)


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The indexes of the longest common subsequence of unique items, by patience sorting."""
    in_old, in_new = Counter(old), Counter(new)
    new_index = {item: at for at, item in enumerate(new) if in_old[item] == in_new[item] == 1}
    pairs = [(at, new_index[item]) for at, item in enumerate(old) if item in new_index]
    ends: list[tuple[int, int]] = []  # of the best subsequence of each length so far
    predecessors = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        predecessors[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (previous := predecessors[chain[-1]]):
        chain.append(previous)
    return chain[::-1]


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _tag(kind: Kind, items: Sequence[str]) -> Iterator[tuple[Kind, str]]:
    return ((kind, item) for item in items)
