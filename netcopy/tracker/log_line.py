"""One request in an access log, whatever the log's format."""

import re
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

# The common format's time, in groups: the date with the hour, minute, second and zone.
TIME = r"(\d\d?/\w{3}/\d{4}:\d\d):([0-5]\d):([0-6]\d) ([+-]\d{4})"
_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([^:]*):\d+")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class LogLine(Struct, gc=False):
    host: str | None
    client: str
    at: float
    method: str
    target: str
    status: int
    referrer: str | None
    agent: str | None  # None if the format has none, and "-" if the request had none
    forwarded_for: str | None  # as nginx's packaged configuration logs it

    @property
    def format(self) -> tuple[bool, bool]:
        """Which optional fields the line lacks."""
        return self.agent is None, self.forwarded_for is None


def method_and_target(request_line: str) -> tuple[str, str]:
    method, _, target = request_line.partition(" ")
    return method, target.rpartition(" HTTP/")[0] or target


def without_port(address: str) -> str:
    found = _WITH_PORT.fullmatch(address)
    return (found[1] or found[2] or "-") if found else address


def timestamp(hour: str, minute: str, second: str, zone: str) -> float | None:
    """Of the groups of `TIME`. None if there is no such time."""
    start = _hour_timestamp(hour, zone)
    return None if start is None else start + 60 * int(minute) + int(second)


@lru_cache(maxsize=1024)
def _hour_timestamp(hour: str, zone: str) -> float | None:
    day, month, rest = hour.split("/")
    try:  # `strptime` would read the month's name in the user's language
        numbered = f"{day} {_MONTHS.index(month.lower()) + 1} {rest} {zone}"
        start = datetime.strptime(numbered, "%d %m %Y:%H %z").timestamp()
    except ValueError:
        return None
    return start if start >= 0 else None
