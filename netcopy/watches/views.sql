-- The views of watches and their messages.

-- An event as it may be shown now. A page that has since left the archive loses its lines.
CREATE VIEW shown_event AS
SELECT event.id, subscription_id, kind, event.url, event.title, happened_at,
       CASE WHEN is_hidden AND kind IN ('changed', 'created') THEN '{}'
            WHEN kind = 'redirected' AND (NOT may_see_redirect(page) OR NOT is_restricted(page)
                AND EXISTS (SELECT FROM redirect_targets(page) target WHERE is_restricted(target)))
            THEN '{}' ELSE lines END AS lines,
       version.id IS NOT NULL AND NOT is_hidden AS is_archived,
       page.id IS NOT NULL AND (is_withheld(page, site) OR NOT may_see(page)) IS TRUE AS is_withheld
FROM watch_event event LEFT JOIN page ON page.id = page_id LEFT JOIN site ON site.id = site_id
LEFT JOIN version ON version.id = version_id,
LATERAL (SELECT (noarchive OR is_withheld(page, site)) IS TRUE) seen (is_hidden);

CREATE FUNCTION watched_broken_links(watch_id bigint)
RETURNS TABLE (source_id bigint, target_digest uuid, source text, target text, reason text)
STABLE BEGIN ATOMIC
    SELECT source_id, md5(target)::uuid, source, target, reason
    FROM subscription JOIN link_problem USING (site)
    WHERE id = watch_id AND verdict = 'broken' AND covers(subscription, source_key, source);
END;

CREATE VIEW public.watches AS
SELECT id, url, query,
       CASE WHEN query IS NOT NULL THEN 'query' WHEN folder IS NULL THEN 'page'
            WHEN folder = '/' THEN 'site' ELSE 'folder' END AS kind,
       topics, selector, ignore, seconds(every) AS every,
       ARRAY(SELECT shown FROM subscriber JOIN recipient ON recipient.id = recipient_id
             WHERE subscription_id = subscription.id ORDER BY recipient.id) AS notify,
       added_at,
       (SELECT happened_at FROM watch_event WHERE subscription_id = subscription.id
        ORDER BY id DESC LIMIT 1) AS last_event_at,
       format('/watches/%s/feed.atom', feed_token) AS feed
FROM subscription;

COMMENT ON VIEW public.watches IS
    'What is watched, for which topics, and who is told. Notification URLs are masked.';

CREATE VIEW public.notifications AS
SELECT notification.id, shown AS recipient, events, created_at, sent_at, attempts, trouble
FROM notification JOIN recipient ON recipient.id = recipient_id
WHERE sent_at IS NOT NULL OR recipient.id IN (SELECT recipient_id FROM delivery);

COMMENT ON VIEW public.notifications IS
    'One row for each message. One that has no sent_at is being tried, and the trouble says why.';

CREATE VIEW failing_delivery AS
SELECT format('notifications to %s fail (%s); events waiting: %s, attempts: %s',
              recipient, trouble, events, attempts) AS note
FROM notifications WHERE sent_at IS NULL AND trouble IS NOT NULL ORDER BY id LIMIT 20;
