-- The queue `ready_to_feed`, and what OpenSearch is sent of a page.

-- Link text changes a little with every link, and is sent again only after a step of a quarter.
CREATE FUNCTION link_text_steps(words bigint[], prominence real[]) RETURNS text IMMUTABLE RETURN
    coalesce((SELECT string_agg(term_of_word(word) || ':' || floor(4 * amount), ' ')
              FROM unnest(words, prominence) AS anchor (word, amount)), '');

-- A digest of all that a page's document in OpenSearch is made from.
CREATE VIEW fed_state AS
SELECT page_id, hashtextextended(
    concat_ws(' ', document.id, seed_id, link_text_steps(words, prominence)), 0) AS state
FROM document JOIN page ON page.id = page_id LEFT JOIN inlink_summary USING (page_id)
WHERE verdict = 'indexed';

CREATE FUNCTION queue_for_opensearch() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM opensearch WHERE alias IS NOT NULL) THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'document' THEN
        INSERT INTO ready_to_feed (page_id) SELECT page_id FROM changed;
    ELSIF TG_OP <> 'UPDATE' THEN
        INSERT INTO ready_to_feed (page_id) SELECT page_id FROM changed WHERE words <> '{}';
    ELSIF TG_TABLE_NAME = 'page' THEN
        INSERT INTO ready_to_feed (page_id) SELECT id FROM (
            SELECT id, seed_id FROM changed WHERE state = 'fetched' AND role = 'page'
            EXCEPT SELECT id, seed_id FROM before) moved;
    ELSE
        INSERT INTO ready_to_feed (page_id) SELECT page_id FROM (
            SELECT page_id, link_text_steps(words, prominence) FROM changed
            EXCEPT SELECT page_id, link_text_steps(words, prominence) FROM before) stepped;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER feed_added AFTER INSERT ON document REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER feed_removed AFTER DELETE ON document REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER feed_added AFTER INSERT ON inlink_summary
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER feed_changed AFTER UPDATE ON inlink_summary
    REFERENCING OLD TABLE AS before NEW TABLE AS changed EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER feed_removed AFTER DELETE ON inlink_summary REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER feed_changed AFTER UPDATE ON page
    REFERENCING OLD TABLE AS before NEW TABLE AS changed EXECUTE FUNCTION queue_for_opensearch();
CREATE TRIGGER wake AFTER INSERT ON ready_to_feed REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION wake_indexers();

-- name: state
-- Which indexes there are.
SELECT alias, live_index, next_index, next_exists, drops_postings, trouble FROM opensearch

-- name: try_lock
-- False while another indexer feeds.
SELECT pg_try_advisory_lock(feed_lock())

-- name: unlock
-- Lets another indexer feed.
SELECT pg_advisory_unlock(feed_lock())

-- name: wait_for_feeder
-- And keeps feeders away until the transaction ends.
SELECT pg_advisory_xact_lock(feed_lock())

-- name: begin_index
-- Names the next index. In a rebuild, it is not complete until today's documents have been replaced.
UPDATE opensearch SET
    alias = name, next_exists = false,
    next_index = name || to_char(clock_timestamp(), '-YYYYMMDD-HH24MISS-US'),
    last_old_document = CASE WHEN %(rebuilds)s THEN (SELECT coalesce(max(id), 0) FROM document)
                             ELSE last_old_document END
FROM (SELECT coalesce(alias, 'netcopy-' || left(gen_random_uuid()::text, 8)) FROM opensearch
) own (name)

-- name: turn_off
-- Forgets OpenSearch, and the work for it.
UPDATE opensearch SET alias = NULL, live_index = NULL, next_index = NULL, drops_postings = false,
                      trouble = NULL;
DELETE FROM ready_to_feed

-- name: set_drops_postings
-- For the pages that are indexed from now on. Touches no row if another indexer has done so.
UPDATE opensearch SET drops_postings = %(drops)s WHERE drops_postings <> %(drops)s

-- name: fill_next
-- Notes that the next index exists, and queues the pages that no rebuild is about to.
UPDATE opensearch SET next_exists = true;
INSERT INTO ready_to_feed (page_id)
SELECT page_id FROM document WHERE id > (SELECT last_old_document FROM opensearch) ORDER BY id

-- name: is_next_complete
-- Whether it has every page, but for those in the queue.
SELECT NOT EXISTS (SELECT FROM document WHERE id <= last_old_document) FROM opensearch

-- name: go_live
-- After the alias has moved.
UPDATE opensearch SET live_index = next_index, next_index = NULL

-- name: forget_live
-- OpenSearch has lost it.
UPDATE opensearch SET live_index = NULL

-- name: set_trouble
-- Or clears it.
UPDATE opensearch SET trouble = %s

-- name: has_work
-- Whether a page waits, or an index that is not live yet.
SELECT EXISTS (SELECT FROM ready_to_feed) OR next_index IS NOT NULL FROM opensearch

-- name: jobs
-- The oldest of the queue, and all others for the same pages.
SELECT id, page_id FROM ready_to_feed
WHERE page_id = ANY (ARRAY(SELECT page_id FROM ready_to_feed ORDER BY id LIMIT %s))

-- name: pages
-- What some pages' documents are made from. The impacts are those of postings, with link text.
SELECT given AS page, (extract(epoch FROM statement_timestamp()) * 1e6)::bigint AS read_at, fields,
       coalesce(terms, '{}') AS terms, coalesce(impacts, '{}') AS impacts,
       coalesce(symbols, '{}') AS symbols, coalesce(stream, '') AS words, coalesce(title, '') AS title
FROM unnest(%s::bigint[]) given LEFT JOIN LATERAL (
    SELECT jsonb_build_object(
               'state', (SELECT state FROM fed_state WHERE page_id = given),
               'site', page.site_id, 'seed', seed_id, 'language', language, 'filetype', filetype,
               'path', substring(lower(url) FROM '//[^/]*(.*)'),
               'changed_at', extract(epoch FROM changed_at),
               'dated_at', extract(epoch FROM dated_at)) AS fields,
           document.id, length_norm(length) AS norm, detoasted(entries) AS entries,
           detoasted(low_bits) AS low_bits, detoasted(words) AS words,
           detoasted(prominence) AS prominence,
           stream, passage_at(stream, bounds, 1) || '.' || contexts[1] AS title
    FROM document JOIN page ON page.id = page_id JOIN term_vector ON document_id = document.id
    JOIN token_stream USING (document_id)
    LEFT JOIN inlink_summary USING (page_id) WHERE page_id = given AND low_bits IS NOT NULL
    OFFSET 0  -- index lookups for each page, and one detoasting
) own ON true, LATERAL (
    SELECT array_agg(term), array_agg(
        impact(tf_of(entry), combined_prominence(prominence_of(entry), in_links), norm)
        * CASE WHEN is_boilerplate_only(entry) AND in_links = 0 THEN -1 ELSE 1 END),
        array_agg(symbol) FILTER (WHERE symbol IS NOT NULL)
    FROM (
        SELECT whole_term(entry, low) AS term, entry,
               anchor_prominence(words, prominence, whole_term(entry, low)) AS in_links,
               symbol_code(entry, i) AS symbol
        FROM (
            SELECT unnest(entries), unnest(low_bits), generate_subscripts(entries, 1)
        ) listed (entry, low, i)
        UNION ALL
        SELECT term_of_word(word), 0, amount, NULL
        FROM unnest(words, prominence) AS anchor (word, amount) WHERE entry_of(entries, word) = 0
        OFFSET 0  -- give impact() plain columns, so that it is inlined
    ) each_term
) weighed (terms, impacts, symbols)

-- name: complete
-- Deletes the jobs that are done.
DELETE FROM ready_to_feed WHERE id = ANY (%s::bigint[])
