"""Kills each long command at random moments, runs it again, and compares with one left alone."""

import argparse
import random
import subprocess
import tarfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import clean_environment, indexed_pages, report
from homes import MANUAL, Home, fill, kill, manual, write_warc
from warcio import ArchiveIterator

from netcopy.store import pack_format

_FORMAT_1 = "20c8e03"
_PAGES = 300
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


def _released_home(folder: Path) -> Home:
    """Filled by the code of the first release, which comes from this repository's history."""
    (code := folder / "released").mkdir()
    archive = subprocess.check_output(["git", "archive", _FORMAT_1], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x"], input=archive, cwd=code, check=True)
    home = Home(folder / "format-1", _SETTINGS)
    fill(home, _PAGES, cwd=code, env=clean_environment() | {"PYTHONPATH": str(code)})
    return home


def trial(folder: Path, options: argparse.Namespace) -> bool:
    choose, wrong = random.Random(options.seed), Counter[str]()
    (output := folder / "output").mkdir()
    backup, warc = output / "backup.tar", output / "export.warc.gz"

    def interrupt(name: str, source: Home, *command: object, read: Callable = lambda _: 0) -> None:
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
        wrong[f"of {options.rounds} runs of {name}, with {kills} kills, ended otherwise"] = failures

    with Home(folder / "full", _SETTINGS) as full, Home(folder / "empty") as empty:
        fill(full, _PAGES)
        empty.run("status")
        more = write_warc(folder / "more.warc", manual(_PAGES + 50, [0, 6, 7]))
        interrupt("remove --purge", full, "remove", "--purge", f"{MANUAL}a/")
        interrupt("import", full, "import", more)
        interrupt("export", full, "export", warc, read=_exported)
        interrupt("backup", full, "backup", backup, read=_backed_up)
        interrupt("restore", empty, "restore", backup)
        interrupt("reindex", full, "reindex")
        with full.copy_to(folder / "without-database") as lost:
            subprocess.run(["rm", "-r", lost.folder / "postgres"], check=True)
            interrupt("recover", lost, "recover")
    with _released_home(folder) as released:
        interrupt("the migration", released, "sql", "SELECT")
        interrupt("the migration and rebuild", released, "indexer", "--once")
    return report(wrong)
