-- name: try_lock
SELECT pg_try_advisory_lock(deletion_lock())

-- name: unlock
SELECT pg_advisory_unlock(deletion_lock())

-- name: unwanted
SELECT id, path, stamp FROM unwanted_file
WHERE may_retry(failed_at) AND (writer IS NULL OR writer NOT IN (SELECT pid FROM pg_stat_activity))
ORDER BY id LIMIT %s

-- name: note_stamps
-- Returns those that are still unwanted: a draft's writer may have recorded it just before ending.
-- A version names one of these paths if the file was lost, and its name was then taken again.
UPDATE unwanted_file file SET stamp = noted.stamp
FROM unnest(%s::bigint[], %s::text[]) noted (id, stamp) WHERE file.id = noted.id
RETURNING file.id, path, file.stamp, (SELECT true FROM version WHERE path = file.path LIMIT 1) named

-- name: put_off
UPDATE unwanted_file SET failed_at = now() WHERE id = %s

-- name: forget
DELETE FROM unwanted_file WHERE id = ANY (%s::bigint[])
