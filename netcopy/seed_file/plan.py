"""The changes that make a home match a file, and making them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from netcopy import frontier
from netcopy.access import restrictions
from netcopy.crawler.seed import boost_factor, checked_header
from netcopy.crawler.seeds import manage as seeds
from netcopy.crawler.seeds import membership
from netcopy.curation import boosts, pins, synonyms
from netcopy.db import Connection
from netcopy.errors import InputError, NetcopyError
from netcopy.notifier import channels
from netcopy.parse import urls
from netcopy.parse.durations import parse_duration
from netcopy.seed_file import secrets, state
from netcopy.seed_file.schema import (
    BoostEntry,
    CollectionEntry,
    PinEntry,
    SeedEntry,
    SeedFile,
    SynonymsEntry,
    WatchEntry,
)
from netcopy.settings import Settings
from netcopy.watches import manage as watches
from netcopy.watches.manage import Wish

Entry = CollectionEntry | SeedEntry | PinEntry | SynonymsEntry | BoostEntry | WatchEntry


class Change(NamedTuple):
    verb: Literal["add", "change", "remove"]
    entry: Entry
    fields: Sequence[str] = ()  # that change

    def __str__(self) -> str:
        changed = f": {', '.join(self.fields)}" if self.fields else ""
        return f"{self.verb} {_in_words(self.entry)}{changed}"


def plan(
    conn: Connection, settings: Settings, file: SeedFile, environ: Mapping[str, str]
) -> list[Change]:
    """Removals come last. Changes nothing."""
    home = state.read_home(conn, settings)
    revealer = secrets.Revealer(environ, secrets.conceal(home)[1])
    unwanted = {_key(conn, entry): entry for entry in _entries(home)}
    changes, seen = [], set()
    for typed in _entries(file):
        with _blaming(typed):
            entry = _normalized(conn, settings, typed)
            if (key := _key(conn, entry)) in seen:
                raise InputError("it is in the file twice")
            seen.add(key)
            entry = _with_secrets(entry, old := unwanted.pop(key, None), revealer)
        if old is None and isinstance(entry, CollectionEntry) and not entry.groups:
            continue  # it is open already
        if old is None:
            changes.append(Change("add", entry))
        elif fields := [
            name for name, value in asdict(entry).items() if value != asdict(old)[name]
        ]:
            changes.append(Change("change", entry, fields))
    revealer.finish()
    for watch in file.watch:  # which may have added a seed for itself
        unwanted.pop(("seed", watch.url and urls.key(urls.page_from_user(watch.url))), None)
    return changes + [Change("remove", entry) for entry in reversed(unwanted.values())]


def apply(conn: Connection, settings: Settings, changes: Sequence[Change]) -> None:
    """All of them, or none."""
    alike: defaultdict[bytes, list[SeedEntry]] = defaultdict(list)
    with frontier.transaction(conn):
        for verb, entry, _ in changes:
            if isinstance(entry, SeedEntry) and verb != "remove":
                alike[msgspec.json.encode(replace(entry, url=""))].append(entry)
        for first, *others in alike.values():  # together, since each call reads all the seeds
            with _blaming(first):
                seed_urls = [each.url for each in (first, *others)]
                seeds.add(
                    conn,
                    settings,
                    seed_urls,
                    asdict(first.options()),
                    first.headers,
                    first.login_form(),
                )
        for verb, entry, _ in sorted(changes, key=lambda change: change.verb != "remove"):
            with _blaming(entry):
                (_remove if verb == "remove" else _save)(conn, settings, entry)


def _entries(file: SeedFile) -> list[Entry]:
    return [*file.collection, *file.seed, *file.pin, *file.synonyms, *file.boost, *file.watch]


def _in_words(entry: Entry) -> str:
    match entry:
        case CollectionEntry():
            return f"the restriction of {entry.name} to {', '.join(entry.groups) or 'no group'}"
        case SeedEntry():
            return f"the seed {urls.without_login(entry.url)}"
        case PinEntry():
            return f"the pins of “{entry.query}”"
        case SynonymsEntry():
            return f"the synonyms {', '.join(entry.words)}"
        case BoostEntry():
            return f"the boost of {entry.url}"
        case WatchEntry():
            return f"the watch of {entry.url or entry.query}"


@contextmanager
def _blaming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except NetcopyError as error:
        raise InputError(f"{_in_words(entry)}: {error}") from None


def _key(conn: Connection, entry: Entry) -> Hashable:
    """What makes two entries the same one."""
    match entry:
        case CollectionEntry():
            return "collection", entry.name.lower()
        case SeedEntry():
            return "seed", urls.key(entry.url)
        case PinEntry():
            return "pin", pins.key_of(conn, entry.query)
        case SynonymsEntry():
            return "synonyms", next(iter(synonyms.checked(conn, entry.words)))
        case BoostEntry():
            return "boost", urls.site(entry.url), urls.target(entry.url)
        case WatchEntry():
            return "watch", _wish(entry).identity


def _normalized(conn: Connection, settings: Settings, entry: Entry) -> Entry:
    """As the home would have it."""
    match entry:
        case CollectionEntry():
            name = membership.spelled(conn, entry.name)
            return CollectionEntry(name, restrictions.checked_groups(entry.groups))
        case SeedEntry():
            if urls.without_login(entry.url) != entry.url:
                raise InputError("a login belongs in its `headers`, as a reference to a variable")
            collections = membership.checked(conn, entry.collections)
            options = replace(entry.options(), collections=collections)
            url = seeds.checked_url(settings, _url(entry.url), asdict(options))
            return SeedEntry.of(url, options, entry.headers, entry.login_form())
        case PinEntry():
            if not 0 < len(entry.urls) <= pins.MAX_PINS:
                raise InputError(f"a query has from 1 to {pins.MAX_PINS} pins")
            return PinEntry(" ".join(entry.query.split()), [*dict.fromkeys(map(_url, entry.urls))])
        case SynonymsEntry():
            return SynonymsEntry(list(synonyms.checked(conn, entry.words).values()))
        case BoostEntry():
            return BoostEntry(_url(entry.url), boost_factor(entry.factor))
        case WatchEntry():
            wish = _wish(replace(entry, url=entry.url and _url(entry.url)))
            return state.watch_entry(watches.checked(wish, settings))


def _url(typed: str) -> str:
    return urls.page_from_user(urls.of_path(typed) if typed.startswith("/") else typed)


def _with_secrets(entry: Entry, old: Entry | None, revealer: secrets.Revealer) -> Entry:
    if isinstance(entry, SeedEntry):
        own = (
            [*old.headers.values(), *old.login_fields.values()]
            if isinstance(old, SeedEntry)
            else []
        )
        given = ((name, revealer.reveal(value, own)) for name, value in entry.headers.items())
        headers = dict(checked_header(f"{name}: {value}") for name, value in given if value)
        fields = {n: revealer.reveal(value, own) or "" for n, value in entry.login_fields.items()}
        return replace(entry, headers=headers, login_fields=fields)
    if isinstance(entry, WatchEntry):
        own = old.notify if isinstance(old, WatchEntry) else []
        revealed = (revealer.reveal(each, own) for each in entry.notify)
        return replace(entry, notify=sorted({channels.checked(each) for each in revealed if each}))
    return entry


def _wish(entry: WatchEntry) -> Wish:
    every = parse_duration(entry.every) if entry.every else None
    return Wish(
        entry.url,
        entry.query,
        entry.notify,
        entry.on,
        entry.selector,
        entry.ignore,
        every,
        entry.page,
    )


def _save(conn: Connection, settings: Settings, entry: Entry) -> None:
    match entry:
        case CollectionEntry():
            restrictions.restrict(conn, entry.name, entry.groups)
        case PinEntry():
            pins.remove(conn, entry.query)
            for url in entry.urls:
                pins.add(conn, entry.query, url)
        case SynonymsEntry():
            synonyms.add(conn, entry.words, replaces=True)
        case BoostEntry():
            boosts.set_factor(conn, entry.url, entry.factor)
        case WatchEntry():
            watches.add(conn, settings, _wish(entry), replaces=True)


def _remove(conn: Connection, settings: Settings, entry: Entry) -> None:
    match entry:
        case CollectionEntry():
            restrictions.restrict(conn, entry.name, ())
        case SeedEntry():
            seeds.remove(conn, settings, entry.url)
        case PinEntry():
            pins.remove(conn, entry.query)
        case SynonymsEntry():
            synonyms.remove_set(conn, entry.words[0])
        case BoostEntry():
            boosts.set_factor(conn, entry.url, None)
        case WatchEntry():
            for watch_id, wish in watches.wishes(conn).items():
                if wish.identity == _wish(entry).identity:
                    watches.remove(conn, watch_id)
