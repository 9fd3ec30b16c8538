"""Turns a batch of stored pages into documents that are ready to write. A bad page fails alone."""

import contextlib
import logging
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np

from netcopy.db import Connection, Queries, fetch_value
from netcopy.indexer import ocr
from netcopy.indexer.analysis import boilerplate, passages, symbols, term_weights, url_tokens, zones
from netcopy.indexer.analysis.boilerplate import Checksums, Sample
from netcopy.indexer.analysis.language_detection import LanguageDetector
from netcopy.indexer.analysis.lexicon import FORM_BITS, Lexicon, Occurrences
from netcopy.indexer.analysis.source_listings import is_listing
from netcopy.indexer.analysis.zones import Zone
from netcopy.indexer.arrays import Ints
from netcopy.indexer.dedupe import minhash
from netcopy.indexer.expansion import top_terms
from netcopy.indexer.links import anchor_text
from netcopy.indexer.work_queue import Job
from netcopy.parse import filetypes, reader, tokenizer, urls
from netcopy.parse.dates import parse_publication_date
from netcopy.parse.headers import header_values
from netcopy.parse.media_types import PDF, media_type
from netcopy.parse.narrowing import narrow
from netcopy.parse.page import Directives, Page, UnreadableError
from netcopy.settings import Settings
from netcopy.store import DamagedError, Store
from netcopy.store.renderings import read_shown
from netcopy.store.scans import Scans, read_scans
from netcopy.store.versions import Location, Version, locate_versions

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_MAX_ATTEMPTS = 6
_MAX_PARSE_SECONDS = 10
_MAX_CACHED_TOKENS = 200_000


class Analysis(NamedTuple):
    layout: zones.Layout
    vector: term_weights.TermVector
    symbols: Ints  # of its terms
    identifiers: list[str]  # as in the table `term_vector`
    passages: passages.Passages
    is_listing: bool
    signature: minhash.Signature
    top_terms: top_terms.TopTerms


@dataclass
class Document:
    job: Job
    verdict: Literal["indexed", "excluded", "failed"] = "indexed"
    reason: str | None = None
    page: Page = field(default_factory=lambda: Page("", []))
    filetype: str | None = None
    modified_at: datetime | None = None  # of a file in a folder
    language: str | None = None
    stemmed_as: str = "en"
    block_checksums: list[int | None] = field(default_factory=list)
    checksums: Checksums = field(default_factory=lambda: Checksums(0, 0, ()))
    template_blocks: set[int] = field(default_factory=set)  # those that are boilerplate
    analysis: Analysis | None = None  # only if it is indexed
    anchor_words: list[bytes | None] = field(default_factory=list)  # for each of the page's links

    def fail(self, reason: str) -> None:
        self.verdict, self.reason = "failed", f"it could not be read: {reason}"
        self.page, self.analysis = Page("", []), None
        self.block_checksums, self.anchor_words = [], []


class _Tokenized(NamedTuple):
    """A page's tokens, as the lexicon has interned them."""

    layout: zones.Layout
    text: Ints
    bold: Ints
    url: Ints
    url_words: Ints  # with its identifiers split
    anchors: Ints  # of all links in a row
    anchor_sizes: list[int]


class Analyzer:
    """Good for one connection and one generation of the index."""

    def __init__(self, conn: Connection, store: Store, settings: Settings) -> None:
        self._conn = conn
        self._store = store
        self._settings = settings.indexer
        self._ranking = settings.ranking
        self._tie_breaker = fetch_value(conn, float, _queries.tie_breaker)
        self._languages = LanguageDetector(conn)
        self._lexicons: dict[str, Lexicon] = {}  # by language

    def analyze(self, jobs: Sequence[Job], sample: Sample | None = None) -> list[Document]:
        """In three passes, since templates and word ids are fetched once for the whole batch.

        A few compressed documents can be slow and long, so the last jobs may be left out. With a
        `sample`, the jobs are among its pages.
        """
        if sum(map(len, self._lexicons.values())) > _MAX_CACHED_TOKENS:
            self._lexicons.clear()
        wanted = {job.version_id: job for job in jobs if job.version_id}
        places = locate_versions(self._conn, list(wanted))
        documents, characters, give_up_at = [], 0, time.monotonic() + _MAX_PARSE_SECONDS
        for version_id, job in wanted.items():
            documents.append(self._parse(job, version_id, places.get(version_id)))
            characters += sum(len(block.text) for block in documents[-1].page.blocks)
            if characters > self._settings.batch_bytes / 4 or time.monotonic() > give_up_at:
                break
        by_site: defaultdict[int, dict[int, Checksums]] = defaultdict(dict)
        for document in documents:
            if document.verdict == "indexed":
                by_site[document.job.site_id][document.job.page_id] = document.checksums
        if sample and sample.site in by_site:
            boilerplate.learn_from(self._conn, sample, by_site[sample.site])
        templates = boilerplate.templates_for(self._conn, by_site)

        by_language = defaultdict(list)
        for document in documents:
            template = templates.get(document.job.site_id, set())
            document.template_blocks = template.intersection(document.checksums.blocks)
            by_language[document.stemmed_as].append(document)
        for language, of_language in by_language.items():
            self._analyze(self._lexicons.setdefault(language, Lexicon(language)), of_language)
        return documents

    def _analyze(self, lexicon: Lexicon, documents: list[Document]) -> None:
        tokenized = []
        for document in documents:
            with _isolating_errors(document):
                tokenized.append((document, self._tokenize(lexicon, document)))
        lexicon.learn(self._conn)
        prominent: list[Ints] = []
        for document, tokens in tokenized:
            with _isolating_errors(document):
                prominent += self._weigh(lexicon, document, tokens)
        if prominent:
            lexicon.list_identifiers(self._conn, np.concatenate(prominent))

    def _parse(self, job: Job, version_id: int, place: Location | None) -> Document:
        document = Document(job)
        if job.attempts > _MAX_ATTEMPTS:
            document.fail(f"the indexer failed on it {_MAX_ATTEMPTS} times; its log has more")
            return document
        try:
            version = read_shown(self._conn, self._store, version_id, place)
        except DamagedError as error:
            document.fail(str(error))
            return document
        kind = media_type(version.body, version.headers, job.url)
        document.filetype = filetypes.name_of(kind)
        if urls.is_file(job.url):
            dates = map(parse_publication_date, header_values(version.headers, "last-modified"))
            document.modified_at = next(dates, None)
        scans = read_scans(self._conn, version_id) if kind == PDF else Scans({}, {})
        with _isolating_errors(document):
            _read_page(document, version, scans.texts)
            remarks = [*document.page.remarks, *ocr.remarks(document.page, scans, self._settings)]
            document.reason = document.reason or "; ".join(remarks) or None
        if document.verdict != "failed":
            document.language = self._languages.detect(document.page)
            document.stemmed_as = self._languages.stemmer_for(document.language)
        return document

    def _tokenize(self, lexicon: Lexicon, document: Document) -> _Tokenized:
        url = url_tokens.of_whole(document.job.url)
        url_words = tokenizer.separate(url)
        is_short = len(url_words) <= self._ranking.max_url_keywords
        url_name = url_tokens.of_last_segment(document.job.url) if is_short else []
        layout, text, bold = zones.lay_out(
            document.page, document.block_checksums, document.template_blocks, url_name
        )
        anchors = [anchor_text.tokens(link) for link in document.page.links]
        intern = lexicon.intern
        return _Tokenized(
            layout,
            text=intern(text),
            bold=intern(bold),
            url=intern(url),
            url_words=intern(url_words),
            anchors=intern([token for each in anchors for token in each]),
            anchor_sizes=[len(each) for each in anchors],
        )

    def _weigh(self, lexicon: Lexicon, document: Document, tokens: _Tokenized) -> list[Ints]:
        """Returns the lexicon's rows for the page's names and anchor text."""
        occurrences, layout = lexicon.occurrences, tokens.layout
        anchors = occurrences(tokens.anchors)
        document.anchor_words = anchor_text.words_by_link(anchors, tokens.anchor_sizes)
        if document.verdict != "indexed":
            return [anchors.row[~anchors.is_part]]
        most = self._ranking.max_url_keywords
        stuffed = (
            len(tokens.url_words) > most and occurrences(tokens.url_words).is_keyword.sum() > most
        )
        url = occurrences(tokens.url[:0] if stuffed else tokens.url)
        text, bold = occurrences(tokens.text), occurrences(tokens.bold)
        vector = term_weights.weigh(layout, text, bold, url, self._ranking, self._tie_breaker)
        term_symbols = symbols.of_terms(vector)
        document.analysis = Analysis(
            layout,
            vector,
            term_symbols,
            identifiers=lexicon.spellings(_identifiers_not_in_text(layout, text, vector)),
            passages=passages.encode(layout, text, term_symbols[vector.occurrences]),
            is_listing=is_listing(layout.own_text),
            signature=minhash.signature(layout, lexicon.checksums(tokens.text)),
            top_terms=top_terms.extract(layout.own_text, vector),
        )
        in_name = layout.token_zones[text.token] < Zone.PROSE
        return [anchors.row[~anchors.is_part], text.row[in_name & ~text.is_part]]


def _identifiers_not_in_text(
    layout: zones.Layout, text: Occurrences, vector: term_weights.TermVector
) -> Ints:
    """Their rows in the lexicon. The view `keywords` finds the others by tokenizing the text."""
    zone = layout.token_zones[text.token]
    in_block = (zone != Zone.TITLE) & (zone != Zone.URL) & (zone != Zone.BOILERPLATE)
    wanted = vector.words & FORM_BITS == 0
    wanted[vector.occurrences[in_block & ~text.is_part]] = False
    rows: Ints = vector.rows[wanted]
    return rows


def _read_page(document: Document, version: Version, recognized: dict[int, str]) -> None:
    url, selectors = document.job.url, document.job.selectors or {}
    body, headers, is_missed = narrow(url, version.body, version.headers, **selectors)
    page = document.page = reader.read(url, body, headers, recognized)
    if is_missed:
        page.remarks.append("nothing on it matches --keep, so all of it counts")
    if reason := _why_not_indexed(page.directives):
        document.verdict, document.reason = "excluded", reason
        page.title, page.blocks = "", []  # its links still count
    for block in page.blocks:
        if not block.text.isascii():  # so that a snippet's letters are those of the lexicon
            block.text = unicodedata.normalize("NFC", block.text)
    document.block_checksums = boilerplate.block_checksums(page)
    document.checksums = boilerplate.page_checksums(page, document.block_checksums)


def _why_not_indexed(asked: Directives) -> str | None:
    if asked.noindex:
        return "it asks not to be indexed (noindex)"
    if (expiry := asked.unavailable_after) and expiry <= datetime.now(UTC):
        return f"it asks not to be indexed after {expiry:%Y-%m-%d %H:%M} UTC (unavailable_after)"
    return None


@contextlib.contextmanager
def _isolating_errors(document: Document) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        document.fail(str(error))
    except Exception as error:  # a bug of ours must not hold up the batch for ever
        log.exception("Could not index %s", document.job.url)
        document.fail(f"{type(error).__name__}; the indexer's log has more")
