-- name: summaries
SELECT name, pages, bytes, trapper, health::text, uptime,
       (SELECT count(*) FROM warning WHERE warning.site_id = site.id AND verdict IS NULL)
       AS warnings
FROM site LEFT JOIN watch ON watch.site_id = site.id
WHERE (name = %(name)s OR %(name)s::text IS NULL) AND strpos(name, lower(%(part)s)) > 0
ORDER BY pages DESC, name LIMIT %(limit)s OFFSET %(skip)s

-- name: states
SELECT state, count(*) FROM pages WHERE site = %(name)s GROUP BY state ORDER BY 2 DESC, 1

-- name: pages
SELECT url, title, reason, fetched_at FROM pages WHERE site = %(name)s AND state = %(state)s
ORDER BY url LIMIT %(limit)s OFFSET %(skip)s

-- name: disk
WITH own AS (SELECT page.id FROM page JOIN site ON site.id = site_id WHERE name = %(name)s)
SELECT count(digest) AS versions, coalesce(sum(bytes), 0)::bigint AS served, (
    coalesce(sum(bytes) FILTER (WHERE path IS NOT NULL), 0)
    + (SELECT coalesce(sum(pack.bytes), 0) FROM pack JOIN site ON site.id = site_id
       WHERE name = %(name)s)
    + (SELECT coalesce(sum(bytes), 0) FROM chain WHERE page_id IN (SELECT id FROM own))
)::bigint AS stored
FROM version WHERE page_id IN (SELECT id FROM own)

-- name: broken
SELECT source, target, text, http_status, reason, count(*) OVER () AS total FROM broken_links
WHERE split_part(source, '/', 3) IN (%(name)s, 'www.' || %(name)s)
ORDER BY source, target LIMIT %(limit)s OFFSET %(skip)s

-- name: checks
SELECT current_date - ago AS day, coalesce(up, 0) AS up, coalesce(down, 0) AS down,
       coalesce(unknown, 0) AS unknown
FROM generate_series(%(days)s - 1, 0, -1) ago
LEFT JOIN checks ON site = %(name)s AND day = current_date - ago
ORDER BY ago DESC

-- name: outages
SELECT started_at, ended_at, cause FROM outages WHERE site = %(name)s
ORDER BY started_at DESC LIMIT %(limit)s

-- name: visits
SELECT current_date - ago AS day,
       coalesce(sum(visits) FILTER (WHERE kind = 'human'), 0)::bigint AS human,
       coalesce(sum(visits) FILTER (WHERE kind = 'bot'), 0)::bigint AS bot,
       coalesce(sum(visits) FILTER (WHERE kind = 'tool'), 0)::bigint AS tool
FROM generate_series(%(days)s - 1, 0, -1) ago
LEFT JOIN traffic ON site = %(name)s AND day = current_date - ago
GROUP BY ago ORDER BY ago DESC

-- name: regions
SELECT region, sum(visits)::bigint FROM traffic
WHERE site = %(name)s AND kind = 'human' AND day > current_date - %(days)s
GROUP BY region ORDER BY 2 DESC, 1 LIMIT %(limit)s
