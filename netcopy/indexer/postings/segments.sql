-- name: create
-- Adds a live segment that is to hold this many postings.
INSERT INTO segment (postings, of_anchors, of_counts) VALUES (%s, %s, %s) RETURNING id

-- name: impacts
-- Scores the terms of some documents by search/bm25.sql. In a select list the arrays are unnested
-- side by side, without being copied to a temporary table first.
SELECT array_send(ARRAY(
    SELECT impact(tf, prominence, norm)
    FROM (SELECT unnest(%(tf)s), unnest(%(prominence)s), unnest(ARRAY(
        SELECT unnest(array_fill(length_norm(length), ARRAY[size::integer]))
        FROM unnest(%(lengths)s, %(sizes)s) AS document (length, size)
    ))) AS posted (tf, prominence, norm)))

-- name: copy_blocks
-- Loads a segment's blocks.
COPY posting_block (segment_id, nth, last_term, terms, ends, doc_freqs, postings)
FROM STDIN (FORMAT binary)

-- name: copy_dense_lists
-- Loads the dense lists of a segment's common terms.
COPY dense_list (segment_id, term, postings) FROM STDIN (FORMAT binary)
