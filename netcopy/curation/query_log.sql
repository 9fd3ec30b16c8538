-- name: record
-- Counts a search, and deletes the days that are too old. Every editor reads the counts, so a search
-- in a restricted collection is left out.
WITH expired AS (DELETE FROM query_count WHERE day <= current_date - %(days)s)
INSERT INTO query_count AS old SELECT
    current_date, %(query)s, 1, (NOT %(has_results)s)::integer, %(weak)s::boolean::integer,
    (%(has_results)s AND %(reports_clicks)s)::integer, %(clicked)s::boolean::integer
WHERE NOT EXISTS (
    SELECT FROM unnest(restricted_collections()) name WHERE folded(name) IN (
        SELECT folded(%(collection)s)
        UNION ALL SELECT folded(value) FROM parse_clauses(%(query)s) WHERE field = 'in'))
ON CONFLICT (day, query) DO UPDATE SET
    searches = old.searches + 1, empty = old.empty + excluded.empty, weak = old.weak + excluded.weak,
    clickable = old.clickable + excluded.clickable, clicks = old.clicks + excluded.clicks

-- name: record_click
-- For a recent search that has had none.
UPDATE query_count SET clicks = clicks + 1
WHERE day >= current_date - 1 AND query = %s AND clicks < clickable

-- name: find
-- The commonest queries of a kind in the last days.
SELECT query, sum(searches) AS searches, sum(empty) AS empty, sum(weak) AS weak,
       sum(clicks) AS clicks
FROM query_count, LATERAL (
    SELECT CASE %(kind)s::text
        WHEN 'unanswered' THEN empty + weak WHEN 'unclicked' THEN clickable ELSE searches END
) of_kind (counted)
WHERE day > current_date - %(days)s::integer GROUP BY query
HAVING sum(counted) > 0 AND (%(kind)s <> 'unclicked' OR sum(clicks) = 0)
ORDER BY sum(counted) DESC, query LIMIT %(limit)s

-- name: clear
-- Forgets every query.
DELETE FROM query_count
