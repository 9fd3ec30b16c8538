-- Every advisory lock, in one place so that no two share a key.

CREATE FUNCTION bot_locks() RETURNS integer IMMUTABLE RETURN 1852142709;

-- A standby does not see the primary's locks, and goes by the heartbeats.
CREATE VIEW running_bot AS
SELECT bot.* FROM bot
WHERE pg_is_in_recovery() AND heartbeat_at > now() - interval '30 s' OR EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = pg_locks.database
    WHERE locktype = 'advisory' AND datname = current_database()
      AND (classid, objid, objsubid) = (bot_locks()::oid, bot.id::oid, 2));

-- A plan that was made for a tiny table reads all of it, and a crawl outgrows its plans long before
-- autovacuum notices. So a session plans anew whenever one of the large tables has doubled.
CREATE FUNCTION keep_plans_current() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sizes text := ARRAY(
        SELECT floor(ln(pg_relation_size(name) + 65536) / ln(2))
        FROM unnest('{page, to_be_crawled, version, host}'::regclass[]) name);
BEGIN
    IF sizes IS DISTINCT FROM current_setting('netcopy.planned_for', true) THEN
        DISCARD PLANS;
        PERFORM set_config('netcopy.planned_for', sizes, false);
    END IF;
END $$;

CREATE FUNCTION lock_frontier() RETURNS void BEGIN ATOMIC
    SELECT keep_plans_current();
    SELECT pg_advisory_xact_lock(1852142708, 1);
END;

CREATE FUNCTION lock_index() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 2);

CREATE FUNCTION lock_lexicon() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 3);

-- Held by the one indexer that is counting votes or merging postings.
CREATE FUNCTION index_maintenance_lock() RETURNS bigint IMMUTABLE RETURN 1852142708;

-- Held by the one indexer that is feeding OpenSearch.
CREATE FUNCTION feed_lock() RETURNS bigint IMMUTABLE RETURN 1852142724;

-- Held by the one embedder that is clustering.
CREATE FUNCTION clustering_lock() RETURNS bigint IMMUTABLE RETURN 1852142712;

-- Tried, and held briefly, by whoever deletes files. Take it shared before a snapshot, and every
-- file that the snapshot names stays.
CREATE FUNCTION deletion_lock() RETURNS bigint IMMUTABLE RETURN 1852142710;

-- Whoever moves a site's versions holds the session lock (section_locks(), site id) throughout,
CREATE FUNCTION section_locks() RETURNS integer IMMUTABLE RETURN 1852142711;

-- and this one while recording the move, since sites share bodies.
CREATE FUNCTION lock_store() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 4);

CREATE FUNCTION lock_watch() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 9);

-- Whoever checks a site holds the session lock (check_locks(), site id), and for a named URL the
-- negative of its id.
CREATE FUNCTION check_locks() RETURNS integer IMMUTABLE RETURN 1852142722;

-- Whoever writes hits holds this shared, from reading a key on. Deleting keys needs it alone.
CREATE FUNCTION keys_lock() RETURNS bigint IMMUTABLE RETURN 1852142720;

-- Whoever counts or rates a site holds the transaction lock (traffic_locks(), site id).
CREATE FUNCTION traffic_locks() RETURNS integer IMMUTABLE RETURN 1852142721;

-- Whoever sends to a recipient holds the session lock (recipient_locks(), its id).
CREATE FUNCTION recipient_locks() RETURNS integer IMMUTABLE RETURN 1852142723;
