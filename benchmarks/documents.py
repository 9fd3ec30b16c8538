"""Indexes a folder twice, and reports what became of its files, the time and the memory.

Exits 1 if a file has neither a place in the index nor a reason, a process passes 500 MB, or the
second run takes more than a twentieth of the first.
"""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from harness import NETCOPY, clean_environment, report

from netcopy import db, settings

_MAX_MB = 500
_MAX_SECOND_RUN = 1 / 20


def _up(home: Path, folder: Path, database: psutil.Process) -> tuple[float, Counter[str]]:
    """Seconds, and each kind of process's peak resident megabytes."""
    started, peaks = time.monotonic(), Counter[str]()
    up = psutil.Popen([*NETCOPY, "up", "--once", "--home", home, folder], env=clean_environment())
    while True:
        for process in [up, *up.children(recursive=True), *database.children()]:
            with contextlib.suppress(psutil.Error, OSError, TypeError, IndexError):
                module = re.search(r" -m netcopy\W([\w.]+)", " ".join(process.cmdline()))
                name = module[1].rpartition(".")[2] if module else process.name()
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks[name] = max(
                    peaks[name], int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1.024e-3
                )
        with contextlib.suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            if up.wait(0.2):
                raise SystemExit("`netcopy up` failed")
            return time.monotonic() - started, peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        chosen = settings.load(Path(scratch, "home"), clean_environment())
        stack.callback(db.stop_cluster, chosen)
        conn = stack.enter_context(db.connect(chosen))
        database = psutil.Process(conn.info.backend_pid).parent()
        (first, peaks), (second, _) = (_up(chosen.home, folder, database) for _ in range(2))
        pages = conn.execute("SELECT filetype, state, reason FROM pages").fetchall()
    kinds = Counter((page.filetype or "other", page.state) for page in pages)
    print("Files:", ", ".join(f"{n} {kind} {state}" for (kind, state), n in sorted(kinds.items())))
    remarks = (re.sub(r"file:\S+|\d+", "…", page.reason) for page in pages if page.reason)
    for reason, count in Counter(remarks).most_common(15):
        print(f"{count:5}  {reason[:150]}")
    print("Peak MB:", ", ".join(f"{name} {mb:.0f}" for name, mb in peaks.most_common()))
    print(f"The first run took {first:.0f} s and the second {second:.1f} s: 1/{first / second:.0f}")
    files = sum(not file.is_dir() and "/." not in str(file) for file in folder.rglob("*"))
    explained = sum(page.state == "indexed" or bool(page.reason) for page in pages)
    wrong = {
        f"of {files} files, neither indexed nor explained": files - explained,
        f"kinds of process over {_MAX_MB} MB": sum(mb > _MAX_MB for mb in peaks.values()),
        "second runs that are too slow": second > _MAX_SECOND_RUN * first,
    }
    sys.exit(not report(wrong))


main()
