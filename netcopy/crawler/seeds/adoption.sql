-- name: recovered
-- The next recovered pages that no seed has adopted.
SELECT id, url, role, seed_id, depth, state = 'excluded' AND cause = 'filter' AS is_excluded
FROM page WHERE recovered AND id > %s ORDER BY id LIMIT 5000

-- name: adopt
-- From now on they are pages like any that a crawl found.
UPDATE page SET seed_id = given.seed_id, boost = given.boost, imported = false, recovered = false
FROM unnest(%s::bigint[], %s::bigint[], %s::smallint[]) AS given (id, seed_id, boost)
WHERE page.id = given.id

-- name: exclude
-- Takes pages out of search, with the reason.
SELECT exclude_pages(%s::bigint[], %s::cause, %s)

-- name: readmit
-- Puts pages back in search that the blocklist no longer names. No seed would fetch them.
UPDATE page SET state = 'fetched', cause = NULL, reason = NULL WHERE id = ANY (%s::bigint[])

-- name: make_due
-- Queues pages now.
SELECT make_due(%s::bigint[])
