"""What a robots.txt lets one crawler fetch, by RFC 9309."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

from netcopy.parse.saved_text import to_unicode

MAX_BYTES = 512 * 1024

# With the misspellings and the missing colon that Google accepts too: the owner's wish is plain.
_RECORD = re.compile(
    r"""(?aix) [\s\ufeff\udc80-\udcff\xa0]*+  # with what is left of a byte order mark
    (?: (?P<agent> user[-_ ]?agent ) | (?P<allow> allow ) | (?P<disallow> d(?:iss?a|ias)ll?[oa]w )
      | (?P<delay> crawl[-_ ]?delay ) | (?P<sitemap> site-?maps? )
    ) (?: \s*+: | \s )
    """
)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[\w-]*", re.ASCII)
_SECONDS = re.compile(r"(\+?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*(?:s[a-z]*)?", re.I | re.A)
_ORIGIN = re.compile(r"\A[a-zA-Z]+://[^/?#]*")
_DELIMITERS = "/?&=;+"  # these mean something else when escaped
_RESPELLED = re.compile(rf"%[0-9a-fA-F]{{2}}|[^\w.~{_DELIMITERS}-]", re.ASCII)


class Robots:
    """The part of a robots.txt that concerns `agent`. Any bytes will do."""

    def __init__(self, body: bytes, agent: str = "netcopy") -> None:
        records = list(_records(body))
        ours = list(_addressed_to(agent.lower(), records)) or list(_addressed_to("*", records))
        rules = {
            _Rule.parse(value, allows=kind == "allow")
            for kind, value in ours
            if kind in ("allow", "disallow") and value
        }
        self._rules = sorted(rules, key=lambda rule: (rule.length, rule.allows), reverse=True)
        delays = (_seconds(value) for kind, value in ours if kind == "delay")
        self.crawl_delay: float | None = max((d for d in delays if d is not None), default=None)
        self.sitemaps: list[str] = list(
            dict.fromkeys(value for kind, value in records if kind == "sitemap" and value)
        )

    def allows(self, url: str) -> bool:
        """The longest matching rule decides, and Allow wins a tie."""
        target = _ORIGIN.sub("", url).partition("#")[0]
        target = _one_spelling(target if target.startswith("/") else f"/{target}")
        if target == "/robots.txt":
            return True
        spellings = {target, _with_plain_query(target)}
        for rule in self._rules:
            for spelling in spellings:
                if rule.matches(spelling):
                    return rule.allows
        return True


@dataclass(frozen=True, slots=True)
class _Rule:
    allows: bool
    length: int
    prefix: str
    after_wildcards: tuple[str, ...]

    @classmethod
    def parse(cls, pattern: str, *, allows: bool) -> Self:
        pieces = map(_one_spelling, pattern.removesuffix("$").split("*"))
        spelled = _with_plain_query("*".join(pieces)) + ("$" if pattern.endswith("$") else "")
        prefix, *rest = spelled.split("*")
        return cls(allows, len(spelled), prefix, tuple(filter(None, rest)))

    def matches(self, target: str) -> bool:
        # Any real "$" is escaped by now, so the anchor can be matched like a letter.
        target += "$"
        if not target.startswith(self.prefix):
            return False
        position = len(self.prefix)
        # The earliest place for each piece is always the best, so nothing is tried twice.
        for piece in self.after_wildcards:
            position = target.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return True


def _records(body: bytes) -> Iterator[tuple[str, str]]:
    """The kind and value of each line that we understand."""
    lines = re.split(r"[\r\n]", to_unicode(body[:MAX_BYTES], keep_stray_bytes=True))
    if len(body) > MAX_BYTES:
        lines.pop()  # half a rule would match more than its author meant
    for line in lines:
        if (record := _RECORD.match(line)) and record.lastgroup:
            yield record.lastgroup, line[record.end() :].partition("#")[0].strip()


def _addressed_to(token: str, records: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The records of every group that names the token, starting with the line that does."""
    named = has_rules = False
    delay_is_ours = False
    previous = ""
    for kind, value in records:
        if kind == "agent":
            if has_rules:
                named = has_rules = False
            if previous == "delay":
                # Only a rule ends a group, but a delay is meant for the agents just above it.
                delay_is_ours = False
            is_us = token != "" and _product_token(value) == token
            named = named or is_us
            delay_is_ours = named and (delay_is_ours or is_us)
        elif kind in ("allow", "disallow"):
            has_rules = True
        if delay_is_ours if kind == "delay" else named:
            yield kind, value
        previous = kind


def _product_token(agent: str) -> str:
    token = _PRODUCT_TOKEN.match(agent)
    return token[0].lower() if token else ""


def _seconds(text: str) -> float | None:
    number = _SECONDS.fullmatch(text)
    seconds = float(number[1].replace(",", ".")) if number else math.nan
    return seconds if math.isfinite(seconds) else None


def _one_spelling(text: str) -> str:
    """Percent-encode so that two spellings of one path compare equal."""
    return _RESPELLED.sub(_respell, text)


def _respell(found: re.Match[str]) -> str:
    if len(found[0]) > 1:
        return quote(unquote(found[0], "latin-1"), safe="", encoding="latin-1")
    is_stray_byte = "\udc80" <= found[0] <= "\udcff"
    return quote(found[0], errors="surrogateescape" if is_stray_byte else "replace")


def _with_plain_query(target: str) -> str:
    """In a query, a slash delimits nothing: `?to=%2Fa` is `?to=/a`."""
    path, mark, query = target.partition("?")
    return path + mark + query.replace("%2F", "/")
