"""Lengths of time as people type them: `90s`, `15 min`, `1h30m`, `daily`."""

import re

from netcopy.errors import InputError
from netcopy.settings import DAY, HOUR

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": 60.0, "s": 1.0}
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_PART = re.compile(
    r"([0-9]{1,9}(?:\.[0-9]+)?) ?"
    r"(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
)
_LONGEST = 365 * DAY


def parse_duration(text: str) -> float:
    """Seconds, from one to a year's."""
    typed = " ".join(text.lower().split())
    typed = _NAMED.get(typed, typed)
    if not typed or _PART.sub("", typed):
        raise InputError(f"{text!r} is not a time with its unit, such as 30s, 15m, 1h, 2d or 1w")
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in _PART.findall(typed))
    if not 1 <= seconds <= _LONGEST:
        raise InputError(f"{text!r} is not between a second and a year")
    return seconds


def format_duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if seconds % size == 0), "s")
    return f"{seconds / _UNITS[unit]:.12g}{unit}"
