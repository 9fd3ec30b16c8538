"""Picks the URL fragment (an id or <a name>) that leads to each block."""

import re
from collections import Counter

from msgspec import Struct

from netcopy.parse.html.elements import HEADINGS

_MAX_LENGTH = 200
_FORM_CONTROLS = {"button", "form", "input", "select", "textarea"}  # their ids are for scripts
_GENERATED = re.compile(r"(?:id[a-z]?|index|ftn\.id|_toc|_ref|d\d+e)[-_.]?\d[\d.]*", re.IGNORECASE)
_OWN, _SECTION, _MARKER, _INCIDENTAL = range(4)  # in order of preference
_RANKS = dict.fromkeys([*HEADINGS, "dt"], _OWN) | {
    "section": _SECTION,
    "article": _SECTION,
    "a": _MARKER,
}


class _Candidate(Struct, order=True, gc=False):
    generated: bool
    rank: int
    distance: int  # less is nearer
    name: str
    position: int


class FragmentPicker:
    """Collects the ids that come before and within a block, and picks the one to link to."""

    def __init__(self) -> None:
        self.current = ""
        self.candidates: list[_Candidate] = []

    def add_candidate(self, tag: str, name: str, position: int, *, is_link: bool = False) -> None:
        if 0 < len(name) <= _MAX_LENGTH and name.isprintable() and tag not in _FORM_CONTROLS:
            rank = _INCIDENTAL if is_link else _RANKS.get(tag, _INCIDENTAL)
            generated, distance = bool(_GENERATED.fullmatch(name)), -len(self.candidates)
            self.candidates.append(_Candidate(generated, rank, distance, name, position))

    def pick_for_heading(self) -> bool:
        """Any id at a heading or a term leads to it. Says whether one was meant to."""
        if not self.candidates:
            return False
        candidates, self.candidates = self.candidates, []
        self.current = min(candidates).name
        return any(candidate.rank in (_OWN, _MARKER) for candidate in candidates)

    def pick_for_text(self, last_text: int) -> None:
        """Only a section or a well-named marker counts. One after the text is the next block's."""
        before = (each for each in self.candidates if each.position <= last_text)
        places = [each for each in before if each.rank <= (_SECTION if each.generated else _MARKER)]
        if places:
            self.current = min(places).name
        self.candidates = [later for later in self.candidates if later.position > last_text]


class Slugs:
    """The fragments that GitHub and most site generators give a page's headings."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def take(self, heading: str) -> str:
        slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")[:100]
        self._seen[slug] += 1
        return f"{slug}-{self._seen[slug] - 1}" if self._seen[slug] > 1 else slug
