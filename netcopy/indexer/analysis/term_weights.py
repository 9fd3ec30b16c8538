"""A page's term vector: each term's frequency, prominence, tier and neighbours.

This is also where keyword stuffing is detected. docs/explanation/ranking.md has the rules in words.
"""

import math
from dataclasses import dataclass

import numpy as np

from netcopy.indexer.analysis.lexicon import Occurrences
from netcopy.indexer.analysis.zones import Layout, Zone
from netcopy.indexer.arrays import Flags, Floats, Ints, among, is_first
from netcopy.settings import RankingSettings

_PART_WEIGHT = 0.5  # of `join` in `os.path.join`
_BOILERPLATE_WEIGHT = 0.1  # of a word in a menu or a list of links,
_MAX_BOILERPLATE_TF = 0.2  # and of all its occurrences there
_URL_ONLY_WEIGHT = 0.5  # of a word of the URL that the text lacks
_MIN_STUFFED_REPEATS = 8
_POSITION_GAP = 3  # between blocks, so that a word does not repeat itself across two
NEIGHBOUR_BITS = 21


class Tier:
    """search/term_vectors.sql reads these numbers. They are plain ones, as those of `Zone`."""

    STOPWORD = 0
    PRIMARY = 1
    SECONDARY = 2
    SPAM = 3


@dataclass
class TermVector:
    """The arrays are parallel, and sorted by term."""

    terms: Ints
    words: Ints  # the spelling that comes first,
    rows: Ints  # and its row in the lexicon
    tf: Floats  # term frequency, weighted by position and boldness
    prominence: Floats  # from the title, URL and headings
    tiers: Ints
    neighbours: Ints  # a Bloom filter of the terms before and after it, which phrases test
    first_seen: Ints  # for breaking ties by something other than hashes
    occurrences: Ints  # not parallel: for each occurrence in the text, the index of its term
    length: float  # for BM25: in words that are not stop words

    @property
    def only_in_boilerplate(self) -> Flags:
        """As `is_boilerplate_only()` in search/term_vectors.sql."""
        return np.asarray(np.logical_and(self.tf <= _MAX_BOILERPLATE_TF, self.prominence == 0))


class _ByTerm:
    """Groups the occurrences in a page's text by term. The URL adds only to the terms."""

    def __init__(self, text: Occurrences, url: Occurrences) -> None:
        terms = np.concatenate((text.term, url.term))
        order = terms.argsort()
        ordered = terms[order]
        is_start = is_first(ordered)
        starts = is_start.nonzero()[0]
        group = np.empty(len(terms), np.intp)
        group[order] = is_start.cumsum() - 1
        self.terms: Ints = ordered[starts]
        # Each term's first occurrence, in the text or URL.
        self.first: Ints = np.minimum.reduceat(order, starts)
        self.group: Ints = group[: len(text.term)]  # each occurrence's index in `terms`

    def sum(self, values: Floats | Flags) -> Floats:
        """Adds up, for each term, the values of its occurrences."""
        return np.bincount(self.group, values, len(self.terms)).astype(float, copy=False)

    def count_in(self, other: Occurrences) -> Floats:
        known = among(other.term, self.terms)
        group = np.searchsorted(self.terms, other.term[known])
        return np.bincount(group, _part_weights(other)[known], len(self.terms)).astype(float)


def spam_threshold(length: int, share: float) -> float:
    """The count beyond which a word is stuffed. A short text has more room."""
    return max(length * (share + 0.3 * math.exp(-length / 150)), 4)


def weigh(
    layout: Layout,
    text: Occurrences,
    bold: Occurrences,
    url: Occurrences,
    settings: RankingSettings,
    tie_breaker: float,
) -> TermVector:
    """`tie_breaker` is `prominence_tie_breaker()` of search/weights.sql."""
    by_term = _ByTerm(text, url)
    gaps = np.cumsum(np.where(layout.continues, 0, _POSITION_GAP))
    token_position = np.arange(len(layout.token_zones)) + np.repeat(gaps, layout.sizes)
    zone, position = layout.token_zones[text.token], token_position[text.token]
    stopword = np.concatenate((text.stopword, url.stopword))[by_term.first]

    in_body = (zone > Zone.TITLE) & (zone <= Zone.PROSE) & (zone != Zone.URL)
    count = by_term.sum(in_body & ~text.is_part)
    length = int(count.sum())
    threshold = spam_threshold(length, settings.spam_share)
    counted = ~text.is_part & (zone < Zone.BOILERPLATE)
    repeated = _repeats_itself(by_term, position, counted, settings.spam_share * length)
    # Trust falls from a little past the threshold. Without any, a term is one plain occurrence.
    trust = np.where(stopword, 1, np.interp(count / threshold, (1.2, 1.7), (1, 0)) * ~repeated)

    tf = _body_tf(by_term, layout, text, bold, settings.bold_weight)
    tf *= np.minimum(1, threshold / np.maximum(count, 1))
    in_boilerplate = by_term.sum(_part_weights(text) * (zone > Zone.PROSE))
    tf += np.minimum(_BOILERPLATE_WEIGHT * in_boilerplate, _MAX_BOILERPLATE_TF)
    in_url = np.minimum(by_term.count_in(url), 1)
    in_text = by_term.sum(in_body | (zone == Zone.TITLE)) > 0
    tf += _URL_ONLY_WEIGHT * in_url * ~in_text

    sources = _prominence_sources(by_term, zone, text, in_url * in_text, settings)
    strongest = sources.max(0)
    prominence = strongest + tie_breaker * (sources.sum(0) - strongest)

    tiers = np.full(len(by_term.terms), Tier.SECONDARY, np.uint8)
    frequent = count >= max(settings.primary_share * length, 1)
    tiers[frequent | sources[:-1].any(0)] = Tier.PRIMARY  # not for being a defined term
    tiers[(count > threshold) | repeated] = Tier.SPAM
    tiers[stopword] = Tier.STOPWORD

    length_weight = np.where(zone > Zone.PROSE, _BOILERPLATE_WEIGHT, zone != Zone.URL)
    return TermVector(
        terms=by_term.terms,
        words=np.concatenate((text.word, url.word))[by_term.first],
        rows=np.concatenate((text.row, url.row))[by_term.first],
        tf=np.where(trust < 1, np.maximum(tf, 1) ** trust, tf),
        prominence=trust * prominence,
        tiers=tiers,
        neighbours=_neighbours(by_term, text),
        first_seen=by_term.first,
        occurrences=by_term.group,
        length=float(np.sum(text.is_keyword * length_weight)),
    )


def _body_tf(
    by_term: _ByTerm, layout: Layout, text: Occurrences, bold: Occurrences, bold_weight: float
) -> Floats:
    """An occurrence in the prose weighs 1.2 at the top, falling to 0.9. Minor headings are bold."""
    prose_start = np.searchsorted(layout.token_zones >= Zone.PROSE, True)
    earliness = 0.9 + 0.3 / (1 + np.maximum(text.token - prose_start, 0) / 100)
    zone_weight = np.zeros(Zone.BOILERPLATE + 1)
    zone_weight[[Zone.PROSE, Zone.MINOR_HEADING]] = 1, bold_weight
    tf = by_term.sum(_part_weights(text) * earliness * zone_weight[layout.token_zones[text.token]])
    return tf + (bold_weight - 1) * by_term.count_in(bold) if len(bold.term) else tf


def _prominence_sources(
    by_term: _ByTerm, zone: Ints, text: Occurrences, in_url: Floats, settings: RankingSettings
) -> Floats:
    """Each term's weight in six rows: the URL, title, <h1>, <h2>, <h3> and defined terms."""
    top, third = settings.top_weight, settings.third_weight
    weights = np.array([top, top, top, settings.second_weight, third, third])
    sources = np.zeros((len(weights), len(by_term.terms)))
    sources[0] = in_url
    named = zone <= Zone.DEFINED
    np.maximum.at(sources, (zone[named] + 1, by_term.group[named]), _part_weights(text)[named])
    sources *= weights[:, None]
    return sources


def _neighbours(by_term: _ByTerm, text: Occurrences) -> Ints:
    """The bits are those of `before_bit()` and `after_bit()` in search/postings.sql."""
    terms, group = by_term.terms, by_term.group[~text.is_part]
    as_before = 1 << (terms >> 8 & 0xFFF) % NEIGHBOUR_BITS
    as_after = 1 << (terms >> 20 & 0xFFF) % NEIGHBOUR_BITS
    bits = np.zeros(len(terms), np.int64)
    np.bitwise_or.at(bits, group[1:], as_before[group[:-1]])
    np.bitwise_or.at(bits, group[:-1], as_after[group[1:]])
    return bits


def _repeats_itself(by_term: _ByTerm, position: Ints, counted: Flags, allowed: float) -> Flags:
    """The frequent terms that mostly follow themselves. These get no extra room in a short text."""
    group, position = by_term.group[counted], position[counted]
    again = np.zeros(len(group), bool)
    for back in (1, 2):
        is_near = position[back:] - position[:-back] <= 2
        again[back:] |= is_near & (group[back:] == group[:-back])
    repeats, count = (np.bincount(g, minlength=len(by_term.terms)) for g in (group[again], group))
    return (repeats >= _MIN_STUFFED_REPEATS) & (2 * repeats > count) & (count > allowed)


def _part_weights(occurrences: Occurrences) -> Floats:
    return np.where(occurrences.is_part, _PART_WEIGHT, 1.0)
