-- name: enqueue
-- Notes a version's scanned pages, unless it has been purged meanwhile.
INSERT INTO scanned_page (version_id, number)
SELECT id, unnest(%s::integer[]) FROM (SELECT id FROM version WHERE id = %s FOR KEY SHARE) kept
ON CONFLICT DO NOTHING

-- name: requeue
-- Has pages read again that were read for other languages. Their text serves until then.
UPDATE scanned_page SET languages = NULL WHERE languages <> %s::text[]

-- name: has_work
-- Whether a scan of a current version waits, or is being read.
SELECT EXISTS (
    SELECT FROM scanned_page scan JOIN version ON version.id = scan.version_id
    JOIN page ON (page.id, page.version_id) = (page_id, version.id)
    WHERE languages IS NULL AND state = 'fetched')

-- name: claim
-- Takes the first waiting page that no running indexer holds.
UPDATE scanned_page SET holder = %(bot)s WHERE (version_id, number) = (
    SELECT scan.version_id, number FROM scanned_page scan
    JOIN version ON version.id = scan.version_id
    JOIN page ON (page.id, page.version_id) = (page_id, version.id)
    WHERE languages IS NULL AND state = 'fetched'
      AND (holder IS NULL OR holder = %(bot)s OR holder NOT IN (SELECT id FROM running_bot))
    ORDER BY scan.version_id LIMIT 1 FOR UPDATE OF scan SKIP LOCKED)
RETURNING version_id, number

-- name: lock_version
-- So that, of two indexers that finish a version's last pages, one sees that none is left.
SELECT FROM version WHERE id = %(version_id)s FOR NO KEY UPDATE

-- name: record
-- Keeps what OCR made of a page.
UPDATE scanned_page
SET text = %(text)s, error = %(error)s, languages = %(languages)s, holder = NULL
WHERE (version_id, number) = (%(version_id)s, %(number)s)

-- name: index_again
-- Queues a version's page once all its scans are read. Its vector was made without them.
WITH finished AS (
    SELECT page_id FROM version WHERE id = %(version_id)s AND NOT EXISTS (
        SELECT FROM scanned_page WHERE version_id = version.id AND languages IS NULL)
), vectors AS (
    UPDATE page_vector SET version_id = 0 WHERE page_id = (TABLE finished))
INSERT INTO ready_to_parse (page_id) TABLE finished
