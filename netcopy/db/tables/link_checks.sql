-- What `netcopy broken` found beyond the crawl.

-- A URL that the crawl does not fetch, and that failed when it was last asked for.
CREATE TABLE failed_link (
    key uuid PRIMARY KEY,
    cause cause NOT NULL,
    http_status smallint,
    reason text NOT NULL,
    failing_since timestamptz NOT NULL DEFAULT now(),
    failed_at timestamptz NOT NULL DEFAULT now()
);

-- A version's reference to an asset that failed, or to a fragment that its target lacks.
CREATE TABLE failed_reference (
    version_id bigint NOT NULL REFERENCES version ON DELETE CASCADE,
    target text NOT NULL,
    target_key uuid NOT NULL,
    target_version_id bigint,  -- that lacks the fragment; NULL for an asset
    text text NOT NULL
);
CREATE INDEX ON failed_reference (version_id);
