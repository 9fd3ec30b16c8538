"""Robots directives (noindex, nofollow and so on) in `X-Robots-Tag` and meta tags."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from netcopy.parse.dates import parse_date
from netcopy.parse.headers import Headers, header_values
from netcopy.parse.page import Directives

AGENT_NAMES = frozenset({"robots", "netcopy"})

_WORD = re.compile(r"([\w*./-]++)\s*+(:\s*+(0\b)?)?")
_MAX_EXPIRY_LENGTH = 100
_VALUED_RULES = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}


def directives(headers: Headers, meta_contents: Iterable[str] = ()) -> Directives:
    """The strictest reading of the headers and of the meta tags that are addressed to us."""
    lists = [*header_values(headers, "x-robots-tag"), *meta_contents]
    asked = {rule for rules in lists for rule in _rules_for_us(rules)}
    return Directives(
        noindex=bool(asked & {"noindex", "none"}),
        nofollow=bool(asked & {"nofollow", "none"}),
        noarchive=bool(asked & {"noarchive", "nocache"}),
        nosnippet="nosnippet" in asked,
        unavailable_after=min(filter(None, map(_expiry, asked)), default=None),
    )


def _rules_for_us(rules: str) -> Iterator[str]:
    """In `noarchive, otherbot: noindex, nofollow`, an agent's name governs all that follows it."""
    for_us, is_value = True, False
    for found in _WORD.finditer(rules.lower()):
        word, colon, zero = found.groups()
        if word in _VALUED_RULES:
            if for_us and zero and word == "max-snippet":
                yield "nosnippet"
            elif for_us and word == "unavailable_after":
                yield found.string[found.start() : found.start() + _MAX_EXPIRY_LENGTH]
        elif colon and not word[0].isdigit():  # not the hour of an unavailable_after date
            for_us = word == "*" or word.partition("/")[0] in AGENT_NAMES
        elif for_us and not is_value:  # `max-image-preview: none` is not `none`
            yield word
        is_value = word in _VALUED_RULES and bool(colon) and not zero


def _expiry(rule: str) -> datetime | None:
    """A comma may end the rule, or follow the date's weekday. Or a mere space may end it."""
    name, _, value = rule.partition(":")
    if name.strip() != "unavailable_after":
        return None
    pieces = value.upper().partition(";")[0].split(",")
    for words in (pieces[0].split(), ",".join(pieces[:2]).split()):
        for count in range(len(words), 0, -1):
            if date := parse_date(" ".join(words[:count])):
                return date
    return None
