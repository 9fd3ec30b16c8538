-- name: any_asset
-- Without one, no page need be read.
SELECT id FROM page WHERE role = 'asset' LIMIT 1

-- name: assets
-- The assets with some keys.
SELECT id FROM page WHERE key = ANY (%s::uuid[]) AND role = 'asset'

-- name: other_users
-- The other stored pages that may need some assets. The likeliest come last, and are read first.
SELECT id FROM page, LATERAL (
    SELECT site_id IN (
        SELECT site_id FROM page WHERE id = ANY (%(pages)s::bigint[] || %(assets)s::bigint[]))
) near (is_near)
WHERE role = 'page' AND version_id IS NOT NULL AND id NOT IN (SELECT unnest(%(pages)s::bigint[]))
  AND (is_near OR imported OR seed_id IN (SELECT id FROM seed WHERE options ? 'assets'))
ORDER BY is_near

-- name: referrers
-- A page's versions that can name assets, and the URL that it redirects to.
SELECT version.id, NULL AS url FROM version JOIN page ON page.id = page_id
WHERE page_id = %(page)s AND digest IS NOT NULL AND media_type !~ '^(image|font)/'
  AND (%(ever)s OR version.id = version_id)
UNION ALL
SELECT NULL, redirect_url FROM page WHERE id = %(page)s AND redirect_url IS NOT NULL
