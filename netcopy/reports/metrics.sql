-- Pages stored and indexed, and the work that is due on sites that can be crawled now.
CREATE VIEW crawl_progress AS
SELECT (SELECT coalesce(sum(pages), 0)::bigint FROM site) AS fetched,
       (SELECT sum(documents)::bigint FROM language) AS indexed,
       (SELECT count(*) FROM ready_to_parse) AS to_index,
       coalesce(sum(waiting), 0)::bigint AS to_crawl,
       coalesce(max(waiting * gap), 0)::float8 AS seconds_of_gaps,
       -- Without a model, the queue only waits for the day that there is one.
       (SELECT count(*) FROM ready_to_embed
        WHERE (SELECT digest IS NOT NULL FROM embedding_model)) AS to_embed
FROM (
    SELECT max(gap) AS gap, sum(due.waiting) AS waiting
    FROM lane JOIN host ON host.id = host_id JOIN site ON site.id = site_id, LATERAL (
        SELECT count(*) AS waiting FROM to_be_crawled
        WHERE (host_id, band) = (lane.host_id, lane.band)
          AND due_at BETWEEN lane.due_at AND now()) due
    WHERE lane.due_at <= now() AND NOT trapper AND (down_until > now()) IS NOT TRUE
    GROUP BY host.id) each_host;

CREATE VIEW last_check AS
SELECT 'site' AS kind, name, health, checked_at, uptime, latency, detail, certificate_expires_at,
       (SELECT count(*) FROM outage WHERE outage.site_id = site.id) AS outages
FROM watch JOIN site ON site.id = site_id
UNION ALL
SELECT 'url', url, health, checked_at, up::float8 / nullif(up + down, 0), latency, detail,
       certificate_expires_at, outages
FROM url_check;

-- name: health
-- Of each site and named URL. One whose last check could not tell is neither up nor down.
SELECT kind, name, (nullif(health, 'unknown') = 'up')::integer AS up,
       extract(epoch FROM certificate_expires_at - now())::float8 / 86400 AS certificate_days_left
FROM last_check ORDER BY name

-- name: bot_counts
-- The running and paused processes of each kind of bot, with zeros for the given names.
SELECT name, count(id) AS running, count(trouble) AS paused,
       extract(epoch FROM now() - min(heartbeat_at))::float8 AS heartbeat_age
FROM unnest(%s::text[]) name FULL JOIN running_bot USING (name) GROUP BY name ORDER BY name

-- name: totals
-- Queues, sizes and other figures of the whole installation. The snapshot's age matters as
-- vacuum must keep every row that died since the oldest snapshot or writing transaction began.
SELECT fetched AS stored_pages, indexed AS indexed_pages,
       json_build_object('crawl', to_crawl, 'index', to_index, 'embed', to_embed,
                         'archive', (SELECT count(*) FROM ready_to_archive),
                         'opensearch', (SELECT count(*) FROM ready_to_feed),
                         'notify', (SELECT count(*) FROM ready_to_notify),
                         'send', (SELECT count(*) FROM delivery)) AS queues,
       json_build_object(
           'index', greatest(extract(epoch FROM now() - (
               SELECT queued_at FROM ready_to_parse ORDER BY id LIMIT 1)), 0),
           'archive', greatest(extract(epoch FROM now() - (
               SELECT min(queued_at) FROM ready_to_archive WHERE failed_at IS NULL)), 0)
       ) AS waits,
       (SELECT coalesce(sum(bytes), 0)::bigint FROM stored_file) AS store_bytes,
       (SELECT coalesce(sum(bytes), 0)::bigint FROM version
        WHERE fetched_at > now() - interval '1 day') AS bytes_last_day,
       ARRAY(SELECT label FROM host WHERE label <> '' AND due_at <= now()
             UNION SELECT '' WHERE EXISTS (SELECT FROM running_bot WHERE label <> '')
                 AND EXISTS (SELECT FROM network WHERE due_at <= now())
             EXCEPT SELECT label FROM running_bot ORDER BY 1) AS unserved_labels,
       pg_database_size(current_database()) AS database_bytes,
       (SELECT greatest(extract(epoch FROM now() - min(xact_start)), 0)::float8
        FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend'
          AND pid <> pg_backend_pid()
          AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL)) AS snapshot_age,
       (SELECT count(*) FROM warning WHERE verdict IS NULL) AS open_warnings,
       (SELECT json_object_agg(kind, (
            SELECT count(*) FROM host WHERE interstitial = kind AND due_at IS NOT NULL))
        FROM unnest('{login, challenge, maintenance, unknown}'::text[]) kind) AS interstitials
FROM crawl_progress
