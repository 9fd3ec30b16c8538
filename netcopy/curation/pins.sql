-- name: key
-- What a query's pins are stored under.
SELECT query_key(%s)

-- name: add
-- A page that is pinned already keeps its place.
INSERT INTO pin (query_key, page_key, query, url) VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING

-- name: remove
-- One pin of a query, or all.
DELETE FROM pin WHERE query_key = %(key)s AND page_key = coalesce(%(page)s, page_key)
  AND may_see_url(page_key)

-- name: find
-- The pins of one query or of all, each query's in their order and under its first wording.
SELECT first_value(query) OVER (PARTITION BY query_key ORDER BY pinned_at) AS query, url, EXISTS (
    SELECT FROM final_page(page_key) page JOIN page_view USING (id)
    WHERE page_view.state IN ('indexed', 'duplicate') AND may_see(page)) AS in_search
FROM pin WHERE query_key = coalesce(%(key)s, query_key) AND may_see_url(page_key)
ORDER BY query_key, pinned_at
