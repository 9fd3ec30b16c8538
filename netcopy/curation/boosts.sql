-- name: save
-- Adds a path's boost, or changes it.
INSERT INTO path_boost VALUES (%s, %s, %s, %s)
ON CONFLICT (site, path) DO UPDATE SET url = excluded.url, factor = excluded.factor

-- name: remove
-- Returns it, if there was one.
DELETE FROM path_boost WHERE (site, path) = (%s, %s) RETURNING url, factor

-- name: find
-- All the boosts of paths.
SELECT url, factor FROM path_boost ORDER BY site COLLATE "C", path COLLATE "C"
