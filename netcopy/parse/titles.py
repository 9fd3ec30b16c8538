"""Chooses the title that a person would give a page or a document."""

import re

from netcopy.parse import filetypes
from netcopy.parse.cleaning import clean_title

# What programs write when nobody has chosen a title.
_PLACEHOLDER = re.compile(
    r"""(?ix)
      [(\[]? (?: untitled | unknown | anonymous | no \s title | unbenannt | sans \s titre
               | sin \s título | new \s page )
      (?: \s (?: document | page | presentation | spreadsheet ) )? [\s_-]* \d* [)\]]?
    | (?: document | dokument | book | mappe | sheet | slide | folie | presentation | präsentation )
      \s? \d+
    | (?: powerpoint [\s-] (?: presentation | präsentation ) | présentation \s powerpoint )
    | microsoft \s (?: word | powerpoint | excel ) \s - \s .*
    """
)
_SOURCE_FILE = re.compile(r"(?i).*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|dvi|indd|tex|ps)")


def is_placeholder(title: str, *, of_document: bool = False) -> bool:
    """A web page may well be about a file, and be titled with its name."""
    return bool(_PLACEHOLDER.fullmatch(title) or (of_document and _SOURCE_FILE.fullmatch(title)))


def from_file_name(name: str) -> str:
    stem = name.rpartition(".")[0] if filetypes.by_file_name(name) else name
    return clean_title(stem.replace("_", " "))
