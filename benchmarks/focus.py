"""How much of a crawl is on its subject: breadth-first, soft focus, hard focus and `live`.

Every crawl starts at the front page of one of realweb.py's sites. A subject's folder is the answer
key: it picks the examples and marks the server's log, and netcopy is told neither it nor the
examples' URLs.
"""

import argparse
import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import unquote

from harness import NETCOPY, clean_environment
from realweb import folder_of

COUNTED = 300
ON_TOPIC_EXAMPLES = 20
OTHER_EXAMPLES = 60
CRAWLS = ("breadth-first", "soft", "hard", "topical")


class Subject(NamedTuple):
    site: str
    folder: str
    query: str
    is_check: bool = False  # not looked at until the design was settled


SUBJECTS = (
    Subject("linux", "userspace-api/media", "video capture and digital TV API"),
    Subject("java", "javax/swing", "Swing GUI components"),
    Subject("java", "java/util", "collections and concurrency utilities"),
    Subject("java", "java/awt", "AWT windows, graphics and images", is_check=True),
    Subject("linux", "admin-guide", "kernel administration guide for users", is_check=True),
    Subject("django", "releases", "release notes", is_check=True),
)


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_request(self, code: object = "-", size: object = "-") -> None:
        if code == 200 and self.path.endswith(".html"):
            self.server.pages.append(unquote(self.path))

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def served(root: Path) -> Iterator[tuple[str, list[str]]]:
    """The front page's URL, and the pages that were served, in order."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=root)) as server:
        server.pages = []
        server.handle_error = lambda *_: None  # the crawler hangs up on what it does not want
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/index.html", server.pages
        server.shutdown()


def pick_examples(root: Path, subject: Subject, taxonomy: Path, draw: int) -> set[str]:
    """Copies random pages into two categories, under names that tell nothing."""
    paths = sorted(f"/{file.relative_to(root)}" for file in root.rglob("*.html"))
    chance, chosen = random.Random(draw), set()
    for category, count in (("subject", ON_TOPIC_EXAMPLES), ("other", OTHER_EXAMPLES)):
        (taxonomy / category).mkdir(parents=True)
        fitting = [p for p in paths if is_on_topic(p, subject) == (category == "subject")]
        for number, path in enumerate(chance.sample(fitting, count)):
            shutil.copy(root / path[1:], taxonomy / category / f"{number}.html")
            chosen.add(path)
    return chosen


def is_on_topic(path: str, subject: Subject) -> bool:
    return f"/{subject.folder}/" in path


def measure(root: Path, subject: Subject, crawl: str, draw: int) -> tuple[int, int]:
    """The on-topic pages among those counted, and how many were counted."""
    environ = clean_environment()
    with tempfile.TemporaryDirectory() as scratch, served(root) as (start, log):
        Path(scratch).chmod(0o755)
        taxonomy = Path(scratch, "examples")
        examples = pick_examples(root, subject, taxonomy, draw)

        def netcopy(*arguments: object) -> None:
            command = [*NETCOPY, "--home", f"{scratch}/home"]
            done = subprocess.run(
                [*command, *map(str, arguments)], env=environ, capture_output=True, text=True
            )
            if done.returncode:
                sys.exit(done.stderr)

        budget = ("--delay", 0, "--max-pages", COUNTED + len(examples))
        try:
            if crawl == "topical":
                netcopy("live", subject.query, "--from", start, *budget, "--max-seconds", 3600)
            elif crawl == "breadth-first":
                netcopy("add", start, *budget)
            else:
                netcopy("focus", "train", "bench", taxonomy)
                netcopy("add", start, *budget, "--focus", "bench:subject", f"--{crawl}")
            netcopy("crawler", "--once")
        finally:
            netcopy("down")
        counted = [path for path in dict.fromkeys(log) if path not in examples][:COUNTED]
        return sum(is_on_topic(path, subject) for path in counted), len(counted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--crawl", action="append", choices=CRAWLS, help="only these crawls")
    parser.add_argument("--checks", action="store_true", help="run the further subjects instead")
    parser.add_argument("--draw", type=int, default=0, help="seeds the choice of examples")
    given = parser.parse_args()
    crawls = given.crawl or CRAWLS
    shares: dict[str, list[float]] = {crawl: [] for crawl in crawls}

    print(f"On-topic share of the first {COUNTED} pages, examples left out")
    print(f"{'':28}" + "".join(f"{crawl:>16}" for crawl in crawls))
    for subject in SUBJECTS:
        if subject.is_check == given.checks:
            print(f"{subject.site + ' ' + subject.folder:28}", end="", flush=True)
            for crawl in crawls:
                good, counted = measure(folder_of(subject.site), subject, crawl, given.draw)
                shares[crawl].append(good / counted)
                short = f" of {counted}" if counted < COUNTED else ""
                print(f"{good / counted:.1%}{short}".rjust(16), end="", flush=True)
            print()
    print(f"{'mean':28}" + "".join(f"{mean(shares[crawl]):16.1%}" for crawl in crawls))
    if baseline := mean(shares.get("breadth-first", [0])):
        ratios = (f"{mean(shares[crawl]) / baseline:15.1f}×" for crawl in crawls)
        print(f"{'against breadth-first':28}" + "".join(ratios))


if __name__ == "__main__":
    main()
