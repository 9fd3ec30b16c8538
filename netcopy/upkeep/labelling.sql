-- name: loose_versions
-- Every loose version, with what its label says.
SELECT path, url, fetched_at, headers, digest FROM version WHERE path IS NOT NULL ORDER BY id
