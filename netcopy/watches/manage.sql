-- name: can_match
-- Whether a query asks for anything.
SELECT words <> '{}' OR has_filters FROM parse_query(%s)

-- name: save
-- Adds a watch, or finds the same one. It awaits a crawl while its pages are unknown or unfetched.
WITH same AS (
    UPDATE subscription SET every = coalesce(%(every)s, every)
    WHERE (key, folder, query, topics, selector, ignore) IS NOT DISTINCT FROM (
        %(key)s::uuid, %(folder)s::text, %(query)s::text, %(topics)s::text[], %(selector)s::text,
        %(ignore)s::text[])
    RETURNING id
), added AS (
    INSERT INTO subscription (
        url, key, site, folder, query, topics, selector, ignore, every, awaits_crawl)
    SELECT %(url)s, %(key)s, %(site)s, %(folder)s, %(query)s, %(topics)s, %(selector)s, %(ignore)s,
           coalesce(%(every)s::float8, %(usual_every)s), %(query)s::text IS NULL AND (
        SELECT coalesce(bool_or(state = 'queued' AND version_id IS NULL), true)
        FROM page JOIN site ON site.id = site_id
        WHERE name = %(site)s AND role = 'page' AND CASE WHEN %(folder)s::text IS NULL
            THEN key = %(key)s ELSE starts_with(substring(url FROM '//[^/]*(.*)'), %(folder)s) END)
    WHERE NOT EXISTS (TABLE same)
    RETURNING id)
TABLE same UNION ALL TABLE added

-- name: reset
-- Gives a watch this period, and no recipients.
WITH unsubscribed AS (DELETE FROM subscriber WHERE subscription_id = %(id)s)
UPDATE subscription SET every = %(every)s WHERE id = %(id)s

-- name: wishes
-- Each watch as it would be asked for, in an order that does not depend on when it was.
SELECT id, url, query, ARRAY(
           SELECT recipient.url FROM subscriber JOIN recipient ON recipient.id = recipient_id
           WHERE subscription_id = subscription.id) AS notify,
       topics, selector, ignore, every, folder IS NULL AS one_page
FROM subscription
ORDER BY ROW(url, query, folder, topics, selector, ignore)::text COLLATE "C"

-- name: subscribe
-- Gives a watch more recipients. Watches share one, so that their events make one digest.
WITH known AS (
    INSERT INTO recipient (url, shown)
    SELECT DISTINCT * FROM unnest(%(urls)s::text[], %(shown)s::text[])
    ON CONFLICT (url) DO UPDATE SET shown = excluded.shown
    RETURNING id)
INSERT INTO subscriber SELECT %(id)s, id FROM known ON CONFLICT DO NOTHING

-- name: shorten_periods
-- Brings forward the visits to a watch's pages.
SELECT shorten_visit_periods(ARRAY(
    SELECT page.id FROM site JOIN page ON site_id = site.id
    WHERE name = subscription.site AND covers(subscription, page.key, page.url)
    UNION SELECT id FROM final_page(subscription.key)))
FROM subscription WHERE id = %s AND every IS NOT NULL

-- name: follow_url_checks
-- The proctor checks the single pages whose outages are watched, and no others.
WITH wanted AS (
    SELECT DISTINCT ON (key) url, key FROM subscription
    WHERE folder IS NULL AND 'outages' = ANY (topics) AND site <> local_files()
), dropped AS (DELETE FROM url_check WHERE key NOT IN (SELECT key FROM wanted))
INSERT INTO url_check (url, key) SELECT * FROM wanted WHERE key NOT IN (SELECT key FROM url_check)

-- name: note_broken_links
-- The links that are broken when a watch begins are no news.
WITH begun AS (
    UPDATE subscription SET links_checked_at = now()
    WHERE id = %s AND 'links' = ANY (topics) AND links_checked_at IS NULL
    RETURNING id)
INSERT INTO known_broken_link
SELECT id, source_id, target_digest FROM begun, watched_broken_links(id) ON CONFLICT DO NOTHING

-- name: why_excluded
-- The reason, if the page with this key is excluded.
SELECT reason FROM final_page(%s) WHERE state = 'excluded'

-- name: current_version
-- Of the page that a key leads to, if it has one.
SELECT version_id FROM final_page(%s) WHERE state = 'fetched' AND role = 'page'

-- name: one
-- The watch with an id.
SELECT * FROM watches WHERE id = %s::numeric

-- name: confined_to
-- The watches of these pages that have no others to look at.
SELECT * FROM watches WHERE id IN (
    SELECT subscription.id FROM subscription JOIN site ON name = subscription.site
    JOIN page ON site_id = site.id AND covers(subscription, page.key, page.url)
    WHERE role = 'page' AND topics <> '{outages}' GROUP BY subscription.id
    HAVING bool_and(state = 'excluded') AND bool_or(page.id IN (SELECT unnest(%(ids)s::bigint[]))))
ORDER BY id

-- name: by_token
-- The watch whose feed has this token, unless the viewer may not see what it watches.
SELECT * FROM watches WHERE id = (
    SELECT id FROM subscription WHERE feed_token = %s
      AND NOT EXISTS (SELECT FROM page WHERE key = subscription.key AND NOT may_see(page))
      AND NOT EXISTS (SELECT FROM site WHERE name = subscription.site
                      AND id NOT IN (SELECT id FROM visible_site)))

-- name: latest_events
-- A watch's events, the newest first.
SELECT id, kind, url, title, lines, happened_at, is_archived FROM shown_event
WHERE subscription_id = %s AND NOT is_withheld ORDER BY id DESC LIMIT %s

-- name: remove
-- Its queued work and its events go with it.
DELETE FROM subscription WHERE id = %s

-- name: forget_recipients
-- A secret is not kept longer than a watch needs it.
DELETE FROM recipient WHERE id NOT IN (SELECT recipient_id FROM subscriber)
