-- name: unclassified
-- The versions of some pages that have no class yet, each with the last one before it with a body,
-- or 0 if none is kept.
SELECT id, coalesce((
    SELECT id FROM version earlier
    WHERE page_id = version.page_id AND digest IS NOT NULL AND fetched_at < version.fetched_at
    ORDER BY fetched_at DESC LIMIT 1), 0) AS previous_id
FROM version WHERE page_id = ANY (%s::bigint[]) AND change IS NULL
  AND (SELECT role FROM page WHERE id = page_id) = 'page'

-- name: set_change
-- Records a version as no, a minor or a major change.
UPDATE version SET change = %s WHERE id = %s

-- name: keep_lines
-- Keeps a change's lines for the feeds, unless it would show a version that says noarchive.
WITH expired AS (
    DELETE FROM changed_text WHERE version_id IN (
        SELECT version_id FROM changed_text
        WHERE compared_at < now() - interval '90 days' AND version_id <> %(new)s
        LIMIT 10 FOR UPDATE SKIP LOCKED))
INSERT INTO changed_text (version_id, lines)
SELECT id, %(lines)s FROM version
WHERE id = %(new)s AND NOT noarchive AND NOT (SELECT noarchive FROM version WHERE id = %(old)s)
FOR KEY SHARE
ON CONFLICT (version_id) DO UPDATE SET lines = excluded.lines

-- name: restore_changed_at
-- Dates a page by its last change of text, after a version that had none.
UPDATE page SET changed_at = coalesce((
    SELECT max(fetched_at) FROM version WHERE page_id = page.id AND change IS DISTINCT FROM 'none'
), changed_at)
FROM lock_frontier() WHERE id = (SELECT page_id FROM version WHERE id = %s)
