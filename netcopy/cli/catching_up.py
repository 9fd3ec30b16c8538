"""Brings the index up to date after a command has changed pages."""

import click

from netcopy import reports
from netcopy.cli import bots
from netcopy.cli.output import remark
from netcopy.db import Connection


def catch_up_index(conn: Connection) -> None:
    """Beside a running crawl, an indexer of our own might never run out of work."""
    if reports.is_running(conn, "indexer"):
        remark("The running indexer brings the index up to date as it gets to these pages")
    else:
        click.get_current_context().invoke(bots.indexer, once=True, supervised=False)
