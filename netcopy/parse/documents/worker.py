"""The child process that reads documents: `python -m … MAX_MEMORY MAX_SECONDS`.

It limits itself, so that it ends even if its parent has been killed.
"""

import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

from netcopy.parse.documents.isolation import TOO_LARGE
from netcopy.parse.documents.messages import IDENTIFY, Part, Task, receive, send
from netcopy.parse.page import UnreadableError


def _read(task: Task, seconds: int) -> Iterator[Part]:
    """Each library is imported when it is first needed."""
    if task.filetype == IDENTIFY:
        import anydoc

        yield Part(filetype=anydoc.format_from_bytes(task.body) or "")
    elif task.filetype == "pdf":
        from netcopy.parse.documents import pdf

        yield from [pdf.recognize(task, seconds - 1)] if task.ocr_languages else pdf.read(task)
    elif task.filetype == "md":
        from netcopy.parse.documents import markdown

        yield markdown.read(task)
    else:
        from netcopy.parse.documents import office

        yield office.read(task)


def _answer(task: Task, seconds: int) -> Iterator[Part]:
    try:
        yield from _read(task, seconds)
    except UnreadableError as error:
        yield Part(error=str(error))
    except MemoryError:
        yield Part(error=TOO_LARGE)
    except BaseException as error:  # as a panic in Rust is
        yield Part(error=f"the reader failed on it ({type(error).__name__}: {error!s:.200})")


def main(max_memory: int, seconds: int) -> None:
    for limit, value in ((resource.RLIMIT_DATA, max_memory), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (value, value))
    # A service manager signals every process, and that must not be taken for the document's fault.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library may print
    with suppress(EOFError):
        while task := receive(sys.stdin.buffer, Task):
            signal.alarm(seconds)
            for part in _answer(task, seconds):
                signal.alarm(0)
                part.html = part.html if task.with_html else ""
                send(answers, part)
                signal.alarm(seconds)
            signal.alarm(0)
            send(answers, None)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
