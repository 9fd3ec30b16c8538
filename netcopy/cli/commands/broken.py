"""`netcopy broken`: the link checker."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from netcopy import db
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import Format, counted, echo_err, format_options, print_rows_or
from netcopy.cli.url_argument import parse_page_argument
from netcopy.errors import NetcopyError
from netcopy.parse import urls
from netcopy.reports import broken_links, progress
from netcopy.reports.archive import NotArchivedError
from netcopy.reports.changes import resolve_site


@command
@click.argument("site", required=False)
@click.option("--external", is_flag=True, help="Ask once for each link that leaves the crawl.")
@click.option("--fragments", is_flag=True, help="Find #anchors that a stored page lacks.")
@click.option("--images", is_flag=True, help="Ask once for each image, script and style sheet.")
@click.option("--allow-private", is_flag=True, help="Let --external ask private addresses too.")
@click.option("--unchecked", is_flag=True, help="List what could not be checked instead.")
@format_options
def broken(
    site: str | None, allow_private: bool, unchecked: bool, fmt: Format | None, **checks: bool
) -> None:
    """List the broken links of a site, or of all. Exits 1 if there are any.

    A link is broken after a 404 or a 410, if its host does not exist, or once it has failed for
    three days. Any other failure only means that it could not be checked.
    """
    if allow_private and not checks["external"]:
        raise click.UsageError("--allow-private goes with --external.")
    conn = connect()
    site = None if site is None else _site_name(conn, site)
    if waiting := progress(conn).to_index:
        echo_err(f"Note: {counted(waiting, 'page')} must be indexed before their links count")
    if any(checks.values()):
        _survey(conn, site, checks, allow_private=allow_private)
    dead = broken_links.find(conn, site, "broken", **checks)
    unsure = broken_links.find(conn, site, "unchecked", **checks)
    if_empty = "Every link could be checked." if unchecked else "No broken links."
    print_rows_or(if_empty, fmt, broken_links.BrokenLink._fields, unsure if unchecked else dead)
    if unsure and not unchecked:
        echo_err(f"{counted(len(unsure), 'link')} could not be checked; --unchecked says why")
    sys.exit(1 if dead else 0)


def _site_name(conn: db.Connection, typed: str) -> str:
    try:
        return resolve_site(conn, urls.site(parse_page_argument(typed)))
    except NotArchivedError:
        raise NetcopyError(
            f"{typed} has not been crawled; `netcopy up --once URL` does so"
        ) from None


def _survey(
    conn: db.Connection, site: str | None, checks: dict[str, bool], *, allow_private: bool
) -> None:
    from netcopy.linkcheck.survey import Survey

    verified_store()
    survey = Survey(conn, get_settings(), site, **checks)
    with _progress_bar() as show:
        survey.run(show, allow_private=allow_private)
    if left := survey.assets_elsewhere:
        echo_err(f"Left out {counted(left, 'asset')} on other sites; --external checks those too")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("")
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total
        )
