"""What the tools return: plain text, within the size that the caller sets."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import accumulate, takewhile

from netcopy.db import Connection
from netcopy.embedder.query_encoder import QueryEncoder
from netcopy.errors import InputError
from netcopy.mcp.quoting import NOTICE, address, cut, quoted, time_of
from netcopy.parse import urls
from netcopy.parse.dates import parse_date
from netcopy.parse.markdown.sections import BYTES_PER_TOKEN, size_of
from netcopy.parse.text_diff import compare
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports import changes, search_results
from netcopy.reports.archive import Timeline
from netcopy.reports.reading import OutlineEntry, PageReader, Reading, split_anchor
from netcopy.reports.search_filters import Filters

_MAX_RESULTS = 10
_BYTES_PER_RESULT = 700  # on average, at least
_MIN_PASSAGE_BYTES = 120
_MAX_PATH_BYTES = 200
_MAX_VERSIONS = 8
_MAX_LISTED = 200
_QUOTED_SHARE = 0.9  # of the room, that is left for text once its lines are marked


def search(
    conn: Connection,
    reader: PageReader,
    encoder: QueryEncoder,
    query: str,
    site: str,
    max_tokens: int,
) -> str:
    """Better results get more of the room, and what one leaves goes to those after it."""
    room = max_tokens * BYTES_PER_TOKEN
    found = search_results.fetch_page(
        conn,
        query,
        filters=Filters((site,) if site else ()),
        limit=min(max(room // _BYTES_PER_RESULT, 1), _MAX_RESULTS),
        skip=0,
        region=None,
        query_vector=encoder.encode(conn, query),
    )
    answer = cut("\n".join(_remarks(found)), room // 2)
    weights = [rank**-0.5 for rank in range(1, len(found.hits) + 1)]
    for number, hit in enumerate(found.hits):
        left = room - size_of(answer) - 2
        share = int(left * weights[number] / sum(weights[number:]))
        if entry := _first_lines(_result(conn, reader, hit, share), left):
            answer += f"\n\n{entry}"
    return answer


def _remarks(found: search_results.Results) -> Iterator[str]:
    yield NOTICE if found.hits else "No page matches. list_sites shows what has been crawled."
    if found.weak:
        yield "The matches are weak: no page fits closely, and these are only loosely related."
    if found.corrected:
        yield f"A typo was corrected, and these are the results for: {found.corrected}"
    if found.did_you_mean:
        yield f"Did you mean: {found.did_you_mean}"


def _result(conn: Connection, reader: PageReader, hit: search_results.Hit, room: int) -> str:
    result = hit.result
    about = [f"{hit.dated_at.astimezone(UTC):%Y-%m-%d}"]
    if others := [each["version"] for each in result.other_versions or ()]:
        about.append(f"other versions: {', '.join(others[:_MAX_VERSIONS])}")
    if not hit.has_copy:
        about.append("noarchive, so it cannot be read here")
    head = f"{result.rank}. {address(result.url, result.anchor)} ({'; '.join(about)})"
    for_text = room - size_of(head) - min(size_of(result.title) + 60, _MAX_PATH_BYTES)
    for_text = max(int(for_text * _QUOTED_SHARE), _MIN_PASSAGE_BYTES)
    snippet = cut("".join(piece for piece, _ in result.snippet_pieces), for_text)
    headings, text = reader.passage(conn, result, for_text) or ([hit.section or ""], snippet)
    path = [result.title, *(each for each in headings if each not in result.title)]
    lines = cut(" › ".join(cut(each, _MAX_PATH_BYTES // 2) for each in path), _MAX_PATH_BYTES)
    return f"{head}\n" + quoted(f"{lines}\n\n{text}".strip())


def _first_lines(entry: str, room: int) -> str:
    """Marking many short lines can take more than was allowed for. Empty if no title fits."""
    lines = entry.split("\n")
    fitting = sum(size <= room + 1 for size in accumulate(size_of(line) + 1 for line in lines))
    return "\n".join(lines[:fitting]) if fitting > 1 else ""


def read_page(
    conn: Connection, reader: PageReader, url: str, part: int, at: str, max_tokens: int
) -> str:
    url, anchor = split_anchor(url)
    reading = reader.read(
        conn,
        urls.page_from_user(url),
        anchor,
        at=parse_timestamp(at) if at else None,
        part=part,
        max_tokens=max_tokens,
    )
    lines = [NOTICE, f"{address(reading.url, reading.anchor)} as of {time_of(reading.fetched_at)}"]
    if reading.deleted:
        lines.append("The page has been deleted since.")
    if reading.parts > 1:
        lines.append(f"Part {part} of {reading.parts}. Ask for another part, or for URL#anchor.")
    if reading.parts > 1 and part == 1 and reading.outline:
        lines += ["Outline:", quoted(_outline(reading, max_tokens * BYTES_PER_TOKEN // 2)), ""]
    return "\n".join([*lines, "Text:", quoted(f"{reading.title}\n\n{reading.markdown}")])


def _outline(reading: Reading, room: int) -> str:
    """With as many levels as fit."""

    def line(entry: OutlineEntry) -> str:
        heading = cut(entry.heading, _MAX_PATH_BYTES // 2)
        return f"{'  ' * (entry.depth - 1)}- {heading} #{entry.anchor} (part {entry.part})"

    lines: list[str] = []
    for depth in sorted({entry.depth for entry in reading.outline}):
        deeper = [line(entry) for entry in reading.outline if entry.depth <= depth]
        if lines[1:] and size_of("\n".join(deeper)) > room:
            break
        lines = deeper
    return _within(lines, room)


def list_sites(conn: Connection, name: str) -> str:
    sites = search_results.find_sites(conn, name, limit=_MAX_LISTED + 1, skip=0)
    lines = [f"{site.name}: {site.pages:,} pages" for site in sites[:_MAX_LISTED]]
    if sites[_MAX_LISTED:]:
        lines.append("There are more. Give a part of the name to narrow the list.")
    return "\n".join(lines) or (
        "No site has that in its name." if name else "No site is in search."
    )


def history(
    conn: Connection, reader: PageReader, url: str, site: str, since: str, max_tokens: int
) -> str:
    moment = parse_date(since)
    if since and not moment:
        raise InputError(f"{since[:100]!r} is not a time; write it like 2024-03-09 or 2024-03")
    room = max_tokens * BYTES_PER_TOKEN
    if url:
        timeline = reader.timeline(conn, urls.page_from_user(split_anchor(url)[0]))
        return _within([NOTICE, *_page_history(timeline, moment, room)], room)
    latest = changes.recent_changes(conn, site and changes.resolve_site(conn, site), _MAX_LISTED)
    entries = [
        f"{time_of(each.fetched_at)} {each.change}: {address(each.url)}\n"
        + quoted(cut("\n".join([each.title, *each.lines]), room // 8))
        for each in takewhile(lambda each: not moment or each.fetched_at >= moment, latest)
    ]
    if len(entries) == _MAX_LISTED:
        entries.append("There may be more.")
    return _within([NOTICE, *entries], room) if entries else "Nothing has changed."


def _page_history(timeline: Timeline, since: datetime | None, room: int) -> Iterator[str]:
    page = timeline.history
    newer = [each for each in page.entries if not since or each.fetched_at >= since]
    yield f"Versions of {address(timeline.url)}, the latest first; read_page takes their times:"
    listed = [f"{time_of(each.fetched_at)} {each.change or 'changed'}" for each in newer[::-1]]
    yield _within(listed, room // 4) or "None is that new."
    if not newer:
        return
    earlier = [each for each in page.entries[: -len(newer)] if each.digest]
    copies = [*earlier[-1:], *(each for each in newer if each.digest)]
    old, new = (copies[0], copies[-1]) if since else page.last_change() or (copies[0], copies[0])
    if old == new:
        return
    runs = [run for run in compare(page.lines(old), page.lines(new)) if run.kind != "same"]
    span = f"From {time_of(old.fetched_at)} to {time_of(new.fetched_at)}"
    yield (
        f"{span}, these lines went (-) and came (+):" if runs else f"{span}, the text is the same."
    )
    for kind, items in runs:
        yield from (quoted(cut(f"{'+' if kind == 'added' else '-'} {i}", room // 4)) for i in items)


def _within(lines: Iterable[str], room: int) -> str:
    """As many as fit, and how many do not."""
    lines = list(lines)
    sizes = accumulate(size_of(line) + 1 for line in lines)
    fitting = sum(size <= room - 40 for size in sizes)
    left_out = [f"({len(lines) - fitting:,} more did not fit.)"] if lines[fitting:] else []
    return "\n".join([*lines[:fitting], *left_out])
