-- name: hold
-- Locks a site's row while its check is recorded.
SELECT FROM watch WHERE site_id = %(site)s FOR UPDATE

-- name: count
-- Adds a check to the day's totals.
INSERT INTO check_day AS today
SELECT %(site)s, current_date, (health = 'up')::integer, (health = 'down')::integer,
       (health = 'unknown')::integer, coalesce(%(latency)s::float8, 0)
FROM CAST(%(health)s AS health) health
ON CONFLICT (site_id, day) DO UPDATE SET
    up = today.up + excluded.up, down = today.down + excluded.down,
    unknown = today.unknown + excluded.unknown, waited = today.waited + excluded.waited

-- name: begin_outage
-- Opens an outage, unless one is open.
INSERT INTO outage (site_id, started_at, cause)
VALUES (%(site)s, now() - seconds(%(ago)s), %(detail)s) ON CONFLICT DO NOTHING
RETURNING started_at, ended_at, cause

-- name: end_outage
-- Closes the open outage, if any.
UPDATE outage SET ended_at = greatest(started_at, now() - seconds(%(ago)s))
WHERE site_id = %(site)s AND ended_at IS NULL
RETURNING started_at, ended_at, cause

-- name: update_uptime
-- The site's health, uptime and votes as of this check.
UPDATE watch SET checked_at = now(), health = %(health)s, detail = %(detail)s,
    certificate_expires_at = coalesce(
        to_timestamp(%(certificate_expires_at)s::float8), certificate_expires_at),
    latency = %(latency)s, uptime = share, uptime_votes = round(%(max_uptime_votes)s * share),
    downtime_votes = least(2e9, %(outage_votes)s * (
        SELECT count(*) FROM outage WHERE site_id = %(site)s
          AND coalesce(ended_at, now()) > now() - seconds(%(window)s)))
FROM (
    SELECT sum(up)::float8 / nullif(sum(up + down), 0) AS share FROM check_day
    WHERE site_id = %(site)s AND day >= (now() - seconds(%(window)s))::date) recent
WHERE site_id = %(site)s

-- name: pause_crawl
-- Keeps crawlers off a site that is down.
SELECT pause_site(%(site)s, now() + seconds(%(pause)s))

-- name: resume_crawl
-- Lets them back.
SELECT pause_site(id, NULL) FROM site WHERE id = %(site)s AND down_until IS NOT NULL
