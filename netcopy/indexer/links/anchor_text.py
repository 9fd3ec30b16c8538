"""Anchor text: the words with which links describe their target. "Next" and the like do not."""

import re
from functools import lru_cache
from itertools import pairwise

import numpy as np

from netcopy.indexer.analysis.lexicon import Occurrences
from netcopy.indexer.arrays import Slicer
from netcopy.parse import tokenizer
from netcopy.parse.page import Link

_NAVIGATION_WORDS = (
    "next|prev|previous|up|home|homepage|back|top|first|last|older|newer|main|start",
    r"index|contents?|table of contents|source|src|edit|permalink|link|\d{1,4}",
    "((click|see|read|learn|view|show|find out) )?(here|more|this|details)|continue( reading)?",
    "weiter|zurück|nach oben|startseite|suivant|précédent|accueil|siguiente|anterior|inicio",
    "次へ|戻る|下一页|上一页|далее|назад",
)
_NAVIGATIONAL = re.compile(
    rf"\W*((go|back|return|skip|jump) (back )?(to )?(the )?)?({'|'.join(_NAVIGATION_WORDS)})"
    r"( (page|chapter|section|topic|posts?|article|link))?\W*",
    re.IGNORECASE,
)
_MAX_WORDS = 40


def tokens(link: Link) -> list[str]:
    return [token for text in link.descriptions for token in _descriptive_tokens(text)][:_MAX_WORDS]


@lru_cache(maxsize=4096)
def _descriptive_tokens(text: str) -> list[str]:
    return [] if "://" in text or _NAVIGATIONAL.fullmatch(text) else tokenizer.tokens(text)


def words_by_link(occurrences: Occurrences, token_counts: list[int]) -> list[bytes | None]:
    """Each link's words, one for each term, for COPY. The occurrences are of all links in a row."""
    link = np.repeat(np.arange(len(token_counts)), token_counts)[occurrences.token]
    keyword = ~occurrences.stopword
    link, term, word = link[keyword], occurrences.term[keyword], occurrences.word[keyword]
    _, first = np.unique(link.astype(np.int64) << 32 | term >> 32 & 0xFFFFFFFF, return_index=True)
    bounds = np.searchsorted(link[first], np.arange(len(token_counts) + 1)).tolist()
    words_in = Slicer(word[first])
    return [words_in(start, end) if start < end else None for start, end in pairwise(bounds)]
