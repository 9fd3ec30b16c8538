-- Crawl limits, and the due pages that fit within them.

CREATE TYPE limits AS (
    max_seed_pages bigint, max_site_pages bigint, max_site_bytes bigint, max_total_pages bigint,
    max_hosts bigint, trap_patience bigint
);

-- For each limit that binds a seed on a site: the pages that it still allows, and how many of those
-- leases have reserved.
CREATE FUNCTION remaining_quota(limits limits, seed seed, site site)
RETURNS TABLE (pages bigint, reserved numeric, reason text) STABLE BEGIN ATOMIC
    SELECT most - seed.pages, (SELECT sum(new_pages) FROM host_lease WHERE seed.id = ANY (seed_ids)),
           format('the seed %s has reached its limit of %s pages (--max-pages)', seed.url, most)
    FROM coalesce((seed.options ->> 'max_pages')::bigint, limits.max_seed_pages) most
    UNION ALL
    SELECT limits.max_site_pages - site.pages,
           (SELECT sum(new_pages) FROM host_lease WHERE site_id = site.id),
           format('%s has reached the limit of %s pages (crawler.max_site_pages)',
                  site.name, limits.max_site_pages)
    WHERE limits.max_site_pages IS NOT NULL
    UNION ALL
    SELECT limits.max_total_pages - (SELECT sum(other.pages)::bigint FROM site other),
           (SELECT sum(new_pages) FROM host_lease),
           format('the crawl has reached the limit of %s pages (crawler.max_total_pages)',
                  limits.max_total_pages)
    WHERE limits.max_total_pages IS NOT NULL
    UNION ALL
    SELECT 0, 0, format('%s has reached the limit of %s bytes (crawler.max_site_bytes)',
                        site.name, limits.max_site_bytes)
    WHERE site.bytes >= limits.max_site_bytes
    UNION ALL
    SELECT 0, 0, format('the crawl has reached the limit of %s hosts (crawler.max_hosts)',
                        limits.max_hosts)
    WHERE limits.max_hosts IS NOT NULL AND NOT site.named AND site.pages = 0 AND EXISTS (
        SELECT FROM site other WHERE other.named OR other.id < site.id AND (
            other.pages > 0 OR EXISTS (SELECT FROM page WHERE site_id = other.id AND role <> 'asset'))
        OFFSET limits.max_hosts - 1);
END;

-- A host's best due pages, new ones and revisits alternately so that neither starves. `allowed` is
-- false for those that must wait for a limit's verdict; with a cause, the verdict is in.
CREATE FUNCTION due_pages(of_host host, wanted integer, limits limits, revisits_until timestamptz)
RETURNS TABLE (
    page_id bigint, place bigint, is_new boolean, allowed boolean, cause cause, reason text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH due AS MATERIALIZED (
        SELECT queued.page_id, lane.band, row_number() OVER (
            PARTITION BY lane.band = revisit_band()
            ORDER BY lane.band, queued.due_at, queued.page_id) AS place
        FROM lane, LATERAL (
            SELECT page_id, due_at FROM to_be_crawled
            WHERE (host_id, band) = (lane.host_id, lane.band) AND due_at BETWEEN lane.due_at
                AND least(now(), CASE WHEN lane.band = revisit_band() THEN revisits_until END)
            ORDER BY due_at, page_id LIMIT wanted) queued
        WHERE lane.host_id = of_host.id AND lane.due_at <= now()
        ORDER BY place, band LIMIT wanted
    ), candidate AS MATERIALIZED (
        SELECT id, place, seed_id, family,
               role = 'page' AND state NOT IN ('fetched', 'redirect', 'gone') AS is_new,
               CASE WHEN state = 'queued' AND family IS NOT NULL
               THEN limits.trap_patience - coalesce((
                   SELECT barren FROM family
                   WHERE (site_id, name) = (page.site_id, page.family)), 0)
               END AS duplicates_left
        -- OFFSET 0 keeps this one index lookup a page, where a join might scan them all.
        FROM due, LATERAL (SELECT * FROM page WHERE id = page_id OFFSET 0) page
    ), tightest AS MATERIALIZED (
        SELECT seed.id AS seed_id, min(remaining_quota.pages - coalesce(reserved, 0)) AS free,
               min(reason) FILTER (WHERE remaining_quota.pages <= 0) AS reached
        FROM seed, site, remaining_quota(limits, seed, site)
        WHERE seed.id = ANY (ARRAY(SELECT seed_id FROM candidate)) AND site.id = of_host.site_id
        GROUP BY seed.id)
    SELECT id, place, is_new,
        -- Half of what is free, so that better pages found by this lease still get their chance.
        (NOT is_new OR count(*) FILTER (WHERE is_new) OVER (ORDER BY place, id) <= ceil(free / 2))
        AND (duplicates_left IS NULL
             OR row_number() OVER (PARTITION BY family ORDER BY place) <= duplicates_left),
        CASE WHEN duplicates_left <= 0 THEN 'endless space'
             WHEN is_new AND reached IS NOT NULL THEN 'limit' END::cause,
        CASE WHEN duplicates_left <= 0 THEN format(
                 'a trap: %s URLs like it in a row led to nothing new', limits.trap_patience)
             WHEN is_new THEN reached END
    FROM candidate LEFT JOIN tightest USING (seed_id);
END $$;
