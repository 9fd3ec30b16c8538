"""`netcopy collection`: the collections, and who may see them."""

import click

from netcopy.access import restrictions
from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import Format, counted, echo, echo_err, format_options, print_rows_or
from netcopy.crawler.seeds import membership
from netcopy.db import Connection
from netcopy.errors import NetcopyError


@command
@click.argument("name", required=False)
@click.option("--groups", multiple=True, metavar="A,B", help="Show its pages only to these groups.")
@click.option("--open", "opens", is_flag=True, help="Show them to everybody again.")
@format_options
def collection(name: str | None, groups: tuple[str, ...], opens: bool, fmt: Format | None) -> None:
    """List the collections, or restrict one to some groups.

    `netcopy add URL --collection NAME` puts a seed in one.
    """
    if not (groups or opens):
        _list(name, fmt)
        return
    if name is None or (groups and opens):
        raise click.UsageError("Give a collection's name, and either --groups or --open.")
    saved = restrictions.restrict(conn := connect(), name, groups)
    viewers = f"only to operators and to {', '.join(saved.groups)}" if saved.groups else "to all"
    echo(f"{saved.name} ({counted(saved.pages, 'page')}) is shown {viewers}")
    if not saved.seeds:
        echo_err("Warning: no seed is in that collection; `netcopy collection` lists them")
    if saved.groups and not get_settings().web.groups_header:
        echo_err("Warning: nobody is in any group until web.groups_header is set")
    warn_of_scope_conflicts(conn)


def warn_of_scope_conflicts(conn: Connection) -> None:
    for conflict in restrictions.scope_conflicts(conn, get_settings().crawler):
        echo_err(f"Warning: {conflict}")


def _list(name: str | None, fmt: Format | None) -> None:
    conn = connect()
    found = restrictions.find(conn, name and membership.spelled(conn, name))
    if name and not found:
        raise NetcopyError("there is no such collection; `netcopy collection` lists them")
    rows = [
        (each.name, each.groups if fmt else ", ".join(each.groups) or "(all)", *each[2:])
        for each in found
    ]
    none = "There is no collection; `netcopy add URL --collection NAME` makes one."
    print_rows_or(none, fmt, restrictions.Collection._fields, rows)
