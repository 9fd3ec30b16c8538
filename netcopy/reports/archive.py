"""The web archive: who may see a page's versions, and which one answers a time."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_optional, fetch_value
from netcopy.errors import NetcopyError
from netcopy.frontier.spellings import known_spelling
from netcopy.parse import urls
from netcopy.reports.history import Entry, History
from netcopy.store import Store
from netcopy.store.renderings import read_shown
from netcopy.store.scans import read_scans
from netcopy.store.versions import Version, read_version

_queries = Queries.beside(__file__)

_SECOND = timedelta(seconds=1)
_MAX_CRAWL = timedelta(days=1)  # how much later a copy may be made, and be of the same crawl
_USUAL_LAG = timedelta(hours=1)  # the same, where it is not known when its visit fell due


class NotArchivedError(NetcopyError):
    pass


class WithheldError(NetcopyError):
    """There may be copies, but not for this viewer."""


class MovedError(NetcopyError):
    """The URL has only ever redirected, or did by the time asked for."""

    def __init__(self, target: str) -> None:
        super().__init__(f"it redirects to {target}")
        self.target = target


class Memento(NamedTuple):
    at: datetime  # a whole second that no other version of the page has
    entry: Entry


class ArchivedPage(NamedTuple):
    url: str
    role: str
    version_id: int | None
    checked_at: datetime | None
    redirects_to: str | None
    site: str
    withheld: bool
    noarchive: bool | None
    title: str
    redirected_at: datetime | None
    target: str | None
    is_restricted: bool


class Timeline:
    """Editors also see what was taken out of search, since they must judge it."""

    def __init__(self, conn: Connection, store: Store, url: str, *, as_editor: bool) -> None:
        settings = store.settings
        key = urls.key(known_spelling(conn, settings, url))
        page = fetch_optional(conn, ArchivedPage, _queries.page, (key,))
        if page is None or (page.version_id is None and page.target is None):
            raise NotArchivedError("The archive has no copy of this address.")
        if page.withheld and not as_editor:
            raise WithheldError("This page was taken out of search and of the archive.")
        if page.version_id is None and page.target is not None:
            raise MovedError(page.target)
        if page.noarchive:
            raise WithheldError("This page asks that no copy of it be shown (noarchive).")
        self.page, self.url = page, page.url
        self._conn, self._store = conn, store
        self.history = History(conn, settings, url, store)
        self.events = _to_mementos(self.history.entries)
        self.copies = [event for event in self.events if event.entry.digest]

    @property
    def is_deleted(self) -> bool:
        return self.events[-1].entry.digest is None

    def at(self, moment: datetime | None) -> Memento:
        """The last copy made by then, or else the first. Without a moment, the last of all."""
        if moment is None:
            return self.copies[-1]
        earlier = sum(copy.at <= moment for copy in self.copies)
        return self.copies[max(earlier - 1, 0)]

    def fetched_at(self, moment: datetime) -> Memento:
        """As `at`, but a copy's very time finds it even if it had to take a later second."""
        exact = (copy for copy in self.copies if copy.entry.fetched_at == moment)
        return next(exact, None) or self.at(moment)

    def in_crawl(self, moment: datetime) -> Memento:
        """The copy that goes with another page's copy of that time.

        A crawl takes a while, so that is a later one if its visit was due by then.
        """
        current = self.at(moment)
        if current.at >= moment.replace(microsecond=0):
            return current
        page, following = self.page, self.around(current)[1]
        if following is None:
            if page.target and page.redirected_at and page.redirected_at <= moment:
                raise MovedError(page.target)
            return current
        lag, due_at = following.at - moment, following.entry.due_at
        if due_at is None:
            return following if lag < min(_USUAL_LAG, moment - current.at) else current
        return following if due_at <= moment and lag < _MAX_CRAWL else current

    def latest_look(self) -> datetime:
        """The time of the last copy or, if the page has since got new styles or images, theirs."""
        last = self.copies[-1].at
        arguments = {"key": urls.key(self.url), "after": last + _SECOND, "lag": _USUAL_LAG}
        changed = fetch_value(self._conn, datetime | None, _queries.last_new_look, arguments)
        return changed if changed and self.page.role == "page" else last

    def read(self, copy: Memento, *, as_served: bool = False) -> Version:
        """The rendered DOM if there is one (--render), unless `as_served`."""
        read = read_version if as_served else read_shown
        return read(self._conn, self._store, copy.entry.id)

    def recognized(self, copy: Memento) -> dict[int, str]:
        """The text of its scanned pages."""
        return read_scans(self._conn, copy.entry.id).texts

    def around(self, copy: Memento) -> tuple[Memento | None, Memento | None]:
        """The copies before and after one."""
        padded = [None, *self.copies, None]
        index = self.copies.index(copy)
        return padded[index], padded[index + 2]


def _to_mementos(entries: list[Entry]) -> list[Memento]:
    events: list[Memento] = []
    for entry in entries:
        at = entry.fetched_at.astimezone(UTC).replace(microsecond=0)
        events.append(Memento(max(at, events[-1].at + _SECOND) if events else at, entry))
    return events


def capture_in_second(conn: Connection, moment: datetime) -> datetime | None:
    """When a copy of any page was made in the second that ends at `moment`."""
    return fetch_value(conn, datetime | None, _queries.last_capture, {"moment": moment})
