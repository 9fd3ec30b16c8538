"""A home's seeds, curation and watches, as a file would have them, with their secrets."""

from itertools import groupby

from netcopy.access import restrictions
from netcopy.crawler.scope import load_scope
from netcopy.curation import boosts, pins, synonyms
from netcopy.db import Connection
from netcopy.parse.durations import format_duration
from netcopy.seed_file.schema import (
    CHANGES,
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


def read_home(conn: Connection, settings: Settings) -> SeedFile:
    seeds = sorted(load_scope(conn, settings.crawler).seeds.values(), key=lambda seed: seed.url)
    return SeedFile(
        collection=[
            CollectionEntry(each.name, each.groups)
            for each in restrictions.find(conn)
            if each.groups
        ],
        seed=[
            SeedEntry.of(seed.url, seed.options, seed.secret_headers, seed.login_form)
            for seed in seeds
        ],
        pin=[
            PinEntry(query, [pin.url for pin in pinned])
            for query, pinned in groupby(pins.find(conn), lambda pin: pin.query)
        ],
        synonyms=[SynonymsEntry(words) for words in synonyms.find(conn)],
        boost=[BoostEntry(*each) for each in boosts.find(conn)],
        watch=[watch_entry(wish) for wish in watches.wishes(conn).values()],
    )


def watch_entry(wish: Wish) -> WatchEntry:
    every = wish.every or wish.usual_every
    return WatchEntry(
        url=wish.url,
        query=wish.query,
        page=wish.one_page and wish._replace(one_page=False).folder is not None,
        on=CHANGES if tuple(wish.topics) == CHANGES else tuple(wish.topics),
        selector=wish.selector,
        ignore=list(wish.ignore),
        every=format_duration(every) if every and every != wish.usual_every else None,
        notify=sorted(set(wish.notify)),
    )
