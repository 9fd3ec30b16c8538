"""What a page is mostly about: its heaviest terms, and the names that it mentions most."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from netcopy.indexer.arrays import Ints
from netcopy.indexer.keywords import Keywords, Tier
from netcopy.indexer.layout import block_checksum
from netcopy.parse.page import Page

_TOPICS = 32
_CUES = 8
_NAMES = 12
_CHARACTERS_READ = 20_000
_CAPITALISED = "[A-ZÀ-ÖØ-ÞĀ-ŽА-Я][a-zß-öø-ÿā-žа-я]+"
_RUN = re.compile(rf"\b{_CAPITALISED}(?: (?:(?:van|von|de|da|del|di|bin) )?{_CAPITALISED})+\b")


class Gist(NamedTuple):
    topics: Ints  # terms, the primary ones first
    primary: int
    cues: Ints  # words
    names: list[str]


def gist_of(page: Page, template: Container[int], keywords: Keywords) -> Gist:
    weight = keywords.mentions + keywords.prominence
    heaviest = np.lexsort((keywords.first_seen, -weight, keywords.tiers))
    is_topic = np.isin(keywords.tiers, (Tier.PRIMARY, Tier.SECONDARY)) & (weight >= 0.9)
    topics = heaviest[is_topic[heaviest]][:_TOPICS]
    primary = int(np.sum(keywords.tiers[topics] == Tier.PRIMARY))
    names = [name for name, _ in Counter(_names(page, template)).most_common(_NAMES)]
    return Gist(
        keywords.terms[topics], primary, keywords.words[topics[: min(primary, _CUES)]], names
    )


def _names(page: Page, template: Container[int]) -> Iterator[str]:
    """A run may begin with a sentence's first word, so its shorter runs are candidates too."""
    room = _CHARACTERS_READ
    for block in page.blocks:
        if room <= 0:
            return
        if not block.navigation and block_checksum(block) not in template:
            for run in _RUN.findall(block.text, 0, room):
                words = run.lower().split()
                for size in range(2, 4) if len(words) <= 5 else ():
                    yield from (" ".join(words[i : i + size]) for i in range(len(words) - size + 1))
            room -= len(block.text)
