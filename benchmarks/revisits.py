"""Freshness and age under each revisit policy, on equal fetch budgets.

Simulated pages change while the crawler's own scheduling code decides when to look at them. It
learns only what a real revisit shows: whether the page differs from the copy.
"""

import argparse
import math
import random
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

from netcopy.crawler.revisit import History, change_rate, interval
from netcopy.settings import DAY, HOUR, RevisitSettings

SPAN = 240 * DAY
BUDGETS = (2 * DAY, 7 * DAY)  # as many fetches as visiting every page this often
BUDGET_TOLERANCE = 0.005
HINTS = (HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)

# From a page's rank, between 0 and 1, to the mean time between its changes.
Mix = Callable[[float], float]


def spread(median: float, factor: float) -> Mix:
    """Log-normal: two pages in three lie within this factor of the median."""
    return lambda rank: median * factor ** NormalDist().inv_cdf(rank)


def live_or_archived(rank: float) -> float:
    return HOUR if rank < 0.15 else DAY if rank < 0.3 else 14 * DAY if rank < 0.5 else 730 * DAY


MIXES: dict[str, Mix] = {
    "reference": spread(90 * DAY, 5),
    "general": spread(14 * DAY, 12),
    "busy": spread(3 * DAY, 5),
    "news": live_or_archived,
}


@dataclass(frozen=True)
class Page:
    changes: list[float]  # in order, and ending with infinity
    hint: float | None
    first_fetch: float


@dataclass(frozen=True)
class Outcome:
    settings: RevisitSettings
    fetches: int
    freshness: float
    age: float


def make_page(period: float, chance: random.Random) -> Page:
    """One page in five changes its habits on the way; one in three has a hint, often wrong."""
    hint = None
    if chance.random() < 1 / 3:
        nearest = min(HINTS, key=lambda hint: abs(math.log(hint / period)))
        hint = nearest if chance.random() < 0.5 else chance.choice(HINTS)
    switch = chance.uniform(0, SPAN) if chance.random() < 0.2 else SPAN
    later_period = period * chance.choice((0.1, 10))
    changes = [*change_times(0, switch, period, chance)]
    changes += change_times(switch, SPAN, later_period, chance)
    return Page([*changes, math.inf], hint, first_fetch=chance.uniform(0, 7 * DAY))


def change_times(start: float, end: float, period: float, chance: random.Random) -> list[float]:
    """A Poisson process. Beyond one change an hour, a page is as good as always stale."""
    times = []
    while (start := start + chance.expovariate(1 / max(period, HOUR))) < end:
        times.append(start)
    return times


def simulate(pages: list[Page], settings: RevisitSettings) -> Outcome:
    fetches = 0
    watched = stale = age = 0.0
    for page in pages:
        now, history = page.first_fetch, History()
        watched += SPAN - now
        while now < SPAN:
            fetches += 1
            wait = interval(change_rate(history, page.hint, settings), settings)
            next_change = page.changes[bisect_right(page.changes, now)]
            now += wait
            stale_for = max(min(now, SPAN) - next_change, 0)
            stale += stale_for
            age += stale_for**2 / 2  # the integral of an age that grows from zero
            history = history.after(wait, changed=stale_for > 0)
    return Outcome(settings, fetches, freshness=1 - stale / watched, age=age / watched)


def simulate_on_budget(pages: list[Page], policy: str, budget: Outcome) -> Outcome:
    """Turn the `interval` knob, by the secant method on logarithms, until the fetches match."""
    knob, slope = math.log(budget.settings.interval / 3), -0.7
    tried: list[tuple[float, float, Outcome]] = []
    for _ in range(10):
        outcome = simulate(pages, RevisitSettings(policy=policy, interval=math.exp(knob)))
        excess = math.log(outcome.fetches / budget.fetches)
        if abs(excess) < BUDGET_TOLERANCE:
            return outcome
        if tried:
            last_knob, last_excess, _ = tried[-1]
            slope = min((excess - last_excess) / (knob - last_knob), -0.2)
        tried.append((knob, excess, outcome))
        knob -= excess / slope
    # Pages change queues in steps, so some counts cannot be met. Never win by spending more.
    return max((o for _, excess, o in tried if excess < 0), key=lambda o: o.fetches)


def compare(mix: Mix, every: float, page_count: int, seed: int) -> list[Outcome]:
    chance = random.Random(seed)
    pages = [make_page(mix((n + 0.5) / page_count), chance) for n in range(page_count)]
    uniform = simulate(pages, RevisitSettings(policy="uniform", interval=every))
    return [uniform, *(simulate_on_budget(pages, p, uniform) for p in ("proportional", "tiered"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Mix | Budget | Policy | `interval`, hours | Fetches | Freshness | Age, hours |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name, mix in MIXES.items():
        for every in BUDGETS:
            for outcome in compare(mix, every, options.pages, options.seed):
                print(
                    f"| {name} | {every / DAY:.0f} days | {outcome.settings.policy} "
                    f"| {outcome.settings.interval / HOUR:.1f} | {outcome.fetches:,} "
                    f"| {outcome.freshness:.3f} | {outcome.age / HOUR:.1f} |"
                )


if __name__ == "__main__":
    main()
