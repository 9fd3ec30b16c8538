-- name: lock
-- Takes the index's write lock. A stalled indexer must not hold up the others for long.
SELECT set_config('idle_in_transaction_session_timeout', '60s', true), lock_index()

-- name: template_blocks
-- What was taken for boilerplate when some pages were last indexed.
SELECT page_id, (SELECT template_blocks FROM signature WHERE document_id = id)
FROM document WHERE page_id = ANY (%s::bigint[]) AND verdict = 'indexed'

-- name: remove_documents
-- Removes some pages' documents. Their postings stay until a merge. A page's vector stays if it
-- was made from one of some versions.
WITH removed AS (
    DELETE FROM document WHERE page_id = ANY (%(pages)s::bigint[]) RETURNING id, stemmed_as, length
), links AS (
    DELETE FROM link WHERE source_id = ANY (%(pages)s::bigint[])
), vectors AS (
    DELETE FROM page_vector
    WHERE page_id = ANY (%(pages)s::bigint[]) AND version_id <> ALL (%(versions)s::bigint[])
), unembedded AS (
    DELETE FROM ready_to_embed WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), term_vectors AS (
    DELETE FROM term_vector WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), streams AS (
    DELETE FROM token_stream WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), outlines AS (
    DELETE FROM outline WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), texts AS (
    DELETE FROM text_chunk WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), signatures AS (
    DELETE FROM signature WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), tops AS (
    DELETE FROM top_terms WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), buckets AS (
    DELETE FROM lsh_bucket WHERE document_id = ANY (ARRAY(SELECT id FROM removed))
), languages AS (
    UPDATE language SET documents = documents - lost.pages
    FROM (SELECT stemmed_as, count(length) AS pages FROM removed GROUP BY stemmed_as) lost
    WHERE code = stemmed_as)
UPDATE corpus SET dead_documents = dead_documents + (SELECT count(length) FROM removed)
WHERE EXISTS (SELECT FROM removed)

-- name: add_documents
-- Adds documents from a JSON array, and counts them.
WITH added AS (
    INSERT INTO document (
        page_id, version_id, site_id, verdict, reason, title, language, stemmed_as, length, links,
        canonical_key, is_listing, expires_at, version_at, filetype, published_at, dated_at,
        unversioned_key, docs_version, selectors)
    SELECT page_id, version_id, site_id, verdict, reason, title, language, stemmed_as, length,
           links, canonical_key, is_listing, expires_at, changed_at, filetype,
           coalesce(published_at, listed_publication),
           coalesce(published_at, listed_publication, dated_at, changed_at),
           unversioned_key, docs_version, selectors
    FROM jsonb_populate_recordset(NULL::document, %s::jsonb), LATERAL (
        SELECT changed_at, listed_publication FROM page WHERE page.id = page_id
        OFFSET 0  -- one index lookup for each row, rather than a join with all pages
    ) page
    RETURNING id, page_id, stemmed_as, length
), languages AS (
    UPDATE language SET documents = documents + more.pages
    FROM (SELECT stemmed_as, count(length) AS pages FROM added GROUP BY stemmed_as) more
    WHERE code = stemmed_as)
SELECT page_id, id FROM added

-- name: copy_term_vector
-- Loads each document's terms and their weights.
COPY term_vector (document_id, entries, identifiers, low_bits, is_counted) FROM STDIN (FORMAT binary)

-- name: counted_terms
-- Of some pages that have no postings: each one's terms, and 1 for those of its boilerplate.
SELECT array_send(terms) AS terms, array_send(flags) AS flags
FROM document JOIN term_vector ON document_id = id, LATERAL (
    SELECT array_agg(whole_term(entry, low)), array_agg(is_boilerplate_only(entry)::integer)
    FROM (SELECT unnest(entries), unnest(low_bits)) listed (entry, low)) decoded (terms, flags)
WHERE page_id = ANY (%s::bigint[]) AND is_counted AND terms IS NOT NULL

-- name: count_documents
-- Those that have no postings.
UPDATE corpus SET counted_documents = counted_documents + %s

-- name: copy_token_stream
-- Loads each document's passages and names.
COPY token_stream (
    document_id, stream, bounds, contexts, passage_starts, sentence_ends, names, name_weights,
    name_sizes
) FROM STDIN (FORMAT binary)

-- name: copy_outline
-- Loads what snippets are cut by.
COPY outline (
    document_id, lead_sentence, own_title, name_sentences, sentence_offsets, snippet_lengths,
    anchor_offsets, anchors
) FROM STDIN (FORMAT binary)

-- name: copy_text_chunk
-- Loads each document's text.
COPY text_chunk (document_id, nth, text) FROM STDIN (FORMAT binary)

-- name: copy_signature
-- Loads what boilerplate and near-duplicates are detected by.
COPY signature (
    document_id, heading, prose, heading_words, subject, blocks, template_blocks, minhash, buckets
) FROM STDIN (FORMAT binary)

-- name: copy_top_terms
-- Loads what query expansion draws on.
COPY top_terms (document_id, primary_count, words, names) FROM STDIN (FORMAT binary)

-- name: known_targets
-- Those of some URLs' keys that a page has. They are given between spaces.
SELECT uuid_send(key) FROM page WHERE key = ANY (string_to_array(%s, ' ')::uuid[])

-- name: copy_link
-- Loads the pages' outgoing links.
COPY link (source_id, target_key, internal, follow, kind, target, text, words)
FROM STDIN (FORMAT binary)

-- name: queue_for_embedding
-- Hands new documents on to the embedder, unless their pages have kept their vectors.
INSERT INTO ready_to_embed (document_id)
SELECT id FROM document WHERE id = ANY (%s::integer[])
  AND (SELECT true FROM page_vector WHERE page_id = document.page_id) IS NULL

-- name: request_ranking
-- New documents change votes, anchor text and templates.
INSERT INTO ready_to_rank DEFAULT VALUES
