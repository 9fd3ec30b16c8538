-- The proctor's sites, checks and outages.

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
    downtime_votes integer,
    certificate_expires_at timestamptz  -- as last seen
) WITH (fillfactor = 50);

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

-- The URLs whose outages are watched. They must exist, and their outages are not their sites'.
CREATE TABLE url_check (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url text NOT NULL,
    key uuid NOT NULL UNIQUE,
    due_at timestamptz NOT NULL DEFAULT now(),
    checked_at timestamptz,
    health health,
    detail text,
    latency real,
    certificate_expires_at timestamptz,
    up integer NOT NULL DEFAULT 0,
    down integer NOT NULL DEFAULT 0,
    outages integer NOT NULL DEFAULT 0,
    down_since timestamptz,
    down_cause text
) WITH (fillfactor = 50);

-- What the webhook has yet to be told, in order.
CREATE TABLE alert (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event jsonb NOT NULL,
    raised_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    trouble text
);
