"""Who is asked whether our own connection works, before a site is blamed."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from netcopy.db import Connection, Queries
from netcopy.errors import NetcopyError
from netcopy.parse import urls
from netcopy.proctor import roster
from netcopy.proctor.asking import Asker, NotAskedError
from netcopy.proctor.roster import Site
from netcopy.proctor.verdicts import Testimony
from netcopy.settings import ProctorSettings, Settings

_queries = Queries.beside(__file__)

# Small files of three unrelated operators.
WELL_KNOWN = (
    "https://www.cloudflare.com/robots.txt",
    "https://www.google.com/generate_204",
    "https://www.wikipedia.org/robots.txt",
)
_MOST_PEERS = 3
_GAP = 1.0


def configured(settings: ProctorSettings) -> list[str]:
    found = []
    for text in settings.references:
        if (url := urls.resolve(text)) is None:
            raise NetcopyError(
                f"invalid setting proctor.references: {text!r} is not an http or https URL"
            )
        found.append(url)
    return found


def choose(conn: Connection, settings: Settings, site: Site) -> list[str] | list[Site]:
    if settings.proctor.references:
        return configured(settings.proctor)
    return list(WELL_KNOWN) if site.is_public else roster.peers(conn, settings, site, _MOST_PEERS)


def in_words(conn: Connection, settings: ProctorSettings) -> list[str]:
    if settings.references:
        return [f"references: {', '.join(settings.references)}"]
    names = [row[0] for row in conn.execute(_queries.some_sites)]
    watched = ", ".join(names[:5]) + (", …" if names[5:] else "")
    peers = f"the other watched sites ({watched})" if names[1:] else "none; set proctor.references"
    return [
        f"references for public sites: {', '.join(WELL_KNOWN)}",
        f"references for private sites: {peers}",
    ]


@dataclass
class _Memory:
    lock: threading.Lock = field(default_factory=threading.Lock)
    asked_at: float = float("-inf")
    answered_at: float = float("-inf")
    answered_well: bool = False


class References:
    """Sites that fail together share the references' answers."""

    def __init__(self, settings: Settings, asker: Asker) -> None:
        configured(settings.proctor)  # a bad one is an error now, not at the first outage
        self._settings = settings
        self._asker = asker
        self._memories: defaultdict[str, _Memory] = defaultdict(_Memory)

    def testify(self, site: Site, since: float) -> Testimony:
        """Only what they say after `since`, when the site began to fail, counts."""
        chosen = choose(self._asker.conn, self._settings, site)
        for each in chosen:
            with contextlib.suppress(NotAskedError):
                if isinstance(each, Site):
                    well = self._recall(each.url, since, partial(self._ask_peer, each))
                else:
                    well = self._recall(each, since, partial(self._ask_url, each))
                if well:
                    return Testimony.WORKING
        return Testimony.SILENT if chosen else Testimony.NOBODY_TO_ASK

    def _recall(self, url: str, since: float, ask: Callable[[], bool]) -> bool:
        memory = self._memories[url]
        with memory.lock:
            if memory.asked_at < since:
                self._asker.sleep(memory.answered_at + _GAP - time.monotonic())
                asked_at = time.monotonic()
                memory.answered_well = ask()
                memory.asked_at, memory.answered_at = asked_at, time.monotonic()
            return memory.answered_well

    def _ask_peer(self, peer: Site) -> bool:
        return self._asker.ask_site(peer).is_up

    def _ask_url(self, url: str) -> bool:
        # A refusal may come from a firewall or a proxy that lets nothing out.
        status = self._asker.ask_url(url, allow_private=url not in WELL_KNOWN).status
        return status is not None and status < 400
