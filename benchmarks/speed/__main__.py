"""Runs netcopy beside its peers, and prints each ratio with the one that it must reach.

It needs Linux, Debian's nginx-light and wget, `pip install -e '.[benchmarks]'`, and a machine that
is doing nothing else. Exits 1 if a ratio is missed.
"""

import argparse
import compileall
import contextlib
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path += map(str, Path(__file__).parents[1:3])

import crawling
import footprint
import growing
import scale
import searching
from back_ends import back_ends, page_costs
from bench import Bench
from indexing import index
from searchers import searchers

import netcopy

PARTS = {
    "crawl": crawling.crawl,
    "up": crawling.up,
    "up-embedder": crawling.up_with_embedder,
    "index": index,
    "searchers": searchers,
    "recrawl": crawling.recrawl,
    "polite": crawling.polite,
    "search": searching.search,
    "latency": searching.latency,
    "footprint": footprint.footprint,
    "start": searching.start,
    "frontier": growing.frontier,
    "memory": growing.memory,
    "scale": scale.scale,
    "page-costs": page_costs,
    "back-ends": partial(back_ends, 50_000),
    "large-back-ends": partial(back_ends, 500_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or all")
    parser.add_argument("--keep", type=Path, help="keep the large homes here, and fill them once")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers are stopped
    compileall.compile_dir(Path(netcopy.__file__).parent, quiet=1)  # as pip did for the peers
    print("| Work | Measured | Ratio | Must be | |\n|---|---|--:|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        bench = Bench(stack, Path(scratch), arguments.keep)
        for name in arguments.parts or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)
                missed |= not row.holds
    sys.exit(missed)


main()
