"""Crawls changing sites while bots, commands, the database and the disk, a small tmpfs, fail."""

import argparse
import contextlib
import errno
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import psycopg
from changing_web import ChangingWeb, Hit
from commands import SITE, Commands
from harness import NETCOPY, clean_environment, differing_top_tens, indexed_pages, report
from homes import Home

from netcopy import db, settings
from netcopy.db.cluster import Cluster
from netcopy.errors import NetcopyError
from netcopy.store import Store
from netcopy.store.versions import read_version

ADDRESSES = [f"127.{network}.0.{host}" for network in (71, 72) for host in (1, 2, 3)]
BOTS = (
    "crawler",
    "crawler",
    "indexer",
    "indexer",
    "embedder",
    "compressor",
    "archiver",
    "proctor",
    "tracker",
)
HOST_GAP, NETWORK_GAP, LEASE = 0.1, 0.02, 2
# Everything happens often: revisits, packs, sealed chains, checks. And no bot spares the disk.
SETTINGS = f"""
    crawler = {{ delay = {HOST_GAP}, network_gap = {NETWORK_GAP}, lease = {LEASE} }}
    revisit = {{ policy = "uniform", interval = 2, shortest = 1 }}
    compressor = {{ section_bytes = 20_000, pack_bytes = 50_000 }}
    archiver = {{ max_chain = 4 }}
    proctor = {{ interval = 3 }}
    store = {{ min_free_bytes = 0 }}
    tracker = {{ port = 0 }}
    database = {{ autostart = false }}
"""


class Services:
    """Keeps the bots and the database running, as systemd would."""

    def __init__(self, home: Path, log: Path) -> None:
        self.settings = settings.load(home, clean_environment())
        self.cluster = Cluster(self.settings)
        self.bots: dict[int, subprocess.Popen[bytes]] = {}
        self.stalled: dict[subprocess.Popen[bytes], float] = {}
        self._log = log

    def revive(self) -> None:
        with contextlib.suppress(NetcopyError):  # not on a full disk
            self.cluster.start()
        for bot, until in list(self.stalled.items()):
            if until < time.monotonic():
                bot.send_signal(signal.SIGCONT)
                del self.stalled[bot]
        for place, name in enumerate(BOTS):
            if place not in self.bots or self.bots[place].poll() is not None:
                with self._log.open("ab") as log:
                    self.bots[place] = subprocess.Popen(
                        [*NETCOPY, name, "--home", self.settings.home],
                        env=clean_environment(),
                        stderr=log,
                    )

    def stop_bots(self) -> None:
        for bot in self.bots.values():
            bot.send_signal(signal.SIGCONT)
            bot.terminate()
        for bot in self.bots.values():
            bot.wait()


class FaultInjector:
    def __init__(self, services: Services, commands: Commands, web: ChangingWeb, seed: int) -> None:
        self.services = services
        self._commands = commands
        self.recorded: set[tuple[int, bytes]] = set()  # every version that was ever seen committed
        self.done: Counter[str] = Counter()
        self._web = web
        self._random = random.Random(seed)

    def run(self, on_bots: int) -> None:
        faults = self._random.choices([self.kill, self.stall], k=on_bots)
        for rare in (self.restart_database, self.crash_database, self.cut, self.fill_disk):
            faults += [rare] * max(on_bots // 20, 1)
        faults += [self.command] * max(on_bots // 5, 1)
        self._random.shuffle(faults)
        while not self.recorded:
            self.go_on_for(0.2)
        for fault in faults:
            fault()
            self.done[fault.__name__.replace("_", " ")] += 1
            self.go_on_for(self._random.uniform(0.2, 1.2))

    def go_on_for(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.services.revive()
            self._commands.reap()
            self._web.change()
            with self._connected() as conn:
                query = "SELECT id, digest FROM version WHERE digest IS NOT NULL AND url !~ %s"
                self.recorded.update(conn.execute(query, (SITE,)) if conn else ())
            time.sleep(0.1)

    def kill(self) -> None:
        self._any_bot().kill()

    def stall(self) -> None:
        (bot := self._any_bot()).send_signal(signal.SIGSTOP)
        self.services.stalled[bot] = time.monotonic() + self._random.uniform(0.1, 2 * LEASE)

    def command(self) -> None:
        while not self._commands.start_one():
            self.go_on_for(0.1)

    def restart_database(self) -> None:
        self._signal_database(signal.SIGINT)

    def crash_database(self) -> None:
        self._signal_database(signal.SIGQUIT)

    def cut(self) -> None:
        with self._connected() as conn:
            conn and conn.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )

    def fill_disk(self) -> None:
        ballast = self.services.settings.home / "ballast"
        with ballast.open("wb", buffering=0) as file:
            for _ in range(4):  # what the bots free is taken too
                try:
                    while file.write(bytes(1 << 20)):
                        pass
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                self.go_on_for(0.5)
        ballast.unlink()

    def _any_bot(self) -> subprocess.Popen[bytes]:
        """One that is at work, since killing one that is still starting would prove little."""
        while True:
            with self._connected() as conn:
                working = {row.pid for row in conn.execute("TABLE running_bot")} if conn else ()
                bots = [bot for bot in self.services.bots.values() if bot.pid in working]
                if bots := [bot for bot in bots if bot.poll() is None]:
                    return self._random.choice(bots)
            self.go_on_for(0.1)

    def _signal_database(self, how: signal.Signals) -> None:
        for bot in self.services.stalled:  # a shutdown waits for each client's socket
            bot.send_signal(signal.SIGCONT)
        self.services.cluster.start()
        pid_file = self.services.cluster.data / "postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), how)
        time.sleep(0.2)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[db.Connection | None]:
        conn = None
        with contextlib.suppress(psycopg.OperationalError):
            conn = db.connect(self.services.settings, start=False)
        with contextlib.suppress(psycopg.OperationalError), conn or contextlib.nullcontext():
            yield conn


def versions_not_returned(conn: db.Connection, injector: FaultInjector, web: ChangingWeb) -> int:
    store, wrong = Store(injector.services.settings), 0
    for version_id, digest in injector.recorded:
        try:
            wrong += read_version(conn, store, version_id).body != web.served.get(digest.hex())
        except NetcopyError:
            wrong += 1
    return wrong


def gaps(hits: list[Hit], group_of: Callable[[Hit], str]) -> list[float]:
    times = defaultdict(list)
    for hit in sorted(hits):
        times[group_of(hit)].append(hit.at)
    return [later - earlier for each in times.values() for earlier, later in pairwise(each)]


def settle(home: Home) -> None:
    """With revisits as rare as usual, so that a run can end."""
    (home.folder / "netcopy.toml").write_text(SETTINGS.partition("    revisit")[0])
    home.run("recrawl", "--all")
    home.run("up", "--once")
    home.run("proctor", "--once")


def trial(folder: Path, options: argparse.Namespace) -> bool:
    small, log, seed = folder / "troubled", folder / "bots.log", options.seed
    web = ChangingWeb(ADDRESSES, options.pages, seed)
    with contextlib.ExitStack() as stack:
        small.mkdir()
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=600m,mode=700", "small", small], check=True
        )
        stack.callback(subprocess.run, ["umount", "--lazy", small])
        troubled, calm = (stack.enter_context(Home(each, "")) for each in (small, folder / "calm"))
        troubled.run("add", *web.fronts)
        commands = Commands(troubled, folder, random.Random(seed))
        (small / "netcopy.toml").write_text(SETTINGS)
        injector = FaultInjector(services := Services(small, log), commands, web, seed)
        try:
            injector.run(options.faults)
        finally:
            commands.reap(everything=True)
            services.stop_bots()
        services.cluster.start()
        damaged = bool(troubled.failure_of("check"))
        commands.purge()
        settle(troubled)
        hits = web.hits.copy()

        calm.run("add", *web.fronts, "--delay", "0")
        settle(calm)
        backups, bad_backups = commands.failures_of_backups()
        conn, other = (stack.enter_context(home.connect()) for home in (troubled, calm))
        choose = random.Random(seed)
        queries = [" ".join(choose.sample(web.words[:400], n % 3 + 1)) for n in range(100)]
        by_host = gaps(hits, lambda hit: hit.address)
        by_network = gaps(hits, lambda hit: hit.address.rpartition(".")[0])
        storage = conn.execute("SELECT storage, count(*) FROM versions GROUP BY 1 ORDER BY 1")
        said = commands.log.read_text()
        wrong = {
            "failures of `check`": damaged + bool(troubled.failure_of("check")),
            f"of {backups} backups made meanwhile, not restored whole": bad_backups,
            f"of {len(injector.recorded)} recorded versions, not returned as served": (
                versions_not_returned(conn, injector, web)
            ),
            f"of {len(indexed_pages(other))} pages, unlike the undisturbed run's": len(
                indexed_pages(conn) ^ indexed_pages(other)
            ),
            f"of {len(queries)} top tens, likewise": len(differing_top_tens(conn, other, queries)),
            f"gaps under {HOST_GAP} s on a host (least {min(by_host):.3f})": sum(
                gap < HOST_GAP for gap in by_host
            ),
            f"gaps under {NETWORK_GAP} s on a network (least {min(by_network):.3f})": sum(
                gap < NETWORK_GAP for gap in by_network
            ),
            "outages of sites that were never down": conn.execute("TABLE outages").rowcount,
            "reports of damage by commands": said.count(" is missing") + said.count(" is damaged"),
            "tracebacks": said.count("Traceback") + log.read_text().count("Traceback"),
        }
        print("Faults:", ", ".join(f"{name} {n}" for name, n in sorted(injector.done.items())))
        print("Commands:", ", ".join(f"{n} {ending}" for ending, n in commands.ended.items()))
        print("Versions:", ", ".join(f"{n} {kind or 'deletions'}" for kind, n in storage))
        print("Requests:", len(hits))
    if not (passed := report(wrong)):
        print(log.read_text(), said, file=sys.stderr)
    return passed
