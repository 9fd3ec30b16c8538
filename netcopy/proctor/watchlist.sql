-- name: lock
-- One proctor at a time refreshes the list.
SELECT lock_watch()

-- name: refresh
-- Brings the list in line with the seeds. A site is asked for its shallowest stored page. Imported
-- pages have no seed, and their sites are never contacted.
WITH start AS (
    SELECT start.id, start.site_id, start.cause, start.state, given.site_id AS given_site_id,
           regexp_replace(here.name, '^www\.', '') = regexp_replace(there.name, '^www\.', '')
               AS on_same_server
    FROM seed JOIN page given USING (key) JOIN page start ON start.key = start_key
    JOIN host here ON here.id = given.host_id JOIN host there ON there.id = start.host_id
), named AS (
    SELECT given_site_id AS site_id FROM start UNION SELECT site_id FROM start WHERE on_same_server
), fallback AS (
    SELECT site_id, min(id) AS page_id FROM start
    WHERE state <> 'excluded' OR cause IN ('robots', 'media type', 'size') GROUP BY site_id
), wanted AS (
    SELECT site.id, named.site_id IS NOT NULL AS may_be_private, coalesce(
        (SELECT page.id FROM page
         WHERE page.id = watch.page_id AND state = 'fetched' AND seed_id IS NOT NULL),
        (SELECT page.id FROM page
         WHERE site.pages > 0 AND page.site_id = site.id AND state = 'fetched' AND role = 'page'
           AND seed_id IS NOT NULL
         ORDER BY depth, page.id LIMIT 1),
        fallback.page_id) AS page_id
    FROM site LEFT JOIN watch ON watch.site_id = site.id
    LEFT JOIN named ON named.site_id = site.id LEFT JOIN fallback ON fallback.site_id = site.id
    WHERE NOT trapper AND name <> local_files()
), dropped AS (
    DELETE FROM watch
    WHERE NOT EXISTS (SELECT FROM wanted WHERE id = site_id AND wanted.page_id IS NOT NULL)
    RETURNING site_id
), ended AS (
    UPDATE outage SET ended_at = now() FROM dropped
    WHERE outage.site_id = dropped.site_id AND ended_at IS NULL)
-- A new site's first moments are the crawler's, which finds its address.
INSERT INTO watch (site_id, page_id, may_be_private, due_at)
SELECT id, page_id, may_be_private, now() + seconds(least(%(interval)s, 10)) FROM wanted
WHERE page_id IS NOT NULL AND NOT EXISTS (
    SELECT FROM watch
    WHERE (site_id, watch.page_id, watch.may_be_private)
        = (id, wanted.page_id, wanted.may_be_private))
ON CONFLICT (site_id) DO UPDATE
SET page_id = excluded.page_id, may_be_private = excluded.may_be_private

-- name: sites
-- How to probe some sites. Until a page has been stored, robots.txt is the one file that we may
-- surely ask for.
SELECT site.id, site.name,
       CASE WHEN page.state = 'fetched' THEN page.url ELSE origin || '/robots.txt' END AS url,
       may_be_private, network_id, addresses, greatest(gap, delay) AS host_gap, delay
FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY AS asked (site_id, place)
JOIN watch USING (site_id) JOIN site ON site.id = watch.site_id
JOIN page ON page.id = page_id JOIN host ON host.id = host_id
LEFT JOIN seed ON seed.id = seed_id, coalesce((options ->> 'delay')::float8, %(delay)s) delay
ORDER BY place

-- name: likeliest_up
-- The other watched sites, those likeliest to answer first.
SELECT site_id FROM watch WHERE site_id <> %s AND has_label(page_id, %s)
ORDER BY health = 'up' DESC NULLS LAST, may_be_private DESC, site_id LIMIT 50
