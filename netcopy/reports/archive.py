"""The web archive: who may see a page's versions, which one answers a time, and recent changes."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from netcopy.db import Connection, Queries, fetch_all, fetch_column, fetch_optional
from netcopy.errors import NetcopyError
from netcopy.frontier.spellings import known_spelling
from netcopy.parse import urls
from netcopy.reports.history import Entry, History
from netcopy.search import sanitize
from netcopy.store import Store
from netcopy.store.renderings import read_shown
from netcopy.store.scans import read_scans
from netcopy.store.versions import Version, read_version

_queries = Queries.beside(__file__)

_SECOND = timedelta(seconds=1)
_ASSET_LAG = timedelta(hours=1)


class NotArchivedError(NetcopyError):
    pass


class WithheldError(NetcopyError):
    """There may be copies, but not for this viewer."""


class MovedError(NetcopyError):
    """The URL has only ever redirected."""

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
    target: str | None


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
        self.events = _to_mementos(History(conn, settings, url, store).entries)
        self.copies = [event for event in self.events if event.entry.digest]

    @property
    def is_deleted(self) -> bool:
        return self.events[-1].entry.digest is None

    def at(self, moment: datetime | None) -> Memento:
        """The last copy made by then, or else the first. Without a moment, the last of all."""
        if moment is None:
            return self.copies[-1]
        earlier = sum(copy.at <= moment for copy in self.copies)
        current = self.copies[max(earlier - 1, 0)]
        if self.page.role == "asset" and 0 < earlier < len(self.copies):
            # A page's assets are fetched just after it.
            following = self.copies[earlier]
            if following.at - moment < min(_ASSET_LAG, moment - current.at):
                return following
        return current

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


class Change(NamedTuple):
    id: UUID  # the same on every server, and after a restore
    url: str
    title: str
    site: str
    fetched_at: datetime
    change: str


def resolve_site(conn: Connection, typed: str) -> str:
    """A site's name, from one that may have capitals, `www.` or non-ASCII letters."""
    url = urls.resolve(f"http://{typed}")
    names = {"typed": sanitize(typed), "normalized": url and urls.site(url)}
    if not (found := fetch_column(conn, str, _queries.resolve_site, names)):
        raise NotArchivedError("The archive has no site of this name.")
    return found[0]


def recent_changes(conn: Connection, site: str | None, limit: int = 50) -> list[Change]:
    """The latest new, changed and deleted pages."""
    arguments = {"site": site or None, "limit": limit}
    return fetch_all(conn, Change, _queries.recent_changes, arguments)
