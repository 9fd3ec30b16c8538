-- Recording what a fetch found.

-- The page at which a key's redirects end: none if they loop or leave every scope. A public view
-- calls it for analysts, who have no right to `page` of their own.
CREATE FUNCTION final_page(start uuid, only_permanent boolean DEFAULT false) RETURNS SETOF page
STABLE SECURITY DEFINER ROWS 1 BEGIN ATOMIC
    WITH RECURSIVE chain (key) AS (
        SELECT start
        UNION
        SELECT redirect_key FROM chain JOIN page USING (key)
        WHERE state = 'redirect' AND (redirect_is_permanent OR NOT only_permanent))
    SELECT page.* FROM chain JOIN page USING (key) WHERE state <> 'redirect';
END;

-- Whatever changes pages, the counts follow and the indexer gets work.
CREATE FUNCTION track_page_changes() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH held AS (
        SELECT id, url, version_id, site_id, seed_id, bytes, sum(sign) AS sign
        FROM (SELECT *, -1 AS sign FROM before UNION ALL SELECT *, 1 FROM after) page
        WHERE state = 'fetched' AND role = 'page'
        GROUP BY id, url, version_id, site_id, seed_id, bytes HAVING sum(sign) <> 0
    ), sites AS (
        UPDATE site SET pages = pages + more_pages, bytes = bytes + more_bytes
        FROM (SELECT site_id, sum(sign) AS more_pages, sum(sign * bytes) AS more_bytes
              FROM held GROUP BY site_id) sums
        WHERE id = site_id
    ), seeds AS (
        UPDATE seed SET pages = pages + more_pages
        FROM (SELECT seed_id, sum(sign) AS more_pages FROM held GROUP BY seed_id) sums
        WHERE id = seed_id)
    INSERT INTO ready_to_parse (page_id)
    SELECT DISTINCT id FROM held GROUP BY id, url, version_id HAVING sum(sign) <> 0 ORDER BY id;

    INSERT INTO ready_to_rank SELECT WHERE EXISTS (
        SELECT id, redirect_key, redirect_is_permanent, sitemap_priority FROM after
        EXCEPT SELECT id, redirect_key, redirect_is_permanent, sitemap_priority FROM before);
    IF EXISTS (SELECT FROM collection WHERE groups <> '{}') THEN
        INSERT INTO ready_to_rank (for_restrictions) SELECT true WHERE EXISTS (
            SELECT id, seed_id FROM before WHERE state = 'fetched' AND role = 'page'
            EXCEPT SELECT id, seed_id FROM after);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER follow AFTER UPDATE ON page REFERENCING OLD TABLE AS before NEW TABLE AS after
    EXECUTE FUNCTION track_page_changes();

CREATE FUNCTION warn_of_trap() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO warning (site_id, kind, evidence)
    VALUES (NEW.site_id, NEW.cause, format('%s: %s', NEW.url, NEW.reason))
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RAISE WARNING 'Cut off %: %', NEW.url, NEW.reason;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER warn AFTER INSERT OR UPDATE OF cause ON page FOR EACH ROW
    WHEN (NEW.role = 'page' AND NEW.cause IN ('repeating path', 'endless space', 'soft 404'))
    EXECUTE FUNCTION warn_of_trap();

CREATE TYPE copy AS (
    url text, headers jsonb, media_type text, noarchive boolean, digest text, bytes bigint,
    path text,
    supersedes bigint,  -- a version with these bytes, but another rendering or robots header
    rendering text, rendered text  -- a rendering's digest in hex, and its frame in base64
);

CREATE TYPE visit AS (
    lease_id bigint,
    page_id bigint,
    fields jsonb,  -- columns of the page, with their new values
    confirmed boolean,  -- the stored copy now equals the live page
    copy copy,  -- a body that differs from the last
    allowed_duplicates integer,  -- pages with its fingerprint that still count as new
    next_in double precision,  -- 0 for another try in its own band; NULL for never
    attempts smallint,
    trail jsonb,
    onward jsonb,  -- the candidate URL that a redirect makes
    moves_seed boolean,
    topic jsonb  -- see record_topics()
);

-- Counts the pages with each fingerprint, and each URL cluster's run of duplicates. Must come before
-- the pages get their new fingerprints.
CREATE FUNCTION count_fingerprints(visits visit[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH seen AS (
        SELECT site_id, (fields ->> 'look')::bigint AS fingerprint, role, family, page.id,
               allowed_duplicates
        FROM unnest(count_fingerprints.visits) JOIN page ON page.id = page_id
        WHERE fields ? 'look' AND page.look IS DISTINCT FROM (fields ->> 'look')::bigint
    ), counted AS (
        INSERT INTO look
        SELECT site_id, fingerprint, count(*), bool_or(role = 'probe') FROM seen GROUP BY 1, 2
        ON CONFLICT (site_id, fingerprint) DO UPDATE
        SET pages = look.pages + excluded.pages,
            means_missing = look.means_missing OR excluded.means_missing
        RETURNING *
    ), numbered AS (
        SELECT site_id, family, allowed_duplicates, counted.pages + 1
               - row_number() OVER (PARTITION BY site_id, fingerprint ORDER BY id DESC) AS nth
        FROM seen JOIN counted USING (site_id, fingerprint))
    INSERT INTO family
    SELECT site_id, numbered.family, CASE WHEN bool_or(nth = 1 AND allowed_duplicates > 0) THEN 0
        ELSE count(*) FILTER (WHERE nth > allowed_duplicates) + coalesce((
            SELECT barren FROM family
            WHERE (site_id, name) = (numbered.site_id, numbered.family)), 0)
        END
    FROM numbered WHERE numbered.family IS NOT NULL GROUP BY site_id, numbered.family
    ON CONFLICT (site_id, name) DO UPDATE SET barren = excluded.barren;
END $$;

-- Excludes pages that look like the answer to a probe. A front page is spared, since many sites
-- answer every unknown URL with it.
CREATE FUNCTION exclude_soft_404s(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE page SET state = 'excluded', cause = 'soft 404',
        reason = 'a soft 404: the site gives the same answer for a URL that does not exist'
    WHERE id = ANY (ARRAY(
        SELECT twin.id FROM (
            SELECT DISTINCT site_id, fingerprint FROM page JOIN look USING (site_id)
            WHERE id = ANY (ids) AND fingerprint = page.look AND means_missing
        ) missing, LATERAL (
            SELECT *, row_number() OVER (ORDER BY depth, length(url), url) AS nearest FROM page
            WHERE (site_id, look) = (missing.site_id, fingerprint)
              AND role = 'page' AND state = 'fetched'
        ) twin
        WHERE NOT (depth = 0 OR nearest = 1 AND url ~ '/(index\.\w+)?$')
          AND NOT EXISTS (
              SELECT FROM seed WHERE id = seed_id AND options @> '{"trap_limits": false}')));
END $$;

CREATE FUNCTION record_redirects(visits visit[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    moved visit[] := ARRAY(SELECT visit FROM unnest(visits) visit WHERE onward IS NOT NULL);
BEGIN
    IF cardinality(moved) = 0 THEN RETURN; END IF;
    IF EXISTS (SELECT FROM unnest(moved) WHERE moves_seed) THEN
        UPDATE seed SET start_key = (onward ->> 'key')::uuid, start_url = onward ->> 'url'
        FROM unnest(moved) JOIN page ON page.id = page_id
        WHERE moves_seed AND start_key = page.key AND NOT settled;
    END IF;
    PERFORM enqueue((SELECT jsonb_agg(onward) FROM unnest(moved)));
    UPDATE site SET named = true FROM unnest(moved) WHERE moves_seed AND name = onward ->> 'site';
    -- A loop of pages that were each found by a link shows in no redirect chain.
    UPDATE page SET state = 'failed', cause = 'redirect loop', reason = 'its redirects form a loop'
    FROM unnest(moved) WHERE id = page_id AND state = 'redirect' AND key IN (
        WITH RECURSIVE chain (key) AS (
            SELECT page.redirect_key
            UNION
            SELECT hop.redirect_key FROM chain JOIN page hop USING (key)
            WHERE hop.state = 'redirect')
        SELECT key FROM chain) AND onward ->> 'force' IS NULL;
END $$;

-- A copy with a damaged version's digest takes its place. Returns the paths that were taken.
CREATE FUNCTION repair_versions(visits visit[]) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    taken text[];
BEGIN
    WITH repaired AS (
        UPDATE version SET path = (copy).path, pack_id = NULL, damaged = false, failed_at = NULL
        FROM unnest(repair_versions.visits) visit JOIN page ON page.id = visit.page_id
        WHERE version.id = version_id AND damaged AND digest = decode((copy).digest, 'hex')
        RETURNING version.page_id, path
    ), reread AS (
        INSERT INTO ready_to_parse (page_id) SELECT page_id FROM repaired)
    SELECT array_agg(path) INTO taken FROM repaired;
    RETURN taken;
END $$;

-- Records pages' topics. Their links must have been enqueued already.
CREATE FUNCTION record_topics(topics jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF topics IS NULL THEN RETURN; END IF;
    INSERT INTO topic
    SELECT DISTINCT ON (id) id, version_id, category, relevance,
           ARRAY(SELECT id FROM page WHERE key = ANY (links) AND role = 'page')
    FROM jsonb_to_recordset(topics)
         AS given (page_id bigint, category text, relevance real, links uuid[])
    JOIN page ON id = page_id WHERE version_id IS NOT NULL
    ON CONFLICT (page_id) DO UPDATE SET (version_id, category, relevance, links) = (
        excluded.version_id, excluded.category, excluded.relevance, excluded.links);
END $$;

-- Applies what a crawler found. Safe to repeat. Returns the paths of the copies that it did not
-- take: from a lease that was lost, or of a page that was removed meanwhile.
CREATE FUNCTION record_visits(batch jsonb) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    given visit[] := ARRAY(SELECT visit FROM jsonb_populate_recordset(NULL::visit, batch) visit);
    valid visit[];
    taken text[];
BEGIN
    PERFORM lock_frontier();
    valid := ARRAY(
        SELECT visit FROM unnest(given) visit
        WHERE EXISTS (SELECT FROM host_lease WHERE id = lease_id)
          AND EXISTS (SELECT FROM to_be_crawled WHERE page_id = visit.page_id));
    PERFORM count_fingerprints(valid);
    taken := repair_versions(valid);

    WITH recorded AS (
        INSERT INTO version (
            page_id, url, fetched_at, change, headers, media_type, noarchive, digest, bytes, path,
            due_at)
        SELECT page_id, coalesce((copy).url, url), clock_timestamp(),
            CASE WHEN (copy).path IS NULL THEN 'deleted'
                 WHEN live_digest(page_id) IS NULL THEN 'created' END::change,
            (copy).headers, (copy).media_type, coalesce((copy).noarchive, false),
            decode((copy).digest, 'hex'), (copy).bytes, (copy).path,
            CASE WHEN version_id IS NOT NULL THEN (
                SELECT due_at FROM to_be_crawled queued WHERE queued.page_id = page.id) END
        FROM unnest(valid) JOIN page ON page.id = page_id
        WHERE (fields ->> 'state' = 'gone' OR (copy).path IS NOT NULL)
          AND (decode((copy).digest, 'hex') IS DISTINCT FROM live_digest(page_id)
               OR (copy).path IS NOT NULL AND (copy).path <> ALL (coalesce(taken, '{}'))
                  AND (copy).supersedes = page.version_id)
        RETURNING id, page_id, bytes, path
    ), updated AS (
        UPDATE page SET
            (role, state, cause, reason, http_status, look, etag, last_modified,
             visits, changes, watched, change_rate, misses,
             redirect_url, redirect_key, redirect_is_permanent) = (
                SELECT role, state, cause, reason, http_status, look, etag,
                       last_modified, visits, changes, watched, change_rate, misses,
                       redirect_url, redirect_key, redirect_is_permanent
                FROM jsonb_populate_record(page, fields)),
            version_id = CASE WHEN recorded.path IS NULL THEN version_id ELSE recorded.id END,
            bytes = coalesce(recorded.bytes, page.bytes),
            fetched_at = CASE WHEN confirmed THEN now() ELSE fetched_at END,
            changed_at = CASE WHEN recorded.id IS NULL THEN changed_at ELSE now() END,
            redirected_at = CASE
                WHEN NOT fields ? 'redirect_key' OR (fields ->> 'redirect_key')::uuid = redirect_key
                    THEN redirected_at
                WHEN fields ->> 'redirect_key' IS NOT NULL THEN clock_timestamp() END,
            failing_since = CASE WHEN has_failed THEN coalesce(failing_since, now()) END,
            failing_until = CASE WHEN has_failed THEN now() END
        FROM unnest(valid) visit LEFT JOIN recorded USING (page_id), LATERAL (
            SELECT fields ->> 'cause' = 'unreachable' OR (fields ->> 'http_status')::integer >= 500
        ) outcome (has_failed)
        WHERE page.id = visit.page_id)
    SELECT taken || array_agg(path) INTO taken FROM recorded WHERE path IS NOT NULL;

    INSERT INTO rendering
    SELECT version_id, decode((copy).rendering, 'hex'), decode((copy).rendered, 'base64')
    FROM unnest(valid) JOIN page ON page.id = page_id
    WHERE (copy).rendering IS NOT NULL AND (copy).path = ANY (taken)
    ON CONFLICT (version_id) DO UPDATE SET digest = excluded.digest, html = excluded.html;

    DELETE FROM to_be_crawled queued USING unnest(valid) visit
    WHERE queued.page_id = visit.page_id AND next_in IS NULL;
    UPDATE to_be_crawled queued SET
        band = CASE WHEN next_in > 0 THEN revisit_band() ELSE band_of(page) END,
        due_at = now() + seconds(visit_period(page, next_in, confirmed)),
        attempts = coalesce(visit.attempts, 0), trail = visit.trail
    FROM unnest(valid) visit JOIN page ON page.id = visit.page_id
    WHERE queued.page_id = visit.page_id;

    UPDATE seed SET settled = true FROM unnest(valid) JOIN page ON page.id = page_id
    WHERE confirmed AND depth = 0 AND start_key = page.key AND NOT settled;
    PERFORM record_redirects(valid);
    PERFORM record_topics(jsonb_agg(topic)) FROM unnest(valid) WHERE topic IS NOT NULL;
    PERFORM exclude_soft_404s(ARRAY(SELECT page_id FROM unnest(valid) WHERE fields ? 'look'));

    RETURN ARRAY(
        SELECT (copy).path FROM unnest(given) WHERE (copy).path IS NOT NULL
        EXCEPT SELECT unnest(taken));
END $$;

-- name: record_visits
-- Applies a batch of visits.
SELECT record_visits(%s::jsonb)
