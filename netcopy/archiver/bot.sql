-- name: tune_session
-- Pages are read by key. A sequential scan that suits a tiny table would stay cached as it grows.
SET enable_seqscan = off

-- name: queued_pages
-- The oldest queued pages that can be archived now, by site.
SELECT site_id, array_agg(DISTINCT page_id) AS page_ids FROM (
    SELECT id, page_id FROM ready_to_archive
    WHERE may_retry(failed_at)
      AND (NOT after_indexer OR page_id NOT IN (
          SELECT page_id FROM ready_to_parse UNION ALL SELECT page_id FROM ready_to_notify))
    ORDER BY id LIMIT 500
) request JOIN page ON page.id = page_id
GROUP BY site_id ORDER BY min(request.id)

-- name: page
-- A page with the ids of its queue entries, which are deleted when it is done.
SELECT url, version_id, now(),
       ARRAY(SELECT id FROM ready_to_archive WHERE page_id = %(page)s) AS queue_ids
FROM page WHERE id = %(page)s

-- name: awaits_indexer
-- Whether the indexer or the notifier has yet to compare a version with the one before it.
SELECT EXISTS (
    SELECT FROM version WHERE page_id = %s AND (
        change IS NULL AND page_id IN (SELECT page_id FROM ready_to_parse)
        OR page_id IN (SELECT page_id FROM ready_to_notify)))

-- name: wait_for_indexer
-- Holds queue entries back until those have processed their page.
UPDATE ready_to_archive SET after_indexer = true WHERE id = ANY (%s::bigint[])

-- name: postpone
-- Skips a damaged page for a while; see may_retry().
UPDATE ready_to_archive SET failed_at = now() WHERE id = ANY (%s::bigint[])

-- name: dequeue
-- Deletes the queue entries of a finished page.
DELETE FROM ready_to_archive WHERE id = ANY (%s::bigint[])

-- name: queue_expired
-- Queues the pages that a retention rule may apply to. A version's age counts from its successor.
INSERT INTO ready_to_archive (page_id)
SELECT page_id FROM version GROUP BY page_id
HAVING count(digest) > %(versions)s::bigint + 1
    OR count(*) FILTER (WHERE fetched_at < now() - seconds(%(seconds)s::float8)) > 1
EXCEPT SELECT page_id FROM ready_to_archive
