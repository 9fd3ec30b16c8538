-- name: tune_session
-- Pages are read by key. A plan that scans a table while it is tiny would be kept when it is not.
SET enable_seqscan = off

-- name: waiting
-- The oldest requests that can be met now, by site.
SELECT site_id, array_agg(DISTINCT page_id) FROM (
    SELECT id, page_id FROM ready_to_archive
    WHERE may_retry(failed_at)
      AND (NOT after_indexer OR page_id NOT IN (SELECT page_id FROM ready_to_parse))
    ORDER BY id LIMIT 500
) request JOIN page ON page.id = page_id
GROUP BY site_id ORDER BY min(request.id)

-- name: page
SELECT url, version_id, now(),
       ARRAY(SELECT id FROM ready_to_archive WHERE page_id = %(page)s) AS requests
FROM page WHERE id = %(page)s

-- name: versions
SELECT version.id, fetched_at, digest, coalesce(version.bytes, 0), noarchive, chain_id, place,
       base_id
FROM version LEFT JOIN chain ON chain.id = chain_id
WHERE version.page_id = %s ORDER BY fetched_at DESC, version.id DESC

-- name: awaits_indexer
-- The indexer has yet to compare a version with the one before it.
SELECT EXISTS (
    SELECT FROM version
    WHERE page_id = %s AND change IS NULL AND page_id IN (SELECT page_id FROM ready_to_parse))

-- name: wait_for_indexer
UPDATE ready_to_archive SET after_indexer = true WHERE id = ANY (%s::bigint[])

-- name: put_off
UPDATE ready_to_archive SET failed_at = now() WHERE id = ANY (%s::bigint[])

-- name: answer
DELETE FROM ready_to_archive WHERE id = ANY (%s::bigint[])

-- name: queue_expired
-- Pages that a retention rule may apply to. The oldest version's age runs from the next one.
INSERT INTO ready_to_archive (page_id)
SELECT page_id FROM version GROUP BY page_id
HAVING count(digest) > %(versions)s::bigint + 1
    OR count(*) FILTER (WHERE fetched_at < now() - seconds(%(seconds)s::float8)) > 1
EXCEPT SELECT page_id FROM ready_to_archive
