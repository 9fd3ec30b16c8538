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
# A page's number is often its first line, and a scanner names all its files alike.
_NUMBER_OR_SCAN = re.compile(
    r"(?i)[-\s]*\d{1,3}[-\s]*|page \d+(?: of \d+)?|scan(?:ned (?:document|image))?[\s_-]*\d*"
)
_SOURCE_FILE = re.compile(r"(?i).*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|pdf|dvi|indd|tex|ps)")


def is_placeholder(title: str, *, of_document: bool = False) -> bool:
    """A web page may well be about a file, and be titled with its name."""
    patterns = (_PLACEHOLDER, _SOURCE_FILE, _NUMBER_OR_SCAN) if of_document else (_PLACEHOLDER,)
    return any(each.fullmatch(title) for each in patterns)


def from_file_name(name: str) -> str:
    stem = name.rpartition(".")[0] if filetypes.by_file_name(name) else name
    return clean_title(stem.replace("_", " "))
