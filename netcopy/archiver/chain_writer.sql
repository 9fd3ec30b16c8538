-- name: versions
-- A page's whole history, newest first.
SELECT version.id, fetched_at, digest, coalesce(version.bytes, 0) AS bytes, noarchive,
       chain_id, place, base_id
FROM version LEFT JOIN chain ON chain.id = chain_id
WHERE version.page_id = %s ORDER BY fetched_at DESC, version.id DESC

-- name: owner
-- The page, site and chain that a file belongs to.
SELECT page_id, site_id, chain.id FROM chain JOIN page ON page.id = page_id WHERE path = %s

-- name: chain_path
-- The file of a chain.
SELECT path FROM chain WHERE id = %s

-- name: add_chain
-- Records a new chain file, and points its versions at it. Triggers release their old space.
WITH added AS (
    INSERT INTO chain (path, page_id, base_id, bytes)
    VALUES (%(path)s, %(page)s, %(base)s, %(bytes)s) RETURNING id)
UPDATE version
SET chain_id = added.id, place = nth - 1, path = NULL, pack_id = NULL, damaged = false,
    failed_at = NULL
FROM added, unnest(%(versions)s::bigint[]) WITH ORDINALITY AS member (id, nth)
WHERE version.id = member.id

-- name: drop_versions
-- Deletes the versions that a retention rule does not keep.
DELETE FROM version WHERE id = ANY (%s::bigint[])

-- name: remove_empty_chains
-- Deletes a page's chains that hold no version any more.
DELETE FROM chain
WHERE page_id = %s AND NOT EXISTS (SELECT FROM version WHERE chain_id = chain.id)
