"""Runs the long commands beside each other and the bots, and kills some of them."""

import random
import subprocess
import time
from collections import Counter
from pathlib import Path

from homes import Capture, Home, kill, write_warc

SITE = "http://imported.test/"  # which is imported and purged over and over
_AT_ONCE = 2


class Commands:
    def __init__(self, home: Home, folder: Path, choose: random.Random) -> None:
        self.log = folder / "commands.log"
        self.ended: Counter[str] = Counter()
        self._home = home
        self._folder = folder
        self._choose = choose
        self._running: dict[subprocess.Popen[bytes], float] = {}  # with the time to kill it
        captures = (
            Capture(f"{SITE}{n}", hour, f"<title>{n}</title>{hour} {'plum ' * 300}".encode())
            for hour in range(4)
            for n in range(30)
        )
        self._warc = write_warc(folder / "imported.warc", captures)
        home.run("import", self._warc)

    def start_one(self) -> bool:
        if len(self._running) >= _AT_ONCE:
            return False
        command = self._choose.choice(
            [
                ("import", self._warc),
                ("remove", "--purge", SITE),
                ("export", self._folder / "export.warc"),
                ("backup", self._folder / f"backup-{self.ended.total() % 5}.tar"),
                ("restore", self._folder / "backup-0.tar"),  # which must be refused
                ("reindex",),
                ("check",),
            ]
        )
        with self.log.open("ab") as log:
            process = self._home.start(*command, stdout=log, stderr=log)
        self._running[process] = time.monotonic() + self._choose.choice([1, 2, 4, 30, 30])
        return True

    def reap(self, *, everything: bool = False) -> None:
        for process, deadline in list(self._running.items()):
            if everything or process.poll() is not None or deadline < time.monotonic():
                ending = "killed" if kill(process) else "failed" if process.returncode else "done"
                self.ended[ending] += 1
                del self._running[process]

    def purge(self) -> None:
        self._home.run("import", self._warc)
        self._home.run("remove", "--purge", SITE)

    def failures_of_backups(self) -> tuple[int, int]:
        """Of those that were finished: how many there are, and how many do not restore whole."""
        backups, failures = list(self._folder.glob("backup-*")), 0
        for backup in backups:
            with Home(backup.with_name(f"from-{backup.name}"), "") as home:
                failures += bool(home.failure_of("restore", backup) or home.failure_of("check"))
        return len(backups), failures
