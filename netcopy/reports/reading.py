"""A stored page as Markdown: whole, a section, a part, or the passage that a search found."""

import threading
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from cachetools import TTLCache

from netcopy.db import Connection, Queries, fetch_column
from netcopy.errors import InputError, NetcopyError
from netcopy.indexer.analysis.boilerplate import block_checksum
from netcopy.parse import urls
from netcopy.parse.markdown import reader, sections
from netcopy.parse.markdown.sections import BYTES_PER_TOKEN, MarkdownPage
from netcopy.parse.narrowing import narrow
from netcopy.parse.page import UnreadableError
from netcopy.reports.archive import MovedError, NotArchivedError, Timeline
from netcopy.reports.history import Entry
from netcopy.search import Result
from netcopy.store import Store
from netcopy.store.renderings import read_shown
from netcopy.store.scans import read_scans

_queries = Queries.beside(__file__)

MIN_TOKENS, MAX_TOKENS = 200, 1_000_000
_CACHED_CHARACTERS = 8_000_000
_CACHE_SECONDS = 300  # OCR and the site's template may yet change what a version reads as


class OutlineEntry(NamedTuple):
    depth: int  # from 1
    heading: str
    anchor: str
    part: int


class Reading(NamedTuple):
    url: str
    title: str
    anchor: str | None
    fetched_at: datetime
    deleted: bool  # since then
    part: int
    parts: int
    outline: list[OutlineEntry]
    markdown: str


class Passage(NamedTuple):
    headings: list[str]
    markdown: str


def split_anchor(typed: str) -> tuple[str, str]:
    """A route such as `#/guide` is part of the URL."""
    url, _, anchor = typed.strip().partition("#")
    if anchor.startswith(("/", "!")):
        route, _, anchor = anchor.partition("#")
        url += f"#{route}"
    return url, anchor.partition(":~:")[0]


class PageReader:
    """Keeps the last pages that it read, since a search is followed by a read. Thread-safe."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache: TTLCache[tuple[str | None, ...], MarkdownPage] = TTLCache(
            _CACHED_CHARACTERS, _CACHE_SECONDS, getsizeof=_characters
        )
        self._lock = threading.Lock()

    def timeline(self, conn: Connection, url: str, *, as_editor: bool = False) -> Timeline:
        """Of a URL that has only ever redirected, its target's."""
        try:
            return Timeline(conn, self._store, url, as_editor=as_editor)
        except MovedError as moved:
            return Timeline(conn, self._store, moved.target, as_editor=as_editor)

    def read(
        self,
        conn: Connection,
        url: str,
        anchor: str = "",
        *,
        at: datetime | None = None,
        part: int = 1,
        max_tokens: int | None = None,
        as_editor: bool = False,
    ) -> Reading:
        timeline = self.timeline(conn, url, as_editor=as_editor)
        if timeline.page.target and not at:
            with suppress(NotArchivedError):
                timeline = self.timeline(conn, timeline.page.target, as_editor=as_editor)
        entry = _entry_at(timeline, at)
        page = self._converted(conn, timeline, entry)
        blocks = page.section(anchor) if anchor else page.blocks
        if anchor and not blocks:
            raise NotArchivedError(
                f"The page has no section #{anchor[:200]}. Its outline lists those that it has."
            )
        parts = (
            sections.into_parts(blocks, max_tokens * BYTES_PER_TOKEN) if max_tokens else [blocks]
        )
        if part > len(parts):
            raise InputError(f"There is no part {part:,}; the last is {len(parts):,}.")
        return Reading(
            timeline.url,
            page.title or timeline.url,
            anchor or None,
            entry.fetched_at,
            timeline.is_deleted,
            part,
            len(parts),
            _outline(parts),
            sections.join(parts[part - 1]),
        )

    def passage(self, conn: Connection, result: Result, max_bytes: int) -> Passage | None:
        """None where only the snippet may be shown, or can be."""
        with suppress(NetcopyError):
            timeline = self.timeline(conn, result.url)
            page = self._converted(conn, timeline, timeline.history.last_copy)
            blocks = page.passage(result.anchor, result.snippet, max_bytes)
            if blocks and result.snippet:
                path = blocks[0].path
                if blocks[1:] and blocks[0].is_heading and path[-1].level < sections.TERM:
                    del blocks[0]  # it is in the path
                return Passage([h.text for h in path if not h.nosnippet], sections.join(blocks))
        return None

    def _converted(self, conn: Connection, timeline: Timeline, entry: Entry) -> MarkdownPage:
        [(selectors,)] = conn.execute(_queries.selectors, (urls.key(timeline.url),))
        key = (timeline.url, entry.digest, entry.rendering, str(selectors))
        with self._lock:
            if page := self._cache.get(key):
                return page
        template = set(fetch_column(conn, int, _queries.template, (timeline.page.site,)))
        version, scans = read_shown(conn, self._store, entry.id), read_scans(conn, entry.id)
        try:
            body, headers, _ = narrow(*version, **selectors or {})
            page = reader.read(
                version.url, body, headers, scans.texts, lambda b: block_checksum(b) in template
            )
        except UnreadableError as error:
            raise UnreadableError(f"{timeline.url} has no text to read: {error}") from None
        with self._lock, suppress(ValueError):  # it is larger than the whole cache
            self._cache[key] = page
        return page


def _entry_at(timeline: Timeline, moment: datetime | None) -> Entry:
    try:
        return timeline.history.at(moment) if moment else timeline.history.last_copy
    except NetcopyError as error:
        raise NotArchivedError(str(error)) from None


def _outline(parts: list[list[sections.MarkdownBlock]]) -> list[OutlineEntry]:
    entries: dict[sections.Heading, OutlineEntry] = {}
    above = max(len(parts[0][0].path) - 1, 0) if parts[0] else 0  # of a section
    for number, blocks in enumerate(parts, start=1):
        for block in filter(lambda block: block.is_heading, blocks):
            heading = block.path[-1]
            entry = OutlineEntry(len(block.path) - above, heading.text, heading.anchor, number)
            entries.setdefault(heading, entry)
    return list(entries.values())


def _characters(page: MarkdownPage) -> int:
    """A block's objects take about as much memory as 200 characters of it."""
    return 200 + sum(len(block.markdown) + 200 for block in page.blocks)
