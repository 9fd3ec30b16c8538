-- name: create_temp_tables
-- Holds an import's state, which may not fit in memory. `entry` serves only as a row type.
DROP TABLE IF EXISTS pg_temp.original, pg_temp.deferred, pg_temp.entry;
CREATE TEMPORARY TABLE original (identifier text PRIMARY KEY, version_id bigint NOT NULL);
CREATE TEMPORARY TABLE deferred (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid, url text, at timestamptz, status smallint, headers jsonb, source_id bigint,
    identifiers text[], original_key uuid, original_at timestamptz, payload_digest text);
CREATE INDEX ON deferred (at, id);
CREATE INDEX ON deferred (key, at);
CREATE TEMPORARY TABLE entry (
    candidate candidate_url, at timestamptz, status smallint, known_id bigint, copy copy,
    identifiers text[], due_at timestamptz);
SET enable_seqscan = off  -- the tables outgrow their statistics, and every read here is by key

-- name: analyze
-- Gives the planner statistics; autovacuum does not see temporary tables.
ANALYZE deferred, original

-- name: defer
-- Sets captures aside until all files have been read.
INSERT INTO deferred (
    key, url, at, status, headers, source_id, identifiers, original_key, original_at,
    payload_digest)
SELECT key, url, at, status, headers, source_id, identifiers, original_key, original_at,
       payload_digest
FROM jsonb_populate_recordset(NULL::deferred, %s::jsonb)

-- name: drop_first_404s
-- As in a crawl, it takes a 410 or a second 404 in a row to delete a page.
DELETE FROM deferred miss WHERE status = 404 AND NOT EXISTS (
    SELECT FROM (
        SELECT status, at FROM deferred WHERE key = miss.key AND at < miss.at
        ORDER BY at DESC LIMIT 1) last
    WHERE last.status = 404 AND NOT EXISTS (
        SELECT FROM page JOIN version ON page_id = page.id
        WHERE key = miss.key AND digest IS NOT NULL
          AND version.fetched_at BETWEEN last.at AND miss.at))

-- name: take_deferred
-- Takes the earliest deferred captures, each with the version that has its body. A revisit whose
-- original is not in this import gets the version of that time, which may not be the one meant.
-- It takes one of each page, since merging that may defer another before the page's next.
WITH taken AS (
    DELETE FROM deferred WHERE id = ANY (ARRAY(
        SELECT DISTINCT ON (key) id FROM (SELECT * FROM deferred ORDER BY at, id LIMIT %s) first
        ORDER BY key, at, id))
    RETURNING *)
SELECT taken.url, at, status, taken.headers, payload_digest, source.id AS source_id,
       encode(source.digest, 'hex') AS digest,
       named.id IS NOT NULL OR payload_digest = '' AND original_at IS NULL
           OR abs(extract(epoch FROM source.fetched_at - original_at)) < 1 AS is_certain
FROM taken, LATERAL (
    SELECT coalesce(source_id, (
        SELECT version_id FROM original WHERE identifier = ANY (identifiers)
        ORDER BY array_position(identifiers, identifier) LIMIT 1)) AS id
) named LEFT JOIN LATERAL (
    SELECT * FROM version WHERE digest IS NOT NULL AND id = coalesce(named.id, (
        SELECT version.id FROM page JOIN version ON page_id = page.id
        WHERE page.key = original_key
          AND version.fetched_at < coalesce(original_at, at) + interval '1 second'
        ORDER BY version.fetched_at DESC LIMIT 1))
) source ON true
ORDER BY at, taken.id

-- name: match_versions
-- For each capture: the version that was current then, or the one made of it before; and whether
-- that says the same. If it is the page's last, also when it was last seen, if that is later.
-- Then the next version, if only that says the same.
-- Different captures of one instant lie within a millisecond of it.
SELECT version.id AS version_id, version.fetched_at AS since, is_known,
       CASE WHEN version.id = page.version_id AND page.fetched_at > at + interval '1 ms'
            THEN page.fetched_at END AS confirmed_at,
       next.id AS next_id, next.fetched_at AS next_at
FROM ROWS FROM (jsonb_to_recordset(%s::jsonb) AS (
        key uuid, at timestamptz, digest text, is_distinct boolean, is_rendered boolean))
    WITH ORDINALITY AS capture (key, at, digest, is_distinct, is_rendered, ordinal)
LEFT JOIN page USING (key) LEFT JOIN LATERAL (
    (SELECT id, fetched_at, digest, 1 AS choice FROM version
     WHERE page_id = page.id AND fetched_at BETWEEN at AND at + interval '1 ms'
       AND digest IS NOT DISTINCT FROM decode(capture.digest, 'hex'))
    UNION ALL
    (SELECT id, fetched_at, digest, 2 FROM version
     WHERE page_id = page.id AND fetched_at <= at + interval '1 ms'
     ORDER BY fetched_at DESC LIMIT 1)
    ORDER BY choice LIMIT 1
) version ON true
CROSS JOIN LATERAL (
    SELECT version.digest IS NOT DISTINCT FROM decode(capture.digest, 'hex')
           AND NOT (is_distinct AND choice IS DISTINCT FROM 1)
) compared (is_known)
LEFT JOIN LATERAL (
    SELECT id, fetched_at, digest, noarchive FROM version later
    WHERE page_id = page.id AND fetched_at > at + interval '1 ms' ORDER BY fetched_at LIMIT 1
) next ON next.digest IS NOT DISTINCT FROM decode(capture.digest, 'hex')
    AND NOT (is_known OR is_distinct OR is_rendered OR noarchive)
    AND NOT EXISTS (SELECT FROM rendering WHERE version_id = next.id)
ORDER BY ordinal

-- name: backdate
-- Moves a version to an earlier time, with no other in between.
WITH moved AS (
    UPDATE version SET fetched_at = %(at)s, due_at = NULL WHERE id = %(id)s RETURNING page_id
), dated AS (
    UPDATE page SET changed_at = least(changed_at, %(at)s) FROM moved
    WHERE id = page_id AND NOT EXISTS (
        SELECT FROM version WHERE page_id = page.id AND fetched_at > %(at)s AND id <> %(id)s)
    RETURNING id, role)
INSERT INTO ready_to_parse (page_id) SELECT id FROM dated WHERE role = 'page'

-- name: upsert_hosts
-- Adds the hosts and sites of a batch.
SELECT upsert_hosts(ARRAY(
    SELECT candidate FROM jsonb_populate_recordset(NULL::entry, %(rows)s::jsonb)))

-- name: add_pages
-- Adds the new pages, with no seed and outside the frontier until a crawl reaches them.
INSERT INTO page (key, url, role, site_id, host_id, state, depth, links_seen, boost)
SELECT (candidate).key, (candidate).url, (candidate).role, site_id, host.id, 'queued', 1, 1, 0
FROM jsonb_populate_recordset(NULL::entry, %(rows)s::jsonb)
JOIN host ON origin = (candidate).origin
WHERE NOT EXISTS (SELECT FROM page WHERE key = (candidate).key)

-- name: add_versions
-- Adds the new versions. The indexer classifies each change, and again that of the next version,
-- which now has another predecessor. Nothing else tells it of a page that stays excluded.
-- MATERIALIZED: the JSON is unpacked once.
WITH new AS MATERIALIZED (
    SELECT page.id AS page_id, role, state, entry.*
    FROM jsonb_populate_recordset(NULL::entry, %(rows)s::jsonb) entry
    JOIN page ON key = (candidate).key
    WHERE known_id IS NULL
), added AS (
    INSERT INTO version (
        page_id, url, fetched_at, change, headers, media_type, noarchive, digest, bytes, path,
        due_at)
    SELECT page_id, (candidate).url, at,
        CASE WHEN status <> 200 THEN 'deleted'
             WHEN (SELECT digest FROM version WHERE page_id = new.page_id AND fetched_at < at
                   ORDER BY fetched_at DESC LIMIT 1) IS NULL THEN 'created' END::change,
        (copy).headers, (copy).media_type, coalesce((copy).noarchive, false),
        decode((copy).digest, 'hex'), (copy).bytes, (copy).path, due_at
    FROM new
    RETURNING id, page_id
), rendered AS (
    INSERT INTO rendering
    SELECT id, decode((copy).rendering, 'hex'), decode((copy).rendered, 'base64')
    FROM added JOIN new USING (page_id) WHERE (copy).rendering IS NOT NULL
), following AS (
    UPDATE version SET change = CASE WHEN status <> 200 THEN 'created' END::change
    FROM new, LATERAL (
        SELECT id FROM version WHERE page_id = new.page_id AND fetched_at > at
        ORDER BY fetched_at LIMIT 1) next
    WHERE version.id = next.id AND digest IS NOT NULL
    RETURNING new.page_id, role)
INSERT INTO ready_to_parse (page_id) SELECT page_id FROM following WHERE role = 'page'
UNION SELECT page_id FROM new WHERE role = 'page' AND state = 'excluded'

-- name: update_pages
-- Brings the pages in line with their histories. An import overrides `remove` and the seeds'
-- filters and limits, unless it says itself that the page is excluded. It does not override what
-- the site has told the crawler, such as a redirect or robots.txt.
-- MATERIALIZED: each lateral lookup runs once per page, not once per use of its columns.
WITH decided AS MATERIALIZED (
    SELECT page.id, at, status, known_id, coalesce(said.role, (candidate).role) AS new_role,
        copy_id, copy_bytes,
        latest.fetched_at AS latest_at, latest.digest IS NULL AS is_gone, was_excluded,
        page.role IN ('page', 'asset') AND (was_excluded OR known_id IS NULL AND (
            state IN ('queued', 'failed') OR state IN ('fetched', 'gone') AND at = latest.fetched_at
        ) OR state = 'redirect' AND imported AND seed_id IS NULL AND (at > redirected_at) IS TRUE
        ) AS state_changes
    FROM jsonb_populate_recordset(NULL::entry, %(rows)s::jsonb) JOIN page ON key = (candidate).key
    LEFT JOIN LATERAL (
        SELECT role, state = 'excluded' AS is_excluded FROM described WHERE key = page.key
    ) said ON true,
    LATERAL (
        SELECT fetched_at, digest FROM version WHERE page_id = page.id
        ORDER BY fetched_at DESC LIMIT 1) latest,
    LATERAL (
        SELECT id AS copy_id, bytes AS copy_bytes FROM version
        WHERE page_id = page.id AND digest IS NOT NULL ORDER BY fetched_at DESC LIMIT 1) last_copy,
    LATERAL (
        SELECT state = 'excluded' AND is_excluded IS NOT TRUE AND cause IN (
            'removed', 'scope', 'filter', 'depth', 'limit', 'repeating path', 'endless space'
        ) AS was_excluded) rules)
UPDATE page SET
    imported = imported OR was_excluded OR known_id IS NULL,
    recovered = false,
    seed_id = CASE WHEN NOT was_excluded THEN seed_id END,
    role = CASE WHEN state_changes AND version_id IS DISTINCT FROM copy_id
                THEN coalesce(new_role, role) ELSE role END,
    state = CASE WHEN NOT state_changes THEN state WHEN is_gone THEN 'gone' ELSE 'fetched' END,
    cause = CASE WHEN NOT state_changes THEN cause WHEN is_gone THEN 'status' END,
    reason = CASE WHEN NOT state_changes THEN reason WHEN is_gone THEN 'by an imported capture' END,
    http_status = CASE WHEN NOT state_changes THEN http_status WHEN NOT is_gone THEN 200
                       ELSE coalesce(nullif(status, 200), 410) END,
    redirect_url = CASE WHEN NOT state_changes THEN redirect_url END,
    redirect_key = CASE WHEN NOT state_changes THEN redirect_key END,
    redirected_at = CASE WHEN NOT state_changes THEN redirected_at END,
    version_id = copy_id,
    bytes = copy_bytes,
    etag = CASE WHEN version_id = copy_id THEN etag END,
    last_modified = CASE WHEN version_id = copy_id THEN last_modified END,
    changed_at = CASE WHEN known_id IS NULL AND at = latest_at THEN at ELSE changed_at END,
    fetched_at = CASE WHEN known_id IS NULL AND at = latest_at THEN at
                      WHEN known_id = copy_id THEN greatest(fetched_at, at) ELSE fetched_at END
FROM decided WHERE page.id = decided.id

-- name: add_originals
-- Records the identifiers by which revisit records may refer to these versions.
INSERT INTO original
SELECT unnest(identifiers), coalesce(known_id, (
    SELECT version.id FROM page JOIN version ON page_id = page.id
    WHERE key = (candidate).key AND version.fetched_at = at LIMIT 1))
FROM jsonb_populate_recordset(NULL::entry, %(rows)s::jsonb)
ON CONFLICT DO NOTHING
