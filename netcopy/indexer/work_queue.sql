-- The queue `ready_to_parse`, and the triggers that wake the indexers when work arrives.

CREATE FUNCTION wake_indexers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM added) THEN NOTIFY ready_to_parse; END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER wake AFTER INSERT ON ready_to_parse REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION wake_indexers();
CREATE TRIGGER wake AFTER INSERT ON ready_to_rank REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION wake_indexers();

-- A seed's --keep and --drop; NULL if it has neither.
CREATE FUNCTION selectors_of(of_seed bigint) RETURNS jsonb STABLE RETURN (
    SELECT jsonb_strip_nulls(jsonb_build_object('keep', options -> 'keep', 'drop', options -> 'drop'))
    FROM seed WHERE id = of_seed AND options ?| '{keep, drop}');

CREATE FUNCTION has_selectors() RETURNS boolean STABLE RETURN
    EXISTS (SELECT FROM document WHERE selectors IS NOT NULL)
    OR EXISTS (SELECT FROM seed WHERE options ?| '{keep, drop}');

-- name: claim
-- Takes the oldest free pages, up to a number and a size. Each failed attempt makes a page's batch
-- eight times smaller, until the page that causes the failure is alone.
WITH free AS MATERIALIZED (
    SELECT id, page_id, attempts FROM ready_to_parse
    WHERE (holder IS NULL OR holder = %(bot)s OR leased_until < now()
           OR holder NOT IN (SELECT id FROM running_bot))
      AND (%(among)s::bigint[] IS NULL OR page_id IN (SELECT unnest(%(among)s::bigint[])))
    ORDER BY id LIMIT %(pages)s FOR UPDATE SKIP LOCKED
), sized AS (
    SELECT free.id, site_id, seed_id, url,
           CASE WHEN state = 'fetched' AND role = 'page' THEN version_id END AS version_id,
           row_number() OVER so_far AS nth, sum(bytes) OVER so_far AS total,
           max(attempts) OVER so_far AS failures
    FROM free, LATERAL (
        SELECT * FROM page WHERE page.id = page_id
        OFFSET 0  -- one index lookup for each row, rather than a join with all pages
    ) page
    WINDOW so_far AS (ORDER BY free.id))
UPDATE ready_to_parse claimed
SET holder = %(bot)s, leased_until = now() + interval '10 minutes', attempts = attempts + 1
FROM sized
WHERE claimed.id = sized.id AND (
    nth = 1 OR coalesce(total, 0) <= %(bytes)s AND nth <= %(pages)s / 8 ^ failures)
RETURNING claimed.id, page_id, site_id, url, version_id, attempts,
          (SELECT generation FROM corpus) AS generation, selectors_of(seed_id) AS selectors

-- name: complete
-- Deletes the jobs that a bot still holds, and says which version each page should now have,
-- or 0 for none.
WITH completed AS (
    DELETE FROM ready_to_parse WHERE id = ANY (%s::bigint[]) AND holder = %s RETURNING page_id)
SELECT id AS page_id,
       coalesce(CASE WHEN state = 'fetched' AND role = 'page' THEN version_id END, 0) AS version_id
FROM page WHERE id = ANY (ARRAY(SELECT page_id FROM completed))

-- name: release
-- Hands a bot's jobs back without counting the attempt, when the fault was not the pages'.
UPDATE ready_to_parse SET holder = NULL, attempts = attempts - 1 WHERE holder = %s

-- name: release_as_failed
-- Hands a bot's jobs back with the attempt counted, as if the bot had died.
UPDATE ready_to_parse SET holder = NULL WHERE holder = %s

-- name: queue_expired
-- Has the pages read again whose unavailable_after has passed.
INSERT INTO ready_to_parse (page_id)
SELECT page_id FROM document WHERE expires_at <= now()
  AND NOT EXISTS (SELECT FROM ready_to_parse)

-- name: queue_reselected
-- Has the pages read and embedded again whose seed now has other selectors.
WITH outdated AS (
    SELECT page_id FROM document JOIN page ON page.id = page_id
    WHERE (SELECT has_selectors()) AND selectors IS DISTINCT FROM selectors_of(seed_id)
    EXCEPT SELECT page_id FROM ready_to_parse
), vectors AS (DELETE FROM page_vector WHERE page_id = ANY (ARRAY(TABLE outdated)))
INSERT INTO ready_to_parse (page_id) TABLE outdated ORDER BY 1
