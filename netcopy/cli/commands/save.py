"""`netcopy save`: one page into the archive, now."""

import click

from netcopy.cli import pidfiles
from netcopy.cli.commands.bots import catch_up_index
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import counted, echo, echo_err, printable
from netcopy.cli.url_argument import parse_page_argument
from netcopy.reports.archive import Timeline
from netcopy.store import Store
from netcopy.warc.save_page import save_page
from netcopy.web import archive_paths

_MAX_MISSING_SHOWN = 10


@command
@click.argument("url")
@click.option("--render", is_flag=True, help="Keep the page as its scripts leave it.")
def save(url: str, render: bool) -> None:
    """Fetch one page now, with its styles and images, and print the address of its copy.

    It needs no seed and adds none. The page is searchable, and is not visited again.
    """
    url, settings, conn = parse_page_argument(url), get_settings(), connect()
    verified_store()
    saved = save_page(settings, url, render=render)
    outcome = "Saved" if saved.is_new else "No change in"
    echo_err(f"{outcome} {saved.url}, with {counted(saved.assets, 'asset')}")
    for asset, reason in list(saved.missing.items())[:_MAX_MISSING_SHOWN]:
        echo_err(printable(f"Missing {asset}: {reason}"))
    if len(saved.missing) > _MAX_MISSING_SHOWN:
        echo_err(f"{len(saved.missing):,} are missing in all")
    if saved.is_shell:
        echo_err("It is an empty shell that a script fills in; save it with --render")
    timeline = Timeline(conn, Store(settings), saved.url, as_editor=True)
    catch_up_index(conn)
    if not (settings.web.public_url or pidfiles.web_address(settings.home)):
        echo_err("`netcopy web` or `netcopy up` serves the copy")
    address = pidfiles.public_address(settings)
    echo(address + archive_paths.memento_path(timeline.url, timeline.latest_look()))
