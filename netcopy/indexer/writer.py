"""Replaces a batch of pages in the index, in one transaction."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from netcopy.db import Connection, Queries, as_json, fetch_column, fetch_mapping
from netcopy.indexer import arrays, ocr, opensearch_feed
from netcopy.indexer.analysis import symbols
from netcopy.indexer.analysis.lexicon import FORM_BITS
from netcopy.indexer.analyzer import Analysis, Document
from netcopy.indexer.arrays import CopyRow, Ints, copy_rows
from netcopy.indexer.dedupe import docs_versions, near_duplicates
from netcopy.indexer.expansion.top_terms import TopTerms
from netcopy.indexer.postings import segments, term_counts
from netcopy.parse import urls
from netcopy.settings import Settings

_queries = Queries.beside(__file__)

_TEXT_CHUNK_SIZE = 32_000  # as text_chunk_size() in search/text_chunks.sql


def lock(conn: Connection) -> None:
    """Become the index's only writer until the transaction ends."""
    conn.execute(_queries.lock)


def replace_pages(
    conn: Connection, settings: Settings, page_ids: set[int], documents: Sequence[Document]
) -> None:
    """Remove these pages, and add the documents that are theirs. Needs the `lock`."""
    documents = [each for each in documents if each.job.page_id in page_ids]
    versions = _versions_that_keep_vectors(conn, documents)
    groups = docs_versions.keys_of(conn, page_ids)
    opensearch = opensearch_feed.read_state(conn)
    _count_terms(conn, page_ids, -1)
    conn.execute(_queries.remove_documents, {"pages": list(page_ids), "versions": versions})
    likeness = settings.indexer.duplicate_likeness
    orphans = near_duplicates.dissolve_clusters(conn, list(page_ids), likeness)

    rows = as_json([_document_row(each) for each in documents])
    ids = fetch_mapping(conn, int, int, _queries.add_documents, (rows,))
    indexed = [(np.int32(ids[d.job.page_id]), d, d.analysis) for d in documents if d.analysis]
    copy_rows(
        conn, _queries.copy_term_vector, (_term_vector_row(n, a, opensearch) for n, _, a in indexed)
    )
    copy_rows(conn, _queries.copy_token_stream, (_token_stream_row(n, a) for n, _, a in indexed))
    copy_rows(conn, _queries.copy_outline, (_outline_row(n, a) for n, _, a in indexed))
    copy_rows(conn, _queries.copy_text_chunk, (row for n, d, _ in indexed for row in _chunks(n, d)))
    copy_rows(conn, _queries.copy_signature, (_signature_row(*each) for each in indexed))
    copy_rows(
        conn, _queries.copy_top_terms, (_top_terms_row(n, a.top_terms) for n, _, a in indexed)
    )
    _write_links(conn, documents)
    ocr.enqueue(conn, {d.job.version_id: d.page.scans for _, d, _ in indexed if d.page.scans})
    vectors = {int(document_id): analysis.vector for document_id, _, analysis in indexed}
    if vectors and opensearch.drops_postings:
        _count_terms(conn, page_ids, 1)
    elif vectors:
        segments.add_documents(conn, vectors)
    if vectors:
        conn.execute(_queries.queue_for_embedding, (list(vectors),))
    docs_versions.rank(conn, {*groups, *docs_versions.keys_of(conn, page_ids)})
    near_duplicates.cluster(conn, [*orphans, *vectors], likeness)
    conn.execute(_queries.request_ranking)


def _versions_that_keep_vectors(
    conn: Connection, documents: Sequence[Document]
) -> list[int | None]:
    """A page's vector is made from its text without the template, so it depends on both."""
    pages = [each.job.page_id for each in documents]
    before = fetch_mapping(conn, int, set[int], _queries.template_blocks, (pages,))
    return [
        each.job.version_id
        for each in documents
        if each.analysis and before.get(each.job.page_id) == each.template_blocks
    ]


def _count_terms(conn: Connection, page_ids: set[int], sign: int) -> None:
    """From the stored term vectors both times, so that a page takes away just what it added."""
    if rows := conn.execute(_queries.counted_terms, (list(page_ids),), binary=True).fetchall():
        documents = ((arrays.load(terms), arrays.load(flags, "i4")) for terms, flags in rows)
        segments.add(conn, term_counts.of_documents(documents, sign), of_counts=True)
        conn.execute(_queries.count_documents, (sign * len(rows),))


def _document_row(document: Document) -> dict[str, object]:
    page = document.page
    versioned = docs_versions.parse(document.job.url) if document.analysis else None
    return {
        **document.job._asdict(),
        "verdict": document.verdict,
        "reason": document.reason,
        "title": page.title or (document.job.url if document.analysis else None),
        "language": document.language,
        "stemmed_as": document.stemmed_as,
        "length": document.analysis and document.analysis.vector.length,
        "is_listing": bool(document.analysis and document.analysis.is_listing),
        "expires_at": page.directives.unavailable_after if document.analysis else None,
        "filetype": document.filetype,
        "published_at": page.published_at,
        "dated_at": document.modified_at,
        "unversioned_key": versioned and versioned.key,
        "docs_version": versioned and versioned.label,
        "links": len({urls.identity(link.url) for link in page.links}),
        "canonical_key": urls.key(page.canonical) if page.canonical and document.analysis else None,
    }


def _term_vector_row(
    document_id: np.int32, analysis: Analysis, opensearch: opensearch_feed.State
) -> CopyRow:
    """search/term_vectors.sql describes an entry's bits."""
    vector = analysis.vector
    tf = np.minimum(np.round(128 * np.sqrt(vector.tf)), 0xFFF).astype(np.int64)
    prominence = np.minimum(np.round(20 * vector.prominence), 0x7FF).astype(np.int64)
    tiers, forms = vector.tiers.astype(np.int64), vector.words & FORM_BITS
    entries = vector.terms >> 32 << 32 | tf << 20 | prominence << 9 | tiers << 6 | forms
    entries[analysis.symbols < symbols.SHORT] |= 1 << 8
    low_bits = vector.terms.astype(np.int32) if opensearch.alias else None
    identifiers = " ".join(sorted(analysis.identifiers))  # so that they compress well
    return document_id, entries, identifiers, low_bits, opensearch.drops_postings


def _token_stream_row(document_id: np.int32, analysis: Analysis) -> CopyRow:
    passages, names = analysis.passages, analysis.passages.names
    return (
        document_id,
        passages.stream,
        passages.bounds,
        arrays.dump_strings(passages.contexts),
        passages.starts,
        passages.sentence_ends,
        arrays.dump_strings([name.symbols for name in names]),
        np.array([name.weight for name in names], np.int16),
        np.array([name.size for name in names], np.int16),
    )


def _outline_row(document_id: np.int32, analysis: Analysis) -> CopyRow:
    passages, anchors = analysis.passages, analysis.layout.anchors
    return (
        document_id,
        passages.lead_sentence and np.int32(passages.lead_sentence),
        analysis.layout.own_title,
        _int4([name.sentence for name in passages.names]),
        passages.sentence_offsets,
        passages.snippet_lengths,
        _int4([offset for offset, _ in anchors]),
        arrays.dump_strings([anchor.encode() for _, anchor in anchors], "text"),
    )


def _chunks(document_id: np.int32, document: Document) -> Iterable[CopyRow]:
    text = document.page.text
    for nth, start in enumerate(range(0, max(len(text), 1), _TEXT_CHUNK_SIZE)):
        yield document_id, np.int32(nth), text[start : start + _TEXT_CHUNK_SIZE]


def _signature_row(document_id: np.int32, document: Document, analysis: Analysis) -> CopyRow:
    checksums, signature = document.checksums, analysis.signature
    return (
        document_id,
        np.int32(checksums.heading),
        np.int32(checksums.prose),
        signature.heading_words,
        np.int32(signature.subject),
        _int4(sorted(checksums.blocks)),
        _int4(sorted(document.template_blocks)),
        signature.minhash,
        signature.buckets,
    )


def _top_terms_row(document_id: np.int32, top: TopTerms) -> CopyRow:
    return document_id, np.int16(top.primary_count), top.words, top.names or None


def _write_links(conn: Connection, documents: Sequence[Document]) -> None:
    targets = {link.url for each in documents for link in each.page.links}
    keys = [_key_and_domain(url)[0] for url in targets if len(url) <= urls.MAX_URL_LENGTH]
    known = set(
        fetch_column(conn, bytes, _queries.known_targets, (" ".join(key.hex() for key in keys),))
    )
    copy_rows(
        conn, _queries.copy_link, (row for each in documents for row in _link_rows(each, known))
    )


def _link_rows(document: Document, known: set[bytes]) -> Iterable[CopyRow]:
    source, domain = np.int64(document.job.page_id), urls.domain(document.job.url)
    seen = {urls.key(document.job.url).bytes}
    for link, words in zip(document.page.links, document.anchor_words, strict=True):
        if len(link.url) > urls.MAX_URL_LENGTH:
            continue
        key, target_domain = _key_and_domain(link.url)
        if key not in seen:
            seen.add(key)
            text, kind = link.texts[0] if link.texts else "", str(link.kind)
            target = None if key in known else link.url
            yield source, key, target_domain == domain, link.follow, kind, target, text, words


@lru_cache(maxsize=16384)  # a site's pages link to the same few again and again
def _key_and_domain(url: str) -> tuple[bytes, str]:
    return urls.key(url).bytes, urls.domain(url)


def _int4(values: Ints | Sequence[int]) -> Ints:
    return np.asarray(values, np.int32)
