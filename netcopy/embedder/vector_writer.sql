-- name: lock
-- Keeps indexers from replacing a document, and embedders from changing the model, until the
-- transaction ends. A stalled embedder must not hold them up for long.
SELECT set_config('idle_in_transaction_session_timeout', '60s', true), lock_index()

-- name: is_current
-- Whether the stored vectors were made this way; NULL if there are none.
SELECT digest = %(digest)s AND recipe = %(recipe)s FROM embedding_model

-- name: forget_model
-- Deletes the vectors, and queues every page.
SELECT forget_model()

-- name: set_model
-- Notes how the vectors are made.
UPDATE embedding_model
SET name = %(name)s, digest = %(digest)s, recipe = %(recipe)s, dimensions = %(dimensions)s

-- name: text
-- A document's text and outline.
SELECT own_title, text_of(document_id) AS text, passage_starts, name_sentences, sentence_offsets
FROM outline JOIN token_stream USING (document_id) WHERE document_id = %s

-- name: new_words
-- The top terms of some documents that have no vector, nor a singular in the model's vocabulary.
SELECT DISTINCT spelling FROM word
WHERE id = ANY (ARRAY(
        SELECT unnest(words[:%(top)s]) FROM top_terms WHERE document_id = ANY (%(ids)s::integer[])))
  AND NOT is_identifier(spelling) AND length(spelling) BETWEEN 3 AND 24 AND (
      SELECT true FROM word_vector
      WHERE word_vector.spelling IN (word.spelling, regexp_replace(word.spelling, 's$', ''))
        AND (is_general OR word_vector.spelling = word.spelling) LIMIT 1
  ) IS NULL
ORDER BY 1

-- name: add_page
-- Stores the vector of a document's page.
INSERT INTO page_vector
SELECT page_id, version_id, site_id, %s, %s, %s::varbit, %s::text[]::varbit[]
FROM document WHERE id = %s ON CONFLICT DO NOTHING

-- name: add_words
-- Stores the vectors of words, unless they have been purged meanwhile.
INSERT INTO word_vector SELECT false, * FROM unnest(%s::text[], %s::bytea[]) new (spelling, nibbles)
WHERE (SELECT true FROM unaccented(new.spelling) plain, words_spelled(plain) LIMIT 1)
ON CONFLICT DO NOTHING

-- name: delete_unused_words
-- Deletes the vectors of words that are no longer among any document's top terms.
DELETE FROM word_vector WHERE spelling IN (
    SELECT spelling FROM word_vector WHERE NOT is_general
    EXCEPT SELECT spelling FROM word WHERE id IN (SELECT unnest(words[:%(top)s]) FROM top_terms))

-- name: try_lock_clustering
-- False when another embedder is clustering.
SELECT pg_try_advisory_lock(clustering_lock())

-- name: unlock_clustering
-- Lets another embedder cluster.
SELECT pg_advisory_unlock(clustering_lock())
