-- The format, the running bots, and what the web servers share.

CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format integer NOT NULL,
    store_id text,  -- the store holds the same in its file store.id
    seeds_revision bigint NOT NULL DEFAULT 0,  -- crawlers read the seeds again when it moves
    selection text,  -- a digest of the settings by which the known URLs were last checked
    unfinished_restore bytea  -- the backup and the state that it left, until its index is built
);
INSERT INTO installation (format) VALUES (2);

-- One row: which functions, views, triggers and row types are installed. See db/routines.py.
CREATE TABLE installed_routines (
    revision integer NOT NULL,
    edited_at double precision NOT NULL,  -- their files' latest modification, in Unix time
    digest text NOT NULL,
    digests jsonb NOT NULL  -- of each, by its signature
);
GRANT SELECT ON installed_routines TO PUBLIC;  -- every connection reads it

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

-- Such tickets for those whom a proxy signs in. All who have the same rights share one.
CREATE TABLE web_ticket (
    ticket text PRIMARY KEY,
    role text NOT NULL,
    groups text[] NOT NULL,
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
