"""Breaks links, fragments and images on copies of real sites, and has `netcopy broken` find them.

All else that it reports is verified with urllib and html.parser. With --lychee, that program checks
the same pages, and no other host. Exits 1 if a fault is missed or a report is false.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urldefrag
from urllib.request import urlopen

import realweb
from harness import NETCOPY, clean_environment, report

from netcopy import db, settings

# Each ends where a mark will spoil a link, a fragment or an asset.
_FAULTS = (
    re.compile(r'<a [^>]*href="[\w./-]+(?=\.html")'),
    re.compile(r'<a [^>]*href="[\w./-]*#[\w.-]+(?=")'),
    re.compile(r'<(?:img|script|link) [^>]*(?:src|href)="[\w./-]+(?=\.(?:png|svg|js|css)")'),
)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def _spoil(folder: Path, marks: list[str], chance: random.Random) -> None:
    """One mark on each of some pages to which others link."""
    texts = {path: path.read_text() for path in sorted(folder.rglob("*.html")) if path.is_file()}
    linked = {
        (path.parent / name).resolve()
        for path, text in texts.items()
        for name in set(re.findall(r'<a [^>]*href="([\w./-]+\.html)', text))
    }
    pages = [path for path in texts if path in linked]
    chance.shuffle(pages)
    for mark, fault in zip(marks, itertools.cycle(_FAULTS)):
        while not (places := list(fault.finditer(text := _COMMENT.sub("", texts[pages[-1]])))):
            pages.pop()
        end = chance.choice(places).end()
        pages.pop().write_text(text[:end] + mark + text[end:])


@cache
def _anchors(url: str) -> set[str] | None:
    """None if the URL is missing."""
    found: set[str] = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.update(
        value for name, value in attributes if name == "id" or (tag, name) == ("a", "name")
    )
    try:
        with urlopen(url) as response:
            parser.feed(response.read().decode(errors="replace"))
    except HTTPError as error:
        return None if error.code == 404 else found
    return found


def _is_broken(target: str) -> bool:
    url, fragment = urldefrag(target)
    return (anchors := _anchors(url)) is None or bool(fragment and fragment not in anchors)


def _timed(name: str, *line: object) -> str:
    environ, started = clean_environment() | {"NETCOPY_EMBEDDER__MODEL": "none"}, time.monotonic()
    done = subprocess.run(list(map(str, line)), env=environ, stdout=subprocess.PIPE, text=True)
    print(f"{time.monotonic() - started:6.1f} s  {name}", flush=True)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", default=("postgres", "python"))
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lychee", metavar="PROGRAM")
    options = parser.parse_args()
    marks, chance = [f"-spoilt{n}x" for n in range(options.faults)], random.Random(options.seed)
    with tempfile.TemporaryDirectory() as name:
        scratch, roots, seeds = Path(name).resolve(), {}, []
        scratch.chmod(0o755)
        for number, site in enumerate(options.sites):
            address = realweb.address_of(site)
            roots[address] = shutil.copytree(realweb.folder_of(site), scratch / site, symlinks=True)
            _spoil(roots[address], marks[number :: len(options.sites)], chance)
            seeds.append(f"http://{address}:{realweb.PORT}/{realweb.SITES[site].first_page}")
        chosen = settings.load(scratch / "home", clean_environment())
        netcopy = (*NETCOPY, "--home", chosen.home)
        try:
            with realweb.nginx(roots), db.connect(chosen) as conn:
                _timed("crawl, index and pack", *netcopy, "up", "--once", "--delay", 0, *seeds)
                checks = ("broken", "--fragments", "--images", "--json")
                listed = _timed("netcopy broken", *netcopy, *checks)
                targets = {row["target"] for row in json.loads(listed)}
                false = sorted(target for target in targets if not _is_broken(target))
                query = "SELECT url FROM pages WHERE filetype = 'html'"
                pages = [row.url for row in conn.execute(query)]
                print(f"{len(pages):,} pages; {len(targets):,} targets reported", *false, sep="\n")
                if options.lychee:
                    flags = ("--include", r"^http://127\.", "--include-fragments", "-f", "json")
                    theirs = _timed("lychee", options.lychee, "--no-progress", *flags, *pages)
                    print(f"lychee found {sum(mark in theirs for mark in marks)} of {len(marks)}")
        finally:
            db.stop_cluster(chosen)
    missed = [mark for mark in marks if mark not in listed]
    sys.exit(not report({"faults missed": len(missed), "false reports": len(false)}))


if __name__ == "__main__":
    main()
