-- name: revision
-- Moves whenever the seeds change.
SELECT seeds_revision FROM installation

-- name: bring_forward
-- Shortens waits, as the interval may have been longer when these checks were planned.
WITH named AS (UPDATE url_check SET due_at = least(due_at, now() + seconds(%(interval)s)))
UPDATE watch SET due_at = now() + seconds(%(interval)s) WHERE site_id IN (
    SELECT site_id FROM watch WHERE due_at > now() + seconds(%(interval)s) FOR UPDATE SKIP LOCKED)

-- name: take_due
-- The sites that are due. A run that ends by itself takes each site once, due or not.
SELECT site_id FROM watch
WHERE site_id <> ALL (%(running)s::bigint[] || %(skipped)s::bigint[])
  AND has_label(page_id, %(label)s)
  AND CASE WHEN %(unchecked_since)s::timestamptz IS NULL THEN due_at <= now()
           ELSE (checked_at >= %(unchecked_since)s) IS NOT TRUE END
ORDER BY due_at LIMIT %(free)s FOR UPDATE SKIP LOCKED

-- name: plan_next
-- Plans the next check first, so a proctor that dies costs its sites one. Checks may take a quarter
-- of the requests that a host or a network allows, and the rest are the crawler's.
UPDATE watch SET due_at = now() + seconds(greatest(
    %(interval)s, 4 * %(host_gap)s, 4 * %(address_gap)s * (
        SELECT count(*) FROM host JOIN watch USING (site_id) WHERE network_id = %(network_id)s)))
WHERE site_id = %(id)s

-- name: claim
-- Keeps other proctors from checking a site until it is released.
SELECT pg_try_advisory_lock(check_locks(), %s::integer)

-- name: release
-- Ends that claim.
SELECT pg_advisory_unlock(check_locks(), %s::integer)

-- name: make_due_again
-- Makes a site due again, whose check was cut short by a signal or with the database.
WITH named AS (UPDATE url_check SET due_at = now() WHERE -id = %(id)s)
UPDATE watch SET due_at = now() WHERE site_id = %(id)s

-- name: next_due_in
-- Seconds until a site is due. One whose check is still running may be overdue, hence the minimum.
SELECT greatest(coalesce(extract(epoch FROM min(due_at) - now()), 60), 0.25)::float8
FROM (SELECT due_at FROM watch WHERE has_label(page_id, %(label)s)
      UNION ALL
      SELECT url_check.due_at FROM url_check LEFT JOIN host ON origin = origin_in(url)
      WHERE coalesce(label, '') = %(label)s) planned
