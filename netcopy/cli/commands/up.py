"""`netcopy up` and `down`: start and stop all the bots and the web server."""

import contextlib
import sys
import time
from collections.abc import Sequence
from socket import socket
from typing import Any

import click
import psycopg
from click.core import ParameterSource

from netcopy import db, reports
from netcopy.cli import pidfiles, seed_arguments, workers
from netcopy.cli.commands import web
from netcopy.cli.commands.seeds import add_seeds
from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import counted, echo_err
from netcopy.cli.progress import ProgressLine
from netcopy.cli.supervisor import Child, StopFlag, stop_children, stop_signals
from netcopy.errors import NetcopyError
from netcopy.reports.sites import is_any_down
from netcopy.settings import Settings

_POLL_SECONDS = 0.05
_MAX_TROUBLES_SHOWN = 20
# On a busy machine searches go first, then the crawl, then indexing, then all that can wait.
_NICENESS = {"crawler": 0, "indexer": 5, "compressor": 10, "archiver": 10}
_FOR_SEARCHES = 5


@command
@seed_arguments.seed_options
@click.option(
    "--once", is_flag=True, help="Exit when all that is due is indexed, embedded and stored."
)
@web.port_option
def up(sources: Sequence[str], once: bool, port: int | None, **params: Any) -> None:
    """Add seeds, then run all the bots and the web pages until Ctrl-C.

    Pages become searchable as they arrive. Run it again to resume.
    """
    source_of = click.get_current_context().get_parameter_source
    if not sources and any(source_of(name) is ParameterSource.COMMANDLINE for name in params):
        raise click.UsageError("Options apply to the seeds named with them, so give a URL.")
    if once and port is not None:
        raise click.UsageError("--once serves no pages, so it takes no --port.")
    settings = get_settings()
    listener = None if once else web.listen(port)
    added = {seed.id for seed in add_seeds(sources, params, echo_err)} if sources else set()
    poller = _ProgressPoller(settings, connect())
    if not poller.seeds and once:
        raise NetcopyError("there is no seed to crawl; run `netcopy up URL`")
    if not poller.seeds:
        echo_err("There is no seed yet; `netcopy add URL` adds one while this runs")
    if listener:
        web.announce(listener)
    with pidfiles.pidfile(settings.home, "up"), stop_signals() as stop, ProgressLine() as line:
        finished = _supervise(poller, line, stop, listener)
    if finished:
        _summarize(connect(), settings, added)
    else:
        echo_err("Stopped. `netcopy up` resumes.")
        sys.exit(1 if once else 0)


@command
def down() -> None:
    """Stop this home's bots, then its private database."""
    processes = pidfiles.stop_all(get_settings().home)
    stopped = ["the bots"] * bool(processes) + ["the database"] * db.stop_cluster(get_settings())
    echo_err(f"Stopped {' and '.join(stopped)}" if stopped else "Nothing was running")


class _ProgressPoller:
    """Updates the progress line, and logs when a seed's scope changes or its start page fails."""

    def __init__(self, settings: Settings, conn: db.Connection) -> None:
        self._settings = settings
        self._conn = conn
        self._due_at = 0.0
        self.seeds = {seed.id: seed for seed in reports.seeds(conn, settings)}
        self._reported_trouble: dict[int, str | None] = {}

    def poll(self, line: ProgressLine, *, force: bool = False) -> None:
        started = time.monotonic()
        if started < self._due_at and not force:
            return
        with contextlib.suppress(psycopg.OperationalError):  # the bots report a lost database
            if self._conn.closed:
                self._conn = db.connect(self._settings, start=False)
            line.update(reports.progress(self._conn))
            for seed in reports.seeds(self._conn, self._settings):
                before, self.seeds[seed.id] = self.seeds.get(seed.id, seed), seed
                if seed.scope != before.scope:
                    line.log(f"{seed.url} now has the scope: {seed.scope}")
                if seed.tried and seed.trouble not in (None, self._reported_trouble.get(seed.id)):
                    line.log(f"{seed.url}: {seed.trouble}")
                self._reported_trouble[seed.id] = seed.trouble
        # Polling a huge queue must not slow its crawl.
        self._due_at = started + max(1.0, 30 * (time.monotonic() - started))


def _supervise(
    poller: _ProgressPoller, line: ProgressLine, stop: StopFlag, listener: socket | None
) -> bool:
    """Returns whether the work was finished, rather than stopped. `--once` has no listener."""
    once = listener is None

    def spawn(name: str, **how: Any) -> Child:
        niceness = _NICENESS[name] + _FOR_SEARCHES * (not once) if name in _NICENESS else 0
        return Child(name, get_settings().home, line.log, niceness=niceness, **how)

    few = min(1 + workers.cpu_count() // 4, 4)  # most of the work is the indexers'
    # With --once, each stage finishes when the one before has; all of them work from the start.
    stages = [
        [spawn("crawler") for _ in range(few)],
        [spawn("indexer") for _ in range(workers.max_processes("indexer"))],
        [spawn("tracker", options=["--no-server"] if once else [])],
        [spawn("notifier")],
        [spawn("archiver")],
        [spawn("compressor") for _ in range(few)],
        [spawn("embedder")],
    ]
    # A run that must end needs a proctor only to learn whether a site that was down is back.
    if not once or is_any_down(connect()):
        stages.insert(0, [spawn("proctor")])
    if listener:
        stages.append([spawn("web", listener=listener)])
    children = [child for stage in stages for child in stage]
    try:
        while stages and not stop.is_set:
            for child in stages[0] if once else ():
                child.finish()
            stages = [[c for c in stage if not c.is_done(must_end=once)] for stage in stages]
            stages = [stage for stage in stages if stage]
            poller.poll(line, force=not stages)
            time.sleep(_POLL_SECONDS)
    finally:
        line.stopping()
        stop_children(children)
    return not stages


def _summarize(conn: db.Connection, settings: Settings, added: set[int]) -> None:
    status = reports.status(conn, settings)
    seeds = [seed for seed in status.seeds if seed.id in added or not added]
    if seeds and all(seed.trouble for seed in seeds):
        causes = [f"  {seed.url}: {seed.trouble}" for seed in seeds[:_MAX_TROUBLES_SHOWN]]
        raise NetcopyError("\n".join(["no seed could be fetched", *causes]))
    if settings.embedder.is_on and status.meaning.startswith("off"):
        echo_err(f"Note: search by meaning is {status.meaning}")
    for note in status.notes:
        echo_err(f"Note: {note}")
    indexed = status.pages.pop("indexed", 0)
    others = "".join(f", {number:,} {state}" for state, number in status.pages.items())
    echo_err(f"Done: {counted(indexed, 'page')} indexed{others}. Try: netcopy search WORDS")
