-- name: mark_stale
-- Has all segments merged once there is a deleted document for every four live ones or, in an index
-- of fewer postings than `small`, any deleted document or many segments.
WITH due AS (
    UPDATE corpus SET dead_documents = 0
    WHERE dead_documents > 20 + 0.25 * (SELECT sum(documents) FROM language)
       OR (SELECT sum(postings) < %(small)s AND (dead_documents > 0 OR count(*) > 3) FROM segment)
    RETURNING 1)
UPDATE segment SET stale = true WHERE EXISTS (SELECT FROM due)

-- name: unfinished
-- The segment that is being written by a merge, if one is.
SELECT id, merged_through, of_anchors, of_counts, (
    SELECT sum(postings)::bigint FROM segment source WHERE merging_into = merged.id
) AS source_postings
FROM segment merged WHERE merged_through IS NOT NULL

-- name: begin
-- Begins to merge the stale segments, or else the lowest level that is full. A level is the
-- segments of like size, so a posting is rewritten once for each growth by the merge factor.
WITH due AS (
    SELECT of_anchors, of_counts, array_agg(id) AS ids FROM segment, LATERAL (
        SELECT CASE WHEN NOT stale
                    THEN floor(ln(greatest(postings::float8 / %(small)s, 1)) / ln(%(factor)s)) END
    ) sized (level)
    GROUP BY of_anchors, of_counts, level HAVING level IS NULL OR count(*) >= %(factor)s
    ORDER BY level NULLS FIRST LIMIT 1
), merged AS (
    INSERT INTO segment (postings, of_anchors, of_counts, merged_through)
    SELECT 0, of_anchors, of_counts, -1::bigint << 63 FROM due RETURNING id)
UPDATE segment SET merging_into = merged.id FROM due, merged WHERE segment.id = ANY (ids)

-- name: source_blocks
-- The blocks of a merge's sources that may hold terms of a range.
SELECT array_send(terms) AS terms, array_send(ends) AS ends, array_send(block.postings) AS postings
FROM segment, LATERAL (
    SELECT * FROM posting_block
    WHERE segment_id = segment.id AND last_term > %(after)s AND last_term <= coalesce((
        SELECT min(last_term) FROM posting_block
        WHERE segment_id = segment.id AND last_term >= %(last)s), %(last)s)
    OFFSET 0  -- one range scan for each segment, rather than a join with all blocks
) block
WHERE merging_into = %(merged)s

-- name: live_documents
-- The documents that exist in a range of ids.
SELECT array_send(ARRAY(SELECT id FROM document WHERE id BETWEEN %s AND %s ORDER BY id))

-- name: advance
-- Notes how far a merge has come.
UPDATE segment SET merged_through = %s, postings = postings + %s WHERE id = %s

-- name: finish
-- Makes the merged segment live, and deletes its sources.
WITH sources AS (
    DELETE FROM segment WHERE merging_into = %(merged)s RETURNING id
), blocks AS (
    DELETE FROM posting_block WHERE segment_id = ANY (ARRAY(SELECT id FROM sources)))
UPDATE segment SET merged_through = NULL WHERE id = %(merged)s
