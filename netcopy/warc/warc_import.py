"""`netcopy import`: adds the captures in web archives to pages' histories, with no request."""

from collections.abc import Callable
from typing import BinaryIO

from netcopy.db import Connection
from netcopy.settings import Settings
from netcopy.warc import extensions
from netcopy.warc.captures import Capture, read_capture, read_state, with_methods
from netcopy.warc.containers import records_of
from netcopy.warc.http_message import UnusableError
from netcopy.warc.record_reader import Record
from netcopy.warc.version_merger import Imported, VersionMerger


class Importer:
    """Give it all the files, then call `finish`: a revisit's original may be in any of them."""

    def __init__(self, conn: Connection, settings: Settings) -> None:
        self._settings = settings.crawler
        self._merger = VersionMerger(conn, settings)
        self._rendering: Record | None = None  # until its response has come

    def read(self, file: BinaryIO, on_damage: Callable[[str], None]) -> None:
        # Headers and chunk sizes come on top of the body.
        max_bytes = 2 * self._settings.max_page_bytes + 256 * 1024
        for record, method in with_methods(records_of(file, max_bytes, on_damage)):
            try:
                self._take(record, method)
            except UnusableError as error:
                self._merger.counts.skipped[str(error)] += 1

    def finish(self) -> Imported:
        return self._merger.finish()

    def _take(self, record: Record, method: str) -> None:
        if record.type == "metadata":
            if described := read_state(record, self._settings):
                self._merger.add_state(*described)
        elif record.fields.get("target-uri", "").startswith(extensions.RENDERING):
            self._rendering = record
        elif isinstance(found := read_capture(record, method, self._settings), Capture):
            rendering, self._rendering = self._rendering, None
            if rendering and rendering.fields.get("concurrent-to") == record.fields.get(
                "record-id"
            ):
                found.rendering = rendering.block
            self._merger.add(found)
        else:
            self._merger.add_state(*found)
