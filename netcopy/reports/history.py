"""A page's versions, for `history`, `cat` and `diff`. A `noarchive` page has no history."""

from datetime import UTC, datetime
from typing import NamedTuple

from netcopy.db import Connection, Queries, fetch_all, fetch_optional
from netcopy.errors import NetcopyError
from netcopy.frontier.spellings import known_spelling
from netcopy.parse import urls
from netcopy.parse.page import UnreadableError
from netcopy.settings import Settings
from netcopy.store import Store
from netcopy.store.renderings import read_shown
from netcopy.store.scans import read_scans
from netcopy.store.versions import Version, read_version

_queries = Queries.beside(__file__)


class Entry(NamedTuple):
    """A row of the view `versions`. A deletion has no digest."""

    url: str
    fetched_at: datetime
    digest: str | None
    bytes: int | None
    change: str | None
    storage: str | None
    id: int
    noarchive: bool
    rendering: str | None = None  # its digest, under --render
    due_at: datetime | None = None


class FoundPage(NamedTuple):
    id: int
    holder_id: int | None  # the page that holds its versions, if it has any
    noarchive: bool | None


def find_page(conn: Connection, settings: Settings, url: str) -> FoundPage:
    """The page that a user's URL names."""
    key = urls.key(known_spelling(conn, settings, url))
    if page := fetch_optional(conn, FoundPage, _queries.find_page, (key,)):
        return page
    raise NetcopyError(f"{url} has not been crawled; `netcopy why` tells why")


class History:
    def __init__(
        self, conn: Connection, settings: Settings, url: str, store: Store | None = None
    ) -> None:
        page = find_page(conn, settings, url)
        if page.holder_id is None:
            raise NetcopyError(f"no copy of {url} is stored; `netcopy why` tells why")
        if page.noarchive:
            raise NetcopyError(f"{url} asks that no cached copy be shown (noarchive)")
        self._conn, self._store, self._url = conn, store or Store(settings), url
        self._all = fetch_all(conn, Entry, _queries.versions, (page.holder_id,))
        self.entries = [entry for entry in self._all if not entry.noarchive]

    @property
    def last_copy(self) -> Entry:
        """The last version with a body, even if the page has been deleted since."""
        return next(entry for entry in reversed(self.entries) if entry.digest)

    def at(self, moment: datetime) -> Entry:
        """The version that was current then."""
        entry = next((each for each in reversed(self._all) if each.fetched_at <= moment), None)
        if entry is None:
            first = _time(self.entries[0].fetched_at)
            raise NetcopyError(
                f"{self._url} has no version as early as {_time(moment)}; its first is of {first}"
            )
        if entry.noarchive:
            raise NetcopyError(
                f"at {_time(moment)}, {self._url} asked that no cached copy be shown (noarchive)"
            )
        if entry.digest is None:
            raise NetcopyError(
                f"{self._url} did not exist at {_time(moment)}: it was found deleted at "
                f"{_time(entry.fetched_at)}; `netcopy history` lists its versions"
            )
        return entry

    def last_change(self) -> tuple[Entry, Entry] | None:
        """The latest copy that differs from the last one, and the last one."""
        last = self.last_copy
        copies = (each for each in reversed(self.entries) if each.digest)
        earlier = (e for e in copies if (e.digest, e.rendering) != (last.digest, last.rendering))
        return next(((entry, last) for entry in earlier), None)

    def read(self, entry: Entry) -> Version:
        return read_version(self._conn, self._store, entry.id)

    def lines(self, entry: Entry) -> list[str]:
        """A version's readable text: its title, then a line for each block."""
        from netcopy.parse import reader  # lxml is slow to import, and `cat` does not need it

        try:
            version = read_shown(self._conn, self._store, entry.id)
            page = reader.read(*version, read_scans(self._conn, entry.id).texts)
        except UnreadableError as error:
            when = _time(entry.fetched_at)
            raise NetcopyError(f"the version of {when} has no text to compare: {error}") from None
        return page.lines


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ", "seconds")
