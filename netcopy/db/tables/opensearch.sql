-- The copy of the postings in OpenSearch. It is derived, like the rest of the index.

CREATE TABLE opensearch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    alias text,  -- what searches ask; NULL while OpenSearch is not in use
    live_index text,  -- behind the alias
    next_index text,  -- being filled, to take its place
    next_exists boolean NOT NULL DEFAULT false,
    last_old_document integer NOT NULL DEFAULT 0,  -- when the last rebuild began
    drops_postings boolean NOT NULL DEFAULT false,  -- pages are now indexed without them
    trouble text
);
INSERT INTO opensearch DEFAULT VALUES;

-- Pages of which OpenSearch may have an old state.
CREATE TABLE ready_to_feed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL
);
CREATE INDEX ON ready_to_feed (page_id);
