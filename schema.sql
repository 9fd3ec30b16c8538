-- The whole netcopy database. `psql -f schema.sql` builds it; netcopy does so when it is missing.
--
--   1. Sites and pages     what the crawler knows, and where the store keeps it
--   2. The frontier        to_be_crawled, and the functions that change it
--   3. The index           ready_to_parse, and what the indexer derives from stored pages
--   4. Uptime              what the proctor watches, and its checks and outages
--   5. Traffic             hits, daily counts, and the ratings that the tracker makes of them
--   6. Search              from a query's text to ranked results
--   7. The public face     the views and search()
--
-- Only part 7 is offered to users. Everything in netcopy_private may change.

BEGIN;

CREATE SCHEMA netcopy_private;
SET LOCAL search_path = netcopy_private, public;

CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format integer NOT NULL,
    store_id text,  -- the store holds the same in its file store.id
    seeds_revision bigint NOT NULL DEFAULT 0,  -- crawlers read the seeds again when it moves
    selection text  -- a digest of the settings by which the known URLs were last judged
);
INSERT INTO installation (format) VALUES (1);

-- A running bot also holds the session lock (bot_locks(), id), so a killed one is seen at once.
CREATE TABLE bot (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    machine text NOT NULL,
    pid integer NOT NULL,
    label text,  -- a crawler's
    heartbeat_at timestamptz NOT NULL DEFAULT now(),
    trouble text
);

CREATE FUNCTION bot_locks() RETURNS integer IMMUTABLE RETURN 1852142709;

CREATE VIEW running_bot AS
SELECT bot.* FROM bot
WHERE EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = pg_locks.database
    WHERE locktype = 'advisory' AND datname = current_database()
      AND (classid, objid, objsubid) = (bot_locks()::oid, bot.id::oid, 2));

-- The web pages' logins. They are kept here so that every web server knows them.
CREATE TABLE web_secret (
    role text PRIMARY KEY CHECK (role IN ('reader', 'editor', 'operator')),
    secret text NOT NULL
);

CREATE TABLE web_session (
    digest bytea PRIMARY KEY,  -- of the cookie
    ticket text NOT NULL UNIQUE,  -- opens archived assets, whose requests carry no cookie
    role text NOT NULL REFERENCES web_secret ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

-- The queues and bots of each minute in which a web server ran, for its charts.
CREATE TABLE sample (
    at timestamptz PRIMARY KEY,
    fetched bigint NOT NULL,  -- pages, in the minute before
    to_crawl bigint NOT NULL,
    to_index bigint NOT NULL,
    bots integer NOT NULL
);

CREATE FUNCTION seconds(double precision) RETURNS interval IMMUTABLE RETURN $1 * interval '1 s';


---------------------------------------------------------------------------------------------------
-- 1. Sites and pages
---------------------------------------------------------------------------------------------------

CREATE TABLE seed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL UNIQUE,
    url text NOT NULL,  -- as the operator gave it
    start_key uuid NOT NULL,
    start_url text NOT NULL,  -- where its redirects lead, which decides the scope
    settled boolean NOT NULL DEFAULT false,  -- the start was fetched, so the scope stays
    options jsonb NOT NULL,  -- those of `netcopy add`
    pages bigint NOT NULL DEFAULT 0,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON seed (start_key);

-- Apart from the seed, so that nothing which shows seeds can show these.
CREATE TABLE seed_secret (
    seed_id bigint PRIMARY KEY REFERENCES seed ON DELETE CASCADE,
    headers jsonb NOT NULL
);

-- A page or folder that was removed from within a seed. It binds only the seeds added before it.
CREATE TABLE removal (
    identity text NOT NULL,
    whole_folder boolean NOT NULL,
    removed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

-- What `focus train` has learned. The arrays are of little-endian 32-bit floats.
CREATE TABLE classifier (
    name text PRIMARY KEY,
    trained_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    categories text[] NOT NULL,  -- paths, such as sports/cycling
    terms text[] NOT NULL,
    rarities bytea NOT NULL,  -- one for each term
    weights bytea NOT NULL,  -- for each term, one for each category
    intercepts bytea NOT NULL  -- one for each category
);

CREATE FUNCTION announce_seeds() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE installation SET seeds_revision = seeds_revision + 1;
    NOTIFY to_be_crawled;
    NOTIFY watch;
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT OR DELETE OR UPDATE OF url, start_url, options ON seed
    EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON seed_secret EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT ON removal EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON classifier EXECUTE FUNCTION announce_seeds();

CREATE TABLE site (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    domain text NOT NULL,
    named boolean NOT NULL DEFAULT false,  -- a seed starts here
    trapper boolean NOT NULL DEFAULT false,
    down_until timestamptz,  -- crawlers leave it alone; this runs out if no proctor renews it
    pages bigint NOT NULL DEFAULT 0,  -- those in the state 'fetched', and their size
    bytes bigint NOT NULL DEFAULT 0
);

-- The unit that a crawler leases: a /24, a /48, a provider, or one host that has no address yet.
CREATE TABLE network (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    holder uuid,
    leased_until timestamptz,
    ready_at timestamptz NOT NULL DEFAULT '-infinity',  -- its gaps have passed for a new holder
    awaited_until timestamptz,  -- see book_request() and lend_turn()
    due_at timestamptz,  -- the earliest of its hosts' that have no label
    CHECK ((holder IS NULL) = (leased_until IS NULL))
);
CREATE INDEX ON network (due_at) WHERE holder IS NULL;
CREATE INDEX ON network (holder) WHERE holder IS NOT NULL;

-- One origin. Those that share a name are one server: they take turns and share their gaps.
CREATE TABLE host (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    origin text NOT NULL UNIQUE,
    name text NOT NULL,
    site_id bigint REFERENCES site,  -- NULL while only errands have gone there
    network_id bigint NOT NULL REFERENCES network,
    label text NOT NULL DEFAULT '',  -- only crawlers and proctors with the same one come here
    addresses text[] NOT NULL DEFAULT '{}',  -- it is pinned to the first
    resolved_at timestamptz,
    last_request_at timestamptz,
    ready_at timestamptz,  -- the gap after that request has passed
    gap real,  -- as last kept, to size the next turn
    strain real NOT NULL DEFAULT 0,  -- a longer gap, while the server struggles
    failures integer NOT NULL DEFAULT 0,  -- in a row
    paused_until timestamptz,
    pause_was_asked boolean NOT NULL DEFAULT false,  -- by Retry-After, which nothing overrides
    trouble text,
    due_at timestamptz  -- NULL while it has a turn or no work
);
CREATE INDEX ON host (name);
CREATE INDEX ON host (site_id);
CREATE INDEX ON host (network_id, due_at);
CREATE INDEX ON host (label, due_at) WHERE label <> '';

CREATE TABLE robots (
    host_id bigint PRIMARY KEY REFERENCES host,
    body bytea NOT NULL,  -- empty when the host has none
    fetched_at timestamptz NOT NULL
);

-- A listing is a sitemap, feed or the like. A probe is a made-up URL that finds soft 404s.
-- An asset is a style sheet or image, kept so that an archived page can be shown.
CREATE TYPE page_role AS ENUM ('page', 'listing', 'probe', 'asset');
-- The public view refines 'fetched' by what the indexer made of the page.
CREATE TYPE page_state AS ENUM ('queued', 'fetched', 'redirect', 'excluded', 'gone', 'failed');
CREATE TYPE cause AS ENUM (
    'removed', 'scope', 'filter', 'depth', 'limit', 'robots', 'address', 'media type', 'size',
    'repeating path', 'endless space', 'soft 404', 'redirect loop', 'status', 'unreachable',
    'fault', 'focus', 'rendering'
);

-- Every URL that a seed's scope covers, under one spelling. Written under the frontier lock.
CREATE TABLE page (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL UNIQUE,  -- the same for all its spellings
    url text NOT NULL,
    spare_url text,  -- another spelling that links use, tried if this one fails
    role page_role NOT NULL,
    site_id bigint NOT NULL REFERENCES site,
    host_id bigint NOT NULL,
    seed_id bigint,
    imported boolean NOT NULL DEFAULT false,  -- from a WARC file, so it needs no seed
    state page_state NOT NULL,
    cause cause,
    reason text,
    http_status smallint,

    -- What decides its place in the queue.
    depth integer NOT NULL,
    links_seen integer NOT NULL,
    boost smallint NOT NULL,  -- the operator's --priority
    sitemap_priority real,
    promise real,  -- under --focus, from 0 to 1; one more if a hub links to it
    family text,  -- see the table of that name
    plain_key uuid,  -- of its URL without what may be a session id

    -- The last good copy. An error never touches these.
    version_id bigint,
    bytes bigint,
    look bigint,
    etag text,
    last_modified text,
    fetched_at timestamptz,
    changed_at timestamptz,

    -- What decides the next visit.
    visits real NOT NULL DEFAULT 0,
    changes real NOT NULL DEFAULT 0,
    watched double precision NOT NULL DEFAULT 0,
    change_rate double precision,  -- per second, estimated
    listed_period double precision,
    listed_change timestamptz,
    misses smallint NOT NULL DEFAULT 0,  -- 404s in a row

    redirect_url text,
    redirect_key uuid,
    redirect_is_permanent boolean,

    CHECK (state <> 'fetched' OR role <> 'page' OR version_id IS NOT NULL),
    CHECK (state <> 'redirect' OR redirect_key IS NOT NULL),
    CHECK (state NOT IN ('excluded', 'gone', 'failed') OR reason IS NOT NULL)
) WITH (fillfactor = 80);
CREATE INDEX ON page (site_id, look);
CREATE INDEX ON page (plain_key) WHERE plain_key IS NOT NULL;
CREATE INDEX ON page (seed_id);
CREATE INDEX ON page (redirect_key) WHERE redirect_key IS NOT NULL;

-- A file of one site's pages of one kind. It never changes, so a rewritten pack is a new one.
CREATE TABLE pack (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL UNIQUE,
    site_id bigint NOT NULL REFERENCES site,
    kind text NOT NULL,
    method text NOT NULL,
    trials jsonb NOT NULL,  -- each method that was tried, with its ratio on the sample
    dictionary_bytes integer NOT NULL,
    bytes bigint NOT NULL,  -- of the file
    body_bytes bigint NOT NULL,  -- uncompressed
    ratio real GENERATED ALWAYS AS (body_bytes::real / bytes) STORED,
    records integer NOT NULL,
    dead_bytes bigint NOT NULL DEFAULT 0,  -- bodies and records that no version needs any more
    dead_records integer NOT NULL DEFAULT 0,
    tainted boolean NOT NULL DEFAULT false,  -- it holds something of a purged page
    failed_at timestamptz  -- see may_retry()
);
CREATE INDEX ON pack (site_id);

-- Where a packed body lies. All packed versions with its digest share it, whatever their site.
CREATE TABLE body (
    digest bytea PRIMARY KEY,
    pack_id bigint NOT NULL REFERENCES pack,
    frame_start bigint NOT NULL,
    frame_bytes bigint NOT NULL,
    start bigint NOT NULL,  -- in the frame, once that is decompressed
    bytes bigint NOT NULL
);
CREATE INDEX ON body (pack_id);

-- The packs that hold a page's URL or bytes, even if dead. A purge must rewrite these.
CREATE TABLE trace (
    page_id bigint,
    pack_id bigint REFERENCES pack ON DELETE CASCADE,
    PRIMARY KEY (page_id, pack_id)
);
CREATE INDEX ON trace (pack_id);

-- An archive file: old versions of one page, newest first, each a delta on the one before it.
CREATE TABLE chain (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL UNIQUE,
    page_id bigint NOT NULL REFERENCES page,
    base_id bigint,  -- the loose or packed version that the first rests on; NULL if that is whole
    bytes bigint NOT NULL
);
CREATE INDEX ON chain (page_id);
CREATE INDEX ON chain (base_id);

CREATE TYPE change AS ENUM ('created', 'minor', 'major', 'deleted');

-- Every body that a page has had, and every time that it vanished.
CREATE TABLE version (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL REFERENCES page,
    url text NOT NULL,  -- the spelling that served it
    fetched_at timestamptz NOT NULL,
    change change,  -- NULL until the indexer has compared it with the one before
    headers jsonb,  -- [[name, value], ...]
    media_type text,
    noarchive boolean NOT NULL DEFAULT false,
    digest bytea,  -- SHA-256
    bytes bigint,

    -- Its bytes are in one of three places.
    path text,  -- loose: a file of its own, under the home folder
    pack_id bigint REFERENCES pack,  -- packed: the pack with its record; another may have the body
    packed_digest bytea REFERENCES body
        GENERATED ALWAYS AS (CASE WHEN pack_id IS NOT NULL THEN digest END) STORED,
    chain_id bigint REFERENCES chain,  -- archived
    place integer,  -- in the chain, from 0
    damaged boolean NOT NULL DEFAULT false,  -- `check --repair` waits for the same bytes again
    failed_at timestamptz,  -- see may_retry()

    CHECK ((digest IS NULL) = (change IS NOT DISTINCT FROM 'deleted')),
    CHECK (num_nonnulls(path, pack_id, chain_id) = num_nonnulls(digest)),
    CHECK ((chain_id IS NULL) = (place IS NULL))
);
CREATE INDEX ON version (page_id, fetched_at);
CREATE INDEX ON version (fetched_at);  -- for the feeds of changes
CREATE INDEX ON version USING hash (path) WHERE path IS NOT NULL;
CREATE INDEX ON version (pack_id) WHERE pack_id IS NOT NULL;
CREATE INDEX ON version (packed_digest) WHERE packed_digest IS NOT NULL;
CREATE INDEX ON version (chain_id) WHERE chain_id IS NOT NULL;
ALTER TABLE chain ADD FOREIGN KEY (base_id) REFERENCES version DEFERRABLE INITIALLY DEFERRED;

-- What a browser made of a version, under --render. A page whose served bytes are the same as last
-- time gets a new version if this has changed.
CREATE TABLE rendering (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    digest bytea NOT NULL,  -- of its text and links, since scripts vary the markup at random
    html bytea NOT NULL  -- UTF-8, in a zstd frame with a checksum
);

-- What the classifier of a seed with --focus made of a page.
CREATE TABLE topic (
    page_id bigint PRIMARY KEY,
    version_id bigint NOT NULL UNIQUE REFERENCES version ON DELETE CASCADE,
    category text NOT NULL,
    relevance real NOT NULL,
    links bigint[] NOT NULL  -- the pages that it leads to, for the distiller; only if relevant
);

-- Files to be deleted: those that rows have ceased to name, and drafts that none names yet.
CREATE TABLE unwanted_file (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL,
    writer integer,  -- a draft is spared while this server process lives
    stamp text,  -- tells the file from a later one of the same name; '' if it was gone already
    failed_at timestamptz  -- see may_retry()
);

CREATE VIEW stored_file (path, storage, bytes, digest) AS
SELECT path, 'loose', bytes, digest FROM version WHERE path IS NOT NULL
UNION ALL SELECT path, 'packed', bytes, NULL FROM pack
UNION ALL SELECT path, 'archived', bytes, NULL FROM chain
-- These may be missing, or their names may have been taken again.
UNION ALL SELECT path, 'unwanted', NULL, NULL FROM unwanted_file;

-- Tried, and held briefly, by whoever deletes files. Take it shared before a snapshot, and every
-- file that the snapshot names stays.
CREATE FUNCTION deletion_lock() RETURNS bigint IMMUTABLE RETURN 1852142710;
-- Whoever moves a site's versions holds the session lock (section_locks(), site id) throughout,
CREATE FUNCTION section_locks() RETURNS integer IMMUTABLE RETURN 1852142711;
-- and this one while recording the move, since sites share bodies.
CREATE FUNCTION lock_store() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 4);

-- What a bot found damaged is passed over for ten minutes, except by one that has started since.
CREATE FUNCTION may_retry(failed_at timestamptz) RETURNS boolean STABLE RETURN
    failed_at IS NULL OR failed_at < now() - interval '10 minutes'
    OR failed_at < (SELECT backend_start FROM pg_stat_get_activity(pg_backend_pid()));

-- Media types that compress alike share a pack.
CREATE FUNCTION kind_of(media_type text) RETURNS text IMMUTABLE RETURN CASE
    WHEN media_type IN ('text/html', 'application/xhtml+xml') THEN 'html'
    WHEN media_type ~ '^text/|(xml|json|javascript)$' THEN 'text'
    WHEN media_type = 'application/pdf' THEN 'pdf'
    ELSE 'other' END;

-- Whatever moves or deletes a version, the space that it leaves is given back.
CREATE FUNCTION discard_file() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO unwanted_file (path) VALUES (OLD.path);
    RETURN NULL;
END $$;

CREATE TRIGGER discard AFTER DELETE ON pack FOR EACH ROW EXECUTE FUNCTION discard_file();
CREATE TRIGGER discard AFTER DELETE ON chain FOR EACH ROW EXECUTE FUNCTION discard_file();
CREATE TRIGGER discard AFTER DELETE ON version FOR EACH ROW
    WHEN (OLD.path IS NOT NULL) EXECUTE FUNCTION discard_file();
CREATE TRIGGER discard_moved AFTER UPDATE OF path ON version FOR EACH ROW
    WHEN (OLD.path IS NOT NULL AND NEW.path IS DISTINCT FROM OLD.path)
    EXECUTE FUNCTION discard_file();

CREATE FUNCTION leave_pack() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM lock_store();
    UPDATE pack SET dead_records = dead_records + 1 WHERE id = OLD.pack_id;
    WITH dead AS (
        DELETE FROM body WHERE digest = OLD.digest
            AND NOT EXISTS (SELECT FROM version WHERE packed_digest = OLD.digest)
        RETURNING pack_id, bytes)
    UPDATE pack SET dead_bytes = dead_bytes + dead.bytes FROM dead WHERE id = pack_id;
    RETURN NULL;
END $$;

CREATE TRIGGER leave AFTER DELETE ON version FOR EACH ROW
    WHEN (OLD.pack_id IS NOT NULL) EXECUTE FUNCTION leave_pack();
CREATE TRIGGER leave_moved AFTER UPDATE OF pack_id ON version FOR EACH ROW
    WHEN (OLD.pack_id IS NOT NULL AND NEW.pack_id IS NULL) EXECUTE FUNCTION leave_pack();

-- Pages that may have versions to archive or drop. A page can stand here twice, which spares the
-- crawler from ever waiting for an archiver's row.
CREATE TABLE ready_to_archive (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    after_indexer boolean NOT NULL DEFAULT false,  -- which has yet to read a version that must go
    failed_at timestamptz  -- see may_retry()
);
CREATE INDEX ON ready_to_archive (page_id);

CREATE FUNCTION queue_for_archive() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO ready_to_archive (page_id)
    SELECT DISTINCT page_id FROM added
    WHERE EXISTS (SELECT FROM version WHERE page_id = added.page_id AND id <> added.id OFFSET 0);
    IF FOUND THEN NOTIFY ready_to_archive; END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER queue AFTER INSERT ON version REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION queue_for_archive();

-- The digest of a page's last body. NULL if it never had one, or has vanished since.
CREATE FUNCTION live_digest(of_page bigint) RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT digest FROM version WHERE page_id = of_page ORDER BY fetched_at DESC LIMIT 1);
END $$;

-- Since when a page has had its present text, minor changes aside, as far as its history goes.
CREATE FUNCTION text_since(of_page bigint) RETURNS timestamptz STABLE RETURN (
    SELECT coalesce(max(fetched_at) FILTER (WHERE change IN ('created', 'major')), min(fetched_at))
    FROM version WHERE page_id = of_page);

-- Pages of a site that say the same, numbers and dates aside, have one look.
CREATE TABLE look (
    site_id bigint,
    fingerprint bigint,
    pages integer NOT NULL,
    means_missing boolean NOT NULL DEFAULT false,  -- a probe was answered with it
    PRIMARY KEY (site_id, fingerprint)
);

-- URLs that a machine may be inventing, as crawler/families.py groups them. A family is cut off
-- after too many barren pages in a row.
CREATE TABLE family (
    site_id bigint,
    name text,
    barren integer NOT NULL,
    PRIMARY KEY (site_id, name)
);

CREATE TABLE warning (
    site_id bigint REFERENCES site,
    kind text,
    evidence text NOT NULL,
    verdict text CHECK (verdict IN ('trapper', 'dismissed')),
    raised_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site_id, kind)
);

-- Whether the operator, an editor or robots.txt wants a page's copies kept from the public. Turning
-- --assets off is no such wish.
CREATE FUNCTION is_withheld(page page, site site) RETURNS boolean IMMUTABLE RETURN
    site.trapper OR page.state = 'excluded' AND (page.cause IN ('removed', 'robots')
        OR page.cause IN ('scope', 'filter') AND page.role <> 'asset');

-- The page at which a key's redirects end: none if they loop or leave every scope. A public view
-- calls it for analysts, who have no right to `page` of their own.
CREATE FUNCTION final_page(start uuid, only_permanent boolean DEFAULT false) RETURNS SETOF page
STABLE SECURITY DEFINER ROWS 1 BEGIN ATOMIC
    WITH RECURSIVE chain (key) AS (
        SELECT start
        UNION
        SELECT redirect_key FROM chain JOIN page USING (key)
        WHERE state = 'redirect' AND (redirect_is_permanent OR NOT only_permanent))
    SELECT page.* FROM chain JOIN page USING (key) WHERE state <> 'redirect';
END;


---------------------------------------------------------------------------------------------------
-- 2. The frontier
--
-- Every write is one function call under one lock. So writers cannot deadlock, and a crawler that
-- stalls cannot stall while it holds the lock. Crawlers decide; these functions keep the books.
---------------------------------------------------------------------------------------------------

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

CREATE TABLE to_be_crawled (
    page_id bigint PRIMARY KEY,
    host_id bigint NOT NULL,
    band smallint NOT NULL,  -- the lowest goes first
    due_at timestamptz NOT NULL,
    attempts smallint NOT NULL DEFAULT 0,
    trail jsonb  -- the redirects that led here, and their cookies
);
CREATE INDEX ON to_be_crawled (host_id, band, due_at, page_id);

CREATE FUNCTION first_band() RETURNS smallint IMMUTABLE RETURN -32768;
CREATE FUNCTION revisit_band() RETURNS smallint IMMUTABLE RETURN 32767;

-- The operator's priority outweighs all else. Then a level of depth is worth four times the links,
-- or an eighth of the range of sitemap priorities. Under --focus only the promise counts, in finer
-- steps where it is low: that is where a crawl has to find its way to the subject.
CREATE FUNCTION band_of(page page) RETURNS smallint IMMUTABLE RETURN
    CASE WHEN page.depth = 0 THEN first_band()
    WHEN page.promise > 1 THEN -32 * page.boost + round(3 * (2 - page.promise))
    WHEN page.promise >= 0 THEN -32 * page.boost + 31 - round(27 * sqrt(page.promise))
    ELSE -32 * page.boost + 8 + least(page.depth, 16)
         - (page.links_seen >= 4)::integer - (page.links_seen >= 16)::integer
         + round(8 * (0.5 - coalesce(page.sitemap_priority, 0.5))) END;

-- No row of a host's band is due before its lane. Scans start there, and so skip the dead rows that
-- a long-open snapshot keeps in the index.
CREATE TABLE lane (
    host_id bigint,
    band smallint,
    due_at timestamptz NOT NULL,
    PRIMARY KEY (host_id, band)
) WITH (fillfactor = 50);

-- A crawler's sole right to a host. Its id is the fencing token: it goes when the lease runs out.
CREATE TABLE turn (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    host_id bigint NOT NULL UNIQUE,
    site_id bigint,
    network_id bigint NOT NULL,
    seed_ids bigint[] NOT NULL,
    new_pages integer NOT NULL  -- held against the limits, so that turns together stay within them
);
CREATE INDEX ON turn (network_id);

CREATE FUNCTION schedule_networks(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE network SET due_at = (
        SELECT greatest(
            host.due_at, awaited_until, CASE WHEN holder IS NULL THEN network.ready_at END)
        FROM host WHERE network_id = network.id AND host.due_at IS NOT NULL AND label = ''
        ORDER BY host.due_at LIMIT 1)
    WHERE id = ANY (ids);
END $$;

CREATE FUNCTION schedule_hosts(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE host SET due_at = (
        SELECT greatest(lane.due_at, ready_at, paused_until, down_until) FROM lane, site
        WHERE host_id = host.id AND site.id = host.site_id AND NOT trapper
        ORDER BY lane.due_at LIMIT 1)
    WHERE id = ANY (ids) AND NOT EXISTS (SELECT FROM turn WHERE host_id = host.id);
    PERFORM schedule_networks(ARRAY(SELECT network_id FROM host WHERE id = ANY (ids)));
END $$;

CREATE FUNCTION open_lanes() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sooner bigint[];
BEGIN
    WITH opened AS (
        INSERT INTO lane SELECT host_id, band, min(due_at) FROM queued GROUP BY host_id, band
        ON CONFLICT (host_id, band) DO UPDATE SET due_at = excluded.due_at
        WHERE excluded.due_at < lane.due_at
        RETURNING host_id)
    SELECT array_agg(host_id) INTO sooner FROM opened;
    IF sooner IS NOT NULL THEN
        PERFORM schedule_hosts(sooner);
        NOTIFY to_be_crawled;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER inserted AFTER INSERT ON to_be_crawled REFERENCING NEW TABLE AS queued
    EXECUTE FUNCTION open_lanes();
CREATE TRIGGER updated AFTER UPDATE ON to_be_crawled REFERENCING NEW TABLE AS queued
    EXECUTE FUNCTION open_lanes();

-- Moves hosts' lanes up to the rows that are left.
CREATE FUNCTION advance_lanes(host_ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH next AS MATERIALIZED (
        SELECT host_id, band, (
            SELECT min(due_at) FROM to_be_crawled queued
            WHERE (queued.host_id, queued.band) = (lane.host_id, lane.band)
              AND queued.due_at >= lane.due_at) AS due_at
        FROM lane WHERE host_id = ANY (host_ids)
    ), emptied AS (
        DELETE FROM lane USING next
        WHERE (lane.host_id, lane.band) = (next.host_id, next.band) AND next.due_at IS NULL)
    UPDATE lane SET due_at = next.due_at FROM next
    WHERE (lane.host_id, lane.band) = (next.host_id, next.band) AND next.due_at > lane.due_at;
    PERFORM schedule_hosts(host_ids);
END $$;

-- Whatever changes pages, the counts follow and the indexer hears of it.
CREATE FUNCTION follow_pages() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH held AS (
        SELECT id, url, version_id, site_id, seed_id, bytes, sum(sign) AS sign
        FROM (SELECT *, -1 AS sign FROM before UNION ALL SELECT *, 1 FROM after) page
        WHERE state = 'fetched' AND role = 'page'
        GROUP BY id, url, version_id, site_id, seed_id, bytes HAVING sum(sign) <> 0
    ), sites AS (
        UPDATE site SET pages = pages + more_pages, bytes = bytes + more_bytes
        FROM (SELECT site_id, sum(sign) AS more_pages, sum(sign * bytes) AS more_bytes
              FROM held GROUP BY site_id) sums
        WHERE id = site_id
    ), seeds AS (
        UPDATE seed SET pages = pages + more_pages
        FROM (SELECT seed_id, sum(sign) AS more_pages FROM held GROUP BY seed_id) sums
        WHERE id = seed_id)
    INSERT INTO ready_to_parse (page_id)
    SELECT DISTINCT id FROM held GROUP BY id, url, version_id HAVING sum(sign) <> 0 ORDER BY id;

    INSERT INTO ready_to_rank SELECT WHERE EXISTS (
        SELECT id, redirect_key, redirect_is_permanent, sitemap_priority FROM after
        EXCEPT SELECT id, redirect_key, redirect_is_permanent, sitemap_priority FROM before);
    RETURN NULL;
END $$;

CREATE TRIGGER follow AFTER UPDATE ON page REFERENCING OLD TABLE AS before NEW TABLE AS after
    EXECUTE FUNCTION follow_pages();

CREATE FUNCTION warn_of_trap() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO warning (site_id, kind, evidence)
    VALUES (NEW.site_id, NEW.cause, format('%s: %s', NEW.url, NEW.reason))
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RAISE WARNING 'Cut off %: %', NEW.url, NEW.reason;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER warn AFTER INSERT OR UPDATE OF cause ON page FOR EACH ROW
    WHEN (NEW.role = 'page' AND NEW.cause IN ('repeating path', 'endless space', 'soft 404'))
    EXECUTE FUNCTION warn_of_trap();

CREATE FUNCTION make_due(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF cardinality(ids) = 0 THEN RETURN; END IF;
    PERFORM lock_frontier();
    UPDATE page SET state = 'queued', cause = NULL, reason = NULL
    WHERE id = ANY (ids) AND state IN ('excluded', 'failed');
    INSERT INTO to_be_crawled (page_id, host_id, band, due_at)
    SELECT id, host_id, band_of(page), now() FROM page WHERE id = ANY (ids)
    ON CONFLICT (page_id) DO UPDATE
    SET host_id = excluded.host_id, band = excluded.band, attempts = 0,
        due_at = least(to_be_crawled.due_at, excluded.due_at);
END $$;

-- The operator wants these pages now, so their hosts get a fresh start too.
CREATE FUNCTION recrawl(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    hosts bigint[] := ARRAY(SELECT DISTINCT host_id FROM page WHERE id = ANY (ids));
BEGIN
    PERFORM lock_frontier();
    PERFORM make_due(ids);
    DELETE FROM robots WHERE host_id = ANY (hosts);
    UPDATE host SET failures = 0, paused_until = NULL, trouble = NULL, resolved_at = NULL
    WHERE id = ANY (hosts) AND trouble IS NOT NULL AND NOT pause_was_asked;
    PERFORM schedule_hosts(hosts);
END $$;

CREATE FUNCTION exclude_pages(ids bigint[], why cause, in_words text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM lock_frontier();
    UPDATE page SET state = 'excluded', cause = why, reason = in_words WHERE id = ANY (ids);
    DELETE FROM to_be_crawled WHERE page_id = ANY (ids);
    PERFORM advance_lanes(ARRAY(SELECT DISTINCT host_id FROM page WHERE id = ANY (ids)));
END $$;

-- A URL that was found, as the crawler judged it: with a cause, it is not to be fetched.
CREATE TYPE offer AS (
    key uuid, url text, spare_url text, origin text, host text, site text, domain text,
    role page_role, seed_id bigint, depth integer, links_seen integer, boost smallint,
    promise real, family text, plain_key uuid, first_family text,
    cause cause, reason text,
    sitemap_priority real, listed_period double precision, listed_change timestamptz,
    trail jsonb,
    insist text  -- 'respell', 'refetch' or 'unless fetched': what to do though the page is known
);

CREATE FUNCTION meet_hosts(offers offer[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    strangers offer[] := ARRAY(
        SELECT DISTINCT ON (origin) offer FROM unnest(offers) offer
        WHERE NOT EXISTS (
            SELECT FROM host WHERE host.origin = offer.origin AND site_id IS NOT NULL));
BEGIN
    IF cardinality(strangers) = 0 THEN RETURN; END IF;
    INSERT INTO site (name, domain) SELECT site, domain FROM unnest(strangers)
    ON CONFLICT DO NOTHING;
    INSERT INTO network (name) SELECT host FROM unnest(strangers) ON CONFLICT DO NOTHING;
    INSERT INTO host (origin, name, site_id, network_id, label)
    SELECT origin, offer.host, site.id, network.id,
           coalesce((SELECT options ->> 'label' FROM seed WHERE id = seed_id), '')
    FROM unnest(strangers) offer
    JOIN site ON site.name = offer.site JOIN network ON network.name = offer.host
    ON CONFLICT (origin) DO UPDATE SET site_id = excluded.site_id, label = excluded.label;
END $$;

-- What a new sighting adds to known pages.
CREATE FUNCTION reconsider(offers offer[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    due bigint[];
    waiting bigint[];
BEGIN
    WITH judged AS (
        SELECT page.id, offer.*,
            offer.cause IS NULL AND (
                offer.insist IN ('respell', 'refetch')
                -- Its links, too deep before, may be within the limit now.
                OR offer.depth < page.depth AND page.state IN ('fetched', 'redirect')
                   AND seed.options ? 'max_depth'
            ) AS afresh,
            offer.cause IS NULL AND (
                page.cause IN ('removed', 'scope', 'filter', 'depth', 'focus')
                OR page.cause = 'endless space' AND offer.family IS NULL
                OR offer.insist = 'unless fetched' AND page.state IN ('redirect', 'failed')
                OR page.state = 'failed' AND page.spare_url IS NULL AND offer.url <> page.url
                OR offer.listed_change > page.fetched_at
                   AND offer.listed_change IS DISTINCT FROM page.listed_change
            ) AS again,
            offer.insist IS NOT NULL OR page.state = 'excluded' AND offer.cause IS NULL AS adopted
        FROM unnest(offers) offer JOIN page USING (key) JOIN seed ON seed.id = offer.seed_id
    ), changed AS (
        UPDATE page SET
            url = CASE WHEN insist = 'respell' THEN judged.url ELSE page.url END,
            host_id = CASE WHEN insist = 'respell'
                THEN (SELECT id FROM host WHERE host.origin = judged.origin) ELSE host_id END,
            spare_url = coalesce(page.spare_url, judged.spare_url,
                CASE WHEN insist IS NULL THEN nullif(judged.url, page.url) END),
            seed_id = CASE WHEN adopted THEN judged.seed_id ELSE page.seed_id END,
            depth = least(page.depth, judged.depth),
            links_seen = greatest(page.links_seen, judged.links_seen),
            promise = greatest(page.promise, judged.promise),
            family = CASE WHEN judged.family IS NOT NULL THEN page.family END,
            sitemap_priority = coalesce(judged.sitemap_priority, page.sitemap_priority),
            listed_period = coalesce(judged.listed_period, page.listed_period),
            listed_change = coalesce(judged.listed_change, page.listed_change),
            etag = CASE WHEN afresh THEN NULL ELSE etag END,
            last_modified = CASE WHEN afresh THEN NULL ELSE last_modified END
        FROM judged
        WHERE page.id = judged.id AND (
            afresh OR again OR judged.depth < page.depth
            OR page.state = 'queued' AND judged.links_seen > page.links_seen
            OR page.state = 'queued' AND judged.promise > coalesce(page.promise, -1)
            OR page.family IS NOT NULL AND judged.family IS NULL
            OR page.spare_url IS NULL AND coalesce(judged.spare_url, judged.url) <> page.url
            OR nullif(judged.sitemap_priority, page.sitemap_priority) IS NOT NULL
            OR nullif(judged.listed_period, page.listed_period) IS NOT NULL
            OR nullif(judged.listed_change, page.listed_change) IS NOT NULL)
        RETURNING page.id, page.state, afresh OR again AS now_due)
    SELECT coalesce(array_agg(id) FILTER (WHERE now_due), '{}'),
           array_agg(id) FILTER (WHERE state = 'queued')
    INTO due, waiting FROM changed;

    PERFORM make_due(due);
    IF waiting IS NOT NULL THEN
        UPDATE to_be_crawled SET band = band_of(page) FROM page
        WHERE page_id = ANY (waiting) AND page.id = page_id AND band <> band_of(page)
          AND trail IS NULL;
    END IF;
    -- A trail to another spelling would be fetched under the wrong host's turn and robots.txt.
    UPDATE to_be_crawled SET trail = offer.trail, band = first_band()
    FROM unnest(offers) offer JOIN page USING (key) JOIN host ON host.id = page.host_id
    WHERE offer.trail IS NOT NULL AND page_id = page.id AND host.origin = offer.origin
      AND (page.id = ANY (due) OR state = 'queued');
END $$;

CREATE FUNCTION enqueue(batch jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    offers offer[];
BEGIN
    PERFORM lock_frontier();
    offers := ARRAY(
        SELECT offer FROM (
            SELECT DISTINCT ON ((offer).key) offer, place
            FROM jsonb_array_elements(batch) WITH ORDINALITY AS element (fields, place),
                 jsonb_populate_record(NULL::offer, fields) offer
            WHERE EXISTS (SELECT FROM seed WHERE id = (offer).seed_id)  -- not removed meanwhile
            ORDER BY (offer).key, (offer).insist, (offer).depth, place DESC) once
        ORDER BY place);
    PERFORM meet_hosts(offers);
    PERFORM reconsider(offers);

    WITH found AS (
        INSERT INTO page (
            key, url, spare_url, role, site_id, host_id, seed_id, state, cause, reason, depth,
            links_seen, boost, promise, sitemap_priority, listed_period, listed_change, plain_key,
            family)
        SELECT key, url, spare_url, role, site_id, host.id, seed_id,
            CASE WHEN cause IS NULL THEN 'queued' ELSE 'excluded' END::page_state, cause, reason,
            depth, coalesce(links_seen, 1), coalesce(boost, 0), promise,
            sitemap_priority, listed_period, listed_change, plain_key,
            -- One spelling of each page is spared, or session ids would cut off real pages.
            CASE WHEN plain_key IS NOT NULL
                AND ordinality = min(ordinality) OVER (PARTITION BY plain_key)
                AND (SELECT id FROM page WHERE page.key = offer.plain_key) IS NULL
                AND (SELECT id FROM page WHERE page.plain_key = offer.plain_key LIMIT 1) IS NULL
            THEN first_family ELSE family END
        FROM unnest(offers) WITH ORDINALITY offer JOIN host USING (origin)
        WHERE NOT EXISTS (SELECT FROM page WHERE page.key = offer.key)
        ORDER BY ordinality
        RETURNING id, key, host_id, state, band_of(page) AS band)
    INSERT INTO to_be_crawled (page_id, host_id, band, due_at, trail)
    SELECT id, host_id, CASE WHEN trail IS NULL THEN band ELSE first_band() END, now(), trail
    FROM found JOIN unnest(offers) USING (key) WHERE state = 'queued';
END $$;

CREATE TYPE limits AS (
    max_seed_pages bigint, max_site_pages bigint, max_site_bytes bigint, max_total_pages bigint,
    max_hosts bigint, trap_patience bigint
);

-- For each limit that binds a seed on a site: the pages that it still allows, and how many of those
-- running turns have been promised.
CREATE FUNCTION room(limits limits, seed seed, site site)
RETURNS TABLE (pages bigint, promised numeric, reason text) STABLE BEGIN ATOMIC
    SELECT most - seed.pages, (SELECT sum(new_pages) FROM turn WHERE seed.id = ANY (seed_ids)),
           format('the seed %s has reached its limit of %s pages (--max-pages)', seed.url, most)
    FROM coalesce((seed.options ->> 'max_pages')::bigint, limits.max_seed_pages) most
    UNION ALL
    SELECT limits.max_site_pages - site.pages,
           (SELECT sum(new_pages) FROM turn WHERE site_id = site.id),
           format('%s has reached the limit of %s pages (crawler.max_site_pages)',
                  site.name, limits.max_site_pages)
    WHERE limits.max_site_pages IS NOT NULL
    UNION ALL
    SELECT limits.max_total_pages - (SELECT sum(other.pages)::bigint FROM site other),
           (SELECT sum(new_pages) FROM turn),
           format('the crawl has reached the limit of %s pages (crawler.max_total_pages)',
                  limits.max_total_pages)
    WHERE limits.max_total_pages IS NOT NULL
    UNION ALL
    SELECT 0, 0, format('%s has reached the limit of %s bytes (crawler.max_site_bytes)',
                        site.name, limits.max_site_bytes)
    WHERE site.bytes >= limits.max_site_bytes
    UNION ALL
    SELECT 0, 0, format('the crawl has reached the limit of %s hosts (crawler.max_hosts)',
                        limits.max_hosts)
    WHERE limits.max_hosts IS NOT NULL AND NOT site.named AND site.pages = 0 AND EXISTS (
        SELECT FROM site other WHERE other.named OR other.id < site.id OFFSET limits.max_hosts - 1);
END;

-- A host's best due pages, new ones and revisits by turns so that neither starves. `allowed` is
-- false for those that must wait for a limit's verdict; with a cause, the verdict is in.
CREATE FUNCTION due_pages(of_host host, wanted integer, limits limits, revisits_until timestamptz)
RETURNS TABLE (
    page_id bigint, place bigint, is_new boolean, allowed boolean, cause cause, reason text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH due AS MATERIALIZED (
        SELECT queued.page_id, lane.band, row_number() OVER (
            PARTITION BY lane.band = revisit_band()
            ORDER BY lane.band, queued.due_at, queued.page_id) AS place
        FROM lane, LATERAL (
            SELECT page_id, due_at FROM to_be_crawled
            WHERE (host_id, band) = (lane.host_id, lane.band) AND due_at BETWEEN lane.due_at
                AND least(now(), CASE WHEN lane.band = revisit_band() THEN revisits_until END)
            ORDER BY due_at, page_id LIMIT wanted) queued
        WHERE lane.host_id = of_host.id AND lane.due_at <= now()
        ORDER BY place, band LIMIT wanted
    ), candidate AS MATERIALIZED (
        SELECT id, place, seed_id, family,
               role = 'page' AND state NOT IN ('fetched', 'redirect', 'gone') AS is_new,
               CASE WHEN state = 'queued' AND family IS NOT NULL
               THEN limits.trap_patience - coalesce((
                   SELECT barren FROM family
                   WHERE (site_id, name) = (page.site_id, page.family)), 0)
               END AS patience
        FROM due, LATERAL (SELECT * FROM page WHERE id = page_id OFFSET 0) page
    ), tightest AS MATERIALIZED (
        SELECT seed.id AS seed_id, min(room.pages - coalesce(promised, 0)) AS free,
               min(reason) FILTER (WHERE room.pages <= 0) AS reached
        FROM seed, site, room(limits, seed, site)
        WHERE seed.id = ANY (ARRAY(SELECT seed_id FROM candidate)) AND site.id = of_host.site_id
        GROUP BY seed.id)
    SELECT id, place, is_new,
        -- Half of what is free, so that better pages found by this turn still get their chance.
        (NOT is_new OR count(*) FILTER (WHERE is_new) OVER (ORDER BY place, id) <= ceil(free / 2))
        AND (patience IS NULL
             OR row_number() OVER (PARTITION BY family ORDER BY place) <= patience),
        CASE WHEN patience <= 0 THEN 'endless space'
             WHEN is_new AND reached IS NOT NULL THEN 'limit' END::cause,
        CASE WHEN patience <= 0 THEN format(
                 'a trap: %s URLs like it in a row led to nothing new', limits.trap_patience)
             WHEN is_new THEN reached END
    FROM candidate LEFT JOIN tightest USING (seed_id);
END $$;

-- Notes a turn on a host, and returns what its holder must know to keep the gaps and robots.txt.
CREATE FUNCTION open_turn(the_host host, seed_ids bigint[], new_pages integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    token bigint;
BEGIN
    INSERT INTO turn (host_id, site_id, network_id, seed_ids, new_pages)
    VALUES (the_host.id, the_host.site_id, the_host.network_id, seed_ids, new_pages)
    RETURNING id INTO token;
    UPDATE host SET due_at = NULL WHERE id = the_host.id;
    RETURN jsonb_build_object(
        'id', token,
        'origin', the_host.origin,
        'network', (SELECT name FROM network WHERE id = the_host.network_id),
        'addresses', the_host.addresses,
        'resolved_ago', extract(epoch FROM now() - the_host.resolved_at),
        'requested_ago', extract(epoch FROM clock_timestamp() - max(last_request_at)),
        'ready_in', extract(epoch FROM max(ready_at) - clock_timestamp()),
        'strain', the_host.strain,
        'failures', the_host.failures,
        -- Counted from the first request that it allowed, or a day's Crawl-delay would allow none.
        'robots', (
            SELECT translate(encode(body, 'base64'), E'\n', '') FROM robots
            WHERE host_id = the_host.id
              AND fetched_at + seconds(coalesce(the_host.gap, 0)) > now() - interval '24 hours'))
    FROM host WHERE name = the_host.name;
END $$;

-- Gives a host's due pages to the caller, who holds its network. NULL when there are none to give.
CREATE FUNCTION start_turn(
    the_host host, turn_seconds real, limits limits, revisits_until timestamptz)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    wanted integer := least(200, ceil(turn_seconds / greatest(coalesce(the_host.gap, 1), 0.001)));
    namesakes record;
    verdict record;
    chosen bigint[];
    fresh integer;
BEGIN
    SELECT count(turn.id) > 0 AS busy,
           max(paused_until) FILTER (WHERE pause_was_asked) AS paused_until,
           max(trouble) FILTER (WHERE pause_was_asked) AS trouble
    INTO namesakes FROM host LEFT JOIN turn ON host_id = host.id WHERE name = the_host.name;

    IF namesakes.paused_until > now() THEN
        UPDATE host SET paused_until = namesakes.paused_until, pause_was_asked = true,
            trouble = namesakes.trouble, due_at = namesakes.paused_until
        WHERE id = the_host.id;
        RETURN NULL;
    END IF;

    IF NOT namesakes.busy THEN
        FOR verdict IN
            SELECT cause, reason, array_agg(page_id ORDER BY place) AS ids,
                   count(*) FILTER (WHERE is_new) AS new_pages
            FROM due_pages(the_host, wanted, limits, revisits_until)
            WHERE allowed OR cause IS NOT NULL GROUP BY cause, reason
        LOOP
            IF verdict.cause IS NULL THEN
                chosen := verdict.ids;
                fresh := verdict.new_pages;
            ELSE
                PERFORM exclude_pages(verdict.ids, verdict.cause, verdict.reason);
                IF verdict.cause = 'limit' THEN RAISE WARNING 'Stopped: %', verdict.reason; END IF;
            END IF;
        END LOOP;
        IF FOUND AND chosen IS NULL THEN
            UPDATE host SET gap = 0 WHERE id = the_host.id;  -- clear the rest in large steps
            RETURN NULL;
        END IF;
    END IF;
    IF chosen IS NULL THEN
        PERFORM advance_lanes(ARRAY[the_host.id]);
        UPDATE host SET due_at = now() + seconds(0.2) WHERE id = the_host.id AND due_at <= now();
        RETURN NULL;
    END IF;

    RETURN open_turn(
        the_host, ARRAY(SELECT DISTINCT seed_id FROM page WHERE id = ANY (chosen)), fresh
    ) || jsonb_build_object(
        'bytes_left', (SELECT limits.max_site_bytes - bytes FROM site WHERE id = the_host.site_id),
        'tasks', (SELECT jsonb_agg(task ORDER BY place) FROM (
            SELECT place, page_id, url, spare_url, role, seed_id, state, depth, family, etag,
                   last_modified, visits, changes, watched, listed_period, misses, attempts, trail,
                   extract(epoch FROM now() - page.fetched_at) AS fetched_ago,
                   CASE WHEN NOT EXISTS (SELECT FROM version WHERE id = version_id AND damaged)
                        THEN encode(live_digest(page_id), 'hex') END AS digest,
                   (SELECT encode(digest, 'hex') FROM rendering WHERE version_id = page.version_id)
                       AS rendering,
                   version_id, (
                       SELECT jsonb_path_query_array(
                           headers, 'strict $[*] ? (@[0] like_regex "^x-robots-tag$" flag "i")')
                       FROM version WHERE id = version_id) AS robots_headers,
                   depth = 0 AND EXISTS (
                       SELECT FROM seed WHERE start_key = page.key AND NOT settled) AS starts_seed
            FROM unnest(chosen) WITH ORDINALITY AS pick (page_id, place)
            JOIN to_be_crawled USING (page_id) JOIN page ON page.id = page_id) task));
END $$;

-- A turn without pages, for an errand: `live`, `focus train`, or a browser that needs another host.
-- The answer has the turn, or how long the host wants to be left alone, or neither while it is in
-- use. Whoever keeps asking is next.
CREATE FUNCTION lend_turn(me uuid, lease real, the_origin text, the_name text) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    the_host host;
    rest record;
    in_use bigint[];
BEGIN
    PERFORM lock_frontier();
    IF NOT EXISTS (SELECT FROM host WHERE origin = the_origin) THEN
        INSERT INTO network (name) VALUES (the_name) ON CONFLICT DO NOTHING;
        INSERT INTO host (origin, name, network_id)
        SELECT the_origin, the_name, id FROM network WHERE name = the_name;
    END IF;
    SELECT * INTO the_host FROM host WHERE origin = the_origin;

    -- The last second of a gap is spent in the turn, or a crawler would always get there first.
    SELECT greatest(ready_at - seconds(1),
                    CASE WHEN id = the_host.id OR pause_was_asked THEN paused_until END) AS until,
           trouble
    INTO rest FROM host WHERE name = the_name ORDER BY 1 DESC NULLS LAST LIMIT 1;
    IF rest.until > clock_timestamp() THEN
        RETURN jsonb_build_object(
            'wait', extract(epoch FROM rest.until - clock_timestamp()), 'trouble', rest.trouble);
    END IF;

    in_use := ARRAY(
        SELECT turn.network_id FROM turn JOIN host ON host.id = host_id WHERE name = the_name
        UNION
        SELECT id FROM network WHERE id = the_host.network_id
          AND coalesce(holder <> me, ready_at > clock_timestamp()));
    IF cardinality(in_use) > 0 THEN
        UPDATE network SET awaited_until = clock_timestamp() + seconds(1) WHERE id = ANY (in_use);
        PERFORM schedule_networks(in_use);
        RETURN '{}';
    END IF;
    UPDATE network
    SET holder = me, leased_until = clock_timestamp() + seconds(lease), awaited_until = NULL
    WHERE id = the_host.network_id;
    RETURN jsonb_build_object('turn', open_turn(the_host, '{}', 0) || '{"tasks": []}');
END $$;

-- Ends turns whose crawler never reported. It may have been fetching until its lease ran out.
CREATE FUNCTION abandon_turns(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    hosts bigint[] := ARRAY(SELECT host_id FROM turn WHERE id = ANY (ids));
BEGIN
    IF cardinality(hosts) = 0 THEN RETURN; END IF;
    DELETE FROM turn WHERE id = ANY (ids);
    UPDATE host SET last_request_at = clock_timestamp() WHERE id = ANY (hosts);
    PERFORM advance_lanes(hosts);
END $$;

-- When a crawler with a label could next start a turn on each of its hosts.
CREATE FUNCTION labelled_work(me uuid, my_label text)
RETURNS TABLE (network_id bigint, due_at timestamptz) STABLE BEGIN ATOMIC
    SELECT network.id, greatest(
        host.due_at, awaited_until, CASE WHEN holder IS NULL THEN network.ready_at END)
    FROM host JOIN network ON network.id = host.network_id
    WHERE my_label <> '' AND label <> '' AND label = my_label AND host.due_at IS NOT NULL
      AND coalesce(holder, me) = me;
END;

-- Whether a crawler that took one more turn would have more than its share of those that run.
CREATE FUNCTION has_its_share(me uuid, my_label text) RETURNS boolean STABLE RETURN (
    SELECT count(*) FILTER (WHERE holder = me) >= ceil((count(*) + 1.0) / (
        SELECT greatest(count(*), 1) FROM running_bot
        WHERE name = 'crawler' AND label = my_label AND trouble IS NULL))
    FROM turn JOIN network ON network.id = network_id JOIN host ON host.id = host_id
    WHERE label = my_label);

-- A crawler's pulse: keeps the networks of its running turns, gives up its others, frees those of
-- dead crawlers, and starts up to `wanted` new turns.
CREATE FUNCTION claim_turns(
    me uuid, my_label text, lease real, running bigint[], wanted integer,
    turn_seconds real, turns_per_network integer, limits_json jsonb, revisits_until timestamptz)
RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan AS $$  -- planning a turn takes longer than starting it
DECLARE
    limits limits := jsonb_populate_record(NULL::limits, limits_json);
    touched bigint[];
    due_host host;
    started jsonb[] := '{}';
BEGIN
    PERFORM lock_frontier();
    touched := ARRAY(
        SELECT id FROM network
        WHERE holder IS NOT NULL AND (holder = me OR leased_until < clock_timestamp()));
    PERFORM abandon_turns(ARRAY(
        SELECT id FROM turn WHERE network_id = ANY (touched) AND id <> ALL (running)));
    UPDATE network SET holder = NULL, leased_until = NULL
    WHERE id = ANY (touched) AND NOT EXISTS (SELECT FROM turn WHERE network_id = network.id);
    PERFORM schedule_networks(ARRAY(
        SELECT id FROM network WHERE id = ANY (touched) AND holder IS NULL));

    touched := '{}';
    FOR due_host IN
        SELECT host.* FROM (
            (SELECT id FROM network WHERE my_label = '' AND holder IS NULL AND due_at <= now()
             ORDER BY due_at LIMIT wanted)
            UNION ALL
            SELECT id FROM network WHERE my_label = '' AND holder = me AND due_at <= now()
            UNION ALL
            (SELECT network_id FROM labelled_work(me, my_label) WHERE due_at <= now()
             GROUP BY network_id ORDER BY min(due_at) LIMIT wanted)
        ) network, LATERAL (
            SELECT * FROM host
            WHERE network_id = network.id AND due_at <= now() AND label = my_label ORDER BY due_at
            LIMIT turns_per_network - (SELECT count(*) FROM turn WHERE network_id = network.id)
        ) host
        ORDER BY host.due_at LIMIT wanted
    LOOP
        -- For a moment, a free network is left to a crawler that has less to do. With many turns
        -- the shares even out by chance.
        IF cardinality(running) + cardinality(started) BETWEEN 1 AND 16
            AND due_host.due_at > now() - seconds(0.25)
            AND NOT EXISTS (SELECT FROM turn WHERE network_id = due_host.network_id)
            AND has_its_share(me, my_label)
        THEN
            NOTIFY to_be_crawled;
            CONTINUE;
        END IF;
        started := started || start_turn(due_host, turn_seconds, limits, revisits_until);
        touched := touched || due_host.network_id;
        UPDATE network SET holder = me, leased_until = clock_timestamp() + seconds(lease)
        WHERE id = due_host.network_id AND EXISTS (SELECT FROM turn WHERE network_id = network.id);
    END LOOP;
    PERFORM schedule_networks(touched);
    UPDATE network SET leased_until = clock_timestamp() + seconds(lease)
    WHERE holder = me AND leased_until < clock_timestamp() + seconds(lease * 0.8);

    RETURN jsonb_build_object(
        'started', array_remove(started, NULL),
        'still_running', ARRAY(SELECT id FROM turn WHERE id = ANY (running)),
        'leased_for', (
            SELECT extract(epoch FROM min(leased_until) - clock_timestamp())
            FROM network WHERE holder = me),
        'next_due_in', extract(epoch FROM least(
            (SELECT min(due_at) FROM network WHERE my_label = '' AND holder IS NULL),
            (SELECT min(due_at) FROM network WHERE my_label = '' AND holder = me),
            (SELECT min(due_at) FROM labelled_work(me, my_label))) - clock_timestamp()),
        'seeds_revision', (SELECT seeds_revision FROM installation));
END $$;

CREATE TYPE turn_end AS (
    id bigint, requested_ago real, ready_in real, network_ready_in real, gap real, strain real,
    failures integer, pause real, pause_was_asked boolean, trouble text,
    robots text, addresses text[], resolved boolean, network text
);

CREATE FUNCTION end_turns(batch jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    report turn_end;
    ended turn;
    moment timestamptz;
    hosts bigint[] := '{}';
    networks bigint[] := '{}';
BEGIN
    PERFORM lock_frontier();
    moment := clock_timestamp();
    FOR report IN SELECT * FROM jsonb_populate_recordset(NULL::turn_end, batch) LOOP
        DELETE FROM turn WHERE id = report.id RETURNING * INTO ended;
        CONTINUE WHEN NOT FOUND;
        hosts := hosts || ended.host_id;
        networks := networks || ended.network_id;
        UPDATE network SET ready_at = greatest(ready_at, moment + seconds(report.network_ready_in))
        WHERE id = ended.network_id AND report.network_ready_in > 0;
        IF report.network IS NOT NULL THEN
            INSERT INTO network (name) VALUES (report.network) ON CONFLICT DO NOTHING;
        END IF;
        UPDATE host SET
            network_id = coalesce((SELECT id FROM network WHERE name = report.network), network_id),
            addresses = report.addresses,
            resolved_at = CASE WHEN report.resolved THEN moment ELSE resolved_at END,
            last_request_at = coalesce(moment - seconds(report.requested_ago), last_request_at),
            ready_at = moment + seconds(report.ready_in),
            gap = report.gap, strain = report.strain, failures = report.failures,
            paused_until = moment + seconds(report.pause),
            pause_was_asked = report.pause_was_asked, trouble = report.trouble
        WHERE id = ended.host_id;
        IF report.robots IS NOT NULL THEN
            INSERT INTO robots VALUES (ended.host_id, decode(report.robots, 'base64'), moment)
            ON CONFLICT (host_id) DO UPDATE SET body = excluded.body, fetched_at = moment;
        END IF;
    END LOOP;
    PERFORM advance_lanes(hosts);
    PERFORM schedule_networks(networks);
    IF NOT EXISTS (SELECT FROM turn) THEN
        NOTIFY to_be_crawled;  -- a crawler with --once may be waiting only for this
    END IF;
END $$;

-- Moves a host that has no address yet to its network, unless a crawler's turn is about to.
-- Returns the network that it is then in.
CREATE FUNCTION place_host(of_host bigint, resolved text[], network_name text) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    left_behind bigint;
BEGIN
    PERFORM lock_frontier();
    SELECT network_id INTO left_behind FROM host
    WHERE id = of_host AND addresses = '{}' AND NOT EXISTS (SELECT FROM turn WHERE host_id = of_host);
    IF FOUND THEN
        INSERT INTO network (name) VALUES (network_name) ON CONFLICT DO NOTHING;
        UPDATE host SET network_id = network.id, addresses = resolved
        FROM network WHERE host.id = of_host AND network.name = network_name;
        PERFORM schedule_hosts(ARRAY[of_host]), schedule_networks(ARRAY[left_behind]);
    END IF;
    RETURN (SELECT network_id FROM host WHERE id = of_host);
END $$;

-- Fits one request in between crawlers' turns, or says how long to wait before asking again.
-- While a network is awaited its holder starts no turn there. A booking needs no lease: the times
-- that it sets run out by themselves.
CREATE FUNCTION book_request(
    of_host bigint, host_gap real, address_gap real, timeout real,
    OUT wait real, OUT network_closed_until timestamptz)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    asked host;
    gate network;
    namesakes record;
BEGIN
    PERFORM lock_frontier();
    SELECT * INTO asked FROM host WHERE id = of_host;
    SELECT greatest(max(host.ready_at), max(last_request_at) + seconds(host_gap),
                    max(paused_until) FILTER (WHERE pause_was_asked)) AS ready_at,
           bool_or(turn.id IS NOT NULL AND leased_until > clock_timestamp()) AS busy
    INTO namesakes
    FROM host LEFT JOIN turn ON host_id = host.id LEFT JOIN network ON network.id = turn.network_id
    WHERE host.name = asked.name;
    wait := extract(epoch FROM namesakes.ready_at - clock_timestamp()) - 1;
    IF wait > 0 THEN RETURN; END IF;

    SELECT * INTO gate FROM network WHERE id = asked.network_id;
    IF namesakes.busy OR greatest(gate.leased_until, gate.ready_at, namesakes.ready_at)
        > clock_timestamp()
    THEN
        wait := 0.1;
        UPDATE network SET awaited_until = clock_timestamp() + seconds(1) WHERE id = gate.id;
    ELSE
        wait := 0;
        -- Until it has answered, a server is taken to see a request within a second.
        UPDATE network
        SET awaited_until = NULL, ready_at = clock_timestamp() + seconds(1 + address_gap)
        WHERE id = gate.id RETURNING ready_at INTO network_closed_until;
        UPDATE host SET ready_at = clock_timestamp() + seconds(timeout + host_gap)
        WHERE id = of_host;
    END IF;
    PERFORM schedule_hosts(ARRAY[of_host]);
END $$;

CREATE FUNCTION end_request(
    of_host bigint, host_gap real, address_gap real, network_closed_until timestamptz, pause real)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM lock_frontier();
    UPDATE network SET ready_at = least(network.ready_at, clock_timestamp() + seconds(address_gap))
    FROM host WHERE host.id = of_host AND network.id = network_id
      AND network.ready_at = network_closed_until;  -- or others have been there since
    UPDATE host SET last_request_at = clock_timestamp(),
        ready_at = clock_timestamp() + seconds(host_gap)
    WHERE id = of_host;
    UPDATE host SET paused_until = clock_timestamp() + seconds(pause), pause_was_asked = true,
        trouble = 'the server asked for a pause'
    WHERE id = of_host AND pause > 0;
    PERFORM schedule_hosts(ARRAY[of_host]);
    NOTIFY to_be_crawled;
END $$;

CREATE TYPE copy AS (
    url text, headers jsonb, media_type text, noarchive boolean, digest text, bytes bigint,
    path text,
    supersedes bigint,  -- a version with these bytes, but another rendering or robots header
    rendering text, rendered text  -- a rendering's digest in hex, and its frame in base64
);

CREATE TYPE visit AS (
    turn_id bigint,
    page_id bigint,
    facts jsonb,  -- columns of the page, with their new values
    confirmed boolean,  -- the stored copy now equals the live page
    copy copy,  -- a body that differs from the last
    fair_copies integer,  -- pages that may share its look before the next is barren
    next_in double precision,  -- 0 for another try in its own band; NULL for never
    attempts smallint,
    trail jsonb,
    onward jsonb,  -- the offer that a redirect makes
    moves_seed boolean,
    topic jsonb  -- see note_topics()
);

-- Counts looks, and the barren runs of families. Comes before the pages are given their new looks.
CREATE FUNCTION count_looks(visits visit[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH seen AS (
        SELECT site_id, (facts ->> 'look')::bigint AS fingerprint, role, family, page.id,
               fair_copies
        FROM unnest(count_looks.visits) JOIN page ON page.id = page_id
        WHERE facts ? 'look' AND page.look IS DISTINCT FROM (facts ->> 'look')::bigint
    ), counted AS (
        INSERT INTO look
        SELECT site_id, fingerprint, count(*), bool_or(role = 'probe') FROM seen GROUP BY 1, 2
        ON CONFLICT (site_id, fingerprint) DO UPDATE
        SET pages = look.pages + excluded.pages,
            means_missing = look.means_missing OR excluded.means_missing
        RETURNING *
    ), numbered AS (
        SELECT site_id, family, fair_copies, counted.pages + 1
               - row_number() OVER (PARTITION BY site_id, fingerprint ORDER BY id DESC) AS nth
        FROM seen JOIN counted USING (site_id, fingerprint))
    INSERT INTO family
    SELECT site_id, numbered.family, CASE WHEN bool_or(nth = 1 AND fair_copies > 0) THEN 0
        ELSE count(*) FILTER (WHERE nth > fair_copies) + coalesce((
            SELECT barren FROM family
            WHERE (site_id, name) = (numbered.site_id, numbered.family)), 0)
        END
    FROM numbered WHERE numbered.family IS NOT NULL GROUP BY site_id, numbered.family
    ON CONFLICT (site_id, name) DO UPDATE SET barren = excluded.barren;
END $$;

-- Excludes pages that look like the answer to a probe. A front page is spared, since many sites
-- answer every unknown URL with it.
CREATE FUNCTION exclude_soft_404s(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE page SET state = 'excluded', cause = 'soft 404',
        reason = 'a soft 404: the site gives the same answer for a URL that does not exist'
    WHERE id = ANY (ARRAY(
        SELECT twin.id FROM (
            SELECT DISTINCT site_id, fingerprint FROM page JOIN look USING (site_id)
            WHERE id = ANY (ids) AND fingerprint = page.look AND means_missing
        ) missing, LATERAL (
            SELECT *, row_number() OVER (ORDER BY depth, length(url), url) AS nearest FROM page
            WHERE (site_id, look) = (missing.site_id, fingerprint)
              AND role = 'page' AND state = 'fetched'
        ) twin
        WHERE NOT (depth = 0 OR nearest = 1 AND url ~ '/(index\.\w+)?$')
          AND NOT EXISTS (
              SELECT FROM seed WHERE id = seed_id AND options @> '{"trap_limits": false}')));
END $$;

CREATE FUNCTION follow_redirects(visits visit[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    moved visit[] := ARRAY(SELECT visit FROM unnest(visits) visit WHERE onward IS NOT NULL);
BEGIN
    IF cardinality(moved) = 0 THEN RETURN; END IF;
    IF EXISTS (SELECT FROM unnest(moved) WHERE moves_seed) THEN
        UPDATE seed SET start_key = (onward ->> 'key')::uuid, start_url = onward ->> 'url'
        FROM unnest(moved) JOIN page ON page.id = page_id
        WHERE moves_seed AND start_key = page.key AND NOT settled;
    END IF;
    PERFORM enqueue((SELECT jsonb_agg(onward) FROM unnest(moved)));
    UPDATE site SET named = true FROM unnest(moved) WHERE moves_seed AND name = onward ->> 'site';
    -- A loop of pages that were each found by a link has no trail to give it away.
    UPDATE page SET state = 'failed', cause = 'redirect loop', reason = 'its redirects form a loop'
    FROM unnest(moved) WHERE id = page_id AND state = 'redirect' AND key IN (
        WITH RECURSIVE chain (key) AS (
            SELECT page.redirect_key
            UNION
            SELECT hop.redirect_key FROM chain JOIN page hop USING (key)
            WHERE hop.state = 'redirect')
        SELECT key FROM chain) AND onward ->> 'insist' IS NULL;
END $$;

-- A copy with a damaged version's digest takes its place. Returns the paths that were taken.
CREATE FUNCTION mend_versions(visits visit[]) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    taken text[];
BEGIN
    WITH mended AS (
        UPDATE version SET path = (copy).path, pack_id = NULL, damaged = false, failed_at = NULL
        FROM unnest(mend_versions.visits) visit JOIN page ON page.id = visit.page_id
        WHERE version.id = version_id AND damaged AND digest = decode((copy).digest, 'hex')
        RETURNING version.page_id, path
    ), reread AS (
        INSERT INTO ready_to_parse (page_id) SELECT page_id FROM mended)
    SELECT array_agg(path) INTO taken FROM mended;
    RETURN taken;
END $$;

-- Notes what pages are about. Their links must have been offered already.
CREATE FUNCTION note_topics(topics jsonb) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF topics IS NULL THEN RETURN; END IF;
    INSERT INTO topic
    SELECT DISTINCT ON (id) id, version_id, category, relevance,
           ARRAY(SELECT id FROM page WHERE key = ANY (links) AND role = 'page')
    FROM jsonb_to_recordset(topics)
         AS given (page_id bigint, category text, relevance real, links uuid[])
    JOIN page ON id = page_id WHERE version_id IS NOT NULL
    ON CONFLICT (page_id) DO UPDATE SET (version_id, category, relevance, links) = (
        excluded.version_id, excluded.category, excluded.relevance, excluded.links);
END $$;

-- Applies what a crawler found. Safe to repeat. Returns the paths of the copies that it did not
-- take: from a turn that was lost, or of a page that was removed meanwhile.
CREATE FUNCTION record_visits(batch jsonb) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    offered visit[] := ARRAY(SELECT visit FROM jsonb_populate_recordset(NULL::visit, batch) visit);
    valid visit[];
    taken text[];
BEGIN
    PERFORM lock_frontier();
    valid := ARRAY(
        SELECT visit FROM unnest(offered) visit
        WHERE EXISTS (SELECT FROM turn WHERE id = turn_id)
          AND EXISTS (SELECT FROM to_be_crawled WHERE page_id = visit.page_id));
    PERFORM count_looks(valid);
    taken := mend_versions(valid);

    WITH recorded AS (
        INSERT INTO version (
            page_id, url, fetched_at, change, headers, media_type, noarchive, digest, bytes, path)
        SELECT page_id, coalesce((copy).url, url), clock_timestamp(),
            CASE WHEN (copy).path IS NULL THEN 'deleted'
                 WHEN live_digest(page_id) IS NULL THEN 'created' END::change,
            (copy).headers, (copy).media_type, coalesce((copy).noarchive, false),
            decode((copy).digest, 'hex'), (copy).bytes, (copy).path
        FROM unnest(valid) JOIN page ON page.id = page_id
        WHERE (facts ->> 'state' = 'gone' OR (copy).path IS NOT NULL)
          AND (decode((copy).digest, 'hex') IS DISTINCT FROM live_digest(page_id)
               OR (copy).path IS NOT NULL AND (copy).path <> ALL (coalesce(taken, '{}'))
                  AND (copy).supersedes = page.version_id)
        RETURNING id, page_id, bytes, path
    ), updated AS (
        UPDATE page SET
            (role, state, cause, reason, http_status, look, etag, last_modified,
             visits, changes, watched, change_rate, misses,
             redirect_url, redirect_key, redirect_is_permanent) = (
                SELECT role, state, cause, reason, http_status, look, etag,
                       last_modified, visits, changes, watched, change_rate, misses,
                       redirect_url, redirect_key, redirect_is_permanent
                FROM jsonb_populate_record(page, facts)),
            version_id = CASE WHEN recorded.path IS NULL THEN version_id ELSE recorded.id END,
            bytes = coalesce(recorded.bytes, page.bytes),
            fetched_at = CASE WHEN confirmed THEN now() ELSE fetched_at END,
            changed_at = CASE WHEN recorded.id IS NULL THEN changed_at ELSE now() END
        FROM unnest(valid) visit LEFT JOIN recorded USING (page_id)
        WHERE page.id = visit.page_id)
    SELECT taken || array_agg(path) INTO taken FROM recorded WHERE path IS NOT NULL;

    INSERT INTO rendering
    SELECT version_id, decode((copy).rendering, 'hex'), decode((copy).rendered, 'base64')
    FROM unnest(valid) JOIN page ON page.id = page_id
    WHERE (copy).rendering IS NOT NULL AND (copy).path = ANY (taken)
    ON CONFLICT (version_id) DO UPDATE SET digest = excluded.digest, html = excluded.html;

    DELETE FROM to_be_crawled queued USING unnest(valid) visit
    WHERE queued.page_id = visit.page_id AND next_in IS NULL;
    UPDATE to_be_crawled queued SET
        band = CASE WHEN next_in > 0 THEN revisit_band() ELSE band_of(page) END,
        due_at = now() + seconds(next_in), attempts = coalesce(visit.attempts, 0),
        trail = visit.trail
    FROM unnest(valid) visit JOIN page ON page.id = visit.page_id
    WHERE queued.page_id = visit.page_id;

    UPDATE seed SET settled = true FROM unnest(valid) JOIN page ON page.id = page_id
    WHERE confirmed AND depth = 0 AND start_key = page.key AND NOT settled;
    PERFORM follow_redirects(valid);
    PERFORM note_topics(jsonb_agg(topic)) FROM unnest(valid) WHERE topic IS NOT NULL;
    PERFORM exclude_soft_404s(ARRAY(SELECT page_id FROM unnest(valid) WHERE facts ? 'look'));

    RETURN ARRAY(
        SELECT (copy).path FROM unnest(offered) WHERE (copy).path IS NOT NULL
        EXCEPT SELECT unnest(taken));
END $$;


---------------------------------------------------------------------------------------------------
-- 3. The index
--
-- All of it is derived from the store, and `netcopy reindex` builds it anew. Indexers read pages
-- side by side and write them one batch at a time, under lock_index().
---------------------------------------------------------------------------------------------------

CREATE FUNCTION lock_index() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 2);
CREATE FUNCTION lock_lexicon() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 3);
-- Held by the one indexer that is counting votes or merging postings.
CREATE FUNCTION settling_lock() RETURNS bigint IMMUTABLE RETURN 1852142708;

-- Pages that may differ from what the index holds. A page can stand here twice, which spares the
-- crawler from ever waiting for an indexer's row.
CREATE TABLE ready_to_parse (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    holder integer,  -- a bot
    leased_until timestamptz,
    attempts smallint NOT NULL DEFAULT 0  -- claims that were never finished
);

-- A row says that something happened which votes, link text or templates may depend on.
CREATE TABLE ready_to_rank (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);

CREATE FUNCTION wake_indexers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM added) THEN NOTIFY ready_to_parse; END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER wake AFTER INSERT ON ready_to_parse REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION wake_indexers();
CREATE TRIGGER wake AFTER INSERT ON ready_to_rank REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION wake_indexers();

CREATE TABLE corpus (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    recipe text,  -- a digest of the format, stemmers and settings that the index was built with
    generation integer NOT NULL DEFAULT 0,  -- moves when words are deleted: their ids are void
    dead_documents bigint NOT NULL DEFAULT 0,  -- since all segments were last marked stale
    associated integer NOT NULL DEFAULT 0,  -- the pages that associations were learned from
    purged boolean NOT NULL DEFAULT false,  -- the lexicon may hold words of erased pages
    rank_after timestamptz NOT NULL DEFAULT now()
);
INSERT INTO corpus DEFAULT VALUES;

-- The languages that PostgreSQL stems. Pages in any other are stemmed as English.
CREATE TABLE language (
    code text PRIMARY KEY,
    stemmer text NOT NULL,  -- a dictionary that stems every word
    stop_list text NOT NULL,  -- one that rejects supportive words
    documents bigint NOT NULL DEFAULT 0,
    length double precision NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

DO $$
DECLARE
    code text;
    name text;
BEGIN
    FOR code, name IN SELECT * FROM jsonb_each_text('{
        "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
        "en": "english", "es": "spanish", "eu": "basque", "fi": "finnish", "fr": "french",
        "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
        "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian",
        "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
        "ta": "tamil", "tr": "turkish", "yi": "yiddish"}')
    LOOP
        EXECUTE format('CREATE TEXT SEARCH DICTIONARY %I (TEMPLATE = snowball, LANGUAGE = %L)',
                       name, name);
        INSERT INTO language
        VALUES (code, 'netcopy_private.' || name, format('pg_catalog.%s_stem', name));
    END LOOP;
END $$;

-- A word is a spelling in lower case. A term is what all its forms share: the stem, unaccented.
-- Only these functions make terms, for pages and queries alike.
CREATE FUNCTION unaccented(word text) RETURNS text IMMUTABLE RETURN
    CASE WHEN octet_length(word) = length(word) THEN word
    ELSE replace(replace(replace(translate(
        normalize(regexp_replace(normalize(word, NFKD),
                  '[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]', '', 'g'), NFC),
        'øłđħıς', 'oldhiσ'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe') END;

CREATE FUNCTION stem_of(word text, stemmer regdictionary) RETURNS text IMMUTABLE RETURN
    CASE WHEN word ~ '[0-9_.+#]' THEN word  -- an identifier or a number has no endings
    ELSE coalesce((ts_lexize(stemmer, word))[1], word) END;

CREATE FUNCTION is_supportive(word text, stop_list regdictionary) RETURNS boolean IMMUTABLE RETURN
    octet_length(word) <= 24 AND ts_lexize(stop_list, word) = '{}';

CREATE TABLE term (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stem text COLLATE "C" NOT NULL UNIQUE
);

CREATE TABLE word (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    spelling text COLLATE "C" NOT NULL,
    plain text COLLATE "C" NOT NULL,  -- without accents
    language text COLLATE "C" NOT NULL,
    term_id integer NOT NULL,
    supportive boolean NOT NULL
);
CREATE INDEX ON word (plain);
CREATE INDEX ON word (length(plain), plain) WHERE plain !~ '[0-9]';  -- for correcting typos
CREATE INDEX ON word (term_id);

-- The lexicon's rows for distinct spellings, in their order, adding those that it lacks.
CREATE FUNCTION learn_words(of_language text, spellings text[])
RETURNS TABLE (ids integer[], term_ids integer[], supportive boolean[])
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
    stemmer regdictionary := (SELECT stemmer FROM language WHERE code = of_language);
    stop_list regdictionary := (SELECT stop_list FROM language WHERE code = of_language);
BEGIN
    PERFORM lock_lexicon();
    RETURN QUERY
    WITH given AS MATERIALIZED (
        SELECT nth, typed COLLATE "C", known.*
        FROM unnest(spellings) WITH ORDINALITY AS listed (typed, nth) LEFT JOIN LATERAL (
            SELECT id, term_id, supportive FROM word
            WHERE plain = unaccented(typed) AND spelling = typed AND language = of_language LIMIT 1
        ) known ON true
    ), unknown AS MATERIALIZED (
        SELECT nth, typed, stem, (SELECT id FROM term WHERE term.stem = new.stem) AS term_id
        FROM (SELECT nth, typed, stem_of(typed, stemmer) FROM given WHERE id IS NULL OFFSET 0) cut,
             LATERAL (SELECT unaccented(stem_of) OFFSET 0) new (stem)
    ), new_term AS (
        INSERT INTO term (stem) SELECT DISTINCT stem FROM unknown WHERE term_id IS NULL ORDER BY 1
        RETURNING *
    ), new_word AS (
        INSERT INTO word (spelling, plain, language, term_id, supportive)
        SELECT typed, unaccented(typed), of_language, coalesce(term_id, new_term.id),
               is_supportive(typed, stop_list)
        FROM unknown FULL JOIN new_term USING (stem) ORDER BY nth
        RETURNING *)
    SELECT array_agg(id), array_agg(term_id), array_agg(supportive) FROM (
        SELECT coalesce(given.id, new.id) AS id, coalesce(given.term_id, new.term_id) AS term_id,
               coalesce(given.supportive, new.supportive) AS supportive
        FROM given FULL JOIN new_word new ON spelling = typed ORDER BY nth) in_order;
END $$;

-- What the indexer made of a page's current version. A page that is read again gets a new id, so
-- that its old postings lead nowhere.
CREATE TABLE document (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL UNIQUE,
    version_id bigint NOT NULL,
    site_id bigint NOT NULL,
    verdict text NOT NULL CHECK (verdict IN ('indexed', 'excluded', 'failed')),
    reason text CHECK ((reason IS NULL) = (verdict = 'indexed')),
    title text,
    language text,  -- declared, or else guessed
    stemmed_as text,
    length real,  -- in keywords
    links integer NOT NULL DEFAULT 0,  -- distinct targets
    canonical_key uuid,
    original_id bigint  -- the page that this one is folded into
);
CREATE INDEX ON document (site_id);
CREATE INDEX ON document (original_id) WHERE original_id IS NOT NULL;
CREATE INDEX ON document (canonical_key) WHERE canonical_key IS NOT NULL;

-- A document's terms in rising order, with arrays that run parallel to them.
CREATE TABLE vocabulary (
    document_id integer PRIMARY KEY,
    terms integer[] NOT NULL,
    words integer[] NOT NULL,  -- the spelling that stands first
    mentions smallint[] NOT NULL,  -- weighted by place and boldness, in 64ths
    prominence smallint[] NOT NULL,  -- from title, URL and headings, in 64ths
    tiers bytea NOT NULL  -- 0 supportive, 1 primary, 2 secondary, 3 spam
) WITH (toast_tuple_target = 8160);

-- A document's text, and where its words stand. Words are numbered through its names (the title,
-- headings and defined terms), then its prose, then its boilerplate. A position is twice that
-- number, plus one for a part of an identifier. Passages are sentences or so, in the same order.
CREATE TABLE content (
    document_id integer PRIMARY KEY,
    text text NOT NULL,
    position_ends integer[] NOT NULL,  -- term i has positions[ends[i] + 1 : ends[i + 1]]
    positions integer[] NOT NULL,
    title_end integer NOT NULL,
    boilerplate_start integer NOT NULL,
    passage_starts integer[] NOT NULL,  -- word numbers
    passage_offsets integer[] NOT NULL,  -- characters into the text
    snippet_lengths smallint[] NOT NULL,  -- 0 where no snippet may start
    name_weights smallint[] NOT NULL,  -- the first passages are names: each one's worth in percent,
    name_spans smallint[] NOT NULL,  -- how many words it runs for,
    name_sizes smallint[] NOT NULL,  -- and how many of those are not numbering
    lead integer,  -- the passage to show when no other matches
    anchor_offsets integer[] NOT NULL,
    anchors text[] NOT NULL
);

-- What a document is compared by, to find templates and copies.
CREATE TABLE likeness (
    document_id integer PRIMARY KEY,
    heading integer NOT NULL,  -- checksums: of its title and first headings,
    prose integer NOT NULL,  -- of its sentences,
    heading_words integer[] NOT NULL,  -- of each word of its title and <h1>,
    subject integer NOT NULL,  -- of those words together that its prose repeats,
    blocks integer[] NOT NULL,  -- of each block of text,
    muted integer[] NOT NULL,  -- and of the blocks that were taken for the site's template
    sketch bytea NOT NULL,  -- the smallest hashes of its runs of three words
    buckets bigint[] NOT NULL  -- similar texts share at least one
);

-- The buckets of documents that are not folded into another.
CREATE TABLE bucket (
    hash bigint NOT NULL,
    site_id bigint NOT NULL,
    subject integer NOT NULL,
    document_id integer NOT NULL
);
CREATE INDEX ON bucket (hash, site_id, subject);
CREATE INDEX ON bucket (document_id);

-- What a document is mostly about.
CREATE TABLE gist (
    document_id integer PRIMARY KEY,
    topics integer[] NOT NULL,  -- its heaviest terms,
    primaries smallint NOT NULL,  -- of which this many, at the front, are primary
    cues integer[] NOT NULL,  -- the words of the first few of those
    names text[]  -- runs of capitalised words, in lower case
);

-- What all forms of a word or name have in common, whether or not any page holds it.
CREATE FUNCTION cue_of(words text[]) RETURNS text STABLE RETURN (
    SELECT string_agg(unaccented(stem_of(word, 'english')), ' ' ORDER BY place)
    FROM unnest(words) WITH ORDINALITY AS listed (word, place));

-- Tertiary keywords: a page on which the term is primary may also be found by the phrase.
CREATE TABLE association (
    cue text COLLATE "C" NOT NULL,
    phrase text NOT NULL,
    term_id integer NOT NULL,
    strength real NOT NULL,  -- up to 1
    learned boolean NOT NULL  -- from the crawled pages; else from WordNet
);
CREATE INDEX ON association (cue);
CREATE INDEX ON association (term_id);

-- The words that WordNet has been asked about.
CREATE TABLE thesaurus_word (word_id integer PRIMARY KEY);

-- Blocks of text that many of a site's pages repeat.
CREATE TABLE template (
    site_id bigint PRIMARY KEY,
    blocks integer[] NOT NULL,
    pages integer NOT NULL,  -- that the site had when it was made
    checked_through integer NOT NULL DEFAULT 0  -- documents up to this id agree with it
);

-- The postings of one batch of pages, or of several merged.
CREATE TABLE segment (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    postings bigint NOT NULL,
    merging_into integer,  -- its terms are being moved to that segment, the lowest first
    stale boolean NOT NULL DEFAULT false  -- due to be merged, for its dead documents
);

-- A block of one term's documents, of similar impact: a rough score, in thousandths.
CREATE TABLE posting (
    segment_id integer NOT NULL,
    term_id integer NOT NULL,
    frequency integer NOT NULL,  -- on first blocks; their sum is the live documents with the term
    top_impact smallint NOT NULL,
    size smallint NOT NULL,
    documents integer[] NOT NULL,
    impacts smallint[] NOT NULL
);
CREATE INDEX ON posting (term_id, (frequency <> 0), top_impact DESC);
CREATE INDEX ON posting (segment_id, term_id);

-- All of one page's links to one target.
CREATE TABLE link (
    source_id bigint NOT NULL,  -- a page
    target_key uuid NOT NULL,
    internal boolean NOT NULL,
    follow boolean NOT NULL,
    kind text NOT NULL,
    target text NOT NULL,
    text text NOT NULL,
    words integer[] NOT NULL  -- those that describe the target
);
CREATE INDEX ON link (source_id);
CREATE INDEX ON link (target_key);

-- What other pages say of a page. The arrays run parallel to the rising terms of their link text.
CREATE TABLE standing (
    page_id bigint PRIMARY KEY,
    document_id integer NOT NULL,  -- the one that those terms were posted for
    votes double precision NOT NULL,
    terms integer[] NOT NULL,
    words integer[] NOT NULL,
    prominence real[] NOT NULL
);

-- lz4 is several times faster than the built-in compression, but a server may lack it.
DO $$
BEGIN
    ALTER TABLE content
        ALTER text SET COMPRESSION lz4, ALTER positions SET COMPRESSION lz4,
        ALTER position_ends SET COMPRESSION lz4, ALTER passage_starts SET COMPRESSION lz4,
        ALTER passage_offsets SET COMPRESSION lz4, ALTER snippet_lengths SET COMPRESSION lz4,
        ALTER anchors SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;
ALTER TABLE vocabulary
    ALTER terms SET STORAGE EXTERNAL, ALTER words SET STORAGE EXTERNAL,
    ALTER mentions SET STORAGE EXTERNAL, ALTER prominence SET STORAGE EXTERNAL;
ALTER TABLE likeness ALTER blocks SET STORAGE EXTERNAL, ALTER sketch SET STORAGE EXTERNAL;

-- No plan depends on what the arrays hold, and ANALYZE would spend seconds finding that out.
DO $$
DECLARE
    held record;
BEGIN
    FOR held IN
        SELECT attrelid::regclass AS relation, attname FROM pg_attribute
        WHERE attndims > 0 AND attrelid = ANY (
            '{vocabulary, content, likeness, gist, posting, link, standing}'::regclass[])
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', held.relation, held.attname);
    END LOOP;
END $$;


---------------------------------------------------------------------------------------------------
-- 4. Uptime
---------------------------------------------------------------------------------------------------

CREATE FUNCTION lock_watch() RETURNS void RETURN pg_advisory_xact_lock(1852142708, 9);
-- Whoever checks a site holds the session lock (check_locks(), site id).
CREATE FUNCTION check_locks() RETURNS integer IMMUTABLE RETURN 1852142722;

CREATE TYPE health AS ENUM ('up', 'down', 'unknown');

-- The sites that proctors check: those that seeds lead to, or have pages on.
CREATE TABLE watch (
    site_id bigint PRIMARY KEY REFERENCES site,
    page_id bigint NOT NULL,  -- the one to ask for
    may_be_private boolean NOT NULL,  -- the operator named the site
    due_at timestamptz NOT NULL,

    -- As of the last check.
    checked_at timestamptz,
    health health,
    detail text,
    latency real,
    uptime double precision,
    uptime_votes integer,
    downtime_votes integer
) WITH (fillfactor = 50);

CREATE FUNCTION has_label(of_page bigint, wanted text) RETURNS boolean STABLE RETURN wanted = (
    SELECT label FROM page JOIN host ON host.id = host_id WHERE page.id = of_page);

-- Checks are summed as they are made, so a site costs one row a day.
CREATE TABLE check_day (
    site_id bigint REFERENCES site,
    day date,
    up integer NOT NULL,
    down integer NOT NULL,
    unknown integer NOT NULL,
    waited double precision NOT NULL,  -- seconds, over the checks that found it up
    PRIMARY KEY (site_id, day)
) WITH (fillfactor = 80);

CREATE TABLE outage (
    site_id bigint REFERENCES site,
    started_at timestamptz,
    ended_at timestamptz CHECK (ended_at >= started_at),
    cause text NOT NULL,
    PRIMARY KEY (site_id, started_at)
);
CREATE UNIQUE INDEX ON outage (site_id) WHERE ended_at IS NULL;

-- What the webhook has yet to be told, in order.
CREATE TABLE alert (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event jsonb NOT NULL,
    raised_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    trouble text
);

-- Keeps crawlers off a site until then. With NULL it is back, and their own back-off is void too.
CREATE FUNCTION shelter_site(of_site bigint, until timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM lock_frontier();
    UPDATE site SET down_until = until WHERE id = of_site;
    UPDATE host SET failures = 0, paused_until = NULL, trouble = NULL, resolved_at = NULL
    WHERE site_id = of_site AND until IS NULL AND NOT pause_was_asked;
    PERFORM schedule_hosts(ARRAY(SELECT id FROM host WHERE site_id = of_site));
    NOTIFY to_be_crawled;
END $$;

-- What a site's uptime adds to its pages' relevance, as a share of it. One outage costs twice what
-- perfect uptime earns, and no number of them costs more than three tenths.
CREATE FUNCTION uptime_share(of_site bigint) RETURNS TABLE (share float8) STABLE BEGIN ATOMIC
    SELECT coalesce(max(0.06 * uptime_votes / (uptime_votes + 100)
                        - 0.3 * downtime_votes / (downtime_votes + 400)), 0)::float8
    FROM watch WHERE site_id = of_site;
END;


---------------------------------------------------------------------------------------------------
-- 5. Traffic
--
-- Hits wait under their day's key, and are counted afresh as more arrive, since a visitor's later
-- pages can show that the first was a tool's. Then key and hits go, and the daily counts stay.
-- Days are in UTC. No table holds an address or a whole User-Agent.
---------------------------------------------------------------------------------------------------

-- Whoever writes hits holds this shared, from reading a key on. Deleting keys needs it alone.
CREATE FUNCTION keys_lock() RETURNS bigint IMMUTABLE RETURN 1852142720;
-- Whoever counts or rates a site holds the transaction lock (traffic_locks(), site id).
CREATE FUNCTION traffic_locks() RETURNS integer IMMUTABLE RETURN 1852142721;

CREATE FUNCTION utc_today() RETURNS date STABLE RETURN (now() AT TIME ZONE 'UTC')::date;

-- Of two signs about one visitor, the later in this list wins.
CREATE TYPE visitor_kind AS ENUM ('human', 'tool', 'bot');

-- Secret: no view shows it, and no backup holds it. A day whose key has gone gets another if more
-- of its logs are imported.
CREATE TABLE visitor_key (
    day date PRIMARY KEY,
    secret bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()),
    made_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE TABLE hit (
    site_id bigint NOT NULL,
    page_id bigint,  -- NULL for robots.txt, which only tells on the visitor
    visitor bigint NOT NULL,  -- keyed hashes, of the address with the User-Agent,
    address bigint NOT NULL,  -- and of the address alone, or its /64
    at double precision NOT NULL,  -- in seconds since 1970
    day date NOT NULL,
    kind visitor_kind NOT NULL,  -- as far as this request shows
    logged boolean NOT NULL,  -- else the script or the pixel sent it
    region text,
    agent text,  -- the name of the browser or the bot
    referrer text  -- another site
);
CREATE INDEX ON hit (day, site_id);

-- Days with new hits. One can stand here twice, so that writers never wait for a count.
CREATE TABLE ready_to_count (site_id bigint NOT NULL, day date NOT NULL);

-- The log lines that were counted, as digests; see netcopy/tracker/importing.py.
CREATE TABLE log_digest (
    site_id bigint NOT NULL REFERENCES site,
    day date NOT NULL,
    digests bigint[] NOT NULL
);
CREATE INDEX ON log_digest (site_id, day);

CREATE TABLE page_traffic (
    site_id bigint,
    day date,
    keyed_at timestamptz,  -- a count replaces the one that was made under the same key
    page_id bigint,
    kind visitor_kind,
    region text,  -- '' if unknown
    visitors integer NOT NULL,
    visits integer NOT NULL,
    weight real NOT NULL,  -- the visitors, after the caps on what one may add
    PRIMARY KEY (site_id, day, keyed_at, page_id, kind, region)
);
CREATE INDEX ON page_traffic (page_id);

-- A visitor of many pages is one here, and stands once under each facet.
CREATE TABLE site_traffic (
    site_id bigint REFERENCES site,
    day date,
    keyed_at timestamptz,
    facet text CHECK (facet IN ('all', 'region', 'agent', 'referrer')),
    value text,  -- '' if unknown
    kind visitor_kind,
    visitors integer NOT NULL,
    visits integer NOT NULL,
    weight real NOT NULL,
    PRIMARY KEY (site_id, day, keyed_at, facet, value, kind)
);

-- Sites that humans have visited lately. No other is known to have the tracker.
CREATE TABLE site_rating (
    site_id bigint PRIMARY KEY REFERENCES site,
    rating double precision NOT NULL,  -- from 0 to 1
    share double precision NOT NULL,  -- what that adds to each of its pages
    page_shares double precision NOT NULL,  -- the sum of what its pages add for themselves
    visited_pages bigint NOT NULL,
    visits bigint NOT NULL,
    rated_on date NOT NULL
);

-- What the other sites get. It has no row while no site is rated.
CREATE TABLE average_rating (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    rating double precision NOT NULL,
    share double precision NOT NULL
);

CREATE TABLE page_rating (
    page_id bigint,
    region text,  -- as plain_region() spells a city or a country; '' for everywhere
    site_id bigint NOT NULL,
    share double precision NOT NULL,
    PRIMARY KEY (page_id, region)
);
CREATE INDEX ON page_rating (site_id);

CREATE FUNCTION plain_region(region text) RETURNS text IMMUTABLE RETURN nullif(
    unaccented(lower(regexp_replace(btrim(region, ' /'), ' */ *', '/') COLLATE "und-x-icu"))
        COLLATE "default", '');

-- What visitors add to a page's relevance, as a share of it. It returns a table so that it is
-- inlined, and what does not depend on the page is then worked out once a query.
CREATE FUNCTION traffic_share(of_site bigint, of_page bigint, searcher text)
RETURNS TABLE (share double precision) STABLE BEGIN ATOMIC
    SELECT CASE WHEN NOT EXISTS (SELECT FROM average_rating) THEN 0 ELSE coalesce(
        (SELECT share FROM site_rating WHERE site_id = of_site) + (
            SELECT coalesce(max(share) FILTER (WHERE region = ''), 0)
                -- For a searcher in a city, the rest of the country counts half.
                + coalesce(greatest(
                    max(share) FILTER (WHERE region = (SELECT plain_region(searcher))),
                    max(share) FILTER (WHERE region <> '') / 2), 0)
            FROM page_rating WHERE page_id = of_page AND region = ANY (ARRAY[
                '', (SELECT plain_region(searcher)),
                (SELECT split_part(plain_region(searcher), '/', 1))])),
        (SELECT share FROM average_rating)) END
    OFFSET 0;  -- or each mention of the share would look it up again
END;


---------------------------------------------------------------------------------------------------
-- 6. Search
--
-- A query is parsed into probes. Postings, read best first up to a budget, give candidates. Those
-- are scored exactly from their vocabularies, and the best again by where their words stand.
---------------------------------------------------------------------------------------------------

-- The same rules as netcopy/parse/words.py, by code point so that no locale can change them.
CREATE FUNCTION letters() RETURNS text IMMUTABLE RETURN
    '0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0373\u0386\u0388-\u0556\u0560-\u0588'
    '\u0591-\u05bd\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963\u0966-\u0dff\u0f40-\u0fbc'
    '\u10a0-\u135f\u13a0-\u166c\u1800-\u1fff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001cfff';

-- Scripts that put no spaces between words. Their runs are indexed as overlapping pairs.
CREATE FUNCTION unspaced() RETURNS text IMMUTABLE RETURN
    '\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf'
    '\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff';

CREATE FUNCTION tokens_of(phrase text) RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT CASE WHEN run[1] IS NULL THEN run[2] ELSE substr(run[1], pair, 2) END
    FROM regexp_matches(normalize(phrase, NFKC),
        '([' || unspaced() || ']+)|([_' || letters() || ']+(?:\.[_' || letters() || ']+)*'
        || '(?:\+\+(?=[0-9])|(?:\+\+|#)(?![_' || letters() || ']))?)',
        'g') WITH ORDINALITY AS found (run, place),
        generate_series(1, greatest(length(run[1]) - 1, 1)) pair
    ORDER BY place, pair);

CREATE FUNCTION spelling_of(token text) RETURNS text IMMUTABLE RETURN
    left(lower(token COLLATE "und-x-icu"), 80) COLLATE "default";

-- A number has none: 3.14 is not about 14.
CREATE FUNCTION parts_of(token text) RETURNS text[] IMMUTABLE RETURN
    CASE WHEN token ~ '^[0-9.]+$' THEN '{}' ELSE array_remove(regexp_split_to_array(token,
        '[._]|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})'), '')
    END;

CREATE FUNCTION frequency_of(term integer) RETURNS bigint STABLE RETURN (
    SELECT sum(frequency) FROM posting WHERE term_id = term AND frequency <> 0);

-- The terms that a word can stand for in the languages of the index, and how many pages hold them.
CREATE FUNCTION look_up(
    typed text, OUT terms integer[], OUT frequency bigint, OUT supportive boolean)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(array_agg(id ORDER BY id), '{}'), coalesce(sum(documents), 0)
    INTO terms, frequency FROM (
        SELECT id FROM term WHERE stem = ANY (ARRAY(
            SELECT unaccented(stem_of(typed, stemmer::regdictionary))
            FROM language WHERE documents > 0))
        UNION SELECT term_id FROM word WHERE plain = unaccented(typed)
    ) meant, greatest(frequency_of(id), 0) documents
    -- Link text is posted with no frequency.
    WHERE documents > 0 OR EXISTS (
        SELECT FROM posting WHERE term_id = id AND (posting.frequency <> 0) = false AND size > 0);
    -- A few German pages must not make "war" supportive, when the English ones use it as a keyword.
    supportive := is_supportive(typed, (
            SELECT stop_list::regdictionary FROM language ORDER BY documents DESC, code LIMIT 1))
        OR (SELECT bool_and(word.supportive) FROM word
            WHERE plain = unaccented(typed) AND spelling = typed) IS TRUE;
END $$;

-- LIKE patterns, with ? for any letter, one slip of the hand away from those given.
CREATE FUNCTION slips_of(patterns text[], from_letter integer)
RETURNS text[] IMMUTABLE RETURN ARRAY(
    SELECT DISTINCT left(pattern, at - 1) || rest
    FROM unnest(patterns) pattern, generate_series(from_letter, length(pattern) + 1) at,
    unnest(ARRAY[
        substr(pattern, at + 1),
        '?' || substr(pattern, at),
        '?' || substr(pattern, at + 1),
        substr(pattern, at + 1, 1) || substr(pattern, at, 1) || substr(pattern, at + 2)]) rest);

-- The index's commonest word that is one slip from a typed one, or two from a long one.
CREATE FUNCTION nearest_word(typed text, OUT spelling text, OUT frequency bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    patterns text[] := ARRAY[unaccented(typed)];
BEGIN
    IF length(typed) NOT BETWEEN 4 AND 40 OR typed ~ ('[0-9' || unspaced() || ']') THEN
        RETURN;
    END IF;
    FOR slips IN 1..CASE WHEN length(typed) BETWEEN 8 AND 24 THEN 2 ELSE 1 END LOOP
        -- Two slips are sought only past the first letters, which keeps the scans short.
        patterns := CASE slips WHEN 1 THEN slips_of(patterns, 1)
                    ELSE slips_of(slips_of(ARRAY[unaccented(typed)], 3), 3) END;
        SELECT near.spelling, held INTO spelling, frequency
        FROM unnest(patterns) pattern, split_part(pattern, '?', 1) start, LATERAL (
            SELECT word.spelling, term_id FROM word
            WHERE length(plain) = length(pattern) AND plain !~ '[0-9]'
              AND plain >= start AND plain < start || chr(1114111) AND plain <> unaccented(typed)
              AND plain LIKE translate(replace(pattern, '_', '\_'), '?', '_') OFFSET 0
        ) near, frequency_of(near.term_id) held
        WHERE held > 0
        ORDER BY left(near.spelling, 1) = left(typed, 1) DESC, held DESC,
                 length(near.spelling) = length(typed) DESC, near.spelling
        LIMIT 1;
        EXIT WHEN FOUND;
    END LOOP;
END $$;

-- The words that a clause seeks. An identifier that the index knows is sought whole, and a little
-- by its parts. A word that nothing knows gives way to its nearest, unless meant `literally`.
CREATE FUNCTION words_of(clause text, literally boolean)
RETURNS TABLE (typed text, spelling text, needed boolean) LANGUAGE plpgsql STABLE AS $$
DECLARE
    token text;
    parts text[];
    known boolean;
BEGIN
    FOREACH token IN ARRAY (tokens_of(clause))[:60] LOOP
        typed := token;
        spelling := spelling_of(token);
        parts := ARRAY(SELECT spelling_of(part) FROM unnest(parts_of(token)) part LIMIT 20);
        needed := true;
        known := literally OR (SELECT terms <> '{}' OR supportive FROM look_up(spelling))
            OR EXISTS (SELECT FROM association WHERE cue = cue_of(ARRAY[spelling]));
        IF NOT known THEN
            spelling := (nearest_word(spelling)).spelling;
            known := spelling IS NOT NULL;
            spelling := coalesce(spelling, spelling_of(token));
        END IF;
        IF known OR cardinality(parts) = 0 OR parts = ARRAY[spelling] THEN
            RETURN NEXT;
            needed := false;
            CONTINUE WHEN token !~ '[._]' OR spelling <> spelling_of(token);
        END IF;
        RETURN QUERY SELECT part, part, needed FROM unnest(parts) part;
    END LOOP;
END $$;

-- One word of the query, however often it was typed.
CREATE TYPE slot AS (
    spelling text,
    terms integer[],
    bit bigint,  -- shared by the words around an OR; 0 for a word that a page need not have
    weight real,
    supportive boolean
);

-- One term to look for, on behalf of a slot.
CREATE TYPE probe AS (
    slot integer,
    term integer,
    bit bigint,
    weight real,
    spelled integer[],  -- the words that are spelled as it was typed
    leads boolean  -- its postings are read
);

-- Words that must stand in a row. A page meets one condition of each group, and no negated one.
CREATE TYPE condition AS (
    grp integer, negated boolean, in_title boolean, size integer, terms integer[], places integer[]
);

CREATE TYPE query AS (
    slots slot[], probes probe[], weight real, all_bits bigint, hard_bits bigint,
    conditions condition[],
    sites text[], not_sites text[], languages text[], not_languages text[], after timestamptz,
    corrected text  -- the query as it was taken, if a word was replaced
);

CREATE FUNCTION rarity(frequency bigint) RETURNS double precision STABLE RETURN (
    SELECT ln(1 + (greatest(sum(documents) - frequency, 0)::float8 + 0.5) / (frequency + 0.5))
    FROM language);

CREATE FUNCTION with_word(phrase text, old text, new text) RETURNS text IMMUTABLE RETURN
    regexp_replace(phrase, '(?<![_' || letters() || '])' || regexp_replace(old, '[.+]', '\\\&', 'g')
                           || '(?![_:' || letters() || '])', new, 'g');

CREATE FUNCTION date_or_null(typed text) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (CASE WHEN typed ~ '^\d{4}$' THEN typed || '-01-01'
                 WHEN typed ~ '^\d{4}[-/]\d\d?$' THEN replace(typed, '/', '-') || '-01'
                 WHEN typed ~ '^\d{4}[-/]\d\d?[-/]\d\d?' THEN typed END)::timestamptz;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- A query's clauses. Those joined by OR share a group; one with a phrase in it is hard, which means
-- that it must be met. In a long question, quotation marks are only punctuation.
CREATE FUNCTION clauses_of(typed text)
RETURNS TABLE (grp bigint, negated boolean, field text, value text, hard boolean, has_or boolean)
STABLE BEGIN ATOMIC
    WITH piece AS (
        SELECT place, part[1] IS NOT NULL AS negated, lower(part[2]) AS field,
               coalesce(part[3], part[4]) AS value, part[3] IS NOT NULL AS quoted,
               part = '{NULL, NULL, NULL, OR}' AND place > 1 AND lead(place) OVER () > 0 AS is_or
        FROM regexp_matches(
            regexp_replace(translate(left(typed, 2000), '“”„«»', '"""""'),
                '[\u00a0\u2000-\u200a\u3000]', ' ', 'g'),
            '(?:(?<!\S)(-)(?=[^\s-]))?(?:(site|intitle|lang|after):)?(?:"([^"]*)"?|([^\s"]+))', 'gi'
        ) WITH ORDINALITY AS found (part, place)
    ), linked AS (
        SELECT *, coalesce(lag(is_or) OVER (ORDER BY place), false) AS follows_or FROM piece
    ), grouped AS (
        SELECT *, count(*) FILTER (WHERE NOT follows_or) OVER (ORDER BY place) AS grp,
            count(*) FILTER (WHERE NOT (quoted OR negated) AND field IS NULL) OVER () > 10 AS long
        FROM linked WHERE is_or IS NOT TRUE)
    SELECT grp, negated, field, value,
           bool_or((quoted AND NOT long OR field = 'intitle') IS TRUE) OVER (PARTITION BY grp),
           count(*) FILTER (WHERE NOT negated) OVER (PARTITION BY grp) > 1
    FROM grouped ORDER BY place;
END;

CREATE FUNCTION percent_encoded(typed text) RETURNS text STABLE RETURN (
    SELECT string_agg(CASE WHEN ascii(letter) < 128 THEN letter ELSE
        regexp_replace(encode(convert_to(letter, 'UTF8'), 'hex'), '..', '%\&', 'g') END, '')
    FROM string_to_table(typed, NULL) letter);

-- A label of a host name as URLs spell it, by RFC 3492.
CREATE FUNCTION punycode(label text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    digits constant text := 'abcdefghijklmnopqrstuvwxyz0123456789';
    plain constant text := regexp_replace(label, '[^\u0001-\u007f]', '', 'g');
    spelled text := coalesce(nullif(plain, '') || '-', '');
    placed integer := length(plain);
    last_point integer := 128;
    last_place integer := -1;
    bias integer := 72;
    letter record;
    delta bigint;
    rest bigint;
    threshold integer;
BEGIN
    IF plain = label OR length(label) > 63 THEN RETURN label; END IF;
    FOR letter IN
        WITH letters AS (
            SELECT ascii(one) AS point, nth
            FROM string_to_table(label, NULL) WITH ORDINALITY AS split (one, nth))
        SELECT point,
               (SELECT count(*) FROM letters WHERE nth < it.nth AND point <= it.point) AS place
        FROM letters it WHERE point > 127 ORDER BY point, nth
    LOOP
        delta := (letter.point - last_point)::bigint * (placed + 1) + letter.place - last_place - 1;
        rest := delta;
        FOR step IN 1..20 LOOP
            threshold := least(greatest(36 * step - bias, 1), 26);
            EXIT WHEN rest < threshold;
            rest := rest - threshold;
            spelled := spelled || substr(digits, (threshold + rest % (36 - threshold))::int + 1, 1);
            rest := rest / (36 - threshold);
        END LOOP;
        spelled := spelled || substr(digits, rest::integer + 1, 1);

        delta := delta / CASE WHEN placed = length(plain) THEN 700 ELSE 2 END;
        placed := placed + 1;
        delta := delta + delta / placed;
        bias := 0;
        WHILE delta > 455 LOOP
            delta := delta / 35;
            bias := bias + 36;
        END LOOP;
        bias := bias + 36 * delta / (delta + 38);
        last_point := letter.point;
        last_place := letter.place;
    END LOOP;
    RETURN 'xn--' || spelled;
END $$;

-- What follows `site:`, spelled as in the pages' URLs.
CREATE FUNCTION site_filter(typed text) RETURNS text STABLE RETURN (
    SELECT array_to_string(ARRAY(
               SELECT punycode(label) FROM string_to_table(
                   normalize(lower(part[1] COLLATE "und-x-icu"), NFKC) COLLATE "default", '.') label
           ), '.') || coalesce(lower(percent_encoded(part[2])), '')
    FROM regexp_match(typed, '^(?:https?://)?(?:www\.)?([^/:]*)(.*)$', 'i') part
    WHERE typed <> '');

CREATE FUNCTION with_filters(typed text) RETURNS query LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed query;
BEGIN
    SELECT array_agg(site) FILTER (WHERE field = 'site' AND NOT negated),
           array_agg(site) FILTER (WHERE field = 'site' AND negated),
           array_agg(code) FILTER (WHERE field = 'lang' AND NOT negated),
           array_agg(code) FILTER (WHERE field = 'lang' AND negated),
           max(date_or_null(value)) FILTER (WHERE field = 'after')
    INTO parsed.sites, parsed.not_sites, parsed.languages, parsed.not_languages, parsed.after
    FROM clauses_of(typed), site_filter(CASE WHEN field = 'site' THEN value END) site,
         lower(substring(value FROM '^[^_-]*')) code;
    RETURN parsed;
END $$;

-- Supportive words step back, unless the query has no others.
CREATE FUNCTION with_probes(parsed query) RETURNS query LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM unnest(parsed.slots) WHERE bit <> 0 AND NOT supportive) THEN
        parsed.slots := ARRAY(
            SELECT CASE WHEN NOT supportive THEN slot
                   ELSE ROW(spelling, terms, 0, 0.1 * least(weight, 1), true)::slot END
            FROM unnest(parsed.slots) slot);
    END IF;
    SELECT coalesce(bit_or(bit), 0), sum(weight) INTO parsed.all_bits, parsed.weight FROM (
        SELECT max(bit) AS bit, max(weight) AS weight FROM unnest(parsed.slots) WITH ORDINALITY
        GROUP BY coalesce(nullif(bit, 0), -ordinality)) each_bit;
    parsed.hard_bits := parsed.hard_bits & parsed.all_bits;
    parsed.probes := ARRAY(
        SELECT ROW(ordinality, term, bit, weight,
                   ARRAY(SELECT id FROM word WHERE plain = unaccented(slot.spelling)),
                   bit <> 0 OR NOT supportive)::probe
        FROM unnest(parsed.slots) WITH ORDINALITY slot, unnest(terms) term);
    RETURN parsed;
END $$;

CREATE FUNCTION parse_query(typed text) RETURNS query LANGUAGE plpgsql STABLE AS $$
DECLARE
    parsed query := with_filters(typed);
    slots slot[] := '{}';
    spellings text[] := '{}';
    group_bits bigint[] := '{}';
    clause record;
    entry record;
    phrase condition;
    nth integer;
BEGIN
    parsed.conditions := '{}';
    parsed.hard_bits := 0;
    FOR clause IN
        SELECT * FROM clauses_of(typed)
        WHERE field IS NULL OR field = 'intitle' OR field = 'after' AND date_or_null(value) IS NULL
    LOOP
        phrase := ROW(
            clause.grp, clause.negated, (clause.field = 'intitle') IS TRUE, 0, '{}', '{}');
        FOR entry IN
            SELECT * FROM words_of(clause.value, clause.hard OR clause.negated), look_up(spelling)
        LOOP
            IF entry.needed THEN
                phrase.terms := phrase.terms || entry.terms;
                phrase.places := phrase.places
                    || array_fill(phrase.size, ARRAY[cardinality(entry.terms)]);
                phrase.size := phrase.size + 1;
            END IF;
            IF entry.spelling <> spelling_of(entry.typed) THEN
                parsed.corrected :=
                    with_word(coalesce(parsed.corrected, typed), entry.typed, entry.spelling);
            END IF;
            -- There are 60 bits to give out. The last half is kept for words that matter.
            CONTINUE WHEN clause.negated
                OR cardinality(slots) >= CASE WHEN entry.supportive THEN 30 ELSE 60 END;
            nth := array_position(spellings, entry.spelling);
            IF nth IS NULL THEN
                spellings := spellings || entry.spelling;
                nth := cardinality(spellings);
                slots[nth] :=
                    ROW(entry.spelling, entry.terms, 0, 0, entry.supportive AND NOT clause.has_or);
            END IF;
            slots[nth].weight := slots[nth].weight
                + rarity(entry.frequency) * CASE WHEN entry.needed THEN 1 ELSE 0.25 END;
            CONTINUE WHEN NOT entry.needed OR slots[nth].bit <> 0;
            IF clause.has_or THEN
                group_bits[clause.grp] := coalesce(group_bits[clause.grp], 1::bigint << nth);
            END IF;
            slots[nth].bit := coalesce(group_bits[clause.grp], 1::bigint << nth);
            IF clause.hard AND NOT clause.has_or THEN
                parsed.hard_bits := parsed.hard_bits | slots[nth].bit;
            END IF;
        END LOOP;
        IF phrase.size > 0 AND (clause.hard OR clause.negated) THEN
            parsed.conditions := parsed.conditions || phrase;
        END IF;
    END LOOP;
    parsed.slots := slots;
    RETURN with_probes(parsed);
END $$;

-- Probes for the primary keywords that runs of the query's words are associated with.
CREATE FUNCTION tertiary_probes(query query) RETURNS probe[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(run, term_id, bits, weight * strength, '{}', true)::probe FROM (
            SELECT row_number() OVER () AS run, cue_of(array_agg(spelling)) AS sought,
                   bit_or(bit) AS bits, sum(weight) AS weight
            FROM generate_subscripts(query.slots, 1) first,
                 generate_series(first, least(first + 3, cardinality(query.slots))) last,
                 unnest(query.slots[first:last])
            GROUP BY first, last HAVING bit_or(bit) <> 0
        ) runs, LATERAL (
            WITH near AS (
                SELECT term_id, stem, strength, learned
                FROM association JOIN term ON id = term_id WHERE cue = sought
                ORDER BY strength DESC, stem LIMIT 12)
            SELECT term_id, strength FROM near
            UNION ALL  -- a name's pages may say "football" where others say "soccer"
            (SELECT far.term_id, near.strength * far.strength
             FROM near JOIN association far ON cue = near.stem JOIN term ON id = far.term_id
             WHERE near.learned AND NOT far.learned ORDER BY 2 DESC, term.stem LIMIT 6)) topic);
END $$;

-- Probes for the topics that the best few results have in common.
CREATE FUNCTION feedback_probes(best integer[]) RETURNS probe[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(topic, topic, 1, weight / sum(weight) OVER (), '{}', false)::probe FROM (
            SELECT topic, sum(1 / sqrt(rank)) * rarity(frequency_of(topic)) AS weight
            FROM unnest(best) WITH ORDINALITY AS result (id, rank),
                 unnest((SELECT topics FROM gist WHERE document_id = result.id)) topic
            GROUP BY topic HAVING count(*) > 1
            ORDER BY weight DESC, (SELECT stem FROM term WHERE id = topic) LIMIT 20) shared);
END $$;

-- `site:example.org` covers its subdomains and ports, and may go on with a path.
CREATE FUNCTION is_on_site(url text, site text, wanted text[]) RETURNS boolean IMMUTABLE RETURN
    EXISTS (
        SELECT FROM unnest(wanted) given, split_part(given, '/', 1) name
        WHERE (name IN (site, regexp_replace(site, ':\d+$', ''))
               OR right(regexp_replace(site, ':\d+$', ''), length(name) + 1) = '.' || name)
          AND starts_with(
              substring(lower(url) FROM '//[^/]*(.*)'), substr(given, length(name) + 1)));

CREATE FUNCTION meets_conditions(id integer, conditions condition[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    held integer[] := (SELECT terms FROM vocabulary WHERE document_id = id);
    ends integer[];
    spots integer[];
    title_words integer;
BEGIN
    SELECT position_ends, positions, title_end INTO ends, spots, title_words
    FROM content WHERE document_id = id;
    RETURN (
        SELECT bool_and(met) FROM (
            SELECT bool_or(negated <> EXISTS (
                SELECT FROM unnest(terms, places) AS sought (term, place),
                    width_bucket(term, held) i, unnest(spots[ends[i] + 1 : ends[i + 1]]) spot
                WHERE held[i] = term AND (NOT in_title OR spot / 2 < title_words)
                GROUP BY spot / 2 - place
                HAVING bit_or(1::bigint << place) = (1::bigint << size) - 1)) AS met
            FROM unnest(conditions) GROUP BY grp, negated) each_group);
END $$;

-- The more pages there are, the more of them nearly tie. This doubles with sixteen times as many.
CREATE FUNCTION budget_growth() RETURNS float8 STABLE RETURN (
    SELECT greatest(sum(documents)::float8 / 50000, 1) ^ 0.25 FROM language);
CREATE FUNCTION posting_budget() RETURNS integer STABLE RETURN 12000 * sqrt(budget_growth());
CREATE FUNCTION candidate_budget() RETURNS integer STABLE RETURN 200 * budget_growth();

-- Documents by the sum of their impacts, those with all the words first. Blocks are read in order
-- of what they can add. Those within the budget bring in documents; many more are only searched for
-- these, at a tenth of the cost, to learn which have the query's other words too. Unless one word
-- was read to its end, a document with all of them may have been missed.
CREATE FUNCTION roughly_ranked(query query, probes probe[], budget bigint, most bigint)
RETURNS TABLE (id integer, rough float8, has_all boolean, may_miss boolean) STABLE BEGIN ATOMIC
    WITH block AS MATERIALIZED (
        SELECT place, slot, weight, bit,
               sum(size) OVER (ORDER BY weight * top_impact DESC ROWS UNBOUNDED PRECEDING) AS spent
        FROM unnest(probes), unnest('{true, false}'::boolean[]) is_first, LATERAL (
            SELECT ctid AS place, size, top_impact FROM posting
            WHERE term_id = term AND (frequency <> 0) = is_first
            ORDER BY top_impact DESC LIMIT CASE WHEN NOT is_first THEN budget / 16 END) best
        WHERE leads
    ), best AS MATERIALIZED (
        SELECT unnest(documents) AS id, unnest(impacts) * weight AS score, slot, bit
        FROM block, LATERAL (SELECT * FROM posting WHERE ctid = place OFFSET 0) posting
        WHERE spent <= budget
    ), further AS (
        SELECT unnest(documents) AS id, score, slot, bit FROM block, LATERAL (
            SELECT documents, impacts[size / 2 + 1] * weight AS score FROM posting
            WHERE ctid = place OFFSET 0) posting
        WHERE spent > budget AND spent <= 12 * budget AND bit NOT IN (0, query.all_bits)
    ), hit AS (
        SELECT id, max(score) AS score, bit_or(bit) AS bit FROM (
            TABLE best
            -- IS TRUE makes it a hashed test, whatever the planner guesses of the sizes.
            UNION ALL SELECT * FROM further WHERE (id IN (SELECT id FROM best)) IS TRUE) posted
        GROUP BY id, slot)
    SELECT id, sum(score), bit_or(bit) = query.all_bits,
           (SELECT bit_or(bit) = query.all_bits FROM block WHERE spent > budget)
    FROM hit GROUP BY id HAVING bit_or(bit) & query.hard_bits = query.hard_bits
    ORDER BY sum(score) + 1e9::float8 * (bit_or(bit) = query.all_bits)::integer DESC, id
    LIMIT most;
END;

-- The documents worth scoring exactly. A query with conditions or filters has no budget, since its
-- matches may lie anywhere.
CREATE FUNCTION candidates(
    query query, probes probe[], shown integer, wanted integer, widening float8 DEFAULT 1,
    OUT chosen integer[], OUT complete integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    filtered boolean := num_nonnulls(
        query.sites, query.not_sites, query.languages, query.not_languages, query.after) > 0;
    reach float8 := CASE WHEN filtered OR query.conditions <> '{}' THEN 'infinity'
                    ELSE widening * wanted END;
    -- A long question shares out its budget among more words, so it gets more.
    budget bigint := least(2 ^ 30, posting_budget() * greatest(reach / candidate_budget(), 0.5)
        * least(greatest(bit_count(query.all_bits::bit(64)) / 4.0, 1) ^ 2, 5));
    most bigint := least(reach * 5, 2 ^ 30);
    ranked integer[];
    scores float8[];
    bar float8;  -- the rough score of the last page that is to be shown
    have_all integer := 0;
    cut_short boolean;
    found record;
    copies integer := 0;
BEGIN
    chosen := '{}';
    complete := 0;
    IF query.slots = '{}' AND filtered THEN
        ranked := ARRAY(
            SELECT id FROM document LEFT JOIN standing USING (page_id)
            WHERE verdict = 'indexed' ORDER BY votes DESC NULLS LAST, id);
    ELSE
        SELECT array_agg(id), array_agg(rough), count(*) FILTER (WHERE has_all), bool_or(may_miss)
        INTO ranked, scores, have_all, cut_short FROM roughly_ranked(query, probes, budget, most);
    END IF;

    FOR found IN
        SELECT live.*, nth FROM unnest(ranked) WITH ORDINALITY AS listed (ranked_id, nth), LATERAL (
            SELECT document.id, original_id
            FROM document JOIN page ON page.id = page_id JOIN site ON site.id = document.site_id
            WHERE document.id = ranked_id AND state = 'fetched' AND NOT trapper AND (NOT filtered OR
                (query.sites IS NULL OR is_on_site(url, site.name, query.sites))
                AND (query.not_sites IS NULL OR NOT is_on_site(url, site.name, query.not_sites))
                AND (query.languages IS NULL OR language = ANY (query.languages))
                AND (language = ANY (query.not_languages)) IS NOT TRUE
                AND (query.after IS NULL OR changed_at >= query.after))
            OFFSET 0) live
    LOOP
        -- Rough scores cannot tell near ties apart, so those are all kept, within reason.
        EXIT WHEN cardinality(chosen) - copies
            >= wanted * CASE WHEN scores[found.nth] BETWEEN 0.98 * bar AND bar THEN 3 ELSE 1 END;
        CONTINUE WHEN found.original_id IS NOT NULL AND copies >= wanted;
        CONTINUE WHEN query.conditions <> '{}' AND NOT meets_conditions(found.id, query.conditions);
        chosen := chosen || found.id;
        copies := copies + (found.original_id IS NOT NULL)::integer;
        complete := complete + (found.original_id IS NULL AND found.nth <= have_all)::integer;
        IF cardinality(chosen) - copies <= shown THEN bar := scores[found.nth]; END IF;
    END LOOP;
    -- The best may mostly have been copies, or pages that have left search; and common words may
    -- meet only on pages where none of them stands out.
    IF cardinality(ranked) = most AND cardinality(chosen) - copies < greatest(shown, wanted / 4)
        OR cut_short AND complete < shown AND widening = 1
    THEN
        SELECT * INTO chosen, complete FROM candidates(query, probes, shown, wanted, 4 * widening);
    END IF;
END $$;

CREATE FUNCTION saturated(amount double precision, half double precision) RETURNS double precision
IMMUTABLE RETURN amount / (amount + half);

-- Prominence from two sources: the greater counts in full, the lesser only confirms it.
CREATE FUNCTION together(one double precision, other double precision) RETURNS double precision
IMMUTABLE RETURN greatest(one, other) + 0.25 * least(one, other);

-- BM25 over a term's mentions and its prominence; indexer/postings.py approximates it. A heading
-- stands for its own section, so the rest of a long page waters it down only so far.
CREATE FUNCTION term_score(mentions float8, prominence float8, dilution float8) RETURNS float8
IMMUTABLE RETURN saturated(mentions / dilution + prominence / least(dilution, 2), 2)
    + 0.1 * saturated(prominence, 2);

-- How much a document's length waters down each of its words.
CREATE FUNCTION dilution(length float8, usual_length float8) RETURNS float8 IMMUTABLE RETURN
    0.4 + 0.6 * length / usual_length;

CREATE FUNCTION usual_length() RETURNS float8 STABLE RETURN (
    SELECT greatest(sum(length) / nullif(sum(documents), 0), 1) FROM language);

-- Scores documents by the words that they have, as shares of the query's weight.
CREATE FUNCTION score_words(ids integer[], query query)
RETURNS TABLE (
    id integer, dilution float8, bits bigint,
    in_text float8, prominent float8, in_links float8, called float8)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    usual float8 := usual_length();
BEGIN
    RETURN QUERY
    SELECT document.id, dilution, scored.* FROM unnest(ids) document_id, LATERAL (
        -- The slices unpack each array once, rather than once for each probe.
        SELECT id, dilution(length, usual),
               own.terms[:], own.words[:], mentions[:], own.prominence[:],
               standing.terms[:] AS link_terms, standing.prominence[:] AS link_prominence
        FROM document JOIN vocabulary own ON own.document_id = id LEFT JOIN standing USING (page_id)
        WHERE id = document_id.document_id OFFSET 0
    ) document, LATERAL (
        -- A query of nothing but filters finds all its pages equally relevant.
        SELECT coalesce(bit_or(bit), 0),
               coalesce(sum(plain) / query.weight, (query.slots = '{}')::integer),
               coalesce(sum(own - plain) / query.weight, 0),
               coalesce(sum(whole - own) / query.weight, 0),
               -- Link text is a name too, by how much of the query it holds, and the query of it.
               CASE WHEN max(linked) > 0 THEN least(max(linked) / 2.6, 1)
                   * least(sum(weight) FILTER (WHERE linked > 0) / query.weight, 1) ^ 2
                   * sum(linked) / (SELECT sum(amount) FROM unnest(link_prominence) amount)
               ELSE 0 END
        FROM (
            SELECT bit, max(weight) AS weight, max(linked) AS linked,
                   max(weight * term_score(mentioned, 0, dilution)) AS plain,
                   max(weight * term_score(mentioned, shown, dilution)) AS own,
                   max(weight * term_score(mentioned, together(shown, linked), dilution)) AS whole
            FROM (
                SELECT slot, bit,
                    -- Another form of the word counts a little less than the one that was typed.
                    weight * CASE WHEN terms[i] = term AND words[i] <> ALL (spelled)
                             THEN 0.92 ELSE 1 END AS weight,
                    CASE WHEN terms[i] = term THEN mentions[i] / 64::float8 ELSE 0 END AS mentioned,
                    CASE WHEN terms[i] = term THEN prominence[i] / 64::float8 ELSE 0 END AS shown,
                    CASE WHEN link_terms[j] = term THEN link_prominence[j] ELSE 0 END AS linked
                FROM (SELECT *, width_bucket(term, terms) AS i, width_bucket(term, link_terms) AS j
                      FROM unnest(query.probes) OFFSET 0) probe
                WHERE terms[i] = term OR link_terms[j] = term OFFSET 0) held
            GROUP BY slot, bit) slot
    ) scored;
END $$;

-- Scores a document by terms that the query only suggests. Those that stand in for words it `has`
-- are passed over.
CREATE FUNCTION score_topics(
    id integer, dilution float8, probes probe[], has bigint, only_primary boolean)
RETURNS TABLE (score float8) STABLE BEGIN ATOMIC
    SELECT coalesce(sum(score), 0) FROM (
        SELECT max(weight * term_score(
            mentions[i] / 64::float8, prominence[i] / 64::float8, dilution))
        FROM (SELECT terms[:], mentions[:], prominence[:], tiers FROM vocabulary
              WHERE document_id = id AND probes IS NOT NULL OFFSET 0) own,
             LATERAL (SELECT *, width_bucket(term, terms) AS i FROM unnest(probes) OFFSET 0) probe
        WHERE terms[i] = term AND bit & ~has <> 0
          AND CASE WHEN only_primary AND i > 0 THEN get_byte(tiers, i - 1) = 1 ELSE true END
        GROUP BY slot) slot (score);
END;

-- Looks at where a document has the query's words: how near each other, how fully they make up its
-- title, a heading or a defined term, and which passage shows them best.
CREATE FUNCTION score_places(id integer, query query)
RETURNS TABLE (nearness float8, naming float8, passage integer, whole_page boolean)
STABLE BEGIN ATOMIC
    SELECT judged.* FROM (
        SELECT terms[:] AS held, tiers, position_ends[:] AS ends, positions[:] AS spots,
               passage_starts[:] AS starts, snippet_lengths[:] AS showable,
               name_weights[:] AS weights, name_spans[:] AS spans, name_sizes[:] AS sizes,
               boilerplate_start AS prose_end, lead,
               CASE WHEN query.conditions = '{}' THEN 100 ELSE 1000 END AS most,  -- for each term
               -- The parts of an identifier that is sought whole help only to choose the passage.
               query.weight::float8 - (SELECT coalesce(sum(weight), 0) FROM unnest(query.slots)
                                       WHERE bit = 0 AND NOT supportive) AS full_weight
        FROM vocabulary JOIN content USING (document_id) WHERE document_id = id OFFSET 0
    ) document, LATERAL (
    WITH hit AS (
        SELECT slot, weight, spot / 2 AS place, 1 - 0.5 * (spot % 2) AS wholeness,
               get_byte(tiers, i - 1) <> 3 AND (bit <> 0 OR NOT leads) AS counts,
               width_bucket(spot / 2, starts) AS nth
        FROM (SELECT *, width_bucket(term, held) AS i FROM unnest(query.probes) OFFSET 0) probe,
             unnest(spots[ends[i] + 1 : least(ends[i + 1], ends[i] + most)]) spot
        WHERE held[i] = term AND spot / 2 < prose_end
    ), neighbours AS (
        SELECT nth, slot, least(weight, lag(weight) OVER near) AS weight,
               lag(slot) OVER near AS other, greatest(place - lag(place) OVER near, 1) AS distance
        FROM hit WHERE cardinality(query.slots) > 1 AND counts WINDOW near AS (ORDER BY place, slot)
    ), pair AS (
        SELECT max(weight) * saturated(
            sum(CASE WHEN slot = other + 1 THEN 1 ELSE 0.5 END / distance::float8 ^ 1.5), 1
        ) AS score
        FROM neighbours WHERE slot <> other AND distance <= 8
        GROUP BY least(slot, other), greatest(slot, other)
    ), held_in_passage AS (
        SELECT nth, max(weight) AS weight,
               max(CASE WHEN counts AND place < starts[nth] + spans[nth] THEN wholeness ELSE 0 END)
                   AS in_name
        FROM hit GROUP BY nth, slot
    ), passage AS (
        -- A name counts by how much of the query it holds, and how much of it the query is.
        SELECT nth, sum(weight) / query.weight AS covered,
               coalesce(weights[nth], 0) / 100::float8
                   * least(sum(weight * in_name) / full_weight, 1) ^ 2
                   * least(sum(in_name) / sizes[nth], 1) AS named
        FROM held_in_passage GROUP BY nth
    ), by_title AS (
        SELECT coalesce(max(named), 0) AS titled FROM passage WHERE weights[nth] = 100
    ), judged AS (
        -- A heading beats prose as a start only if it names the query better than the title does.
        SELECT *, covered + CASE WHEN named > titled THEN named
                                 WHEN weights[nth] > 0 THEN -0.01 ELSE 0 END
            + CASE WHEN nth IN (SELECT nth FROM neighbours WHERE slot = other + 1 AND distance = 1)
              THEN 0.05 ELSE 0 END AS appeal
        FROM passage, by_title)
    SELECT least(coalesce((SELECT sum(score) FROM pair), 0) / full_weight, 1),
           coalesce(max(named), 0),
           coalesce((array_agg(nth ORDER BY appeal DESC, nth) FILTER (WHERE showable[nth] > 0))[1],
                    lead),
           coalesce(max(named) = max(titled) AND max(titled) >= 0.5, true)
    FROM judged) judged;
END;

-- What a page's standing adds to its relevance, as shares of it. Uptime, traffic and the searcher's
-- region enter here and nowhere else.
CREATE FUNCTION standing_shares(votes float8, site_id bigint, page_id bigint, region text)
RETURNS TABLE (for_votes float8, for_uptime float8, for_traffic float8) STABLE BEGIN ATOMIC
    SELECT 0.1 * saturated(ln(votes), 3), uptime.share, traffic.share
    FROM uptime_share(site_id) uptime, traffic_share(site_id, page_id, region) traffic;
END;

-- A pattern for every form of the query's words that the index has met.
CREATE FUNCTION marking_pattern(probes probe[]) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws('|',
            '(?<![' || letters() || '])(?:' || string_agg(form, '|') FILTER (WHERE spaced)
                || ')(?![+#' || letters() || '])',
            string_agg(form, '|') FILTER (WHERE NOT spaced))
        FROM (
            SELECT DISTINCT spaced, CASE
                WHEN spaced THEN regexp_replace(spelling, '[.+]', '\\\&', 'g')
                -- Pairs overlap, so each of their characters is marked by itself.
                ELSE regexp_replace(spelling, '(.)(.)', '\1(?=\2)|(?<=\1)\2') END AS form
            FROM unnest(probes),
                 LATERAL (SELECT spelling FROM word WHERE term_id = term OFFSET 0) word,
                 LATERAL (SELECT spelling !~ ('^[' || unspaced() || ']')) script (spaced)
            WHERE leads) forms);
END $$;

-- The text from a passage on, with ⟦matches⟧ marked, and the anchor that leads to it.
CREATE FUNCTION snippet_of(
    id integer, passage integer, pattern text, OUT snippet text, OUT anchor text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT substr(text, passage_offsets[passage] + 1, snippet_lengths[passage] + 1),
           nullif(anchors[width_bucket(passage_offsets[passage], anchor_offsets)], '')
    INTO snippet, anchor FROM content WHERE document_id = id;
    -- One character more was taken, to tell the end of a paragraph from a cut.
    snippet := translate(regexp_replace(rtrim(snippet, E'\n'), ' $', ' …'), E'\n⟦⟧', ' []');
    snippet := coalesce(snippet, '');
    IF pattern <> '' THEN
        snippet := regexp_replace(snippet COLLATE "und-x-icu", pattern, '⟦\&⟧', 'gi');
        snippet := regexp_replace(snippet, '⟧([ ._-]?)⟦', '\1', 'g');
    END IF;
END $$;


---------------------------------------------------------------------------------------------------
-- 7. The public face
---------------------------------------------------------------------------------------------------

CREATE FUNCTION public.search(
    query text, max_results integer DEFAULT 10, region text DEFAULT NULL, skip integer DEFAULT 0)
RETURNS TABLE (
    rank integer, url text, title text, snippet text, score double precision, explanation jsonb,
    anchor text, site text, changed_at timestamptz, corrected text)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = netcopy_private, pg_temp SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_memoize = off SET jit = off SET work_mem = '32MB' AS $$
#variable_conflict use_column
DECLARE
    parsed query;
    ids integer[];
    with_all_words integer;
    tertiary probe[];
    pattern text;
BEGIN
    IF max_results < 0 OR skip < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'max_results and skip cannot be negative';
    END IF;
    max_results := least(coalesce(max_results, 10), 1000000);
    skip := least(coalesce(skip, 0), 1000000);
    parsed := parse_query(coalesce(query, ''));
    SELECT * INTO ids, with_all_words
    FROM candidates(
        parsed, parsed.probes, skip + max_results,
        greatest(candidate_budget(), 2 * (skip + max_results)));
    -- Tertiary matches rank below every page with all the words, so often they cannot be reached.
    IF with_all_words < skip + max_results THEN
        tertiary := nullif(tertiary_probes(parsed), '{}');
    END IF;
    IF tertiary IS NOT NULL THEN
        ids := ARRAY(
            SELECT unnest(ids)
            UNION SELECT unnest(chosen) FROM candidates(parsed, tertiary, 0, 50));
    END IF;
    pattern := marking_pattern(parsed.probes || CASE WHEN parsed.probes = '{}' THEN tertiary END);

    RETURN QUERY
    WITH worded AS MATERIALIZED (
        SELECT words.*, page.*, bits = parsed.all_bits AS complete,
               CASE WHEN tertiary IS NULL OR bits = parsed.all_bits THEN 0 ELSE 0.3 / parsed.weight
                   * (SELECT * FROM score_topics(id, dilution, tertiary, bits, true)) END AS related
        FROM score_words(ids, parsed) words, LATERAL (
            SELECT page.url, title, page.changed_at, page.site_id, original_id,
                   coalesce(original_id, page.id) AS fold, coalesce(votes, 1) AS votes
            FROM document JOIN page ON page.id = page_id LEFT JOIN standing USING (page_id)
            WHERE document.id = words.id OFFSET 0) page
    ), folded AS (
        -- A copy stands in for its original only when it has more of the query's words.
        SELECT DISTINCT ON (fold) *, in_text + prominent + in_links + related AS by_words
        FROM worded WHERE in_text + prominent + in_links + related > 0
        ORDER BY fold, bit_count(bits::bit(64)) DESC, original_id NULLS FIRST, by_words DESC, url
    ), ordered AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY complete DESC, by_words::real DESC, url) AS nth
        FROM folded
    ), feedback AS MATERIALIZED (
        -- A long question seldom uses all the words that its answers do.
        SELECT feedback_probes(array_agg(id ORDER BY nth)) AS probes FROM ordered
        WHERE nth <= 5 HAVING bit_count(parsed.all_bits::bit(64)) >= 4
    ), placed AS MATERIALIZED (
        SELECT ordered.*, coalesce(near, 0) AS near, coalesce(named, 0) AS named,
               coalesce(like_best, 0) AS like_best, passage, whole_page
        FROM ordered LEFT JOIN feedback ON true LEFT JOIN LATERAL (
            SELECT 0.3 * nearness AS near, 0.7 * greatest(naming, called) AS named,
                   passage, whole_page, 0.4 * (SELECT max(by_words) FROM ordered)
                       * (SELECT * FROM score_topics(id, dilution, probes, 0, false)) AS like_best
            FROM score_places(id, parsed) WHERE nth <= 50 OFFSET 0) closer ON true
    ), voted AS (
        -- A page's standing scales its relevance, so that it cannot lift an irrelevant page.
        SELECT *, relevance * (1 + for_votes + for_uptime + for_traffic) AS unscaled
        FROM placed, LATERAL (SELECT by_words + near + named + like_best AS relevance) summed,
             standing_shares(votes, site_id, fold, region)
    ), scored AS (
        -- Pages that lack a word are scaled to just below the weakest that has them all.
        SELECT *, unscaled * CASE WHEN complete THEN 1 ELSE least(1, 0.99
            * min(unscaled) FILTER (WHERE complete) OVER ()
            / max(unscaled) FILTER (WHERE NOT complete) OVER ()) END AS total
        FROM voted
    ), shown AS (
        SELECT *, row_number() OVER (ORDER BY rounded DESC, url COLLATE "C") AS place
        FROM scored, round(total::numeric, 7) rounded ORDER BY place OFFSET skip LIMIT max_results)
    SELECT place::integer, url, title, excerpt.snippet, rounded::float8,
        (SELECT jsonb_object_agg(part, round(amount::numeric, 9)) FROM (VALUES
            ('text', in_text), ('prominence', prominent), ('link_text', in_links), ('name', named),
            ('proximity', near), ('related', related), ('feedback', like_best),
            ('votes', relevance * for_votes), ('uptime', relevance * for_uptime),
            ('traffic', relevance * for_traffic), ('missing_words', total - unscaled)
        ) parts (part, amount)),
        CASE WHEN NOT best.whole_page THEN excerpt.anchor END,
        (SELECT name FROM site WHERE site.id = site_id), changed_at, parsed.corrected
    FROM shown, LATERAL (
        SELECT passage, whole_page WHERE nth <= 50
        UNION ALL
        SELECT late.passage, late.whole_page FROM score_places(id, parsed) late WHERE nth > 50
    ) best, snippet_of(id, best.passage, pattern) excerpt
    ORDER BY place;
END $$;

COMMENT ON FUNCTION public.search IS
    'Ranked results for a query: words, "a phrase", -without, OR, site:, intitle:, lang:, after:. '
    'Matches in the snippet stand ⟦like this⟧; the explanation adds up to the score.';

CREATE FUNCTION public.did_you_mean(query text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
SET search_path = netcopy_private, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    meant text := query;
    slip record;
BEGIN
    FOR slip IN
        SELECT token, near.spelling
        FROM (SELECT unnest(tokens_of(value)) AS token FROM clauses_of(query)
              WHERE NOT negated AND coalesce(field, 'intitle') = 'intitle' LIMIT 20) tokens,
             look_up(spelling_of(token)) typed,
             nearest_word(CASE WHEN typed.frequency <= 2 THEN spelling_of(token) ELSE '' END) near
        WHERE near.frequency > 20 * typed.frequency
    LOOP
        meant := with_word(meant, slip.token, slip.spelling);
    END LOOP;
    RETURN nullif(meant, query);
END $$;

COMMENT ON FUNCTION public.did_you_mean IS
    'The query with unknown or very rare words replaced by far commoner ones nearby; else NULL.';

-- `pages`, with the id that netcopy's own reports go by.
CREATE VIEW page_view AS
SELECT page.id, page.url, site.name AS site,
    CASE WHEN site.trapper THEN 'excluded'
         WHEN page.state <> 'fetched' OR document.id IS NULL THEN page.state::text
         WHEN original_id IS NOT NULL THEN 'duplicate'
         ELSE verdict END AS state,
    CASE WHEN site.trapper THEN 'an editor marked its site as a trapper'
         WHEN page.state = 'queued'
             THEN coalesce(CASE WHEN down_until > now() THEN 'its site is down' END,
                           page.reason, (SELECT trouble FROM host WHERE id = page.host_id))
         WHEN original_id IS NOT NULL
             THEN 'has the same text as ' || (SELECT url FROM page WHERE id = original_id)
         ELSE coalesce(document.reason, page.reason) END AS reason,
    http_status::integer, title,
    (SELECT text FROM content WHERE document_id = document.id) AS text,
    language, depth,
    CASE WHEN verdict = 'indexed' AND NOT site.trapper
         THEN coalesce((SELECT votes FROM standing WHERE page_id = page.id), 1) END AS votes,
    fetched_at, changed_at,
    (SELECT due_at FROM to_be_crawled WHERE page_id = page.id) AS next_visit_at,
    category, round(relevance::numeric, 3)::float8 AS relevance
FROM page JOIN site ON site.id = site_id
LEFT JOIN document
    ON page_id = page.id AND page.state = 'fetched' AND document.version_id = page.version_id
LEFT JOIN topic ON topic.version_id = page.version_id AND page.state = 'fetched'
WHERE role = 'page';

CREATE VIEW public.pages AS
SELECT url, site, state, reason, http_status, title, text, language, depth, votes,
       fetched_at, changed_at, next_visit_at, category, relevance
FROM page_view;

COMMENT ON VIEW public.pages IS
    'Every known URL in scope. The state is queued, fetched, indexed, duplicate, redirect, '
    'excluded, gone or failed, and the reason says why. Under --focus, the category is the '
    'likeliest, and the relevance is the probability that the page is in the focus.';

CREATE VIEW public.keywords AS
SELECT page.url, found.*
FROM page JOIN site ON site.id = page.site_id JOIN document ON page_id = page.id
JOIN vocabulary own ON document_id = document.id LEFT JOIN standing USING (page_id), LATERAL (
    WITH direct AS (
        SELECT term,
            (SELECT spelling FROM word WHERE id = coalesce(written.word, linked.word)) AS keyword,
            CASE WHEN get_byte(own.tiers, nth::integer - 1) = 3 THEN 'spam'
                 WHEN linked.word IS NOT NULL THEN 'primary'
                 WHEN get_byte(own.tiers, nth::integer - 1) = 1 THEN 'primary'
                 WHEN get_byte(own.tiers, nth::integer - 1) = 2 THEN 'secondary' END AS tier,
            coalesce(mentions / 64.0, 0)
                + together(coalesce(shown / 64.0, 0), coalesce(linked.prominence, 0)) AS weight
        FROM unnest(own.terms, own.words, own.mentions, own.prominence)
             WITH ORDINALITY AS written (term, word, mentions, shown, nth)
        FULL JOIN unnest(standing.terms, standing.words, standing.prominence)
             AS linked (term, word, prominence) USING (term))
    SELECT keyword COLLATE "default", tier, round(weight::numeric, 2)::float8 AS weight
    FROM direct WHERE tier IS NOT NULL
    UNION ALL
    SELECT phrase, 'tertiary', round(0.3 * max(strength)::numeric, 2)::float8
    FROM direct, LATERAL (
        SELECT phrase, strength FROM association WHERE term_id = term
        ORDER BY strength DESC, phrase LIMIT 30) related
    WHERE tier = 'primary' AND phrase NOT IN (SELECT keyword FROM direct)
    GROUP BY phrase) found
WHERE state = 'fetched' AND NOT trapper;

COMMENT ON VIEW public.keywords IS
    'Each page''s keywords, with their tier (primary, secondary, tertiary or spam) and '
    'their weight in plain mentions. Filter by url: the whole view is large.';

CREATE VIEW public.links AS
SELECT page.url AS source, coalesce(known.url, target) AS target, kind, internal, text, follow
FROM link JOIN page ON page.id = source_id LEFT JOIN page known ON known.key = target_key
WHERE page.state = 'fetched';

COMMENT ON VIEW public.links IS
    'One row for each page and each URL that it links to. The kind is a, iframe or area.';

CREATE VIEW public.broken_links AS
SELECT source.url AS source, known.url AS target, kind, internal, text,
       dead.http_status::integer, dead.reason
FROM page known, LATERAL (
    SELECT known.cause, known.http_status, known.reason WHERE known.state <> 'redirect'
    UNION ALL
    SELECT cause, http_status, reason FROM final_page(known.key) WHERE known.state = 'redirect'
) dead, link JOIN page source ON source.id = source_id
WHERE target_key = known.key AND source.state = 'fetched' AND dead.http_status IS DISTINCT FROM 429
  AND dead.cause IN ('status', 'unreachable', 'redirect loop', 'soft 404');

COMMENT ON VIEW public.broken_links IS
    'Links to URLs in scope that failed when last tried, also by way of redirects.';

CREATE VIEW public.versions AS
SELECT page.url, version.fetched_at, encode(digest, 'hex') AS digest, version.bytes, change::text,
       CASE WHEN path IS NOT NULL THEN 'loose' WHEN pack_id IS NOT NULL THEN 'packed'
            WHEN chain_id IS NOT NULL THEN 'archived' END AS storage
FROM version JOIN page ON page.id = page_id
WHERE version.id = version_id OR NOT noarchive
  AND NOT EXISTS (SELECT FROM version last WHERE last.id = page.version_id AND last.noarchive);

COMMENT ON VIEW public.versions IS
    'Every body that a page has had, with its SHA-256. The change is created, minor, major or '
    'deleted. The storage is loose, packed or archived.';

-- With changes at random times, a copy made t ago is fresh with probability exp(-rate * t).
CREATE VIEW public.sites AS
SELECT name AS site, pages, bytes, copies.freshness, seconds(copies.age) AS age, trapper,
       health::text, checked_at, uptime,
       coalesce(uptime_votes, 0) AS uptime_votes, coalesce(downtime_votes, 0) AS downtime_votes,
       coalesce((SELECT rating FROM site_rating WHERE site_id = site.id),
                (SELECT rating FROM average_rating), 0) AS traffic_rating
FROM site LEFT JOIN watch ON watch.site_id = site.id, LATERAL (
    SELECT avg(fresh) AS freshness, avg(greatest(waited - (1 - fresh) / change_rate, 0)) AS age
    FROM page,
         LATERAL (SELECT greatest(extract(epoch FROM now() - fetched_at), 0)::float8) t (waited),
         exp(-least(change_rate * waited, 50)) fresh
    WHERE page.site_id = site.id AND state = 'fetched' AND role = 'page') copies;

COMMENT ON VIEW public.sites IS
    'Each site with its stored pages. Freshness is the estimated share of copies that equal the '
    'live page; age is the estimated mean time for which a copy has been out of date. Uptime is '
    'the share of checks that found it up. The traffic rating runs from 0 to 1, and is the average '
    'for a site without the tracker.';

CREATE VIEW public.outages AS
SELECT name AS site, started_at, ended_at, cause FROM outage JOIN site ON id = site_id;

COMMENT ON VIEW public.outages IS
    'One row for each time that a site was down. It has no end while the site still is.';

CREATE VIEW public.checks AS
SELECT name AS site, day, up, down, unknown, seconds(waited / nullif(up, 0)) AS latency
FROM check_day JOIN site ON id = site_id;

COMMENT ON VIEW public.checks IS
    'For each site and day (UTC), how many checks found it up, down or could not tell, and the '
    'mean time to a good answer.';

CREATE VIEW public.traffic AS
SELECT url, day, kind::text, nullif(region, '') AS region,
       sum(visitors) AS visitors, sum(page_traffic.visits) AS visits, site.name AS site
FROM page_traffic JOIN page ON page.id = page_id JOIN site ON site.id = page_traffic.site_id
GROUP BY site.name, url, day, kind, region;

COMMENT ON VIEW public.traffic IS
    'Each page''s unique visitors and their views of it, by day (UTC), kind (human, bot or tool) '
    'and region (GB/London, GB or NULL). Only humans count toward rank.';

CREATE VIEW public.warnings AS
SELECT name AS site, kind, evidence, verdict, raised_at FROM warning JOIN site ON id = site_id;

COMMENT ON VIEW public.warnings IS
    'Signs that a site is a trap. The verdict is NULL until an editor says trapper or dismissed.';

COMMIT;
