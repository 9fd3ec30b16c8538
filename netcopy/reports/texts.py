"""A version's text, for a process that must outlive any file: a PDF is read in a child."""

import json
import subprocess
import sys
import threading

from netcopy.parse import reader
from netcopy.parse.media import PDF, media_type
from netcopy.parse.page import UnreadableError
from netcopy.reports.history import page_lines
from netcopy.store.versions import Version

_PDF_SECONDS = 30
_readers = threading.Semaphore(2)


def lines_of(version: Version) -> list[str]:
    """Its title, then a line for each block. Raises UnreadableError."""
    if media_type(version.body, version.headers) != PDF:
        return page_lines(reader.read(*version))
    command = [sys.executable, "-P", "-m", __name__]
    try:
        with _readers:
            done = subprocess.run(
                command, input=version.body, capture_output=True, timeout=_PDF_SECONDS, check=True
            )
    except subprocess.SubprocessError:
        raise UnreadableError("the PDF cannot be read") from None
    lines: list[str] = json.loads(done.stdout)
    return lines


if __name__ == "__main__":
    given = Version("http://localhost/", sys.stdin.buffer.read(), [("Content-Type", PDF)])
    print(json.dumps(page_lines(reader.read(*given))))
