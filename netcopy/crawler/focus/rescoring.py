"""Scores stored pages again, after their seed's focus or its classifier has changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from netcopy.crawler import frontier
from netcopy.crawler.focus.distiller import promote_hubs
from netcopy.crawler.focus.judging import Focus
from netcopy.crawler.focus.steering import OFF_TOPIC, Steering, steer
from netcopy.crawler.records import Offer, Topic
from netcopy.crawler.selection import Selection
from netcopy.db import Connection, Queries
from netcopy.parse import reader
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown

_queries = Queries.beside(__file__)


def rescore_seeds(
    conn: Connection, settings: Settings, selection: Selection, seed_ids: Sequence[int]
) -> None:
    seeds = [selection.seeds[each] for each in seed_ids]
    focused = [seed.id for seed in seeds if seed.options.focus]
    _write(conn, _queries.adopt, (focused,))
    steering, store, after = Steering(), Store(settings), 0
    steering.load(conn, seeds)
    while pages := conn.execute(_queries.stored_pages, (focused, after)).fetchall():
        topics: list[Topic] = []
        offers: list[Offer] = []
        for page in pages:
            if focus := steering.focus_of(selection.seeds[page.seed_id]):
                offers += _judge(conn, store, selection, focus, page, topics)
        frontier.enqueue(conn, offers)
        _write(conn, _queries.note_topics, (frontier.as_json(topics),))
        after = pages[-1].id
    hard = [seed.id for seed in seeds if seed.options.hard]
    _write(conn, _queries.exclude_unfollowed, (hard, OFF_TOPIC.reason))
    for each in {seed.options.focus for seed in seeds if seed.options.focus}:
        promote_hubs(conn, [seed.id for seed in seeds if seed.options.focus == each])


def _judge(
    conn: Connection,
    store: Store,
    selection: Selection,
    focus: Focus,
    page: Any,
    topics: list[Topic],
) -> Iterator[Offer]:
    try:
        source = read_shown(conn, store, page.version_id)
    except DamagedError:
        return  # the indexer reports it
    links = reader.skim(*source).links
    topic, promises = focus.judge(page.id, page.depth, source, links)
    if topic:
        topics.append(topic)
    for link in links:
        if offer := selection.offer(link, page.seed_id, page.depth + 1):
            steer(offer, selection, page.seed_id, promises.get(link))
            yield offer


def _write(conn: Connection, statement: Any, arguments: Any) -> None:
    with conn.transaction():
        frontier.lock(conn)
        conn.execute(statement, arguments)
