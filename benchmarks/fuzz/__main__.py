"""Fuzzes netcopy's parsers with atheris, and its routes with schemathesis.

It needs Linux and `pip install -e '.[fuzz]'`. A target fails if it raises what it does not
document, takes ten seconds for one input, or passes its limit on memory. Exits 1 if any does.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from samples import SAMPLES

_HERE = Path(__file__).parent
_QUICK_RUNS = 3000


def _fuzz_parser(name: str, folder: Path, options: argparse.Namespace) -> list[str]:
    (corpus := folder / name).mkdir(exist_ok=True)
    for number, sample in enumerate(SAMPLES[name]):
        (corpus / f"sample-{number}").write_bytes(sample)
    extent = f"-runs={_QUICK_RUNS}" if options.quick else f"-max_total_time={options.seconds}"
    # cmarkgfm leaks each syntax tree. netcopy restarts the process that runs it, and this cannot.
    memory = 6144 if name == "documents" else 2048
    limits = ("-timeout=10", f"-rss_limit_mb={memory}", "-max_len=8192", "-print_final_stats=1")
    saving = f"-artifact_prefix={folder}/{name}-"
    return ["parsers.py", name, str(corpus), extent, f"-seed={options.seed}", saving, *limits]


def _fuzz(name: str, folder: Path, options: argparse.Namespace) -> bool:
    if name == "routes":
        script, *arguments = ("routes.py", 0 if options.quick else options.seconds, options.seed)
    else:
        script, *arguments = _fuzz_parser(name, folder, options)
    done = subprocess.run(
        [sys.executable, _HERE / script, *map(str, arguments)],
        env=os.environ | {"PYTHONHASHSEED": "0"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    inputs = re.search(r"number_of_executed_units: *(\d+)|^(\d+) requests", done.stdout, re.M)
    passed = bool(inputs) and not done.returncode
    outcome = (
        f"{int(inputs[1] or inputs[2]):,} inputs" if passed else f"FAILED\n{done.stdout[-6000:]}"
    )
    print(f"{name}: {outcome}", flush=True)
    return passed


def main() -> None:
    targets = ["routes", *SAMPLES]
    parser = argparse.ArgumentParser(prog="benchmarks/fuzz", description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"{', '.join(targets)}; or all"
    )
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--quick", action="store_true", help="a fixed, small number of inputs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="keep the corpora and the failing inputs here")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(targets):
        parser.error(f"no such target: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        (folder := options.keep or Path(scratch)).mkdir(exist_ok=True)
        passed = list(
            pool.map(partial(_fuzz, folder=folder, options=options), options.targets or targets)
        )
    sys.exit(not all(passed))


main()
