"""Finds the delimiter, header and URL column of a text or CSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from netcopy.parse.url_lists.cells import has_scheme, is_url

_DELIMITERS = "\t,;|"
_SAMPLE_ROWS = 200
# A comment, Excel's note of the delimiter, or Markdown's fence or ruled line.
_IGNORED_LINE = re.compile(r"\s*(?:#(?![,;|\t])|//\s|;\s+[^\s;][^;]*\Z|sep=.\Z|```|[-=|: ]{3,}\Z)")
_URL_HEADING = re.compile(
    r"(?i)\b(?:ur[li]|link|address|loc|location|href|domain|host|seed"
    r"|(?:web|home)?(?:site|page))(?:e?s)?\b"
)
_OTHER_HEADING = re.compile(
    r"(?i)\b(?:image|img|logo|icon|thumbnail|photo|referr?er|parent|e?-?mail|title|name)\b"
)

_PLAIN_VALUE = re.compile(r"[^\W_]+|[\d.:/TZ+-]+")  # a word, a number or a date

_Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str | None = None
    column: int = 0
    width: int = 1
    every_cell: bool = False  # no table after all: URLs with delimiters between them


def url_cells(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The line number and text of each cell that should be a URL, without headers and comments."""
    layout = _find_layout(lines)
    sample = list(islice(_rows(lines, layout.delimiter), _SAMPLE_ROWS))
    header_line, header = _header(sample, layout.column) or (0, [])
    for line, cells in _rows(lines, layout.delimiter):
        if cells == header:
            continue
        if layout.every_cell:
            yield from ((line, cell) for cell in cells if cell)
            continue
        cell = _url_cell(cells, layout)
        is_title = line < header_line and "://" not in cell
        if not is_title:
            yield line, cell


def unused_columns(lines: list[str]) -> list[str]:
    """The headings, or else the numbers, of the columns that hold something but are not read."""
    layout = _find_layout(lines)
    if layout.every_cell:
        return []
    sample = list(islice(_rows(lines, layout.delimiter), _SAMPLE_ROWS))
    header_line, header = _header(sample, layout.column) or (0, [])
    return [
        repr(_cell(header, column)[:40]) if _cell(header, column) else f"number {column + 1}"
        for column in range(min(layout.width, 100))
        if column != layout.column
        and any(_cell(cells, column) for line, cells in sample if line > header_line)
    ]


def _find_layout(lines: list[str]) -> _Layout:
    tables = (_as_table(lines, delimiter) for delimiter in _DELIMITERS)
    return max(filter(None, tables), key=lambda found: found[0], default=(0, _Layout()))[1]


def _as_table(lines: list[str], delimiter: str) -> tuple[tuple[int, ...], _Layout] | None:
    """How well the file reads as a table with this delimiter, and its layout then."""
    rows = list(islice(_rows(lines, delimiter), _SAMPLE_ROWS))
    counts = Counter(
        column for _, cells in rows for column, cell in enumerate(cells[:100]) if is_url(cell)
    )
    if not counts:
        return None
    column = max(counts, key=lambda column: _column_score(rows, column, counts))
    body = [cells for _, cells in rows if is_url(_cell(cells, column))]
    header = _header(rows, column)
    if header and len(header[1]) > 1:
        layout = _Layout(delimiter, column, width=len(header[1]))
    elif _is_headerless_table(body, column, delimiter):
        width = Counter(map(len, body)).most_common(1)[0][0]
        only_urls = all(is_url(cell) for cells in body for cell in cells[:100] if cell)
        layout = _Layout(delimiter, column, width, every_cell=only_urls)
    else:
        return None
    # A delimiter that stands inside a cell divides few rows, or parts a pair of quotes.
    divided = sum(len(cells) > 1 and cells[0].count('"') % 2 == 0 for _, cells in rows)
    return (counts[column], divided, layout.width), layout


def _is_headerless_table(body: list[list[str]], column: int, delimiter: str) -> bool:
    """Whether delimiters divide cells, or belong to URLs such as `/map/@48.85,2.35,12z`."""
    split = [cells for cells in body if len(cells) > 1]
    if not split or delimiter == "\t":
        return bool(split)
    if column > 0:
        return True
    if any(_cannot_be_one_url(cells, delimiter) for cells in split):
        return len(split) > len(body) / 2
    # Each line would also do as one URL, so it takes a pattern that no list shows by chance.
    return len(body) >= 3 and all(
        len(cells) == len(split[0])
        and not re.search("[?@]", cells[0])
        and all(map(_PLAIN_VALUE.fullmatch, cells[1:]))
        for cells in body
    )


def _cannot_be_one_url(cells: list[str], delimiter: str) -> bool:
    address, following = cells[:2]
    return (
        not is_url(delimiter.join(cells))
        or address.endswith(("/", ".html", ".htm", ".php", ".aspx", ".pdf"))
        or not following
        or has_scheme(following)
    )


def _column_score(rows: list[_Row], column: int, counts: Counter[int]) -> tuple[int, ...]:
    header = _header(rows, column)
    heading = _words(_cell(header[1], column)) if header else ""
    with_scheme = sum(has_scheme(_cell(cells, column).strip()) for _, cells in rows)
    return (
        not _OTHER_HEADING.search(heading),
        _URL_HEADING.search(heading) is not None,
        heading.strip().lower() in ("url", "urls"),
        with_scheme > counts[column] / 2,
        counts[column] > counts.most_common(1)[0][1] / 2,
        -column,
    )


def _header(rows: list[_Row], column: int) -> _Row | None:
    """The row of headings above the first URL, if there is one."""
    above = []
    for line, cells in rows:
        if any(map(is_url, cells[:100])):
            break
        if not any("://" in cell for cell in cells):
            above.append((line, cells))
    else:
        return None
    named = [row for row in above if _URL_HEADING.search(_words(_cell(row[1], column)))]
    full = [row for row in above if sum(map(bool, row[1])) > max(1, column)]
    candidates = [row for row in named if row in full] or named or full
    return candidates[-1] if candidates else None


def _url_cell(cells: list[str], layout: _Layout) -> str:
    if layout.delimiter is None or len(cells) == 1:
        return cells[0]
    surplus = len(cells) - layout.width
    if surplus > 0 and layout.delimiter != "\t":
        # The URL may hold the delimiter, and lack the quotes for it.
        pieces = cells[layout.column : layout.column + surplus + 1]
        if pieces and not _cannot_be_one_url(pieces, layout.delimiter):
            return layout.delimiter.join(pieces)
    return _cell(cells, layout.column)


def _rows(lines: list[str], delimiter: str | None) -> Iterator[_Row]:
    position = 0
    while position < len(lines):
        start, line = position, lines[position]
        position += 1
        if _IGNORED_LINE.match(line):
            continue
        if delimiter is None:
            cells = [line]
        else:
            cells, position = _split(lines, start, delimiter)
        if any(cell.strip() for cell in cells):
            yield start + 1, [cell.strip() for cell in cells]


def _split(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the row that starts on this line, and the line after its end."""
    if '"' in lines[start]:
        following = (f"{line}\n" for line in lines[start : start + 100])
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            return next(reader), start + reader.line_num
        except csv.Error:
            pass  # a stray quote, which must not swallow the rows below it
    return lines[start].split(delimiter), start + 1


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _words(heading: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", heading)
