"""Classifies the change of text in a page's new version, by the overlap of word bigrams."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from netcopy.db import Connection, Queries, fetch_mapping
from netcopy.parse import reader
from netcopy.parse.changed_lines import changed_lines, lasting_lines
from netcopy.parse.page import Page, UnreadableError
from netcopy.parse.volatile_text import without_timestamps
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)


def classify(before: Page, after: Page, major_share: float) -> Literal["none", "minor", "major"]:
    """Major when the title, or more than a share of the text, has changed."""
    if before.title == after.title and _say_the_same(before, after):
        return "none"
    old, new = _bigrams(before), _bigrams(after)
    changed = 1 - (old & new).total() / max(old.total(), new.total(), 1) if old != new else 0
    return "major" if before.title != after.title or changed > major_share else "minor"


def classify_versions(
    conn: Connection, store: Store, page_ids: Sequence[int], major_share: float
) -> None:
    previous = fetch_mapping(conn, int, int, _queries.unclassified, (page_ids,))
    for new, old in previous.items():
        try:
            before, after = (reader.read(*read_shown(conn, store, each)) for each in (old, new))
            change = classify(before, after, major_share)
            if change != "none":
                lines = changed_lines(*(lasting_lines(each.lines) for each in (before, after)))
                conn.execute(_queries.keep_lines, {"old": old, "new": new, "lines": lines})
        except (UnreadableError, DamagedError):
            change = "major"  # nothing shows that any text is left of it
        conn.execute(_queries.set_change, (change, new))
        if change == "none":
            conn.execute(_queries.restore_changed_at, (new,))


def _say_the_same(before: Page, after: Page) -> bool:
    """Pages without text, such as scans, may differ in anything."""
    if not 0 < len(before.blocks) == len(after.blocks):
        return False
    changed = [n for n, block in enumerate(before.blocks) if block.text != after.blocks[n].text]
    return all(_unstamped(before, n) == _unstamped(after, n) for n in changed)


def _unstamped(page: Page, number: int) -> str:
    """A block, after the one before it, which may be the label of its value."""
    blocks = page.blocks[max(number - 1, 0) : number + 1]
    return without_timestamps("\n".join(block.text for block in blocks))


def _bigrams(page: Page) -> Counter[tuple[str, str]]:
    """Any two texts on one subject share most of their single words."""
    return Counter(pairwise(["", *page.text.split(), ""]))
