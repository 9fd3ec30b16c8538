-- name: by_site
-- The pages, grouped by the section lock that they need.
SELECT site_id, array_agg(id) AS page_ids FROM page WHERE id = ANY (%s::bigint[]) GROUP BY site_id

-- name: lock
-- Keeps the crawler from adding a version, and other bots from sharing a body, meanwhile.
SELECT lock_frontier(), lock_store()

-- name: clear_pages
-- Resets the excluded pages. Without validators, a page that is added again is fetched in full.
UPDATE page SET version_id = NULL, bytes = NULL, look = NULL, etag = NULL, last_modified = NULL,
                fetched_at = NULL, changed_at = NULL
WHERE id = ANY (%s::bigint[]) AND state = 'excluded'
RETURNING id

-- name: erase
-- Deletes the pages' versions and chains, and taints every pack that holds anything of them.
-- A chain and its base belong to one page, so no other page's deltas are affected.
WITH tainted AS (
    UPDATE pack SET tainted = true
    WHERE id IN (SELECT pack_id FROM trace WHERE page_id = ANY (%(pages)s::bigint[]))
), chains AS (
    DELETE FROM chain WHERE page_id = ANY (%(pages)s::bigint[])
), events AS (
    DELETE FROM watch_event WHERE page_id = ANY (%(pages)s::bigint[])
), queued AS (
    DELETE FROM ready_to_archive WHERE page_id = ANY (%(pages)s::bigint[]))
DELETE FROM version WHERE page_id = ANY (%(pages)s::bigint[])

-- name: notify_indexer
-- Makes the indexer mine associations again, and drop the words that no page has any more.
WITH noted AS (UPDATE corpus SET purged = true, documents_mined = 0)
INSERT INTO ready_to_rank DEFAULT VALUES

-- name: retry_all
-- Lets this purge retry the packs and files that an earlier one failed on.
WITH packs AS (UPDATE pack SET failed_at = NULL WHERE tainted AND failed_at IS NOT NULL)
UPDATE unwanted_file SET failed_at = NULL WHERE failed_at IS NOT NULL

-- name: tainted_pack
-- The next pack to rewrite.
SELECT site_id, kind, id AS pack_id FROM pack WHERE tainted AND failed_at IS NULL LIMIT 1

-- name: undeleted_files
-- The files that garbage collection failed to delete.
SELECT path FROM unwanted_file WHERE failed_at IS NOT NULL
