-- Every version of every page, and where the store keeps its bytes.

-- A compressed file of one site's pages of one kind. It is immutable: a rewrite makes a new pack.
CREATE TABLE pack (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL UNIQUE,
    site_id bigint NOT NULL REFERENCES site,
    kind text NOT NULL,
    method text NOT NULL,  -- the codec
    trials jsonb NOT NULL,  -- each codec that was tried, with its ratio on the sample
    dictionary_bytes integer NOT NULL,
    bytes bigint NOT NULL,  -- of the file
    body_bytes bigint NOT NULL,  -- uncompressed
    ratio real GENERATED ALWAYS AS (body_bytes::real / bytes) STORED,
    records integer NOT NULL,
    dead_bytes bigint NOT NULL DEFAULT 0,  -- bodies and records that no version needs any more
    dead_records integer NOT NULL DEFAULT 0,
    tainted boolean NOT NULL DEFAULT false,  -- must be rewritten: it has purged or damaged data
    failed_at timestamptz  -- see may_retry()
);
CREATE INDEX ON pack (site_id);

-- Where a packed body is. All packed versions with its digest share it, whatever their site.
CREATE TABLE body (
    digest bytea PRIMARY KEY,
    pack_id bigint NOT NULL REFERENCES pack,
    frame_start bigint NOT NULL,
    frame_bytes bigint NOT NULL,
    start bigint NOT NULL,  -- in the decompressed frame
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

-- A delta chain: old versions of one page, newest first, each a delta against the one before it.
CREATE TABLE chain (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL UNIQUE,
    page_id bigint NOT NULL REFERENCES page,
    base_id bigint,  -- the first delta's base, a loose or packed version; NULL if that is whole
    bytes bigint NOT NULL
);
CREATE INDEX ON chain (page_id);
CREATE INDEX ON chain (base_id);

-- With 'none' the bytes have changed, but not the text.
CREATE TYPE change AS ENUM ('created', 'minor', 'major', 'deleted', 'none');

-- Every body that a page has had, and every time that it was deleted.
CREATE TABLE version (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL REFERENCES page,
    url text NOT NULL,  -- the exact URL that served it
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
    damaged boolean NOT NULL DEFAULT false,  -- set by `check --repair`, until it is refetched
    failed_at timestamptz,  -- see may_retry()

    due_at timestamptz,  -- of the revisit that found it, which tells the versions of one crawl
    title text,  -- of a page's last copy, once the page has left the index

    CHECK ((digest IS NULL) = (change IS NOT DISTINCT FROM 'deleted')),
    CHECK (num_nonnulls(path, pack_id, chain_id) = num_nonnulls(digest)),
    CHECK ((chain_id IS NULL) = (place IS NULL))
);
CREATE INDEX ON version (page_id, fetched_at);
CREATE INDEX ON version (fetched_at);  -- for the feeds of changes
CREATE INDEX version_unclassified ON version (fetched_at) WHERE change IS NULL;  -- assets stay so
CREATE INDEX ON version USING hash (path) WHERE path IS NOT NULL;
CREATE INDEX ON version (pack_id) WHERE pack_id IS NOT NULL;
CREATE INDEX ON version (packed_digest) WHERE packed_digest IS NOT NULL;
CREATE INDEX ON version (chain_id) WHERE chain_id IS NOT NULL;
ALTER TABLE chain ADD FOREIGN KEY (base_id) REFERENCES version DEFERRABLE INITIALLY DEFERRED;

-- The HTML that a browser rendered from a version, under --render. If this changes, the page gets
-- a new version even though its served bytes are the same.
CREATE TABLE rendering (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    digest bytea NOT NULL,  -- of its text and links, since scripts vary the markup at random
    html bytea NOT NULL  -- UTF-8, in a zstd frame with a checksum
);

-- How the classifier of a seed with --focus labelled a page.
CREATE TABLE topic (
    page_id bigint PRIMARY KEY,
    version_id bigint NOT NULL UNIQUE REFERENCES version ON DELETE CASCADE,
    category text NOT NULL,
    relevance real NOT NULL,
    links bigint[] NOT NULL  -- the pages that it links to, for the distiller; only if relevant
);

-- The garbage collector's queue: files that no row refers to any more, or not yet.
CREATE TABLE unwanted_file (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text NOT NULL,
    writer integer,  -- a pending file is spared while this server process lives
    stamp text,  -- distinguishes it from a later file of the same name; '' if it was missing
    failed_at timestamptz  -- see may_retry()
);

-- Pages that may have versions to archive or drop. A page can be listed twice, so that the crawler
-- never waits for a row that the archiver has locked.
CREATE TABLE ready_to_archive (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    after_indexer boolean NOT NULL DEFAULT false,  -- it must first read a version that will go
    failed_at timestamptz  -- see may_retry()
);
CREATE INDEX ON ready_to_archive (page_id);
