"""`netcopy watch`: list, add and remove watches."""

from itertools import pairwise
from typing import Any, get_args

import click

from netcopy import reports
from netcopy.cli import pidfiles
from netcopy.cli.context import connect, get_settings, home_option
from netcopy.cli.output import Format, echo, echo_err, format_options, print_rows_or
from netcopy.cli.seed_arguments import every_option
from netcopy.cli.url_argument import parse_page_argument
from netcopy.parse.durations import format_duration
from netcopy.watches import manage
from netcopy.watches.manage import Topic, Watch, Wish

_SHOWN = ("id", "watches", "topics", "selector", "every", "notify", "last_event_at")


class _AddsByDefault(click.Group):
    """`watch URL` is `watch add URL`, and `watch` is `watch list`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = next(
            (
                each
                for before, each in pairwise(["", *args])
                if "--home" not in (before, each.partition("=")[0])
                and each not in ("--json", "--csv")
            ),
            None,
        )
        if first is None:
            args = ["list", *args]
        elif first not in ctx.help_option_names and not first.isalpha():  # a word is a command
            args = ["add", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_AddsByDefault)
@home_option
def watch() -> None:
    """Be told when a page changes, a link breaks or a site goes down.

    `netcopy watch URL` adds a watch, and `netcopy watch` lists them.
    """


def _split_topics(_: object, param: click.Parameter, given: tuple[str, ...]) -> list[str]:
    choice = click.Choice(get_args(Topic), case_sensitive=False)
    return [choice(name.strip(), param) for each in given for name in each.split(",")]


@watch.command()
@click.argument("url", required=False)
@click.option("--query", metavar="WORDS", help="Watch for new or changed pages that match this.")
@click.option("--page", "one_page", is_flag=True, help="Watch only this page, though it ends in /.")
@click.option(
    "--notify", multiple=True, metavar="URL", help="Where to send word, as an apprise URL."
)
@click.option(
    "--on",
    "topics",
    multiple=True,
    default=["changes"],
    callback=_split_topics,
    metavar="TOPICS",
    help="Any of changes, outages, logins and links (changes).",
)
@click.option("--selector", metavar="CSS", help="Compare only this part of a page.")
@click.option("--ignore", multiple=True, metavar="REGEX", help="Leave out text that matches.")
@every_option
@home_option
def add(url: str | None, **wish: Any) -> None:
    """Watch a page, a folder or site (whose URL ends in /), or a query.

    What no seed covers becomes a seed.
    """
    conn, settings = connect(), get_settings()
    added, remarks = manage.add(conn, settings, Wish(url and parse_page_argument(url), **wish))
    for remark in remarks:
        echo_err(remark)
    told = f"tells {', '.join(added.notify)}" if added.notify else "tells nobody; see --notify"
    echo(f"Watch {added.id}: {', '.join(added.topics)} of {added.subject}; it {told}")
    echo(f"Its feed is {pidfiles.public_address(settings)}{added.feed}")
    if not reports.is_running(conn, "notifier"):
        echo_err("No notifier is running; `netcopy up` runs all the bots")


@watch.command("list")
@format_options
@home_option
def list_(fmt: Format | None) -> None:
    """List the watches. Notification URLs are masked."""
    found = manage.find(connect())
    columns, rows = (Watch._fields, found) if fmt else (_SHOWN, [_summary(each) for each in found])
    print_rows_or("Nothing is watched; see `netcopy watch add --help`.", fmt, columns, rows)


@watch.command()
@click.argument("watch_id", metavar="ID", type=int)
@home_option
def remove(watch_id: int) -> None:
    """Remove a watch, and what it has yet to send. Its seed stays."""
    echo(f"Removed the watch of {manage.remove(connect(), watch_id).subject}")


def _summary(each: Watch) -> tuple[object, ...]:
    every = each.every and format_duration(each.every.total_seconds())
    topics, notify = ",".join(each.topics), " ".join(each.notify)
    subject = f"{each.kind} {each.url or each.query}"
    return each.id, subject, topics, each.selector, every, notify, each.last_event_at
