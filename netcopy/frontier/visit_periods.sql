-- What `--every` makes of the time between a page's visits.

CREATE FUNCTION covers(subscription subscription, page_key uuid, page_url text) RETURNS boolean
IMMUTABLE RETURN CASE WHEN subscription.folder IS NULL THEN subscription.key = page_key
    ELSE starts_with(substring(page_url FROM '//[^/]*(.*)'), subscription.folder) END;

-- The watches of a page, or of a folder that it lies in. One of a redirect follows it.
CREATE FUNCTION subscriptions_to(page page) RETURNS SETOF subscription STABLE BEGIN ATOMIC
    SELECT subscription.* FROM site JOIN subscription ON subscription.site = site.name
    WHERE site.id = (page).site_id AND covers(subscription, (page).key, (page).url)
    UNION
    (WITH RECURSIVE alias (key) AS (
        SELECT key FROM page hop WHERE hop.redirect_key = (page).key AND hop.state = 'redirect'
        UNION
        SELECT hop.key FROM alias JOIN page hop ON hop.redirect_key = alias.key
        WHERE hop.state = 'redirect')
    SELECT subscription.* FROM alias JOIN subscription USING (key) WHERE folder IS NULL);
END;

-- Seconds until a page's next visit. A seed's period replaces the revisit policy's, and a watch's
-- can only shorten it. Listings keep pace with their seed, since they announce its new pages.
CREATE FUNCTION visit_period(page page, usual float8, is_confirmed boolean) RETURNS float8
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    of_seed constant float8 := (SELECT options ->> 'every' FROM seed WHERE id = page.seed_id);
BEGIN
    IF page.state = 'excluded' OR NOT (
        page.role = 'page' OR page.role = 'listing' AND page.state = 'fetched')
    THEN
        RETURN usual;
    END IF;
    usual := CASE WHEN is_confirmed AND page.role = 'page' THEN coalesce(of_seed, usual)
                  ELSE least(of_seed, usual) END;
    IF EXISTS (SELECT FROM subscription WHERE every IS NOT NULL) THEN
        RETURN least(usual, (SELECT min(every) FROM subscriptions_to(page)));
    END IF;
    RETURN usual;
END $$;

-- Applies a new period to the visits that are planned already.
CREATE FUNCTION shorten_visit_periods(ids bigint[]) RETURNS void BEGIN ATOMIC
    SELECT lock_frontier();
    UPDATE to_be_crawled SET due_at = least(due_at, coalesce(fetched_at, now()) + seconds(period))
    FROM page, visit_period(page, NULL, false) period
    WHERE page.id = page_id AND page.id = ANY (ids) AND period IS NOT NULL;
END;
