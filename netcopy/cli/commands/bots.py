"""The commands that run one bot, such as `netcopy crawler`, and `reindex`."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import click

from netcopy import db
from netcopy.cli import pidfiles, workers
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import counted, echo, echo_err
from netcopy.cli.supervisor import STOPPED
from netcopy.daemon import Bot, Daemon
from netcopy.errors import NetcopyError
from netcopy.settings import Settings
from netcopy.store import Store, verify_store_id

AnyBot = TypeVar("AnyBot", bound=Bot)

_BOTS_THAT_USE_THE_STORE = ("crawler", "indexer", "compressor", "archiver", "notifier")
_EMBEDDER_NICENESS = 19  # pages should be searchable by their words first


def _bot_command(function: Callable[..., Any]) -> click.Command:
    function = click.option("--supervised", is_flag=True, hidden=True)(function)
    once = click.option("--once", is_flag=True, help="Finish all due work, then exit.")
    return command(once(function))


@_bot_command
def crawler(once: bool, supervised: bool) -> None:
    """Run a crawler: fetch and store the pages that are due."""
    from netcopy.crawler.bot import Crawler

    _run_bot(Crawler, once=once, supervised=supervised)
    if once:
        from netcopy import reports

        conn = connect()
        for seed in reports.seeds(conn, get_settings()):
            if seed.trouble:
                echo_err(f"{seed.url}: {seed.trouble}")
        echo_err(f"Nothing more is due: {counted(reports.progress(conn).fetched, 'page')} stored")


@_bot_command
def indexer(once: bool, supervised: bool) -> None:
    """Run an indexer: make stored pages searchable."""
    from netcopy.indexer.bot import Indexer

    _run_bot(Indexer, once=once, supervised=supervised)
    if once:
        echo_err(f"The index is up to date: {_indexed_pages()}")


@_bot_command
def embedder(once: bool, supervised: bool) -> None:
    """Run an embedder: make indexed pages searchable by their meaning."""
    if not supervised:
        connect()  # or a database that it started would inherit the niceness
    os.nice(_EMBEDDER_NICENESS)  # before NumPy starts a thread, since each has its own
    from netcopy.embedder.bot import Embedder
    from netcopy.reports.meaning import describe_meaning

    bot = _run_bot(Embedder, once=once, supervised=supervised)
    if once and not supervised:
        if bot.trouble:
            raise NetcopyError(bot.trouble)
        echo_err(f"Search by meaning: {describe_meaning(connect(), get_settings())}")


@_bot_command
def compressor(once: bool, supervised: bool) -> None:
    """Run a compressor: pack the stored pages of large sites."""
    from netcopy.compressor.bot import Compressor

    bot = _run_bot(Compressor, once=once, supervised=supervised)
    if once:
        _summarize_storage("packed", bot.failures)


@_bot_command
def archiver(once: bool, supervised: bool) -> None:
    """Run an archiver: keep superseded versions as deltas."""
    from netcopy.archiver.bot import Archiver

    bot = _run_bot(Archiver, once=once, supervised=supervised)
    if once:
        _summarize_storage("archived", bot.failures)


@_bot_command
def proctor(once: bool, supervised: bool) -> None:
    """Run a proctor: check that the sites are up. With --once, each is checked once."""
    from netcopy.proctor.bot import Proctor
    from netcopy.reports.sites import watched_sites

    _run_bot(Proctor, once=once, supervised=supervised)
    if once:
        sites = watched_sites(connect())
        found = Counter(site.health or "not checked" for site in sites)
        echo_err(counted(len(sites), "site") + "".join(f", {n:,} {h}" for h, n in found.items()))


@_bot_command
def notifier(once: bool, supervised: bool) -> None:
    """Run a notifier: send word of what the watches have seen."""
    from netcopy.notifier.bot import Notifier
    from netcopy.web.archive_paths import event_link

    settings = get_settings()
    make = partial(
        Notifier, link_to=lambda event: event_link(pidfiles.public_address(settings), event)
    )
    bot = _run_bot(make, once=once, supervised=supervised)
    if once and not supervised:
        waiting = db.fetch_value(connect(), int, "SELECT count(*) FROM failing_delivery")
        echo_err(
            f"Sent {counted(bot.sent, 'message')}"
            + f"; {waiting} will be tried again" * bool(waiting)
        )


@_bot_command
@click.option("--no-server", is_flag=True, help="Count and rate, but serve nothing.")
def tracker(once: bool, supervised: bool, no_server: bool) -> None:
    """Run a tracker: serve /t.js and /t.gif, count visitors and rate pages.

    With --once it serves nothing.
    """
    from netcopy.tracker.bot import Serving, Tracker

    serving: Serving = "no" if once or no_server else "if possible" if supervised else "yes"
    _run_bot(partial(Tracker, serving=serving), once=once, supervised=supervised)
    if once:
        echo_err("Traffic is counted and rated")


@command
def reindex() -> None:
    """Rebuild the index from the store. Search answers meanwhile."""
    from netcopy.indexer import opensearch_feed, rebuild
    from netcopy.indexer.bot import Indexer

    verified_store()
    rebuild.start_with_opensearch(connect(), get_settings())
    _run_bot(Indexer, once=True, supervised=False)
    if (state := opensearch_feed.read_state(connect())).next_index:
        raise NetcopyError(f"{state.trouble}; the next indexer goes on with its new index")
    echo(f"Rebuilt the index: {_indexed_pages()}")


def catch_up_index(conn: db.Connection) -> None:
    """Indexes what a command has changed, unless a crawl is being indexed: that may never end.

    An indexer alone may be what a killed command has left, and about to stop.
    """
    from netcopy import reports

    if reports.is_running(conn, "indexer") and reports.is_running(conn, "crawler"):
        echo_err("The running indexer brings the index up to date as it gets to these pages")
    else:
        click.get_current_context().invoke(indexer, once=True, supervised=False)


def _run_bot(make: Callable[[Settings, Daemon], AnyBot], *, once: bool, supervised: bool) -> AnyBot:
    settings = get_settings()
    daemon = Daemon(once=once, control_fd=sys.stdin.fileno() if supervised else None)
    bot = make(settings, daemon)
    name = f"netcopy {bot.name}"
    with pidfiles.pidfile(settings.home, bot.name), ExitStack() as stack:
        # A supervised bot that is slow to start must not undo a `netcopy down`.
        conn = db.connect(settings, start=not supervised, name=name)
        if bot.name in _BOTS_THAT_USE_THE_STORE:
            verify_store_id(conn, Store(settings))
        if once and not supervised:
            stack.enter_context(workers.scale_up_when_busy(bot.name, settings.home))
        daemon.run(bot, conn, reconnect=lambda: db.connect(settings, start=False, name=name))
    if daemon.stopping and supervised:
        sys.exit(STOPPED)
    if daemon.stopping and once:
        raise NetcopyError(f"stopped with work undone; `netcopy {bot.name} --once` resumes")
    return bot


def _summarize_storage(storage: str, failures: int) -> None:
    query = "SELECT count(*) FROM versions WHERE storage = %s"
    versions = db.fetch_value(connect(), int, query, (storage,))
    echo_err(f"Nothing more is due: {counted(versions, 'version')} {storage}")
    if failures:
        raise NetcopyError("some stored files are damaged; `netcopy check` names them")


def _indexed_pages() -> str:
    pages = db.fetch_value(connect(), int, "SELECT count(*) FROM pages WHERE state = 'indexed'")
    return counted(pages, "page")
