-- name: known_pages
SELECT key, id, site_id FROM page
WHERE key = ANY (%b::uuid[]) AND role = 'page' AND state IN ('queued', 'fetched')

-- name: key
SELECT secret FROM visitor_key WHERE day = %s

-- name: make_key
INSERT INTO visitor_key (day) VALUES (%s) ON CONFLICT DO NOTHING

-- name: copy_hits
COPY hit FROM STDIN (FORMAT binary)

-- name: queue_count
INSERT INTO ready_to_count (site_id, day) VALUES (%s, %s)
