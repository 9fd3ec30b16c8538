-- name: stored
-- What a new answer is compared with, as the crawler would have it.
SELECT jsonb_build_object(
    'page_id', page.id, 'url', page.url, 'seed_id', seed_id, 'role', role, 'bytes', page.bytes,
    'digest', encode(live_digest(page.id), 'hex'), 'title', title,
    'rendering', (SELECT encode(digest, 'hex') FROM rendering WHERE version_id = page.version_id))
FROM page LEFT JOIN document ON page_id = page.id WHERE key = %s AND state = 'fetched'

-- name: make_page
-- Makes a saved page of a file that was kept only as another page's asset.
WITH changed AS (
    UPDATE page SET role = 'page', imported = true, seed_id = NULL
    WHERE key = %s AND role = 'asset' RETURNING id)
DELETE FROM to_be_crawled WHERE page_id IN (SELECT id FROM changed)
