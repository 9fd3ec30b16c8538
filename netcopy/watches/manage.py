"""Adds, lists and removes watches."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, get_args
from uuid import UUID

from netcopy import frontier
from netcopy.crawler.scope import load_scope
from netcopy.crawler.seeds import manage as seeds
from netcopy.db import Connection, Queries, fetch_all, fetch_column, fetch_optional, fetch_value
from netcopy.errors import InputError, NetcopyError
from netcopy.frontier.candidates import enqueue
from netcopy.notifier.messages import Event
from netcopy.parse import urls
from netcopy.parse.page import UnreadableError
from netcopy.search import sanitize
from netcopy.settings import HOUR, Settings
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)

Topic = Literal["changes", "outages", "logins", "links"]
TOPICS: tuple[Topic, ...] = get_args(Topic)

_PAGE_PERIOD = HOUR  # the revisit policy would leave a quiet page for weeks
_MAX_QUERY_LENGTH = 2000


class Wish(NamedTuple):
    """A watch as someone asks for it. A URL that ends in a slash is a folder, unless `one_page`."""

    url: str | None = None
    query: str | None = None
    notify: Sequence[str] = ()
    topics: Sequence[Topic] = ("changes",)
    selector: str | None = None
    ignore: Sequence[str] = ()
    every: float | None = None
    one_page: bool = False

    @property
    def folder(self) -> str | None:
        is_folder = (
            self.url and urls.path(self.url) == urls.target(self.url) and self.url[-1] == "/"
        )
        return urls.path(self.url) if self.url and is_folder and not self.one_page else None

    @property
    def usual_every(self) -> float | None:
        return _PAGE_PERIOD if self.url and not self.folder and "changes" in self.topics else None

    @property
    def identity(self) -> tuple[object, ...]:
        """What makes two the same watch."""
        key = self.url and urls.key(self.url)
        return key, self.folder, self.query, tuple(self.topics), self.selector, tuple(self.ignore)


class Watch(NamedTuple):
    """A row of the view `watches`."""

    id: int
    url: str | None
    query: str | None
    kind: str
    topics: list[str]
    selector: str | None
    ignore: list[str]
    every: timedelta | None
    notify: list[str]
    added_at: datetime
    last_event_at: datetime | None
    feed: str

    @property
    def subject(self) -> str:
        return f"the {self.kind} {self.url or self.query}"


class Added(NamedTuple):
    watch: Watch
    remarks: list[str]


def add(
    conn: Connection,
    settings: Settings,
    wish: Wish,
    *,
    adds_folders: bool = True,
    replaces: bool = False,
) -> Added:
    """The same watch again takes the new recipients and period. Makes no request.

    With `replaces`, it also loses those that are not wished for.
    """
    from netcopy.notifier import channels

    wish = checked(wish, settings)
    if wish.query and not fetch_value(conn, bool, _queries.can_match, (wish.query,)):
        raise InputError("no page can match that query; it needs a word or a filter such as site:")
    recipients = [channels.checked(each) for each in wish.notify]
    needs_crawl = wish.url and (wish.folder or list(wish.topics) != ["outages"])
    is_new_seed = needs_crawl and wish.url and not _is_crawled(conn, settings, wish.url)
    if wish.url and is_new_seed and urls.is_file(wish.url) and not (wish.folder and adds_folders):
        raise NetcopyError(f"{wish.url} is in no folder that was added; `netcopy add` its folder")
    remarks = []
    # The crawler cannot come between the seed and its watch.
    with frontier.transaction(conn):
        if wish.url and is_new_seed:
            scope = {"scope": "folder" if wish.folder else "page"}
            [seed] = seeds.add(conn, settings, [wish.url], scope)
            remarks.append(f"Added the seed {seed.url}; scope: {seed.scope_in_words}")
        watch_id = fetch_value(conn, int, _queries.save, _columns(wish))
        if replaces:
            conn.execute(_queries.reset, {"id": watch_id, "every": wish.every or wish.usual_every})
        shown = [channels.masked(each) for each in recipients]
        conn.execute(_queries.subscribe, {"id": watch_id, "urls": recipients, "shown": shown})
        conn.execute(_queries.forget_recipients)
        conn.execute(_queries.shorten_periods, (watch_id,))
        conn.execute(_queries.follow_url_checks)
    conn.execute(_queries.note_broken_links, (watch_id,))
    remarks += _warnings(conn, settings, wish)
    return Added(next(each for each in find(conn) if each.id == watch_id), remarks)


def find(conn: Connection) -> list[Watch]:
    return fetch_all(conn, Watch, "SELECT * FROM watches ORDER BY id")


def wishes(conn: Connection) -> dict[int, Wish]:
    """By their ids, and with their notification URLs unmasked."""
    return {watch_id: Wish(*fields) for watch_id, *fields in conn.execute(_queries.wishes)}


def confined_to(conn: Connection, page_ids: list[int]) -> list[Watch]:
    return fetch_all(conn, Watch, _queries.confined_to, {"ids": page_ids})


def failing_deliveries(conn: Connection) -> list[str]:
    return fetch_column(conn, str, "TABLE failing_delivery")


def remove(conn: Connection, watch_id: int) -> Watch:
    """What it has yet to send goes with it. Its seed stays."""
    with frontier.transaction(conn):
        if not (watch := fetch_optional(conn, Watch, _queries.one, (watch_id,))):
            raise NetcopyError(f"there is no watch {watch_id}; `netcopy watch` lists them")
        conn.execute(_queries.remove, (watch_id,))
        conn.execute(_queries.forget_recipients)
        conn.execute(_queries.follow_url_checks)
    return watch


def feed(conn: Connection, token: UUID, limit: int) -> tuple[Watch, dict[int, Event]] | None:
    """A watch and its latest events, by their ids."""
    if not (watch := fetch_optional(conn, Watch, _queries.by_token, (token,))):
        return None
    rows = conn.execute(_queries.latest_events, (watch.id, limit))
    return watch, {event_id: Event(*fields) for event_id, *fields in rows}


def checked(wish: Wish, settings: Settings) -> Wish:
    from netcopy.notifier.watched_text import compile_pattern
    from netcopy.parse.html.selectors import compile_selector

    query = " ".join(sanitize(wish.query or "").split()) or None
    selector, ignore = (wish.selector or "").strip() or None, [p for p in wish.ignore if p]
    topics = [topic for topic in TOPICS if topic in wish.topics]
    if bool(wish.url) == bool(query):
        raise InputError("a watch needs either a URL or a query")
    if not topics:
        raise InputError(f"a watch needs one of the topics {', '.join(TOPICS)}")
    if query and (topics != ["changes"] or wish.every):
        raise InputError(
            "a query is watched only for changes, as its pages are crawled; "
            "`netcopy add URL --every TIME` says how often that is"
        )
    if len(query or "") > _MAX_QUERY_LENGTH:
        raise InputError(f"a query can have {_MAX_QUERY_LENGTH:,} characters at most")
    if (selector or ignore) and "changes" not in topics:
        raise InputError("a selector and what to ignore apply only to the topic changes")
    if not all(text.isprintable() for text in (selector or "", *ignore)):
        raise InputError("a selector or a pattern must be one line of printable characters")
    if selector:
        compile_selector(selector)
    for pattern in ignore:
        compile_pattern(pattern)
    url = wish.url and urls.strip_tracking(wish.url, settings.crawler.drop_parameters)
    if url and not urls.is_fetchable(url):
        raise InputError("the URL is too long")
    return wish._replace(url=url, query=query, selector=selector, ignore=ignore, topics=topics)


def _columns(wish: Wish) -> dict[str, object]:
    return wish._asdict() | {
        "key": wish.url and urls.key(wish.url),
        "site": wish.url and urls.site(wish.url),
        "folder": wish.folder,
        "usual_every": wish.usual_every,
    }


def _is_crawled(conn: Connection, settings: Settings, url: str) -> bool:
    """A page in some seed's scope that no link has led to is queued now."""
    scope = load_scope(conn, settings.crawler)
    seed = scope.seed_for(url)
    if seed is None or (seed.options.scope == "page" and url.endswith("/")):
        return False
    if refusal := scope.refusal(url, seed, 0):
        raise NetcopyError(f"{url} is not crawled: {refusal.reason}")
    if not url.endswith("/") and not urls.is_file(url):
        enqueue(conn, [scope.candidate_under(seed, url, 0)])
    return True


def _warnings(conn: Connection, settings: Settings, wish: Wish) -> Iterator[str]:
    from netcopy.notifier.watched_text import watched_text

    if not wish.url or wish.folder:
        return
    for reason in fetch_column(conn, str, _queries.why_excluded, (urls.key(wish.url),)):
        yield f"Warning: the page is not fetched: {reason}"
    for version_id in fetch_column(conn, int, _queries.current_version, (urls.key(wish.url),)):
        with suppress(UnreadableError, DamagedError):
            shown = read_shown(conn, Store(settings), version_id)
            if watched_text(shown, wish.selector, wish.ignore).lines is None:
                yield f"Warning: nothing on the stored page matches {wish.selector}"
