"""Writes one event, or a digest of many, as plain text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

# The most urgent come first in a digest.
Kind = Literal[
    "down", "up", "blocked", "open", "unmatched", "broken", "deleted", "redirected", "changed",
    "created",
]  # fmt: skip


class _Words(NamedTuple):
    heading: str
    one: str
    many: str


_WORDS: dict[Kind, _Words] = {
    "down": _Words("Down", "outage", "outages"),
    "up": _Words("Up again", "recovery", "recoveries"),
    "blocked": _Words("Behind a login or challenge", "site blocked", "sites blocked"),
    "open": _Words("Open again", "site open again", "sites open again"),
    "unmatched": _Words("The selector does not match", "selector unmatched", "selectors unmatched"),
    "broken": _Words("Broken links", "page with broken links", "pages with broken links"),
    "deleted": _Words("Deleted", "deleted page", "deleted pages"),
    "redirected": _Words("Redirects", "redirect", "redirects"),
    "changed": _Words("Changed", "change", "changes"),
    "created": _Words("New page", "new page", "new pages"),
}
_OF_SITES = ("down", "up", "blocked", "open")
_LINES_IN_DIGEST = 6
_ROOM_FOR_ENDING = 200
# Chat services act on these even in plain text.
_MENTION = re.compile(r"(?<![\w/])@(?=everyone|here|channel|all|room)|<(?=[@!#])")


class Event(NamedTuple):
    kind: Kind
    url: str
    title: str
    lines: list[str]
    happened_at: datetime
    is_archived: bool

    @property
    def heading(self) -> str:
        return f"{_WORDS[self.kind].heading}: {self.title}"


class Message(NamedTuple):
    title: str
    body: str


LinkTo = Callable[[Event | None], str]  # the page that shows an event, or else all changes


def compose(events: Sequence[Event], link_to: LinkTo, max_length: int) -> Message:
    """The events are in their order. What several watches have seen alike is told once."""
    events = list({(e.kind, e.url, e.happened_at, *e.lines): e for e in events}.values())
    if len(events) == 1:
        title = events[0].heading
        body = next(_fitting(events[0], len(events[0].lines), link_to, max_length), events[0].url)
    else:
        counts = Counter(event.kind for event in events)
        title = ", ".join(
            f"{counts[kind]:,} {words.one if counts[kind] == 1 else words.many}"
            for kind, words in _WORDS.items()
            if kind in counts
        )
        body = _digest(events, link_to, max_length - _ROOM_FOR_ENDING)
    return Message(*(_MENTION.sub("\\g<0>\u2060", text) for text in (title, body)))


def _digest(events: list[Event], link_to: LinkTo, room: int) -> str:
    """An outage and its end keep their order. Pages that do not fit are counted."""
    ranks = {kind: 0 if kind in _OF_SITES else rank for rank, kind in enumerate(_WORDS)}
    entries: list[str] = []
    for event in sorted(events, key=lambda event: ranks[event.kind]):
        heading = f"{event.heading}\n"
        entry = next(_fitting(event, _LINES_IN_DIGEST, link_to, room - len(heading)), None)
        if entry is None:
            entries.append(f"… and {len(events) - len(entries):,} more: {link_to(None)}")
            break
        entries.append(heading + entry)
        room -= len(entries[-1]) + 2
    return "\n\n".join(entries)


def _fitting(event: Event, most_lines: int, link_to: LinkTo, room: int) -> Iterator[str]:
    """The event's texts that are short enough, the fullest first. The links are never cut."""
    link = link_to(event)
    for count in range(min(most_lines, len(event.lines)), -1, -1):
        lines = _first_of_both_sides(event.lines, count)
        text = "\n".join([event.url, *lines, *([link] if link != event.url else [])])
        if len(text) <= room:
            yield text


def _first_of_both_sides(lines: list[str], count: int) -> list[str]:
    if count >= len(lines):
        return lines
    seen: Counter[str] = Counter()
    places = []
    for number, line in enumerate(lines):
        seen[line[:1]] += 1
        places.append((line.startswith("…"), seen[line[:1]], number))
    return [lines[number] for number in sorted(p[-1] for p in sorted(places)[:count])] + ["…"]
