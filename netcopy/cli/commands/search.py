"""`netcopy search`. Its start-up time is benchmarked, so it imports little."""

import shutil
import sys
import textwrap

import click

from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import Format, echo_err, format_options, print_rows, printable
from netcopy.db import Connection
from netcopy.search import Result, did_you_mean
from netcopy.search import search as run_search

_Count = click.IntRange(0, 1_000_000)


@command
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=_Count, default=10, metavar="N", help="How many results (10).")
@click.option("--skip", type=_Count, default=0, metavar="N", help="Leave out the first N.")
@click.option("--region", metavar="FR/Paris", help="Where the searcher is.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@click.option("--exact", is_flag=True, help="Correct no typo.")
@click.option(
    "--sort", type=click.Choice(["relevance", "date"]), help="With date, the newest come first."
)
@format_options
def search(
    query: tuple[str, ...],
    limit: int,
    skip: int,
    region: str | None,
    explain: bool,
    exact: bool,
    sort: str | None,
    fmt: Format | None,
) -> None:
    """Search the crawled pages.

    A query takes words, prefix*, "a phrase", -without, OR, site:, intitle:, lang:, filetype:,
    in:, since:, before: and after:. Quote the whole query for your shell.
    """
    mistyped = [word for word in query if word.startswith("--") and " " not in word]
    if mistyped and "--" not in sys.argv:
        hint = "To search for it, put the whole query in quotes."
        raise click.NoSuchOption(mistyped[0], f"No such option: {mistyped[0]}. {hint}")
    conn = _connect()
    text = " ".join(query)
    results = run_search(
        conn, f"sort:date {text}" if sort == "date" else text, limit, region, skip, exact
    )
    if results and results[0].corrected:
        echo_err(f"Showing results for: {results[0].corrected}")
        echo_err(f"Search instead for {text}: add --exact")
    elif not fmt and (suggestion := did_you_mean(conn, text)):
        echo_err(f"Did you mean: {suggestion}")
    if results and results[0].weak:
        echo_err("No page matches closely. These are only loosely related.")
    if fmt:
        print_rows(fmt, Result._fields, results)
        return
    for result, selectors in zip(results, _selectors(conn, results, explain), strict=True):
        _print_result(result, explain, selectors)
    if not results:
        empty = not conn.execute("SELECT FROM document LIMIT 1").rowcount
        echo_err("Nothing is indexed yet: run `netcopy up URL`." if empty else "No page matches.")
        if any(word.lower().startswith("in:") for word in text.split()):
            echo_err(
                "`netcopy collection` lists the collections. Put a name with spaces in quotes."
            )


# `-word` belongs to the query.
search.context_settings.update(ignore_unknown_options=True, help_option_names=["--help"])


def _connect() -> Connection:
    if not get_settings().search.replica_urls:
        return connect()
    from netcopy.db.replicas import connect_for_search

    return click.get_current_context().with_resource(connect_for_search(get_settings()))


def _selectors(conn: Connection, results: list[Result], explain: bool) -> list[str]:
    if not explain:
        return [""] * len(results)
    from netcopy.reports.search_results import hits_of

    return [hit.selectors for hit in hits_of(conn, results)]


def _print_result(result: Result, explain: bool, selectors: str) -> None:
    click.echo(click.style(f"{result.rank:2}. {printable(result.title)}", bold=True))
    url = result.url + (f"#{result.anchor}" if result.anchor else "")
    about = [result.filetype.upper()] if result.filetype and result.filetype != "html" else []
    about += [f"{result.published_at:%Y-%m-%d}"] if result.published_at else []
    click.echo("  ".join(["    " + click.style(printable(url), fg="cyan"), *about]))
    width = min(shutil.get_terminal_size().columns, 110)
    wrapper = textwrap.TextWrapper(width, initial_indent="    ", subsequent_indent="    ")
    highlight, reset = ("\x1b[1;33m", "\x1b[0m") if sys.stdout.isatty() else ("", "")
    if snippet := wrapper.fill(printable(result.snippet)):
        print(snippet.replace("⟦", highlight).replace("⟧", reset))
    if result.other_versions:
        print("    Other versions: " + ", ".join(each["version"] for each in result.other_versions))
    if explain:
        parts = sorted(result.explanation.items(), key=lambda part: -part[1])
        terms = (f"{value:.3f} {name.replace('_', ' ')}" for name, value in parts if value)
        print(f"    score {result.score:.3f} = " + " + ".join(terms).replace("+ -", "- "))
    if selectors:
        print(f"    indexed under {printable(selectors)}")
    print()
