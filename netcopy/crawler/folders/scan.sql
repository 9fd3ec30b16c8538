-- name: known
-- The files that are known under a folder. Imported ones count as new, so that a seed adopts them.
SELECT page.id, url, etag, state::text,
       state <> 'queued' AND (state <> 'excluded' OR cause = 'media type') AS is_watched,
       state = 'fetched' AND cause IS NOT NULL AS has_trouble
FROM page JOIN site ON site.id = site_id
WHERE name = local_files() AND role = 'page' AND starts_with(url, %s)
  AND NOT (imported AND seed_id IS NULL)

-- name: make_due
-- Queues files.
SELECT make_due(%s::bigint[])

-- name: begin_outage
-- Opens an outage of the folders' site, unless one is open.
INSERT INTO outage (site_id, started_at, cause)
SELECT id, now(), %s FROM site WHERE name = local_files() ON CONFLICT DO NOTHING

-- name: end_outage
-- Closes it, unless a folder other than the one with this key is unavailable.
UPDATE outage SET ended_at = greatest(started_at, now()) FROM site
WHERE site.id = site_id AND name = local_files() AND ended_at IS NULL AND NOT EXISTS (
    SELECT FROM seed JOIN page USING (key)
    WHERE page.site_id = site.id AND cause = 'unreachable' AND key <> %s)
