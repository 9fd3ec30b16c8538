"""Prints a diff: marked word by word on a terminal, and as - and + lines anywhere else."""

import os
from collections.abc import Iterator, Sequence

import click

from netcopy.cli.output import printable
from netcopy.parse.text_diff import Run, Section, compare_words, sections

_CONTEXT = 80  # characters of the unchanged line on each side of a change
_MAX_UNCHANGED = 400  # characters between two changed words
# Brackets as well as colours, which not everyone can tell apart.
_MARKS = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}


def lines(runs: Sequence[Run], *, by_words: bool) -> Iterator[str]:
    if runs[0].kind != "same":
        yield "@@"
    for section in sections(runs):
        if section.same:
            yield from _context(section)
        elif by_words:
            marked = "".join(map(_marked, compare_words(section.removed, section.added)))
            yield from (f" {line}" for line in marked.split("\n"))
        else:
            yield from (f"-{printable(line)}" for line in section.removed)
            yield from (f"+{printable(line)}" for line in section.added)


def _context(section: Section) -> Iterator[str]:
    """One unchanged line after a change, and one before the next."""
    same = section.same
    joins_changes = section.after_change and section.before_change and len(same) <= 2
    if section.after_change:
        yield " " + printable(same[0][:_CONTEXT]) + "…" * (len(same[0]) > _CONTEXT)
    if section.before_change and not joins_changes:
        yield "@@"
    if section.before_change and not (joins_changes and len(same) == 1):
        yield " " + "…" * (len(same[-1]) > _CONTEXT) + printable(same[-1][-_CONTEXT:])


def _marked(run: Run) -> str:
    text = "".join(run.items)
    if run.kind == "same" and len(text) > _MAX_UNCHANGED:
        text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
    parts = [printable(part) for part in text.split("\n")]
    if run.kind != "same":
        template, colour = _MARKS[run.kind]
        parts = [part and template.format(part) for part in parts]
        if not os.environ.get("NO_COLOR"):
            parts = [part and click.style(part, fg=colour) for part in parts]
    return "\n".join(parts)
