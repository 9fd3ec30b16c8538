"""The text of a version that a watch cares about."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from netcopy.errors import InputError
from netcopy.parse import reader
from netcopy.parse.changed_lines import lasting_lines
from netcopy.parse.html.selectors import selected_lines
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.parse.page import UnreadableError
from netcopy.parse.volatile_text import is_timestamp
from netcopy.store.versions import Version

_MAX_PATTERN_LENGTH = 1000
_MAX_PATTERN_SECONDS = 2


class WatchedText(NamedTuple):
    title: str
    lines: list[str] | None  # None if the selector matches nothing


def compile_pattern(text: str) -> regex.Pattern:
    if len(text) > _MAX_PATTERN_LENGTH:
        raise InputError(f"a pattern can have {_MAX_PATTERN_LENGTH:,} characters at most")
    try:
        return regex.compile(text, regex.MULTILINE)
    except (regex.error, RecursionError) as error:
        raise InputError(f"{text!r} is not a regular expression: {error}") from None


def watched_text(version: Version, selector: str | None, ignore: Sequence[str]) -> WatchedText:
    """Raises UnreadableError."""
    page = reader.read(*version)
    lines: list[str] | None = page.lines
    if selector:
        is_html = media_type(version.body, version.headers, version.url) in (HTML, XHTML)
        lines = selected_lines(*version, selector) if is_html else None
    if lines is None:
        return WatchedText(page.title, None)
    text = "\n".join(lines)
    for pattern in ignore:
        try:
            text = compile_pattern(pattern).sub("", text, timeout=_MAX_PATTERN_SECONDS)
        except TimeoutError:
            raise UnreadableError(f"--ignore {pattern} takes too long on it") from None
    lines = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    # Whoever selects nothing but "Last updated …" wants to know of that.
    return WatchedText(
        page.title, lines if selector and is_timestamp(text) else lasting_lines(lines)
    )
