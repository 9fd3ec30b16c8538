-- Adding discovered URLs to the frontier.

-- A URL that was found, as the crawler classified it. With a cause, it is not to be fetched.
CREATE TYPE candidate_url AS (
    key uuid, url text, spare_url text, origin text, host text, site text, domain text,
    role page_role, seed_id bigint, depth integer, links_seen integer, boost smallint,
    promise real, family text, plain_key uuid, fallback_cluster text,
    cause cause, reason text,
    sitemap_priority real, listed_period double precision, listed_change timestamptz,
    listed_day_ends timestamptz, listed_publication timestamptz, trail jsonb,
    force text,  -- 'respell', 'refetch' or 'unless fetched': what to do though the page is known
    revisit boolean
);

CREATE FUNCTION upsert_hosts(candidates candidate_url[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    unknown candidate_url[] := ARRAY(
        SELECT DISTINCT ON (origin) candidate FROM unnest(candidates) candidate
        WHERE NOT EXISTS (
            SELECT FROM host WHERE host.origin = candidate.origin AND site_id IS NOT NULL));
BEGIN
    IF cardinality(unknown) = 0 THEN RETURN; END IF;
    INSERT INTO site (name, domain) SELECT site, domain FROM unnest(unknown)
    ON CONFLICT DO NOTHING;
    INSERT INTO network (name) SELECT host FROM unnest(unknown) ON CONFLICT DO NOTHING;
    INSERT INTO host (origin, name, site_id, network_id, label)
    SELECT origin, candidate.host, site.id, network.id,
           coalesce((SELECT options ->> 'label' FROM seed WHERE id = seed_id), '')
    FROM unnest(unknown) candidate
    JOIN site ON site.name = candidate.site JOIN network ON network.name = candidate.host
    ON CONFLICT (origin) DO UPDATE SET site_id = excluded.site_id, label = excluded.label;
END $$;

-- What a new sighting adds to known pages.
CREATE FUNCTION merge_known_urls(candidates candidate_url[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    due bigint[];
    waiting bigint[];
BEGIN
    WITH known AS (
        SELECT page.id, candidate.*,
            candidate.cause IS NULL AND (
                candidate.force IN ('respell', 'refetch')
                -- Its links, too deep before, may be within the limit now.
                OR candidate.depth < page.depth AND page.state IN ('fetched', 'redirect')
                   AND seed.options ? 'max_depth'
            ) AS afresh,
            candidate.cause IS NULL AND (
                page.cause IN ('removed', 'scope', 'filter', 'depth', 'focus')
                OR page.cause = 'endless space' AND candidate.family IS NULL
                OR candidate.force = 'unless fetched' AND page.state IN ('redirect', 'failed')
                OR candidate.revisit AND page.state = 'fetched'
                   AND page.fetched_at < now() - interval '10 minutes'
                OR page.state = 'failed' AND page.spare_url IS NULL AND candidate.url <> page.url
                OR candidate.listed_change > page.fetched_at
                   AND candidate.listed_change IS DISTINCT FROM page.listed_change
                -- A bare date cannot announce a later edit on its day, wherever that day is.
                OR page.listed_change IS NOT NULL AND page.fetched_at
                   BETWEEN candidate.listed_change - interval '14 h' AND candidate.listed_day_ends
            ) AS again,
            candidate.force IS NOT NULL OR page.state = 'excluded' AND candidate.cause IS NULL AS adopted
        FROM unnest(candidates) candidate JOIN page USING (key) JOIN seed ON seed.id = candidate.seed_id
    ), changed AS (
        UPDATE page SET
            url = CASE WHEN force = 'respell' THEN known.url ELSE page.url END,
            host_id = CASE WHEN force = 'respell'
                THEN (SELECT id FROM host WHERE host.origin = known.origin) ELSE host_id END,
            spare_url = coalesce(page.spare_url, known.spare_url,
                CASE WHEN force IS NULL THEN nullif(known.url, page.url) END),
            seed_id = CASE WHEN adopted THEN known.seed_id ELSE page.seed_id END,
            depth = least(page.depth, known.depth),
            links_seen = greatest(page.links_seen, known.links_seen),
            promise = greatest(page.promise, known.promise),
            family = CASE WHEN known.family IS NOT NULL THEN page.family END,
            sitemap_priority = coalesce(known.sitemap_priority, page.sitemap_priority),
            listed_period = coalesce(known.listed_period, page.listed_period),
            listed_change = coalesce(known.listed_change, page.listed_change),
            etag = CASE WHEN afresh THEN NULL ELSE etag END,
            last_modified = CASE WHEN afresh THEN NULL ELSE last_modified END
        FROM known
        WHERE page.id = known.id AND (
            afresh OR again OR known.depth < page.depth
            OR page.state = 'queued' AND known.links_seen > page.links_seen
            OR page.state = 'queued' AND known.promise > coalesce(page.promise, -1)
            OR page.family IS NOT NULL AND known.family IS NULL
            OR page.spare_url IS NULL AND coalesce(known.spare_url, known.url) <> page.url
            OR nullif(known.sitemap_priority, page.sitemap_priority) IS NOT NULL
            OR nullif(known.listed_period, page.listed_period) IS NOT NULL
            OR nullif(known.listed_change, page.listed_change) IS NOT NULL)
        RETURNING page.id, page.state, afresh OR again AS now_due)
    SELECT coalesce(array_agg(id) FILTER (WHERE now_due), '{}'),
           array_agg(id) FILTER (WHERE state = 'queued')
    INTO due, waiting FROM changed;

    WITH dated AS (
        UPDATE page SET listed_publication = candidate.listed_publication
        FROM unnest(candidates) candidate
        WHERE candidate.listed_publication IS NOT NULL AND page.key = candidate.key
          AND (page.listed_publication <= candidate.listed_publication) IS NOT TRUE
        RETURNING id, state, page.role)
    INSERT INTO ready_to_parse (page_id) SELECT id FROM dated WHERE state = 'fetched' AND role = 'page';

    PERFORM make_due(due);
    IF waiting IS NOT NULL THEN
        UPDATE to_be_crawled SET band = band_of(page) FROM page
        WHERE page_id = ANY (waiting) AND page.id = page_id AND band <> band_of(page)
          AND trail IS NULL;
    END IF;
    -- A chain to another spelling would be fetched under the wrong host's lease and robots.txt.
    UPDATE to_be_crawled SET trail = candidate.trail, band = first_band()
    FROM unnest(candidates) candidate JOIN page USING (key) JOIN host ON host.id = page.host_id
    WHERE candidate.trail IS NOT NULL AND page_id = page.id AND host.origin = candidate.origin
      AND (page.id = ANY (due) OR state = 'queued');
END $$;

CREATE FUNCTION enqueue(batch jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    candidates candidate_url[];
BEGIN
    PERFORM lock_frontier();
    candidates := ARRAY(
        SELECT candidate FROM (
            SELECT DISTINCT ON ((candidate).key) candidate, place
            FROM jsonb_array_elements(batch) WITH ORDINALITY AS element (fields, place),
                 jsonb_populate_record(NULL::candidate_url, fields) candidate
            WHERE EXISTS (SELECT FROM seed WHERE id = (candidate).seed_id)  -- not removed meanwhile
            ORDER BY (candidate).key, (candidate).force, (candidate).depth, place DESC) once
        ORDER BY place);
    PERFORM upsert_hosts(candidates);
    PERFORM merge_known_urls(candidates);

    WITH found AS (
        INSERT INTO page (
            key, url, spare_url, role, site_id, host_id, seed_id, state, cause, reason, depth,
            links_seen, boost, promise, sitemap_priority, listed_period, listed_change,
            listed_publication, plain_key, family)
        SELECT key, url, spare_url, role, site_id, host.id, seed_id,
            CASE WHEN cause IS NULL THEN 'queued' ELSE 'excluded' END::page_state, cause, reason,
            depth, coalesce(links_seen, 1), coalesce(boost, 0), promise,
            sitemap_priority, listed_period, listed_change, listed_publication, plain_key,
            -- One spelling of each page is spared, or session ids would cut off real pages.
            CASE WHEN plain_key IS NOT NULL
                AND ordinality = min(ordinality) OVER (PARTITION BY plain_key)
                AND (SELECT id FROM page WHERE page.key = candidate.plain_key) IS NULL
                AND (SELECT id FROM page WHERE page.plain_key = candidate.plain_key LIMIT 1) IS NULL
            THEN fallback_cluster ELSE family END
        FROM unnest(candidates) WITH ORDINALITY candidate JOIN host USING (origin)
        WHERE NOT EXISTS (SELECT FROM page WHERE page.key = candidate.key)
        ORDER BY ordinality
        RETURNING id, key, host_id, state, band_of(page) AS band)
    INSERT INTO to_be_crawled (page_id, host_id, band, due_at, trail)
    SELECT id, host_id, CASE WHEN trail IS NULL THEN band ELSE first_band() END, now(), trail
    FROM found JOIN unnest(candidates) USING (key) WHERE state = 'queued';
END $$;

-- name: enqueue
-- Adds new URLs, and merges what was seen of known ones.
SELECT enqueue(%s::jsonb)

-- name: to_take_over
-- Imported pages that a crawl now reaches, and assets that were refused as the targets of links.
SELECT candidate.key FROM unnest(%b::uuid[], %b::text[]) AS candidate (key, role),
    -- OFFSET 0 keeps this one index lookup a key, where a join might scan all pages.
    LATERAL (SELECT * FROM page WHERE page.key = candidate.key OFFSET 0) page
WHERE imported AND seed_id IS NULL AND candidate.role IN (page.role::text, 'listing')
   OR candidate.role = 'asset' AND page.role = 'page' AND version_id IS NULL
      AND state = 'excluded' AND cause IN ('scope', 'filter', 'depth', 'limit', 'media type')

-- name: take_over
-- Gives those pages the role and depth under which they were found.
UPDATE page SET role = candidate.role, depth = candidate.depth
FROM jsonb_populate_recordset(NULL::candidate_url, %s::jsonb) candidate WHERE page.key = candidate.key
