"""Dates as sitemaps, feeds and documents write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

# Wider than `datetime.fromisoformat`: a year or a month alone, no padding, slashes, a named UTC.
_YEAR_FIRST = re.compile(
    r"""(?aix)
    (?P<year>\d{4}) (?: [-/.] (?P<month>\d\d?) (?: [-/.] (?P<day>\d\d?)
      (?: (?:T|\s+) (?P<hour>\d\d?) : (?P<minute>\d\d?) (?: : (?P<second>\d\d?) (?:[.,]\d+)? )? )?
      \s* (?: Z | UTC | GMT )? (?: (?P<sign>[+-]) (?P<hours>\d\d?) :? (?P<minutes>\d\d)? )?
    )? )?
    """
)
_MAX_LENGTH = 100
_IN_WORDS = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d.%m.%Y")
# What programs write for no date: the beginnings of their calendars.
_EPOCHS = ("1601-01-01", "1899-12-30", "1900-01-01", "1904-01-01", "1970-01-01", "1980-01-01")


def parse_date(text: str) -> datetime | None:
    """An ISO 8601, unpadded or RFC 822 date, in UTC, which is assumed when it has no zone."""
    text = text.strip()
    if not 0 < len(text) <= _MAX_LENGTH:
        return None
    for read in (_year_first, datetime.fromisoformat, _rfc_822):
        try:
            moment = read(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            continue
    return None


def parse_publication_date(text: str) -> datetime | None:
    """None also for a date that no document can have. 01/02/2024 is ambiguous, and is not read."""
    moment = parse_date(text)
    for form in () if moment else _IN_WORDS:
        with suppress(ValueError):
            moment = datetime.strptime(text.strip(), form).replace(tzinfo=UTC)
    if moment is None or not 1450 < moment.year <= datetime.now(UTC).year + 1:
        return None
    is_epoch = len(text.strip()) > 4 and f"{moment + timedelta(hours=12):%Y-%m-%d}" in _EPOCHS
    return None if is_epoch or moment > datetime.now(UTC) + timedelta(days=2) else moment


def _year_first(text: str) -> datetime:
    parts = _YEAR_FIRST.fullmatch(text)
    if not parts:
        raise ValueError(text)
    year, month, day = (int(part or 1) for part in parts.group("year", "month", "day"))
    hour, minute, second = (int(part or 0) for part in parts.group("hour", "minute", "second"))
    offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
    local = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    return local + offset if parts["sign"] == "-" else local - offset


def _rfc_822(text: str) -> datetime:
    text = re.sub(r"(?<=\s[+-]\d\d):(?=\d\d\Z)", "", text)  # else a zone of +01:00 is ignored
    return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
