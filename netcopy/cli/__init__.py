"""The `netcopy` command. It reads arguments and shows results; the rules live below it."""

import logging
import os
import sys
from importlib import import_module

import click
import psycopg

from netcopy import __version__
from netcopy.cli.context import home_option
from netcopy.cli.output import printable
from netcopy.errors import InputError, NetcopyError

# A command's module is imported when it is run, which keeps `netcopy search` quick to start.
_COMMANDS = {
    "running": ("up", "down"),
    "seeds": ("add", "remove", "recrawl", "traps"),
    "querying": ("search", "sql", "dsn"),
    "inspecting": ("status", "why", "cat", "broken", "copies"),
    "bots": ("crawler", "indexer", "reindex"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                command: click.Command = getattr(import_module(f"{__name__}.{module}"), cmd_name)
                return command
        return None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="netcopy")
@home_option
def netcopy() -> None:
    """A search engine and archive for the part of the web that you care about.

    To begin: netcopy up https://docs.example.org/
    """


class _PrintableFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(record.message)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    logging.getLogger("netcopy").addHandler(handler)
    logging.getLogger("netcopy").setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            netcopy(prog_name="netcopy")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as in `netcopy cat URL | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (NetcopyError, psycopg.OperationalError, OSError) as error:
        for line in f"netcopy: {error}".splitlines():
            print(printable(line), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
