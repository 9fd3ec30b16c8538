-- What people want to be told of, what has happened, and the messages about it.

-- A watch. (The table `watch` is the proctor's list of sites.)
CREATE TABLE subscription (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url text,
    key uuid,
    site text,
    folder text,  -- the path under which it covers every page; NULL for one page
    query text,
    topics text[] NOT NULL,  -- changes, outages, logins or links
    selector text,
    ignore text[] NOT NULL,
    every double precision,  -- seconds
    feed_token uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    awaits_crawl boolean NOT NULL,  -- the pages that their first crawl finds are no news
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    links_checked_at timestamptz,
    CHECK (num_nonnulls(url, query) = 1)
);
CREATE INDEX ON subscription (site);

-- An apprise URL. It is a secret, and `shown` stands for it.
CREATE TABLE recipient (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url text NOT NULL UNIQUE,
    shown text NOT NULL
);

CREATE TABLE subscriber (
    subscription_id bigint REFERENCES subscription ON DELETE CASCADE,
    recipient_id bigint REFERENCES recipient,
    PRIMARY KEY (subscription_id, recipient_id)
);

-- New versions that a watch covers, and that have yet to be compared with the one before.
CREATE TABLE ready_to_notify (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subscription_id bigint NOT NULL REFERENCES subscription ON DELETE CASCADE,
    page_id bigint NOT NULL,
    version_id bigint NOT NULL,
    is_baseline boolean NOT NULL  -- a first copy, of interest only if the selector misses it
);
CREATE INDEX ON ready_to_notify (page_id);

CREATE TABLE watch_event (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subscription_id bigint NOT NULL REFERENCES subscription ON DELETE CASCADE,
    kind text NOT NULL,
    page_id bigint,
    url text NOT NULL,
    title text NOT NULL,
    lines text[] NOT NULL,
    happened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    noticed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON watch_event (subscription_id, id);
CREATE INDEX ON watch_event (page_id);

-- One message. Its text is made from its events at each attempt.
CREATE TABLE notification (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recipient_id bigint NOT NULL REFERENCES recipient ON DELETE CASCADE,
    events integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    attempts integer NOT NULL DEFAULT 0,
    attempted_at timestamptz,
    sent_at timestamptz,
    trouble text
);
CREATE UNIQUE INDEX ON notification (recipient_id) WHERE sent_at IS NULL;

-- The outbox: the events that a recipient has yet to get.
CREATE TABLE delivery (
    event_id bigint REFERENCES watch_event ON DELETE CASCADE,
    recipient_id bigint REFERENCES recipient ON DELETE CASCADE,
    PRIMARY KEY (event_id, recipient_id)
);
CREATE INDEX ON delivery (recipient_id);

-- The broken links that a watch has told of, or that it began with.
CREATE TABLE known_broken_link (
    subscription_id bigint REFERENCES subscription ON DELETE CASCADE,
    source_id bigint,
    target_digest uuid,
    PRIMARY KEY (subscription_id, source_id, target_digest)
);

-- What a recent version changed, for the feeds. It is derived, and not in backups.
CREATE TABLE changed_text (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    lines text[] NOT NULL,
    compared_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON changed_text (compared_at);
