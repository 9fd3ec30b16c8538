-- name: copy_from_index
-- Gives some pages' indexed versions their titles. It waits for no lock, which could deadlock.
WITH titled AS (
    SELECT version.id, document.title FROM document JOIN version ON version.id = version_id
    WHERE document.page_id = ANY (%s::bigint[]) FOR NO KEY UPDATE OF version SKIP LOCKED)
UPDATE version SET title = coalesce(titled.title, '') FROM titled WHERE version.id = titled.id

-- name: untitled
-- Those of some pages' last copies that have no title yet.
SELECT version_id FROM page JOIN version ON version.id = version_id
WHERE page.id = ANY (%s::bigint[]) AND role = 'page' AND title IS NULL

-- name: set_title
-- Records one.
UPDATE version SET title = %s WHERE id = %s
