-- Whether no page waits to be indexed and, unless the run is about to end, none to be crawled first.
CREATE FUNCTION is_settled(is_final boolean) RETURNS boolean STABLE RETURN
    NOT EXISTS (SELECT FROM ready_to_parse)
    AND (is_final OR NOT EXISTS (SELECT FROM lane WHERE band <> revisit_band()));

-- name: tune_session
-- A batch reads by key. The tables grow far faster than their statistics, and a plan that scans one
-- while it is tiny would be kept when it is not. Merges and link analysis need memory to sort in.
SET enable_seqscan = off; SET work_mem = '32MB'

-- name: generation
-- Changes whenever what an analyzer has cached becomes void.
SELECT generation FROM corpus

-- name: pending
-- Which kinds of work wait, and how soon ranking may run again. What a ranking put off is due once
-- the crawl has ended, even if its last visits gave nothing to index.
SELECT EXISTS (SELECT FROM ready_to_parse) AS pages,
       EXISTS (SELECT FROM ready_to_rank) OR NOT settled AND is_settled(%(final)s) AS ranking,
       EXISTS (SELECT FROM segment WHERE merging_into IS NOT NULL OR stale) AS merging,
       extract(epoch FROM rank_after - now())::float8 AS rank_in
FROM corpus

-- name: is_settled
-- As the function above.
SELECT is_settled(%(final)s)

-- name: try_lock_maintenance
-- False when another indexer is ranking or merging.
SELECT pg_try_advisory_lock(index_maintenance_lock())

-- name: unlock_maintenance
-- Lets another indexer rank or merge.
SELECT pg_advisory_unlock(index_maintenance_lock())

-- name: ranking_requests
-- The requests that a ranking which starts now will answer. Later ones must stay queued.
SELECT id FROM ready_to_rank

-- name: finish_ranking
-- Deletes the answered requests, and puts the next ranking off for some seconds.
WITH answered AS (DELETE FROM ready_to_rank WHERE id = ANY (%s::bigint[]))
UPDATE corpus SET rank_after = now() + seconds(%s), settled = %s
