"""`netcopy add`, `remove`, `recrawl` and `traps`: what is crawled, and what is not."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import click

from netcopy.access import restrictions
from netcopy.cli import seed_arguments
from netcopy.cli.commands.bots import catch_up_index
from netcopy.cli.commands.collection import warn_of_scope_conflicts
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import Format, counted, echo, format_options, print_rows_or
from netcopy.cli.url_argument import parse_page_argument, parse_url_argument
from netcopy.crawler.seed import Seed
from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.reports import trap_warnings
from netcopy.watches import manage as watches

_MAX_SEEDS_SHOWN = 20


@command
@seed_arguments.seed_options
def add(sources: Sequence[str], **params: Any) -> None:
    """Add seeds, or change their options.

    The documents in a FOLDER are indexed. A FILE is a list of URLs, a sitemap, a feed or a ROR
    file; - is standard input. Options that are left out stay as they were.
    """
    if not sources:
        raise click.UsageError("Give a URL, a folder or a file of URLs.")
    add_seeds(sources, params, echo)


def add_seeds(
    sources: Sequence[str], params: dict[str, Any], log: Callable[[str], None]
) -> list[Seed]:
    options = seed_arguments.options_from(params)
    by_login = seed_arguments.read_sources(sources)
    secrets, form = seed_arguments.secret_headers(params), seed_arguments.login_form(params)
    conn, added = connect(), []
    for login, seed_urls in by_login.items():
        headers = (secrets or {}) | seed_arguments.basic_auth(login) if login else secrets
        added += manage.add(conn, get_settings(), seed_urls, options, headers, form)
    for seed in added[:_MAX_SEEDS_SHOWN]:
        groups = ", ".join(restrictions.groups_of_seed(conn, seed.id))
        log(f"Added {seed.url}; scope: {seed.scope_in_words}{groups and f'; only for {groups}'}")
    if len(added) > _MAX_SEEDS_SHOWN:
        log(f"Added {len(added):,} seeds in all; `netcopy status --json` lists their scopes")
    warn_of_scope_conflicts(conn)
    return added


@command
@click.argument("url")
@click.option("--purge", is_flag=True, help="Also erase all its stored versions and their assets.")
def remove(url: str, purge: bool) -> None:
    """Stop crawling a seed, folder or page, and take it out of search.

    Unless they are purged, stored copies are kept. `add` brings it back.
    """
    url = parse_page_argument(url)
    conn = connect()
    if purge:
        verified_store()
    removed = manage.remove(conn, get_settings(), url)
    seeds = f" ({counted(len(removed.seeds), 'seed')})" if removed.seeds else ""
    echo(f"Removed {url}{seeds} and took {counted(removed.pages, 'page')} out of search")
    for verb, listed in (("Removed", removed.seeds), ("Kept", removed.spared)):
        for seed in [each for each in listed if each.url != url][:_MAX_SEEDS_SHOWN]:
            echo(f"{verb} the seed {seed.url}")
    for watch in watches.confined_to(conn, removed.page_ids):
        echo(f"Watch {watch.id} has no page left; `netcopy watch remove {watch.id}` ends it")
    if purge:
        echo(f"Erased {counted(manage.purge(conn, get_settings(), removed), 'stored version')}")
        catch_up_index(conn)


@command
@click.argument("url", required=False)
@click.option("--all", "everything", is_flag=True, help="Every page.")
def recrawl(url: str | None, everything: bool) -> None:
    """Make a page, a folder or a whole seed due now."""
    if bool(url) == everything:
        raise click.UsageError("Give either a URL or --all.")
    url = parse_page_argument(url) if url else None
    pages = manage.recrawl(connect(), get_settings(), url)
    echo(f"{counted(pages, 'page')} due now; `netcopy up` fetches what is due")


@command
@click.argument("verdict", type=click.Choice(["mark", "dismiss", "unmark"]), required=False)
@click.argument("site", required=False)
@format_options
def traps(
    verdict: Literal["mark", "dismiss", "unmark"] | None, site: str | None, fmt: Format | None
) -> None:
    """List trap warnings, or record a verdict on a site.

    A site that is marked as a trapper is not crawled, and its pages and votes leave search.
    """
    if verdict is None:
        warnings = trap_warnings.find(connect())
        print_rows_or("No trap warnings.", fmt, trap_warnings.TrapWarning._fields, warnings)
        return
    if site is None:
        raise click.UsageError(f"Name the site to {verdict}.")
    site = parse_url_argument(site)
    name = trappers.set_verdict(connect(), site, verdict)
    echo(f"{name} {trap_warnings.OUTCOMES[verdict]}")
