"""Kills each long command at random moments, runs it again, and compares with one left alone."""

import argparse
import random
import subprocess
import tarfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import clean_environment, indexed_pages, report
from homes import MANUAL, Home, fill, kill, manual, write_warc
from warcio import ArchiveIterator

from netcopy.store import pack_format

_FORMAT_1 = "20c8e03"
_PAGES = 300
_BOTS = ("indexer", "indexer", "archiver", "compressor", "notifier")
_SETTINGS = "compressor.section_bytes = 100_000\n"


def _state(home: Home) -> dict[str, object]:
    with home.connect() as conn:
        packs = [path for (path,) in conn.execute("SELECT path FROM pack")]
        records = (
            each for path in packs for each in pack_format.read_index(home.store, path).records
        )
        return {
            "check": home.failure_of("check"),
            "versions": home.versions(),
            "index": indexed_pages(conn),
            "URLs in packs": {record.url for record in records},
            "files to delete": conn.execute("TABLE unwanted_file").rowcount,
            "settings": (home.folder / "netcopy.toml").read_text(),
        }


def _exported(file: Path) -> object:
    with file.open("rb") as stream:
        fields = ("WARC-Target-URI", "WARC-Payload-Digest")
        return [list(map(each.rec_headers.get, fields)) for each in ArchiveIterator(stream)]


def _backed_up(file: Path) -> object:
    with tarfile.open(file) as archive:
        return sorted(archive.getnames())


def _as_released(folder: Path) -> dict[str, object]:
    code = folder / "released"
    return {"cwd": code, "env": clean_environment() | {"PYTHONPATH": str(code)}}


def _released_home(folder: Path) -> Home:
    """Filled by the code of the first release, which comes from this repository's history."""
    (code := folder / "released").mkdir()
    archive = subprocess.check_output(["git", "archive", _FORMAT_1], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x"], input=archive, cwd=code, check=True)
    home = Home(folder / "format-1", _SETTINGS)
    fill(home, _PAGES, **_as_released(folder))
    return home


def _interrupt(
    options: argparse.Namespace,
    output: Path,
    name: str,
    source: Home,
    *command: object,
    read: Callable = lambda _: 0,
) -> dict[str, int]:
    choose, folder = random.Random(f"{options.seed} {name}"), output.parent

    def outcome(home: Home) -> dict[str, object]:
        left = [file.name for file in output.glob(".*")]
        return _state(home) | {"output": read(command[-1]), "unfinished files": left}

    with source.copy_to(folder / "calm") as calm:
        seconds, expected = calm.run(*command), outcome(calm)
    kills = failures = 0
    for _ in range(options.rounds):
        with source.copy_to(folder / "troubled") as home:
            for _ in range(choose.randint(1, 3)):
                process = home.start(*command, stderr=subprocess.DEVNULL)
                time.sleep(choose.uniform(0.1, 1) * seconds)
                if not (killed := kill(process)):
                    break
                kills += 1
            failure = home.failure_of(*command) if killed else process.returncode
            found = outcome(home)
        if failure or found != expected:
            print(name, failure, [key for key in found if found[key] != expected[key]])
            failures += 1
    print(f"{name}: {kills} kills", flush=True)
    return {f"of {options.rounds} runs of {name}, with {kills} kills, ended otherwise": failures}


def trial(folder: Path, options: argparse.Namespace) -> bool:
    (output := folder / "output").mkdir()
    backup, warc = output / "backup.tar", output / "export.warc.gz"
    interrupt, wrong = partial(_interrupt, options, output), {}
    with Home(folder / "full", _SETTINGS) as full, Home(folder / "empty") as empty:
        fill(full, _PAGES)
        empty.run("status")
        more = write_warc(folder / "more.warc", manual(_PAGES + 50, [0, 6, 7]))
        wrong |= interrupt("remove --purge", full, "remove", "--purge", f"{MANUAL}a/")
        wrong |= interrupt("import", full, "import", more)
        wrong |= interrupt("export", full, "export", warc, read=_exported)
        wrong |= interrupt("backup", full, "backup", backup, read=_backed_up)
        wrong |= interrupt("restore", empty, "restore", backup)
        wrong |= interrupt("reindex", full, "reindex")
        with full.copy_to(folder / "without-database") as lost:
            subprocess.run(["rm", "-r", lost.folder / "postgres"], check=True)
            wrong |= interrupt("recover", lost, "recover")
    return report(wrong)


def _beside_bots(folder: Path, released: Home) -> dict[str, int]:
    """A bot of the first release must hold it off, and new ones that start together share it."""
    with released.copy_to(folder / "calm") as calm:
        for bot in _BOTS:
            calm.run(bot, "--once")
        expected = _state(calm)
    with released.copy_to(folder / "troubled") as home:
        home.run("status", **_as_released(folder))
        old = home.start("archiver", **_as_released(folder))
        running = ("status", "--json")
        while b'"archiver"' not in _output_of(home, *running, **_as_released(folder)):
            time.sleep(0.2)
        is_refused = "older netcopy" in (home.failure_of("indexer", "--once") or "")
        old.terminate()
        harmed = old.wait() or home.failure_of("check", **_as_released(folder))
        bots = [home.start(bot, "--once") for bot in _BOTS]
        failed = sum(bot.wait() != 0 for bot in bots)
        for bot in _BOTS:  # one may have ended before another made work for it
            home.run(bot, "--once")
        found = _state(home)
    return {
        "migrations that an old bot did not hold off": not is_refused,
        "old bots or homes that the refusal harmed": bool(harmed),
        f"of {len(_BOTS)} new bots that started together, failed": failed,
        "ways in which their home differs": sum(found[key] != expected[key] for key in found),
    }


def _output_of(home: Home, *command: object, **options: object) -> bytes:
    return home.start(*command, stdout=subprocess.PIPE, **options).communicate()[0]


def migration(folder: Path, options: argparse.Namespace) -> bool:
    interrupt = partial(_interrupt, options, folder / "output")
    with _released_home(folder) as released:
        wrong = interrupt("the migration", released, "sql", "SELECT")
        wrong |= interrupt("the migration and rebuild", released, "indexer", "--once")
        return report(wrong | _beside_bots(folder, released))
