-- name: template
-- The checksums of the blocks that many of a site's pages repeat.
SELECT unnest(blocks) FROM template JOIN site ON site.id = site_id WHERE name = %s

-- name: selectors
-- Those of a page's seed.
SELECT selectors_of((SELECT seed_id FROM page WHERE key = %s))
