-- name: versions
-- A page's versions, oldest first. Those with noarchive are included, as each supersedes another.
SELECT version.id, page.url, version.fetched_at, encode(digest, 'hex') AS digest, version.bytes,
       change::text, noarchive, due_at,
       (SELECT encode(digest, 'hex') FROM rendering WHERE version_id = version.id) AS rendering,
       CASE WHEN path IS NOT NULL THEN 'loose' WHEN pack_id IS NOT NULL THEN 'packed'
            WHEN chain_id IS NOT NULL THEN 'archived' END AS storage
FROM version JOIN page ON page.id = page_id WHERE page_id = %s
ORDER BY version.fetched_at, version.id

-- name: find_page
-- The page at a URL, and the one that holds its copies: itself or, if it has never had a body, the
-- one that it redirects to.
SELECT page.id, version.page_id AS holder_id, noarchive
FROM page LEFT JOIN final_page(page.key, only_permanent => true) final ON true
LEFT JOIN version ON version.id = coalesce(page.version_id, final.version_id)
WHERE page.key = %s
