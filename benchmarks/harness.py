"""What the ranking benchmarks share: a home of their own, filled by the real `netcopy up`."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from netcopy import db, settings


@contextlib.contextmanager
def crawled(arguments: Sequence[str], kept_home: Path | None = None) -> Iterator[db.Connection]:
    """A connection to a home that `netcopy up --once ARGUMENTS` filled, with default settings.

    A kept home is crawled only the first time, which makes trying a change to `search()` quick.
    """
    environ = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("NETCOPY_") or name == "NETCOPY_DATABASE__PROGRAMS"
    }
    with contextlib.ExitStack() as stack:
        home = kept_home or Path(stack.enter_context(tempfile.TemporaryDirectory()), "home")
        chosen = settings.load(home, environ)
        if not kept_home:
            stack.callback(db.stop_cluster, chosen)
        if not home.exists():
            up = [sys.executable, "-m", "netcopy", "up", "--once", "--delay", "0"]
            subprocess.run([*up, "--home", str(home), *arguments], env=environ, check=True)
        yield stack.enter_context(db.connect(chosen))
