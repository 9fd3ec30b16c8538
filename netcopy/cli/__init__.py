"""The `netcopy` command. It reads arguments and shows results, and holds no rules."""

import atexit
import difflib
import gc
import keyword
import logging
import sys
from importlib import import_module
from typing import Any

import click
import psycopg

from netcopy import __version__, supervision
from netcopy.cli.context import home_option
from netcopy.cli.output import echo_err, printable
from netcopy.errors import InputError, NetcopyError

# In the order of --help. Each is imported only when it runs, so `netcopy search` starts quickly.
_COMMANDS = """
    up down web mcp add remove recrawl seeds collection traps focus live search read sql dsn status
    why broken copies pin synonyms boost queries watch history cat diff save import export systemd
    database uptime traffic tracker check backup restore recover crawler indexer embedder compressor
    archiver proctor notifier reindex
""".split()  # noqa: SIM905
# A command lives in the module of `commands` that has its name, or else in one of these.
_SHARED_MODULES = {
    "up": ("down",),
    "seeds": ("add", "remove", "recrawl", "traps"),
    "seed_file": ("seeds",),
    "curation": ("pin", "synonyms", "boost", "queries"),
    "focus": ("live",),
    "read": ("mcp",),
    "sql": ("dsn",),
    "status": ("uptime",),
    "pages": ("why", "copies"),
    "history": ("cat", "diff"),
    "warc": ("import", "export"),
    "systemd": ("database",),
    "upkeep": ("check", "backup", "restore", "recover"),
    "bots": (
        "crawler",
        "indexer",
        "embedder",
        "compressor",
        "archiver",
        "proctor",
        "notifier",
        "tracker",
        "reindex",
    ),
}
_MODULE_OF = {name: module for module, names in _SHARED_MODULES.items() for name in names}
# Errors that the operator can fix. Anything else is a bug, and keeps its traceback.
_USER_ERRORS = (
    NetcopyError,
    OSError,
    psycopg.OperationalError,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module = import_module(f"{__name__}.commands.{_MODULE_OF.get(cmd_name, cmd_name)}")
            function = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
            command: click.Command = getattr(module, function)
            return command
        close = difflib.get_close_matches(cmd_name, _COMMANDS, n=1)
        if close and not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # so that a full disk is reported like any other failure
        except BrokenPipeError:  # as in `netcopy cat URL | head`; click exits quietly
            raise
        except _USER_ERRORS as error:
            message = f"netcopy: {_error_message(error)}"
            if supervision.logs_to_journal():
                message = supervision.with_priority(message, logging.ERROR)
            for line in message.splitlines():
                echo_err(line)
            ctx.exit(2 if isinstance(error, InputError) else 1)


def _error_message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="netcopy")
@home_option
def netcopy() -> None:
    """A search engine and archive for the part of the web that you care about.

    To begin: netcopy up https://docs.example.org/
    """


class _PrintableFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(record.message)


class _JournalFormatter(_PrintableFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return supervision.with_priority(super().format(record), record.levelno)


def main() -> None:
    # Pages become millions of small objects and hardly any cycles, so collecting often is a waste.
    gc.set_threshold(50_000, 20, 20)
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JournalFormatter() if supervision.logs_to_journal() else _PrintableFormatter()
    )
    logging.getLogger("netcopy").addHandler(handler)
    logging.getLogger("netcopy").setLevel(logging.INFO)
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # it warns as a lost connection unwinds
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python would search them all for cycles before it exits
    netcopy(prog_name="netcopy")
