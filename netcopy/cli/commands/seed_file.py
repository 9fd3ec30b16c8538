"""`netcopy seeds`: list the seeds, and keep them in a file."""

import os
import sys
from typing import BinaryIO

import click

from netcopy.cli.commands.collection import warn_of_scope_conflicts
from netcopy.cli.context import connect, get_settings, home_option
from netcopy.cli.output import Format, counted, echo, echo_err, format_options, print_rows_or
from netcopy.errors import InputError


@click.group(invoke_without_command=True)
@format_options
@home_option
@click.pass_context
def seeds(ctx: click.Context, fmt: Format | None) -> None:
    """List the seeds, or keep them in a file, with collections, curation and watches."""
    if ctx.invoked_subcommand is None:
        rows = connect().execute("SELECT * FROM seeds ORDER BY added_at")
        columns = [column.name for column in rows.description or ()]
        print_rows_or(
            "There is no seed; `netcopy add URL` adds one.", fmt, columns, rows.fetchall()
        )


@seeds.command()
@home_option
def export() -> None:
    """Print them as TOML. Secrets become references to environment variables."""
    from netcopy.seed_file import schema, secrets, state

    file, variables = secrets.conceal(state.read_home(connect(), get_settings()))
    sys.stdout.buffer.write(schema.write(file).encode())
    if variables:
        echo_err(f"To apply it to another home, set {', '.join(variables)}")


@seeds.command()
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Only show the plan.")
@click.option("--prune", is_flag=True, help="Also remove what the file lacks.")
@home_option
def apply(file: BinaryIO, dry_run: bool, prune: bool) -> None:
    """Make this home match a file. It makes no request."""
    from netcopy.seed_file import plan, schema

    conn, settings = connect(), get_settings()
    try:
        wanted = schema.parse(file.read(schema.MAX_BYTES + 1))
        planned = plan.plan(conn, settings, wanted, os.environ)
        if prune and planned and wanted == schema.SeedFile():  # as a failed export leaves it
            raise InputError("it is empty, so --prune would remove every seed and restriction")
        changes = [each for each in planned if prune or each.verb != "remove"]
        if not dry_run:
            plan.apply(conn, settings, changes)
    except InputError as error:
        raise InputError(f"nothing of the file was applied: {error}") from None
    for change in changes:
        echo(f"Would {change}" if dry_run else str(change)[0].upper() + str(change)[1:])
    if not changes:
        echo("Nothing to change")
    if kept := len(planned) - len(changes):
        echo_err(f"Kept {counted(kept, 'item')} that the file lacks; --prune removes such")
    if not dry_run:
        warn_of_scope_conflicts(conn)
