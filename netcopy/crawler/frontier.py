"""The crawler's side of the frontier, whose rules are the SQL functions in schema.sql."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

import msgspec
from msgspec.structs import replace

from netcopy.crawler.line import TURN_SECONDS
from netcopy.crawler.records import Claim, Loan, Offer, TurnEnd, Visit
from netcopy.crawler.seed import Options, Seed
from netcopy.crawler.selection import Removal, Selection
from netcopy.db import Connection, Queries
from netcopy.parse import urls
from netcopy.settings import CrawlerSettings

_queries = Queries.beside(__file__)

OFFERS_PER_CALL = 2000  # each call holds the frontier's lock
_TURNS_PER_NETWORK = 32
_LIMITS = (
    "max_seed_pages",
    "max_site_pages",
    "max_site_bytes",
    "max_total_pages",
    "max_hosts",
    "trap_patience",
)


def load_selection(conn: Connection, settings: CrawlerSettings) -> Selection:
    seeds = [
        Seed(**{**row._asdict(), "options": msgspec.convert(row.options, Options)})
        for row in conn.execute(_queries.seeds)
    ]
    return Selection(settings, seeds, map(Removal._make, conn.execute(_queries.removals)))


def lock(conn: Connection) -> None:
    """Become the frontier's only writer until the transaction ends."""
    conn.execute(_queries.lock_frontier)


def enqueue(conn: Connection, offers: Sequence[Offer]) -> None:
    # Apart, or a link that is refused for its extension would swallow the same URL's asset.
    _enqueue(conn, [offer for offer in offers if offer.role != "asset"])
    _enqueue(conn, [offer for offer in offers if offer.role == "asset"])


def _enqueue(conn: Connection, offers: Sequence[Offer]) -> None:
    joined: dict[UUID, Offer] = {}
    for offer in offers:
        joined[offer.key] = joined[offer.key].joined(offer) if offer.key in joined else offer
    distinct = list(joined.values())
    for start in range(0, len(distinct), OFFERS_PER_CALL):
        batch = distinct[start : start + OFFERS_PER_CALL]
        taken_over = _to_take_over(conn, batch)
        if not taken_over:
            conn.execute(_queries.enqueue, (as_json(batch),))
            continue
        insisting = [replace(o, insist="respell") if o.key in taken_over else o for o in batch]
        with conn.transaction():
            lock(conn)
            conn.execute(_queries.take_over, (as_json(list(taken_over.values())),))
            conn.execute(_queries.enqueue, (as_json(insisting),))


def _to_take_over(conn: Connection, offers: Sequence[Offer]) -> dict[UUID, Offer]:
    """The offers whose pages are known, but were never crawled in that role."""
    wanted = {offer.key: offer for offer in offers if offer.cause is None}
    arguments = (list(wanted), [offer.role for offer in wanted.values()])
    return {key: wanted[key] for (key,) in conn.execute(_queries.to_take_over, arguments)}


def record(conn: Connection, visits: Sequence[Visit]) -> list[str]:
    """Returns the paths of the copies that were not taken."""
    paths: list[str] = conn.execute(_queries.record_visits, (as_json(visits),)).fetchall()[0][0]
    return paths


def end_turns(conn: Connection, ends: Sequence[TurnEnd]) -> None:
    conn.execute(_queries.end_turns, (as_json(ends),))


def claim(
    conn: Connection,
    settings: CrawlerSettings,
    me: UUID,
    running: Sequence[int],
    wanted: int,
    revisits_until: datetime | None,
) -> Claim:
    arguments = {
        "me": me,
        "label": settings.label,
        "lease": settings.lease,
        "running": running,
        "wanted": wanted,
        "turn_seconds": TURN_SECONDS,
        "turns_per_network": _TURNS_PER_NETWORK,
        "limits": limits(settings),
        "revisits_until": revisits_until,
    }
    answer = conn.execute(_queries.claim_turns, arguments).fetchall()[0][0]
    return msgspec.json.decode(answer, type=Claim)


def lend(conn: Connection, settings: CrawlerSettings, me: UUID, origin: str) -> Loan:
    arguments = (me, settings.lease, origin, urls.host(f"{origin}/"))
    answer = conn.execute(_queries.lend_turn, arguments).fetchall()[0][0]
    return msgspec.json.decode(answer, type=Loan)


def has_due_work(conn: Connection, label: str, revisits_until: datetime | None) -> bool:
    arguments = {"label": label, "revisits_until": revisits_until}
    return bool(conn.execute(_queries.has_due_work, arguments).fetchall()[0][0])


def show_label(conn: Connection, bot_id: int, label: str) -> None:
    conn.execute(_queries.show_label, (label, bot_id))


def limits(settings: CrawlerSettings) -> str:
    return as_json({name: getattr(settings, name) for name in _LIMITS})


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
