-- name: begin
-- Notes where the recovered rows start, and what each pack holds, be it needed or not.
SET LOCAL enable_seqscan = off;  -- the tables outgrow their statistics
SELECT lock_store();
CREATE TEMPORARY TABLE before ON COMMIT DROP AS
SELECT (SELECT coalesce(max(id), 0) FROM version) AS last_version,
       (SELECT coalesce(max(id), 0) FROM pack) AS last_pack;
CREATE TEMPORARY TABLE pack_content (pack_id bigint, key uuid, digest bytea) ON COMMIT DROP;
CREATE TEMPORARY TABLE found (  -- serves only as a row type
    candidate candidate_url, fetched_at timestamptz, headers jsonb, media_type text,
    noarchive boolean, digest bytea, bytes bigint, path text, pack_id bigint, place integer
) ON COMMIT DROP

-- name: upsert_hosts
-- Adds the hosts and sites of some URLs.
SELECT upsert_hosts(ARRAY(
    SELECT candidate FROM jsonb_populate_recordset(NULL::candidate_url, %s::jsonb) candidate))

-- name: add_pages
-- Adds the new pages as an import does: with no seed, and outside the frontier.
INSERT INTO page (key, url, role, site_id, host_id, state, depth, links_seen, boost)
SELECT key, url, role, site_id, host.id, 'queued', 1, 1, 0
FROM jsonb_populate_recordset(NULL::candidate_url, %s::jsonb) JOIN host USING (origin)
ON CONFLICT DO NOTHING

-- name: add_pack
-- A pack that is left with only other packs' bodies names no site, and any will do for it.
WITH added AS (
    INSERT INTO pack (
        path, site_id, kind, method, trials, dictionary_bytes, bytes, body_bytes, records, tainted)
    SELECT %(path)s, id, 'other', %(method)s, '{}', %(dictionary_bytes)s, %(file_bytes)s,
           %(body_bytes)s, cardinality(%(keys)s::uuid[]), %(is_damaged)s
    FROM site WHERE name = %(site)s OR %(site)s::text IS NULL LIMIT 1
    RETURNING id
), noted AS (
    INSERT INTO pack_content
    SELECT id, unnest(%(keys)s::uuid[]), unnest(%(digests)s::bytea[]) FROM added)
SELECT id FROM added

-- name: add_bodies
-- Places the bodies that no other pack has.
INSERT INTO body (pack_id, digest, frame_start, frame_bytes, start, bytes)
SELECT %(pack)s, * FROM unnest(
    %(digest)s::bytea[], %(frame_start)s::bigint[], %(frame_bytes)s::bigint[],
    %(start)s::bigint[], %(bytes)s::bigint[])
ON CONFLICT DO NOTHING

-- name: bodies
-- Where those of some digests that any pack has are.
SELECT path, method, dictionary_bytes, digest, frame_start, frame_bytes, start, body.bytes
FROM body JOIN pack ON pack.id = pack_id WHERE digest = ANY (%s::bytea[])

-- name: add_versions
-- Adds loose or packed versions. One that was being moved to another pack is in both.
INSERT INTO version (
    page_id, url, fetched_at, headers, media_type, noarchive, digest, bytes, path, pack_id)
SELECT page.id, (candidate).url, found.fetched_at, headers, media_type, noarchive, digest,
       found.bytes, path, pack_id
FROM jsonb_populate_recordset(NULL::found, %s::jsonb) found JOIN page ON key = (candidate).key
WHERE NOT EXISTS (
    SELECT FROM version
    WHERE (page_id, fetched_at, digest) = (page.id, found.fetched_at, found.digest))

-- name: base
-- A version of a page with this digest that is newer than a chain's first entry. A label may have
-- the same time, as an import moves a capture only in the database to keep it in order.
SELECT version.id FROM page JOIN version ON page_id = page.id
WHERE key = %(key)s AND digest = %(digest)s
  AND (version.fetched_at > %(after)s OR version.fetched_at = %(after)s AND path IS NOT NULL)
ORDER BY path IS NULL DESC, version.fetched_at LIMIT 1

-- name: add_chain
-- Adds a chain with those of its versions that no other chain has. A pack may still hold some.
WITH entry AS MATERIALIZED (
    SELECT found.*, page.id AS page_id, known.id AS known_id
    FROM jsonb_populate_recordset(NULL::found, %(rows)s::jsonb) found
    JOIN page ON key = (candidate).key
    LEFT JOIN version known
        ON (page_id, known.fetched_at, known.digest) = (page.id, found.fetched_at, found.digest)
    WHERE known.chain_id IS NULL
), added AS (
    INSERT INTO chain (path, page_id, base_id, bytes)
    SELECT %(path)s, page_id, %(base)s, %(bytes)s FROM entry LIMIT 1 RETURNING id
), moved AS (
    UPDATE version SET chain_id = added.id, place = entry.place, path = NULL, pack_id = NULL
    FROM added, entry WHERE version.id = known_id)
INSERT INTO version (
    page_id, url, fetched_at, headers, media_type, noarchive, digest, bytes, chain_id, place)
SELECT page_id, (candidate).url, fetched_at, headers, media_type, noarchive, digest, bytes,
       added.id, place
FROM added, entry WHERE known_id IS NULL

-- name: finish
-- Derives all that depends on a page's or a pack's versions together.
SET LOCAL enable_seqscan = on;
ANALYZE version, page, body, pack_content;

-- A loose file may have been packed or archived, and not yet deleted.
DELETE FROM version WHERE id > (SELECT last_version FROM before) AND id IN (
    SELECT id FROM (
        SELECT id, path, digest,
               lag(CASE WHEN path IS NULL THEN digest END) OVER history AS earlier,
               lead(CASE WHEN path IS NULL THEN digest END) OVER history AS later
        FROM version WINDOW history AS (PARTITION BY page_id ORDER BY fetched_at)) neighboured
    WHERE path IS NOT NULL AND digest IN (earlier, later)
    EXCEPT SELECT base_id FROM chain);

CREATE TEMPORARY TABLE recovered_page ON COMMIT DROP AS
SELECT DISTINCT page_id FROM version, before WHERE id > last_version;

-- The indexer classifies the other changes.
UPDATE version SET change = CASE WHEN is_first THEN 'created'::change END
FROM (
    SELECT id, lag(digest) OVER (PARTITION BY page_id ORDER BY fetched_at) IS NULL AS is_first
    FROM version JOIN recovered_page USING (page_id)) placed
WHERE version.id = placed.id AND digest IS NOT NULL AND (is_first OR change = 'created');

UPDATE page SET version_id = latest.id, bytes = latest.bytes, etag = NULL, last_modified = NULL,
    fetched_at = latest.fetched_at, changed_at = latest.fetched_at, imported = seed_id IS NULL,
    state = CASE WHEN state IN ('queued', 'failed') THEN 'fetched' ELSE state END,
    cause = CASE WHEN state NOT IN ('queued', 'failed') THEN cause END,
    reason = CASE WHEN state NOT IN ('queued', 'failed') THEN reason END,
    http_status = CASE WHEN state IN ('queued', 'failed') THEN 200 ELSE http_status END
FROM (
    SELECT DISTINCT ON (page_id) * FROM version JOIN recovered_page USING (page_id)
    WHERE digest IS NOT NULL ORDER BY page_id, fetched_at DESC, chain_id NULLS FIRST) latest
WHERE page.id = latest.page_id AND version_id IS DISTINCT FROM latest.id;

INSERT INTO ready_to_parse (page_id)
SELECT page_id FROM recovered_page JOIN page ON id = page_id WHERE role = 'page'
EXCEPT SELECT page_id FROM ready_to_parse;

DELETE FROM body WHERE pack_id > (SELECT last_pack FROM before)
    AND NOT EXISTS (SELECT FROM version WHERE packed_digest = body.digest);

UPDATE pack SET
    kind = coalesce((SELECT pack_kind(media_type) FROM version WHERE pack_id = pack.id LIMIT 1), kind),
    dead_records = records - (SELECT count(*) FROM version WHERE pack_id = pack.id),
    dead_bytes = body_bytes - (SELECT coalesce(sum(bytes), 0) FROM body WHERE pack_id = pack.id)
WHERE id > (SELECT last_pack FROM before);

INSERT INTO trace (page_id, pack_id)
SELECT page.id, pack_id FROM pack_content JOIN page USING (key)
UNION SELECT page_id, pack_content.pack_id FROM pack_content JOIN version USING (digest)
UNION SELECT page_id, body.pack_id FROM version JOIN body ON body.digest = packed_digest
ON CONFLICT DO NOTHING

-- name: count_recovered
-- How many versions were added, and to how many pages.
SELECT count(*) AS versions, count(DISTINCT page_id) AS pages FROM version, before
WHERE id > last_version
