-- Notes what happens to watched pages and sites, in the transaction in which it happens.

CREATE FUNCTION queue_for_notifier() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM subscription) THEN RETURN NULL; END IF;
    INSERT INTO ready_to_notify (subscription_id, page_id, version_id, is_baseline)
    SELECT watching.id, page.id, added.id, is_baseline
    FROM added JOIN page ON page.id = added.page_id, LATERAL (
        SELECT * FROM subscriptions_to(page)
        UNION ALL
        SELECT * FROM subscription WHERE site IS NULL AND added.digest IS NOT NULL
    ) watching, LATERAL (
        SELECT awaits_crawl AND NOT EXISTS (
            SELECT FROM version WHERE page_id = page.id AND fetched_at < added.fetched_at)
    ) first (is_baseline)
    WHERE role = 'page' AND 'changes' = ANY (topics)
      AND added.fetched_at >= added_at  -- an imported capture of the past is no news
      AND (NOT is_baseline OR folder IS NULL AND selector IS NOT NULL)
    ORDER BY added.fetched_at;
    IF FOUND THEN NOTIFY ready_to_notify; END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER INSERT ON version REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION queue_for_notifier();

CREATE FUNCTION notice_visits() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM subscription) THEN RETURN NULL; END IF;
    -- A first crawl is over once something is revisited, or the one watched page is missing.
    UPDATE subscription SET awaits_crawl = false
    FROM after JOIN before USING (id) JOIN site ON site.id = after.site_id
    WHERE awaits_crawl AND subscription.site = site.name
      AND CASE WHEN folder IS NULL THEN after.key = subscription.key AND after.state = 'failed'
          ELSE after.visits > before.visits AND (
              after.role = 'listing' OR covers(subscription, after.key, after.url)) END;

    INSERT INTO watch_event (subscription_id, kind, page_id, url, title, lines)
    SELECT watching.id, 'redirected', page.id, page.url, coalesce(title, page.url),
           ARRAY['It now leads to ' || page.redirect_url]
    FROM after JOIN before USING (id) JOIN page USING (id)
    LEFT JOIN document ON document.page_id = page.id, subscriptions_to(page) watching
    WHERE after.state = 'redirect' AND before.state = 'fetched' AND after.role = 'page'
      AND after.redirected_at >= added_at AND 'changes' = ANY (topics);
    RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER UPDATE ON page REFERENCING OLD TABLE AS before NEW TABLE AS after
    EXECUTE FUNCTION notice_visits();

CREATE FUNCTION outage_in_words(started_at timestamptz, ended_at timestamptz, cause text)
RETURNS text[] STABLE RETURN ARRAY[CASE WHEN ended_at IS NULL THEN cause ELSE
    format('It was down for %s: %s', date_trunc('second', ended_at - started_at), cause) END];

-- A watch of one page goes by the checks of its own URL instead.
CREATE FUNCTION notice_outage() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO watch_event (subscription_id, kind, url, title, lines, happened_at)
    SELECT subscription.id, CASE WHEN NEW.ended_at IS NULL THEN 'down' ELSE 'up' END, url, name,
           outage_in_words(NEW.started_at, NEW.ended_at, NEW.cause),
           coalesce(NEW.ended_at, NEW.started_at)
    FROM site JOIN subscription ON subscription.site = name
    WHERE site.id = NEW.site_id AND 'outages' = ANY (topics)
      -- The outage of a site that is no longer checked ends, but not in a recovery.
      AND (name = local_files() OR folder IS NOT NULL AND site.id IN (SELECT site_id FROM watch));
    RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER INSERT OR UPDATE OF ended_at ON outage FOR EACH ROW
    EXECUTE FUNCTION notice_outage();

CREATE FUNCTION notice_interstitial() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO watch_event (subscription_id, kind, url, title, lines)
    SELECT subscription.id, CASE WHEN NEW.interstitial IS NULL THEN 'open' ELSE 'blocked' END,
           url, name, array_remove(ARRAY[CASE WHEN NEW.interstitial <> '' THEN NEW.trouble END], NULL)
    FROM site JOIN subscription ON subscription.site = name
    WHERE site.id = NEW.site_id AND 'logins' = ANY (topics);
    RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER UPDATE OF interstitial ON host FOR EACH ROW
    WHEN ((OLD.interstitial IS NULL) <> (NEW.interstitial IS NULL))
    EXECUTE FUNCTION notice_interstitial();

CREATE FUNCTION fill_outbox() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO delivery SELECT id, recipient_id FROM added JOIN subscriber USING (subscription_id)
    WHERE may_deliver(id);
    IF FOUND THEN NOTIFY ready_to_notify; END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER deliver AFTER INSERT ON watch_event REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION fill_outbox();

CREATE TRIGGER announce AFTER INSERT OR DELETE OR UPDATE OF topics ON subscription
    EXECUTE FUNCTION announce_seeds();
