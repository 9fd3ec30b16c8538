"""Injects faults into bots, commands, the database and the store, then looks for any loss.

Linux only. It runs in a mount namespace of its own. Each process is capped in memory, and each part
in time. Exits 1 unless every finding is as it should be.
"""

import argparse
import os
import resource
import signal
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import damage
import growth
import interruptions

import bots

PARTS = {
    "bots": bots.trial,
    "interruptions": interruptions.trial,
    "migration": interruptions.migration,
    "damage": damage.trial,
    "growth": growth.trial,
}
_MAX_BYTES = 3 << 30
_MAX_SECONDS = 1800  # and three more for each fault of a bot


def _give_up(*_: object) -> None:
    raise SystemExit("the part took too long")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/faults", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or all")
    parser.add_argument("--faults", type=int, default=200, help="kills and stalls of bots")
    parser.add_argument("--pages", type=int, default=240, help="that the bots crawl")
    parser.add_argument("--rounds", type=int, default=10, help="of each interruption and damage")
    parser.add_argument("--grow", nargs="+", choices=growth.KINDS, default=growth.KINDS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not options.unshared:
        as_user = ["--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", "--mount", *as_user, *sys.orig_argv, "--unshared"])

    resource.setrlimit(resource.RLIMIT_DATA, (_MAX_BYTES, _MAX_BYTES))
    signal.signal(signal.SIGALRM, _give_up)
    passed = True
    for name in options.parts or PARTS:
        print(f"\n{name}", flush=True)
        signal.alarm(_MAX_SECONDS + 3 * options.faults)
        with tempfile.TemporaryDirectory() as folder:
            passed &= PARTS[name](Path(folder), options)
    sys.exit(not passed)


main()
