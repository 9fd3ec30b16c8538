-- name: new_segment
INSERT INTO segment (postings) VALUES (%s) RETURNING id

-- name: write_blocks
-- Cuts two long arrays into blocks, which is far quicker than sending each by itself.
INSERT INTO posting
SELECT %(segment)s, term, last - first + 1, (%(impacts)s)[first],
       last - first + 1, (%(documents)s)[first:last], (%(impacts)s)[first:last]
FROM unnest(%(terms)s, %(firsts)s, %(lasts)s) AS block (term, first, last)

-- name: segments
SELECT id, postings FROM segment ORDER BY id

-- name: mostly_dead
SELECT dead_documents > 20 + 0.25 * (SELECT sum(documents) FROM language) FROM corpus

-- name: forget_dead
UPDATE corpus SET dead_documents = 0

-- name: merge
-- Replaces segments by one, without the postings of dead documents. A term's first block carries
-- its whole frequency.
WITH old AS (
    DELETE FROM posting WHERE segment_id = ANY (%(segments)s::integer[]) RETURNING *
), gone AS (
    DELETE FROM segment WHERE id = ANY (%(segments)s::integer[])
), block AS (
    SELECT term_id, nth, max(impact) AS top_impact, count(*) AS size,
           array_agg(document_id) AS documents, array_agg(impact) AS impacts
    FROM (
        SELECT *, (row_number() OVER (PARTITION BY term_id ORDER BY impact DESC) - 1) / 256 AS nth
        FROM (SELECT term_id, unnest(documents) AS document_id, unnest(impacts) AS impact
              FROM old) flat
        WHERE document_id IN (SELECT id FROM document)) ranked
    GROUP BY term_id, nth
), counted AS (
    SELECT term_id, 0 AS nth, sum(frequency) AS frequency FROM old
    GROUP BY term_id HAVING sum(frequency) <> 0
), merged AS (
    INSERT INTO segment (postings) SELECT coalesce(sum(size), 0) FROM block RETURNING id)
INSERT INTO posting
SELECT (SELECT id FROM merged), term_id, coalesce(frequency, 0), coalesce(top_impact, 0),
       coalesce(size, 0), coalesce(documents, '{}'), coalesce(impacts, '{}')
FROM block FULL JOIN counted USING (term_id, nth)
ORDER BY term_id, nth
