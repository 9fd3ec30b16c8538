-- What editors have done to the results, and what people have searched for.

-- A page that comes first for a query.
CREATE TABLE pin (
    query_key text COLLATE "C",  -- see query_key()
    page_key uuid,
    query text NOT NULL,
    url text NOT NULL,
    pinned_at timestamptz NOT NULL DEFAULT clock_timestamp(),  -- the earlier comes first
    PRIMARY KEY (query_key, page_key)
);

-- Words and phrases that each find the others.
CREATE TABLE synonym (
    phrases text[] NOT NULL CHECK (cardinality(phrases) > 1),
    stems text[] NOT NULL  -- of each
);
CREATE UNIQUE INDEX ON synonym ((stems[1]));
CREATE INDEX ON synonym USING gin (stems) WITH (fastupdate = off);

-- What the scores of the pages at and under a path are multiplied by.
CREATE TABLE path_boost (
    site text,
    path text,
    url text NOT NULL,
    factor double precision NOT NULL CHECK (factor > 0),
    PRIMARY KEY (site, path)
);
CREATE INDEX ON seed (id) WHERE options ? 'boost';

-- Under search.log_queries. Nothing here says who searched, or at what hour.
CREATE TABLE query_count (
    day date,
    query text,
    searches integer NOT NULL,
    empty integer NOT NULL,
    weak integer NOT NULL,
    clickable integer NOT NULL,  -- those with results, on a page that reports clicks
    clicks integer NOT NULL,
    PRIMARY KEY (day, query)
);
