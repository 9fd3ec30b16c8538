-- name: take_due
-- The URLs that are due, as sites. Their ids are negated, to tell them from those of sites. Those
-- of one host together take a quarter of the requests that it allows.
WITH due AS (
    SELECT url_check.id, network_id, addresses, delay, greatest(gap, delay) AS host_gap
    FROM url_check LEFT JOIN host ON origin = origin_in(url), LATERAL (
        SELECT coalesce(max((options ->> 'delay')::float8), %(delay)s) FROM seed
        WHERE site_in(start_url) = site_in(url_check.url)) usual (delay)
    WHERE -url_check.id <> ALL (%(running)s::bigint[] || %(skipped)s::bigint[])
      AND coalesce(label, '') = %(label)s
      AND CASE WHEN %(unchecked_since)s::timestamptz IS NULL THEN url_check.due_at <= now()
               ELSE (checked_at >= %(unchecked_since)s) IS NOT TRUE END
    ORDER BY url_check.due_at LIMIT %(free)s FOR UPDATE OF url_check SKIP LOCKED)
UPDATE url_check SET due_at = now() + seconds(greatest(%(interval)s, 4 * host_gap * (
    SELECT count(*) FROM url_check other WHERE site_in(other.url) = site_in(url_check.url))))
FROM due WHERE due.id = url_check.id
RETURNING -due.id AS id, url AS name, url, true AS may_be_private,
          coalesce(network_id, 0) AS network_id, coalesce(addresses, '{}') AS addresses,
          host_gap, delay

-- name: record
-- Counts a check. If an outage begins or ends with it, the watches get an event, and it is returned.
WITH before AS (
    SELECT *, %(health)s::health AS found, now() - seconds(%(ago)s) AS seen_at FROM url_check
    WHERE id = %(id)s FOR UPDATE
), change AS (
    SELECT seen_at AS started_at, NULL::timestamptz AS ended_at, %(detail)s::text AS cause
    FROM before WHERE found = 'down' AND down_since IS NULL
    UNION ALL
    SELECT down_since, greatest(down_since, seen_at), down_cause
    FROM before WHERE found = 'up' AND down_since IS NOT NULL
), counted AS (
    UPDATE url_check SET checked_at = now(), health = found, detail = %(detail)s,
        latency = %(latency)s, certificate_expires_at = coalesce(
            to_timestamp(%(certificate_expires_at)s::float8), before.certificate_expires_at),
        up = before.up + (found = 'up')::integer, down = before.down + (found = 'down')::integer,
        outages = before.outages + (SELECT count(*) FROM change WHERE ended_at IS NULL),
        down_since = CASE WHEN found <> 'up'
            THEN coalesce(before.down_since, (SELECT started_at FROM change)) END,
        down_cause = CASE WHEN found <> 'up'
            THEN coalesce(before.down_cause, (SELECT cause FROM change)) END
    FROM before WHERE url_check.id = before.id
), told AS (
    INSERT INTO watch_event (subscription_id, kind, url, title, lines, happened_at)
    SELECT subscription.id, found, before.url, before.url,
           outage_in_words(started_at, ended_at, cause), coalesce(ended_at, started_at)
    FROM change, before JOIN subscription USING (key)
    WHERE folder IS NULL AND 'outages' = ANY (topics))
TABLE change
