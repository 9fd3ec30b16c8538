-- name: tune_session
-- The estimates of a query's match are high enough to set off compiling, which outlasts it.
SET jit = off

-- name: has_jobs
-- Whether a version waits to be compared.
SELECT EXISTS (SELECT FROM ready_to_notify)

-- name: is_waiting
-- Whether work may fall due with nothing to announce it.
SELECT EXISTS (SELECT FROM ready_to_notify UNION ALL SELECT FROM delivery)

-- name: notice_broken_links
-- For the watches whose turn it is, an event for each page with links that were not broken before.
-- A page that waits for the indexer has no links for now, and keeps what is known of it.
WITH due AS (
    UPDATE subscription SET links_checked_at = now() WHERE id IN (
        SELECT id FROM subscription
        WHERE 'links' = ANY (topics) AND links_checked_at <= now() - seconds(%s)
        FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING id
), broken AS (
    SELECT due.id AS subscription_id, found.* FROM due, watched_broken_links(due.id) found
), mended AS (
    DELETE FROM known_broken_link
    WHERE subscription_id IN (TABLE due) AND source_id NOT IN (SELECT page_id FROM ready_to_parse)
      AND (subscription_id, source_id, target_digest) NOT IN (
          SELECT subscription_id, source_id, target_digest FROM broken)
), new AS (
    INSERT INTO known_broken_link SELECT subscription_id, source_id, target_digest FROM broken
    ON CONFLICT DO NOTHING RETURNING *)
INSERT INTO watch_event (subscription_id, kind, page_id, url, title, lines)
SELECT subscription_id, 'broken', source_id, source, coalesce(title, source),
       (array_agg(left(target, 400) || ': ' || broken.reason ORDER BY target))[:30]
FROM new JOIN broken USING (subscription_id, source_id, target_digest)
LEFT JOIN document ON page_id = source_id
GROUP BY subscription_id, source_id, source, title ORDER BY source

-- name: prune
-- Drops old events and messages, but nothing that has yet to be sent.
WITH messages AS (DELETE FROM notification WHERE sent_at < now() - make_interval(days => %(keep_days)s))
DELETE FROM watch_event
WHERE noticed_at < now() - make_interval(days => %(keep_days)s)
  AND NOT EXISTS (SELECT FROM delivery WHERE event_id = id)

-- name: due
-- The recipients to send to now. Changes wait for the rest of their crawl, so that they make one
-- digest, and news of a site does not. Pages that fall due later are not waited for, since a site
-- with a short period always has some. After a failure the wait doubles, up to an hour.
WITH waiting AS (
    SELECT recipient_id, min(noticed_at) AS first_at, max(noticed_at) AS last_at,
           min(noticed_at) FILTER (WHERE page_id IS NULL) AS urgent_at,
           array_agg(DISTINCT subscription_id) AS watches,
           array_agg(DISTINCT host_id) FILTER (WHERE subscription.key IS NULL OR folder <> '') AS hosts
    FROM delivery JOIN watch_event event ON event.id = event_id
    JOIN subscription ON subscription.id = subscription_id LEFT JOIN page ON page.id = page_id
    GROUP BY recipient_id)
SELECT recipient.id, url, shown FROM waiting JOIN recipient ON recipient.id = recipient_id
LEFT JOIN notification unsent ON unsent.recipient_id = recipient.id AND sent_at IS NULL
WHERE recipient.id <> ALL (%(skipped)s::bigint[]) AND (%(once)s OR CASE
    WHEN unsent.id IS NOT NULL
        THEN attempted_at + seconds(least(5 * 2 ^ least(attempts, 20), 3600)) <= now()
    WHEN first_at + seconds(%(max_wait)s) <= now() OR urgent_at + seconds(%(quiet_time)s) <= now()
        THEN true
    ELSE last_at + seconds(%(quiet_time)s) <= now()
        AND NOT EXISTS (SELECT FROM ready_to_notify WHERE subscription_id = ANY (watches))
        AND NOT EXISTS (
            SELECT FROM lane JOIN to_be_crawled queued USING (host_id, band)
            JOIN host ON host.id = host_id, running_bot bot
            WHERE host_id = ANY (hosts) AND bot.name = 'crawler'
              AND queued.due_at BETWEEN lane.due_at AND last_at + seconds(%(quiet_time)s)
              AND (paused_until > now()) IS NOT TRUE) END)
ORDER BY first_at

-- name: claim
-- Keeps other notifiers from sending to a recipient until it is released, or this one dies.
SELECT pg_try_advisory_lock(recipient_locks(), %s::integer)

-- name: release
-- Ends that claim.
SELECT pg_advisory_unlock(recipient_locks(), %s::integer)

-- name: begin_attempt
-- All that a recipient has yet to get. A message that failed takes in what has happened since.
WITH waiting AS (SELECT event_id FROM delivery WHERE recipient_id = %(id)s), counted AS (
    INSERT INTO notification (recipient_id, events, attempts, attempted_at)
    SELECT %(id)s, count(*), 1, now() FROM waiting HAVING count(*) > 0
    ON CONFLICT (recipient_id) WHERE sent_at IS NULL DO UPDATE
    SET events = excluded.events, attempts = notification.attempts + 1, attempted_at = now())
TABLE waiting

-- name: events
-- Some events, in the order in which they happened.
SELECT kind, url, title, lines, happened_at, is_archived FROM shown_event
WHERE id = ANY (%s::bigint[]) ORDER BY happened_at, id

-- name: record_failure
-- Notes why a message was not sent.
UPDATE notification SET trouble = %s, attempted_at = now()
WHERE recipient_id = %s AND sent_at IS NULL

-- name: record_success
-- Takes a message's events out of the outbox.
WITH sent AS (
    UPDATE notification SET sent_at = now(), trouble = NULL
    WHERE recipient_id = %(id)s AND sent_at IS NULL)
DELETE FROM delivery WHERE recipient_id = %(id)s AND event_id = ANY (%(events)s::bigint[])
