"""Normalizes extracted text to a single line that is safe to store and to show."""

import re

MAX_TITLE_LENGTH = 300

# Controls that are not white space, soft hyphens, zero-width joints, surrogates, non-characters.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ud800-\udfff\ufeff\ufffe\uffff]"
)


def clean_text(text: str) -> str:
    """Collapse white space, and remove what cannot be seen or stored."""
    text = text.strip()
    if "\n" not in text and "  " not in text and text.isprintable():
        return text
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def clean_title(text: str) -> str:
    return clean_text(text)[:MAX_TITLE_LENGTH].rstrip()
