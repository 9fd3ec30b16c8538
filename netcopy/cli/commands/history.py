"""`netcopy history`, `cat` and `diff`: a page's versions."""

import sys
from bisect import bisect_right

import click

from netcopy.cli import diff_view
from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import Format, echo, echo_err, format_options, print_rows
from netcopy.cli.url_argument import parse_page_argument
from netcopy.parse.text_diff import compare
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports.history import Entry, History

_COLUMNS = ("url", "fetched_at", "digest", "bytes", "change", "storage")


@command
@click.argument("url")
@format_options
def history(url: str, fmt: Format | None) -> None:
    """List a page's versions, earliest first."""
    entries = _load_history(url).entries
    if fmt:
        print_rows(fmt, _COLUMNS, ([getattr(e, name) for name in _COLUMNS] for e in entries))
        return
    rows = (
        (_format_time(e, entries), e.change or "changed", e.bytes, e.storage, (e.digest or "")[:12])
        for e in entries
    )
    print_rows(fmt, ("fetched_at", "change", "bytes", "storage", "digest"), rows)


@command
@click.argument("url")
@click.option("--at", metavar="TIME", help="As it was then: 2024-03-09, or 20240309143000 (UTC).")
def cat(url: str, at: str | None) -> None:
    """Print a page's stored bytes, exactly."""
    moment = None if at is None else parse_timestamp(at)
    page = _load_history(url)
    sys.stdout.buffer.write(page.read(page.at(moment) if moment else page.last_copy).body)


@command
@click.argument("url")
@click.argument("times", nargs=-1, metavar="[TIME [TIME]]")
def diff(url: str, times: tuple[str, ...]) -> None:
    """Show what changed in a page's text.

    With no TIME, between its last two versions; with one, from then to the last.
    """
    if len(times) > 2:
        raise click.UsageError("Give at most two times; one with a space in it needs quotes.")
    moments = [parse_timestamp(time) for time in times]
    page = _load_history(url)
    compared = [*map(page.at, moments), page.last_copy][:2] if moments else page.last_change()
    if compared is None:
        echo_err("It has had only one version.")
        return
    old, new = compared
    runs = compare(page.lines(old), page.lines(new))
    if all(run.kind == "same" for run in runs):
        ending = "." if old.digest == new.digest else "; the bytes differ."
        echo_err(f"The text is the same{ending}")
        return
    echo(f"--- {old.url} {_format_time(old, page.entries)}")
    echo(f"+++ {new.url} {_format_time(new, page.entries)}")
    for line in diff_view.lines(runs, by_words=sys.stdout.isatty()):
        print(line)


def _load_history(url: str) -> History:
    url = parse_page_argument(url)
    return History(connect(), get_settings(), url)


def _format_time(entry: Entry, entries: list[Entry]) -> str:
    """A time that `--at` accepts, with microseconds if a later version shares its second."""
    second = entry.fetched_at.replace(microsecond=999_999)
    after = bisect_right(entries, entry.fetched_at, key=lambda each: each.fetched_at)
    is_shared = after < len(entries) and entries[after].fetched_at <= second
    return entry.fetched_at.astimezone().isoformat("T", "microseconds" if is_shared else "seconds")
