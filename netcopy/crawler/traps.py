"""Signs that a machine is inventing URLs or pages. docs/traps.md tells how they are used."""

import re
import string
from collections import Counter
from urllib.parse import unquote
from zlib import crc32

from netcopy.crawler.records import Cause, Refusal
from netcopy.parse import urls
from netcopy.parse.page import Skim

PROBE_NAME = "netcopy-asks-for-a-missing-page"

_PUNCTUATION = (string.punctuation.replace("_", "")).encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DATE_NAMES = """
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
_DATE_WORDS = frozenset(
    form.encode() for name in _DATE_NAMES.split() for form in (name, name[:3])
) | {f"{day}{ending}".encode() for day in range(1, 32) for ending in ("st", "nd", "rd", "th")}
_NUMBERS_OF_A_TABLE = 40  # with this many beyond a month's days, numbers are what a page is about

_TOKEN = re.compile(r"(?=\D*\d)(?:[0-9A-Fa-f-]{10,}|[0-9A-Za-z]{16,}|\d+\.\d{8,})")
_RUN_THRICE = re.compile(r"((?:/[^/]+){1,8}?)\1\1(?=/|$)")
_THING = (
    "((th(e|is|at) )?(requested )?(page|file|article|document|post|product|item|url|content) )?"
)
_WAYS_TO_SAY_MISSING = (
    "404|nothing (here|found)|no such \\w+",
    f"{_THING}((was )?not|(could ?n[o'’]t|can ?n?[o'’]t) be) found",
    f"{_THING}(does ?n[o'’]t exist|(is )?no longer available)",
    "(seite )?nicht gefunden|page (introuvable|non trouvée)|pagina (non trovata|niet gevonden)",
    "página (no|não) encontrada|страница не найдена|ページが見つかりません|页面不存在",
)
_MISSING = re.compile(
    rf"\W*((error|http|oops|sorry|404)\W*)*({'|'.join(_WAYS_TO_SAY_MISSING)})\W*((404|error)\W*)*",
    re.IGNORECASE,
)
_TITLE_SEPARATOR = re.compile(r"\s[-|–—·:]+\s|[|]")
_SHORT_PAGE_WORDS = 150


def repetition(url: str) -> Refusal | None:
    """A relative link under a catch-all route, or a parameter that appends itself."""
    path, _, query = urls.target(url).partition("?")
    if path.count("/") >= 3:
        run = _RUN_THRICE.search(path)
        segment, times = Counter(path.strip("/").split("/")).most_common(1)[0]
        # Dates and hashed folders repeat short segments honestly: /01/01/01/, /a/a/a/.
        if run and len(run[1]) > 3:
            return Refusal(Cause.REPEATING_PATH, f"a trap: its path repeats {run[1]}")
        if segment and times >= (4 if len(segment) > 2 else 6):
            return Refusal(Cause.REPEATING_PATH, f"a trap: its path repeats /{segment}")
    if query:
        nested = unquote(unquote(unquote(query)))
        parameter, times = Counter(re.split("[&?]", nested)).most_common(1)[0]
        if parameter and times >= 3:
            return Refusal(Cause.REPEATING_PATH, f"a trap: its query repeats {parameter!r:.60}")
    return None


def token_family(url: str) -> str | None:
    """The family of a URL that carries something like a session id under an unknown name."""
    path, _, query = urls.target(url).partition("?")
    for parameter in query.split("&"):
        name, _, value = parameter.rpartition("=")
        if _TOKEN.fullmatch(value):
            return f"token {name[:50]}"
    return "token" if any(map(_TOKEN.fullmatch, re.split("[/;=]", path))) else None


def look(url: str, text: str) -> int:
    """A fingerprint of a page's words, leaving out numbers, dates and echoes of its own URL."""
    words = _words(text) - _DATE_WORDS - _words(unquote(re.sub(r"\w+=", " ", urls.target(url))))
    numbers = set(filter(bytes.isdigit, words))
    if sum(len(number) > 2 for number in numbers) < _NUMBERS_OF_A_TABLE:
        words -= numbers
    return sum(map(crc32, words))


def says_missing(url: str, skim: Skim) -> bool:
    """Whether the title or heading is an error page's. A page about that error is none."""
    if re.search(r"(?i)(?<!\d)404\.|not.?found", urls.path(url)):
        return False
    phrases = [skim.heading, skim.text[:80], *_TITLE_SEPARATOR.split(skim.title)]
    return any(_MISSING.fullmatch(phrase) for phrase in phrases if len(phrase) < 80)


def is_short(skim: Skim) -> bool:
    return len(skim.text.split(maxsplit=_SHORT_PAGE_WORDS)) <= _SHORT_PAGE_WORDS


def _words(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").lower().translate(_TO_SPACES).split())
