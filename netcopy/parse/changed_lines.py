"""The lines that differ between two texts, cut down to what a message or a feed can show."""

from collections.abc import Iterator, Sequence

from netcopy.parse.text_diff import Run, compare, compare_words, sections
from netcopy.parse.volatile_text import without_timestamps

MAX_LINES = 30
_MAX_LINE_LENGTH = 400
_CONTEXT = 80  # characters on either side of a change in a long line


def lasting_lines(lines: Sequence[str]) -> list[str]:
    """Without the stamps that say when a page was made."""
    return [line for line in without_timestamps("\n".join(lines)).split("\n") if line]


def changed_lines(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Each begins with `-` or `+`, but for a last one that counts those left out."""
    lines: list[str] = []
    left_out = 0
    for section in sections(compare(old, new)):
        room = MAX_LINES - len(lines)
        # Both sides of a change get their share, however long the first is.
        removed = section.removed[: max(room // 2, room - len(section.added))]
        added = section.added[: room - len(removed)]
        left_out += len(section.removed) + len(section.added) - len(removed) - len(added)
        lines += _shortened(removed, added)
    return lines + [f"… and {left_out:,} more"] * bool(left_out)


def _shortened(removed: list[str], added: list[str]) -> Iterator[str]:
    sides = {"-": removed, "+": added}
    if any(len(line) > _MAX_LINE_LENGTH for line in (*removed, *added)):
        runs = compare_words(removed, added)
        sides = {"-": _side(runs, "added"), "+": _side(runs, "removed")}
    for sign, lines in sides.items():
        for line in lines:
            yield f"{sign} {line[:_MAX_LINE_LENGTH]}{'…' * (len(line) > _MAX_LINE_LENGTH)}"


def _side(runs: list[Run], without: str) -> list[str]:
    texts = [(run.kind, "".join(run.items)) for run in runs if run.kind != without]
    return "".join(_elided(text) if kind == "same" else text for kind, text in texts).splitlines()


def _elided(text: str) -> str:
    if len(text) < 3 * _CONTEXT:
        return text
    start, end = text[:_CONTEXT], text[-_CONTEXT:]
    return f"{start.rpartition(' ')[0] or start} … {end.partition(' ')[2] or end}"
