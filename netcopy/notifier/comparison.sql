-- name: take
-- Takes the oldest job off the queue. One of a query waits until its page has been indexed.
WITH taken AS (
    DELETE FROM ready_to_notify WHERE id = (
        SELECT job.id FROM ready_to_notify job
        JOIN subscription ON subscription.id = subscription_id
        WHERE query IS NULL OR page_id NOT IN (SELECT page_id FROM ready_to_parse)
        ORDER BY job.id LIMIT 1 FOR UPDATE OF job SKIP LOCKED FOR KEY SHARE OF subscription)
    RETURNING *)
SELECT subscription_id, selector, ignore, page.id AS page_id, page.url, is_baseline,
       new.id IS NOT NULL AND NOT is_withheld(page, site.*) AND (query IS NULL OR EXISTS (
           SELECT FROM document
           WHERE document.page_id = page.id AND matches_query(document.id, parse_query(query))
       )) AS is_wanted,
       new.fetched_at, CASE WHEN new.digest IS NOT NULL THEN new.id END AS new_id, old.id AS old_id,
       EXISTS (SELECT FROM version WHERE page_id = page.id AND digest IS NULL
               AND fetched_at BETWEEN old.fetched_at AND new.fetched_at) AS was_deleted,
       (new.noarchive OR old.noarchive) IS TRUE AS noarchive
FROM taken JOIN subscription ON subscription.id = subscription_id
JOIN page ON page.id = taken.page_id JOIN site ON site.id = page.site_id
LEFT JOIN version new ON new.id = taken.version_id
LEFT JOIN LATERAL (
    SELECT * FROM version
    WHERE page_id = page.id AND digest IS NOT NULL AND fetched_at < new.fetched_at
    ORDER BY fetched_at DESC LIMIT 1) old ON true

-- name: record
-- Adds an event.
INSERT INTO watch_event (subscription_id, kind, page_id, url, title, lines, happened_at)
VALUES (%(subscription_id)s, %(kind)s, %(page_id)s, %(url)s,
        coalesce(nullif(%(title)s, ''), %(url)s), %(lines)s, %(fetched_at)s)
