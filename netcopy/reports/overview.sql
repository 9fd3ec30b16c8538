-- name: states
-- How many pages are in each state, the largest count first.
SELECT state, count(*) AS pages FROM pages GROUP BY state ORDER BY 2 DESC, 1

-- name: recent
-- Fetches in the last minute and hour, and when the next revisit is due.
SELECT count(*) FILTER (WHERE fetched_at > now() - interval '1 minute') AS last_minute,
       count(*) FILTER (WHERE fetched_at > now() - interval '1 hour') AS last_hour,
       (SELECT min(due_at) FROM lane WHERE due_at > now()) AS next_visit_at
FROM page WHERE role = 'page'

-- name: bots
-- The bots that are connected.
SELECT name, machine, pid,
       extract(epoch FROM now() - heartbeat_at)::float8 AS heartbeat_ago, trouble
FROM running_bot ORDER BY name, id

-- name: seeds
-- Each seed with what, if anything, keeps its start from being fetched.
SELECT seed.id, seed.pages, page.state <> 'queued' OR host.trouble IS NOT NULL AS tried, CASE
    WHEN site.trapper THEN 'an editor marked its site as a trapper'
    WHEN down_until > now() THEN 'its site is down: ' || (
        SELECT cause FROM outage WHERE outage.site_id = site.id AND ended_at IS NULL)
    WHEN host.interstitial IS NOT NULL AND host.trouble IS NOT NULL THEN host.trouble
    WHEN page.state = 'fetched' AND page.cause IS NOT NULL THEN page.reason
    WHEN page.state = 'fetched' THEN (
        SELECT host.trouble FROM to_be_crawled WHERE page_id = page.id AND due_at <= now())
    WHEN seed.pages > 0 AND NOT seed.settled THEN NULL  -- a sitemap made up for it
    WHEN page.state = 'redirect' THEN (
        SELECT CASE WHEN count(*) = 0 THEN page.reason
                    ELSE min(reason) FILTER (WHERE cause IS NOT NULL) END
        FROM final_page(page.key))
    ELSE coalesce(page.reason, host.trouble, 'not fetched yet') END AS trouble
FROM seed JOIN page ON page.key = start_key JOIN host ON host.id = host_id
JOIN site ON site.id = page.site_id
ORDER BY seed.id

-- name: health
-- How many sites the last check found up, down or unknown.
SELECT health::text, count(*) FROM watch WHERE health IS NOT NULL
GROUP BY watch.health ORDER BY 2 DESC

-- name: harvest_rates
-- For each focused seed, the share of its classified pages that are relevant.
SELECT seed_id, round(avg((relevance >= %s)::integer), 3)::float8
FROM topic JOIN page ON page.id = page_id WHERE state = 'fetched' GROUP BY seed_id

-- name: notes
-- Messages about outages, paused hosts, limits reached and trap warnings.
(SELECT format('%s has been down since %s: %s',
               site, to_char(started_at, 'YYYY-MM-DD HH24:MI:SS TZ'), cause)
 FROM outages WHERE ended_at IS NULL ORDER BY site LIMIT 20)
UNION ALL
SELECT format('proctor.webhook fails (%s); alerts waiting: %s', min(trouble), count(*)) FROM alert
HAVING count(trouble) > 0
UNION ALL
(SELECT format('%s has been down since %s: %s',
               url, to_char(down_since, 'YYYY-MM-DD HH24:MI:SS TZ'), down_cause)
 FROM url_check WHERE down_since IS NOT NULL ORDER BY url LIMIT 20)
UNION ALL
TABLE failing_delivery
UNION ALL
SELECT 'watches have news, but no notifier runs; `netcopy notifier` sends it'
WHERE EXISTS (SELECT FROM ready_to_notify UNION ALL SELECT FROM delivery)
  AND NOT EXISTS (SELECT FROM running_bot WHERE name = 'notifier')
UNION ALL
(SELECT format('%s is paused%s: %s', origin, CASE WHEN paused_until > now()
               THEN to_char(paused_until, '" until "YYYY-MM-DD HH24:MI:SS TZ') END, trouble)
 FROM host
 WHERE due_at IS NOT NULL AND (paused_until > now() OR interstitial IS NOT NULL AND trouble <> '')
 ORDER BY origin LIMIT 20)
UNION ALL
(SELECT format('%s: %s', url, reason) FROM page
 WHERE role = 'listing' AND state = 'fetched' AND cause IS NULL AND reason IS NOT NULL
 ORDER BY url LIMIT 20)
UNION ALL
(SELECT format('%s; URLs left out: %s', reason, count(*)) FROM page
 WHERE cause = 'limit' GROUP BY reason ORDER BY reason LIMIT 20)
UNION ALL
-- A good copy with a reason but no cause has a warning from the renderer.
(SELECT format('%s: %s', page.url, reason) FROM seed JOIN page ON page.key = start_key
 WHERE state = 'fetched' AND cause IS NULL AND reason IS NOT NULL ORDER BY seed.id LIMIT 20)
UNION ALL
SELECT format('trap warnings that await a verdict: %s; see `netcopy traps`', count(*)) FROM warning
WHERE verdict IS NULL HAVING count(*) > 0

-- name: opensearch_notes
-- What keeps OpenSearch from having every page, if it is in use.
SELECT note FROM opensearch, (SELECT count(DISTINCT page_id) FROM ready_to_feed) queued (pages),
LATERAL (VALUES
    (trouble || '; pages waiting for it: ' || pages),
    (CASE WHEN next_index IS NOT NULL THEN 'a new index is being filled in OpenSearch' END),
    (CASE WHEN NOT %(is_set)s THEN format(
        'OpenSearch is in use, but search.opensearch_url is not set here; pages waiting for it: %%s. '
        '`netcopy reindex` without that setting turns it off', pages) END)) notes (note)
WHERE alias IS NOT NULL AND note IS NOT NULL
