"""Scores a page's relevance to the focus, and each of its links."""

import threading
from collections.abc import Mapping, Sequence

from netcopy.crawler.focus import RELEVANT, categories, features
from netcopy.crawler.focus.classifier import Classifier
from netcopy.crawler.seed import Options
from netcopy.frontier.tasks import Task
from netcopy.frontier.visits import Topic
from netcopy.parse import media_types, urls
from netcopy.parse.page import UnreadableError
from netcopy.store.versions import Version

_LINK_TEXT_SHARE = 0.5  # of a link's score; the rest is its page's relevance
_MIN_LINK_SCORE = 0.001  # tells a link that is followed from one that is only known
_MAX_NOTED_LINKS = 300

# Reading holds the GIL anyway, and hundreds of threads must not each hold a parsed page.
_one_at_a_time = threading.Lock()


class RelevanceScorer:
    def __init__(self, classifier: Classifier, options: Options) -> None:
        self._classifier = classifier
        self._inside = [categories.covers(options.focus, each) for each in classifier.categories]
        self._hard = options.hard

    def score(
        self, page: Task, source: Version, links: Sequence[str]
    ) -> tuple[Topic | None, dict[str, float]]:
        """The page's topic, and the scores of those of its `links` that are to be followed."""
        if media_types.is_binary(source.body):
            return None, {}  # a document has no links to follow, and may take a minute to read
        with _one_at_a_time:
            try:
                parsed = features.read(source)
            except UnreadableError:
                return None, {}
            chances = self._classifier.probabilities(features.page_terms(parsed))
            best, relevance = int(chances.argmax()), float(chances[self._inside].sum())
            texts = {link.url: link.texts for link in parsed.links}
            link_scores = {}
            # The operator chose the seed, whatever it is about.
            if not self._hard or self._inside[best] or page.depth == 0:
                link_scores = {
                    link: self._link_score(relevance, texts.get(link, ())) for link in links
                }
        # Links in menus are on every page, and would make a hub of each.
        cited = [link.url for link in parsed.links if link.descriptions and relevance >= RELEVANT]
        keys = [urls.key(url) for url in cited[:_MAX_NOTED_LINKS]]
        category = self._classifier.categories[best]
        return Topic(page.page_id, category, round(relevance, 4), keys), link_scores

    def _link_score(self, relevance: float, texts: Sequence[str]) -> float:
        by_text = self._relevance(features.terms(texts))
        link_score = (1 - _LINK_TEXT_SHARE) * relevance + _LINK_TEXT_SHARE * by_text
        return max(round(link_score, 3), _MIN_LINK_SCORE)

    def _relevance(self, terms: Mapping[str, int]) -> float:
        return float(self._classifier.probabilities(terms)[self._inside].sum())
