"""Sorts suspect URLs into families, which the frontier cuts off once they stay barren.

What is remembered here may be forgotten. That costs some requests, and never a page.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from netcopy.crawler import traps
from netcopy.crawler.likeness import Likeness
from netcopy.crawler.recent import Recent, Seen
from netcopy.crawler.records import Task
from netcopy.parse import urls

_FRONT_PAGE = re.compile(r"(?<=/)(index\.\w+)?$")
_LONGEST_NAME = 200

# How many pages may share a look before the next is barren.
_COPIES_OF_A_PAGE = 1
_COPIES_OF_A_FOLDER = 30  # as of a manual's versions
_COPIES_IN_PAGING = 300  # the pages of a list may differ in nothing but a number


class Verdict(NamedTuple):
    look: int
    fair_copies: int  # 0 when the page is barren whatever its look
    family: str | None  # of its links; None when it says something new, and so vouches for them
    is_second: bool  # two inner pages now look alike, as soft 404s do


@dataclass(slots=True)
class _Original:
    look: int
    page_id: int
    url: str
    inner_pages: int = 0


class Families:
    def __init__(self) -> None:
        self._originals: Recent[tuple[str, int], _Original] = Recent()
        self._parameters = Seen(100_000)
        self._passages = Seen(200_000)

    def judge(self, task: Task, likeness: Likeness) -> Verdict:
        original = self._original(task, likeness)
        is_inner = not _FRONT_PAGE.search(task.url) and not task.has_good_copy
        original.inner_pages += is_inner
        says_nothing_new = self._only_recombines(task, likeness)

        if says_nothing_new:
            fair_copies, family = 0, task.family
        elif original.page_id == task.page_id:
            fair_copies, family = _fair_copies(task), None
        elif _extends(task.url, original.url) and not traps.is_paging(task.url):
            fair_copies, family = 0, "nested"
        else:
            fair_copies, family = _fair_copies(task), _lineage(task, original.look)
        return Verdict(original.look, fair_copies, family, is_inner and original.inner_pages == 2)

    def of_facets(self, url: str) -> str | None:
        """The family of a new URL, if it only combines parameters that its path has had before."""
        place, _, query = url.partition("?")
        if not query:
            return None
        news = [self._parameters.is_first(place, each) for each in query.split("&")]
        return (
            f"facets {urls.path(url)}"[:_LONGEST_NAME] if len(news) > 1 and not any(news) else None
        )

    def _original(self, task: Task, likeness: Likeness) -> _Original:
        """The first page with the very same words, or else with the same look."""
        site = urls.site(task.url)
        original = (
            self._originals.get((site, likeness.wording))
            or self._originals.get((site, likeness.look))
            or _Original(likeness.look, task.page_id, task.url)
        )
        self._originals[site, likeness.wording] = self._originals[site, likeness.look] = original
        return original

    def _only_recombines(self, task: Task, likeness: Likeness) -> bool:
        """Whether a page among facets has only passages that others on its path have had."""
        place = task.url.partition("?")[0]
        news = [
            {self._passages.is_first(place, form) for form in set(forms)} == {True}
            for forms in likeness.passages
        ]
        return bool(news) and not any(news) and (task.family or "").startswith("facets ")


def _fair_copies(task: Task) -> int:
    if (task.family or "").startswith("token "):
        return _COPIES_OF_A_PAGE
    if traps.is_paging(task.url):
        return _COPIES_IN_PAGING
    return _COPIES_OF_A_PAGE if "?" in task.url else _COPIES_OF_A_FOLDER


def _extends(url: str, shorter: str) -> bool:
    stem = _FRONT_PAGE.sub("", shorter).rstrip("/")
    return url.startswith((f"{stem}/", f"{stem}?", f"{stem}&")) and url != shorter


def _lineage(task: Task, look: int) -> str:
    """A repeat's links stay in its family, so a trap with many looks still has one budget."""
    if task.family and not task.family.startswith("token "):
        return task.family
    shape = re.sub(r"\d+|(?<==)[^&]*", "#", urls.target(task.url))
    return f"shape {shape}"[:_LONGEST_NAME] if "#" in shape else f"look {look}"
