"""`netcopy import` and `export`: WARC, WACZ and ARC files."""

import sys
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import click

from netcopy.cli.commands.bots import catch_up_index
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import counted, echo, echo_err, printable
from netcopy.errors import NetcopyError

_MAX_ERRORS_SHOWN = 20


@command
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(allow_dash=True)
)
@click.option("--no-index", is_flag=True, help="Leave the pages for `netcopy indexer`.")
def import_(files: tuple[str, ...], no_index: bool) -> None:
    """Take in WARC, WACZ or ARC files, with their capture dates, and index them.

    It makes no request, and is safe to repeat. - is standard input.
    """
    from netcopy.warc.warc_import import Importer

    verified_store()
    conn = connect()
    importer, errors = Importer(conn, get_settings()), []

    def record_error(name: str, message: str) -> None:
        errors.append(f"{name}: {message}")

    for name in files:
        try:
            with click.open_file(name, "rb") as file:
                importer.read(cast(BinaryIO, file), partial(record_error, name))
        except OSError as error:
            record_error(name, error.strerror or str(error))
    done = importer.finish()
    known = f"; {counted(done.known, 'capture')} said nothing new" if done.known else ""
    echo(f"Imported {_listed(done.versions, done.deletions, done.redirects)}{known}")
    for reason, number in done.skipped.most_common():
        echo(f"Skipped {counted(number, 'record')}: {reason}")
    if no_index:
        echo_err("`netcopy indexer --once` makes them searchable")
    else:
        catch_up_index(conn)
    _raise_if_any("not everything could be read; what was whole is imported", errors)


@command
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def export(file: str) -> None:
    """Write every version of every page as WARC 1.1.

    A name that ends in .gz is gzipped, record by record, and one in .wacz is a WACZ package.
    - is standard output.
    """
    from netcopy.warc import warc_export

    if file != "-":
        done = warc_export.export_file(connect(), get_settings(), Path(file))
    elif sys.stdout.isatty():
        raise click.UsageError("A WARC file is not for a terminal; name a file, or use a pipe.")
    else:
        done = warc_export.export(connect(), get_settings(), sys.stdout.buffer, gzipped=False)
    withheld = f"; left out {done.withheld:,} for noarchive" if done.withheld else ""
    echo_err(f"Exported {_listed(done.versions, done.deletions, done.redirects)}{withheld}")
    _raise_if_any("the export lacks these damaged versions", done.damaged)


def _listed(versions: int, deletions: int, redirects: int) -> str:
    others = {"deletion": deletions, "redirect": redirects}
    *first, last = [counted(versions, "version"), *(counted(n, k) for k, n in others.items() if n)]
    return f"{', '.join(first)} and {last}" if first else last


def _raise_if_any(summary: str, errors: list[str]) -> None:
    if errors:
        lines = [f"  {printable(message)}" for message in errors[:_MAX_ERRORS_SHOWN]]
        if more := len(errors) - len(lines):
            lines.append(f"  and {more:,} more")
        raise NetcopyError("\n".join([summary, *lines]))
