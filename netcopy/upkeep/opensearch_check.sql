-- name: differences
-- The pages in a range of ids whose state is not the one that OpenSearch has.
SELECT page_id, CASE WHEN sent.state IS NULL THEN 'OpenSearch lacks it'
                     WHEN own.state IS NULL THEN 'OpenSearch still has it'
                     ELSE 'OpenSearch has an old state of it' END
FROM (SELECT * FROM fed_state WHERE page_id BETWEEN %(first)s AND %(last)s) own
FULL JOIN unnest(%(pages)s::bigint[], %(states)s::bigint[]) AS sent (page_id, state) USING (page_id)
WHERE own.state IS DISTINCT FROM sent.state AND page_id NOT IN (SELECT page_id FROM ready_to_feed)

-- name: urls
-- Those of some pages.
SELECT id, url FROM page WHERE id = ANY (%s::bigint[])

-- name: queue
-- Has some pages sent again.
INSERT INTO ready_to_feed (page_id) SELECT unnest(%s::bigint[])
