"""Crawls the leased folders on a thread of its own, as `HostWorker` does a host."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

import psycopg
from msgspec.structs import replace

from netcopy import db
from netcopy.crawler.crawl_context import CrawlContext
from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.folders.scan import Stamp, scan
from netcopy.crawler.folders.tree import (
    File,
    NotReadError,
    Tree,
    UnavailableError,
    check_drive,
    mount_depth,
)
from netcopy.crawler.host_worker import Report
from netcopy.crawler.outcomes import Outcomes
from netcopy.crawler.scope import OUT_OF_SCOPE
from netcopy.crawler.seed import Seed
from netcopy.fetch import Response
from netcopy.frontier.leases import Assignment
from netcopy.frontier.tasks import Cause, Refusal, Task
from netcopy.frontier.visits import Copy, Visit
from netcopy.parse import filetypes, media_types, reader, urls
from netcopy.politeness.session import HostSession, LeaseEndedError
from netcopy.store import StoreError, digest

log = logging.getLogger(__name__)

_DELETED = Refusal(Cause.STATUS, "the file is no longer there")
_MAX_SCANNING_SHARE = 0.05  # of the time, however large the folder


@dataclass
class FolderWorker:
    context: CrawlContext
    assignment: Assignment
    session: HostSession
    report: Callable[[Report], None]

    def run(self) -> None:
        try:
            with suppress(LeaseEndedError, psycopg.OperationalError):  # the rest stays due
                for task in self.assignment.tasks:
                    self.session.begin_local_work()
                    result = FetchResult(task)
                    result.visit = replace(self._visit(task), lease_id=self.assignment.id)
                    self.report(result)
        except StoreError as error:
            self.report(error)
        finally:
            self.report(self.session.close())

    def _visit(self, task: Task) -> Visit:
        scope, settings = self.context.scope, self.context.settings
        outcomes = Outcomes(task, scope, settings.revisit)
        if (seed := scope.seed_for(task.url, task.seed_id)) is None or not seed.is_folder:
            return outcomes.refused(OUT_OF_SCOPE)
        if refusal := scope.refusal(task.url, seed, task.depth, task.role):
            return outcomes.refused(refusal)
        tree = Tree(Path(urls.to_path(seed.url)), settings.home)
        try:
            if task.role == "listing":
                return self._scan(seed, tree, outcomes)
            return self._read(task, tree, outcomes)
        except UnavailableError as error:
            visit = outcomes.failed(Refusal(Cause.UNREACHABLE, _printable(error)), None)
            return replace(visit, next_in=settings.crawler.folder_interval)
        except (StoreError, psycopg.OperationalError):
            raise
        except Exception as error:  # a bug of ours must cost one file, not the folder
            log.exception("Could not handle %s", task.url)
            reason = f"netcopy could not handle it ({type(error).__name__}); the log has more"
            return outcomes.failed(Refusal(Cause.FAULT, reason), None)

    def _scan(self, seed: Seed, tree: Tree, outcomes: Outcomes) -> Visit:
        if outcomes.task.url != seed.url:  # the start of a seed that was removed
            return outcomes.refused(OUT_OF_SCOPE)
        settings, started = self.context.settings, time.monotonic()
        with db.connect(settings, start=False, name="netcopy crawler") as conn:
            remark = scan(conn, self.context.scope, seed, tree)
        visit = outcomes.confirmed(_response(seed.url, []), changed=False)
        visit.fields.reason, visit.fields.http_status = remark, None
        wait = (time.monotonic() - started) / _MAX_SCANNING_SHARE
        return replace(visit, next_in=max(settings.crawler.folder_interval, wait))

    def _read(self, task: Task, tree: Tree, outcomes: Outcomes) -> Visit:
        path, known = Path(urls.to_path(task.url)), Stamp.parse(task.etag)
        max_bytes = self.context.settings.crawler.max_page_bytes
        try:
            file = tree.read(path, known.of_file if task.has_good_copy else None, max_bytes)
        except (FileNotFoundError, NotADirectoryError):
            tree.check(had_files=True)
            check_drive(path, known.mount_depth)
            visit = outcomes.missing(_DELETED, 410)
            visit.fields.state, visit.fields.http_status = "gone", None
            return replace(visit, next_in=None)
        except NotReadError as error:
            return outcomes.refused(Refusal(Cause.MEDIA_TYPE, str(error)))
        except OSError as error:
            return outcomes.failed(
                Refusal(Cause.STATUS, f"it cannot be read: {error.strerror}"), None
            )
        if file.size > max_bytes:
            reason = f"it is larger than {max_bytes:,} bytes (crawler.max_page_bytes)"
            return outcomes.failed(Refusal(Cause.SIZE, reason), None)
        visit = self._confirm(task, file, outcomes)
        visit.fields.etag, visit.fields.http_status = (
            str(Stamp(file.stamp, mount_depth(path))),
            None,
        )
        return replace(
            visit, next_in=self.context.settings.revisit.longest
        )  # or when a scan says so

    def _confirm(self, task: Task, file: File, outcomes: Outcomes) -> Visit:
        url, body = task.url, file.body
        if body is None:
            return outcomes.confirmed(_response(url, []), changed=False)
        named = filetypes.by_file_name(filetypes.file_name(url, ()))
        declared = [("Content-Type", named.media_type)] if named in filetypes.TEXTS else []
        kind = media_types.media_type(body, declared, url)
        if refusal := self.context.scope.media_refusal(kind):
            return outcomes.refused(refusal)
        headers = [
            ("Content-Type", kind),
            ("Last-Modified", formatdate(file.modified_at, usegmt=True)),
        ]
        checksum = digest(body)
        visit = outcomes.confirmed(_response(url, headers), changed=checksum.hex() != task.digest)
        if checksum.hex() != task.digest:
            visit.copy = Copy(
                url=url,
                headers=headers,
                media_type=kind,
                noarchive=named in filetypes.TEXTS
                and reader.skim(url, body, headers).directives.noarchive,
                digest=checksum.hex(),
                bytes=len(body),
                path=self.context.store.save(url, body, checksum, headers),
                supersedes=task.version_id,
            )
        return visit


def _response(url: str, headers: list[tuple[str, str]]) -> Response:
    return Response(url, 200, headers, None, address="", latency=0, wire_bytes=0)


def _printable(error: Exception) -> str:
    """A path need not be UTF-8."""
    return str(error).encode(errors="backslashreplace").decode()
