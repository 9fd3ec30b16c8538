-- name: versions
-- All versions with a body, in file order so that each frame of a pack is decompressed once.
SELECT version.id, url, fetched_at FROM version LEFT JOIN body ON body.digest = packed_digest
WHERE version.digest IS NOT NULL ORDER BY body.pack_id, frame_start, chain_id, place, version.id

-- name: packs
-- All pack files.
SELECT path FROM pack ORDER BY id

-- name: chains
-- All files of delta chains.
SELECT path FROM chain ORDER BY id

-- name: make_listing
-- A table for the paths of the files that exist.
CREATE TEMPORARY TABLE found_file (path text) ON COMMIT DROP

-- name: fill_listing
-- Loads those paths.
COPY found_file FROM STDIN

-- name: orphans
-- The files that exist but that no row refers to.
SELECT path FROM found_file EXCEPT SELECT path FROM stored_file ORDER BY path

-- name: has_other_sessions
-- Whether another netcopy process is connected.
SELECT EXISTS (
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
      AND application_name ~ '^netcopy')

-- name: leased_for
-- Seconds until the last lease runs out. Its holder may have lost only its connection.
SELECT greatest(0, extract(epoch FROM max(coalesce(expires_at, leased_until)) - clock_timestamp())
    )::float8
FROM host_lease LEFT JOIN network ON network.id = network_id

-- name: end_expired_leases
-- Their holders can then record nothing more.
SELECT renew_leases(gen_random_uuid(), 0, '{}', '{}')

-- name: mark_for_refetch
-- Marks the live pages whose current version is damaged. Fetching the same bytes repairs it.
WITH wanted AS (
    UPDATE page SET etag = NULL, last_modified = NULL
    WHERE version_id = ANY (%s::bigint[]) AND state = 'fetched' AND seed_id IS NOT NULL
      AND NOT EXISTS (SELECT FROM version WHERE id = version_id AND chain_id IS NOT NULL)
    RETURNING id, version_id
), marked AS (
    UPDATE version SET damaged = true WHERE id IN (SELECT version_id FROM wanted))
SELECT id FROM wanted

-- name: recrawl
-- Queues pages for the crawler.
SELECT recrawl(%s::bigint[])

-- name: lock_sections
-- Waits for the bots that are moving versions of the same sites.
SELECT pg_advisory_xact_lock(section_locks(), site_id::integer) FROM (
    SELECT DISTINCT site_id FROM version JOIN page ON page.id = page_id
    WHERE version.id = ANY (%s::bigint[]) ORDER BY site_id) sites

-- name: fall_back
-- A page that loses its current version gets the newest remaining one, if any, until its next
-- visit. Returns the pages to crawl again.
WITH affected AS (
    SELECT page.id, state = 'fetched' AS was_live, last.id AS last_id, last.bytes
    FROM page LEFT JOIN LATERAL (
        SELECT id, bytes FROM version
        WHERE page_id = page.id AND digest IS NOT NULL AND id <> ALL (%(ids)s::bigint[])
        ORDER BY fetched_at DESC LIMIT 1) last ON true
    WHERE version_id = ANY (%(ids)s::bigint[])
), updated AS (
    UPDATE page SET version_id = last_id, bytes = affected.bytes, etag = NULL, last_modified = NULL,
        state = CASE WHEN was_live AND last_id IS NULL THEN 'failed' ELSE state END,
        reason = CASE WHEN was_live AND last_id IS NULL THEN 'its stored copy was damaged'
                      ELSE reason END
    FROM affected WHERE page.id = affected.id
    RETURNING page.id, was_live, seed_id)
SELECT id FROM updated WHERE was_live AND seed_id IS NOT NULL

-- name: delete_versions
-- Deletes versions, and the chains that this leaves empty.
WITH gone AS (DELETE FROM version WHERE id = ANY (%(ids)s::bigint[]) RETURNING chain_id)
DELETE FROM chain WHERE id IN (SELECT chain_id FROM gone) AND NOT EXISTS (
    SELECT FROM version WHERE chain_id = chain.id AND id <> ALL (%(ids)s::bigint[]))

-- name: rewrite_packs
-- Makes the compressor copy the live contents of these packs into new ones.
UPDATE pack SET tainted = true, failed_at = NULL WHERE path = ANY (%s::text[])

-- name: packs_of
-- The packs that hold these versions' bodies.
SELECT DISTINCT pack.path FROM version JOIN body ON body.digest = packed_digest
JOIN pack ON pack.id = body.pack_id WHERE version.id = ANY (%s::bigint[])
