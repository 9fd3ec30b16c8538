CREATE TABLE installed_routines (
    revision integer NOT NULL,
    edited_at double precision NOT NULL,
    digest text NOT NULL,
    digests jsonb NOT NULL
);
GRANT SELECT ON installed_routines TO PUBLIC;  -- every connection reads it

ALTER TABLE installation ADD unfinished_restore bytea;

ALTER TABLE turn RENAME TO host_lease;
ALTER TABLE host_lease ALTER network_id DROP NOT NULL, ADD expires_at timestamptz;
ALTER SEQUENCE turn_id_seq RENAME TO host_lease_id_seq;
ALTER INDEX turn_pkey RENAME TO host_lease_pkey;
ALTER INDEX turn_host_id_key RENAME TO host_lease_host_id_key;
ALTER INDEX turn_network_id_idx RENAME TO host_lease_network_id_idx;

ALTER TYPE cause ADD VALUE 'interstitial';
ALTER TYPE change ADD VALUE 'none';
ALTER TABLE host ADD interstitial text;

ALTER TABLE corpus RENAME associated TO documents_mined;
ALTER TABLE corpus RENAME recipe TO build_config;
ALTER TABLE corpus ADD compacted_through integer NOT NULL DEFAULT 0;
ALTER TABLE corpus ADD settled boolean NOT NULL DEFAULT true;
ALTER TABLE language DROP length;
ALTER TABLE likeness RENAME TO signature;
ALTER TABLE signature RENAME sketch TO minhash;
UPDATE signature SET minhash = decode(repeat('00', 256), 'hex');  -- until the index is rebuilt
ALTER TABLE signature RENAME muted TO template_blocks;
ALTER INDEX likeness_pkey RENAME TO signature_pkey;
ALTER TABLE bucket RENAME TO lsh_bucket;
ALTER INDEX bucket_hash_site_id_subject_idx RENAME TO lsh_bucket_hash_site_id_subject_idx;
ALTER INDEX bucket_document_id_idx RENAME TO lsh_bucket_document_id_idx;

ALTER TABLE document ADD is_listing boolean NOT NULL DEFAULT false, ADD version_at timestamptz,
    ADD expires_at timestamptz;
CREATE INDEX ON document (expires_at) WHERE expires_at IS NOT NULL;
ALTER TABLE document ADD filetype text, ADD published_at timestamptz, ADD dated_at timestamptz,
    DROP CONSTRAINT document_check, ADD CHECK (reason IS NOT NULL OR verdict = 'indexed');
UPDATE document SET version_at = changed_at, dated_at = changed_at FROM page WHERE page.id = page_id;
CREATE INDEX ON document (filetype) INCLUDE (id);
CREATE INDEX ON document (dated_at) INCLUDE (id);
ALTER TABLE document
    ADD unversioned_key uuid, ADD docs_version text, ADD version_rank integer, ADD current_id bigint,
    ADD selectors jsonb;
CREATE INDEX ON document (id) WHERE selectors IS NOT NULL;
CREATE INDEX ON document (unversioned_key) WHERE unversioned_key IS NOT NULL;
ALTER TABLE page ADD listed_publication timestamptz;
ALTER TABLE page ADD recovered boolean NOT NULL DEFAULT false;
CREATE INDEX ON page (id) WHERE recovered;
ALTER TABLE page ADD redirected_at timestamptz;
CREATE INDEX ON page (redirected_at) WHERE redirected_at IS NOT NULL;
ALTER TABLE page ADD failing_since timestamptz, ADD failing_until timestamptz;
ALTER TABLE version ADD due_at timestamptz, ADD title text;
CREATE INDEX version_unclassified ON version (fetched_at) WHERE change IS NULL;
INSERT INTO ready_to_parse (page_id)  -- for their titles
SELECT id FROM page WHERE role = 'page' AND state <> 'fetched' AND version_id IS NOT NULL;

CREATE TABLE scanned_page (
    version_id bigint REFERENCES version ON DELETE CASCADE,
    number integer,
    holder integer,  -- a bot
    languages text[],  -- NULL until OCR has been tried
    text text,  -- a line for each paragraph
    error text,
    PRIMARY KEY (version_id, number)
);
CREATE INDEX ON scanned_page (version_id) WHERE languages IS NULL;

DROP INDEX document_site_id_idx;
CREATE INDEX ON document (site_id) INCLUDE (id);
CREATE INDEX ON document (language) INCLUDE (id);
CREATE INDEX ON document (version_at) INCLUDE (id);

CREATE TABLE ready_to_embed (
    document_id integer PRIMARY KEY,
    holder integer,
    leased_until timestamptz
);
CREATE TABLE embedding_model (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    name text,
    digest text,
    recipe text,
    dimensions integer,
    trouble text,
    clustered_pages integer NOT NULL DEFAULT 0,
    first_centroid integer NOT NULL DEFAULT 0
);
INSERT INTO embedding_model DEFAULT VALUES;
CREATE TABLE page_vector (
    page_id bigint PRIMARY KEY,
    version_id bigint NOT NULL,
    site_id bigint NOT NULL,
    cluster integer NOT NULL,
    scale real NOT NULL,
    signs varbit NOT NULL,
    low_planes varbit[] NOT NULL
);
CREATE INDEX ON page_vector (cluster) INCLUDE (page_id, site_id, signs);
CREATE INDEX ON page_vector (site_id) INCLUDE (page_id, signs);
ALTER TABLE page_vector ALTER low_planes SET STATISTICS 0;
CREATE TABLE centroid (
    id integer PRIMARY KEY,
    scale real NOT NULL,
    signs varbit NOT NULL,
    low_planes varbit[] NOT NULL
);
CREATE TABLE word_vector (
    is_general boolean NOT NULL,
    spelling text COLLATE "C" PRIMARY KEY,
    nibbles bytea NOT NULL
);

-- The next indexer rebuilds the index from the store. So that search answers until then, the old
-- one is converted, with each sentence as a passage.

CREATE TEMPORARY TABLE old_word ON COMMIT DROP AS
SELECT old_id, term | CASE WHEN is_identifier THEN 0 ELSE least(63, dense_rank() OVER (
           PARTITION BY term ORDER BY spelling)) END AS id,
       term_id, supportive, spelling, plain,
       CASE WHEN is_identifier THEN '' ELSE language END AS language
FROM (SELECT word.id AS old_id, term_id, supportive, spelling, plain, language, stem,
             stem ~ '^[ -~]*$' AND stem ~ '[0-9_.+#-]' AS is_identifier
      FROM word JOIN term ON term.id = term_id) stemmed,
     LATERAL (SELECT hashtextextended(
         CASE WHEN is_identifier THEN stem ELSE language || ' ' || stem END, 0) & ~63::bigint
     ) hashed (term);
CREATE UNIQUE INDEX ON old_word (old_id) INCLUDE (id);
ANALYZE old_word;

CREATE FUNCTION pg_temp.new_words(old_ids integer[]) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT (SELECT id FROM old_word WHERE old_id = given) FROM unnest(old_ids) given)
$$;

CREATE TEMPORARY TABLE old_association ON COMMIT DROP AS
SELECT DISTINCT id & ~63::bigint, strength, learned, cue, phrase
FROM association JOIN old_word USING (term_id);
DROP TABLE word, term, association, thesaurus_word, posting, segment;

CREATE TABLE word (
    id bigint NOT NULL,
    stopword boolean NOT NULL,
    spelling text COLLATE "C" NOT NULL,
    without_accents text COLLATE "C",
    language text COLLATE "C" NOT NULL
);
CREATE INDEX ON word (id);
CREATE INDEX word_by_length
    ON word (length(coalesce(without_accents, spelling)), coalesce(without_accents, spelling));
CREATE TABLE compound (word_id bigint NOT NULL, plain text COLLATE "C" NOT NULL, grams text[]);
CREATE INDEX ON compound USING gin (grams) WITH (fastupdate = off);
CREATE TABLE dictionary (initial text PRIMARY KEY, words text NOT NULL);
CREATE TABLE term_vector (
    document_id integer PRIMARY KEY,
    entries bigint[] NOT NULL,
    identifiers text NOT NULL
);
CREATE TABLE token_stream (
    document_id integer PRIMARY KEY,
    stream bytea NOT NULL,
    bounds integer[] NOT NULL,
    contexts bytea[] NOT NULL,
    passage_starts integer[] NOT NULL,
    sentence_ends smallint[] NOT NULL,
    names bytea[] NOT NULL,
    name_weights smallint[] NOT NULL,
    name_sizes smallint[] NOT NULL
);
CREATE TABLE outline (
    document_id integer PRIMARY KEY,
    lead_sentence integer,
    own_title text NOT NULL,
    name_sentences integer[] NOT NULL,
    sentence_offsets integer[] NOT NULL,
    snippet_lengths smallint[] NOT NULL,
    anchor_offsets integer[] NOT NULL,
    anchors text[] NOT NULL
);
CREATE TABLE text_chunk (
    document_id integer NOT NULL,
    nth integer NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (document_id, nth)
);
CREATE TABLE top_terms (
    document_id integer PRIMARY KEY,
    primary_count smallint NOT NULL,
    words bigint[] NOT NULL,
    names text[]
);
CREATE TABLE association (
    term bigint NOT NULL,
    strength real NOT NULL,
    learned boolean NOT NULL,
    stems text COLLATE "C" NOT NULL,
    phrase text NOT NULL
);
CREATE INDEX ON association (stems);
CREATE INDEX ON association (term);
CREATE TABLE thesaurus_word (word_id bigint PRIMARY KEY);
CREATE TABLE segment (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    postings bigint NOT NULL,
    of_anchors boolean NOT NULL,
    merging_into integer,
    merged_through bigint,
    stale boolean NOT NULL DEFAULT false
);
CREATE TABLE posting_block (
    segment_id integer NOT NULL,
    nth integer NOT NULL,
    last_term bigint NOT NULL,
    terms bigint[] NOT NULL,
    ends integer[] NOT NULL,
    doc_freqs integer[] NOT NULL,
    postings bigint[] NOT NULL,
    PRIMARY KEY (segment_id, last_term, nth)
);
CREATE TABLE dense_list (
    segment_id integer REFERENCES segment ON DELETE CASCADE,
    term bigint,
    postings integer[] NOT NULL,
    PRIMARY KEY (segment_id, term)
);
CREATE TABLE inlink_summary (
    page_id bigint PRIMARY KEY,
    document_id integer NOT NULL,
    votes double precision NOT NULL,
    words bigint[] NOT NULL,
    prominence real[] NOT NULL
);
CREATE INDEX ON inlink_summary (votes);

ALTER TABLE link ALTER target DROP NOT NULL, ALTER words DROP NOT NULL,
    ALTER words TYPE bigint[] USING CASE WHEN words <> '{}' THEN pg_temp.new_words(words) END;

DO $$
BEGIN
    ALTER TABLE token_stream
        ALTER stream SET COMPRESSION lz4, ALTER contexts SET COMPRESSION lz4,
        ALTER names SET COMPRESSION lz4;
    ALTER TABLE dense_list ALTER postings SET COMPRESSION lz4;
    ALTER TABLE dictionary ALTER words SET COMPRESSION lz4;
    ALTER TABLE outline
        ALTER sentence_offsets SET COMPRESSION lz4, ALTER snippet_lengths SET COMPRESSION lz4,
        ALTER anchors SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;
ALTER TABLE text_chunk ALTER text SET COMPRESSION pglz;
ALTER TABLE term_vector ALTER identifiers SET COMPRESSION pglz;
ALTER TABLE term_vector ALTER entries SET STORAGE EXTERNAL;
ALTER TABLE posting_block
    ALTER terms SET STORAGE PLAIN, ALTER ends SET STORAGE PLAIN,
    ALTER doc_freqs SET STORAGE PLAIN, ALTER postings SET STORAGE PLAIN;
ALTER TABLE signature ALTER blocks SET STORAGE EXTERNAL, ALTER minhash SET STORAGE EXTERNAL;

DO $$
DECLARE
    array_column record;
BEGIN
    FOR array_column IN
        SELECT attrelid::regclass AS relation, attname FROM pg_attribute
        WHERE attndims > 0 AND attrelid = ANY (
            '{compound, term_vector, token_stream, outline, signature, top_terms, posting_block,
              dense_list, link, inlink_summary}'::regclass[])
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0',
                       array_column.relation, array_column.attname);
    END LOOP;
END $$;

INSERT INTO word
SELECT DISTINCT ON (id, spelling) id, supportive, spelling, nullif(plain, spelling), language
FROM old_word;
INSERT INTO compound
SELECT id, plain, ARRAY(SELECT substr(plain, at, 4) FROM generate_series(1, length(plain) - 3) at)
FROM word, coalesce(without_accents, spelling) plain
WHERE language IN ('da', 'de', 'fi', 'hu', 'nl', 'no', 'sv') AND length(plain) >= 7 AND id & 63 <> 0;
INSERT INTO association TABLE old_association;
INSERT INTO top_terms
SELECT document_id, cardinality(cues), pg_temp.new_words(cues), names FROM gist;
-- With no document named, the next ranking posts the anchor text anew.
INSERT INTO inlink_summary SELECT page_id, 0, votes, sorted.* FROM standing, LATERAL (
    SELECT coalesce(array_agg(word ORDER BY word), '{}'),
           coalesce(array_agg(amount ORDER BY word), '{}')
    FROM unnest(pg_temp.new_words(words), prominence) anchor (word, amount)) sorted;
INSERT INTO text_chunk
SELECT document_id, nth, substr(text, 32000 * nth + 1, 32000)
FROM content, generate_series(0, greatest(length(text) - 1, 0) / 32000) nth;
INSERT INTO outline
SELECT document_id, lead, '', ARRAY(SELECT generate_series(1, cardinality(name_sizes))),
       passage_offsets, snippet_lengths, anchor_offsets, anchors
FROM content;

CREATE TEMPORARY TABLE old_posting (term bigint, posting bigint) ON COMMIT DROP;
DO $$
DECLARE
    old record;
BEGIN
    FOR old IN
        SELECT document_id, length, words, mentions, prominence, tiers, position_ends[:] AS ends,
               positions[:], passage_starts || boilerplate_start AS starts, name_weights, name_sizes
        FROM vocabulary JOIN content USING (document_id) JOIN document ON id = document_id
    LOOP
        WITH entry AS MATERIALIZED (
            SELECT i::integer, id, tf / 64.0::float8 AS tf, prominence / 64.0::float8 AS prominence,
                   row_number() OVER (ORDER BY id)::integer AS place
            FROM unnest(pg_temp.new_words(old.words), old.mentions, old.prominence)
                 WITH ORDINALITY AS listed (id, tf, prominence, i)
        ), vector AS (
            INSERT INTO term_vector SELECT old.document_id, coalesce(array_agg(
                (id >> 32 << 32) | (least(128 * sqrt(tf), 4095)::bigint << 20)
                | (least(20 * prominence, 2047)::bigint << 9) | (get_byte(old.tiers, i - 1) << 6)
                | (id & 63)), '{}'), ''
            FROM entry
        ), posted AS (
            -- Roughly BM25, and every bit of the neighbours' Bloom filter.
            INSERT INTO old_posting SELECT id & ~63::bigint, (ceil(460 - 920 / (
                2 + (tf + prominence) / ((old.length + 20) / 400) ^ 0.65))::bigint << 54)
                | (2097151::bigint << 31) | old.document_id
            FROM entry
        ), sentence AS (
            SELECT width_bucket(at / 2, old.starts) AS nth, max(at / 2) AS last,
                   string_agg(symbol, '') FILTER (WHERE at % 2 = 0) AS words,
                   string_agg(symbol, '') FILTER (WHERE at % 2 = 1) AS parts
            FROM (
                SELECT unnest(old.positions[old.ends[i] + 1 : old.ends[i + 1]]) AS at,
                       chr(place + CASE WHEN place < 55169 THEN 127 ELSE 2175 END) AS symbol
                FROM entry ORDER BY 1) token
            GROUP BY 1
        ), passage AS (
            SELECT nth, convert_to(coalesce(parts, '') || '.', 'UTF8') AS context, convert_to(
                concat(words, CASE WHEN last + 1 = old.starts[nth + 1] THEN '' ELSE '.' END), 'UTF8'
            ) AS stream
            FROM generate_series(1, cardinality(old.starts)) nth LEFT JOIN sentence USING (nth)
            ORDER BY nth)
        INSERT INTO token_stream
        SELECT old.document_id, string_agg(stream, ''), 0 || array_agg(bound::integer),
               (array_agg(context))[:count(*) - 1],
               array_agg(nth), array_agg(least(length(stream), 32767)),
               (array_agg(stream || '.'::bytea || context))[:cardinality(old.name_sizes)],
               old.name_weights, old.name_sizes
        FROM (SELECT *, sum(length(stream)) OVER (ORDER BY nth) AS bound FROM passage) summed;
    END LOOP;
END $$;

INSERT INTO segment (postings, of_anchors)
SELECT count(*), false FROM old_posting HAVING count(*) > 0;
INSERT INTO posting_block
SELECT (SELECT id FROM segment), nth, term, ARRAY[term], ARRAY[0, size], ARRAY[size],
       array_agg(posting ORDER BY posting DESC)
FROM (
    SELECT *, (row_number() OVER (by_term ORDER BY posting DESC) - 1) / 230 AS nth,
           count(*) OVER by_term AS size
    FROM old_posting WINDOW by_term AS (PARTITION BY term)) numbered
GROUP BY term, size, nth;
INSERT INTO ready_to_rank DEFAULT VALUES;

DROP TABLE vocabulary, content, gist, standing;
DROP FUNCTION pg_temp.new_words;

ALTER TABLE watch ADD certificate_expires_at timestamptz;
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

CREATE TABLE subscription (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url text,
    key uuid,
    site text,
    folder text,
    query text,
    topics text[] NOT NULL,
    selector text,
    ignore text[] NOT NULL,
    every double precision,
    feed_token uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    awaits_crawl boolean NOT NULL,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    links_checked_at timestamptz,
    CHECK (num_nonnulls(url, query) = 1)
);
CREATE INDEX ON subscription (site);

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

CREATE TABLE ready_to_notify (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subscription_id bigint NOT NULL REFERENCES subscription ON DELETE CASCADE,
    page_id bigint NOT NULL,
    version_id bigint NOT NULL,
    is_baseline boolean NOT NULL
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

CREATE TABLE delivery (
    event_id bigint REFERENCES watch_event ON DELETE CASCADE,
    recipient_id bigint REFERENCES recipient ON DELETE CASCADE,
    PRIMARY KEY (event_id, recipient_id)
);
CREATE INDEX ON delivery (recipient_id);

CREATE TABLE known_broken_link (
    subscription_id bigint REFERENCES subscription ON DELETE CASCADE,
    source_id bigint,
    target_digest uuid,
    PRIMARY KEY (subscription_id, source_id, target_digest)
);

CREATE TABLE changed_text (
    version_id bigint PRIMARY KEY REFERENCES version ON DELETE CASCADE,
    lines text[] NOT NULL,
    compared_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON changed_text (compared_at);

CREATE TABLE failed_link (
    key uuid PRIMARY KEY,
    cause cause NOT NULL,
    http_status smallint,
    reason text NOT NULL,
    failing_since timestamptz NOT NULL DEFAULT now(),
    failed_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE failed_reference (
    version_id bigint NOT NULL REFERENCES version ON DELETE CASCADE,
    target text NOT NULL,
    target_key uuid NOT NULL,
    target_version_id bigint,
    text text NOT NULL
);
CREATE INDEX ON failed_reference (version_id);

CREATE TABLE pin (
    query_key text COLLATE "C",
    page_key uuid,
    query text NOT NULL,
    url text NOT NULL,
    pinned_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (query_key, page_key)
);

CREATE TABLE synonym (
    phrases text[] NOT NULL CHECK (cardinality(phrases) > 1),
    stems text[] NOT NULL
);
CREATE UNIQUE INDEX ON synonym ((stems[1]));
CREATE INDEX ON synonym USING gin (stems) WITH (fastupdate = off);

CREATE TABLE path_boost (
    site text,
    path text,
    url text NOT NULL,
    factor double precision NOT NULL CHECK (factor > 0),
    PRIMARY KEY (site, path)
);
CREATE INDEX ON seed (id) WHERE options ? 'boost';

CREATE TABLE query_count (
    day date,
    query text,
    searches integer NOT NULL,
    empty integer NOT NULL,
    weak integer NOT NULL,
    clickable integer NOT NULL,
    clicks integer NOT NULL,
    PRIMARY KEY (day, query)
);
ALTER TABLE seed_secret ADD login_form jsonb;

ALTER TABLE seed ADD collections text[] NOT NULL DEFAULT '{}';
CREATE INDEX ON seed USING gin (collections) WITH (fastupdate = off);
CREATE TABLE collection (name text PRIMARY KEY, groups text[] NOT NULL);
ALTER TABLE ready_to_rank ADD for_restrictions boolean NOT NULL DEFAULT false;

CREATE TABLE web_ticket (
    ticket text PRIMARY KEY,
    role text NOT NULL,
    groups text[] NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE opensearch (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    alias text,
    live_index text,
    next_index text,
    next_exists boolean NOT NULL DEFAULT false,
    last_old_document integer NOT NULL DEFAULT 0,
    drops_postings boolean NOT NULL DEFAULT false,
    trouble text
);
INSERT INTO opensearch DEFAULT VALUES;

CREATE TABLE ready_to_feed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL
);
CREATE INDEX ON ready_to_feed (page_id);
ALTER TABLE corpus ADD counted_documents bigint NOT NULL DEFAULT 0;
ALTER TABLE term_vector ADD low_bits integer[], ADD is_counted boolean NOT NULL DEFAULT false;
ALTER TABLE term_vector ALTER low_bits SET STORAGE EXTERNAL, ALTER low_bits SET STATISTICS 0;
ALTER TABLE segment ADD of_counts boolean NOT NULL DEFAULT false;
