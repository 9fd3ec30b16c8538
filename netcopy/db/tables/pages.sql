-- What the crawler knows: seeds, sites, hosts and pages.
--
-- Backups fix the names of these tables and columns. Some differ from the code's: `look` is a
-- content fingerprint, `family` a URL cluster, `promise` a link score and `strain` a back-off.

CREATE TABLE seed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL UNIQUE,
    url text NOT NULL,  -- as the operator gave it
    start_key uuid NOT NULL,
    start_url text NOT NULL,  -- where its redirects lead, which decides the scope
    settled boolean NOT NULL DEFAULT false,  -- the start was fetched, so the scope stays
    options jsonb NOT NULL,  -- those of `netcopy add`
    pages bigint NOT NULL DEFAULT 0,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    collections text[] NOT NULL DEFAULT '{}'  -- those of its options, or else of a wider seed
);
CREATE INDEX ON seed (start_key);
CREATE INDEX ON seed USING gin (collections) WITH (fastupdate = off);

CREATE TABLE collection (
    name text PRIMARY KEY,
    groups text[] NOT NULL  -- that it is restricted to; none if it is open
);

-- Apart from the seed, so that nothing which shows seeds can show these.
CREATE TABLE seed_secret (
    seed_id bigint PRIMARY KEY REFERENCES seed ON DELETE CASCADE,
    headers jsonb NOT NULL,
    login_form jsonb  -- its URL and fields; the header Cookie then holds the latest session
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
    rarities bytea NOT NULL,  -- the idf of each term
    weights bytea NOT NULL,  -- for each term, one for each category
    intercepts bytea NOT NULL  -- one for each category
);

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
    awaited_until timestamptz,  -- somebody is waiting for it; see lease_requested_host()
    due_at timestamptz,  -- the earliest of its hosts' that have no label
    CHECK ((holder IS NULL) = (leased_until IS NULL))
);
CREATE INDEX ON network (due_at) WHERE holder IS NULL;
CREATE INDEX ON network (holder) WHERE holder IS NOT NULL;

-- One origin. Those that share a name are one server: they share one lease and their gaps.
CREATE TABLE host (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    origin text NOT NULL UNIQUE,
    name text NOT NULL,
    site_id bigint REFERENCES site,  -- NULL while it has only been leased by name
    network_id bigint NOT NULL REFERENCES network,
    label text NOT NULL DEFAULT '',  -- only crawlers and proctors with the same one come here
    addresses text[] NOT NULL DEFAULT '{}',  -- it is pinned to the first
    resolved_at timestamptz,
    last_request_at timestamptz,
    ready_at timestamptz,  -- the gap after that request has passed
    gap real,  -- as last kept, to size the next lease
    strain real NOT NULL DEFAULT 0,  -- the back-off: a longer gap, while the server struggles
    failures integer NOT NULL DEFAULT 0,  -- in a row
    paused_until timestamptz,
    pause_was_asked boolean NOT NULL DEFAULT false,  -- by Retry-After, which nothing overrides
    trouble text,
    due_at timestamptz,  -- NULL while it is leased or has no work
    interstitial text  -- login, challenge, maintenance or unknown: it stands in for every page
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
    'fault', 'focus', 'rendering', 'interstitial'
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
    imported boolean NOT NULL DEFAULT false,  -- from a WARC file or `save`, so it needs no seed
    state page_state NOT NULL,
    cause cause,
    reason text,
    http_status smallint,

    -- What decides its place in the queue.
    depth integer NOT NULL,
    links_seen integer NOT NULL,
    boost smallint NOT NULL,  -- the operator's --priority
    sitemap_priority real,
    promise real,  -- the link score under --focus, from 0 to 1; one more if a hub links to it
    family text,  -- its URL cluster
    plain_key uuid,  -- of its URL without what may be a session id

    -- The last good copy. An error never touches these.
    version_id bigint,
    bytes bigint,
    look bigint,  -- its content fingerprint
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
    misses smallint NOT NULL DEFAULT 0,  -- 404s in a row; -1 if the next is to be confirmed at once

    redirect_url text,
    redirect_key uuid,
    redirect_is_permanent boolean,

    listed_publication timestamptz,  -- the earliest date that a feed gave it
    recovered boolean NOT NULL DEFAULT false,  -- counts as imported only until a seed covers it
    redirected_at timestamptz,  -- since when it has led to redirect_url
    failing_since timestamptz,  -- the first and the last of its latest failed visits in a row
    failing_until timestamptz,

    CHECK (state <> 'fetched' OR role <> 'page' OR version_id IS NOT NULL),
    CHECK (state <> 'redirect' OR redirect_key IS NOT NULL),
    CHECK (state NOT IN ('excluded', 'gone', 'failed') OR reason IS NOT NULL)
) WITH (fillfactor = 80);
CREATE INDEX ON page (site_id, look);
CREATE INDEX ON page (plain_key) WHERE plain_key IS NOT NULL;
CREATE INDEX ON page (seed_id);
CREATE INDEX ON page (id) WHERE recovered;
CREATE INDEX ON page (redirected_at) WHERE redirected_at IS NOT NULL;  -- for the feeds of changes
CREATE INDEX ON page (redirect_key) WHERE redirect_key IS NOT NULL;

-- Content fingerprints: a site's pages that say the same, numbers and dates aside, share one.
CREATE TABLE look (
    site_id bigint,
    fingerprint bigint,
    pages integer NOT NULL,
    means_missing boolean NOT NULL DEFAULT false,  -- a probe was answered with it
    PRIMARY KEY (site_id, fingerprint)
);

-- URL clusters that may be traps, as crawler/traps/url_clusters.py groups them. One is no longer
-- crawled after too many duplicates in a row.
CREATE TABLE family (
    site_id bigint,
    name text,
    barren integer NOT NULL,  -- the duplicates in a row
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
