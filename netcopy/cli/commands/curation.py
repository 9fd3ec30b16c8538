"""`netcopy pin`, `synonyms`, `boost` and `queries`: curated results, and what people search for."""

import click

from netcopy.cli.context import command, connect, get_settings, home_option
from netcopy.cli.output import Format, counted, echo, echo_err, format_options, print_rows_or
from netcopy.cli.url_argument import parse_page_argument
from netcopy.curation import boosts, pins, query_log
from netcopy.curation import synonyms as synonym_sets
from netcopy.errors import NetcopyError


@command
@click.argument("query", required=False)
@click.argument("url", required=False)
@click.option("--remove", is_flag=True, help="Unpin that page or, without a URL, all the query's.")
@format_options
def pin(query: str | None, url: str | None, remove: bool, fmt: Format | None) -> None:
    """Put a page first for a query, or list the pins."""
    url = parse_page_argument(url) if url else None
    if query is None and not remove:
        print_rows_or("Nothing is pinned.", fmt, pins.Pin._fields, pins.find(connect()))
    elif query is not None and remove:
        if not (removed := pins.remove(connect(), query, url)):
            raise NetcopyError("there is no such pin; `netcopy pin` lists them")
        echo(f"Removed {counted(removed, 'pin')}")
    elif query is not None and url:
        added = pins.add(connect(), query, url)
        echo(f"Pinned {added.url} to “{added.query}”")
        if not added.in_search:
            echo_err("Warning: that page is not in search now; `netcopy why` tells why")
    else:
        raise click.UsageError("Give a query, in quotes, and a URL.")


@click.group(invoke_without_command=True)
@format_options
@home_option
@click.pass_context
def synonyms(ctx: click.Context, fmt: Format | None) -> None:
    """List, add and remove words that each find the others."""
    if ctx.invoked_subcommand is None:
        rows = [(each if fmt else ", ".join(each),) for each in synonym_sets.find(connect())]
        print_rows_or("There are no synonyms.", fmt, ("synonyms",), rows)


@synonyms.command("add")
@click.argument("phrases", nargs=-1, required=True, metavar="WORD WORD...")
@home_option
def add_synonyms(phrases: tuple[str, ...]) -> None:
    """Make each of these find the others. Put a phrase in quotes."""
    echo(f"Synonyms: {', '.join(synonym_sets.add(connect(), phrases))}")


@synonyms.command("remove")
@click.argument("phrase", metavar="WORD")
@home_option
def remove_synonym(phrase: str) -> None:
    """Take a word or phrase out of its sets of synonyms."""
    if not (sets := synonym_sets.remove(connect(), phrase)):
        raise NetcopyError(f"{phrase!r} is no synonym; `netcopy synonyms` lists them")
    echo(f"Removed it from {counted(sets, 'set')}")


@command
@click.argument("url", required=False)
@click.argument("factor", type=float, required=False)
@click.option("--remove", is_flag=True, help="Remove that URL's boost.")
@format_options
def boost(url: str | None, factor: float | None, remove: bool, fmt: Format | None) -> None:
    """Multiply the scores of the pages at and under a URL, or list such boosts.

    A FACTOR of 2 doubles them, and 0.5 buries them by half.
    """
    if url is None and not remove:
        none = "No path is boosted. `netcopy seeds` shows the boosts of seeds."
        print_rows_or(none, fmt, boosts.Boost._fields, boosts.find(connect()))
    elif url is None or remove == (factor is not None):
        raise click.UsageError("Give a URL, and either a factor or --remove.")
    elif not (done := boosts.set_factor(connect(), parse_page_argument(url), factor)):
        raise NetcopyError("that URL has no boost; `netcopy boost` lists them")
    else:
        echo(f"{'Removed the boost of' if remove else 'Boosted'} {done.url} by {done.factor:g}")


boost.context_settings.update(ignore_unknown_options=True)  # a factor may be negative


@command
@click.option(
    "--kind",
    type=click.Choice(query_log.KINDS),
    default="top",
    help="The commonest (top), those with no or weak results, or those with no click.",
)
@click.option("--days", type=click.IntRange(1, query_log.KEPT_DAYS), default=30, help="(30)")
@click.option("--limit", type=click.IntRange(1, 10**6), default=50, help="How many (50).")
@click.option("--clear", is_flag=True, help="Forget them all.")
@format_options
def queries(kind: query_log.Kind, days: int, limit: int, clear: bool, fmt: Format | None) -> None:
    """Show what people search for, under the setting search.log_queries."""
    if clear:
        query_log.clear(connect())
        echo("Forgot every query")
        return
    is_on = get_settings().search.log_queries
    none = "There is no such query." if is_on else "No query is kept; see search.log_queries."
    found = query_log.find(connect(), kind, days, limit)
    print_rows_or(none, fmt, query_log.QueryCount._fields, found)
