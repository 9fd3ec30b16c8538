"""`netcopy check`, `backup`, `restore` and `recover`."""

import sys
from pathlib import Path

import click

from netcopy.cli.commands import bots
from netcopy.cli.context import command, connect, get_settings, verified_store
from netcopy.cli.output import Format, counted, echo, echo_err, format_options, print_rows
from netcopy.db import Connection
from netcopy.opensearch.client import OpenSearchError
from netcopy.store import Store
from netcopy.store.store import LOST_AND_FOUND
from netcopy.upkeep import check as integrity
from netcopy.upkeep import labelling, opensearch_check
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.recover import recover_from_store
from netcopy.upkeep.restore import finish_restore, restore_backup


@command
@click.option("--repair", is_flag=True, help="Queue damaged pages, set orphans aside, add labels.")
@click.option("--forget", is_flag=True, help="Give up the damaged versions for good.")
@format_options
def check(repair: bool, forget: bool, fmt: Format | None) -> None:
    """Verify every stored version against its digest. Exits 1 on damage."""
    if repair and forget:
        raise click.UsageError("Use --repair first, and --forget for what a crawl then leaves.")
    conn, store = connect(), verified_store()
    report = integrity.check_integrity(conn, store)
    differing = _compare_opensearch(conn)
    if (findings := [*report.findings, *differing.values()]) or fmt:
        print_rows(fmt, integrity.Finding._fields, findings)
    damaged = len(report.damaged_versions)
    echo_err(
        f"{counted(report.verified, 'version')} verified, {damaged:,} damaged, "
        f"{counted(len(report.orphans), 'orphaned file')}"
    )
    if not repair and (unlabelled := labelling.count_unlabelled(conn, store)):
        echo_err(
            f"`recover` would miss {counted(unlabelled, 'loose file')} without a label; "
            "`netcopy check --repair` adds labels"
        )
    if forget:
        integrity.drop_damaged(conn, report)
        echo_err(f"Gave up {counted(damaged, 'version')}")
    elif repair:
        _repair(conn, store, report)
        if differing:
            opensearch_check.send_again(conn, list(differing))
            echo_err("The next indexer mends OpenSearch's index")
    elif findings:
        echo_err("`netcopy check --repair` mends what it can")
    if repair or forget:
        integrity.rewrite_damaged_chains(conn, store, report)
    elif len(report.orphans) > report.verified or any(p.endswith(".pack") for p in report.orphans):
        echo_err("If the database was lost, run `netcopy recover` first: it takes the orphans in")
    sys.exit(1 if report.has_damage or differing else 0)


def _compare_opensearch(conn: Connection) -> dict[int, integrity.Finding]:
    """If it cannot be asked, that is a finding, and the store is still checked."""
    try:
        return opensearch_check.differing_pages(conn, get_settings().search)
    except OpenSearchError as error:
        return {0: integrity.Finding("index", None, None, str(error))}


def _repair(conn: Connection, store: Store, report: integrity.Report) -> None:
    if queued := integrity.refetch_damaged(conn, report):
        echo_err(f"Queued {counted(queued, 'page')} to be fetched again; `netcopy up` does that")
    if left := len(report.damaged_versions) - queued:
        echo_err(
            f"{counted(left, 'version')} cannot be fetched again. If a crawl does not mend them, "
            "put the files back from a backup, or give them up with --forget"
        )
    if moved := integrity.quarantine_orphans(conn, store, report):
        echo_err(f"Moved {counted(moved, 'file')} to {store.locate(LOST_AND_FOUND)}")
    labelled, refused = labelling.add_labels(conn, store)
    if labelled:
        echo_err(f"Labelled {counted(labelled, 'loose file')}")
    if refused:
        echo_err(f"The store cannot keep a label for {counted(refused, 'loose file')}")


@command
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write the database and the store to one file, also while the bots run."""
    made = create_backup(connect(), verified_store(), file)
    for problem in made.problems:
        echo_err(f"Not saved whole: {problem}")
    if made.file != file:
        echo_err(f"Kept the earlier {file}, which may have good copies; see `netcopy check`")
    echo(f"Wrote {counted(made.versions, 'version')} to {made.file}")
    sys.exit(1 if made.problems else 0)


@command
@click.argument("file", type=click.Path(path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty home from a backup, and build its index."""
    conn = connect()
    restored = restore_backup(conn, verified_store(), file)
    if restored.unused_settings:
        echo_err(f"The backup's settings were not applied; they are in {restored.unused_settings}")
    echo(f"Restored {counted(restored.versions, 'version')}; building the index")
    del click.get_current_context().meta["settings"]  # they may have come with the backup
    bots.catch_up_index(conn)
    finish_restore(conn)


@command
def recover() -> None:
    """After the database is lost: rebuild pages and their history from the store's files."""
    store, conn = verified_store(), connect()
    done = recover_from_store(conn, store)
    echo(f"Recovered {counted(done.versions, 'version')} of {counted(done.pages, 'page')}")
    if done.found_again:
        echo(f"Found the files of {counted(done.found_again, 'version')} that had moved")
    if done.unlabelled:
        echo_err(
            f"Left out {counted(done.unlabelled, 'loose file')} without a record of its URL; "
            "a crawl fetches such pages again"
        )
    for problem in done.problems:
        echo_err(f"Not recovered whole: {problem}")
    if done.still_lost:
        echo_err(
            f"The store has no good copy of {counted(done.still_lost, 'version')} in the database; "
            "see `netcopy check`"
        )
    if done.versions:
        echo_err("Seeds are not in the store; `netcopy add` them again to keep the pages current")
    bots.catch_up_index(conn)
    sys.exit(1 if done.problems or done.still_lost else 0)
