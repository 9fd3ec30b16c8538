"""`netcopy why` and `copies`: what is known about the crawled pages."""

import click

from netcopy import reports
from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import Format, echo, format_options, print_rows, print_rows_or
from netcopy.cli.url_argument import parse_page_argument
from netcopy.reports.duplicates import Copy
from netcopy.reports.why_in_search import Answer


@command
@click.argument("url")
@format_options
def why(url: str, fmt: Format | None) -> None:
    """Tell why a URL is in search, or is not."""
    url = parse_page_argument(url)
    answers = reports.why(connect(), get_settings(), url)
    if fmt:
        print_rows(fmt, Answer._fields, answers)
        return
    for answer in answers:
        echo(f"{answer.url} is {'' if answer.in_search else 'not '}in search ({answer.state}).")
        echo(f"  {answer.reason[0].upper()}{answer.reason[1:]}")


@command
@click.argument("url")
@format_options
def copies(url: str, fmt: Format | None) -> None:
    """List the pages with this one's text, earliest first."""
    url = parse_page_argument(url)
    found = reports.copies(connect(), get_settings(), url)
    print_rows_or("No other page has its text.", fmt, Copy._fields, found)
