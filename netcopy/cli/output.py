"""Rows as a table, JSON or CSV. Crawled text stays text: no escape codes, no formulas."""

import csv
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

import click

Format = Literal["text", "json", "csv"]

# Control characters, and those that would turn the direction of what follows on the line.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+@-]")
_WIDEST_PADDING = 70


def format_options(function: Callable[..., Any]) -> Callable[..., Any]:
    function = click.option("--csv", "form", flag_value="csv", help="Print CSV.")(function)
    return click.option("--json", "form", flag_value="json", help="Print JSON.")(function)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def say(text: str = "") -> None:
    print(printable(text))


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(value: object) -> None:
    print(json.dumps(_plain(value), indent=2))


def print_rows(form: Format | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if form == "json":
        names = _distinct(columns)
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    elif form == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
    else:
        table = [[printable(_as_text(value)) for value in row] for row in (columns, *rows)]
        widths = [min(max(map(len, cells)), _WIDEST_PADDING) for cells in zip(*table, strict=True)]
        for cells in table:
            print("  ".join(map(str.ljust, cells, widths)).rstrip())


def _distinct(columns: Sequence[str]) -> list[str]:
    """SQL lets columns share a name, which would cost a JSON object all but the last."""
    seen: Counter[str] = Counter()
    names = []
    for name in columns:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def _plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    match value:
        case dict():
            return {key: _plain(each) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each) for each in value]
        case float() | Decimal():
            if not math.isfinite(value):
                return str(value)
            return (
                int(value) if isinstance(value, Decimal) and value == int(value) else float(value)
            )
        case None | int() | str():
            return value
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
    return value.hex() if isinstance(value, bytes) else str(value)


def _as_text(value: Any) -> str:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone().isoformat(" ", "seconds")
    if isinstance(value, Decimal | timedelta):
        return str(value)
    plain = _plain(value)
    return plain if isinstance(plain, str) else "" if plain is None else json.dumps(plain)


def _csv_cell(value: Any) -> str:
    plain = _plain(value)
    if not isinstance(plain, str):
        return "" if plain is None else json.dumps(plain)
    text = "\n".join(map(printable, plain.split("\n")))
    return f"'{text}" if _FORMULA.match(text) else text
