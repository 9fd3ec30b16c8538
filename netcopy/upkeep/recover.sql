-- name: begin
-- Notes where the recovered rows start, and what each pack holds, be it needed or not.
SET LOCAL enable_seqscan = off;  -- the tables outgrow their statistics
SELECT lock_store();
CREATE TEMPORARY TABLE before ON COMMIT DROP AS
SELECT (SELECT coalesce(max(id), 0) FROM version) AS last_version,
       (SELECT coalesce(max(id), 0) FROM pack) AS last_pack;
CREATE TEMPORARY TABLE lost (id bigint PRIMARY KEY, is_back boolean DEFAULT false) ON COMMIT DROP;
CREATE TEMPORARY TABLE lost_file (path text) ON COMMIT DROP;
CREATE TEMPORARY TABLE missing_pack ON COMMIT DROP AS
SELECT id FROM pack WHERE path IN (SELECT path FROM pack EXCEPT SELECT path FROM found_file);
CREATE TEMPORARY TABLE pack_content (pack_id bigint, key uuid, digest bytea) ON COMMIT DROP;
CREATE TEMPORARY TABLE found (  -- serves only as a row type
    candidate candidate_url, fetched_at timestamptz, headers jsonb, media_type text,
    noarchive boolean, digest bytea, bytes bigint, path text, pack_id bigint, place integer
) ON COMMIT DROP

-- name: note_lost
-- The versions that cannot be read, and those whose record was in a pack that is gone.
WITH noted AS (
    INSERT INTO lost (id)
    SELECT unnest(%s::bigint[]) UNION SELECT id FROM version WHERE pack_id IN (TABLE missing_pack)
    RETURNING id)
INSERT INTO lost_file SELECT path FROM noted JOIN version USING (id) WHERE path IS NOT NULL

-- name: lost
-- Those that have not been read since.
SELECT id FROM lost WHERE NOT is_back ORDER BY id

-- name: note_readable
-- Notes those that have.
UPDATE lost SET is_back = true WHERE id = ANY (%s::bigint[])

-- name: files
-- The files of one folder that may hold something new. A pack or chain that was pending may have
-- been committed since, and a loose file's name may have been reused.
SELECT path FROM found_file WHERE starts_with(path, %s)
EXCEPT SELECT path FROM pack EXCEPT SELECT path FROM chain
EXCEPT SELECT path FROM unwanted_file WHERE writer IS NULL AND NOT starts_with(path, 'netcopy/')
ORDER BY path

-- name: owners
-- The versions that name a loose file, and have its digest.
SELECT url, fetched_at FROM version WHERE path = %s AND digest = %s

-- name: upsert_hosts
-- Adds the hosts and sites of some URLs.
SELECT upsert_hosts(ARRAY(
    SELECT candidate FROM jsonb_populate_recordset(NULL::candidate_url, %s::jsonb) candidate))

-- name: add_pages
-- Adds the new pages as an import does: with no seed, and outside the frontier.
INSERT INTO page (
    key, url, role, site_id, host_id, state, depth, links_seen, boost, imported, recovered)
SELECT key, url, role, site_id, host.id, 'queued', 1, 1, 0, true, true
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
-- Places the bodies that no other pack has, or that a lost version needs.
INSERT INTO body (pack_id, digest, frame_start, frame_bytes, start, bytes)
SELECT %(pack)s, * FROM unnest(
    %(digest)s::bytea[], %(frame_start)s::bigint[], %(frame_bytes)s::bigint[],
    %(start)s::bigint[], %(bytes)s::bigint[])
ON CONFLICT (digest) DO UPDATE SET (pack_id, frame_start, frame_bytes, start) =
    (excluded.pack_id, excluded.frame_start, excluded.frame_bytes, excluded.start)
WHERE EXISTS (SELECT FROM version JOIN lost USING (id) WHERE packed_digest = body.digest)

-- name: bodies
-- Where those of some digests that any pack has are.
SELECT path, method, dictionary_bytes, digest, frame_start, frame_bytes, start, body.bytes
FROM body JOIN pack ON pack.id = pack_id WHERE digest = ANY (%s::bytea[])

-- name: add_versions
-- Adds loose or packed versions. One that is known stays where it is, unless it is lost. What a
-- purge has yet to delete must not come back.
WITH entry AS MATERIALIZED (
    SELECT found.*, page.id AS page_id, known.id AS known_id
    FROM jsonb_populate_recordset(NULL::found, %s::jsonb) found
    JOIN page ON key = (candidate).key
    LEFT JOIN version known
        ON (page_id, known.fetched_at, known.digest) = (page.id, found.fetched_at, found.digest)
    WHERE NOT (state = 'excluded' AND version_id IS NULL
               AND EXISTS (SELECT FROM unwanted_file WHERE path = found.path))
), moved AS (
    UPDATE version SET path = entry.path, pack_id = entry.pack_id, chain_id = NULL, place = NULL
    FROM entry JOIN lost ON lost.id = known_id WHERE version.id = known_id AND NOT is_back)
INSERT INTO version (
    page_id, url, fetched_at, headers, media_type, noarchive, digest, bytes, path, pack_id)
SELECT page_id, (candidate).url, fetched_at, headers, media_type, noarchive, digest, bytes, path,
       pack_id
FROM entry WHERE known_id IS NULL

-- name: base
-- A readable version of a page with this digest that is newer than a chain's first entry. A
-- label's time may not say so, as it is from the clock of the crawler's machine.
SELECT version.id FROM before, page JOIN version ON page_id = page.id
WHERE key = %(key)s AND digest = %(digest)s
  AND (version.fetched_at > %(after)s OR path IS NOT NULL AND version.id > last_version)
  AND NOT EXISTS (SELECT FROM lost WHERE id = version.id AND NOT is_back)
ORDER BY version.fetched_at > %(after)s DESC, path IS NULL DESC, version.fetched_at LIMIT 1

-- name: date_after
-- Corrects such a time.
UPDATE version SET fetched_at = %(after)s + interval '1 microsecond'
WHERE id = %(id)s AND fetched_at <= %(after)s

-- name: add_chain
-- Adds a chain with those of its versions that no readable chain has. A pack may still hold some.
WITH entry AS MATERIALIZED (
    SELECT found.*, page.id AS page_id, known.id AS known_id
    FROM jsonb_populate_recordset(NULL::found, %(rows)s::jsonb) found
    JOIN page ON key = (candidate).key
    LEFT JOIN version known
        ON (page_id, known.fetched_at, known.digest) = (page.id, found.fetched_at, found.digest)
    WHERE known.chain_id IS NULL OR EXISTS (SELECT FROM lost WHERE id = known.id AND NOT is_back)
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

-- name: merge_twins
-- A label's time is not quite its version's. So a new version is the same as its neighbour with
-- the same digest, if that is lost, has the same file, or is what its loose file was packed or
-- archived into.
SET LOCAL enable_seqscan = on;
ANALYZE version, page, body, pack_content, lost;

CREATE TEMPORARY TABLE twin ON COMMIT DROP AS
SELECT new.id AS new_id, old.id AS old_id, lost.id IS NOT NULL AS is_lost
FROM before, (
    SELECT id, path, digest, ARRAY[lag(id) OVER history, lead(id) OVER history] AS neighbours
    FROM version WINDOW history AS (PARTITION BY page_id ORDER BY fetched_at)) new
JOIN version old ON old.id = ANY (neighbours)
LEFT JOIN lost ON lost.id = old.id AND NOT is_back
WHERE new.id > last_version AND new.digest = old.digest AND (
    lost.id IS NOT NULL
    OR new.path IS NOT NULL AND (old.path IS NULL OR old.path = new.path)
       AND NOT EXISTS (SELECT FROM chain WHERE base_id = new.id));

UPDATE version SET (path, pack_id, chain_id, place) = (new.path, new.pack_id, new.chain_id, new.place)
FROM twin JOIN version new ON new.id = new_id WHERE version.id = old_id AND is_lost;
UPDATE chain SET base_id = old_id FROM twin WHERE base_id = new_id AND is_lost;
DELETE FROM version WHERE id IN (SELECT new_id FROM twin)

-- name: finish
-- Derives all that depends on a page's or a pack's versions together.
CREATE TEMPORARY TABLE recovered_page ON COMMIT DROP AS
SELECT page_id FROM version, before WHERE id > last_version
UNION SELECT page_id FROM version JOIN lost USING (id);

UPDATE version SET failed_at = NULL WHERE failed_at IS NOT NULL;

-- The indexer classifies the other changes.
UPDATE version SET change = CASE WHEN is_first THEN 'created'::change END
FROM (
    SELECT id, lag(digest) OVER (PARTITION BY page_id ORDER BY fetched_at) IS NULL AS is_first
    FROM version JOIN recovered_page USING (page_id)) placed
WHERE version.id = placed.id AND digest IS NOT NULL AND (is_first OR change = 'created');

-- A page that was deleted has come back if it has a later version.
UPDATE page SET state = 'queued' FROM recovered_page, before
WHERE page.id = page_id AND state = 'gone' AND last_version < (
    SELECT id FROM version WHERE page_id = page.id ORDER BY fetched_at DESC LIMIT 1);

UPDATE page SET version_id = latest.id, bytes = latest.bytes, etag = NULL, last_modified = NULL,
    fetched_at = latest.fetched_at, changed_at = latest.fetched_at,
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
    dead_bytes = body_bytes - (SELECT coalesce(sum(bytes), 0) FROM body WHERE pack_id = pack.id);

DELETE FROM pack WHERE id IN (TABLE missing_pack)
    AND NOT EXISTS (SELECT FROM version WHERE pack_id = pack.id)
    AND NOT EXISTS (SELECT FROM body WHERE pack_id = pack.id);
DELETE FROM chain WHERE NOT EXISTS (SELECT FROM version WHERE chain_id = chain.id);

-- A name that a lost version has left may belong to a file that could not be placed.
DELETE FROM unwanted_file WHERE path IN (
    SELECT path FROM lost_file UNION SELECT path FROM stored_file WHERE storage <> 'unwanted');

INSERT INTO trace (page_id, pack_id)
SELECT page.id, pack_id FROM pack_content JOIN page USING (key)
UNION SELECT page_id, pack_content.pack_id FROM pack_content JOIN version USING (digest)
UNION SELECT page_id, body.pack_id FROM version JOIN body ON body.digest = packed_digest
ON CONFLICT DO NOTHING

-- name: count_recovered
-- How many versions were added, and to how many pages.
SELECT count(*) AS versions, count(DISTINCT page_id) AS pages FROM version, before
WHERE id > last_version
