import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import revisits
from netcopy.crawler.revisit import History, change_rate, interval
from netcopy.settings import DAY, HOUR, RevisitSettings

DEFAULTS = RevisitSettings()


def waits(period, visits, history=None, hint=None):
    """The waits between visits to a page that changes like clockwork, and the history after."""
    now, history, chosen = 0.0, history or History(), []
    for _ in range(visits):
        wait = interval(change_rate(history, hint, DEFAULTS), DEFAULTS)
        history = history.after(wait, changed=(now + wait) // period > now // period)
        now += wait
        chosen.append(wait)
    return chosen, history


def test_history_counts_and_fades():
    first = History().after(100, changed=True)
    assert first == History(visits=1, changes=1, watched=100)
    assert first.after(10, changed=False) == History(visits=1.95, changes=0.95, watched=105)


def test_the_hint_is_the_first_guess():
    assert change_rate(History(), DAY, DEFAULTS) == pytest.approx(1 / DAY)
    assert change_rate(History(), None, DEFAULTS) == pytest.approx(1 / (7 * DAY))


def test_the_estimate_counts_changes_missed_between_visits():
    chance, history, estimates = random.Random(1), History(), []
    for _ in range(2000):
        history = history.after(2 * DAY, changed=chance.random() > math.exp(-2))
        estimates.append(change_rate(history, None, DEFAULTS) * DAY)
    # Changes seen over time watched would give 0.43.
    assert sum(estimates) / len(estimates) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("policy", "hours"),
    [
        ("uniform", [18, 18, 18, 18, 18]),
        ("proportional", [6, 18, 126, 540, 672]),
        ("tiered", [36, 18, 36, 72, 144]),
    ],
)
def test_policies(policy, hours):
    settings = RevisitSettings(policy=policy)
    periods = [HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY]
    assert [interval(1 / period, settings) / HOUR for period in periods] == pytest.approx(hours)


@pytest.mark.parametrize("hint", [None, 60, DAY, 3650 * DAY])
def test_a_daily_page_is_visited_about_daily_whatever_its_hint(hint):
    assert set(waits(DAY, 60, hint=hint)[0][-15:]) == {18 * HOUR}


def test_a_page_that_always_changes_is_not_chased():
    assert min(waits(60, 100, hint=60)[0]) == 18 * HOUR


def test_a_page_can_change_its_habits():
    dormant, history = waits(math.inf, 100)
    assert dormant[-1] == 24 * DAY
    assert waits(DAY, 80, history)[0][-1] == 18 * HOUR


@given(
    st.lists(st.tuples(st.floats(-DAY, 3650 * DAY), st.booleans())),
    st.none() | st.floats(0, 3650 * DAY),
    st.sampled_from(["uniform", "proportional", "tiered"]),
    st.floats(0.001, 3650 * DAY),
)
def test_every_wait_is_within_the_limits(visits, hint, policy, knob):
    settings, history = RevisitSettings(policy=policy, interval=knob), History()
    for elapsed, changed in visits:
        history = history.after(elapsed, changed)
    rate = change_rate(history, hint, settings)
    assert 0 < rate < math.inf
    assert settings.shortest <= interval(rate, settings) <= settings.longest


def test_the_simulation_measures_freshness_and_age():
    page = revisits.Page(changes=[6 * DAY, 7 * DAY, math.inf], hint=None, first_fetch=0)
    outcome = revisits.simulate([page], RevisitSettings(policy="uniform", interval=10 * DAY))
    assert outcome.fetches == 24
    assert outcome.freshness == pytest.approx(1 - 4 / 240)
    assert outcome.age == pytest.approx(2 * DAY * 4 / 240)


def test_the_default_policy_is_the_best_on_an_equal_budget():
    outcomes = revisits.compare(revisits.MIXES["general"], 4 * DAY, page_count=100, seed=7)
    assert [o.fetches for o in outcomes] == pytest.approx([outcomes[0].fetches] * 3, rel=0.02)
    assert max(outcomes, key=lambda o: o.freshness).settings.policy == DEFAULTS.policy
    assert min(outcomes, key=lambda o: o.age).settings.policy == DEFAULTS.policy
