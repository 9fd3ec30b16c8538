-- name: summaries
-- The site with a name, or those with a part in their name, the largest first.
SELECT name, pages, bytes, trapper, health::text, uptime,
       (SELECT count(*) FROM warning WHERE warning.site_id = site.id AND verdict IS NULL)
       AS warnings,
       (SELECT min(trouble) FROM host WHERE host.site_id = site.id AND interstitial IS NOT NULL)
       AS interstitial, detail
FROM site LEFT JOIN watch ON watch.site_id = site.id
WHERE (name = %(name)s OR %(name)s::text IS NULL) AND strpos(name, lower(%(part)s)) > 0
ORDER BY pages DESC, name LIMIT %(limit)s OFFSET %(skip)s

-- name: states
-- How many of a site's pages are in each state.
SELECT state, count(*) FROM pages WHERE site = %(name)s GROUP BY state ORDER BY 2 DESC, 1

-- name: pages
-- A site's pages in one state.
SELECT url, title, reason, fetched_at FROM pages WHERE site = %(name)s AND state = %(state)s
ORDER BY url LIMIT %(limit)s OFFSET %(skip)s

-- name: disk
-- The bytes of a site's versions as served, and as stored in loose files, packs and delta chains.
WITH own AS (SELECT page.id FROM page JOIN site ON site.id = site_id WHERE name = %(name)s)
SELECT count(digest) AS versions, coalesce(sum(bytes), 0)::bigint AS served, (
    coalesce(sum(bytes) FILTER (WHERE path IS NOT NULL), 0)
    + (SELECT coalesce(sum(pack.bytes), 0) FROM pack JOIN site ON site.id = site_id
       WHERE name = %(name)s)
    + (SELECT coalesce(sum(bytes), 0) FROM chain WHERE page_id IN (SELECT id FROM own))
)::bigint AS stored
FROM version WHERE page_id IN (SELECT id FROM own)

-- name: broken_links
-- A site's first few broken links and the number of all, from one pass over the costly view.
SELECT coalesce(max(total), 0) AS total,
       coalesce(json_agg(first_few ORDER BY source, target), '[]') AS links
FROM (SELECT *, count(*) OVER () AS total FROM link_problems
      WHERE site = %(name)s AND verdict = 'broken'
      ORDER BY source, target LIMIT %(limit)s) first_few

-- name: checks
-- The proctor's checks of a site, for each of the last days.
SELECT current_date - ago AS day, coalesce(up, 0) AS up, coalesce(down, 0) AS down,
       coalesce(unknown, 0) AS unknown
FROM generate_series(%(days)s - 1, 0, -1) ago
LEFT JOIN checks ON site = %(name)s AND day = current_date - ago
ORDER BY ago DESC

-- name: outages
-- A site's latest outages.
SELECT started_at, ended_at, cause FROM outages WHERE site = %(name)s
ORDER BY started_at DESC LIMIT %(limit)s

-- name: visits
-- A site's page views by kind of visitor, for each of the last days.
SELECT current_date - ago AS day,
       coalesce(sum(visits) FILTER (WHERE kind = 'human'), 0)::bigint AS human,
       coalesce(sum(visits) FILTER (WHERE kind = 'bot'), 0)::bigint AS bot,
       coalesce(sum(visits) FILTER (WHERE kind = 'tool'), 0)::bigint AS tool
FROM generate_series(%(days)s - 1, 0, -1) ago
LEFT JOIN traffic ON site = %(name)s AND day = current_date - ago
GROUP BY ago ORDER BY ago DESC

-- name: regions
-- The regions that most of a site's human visits came from. An unknown one is ''.
SELECT coalesce(region, ''), sum(visits)::bigint FROM traffic
WHERE site = %(name)s AND kind = 'human' AND day > current_date - %(days)s
GROUP BY region ORDER BY 2 DESC, region LIMIT %(limit)s

-- name: watched_sites
-- Every watched site and named URL with its last check, those that are down first.
SELECT name AS site, health::text, checked_at, round(uptime::numeric, 5)::float8 AS uptime,
       outages, round(latency::numeric, 3)::float8 AS latency, detail
FROM last_check ORDER BY array_position('{down, unknown, up}'::health[], last_check.health), name

-- name: open_outage
-- A row if any site is down.
SELECT FROM outages WHERE ended_at IS NULL LIMIT 1
